"""What every layer uses: errors, digests, atomic writes, privacy, intervals and number formats."""
