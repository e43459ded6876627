"""Decides what to measure next and who has won. Sees only trials and a TrialRunner."""
