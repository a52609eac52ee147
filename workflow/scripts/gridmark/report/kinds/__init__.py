"""One module per kind of figure.

Its `draw` takes the history's rows of one workload and dtype, with `_gap` for those that have no result. At least one
has. It returns None if it has nothing to show.
"""
