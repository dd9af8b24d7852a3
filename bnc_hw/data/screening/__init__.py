"""What must not be learned from: columns that give the label away, and labels that are no classes.

`checks` applies the tests in `giveaways` and `labels`, and `named_groups` finds the rows' groups.
"""
