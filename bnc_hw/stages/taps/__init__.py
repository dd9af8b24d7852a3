"""Taps: tests on a patch that slides over an image or along a stream, and so many rows for the tables."""
