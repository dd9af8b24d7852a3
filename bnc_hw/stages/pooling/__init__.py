"""Pooling: each class adds up its sums over all the positions of an image or a window."""
