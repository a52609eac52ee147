"""The entry point of the processes that ranks.py starts for an all-reduce."""

import sys

from gridmark.libraries.torch.ranks import follow_rank_zero

if __name__ == "__main__":
    follow_rank_zero(*sys.argv[1:])
