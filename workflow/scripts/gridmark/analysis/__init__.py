"""From the store to a summary, and from that to conclusions. It reads Parquet and nothing else."""
