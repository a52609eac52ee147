"""What people read: figures, the page and the terminal's tables. All are made from a summary and nothing else."""
