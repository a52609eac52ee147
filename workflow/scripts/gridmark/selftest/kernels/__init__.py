"""Files that the selftest runs as it would a user's."""
