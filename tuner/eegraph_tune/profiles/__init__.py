"""Profiles, which hand the result of tuning over, and the store of measurements and past runs."""
