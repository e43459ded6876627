"""Finds the best configuration: the request, samples, trials and the write-up."""
