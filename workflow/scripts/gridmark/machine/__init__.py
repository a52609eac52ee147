"""This machine: its hardware, drivers and installed libraries, and the workers that run on it."""
