"""Holding rows out so that they are new to a model.

`splitter` makes every split, `leaks` chooses the safe kind, and `seen` remembers what training had.
"""
