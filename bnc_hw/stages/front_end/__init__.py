"""A stream's front end: shift-and-add filters, and a row of features for each window."""
