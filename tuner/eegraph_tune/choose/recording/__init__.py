"""Records the corpus from which the prior learns."""
