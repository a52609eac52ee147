"""One module per kind of figure. Its `draw` takes `ok` rows, and returns None if it has nothing to show."""
