"""A stream's steps: `preparation` makes `segments` to train on, and `windows` rows for a model."""
