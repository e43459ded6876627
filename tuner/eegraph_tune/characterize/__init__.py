"""Describes how a workload behaves, and compares it with others."""
