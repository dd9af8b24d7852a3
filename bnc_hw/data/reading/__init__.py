"""From files or arrays to a `Dataset`.

`datasets` reads files, `labelled` takes a table in any form, and `recordings` a stream. `framings` is the one
place that tells the two apart.
"""
