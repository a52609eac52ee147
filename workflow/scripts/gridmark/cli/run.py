"""`gridmark run`"""

import os
import sys

import typer

from gridmark.home import SNAKEFILE


def run(context: typer.Context) -> None:
    """Run Snakemake on gridmark's Snakefile, from any folder."""
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", f"--snakefile={SNAKEFILE}", *context.args])
