"""This machine: its hardware, its load, the lock and processes. Only linux.py knows the operating system."""
