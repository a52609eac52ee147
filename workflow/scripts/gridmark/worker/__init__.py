"""The process that loads one library and calls it. It needs only NumPy and that library."""
