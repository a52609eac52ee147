"""Other tools' results, read into the store; and the store, written out for other tools."""
