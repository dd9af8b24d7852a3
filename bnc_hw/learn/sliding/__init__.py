"""Sliding tables: a few small tables, read at every position of an image or every step of a window.

`learner` runs the steps and gives the plain arrays of `tables`. `planes` turns pixels into addresses, on rows
that `augmentation` distorts. `descent` trains the entries, `search` finds a table's next test from the rows
that descent found hard, and `rounding` brings the entries to their final width while training goes on.
"""
