"""Groups of options. One declaration gives a flag, a Python keyword, their help, their default and the check.

A group that lists a registry lies beside it: in `boards`, `learn`, `rtl` and `tools`.
`bnc-hw --help` reads them all, so none imports anything heavy.
"""
