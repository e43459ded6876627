"""The NetworkX backend, named `eegraph`.

NetworkX imports `info` whenever it is itself imported, and `interface` on its first dispatch, which
may well be declined. So only `numbering`, `readings`, `resident` and `searches` import anything
heavy, and they are imported when a call is run.
"""
