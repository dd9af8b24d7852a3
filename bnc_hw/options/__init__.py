"""Groups of options. One declaration gives a flag, a Python keyword, their help, their default and the check.

A group that lists a registry lies beside it: `learn/options.py`, `rtl/options.py` and `tools/options.py`.
`bnc-hw --help` reads them all, so none imports anything heavy.
"""
