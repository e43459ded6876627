"""Chooses a candidate: a prior orders them, a sample tests them, and a race decides."""
