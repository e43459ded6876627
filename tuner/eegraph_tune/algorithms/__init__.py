"""The algorithms: one module each, with its definition and its verifier."""
