"""A reader for each file format. Each gives named columns, whose cells are yet to be interpreted."""
