"""One module for each kind of figure. Its `draw` takes `ok` rows, and gives None if it has nothing to show."""
