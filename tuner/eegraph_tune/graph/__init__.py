"""Graphs in memory: the CSR structure, and what is built from it or measured on it."""
