"""`compare`: profiles and sweeps side by side."""
