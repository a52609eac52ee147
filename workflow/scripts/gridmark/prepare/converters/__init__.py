"""The code that exports and converts models. It runs in workers, never in the planning process."""
