"""Residuals are pushed by the kernels that push power iteration, with the same arrays."""

from eegraph_tune.engines.cuda.methods.power import plan

__all__ = ["plan"]
