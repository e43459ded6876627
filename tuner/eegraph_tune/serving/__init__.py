"""Answers concurrent callers on a resident graph, and tunes how that is done for a request rate."""
