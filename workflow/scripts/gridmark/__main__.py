import sys
from pathlib import Path

if not __package__:  # started as `python path/to/gridmark`, which is how Snakemake's jobs find this copy of it
    sys.path[0] = str(Path(__file__).resolve().parents[1])

from gridmark.cli import main

main()
