"""CPU+GPU schedules (Bowen, 2022): both processors work on their own segments of one graph."""
