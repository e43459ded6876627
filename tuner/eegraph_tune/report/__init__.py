"""Puts profiles and characterisations into words, tables and charts."""
