"""`gridmark import`"""

from pathlib import Path
from typing import Annotated

import typer

from gridmark.base.folders import RESULTS
from gridmark.cli.options import Results


def import_(
    files: Annotated[list[Path], typer.Argument(help="Result files, or other results folders.")],
    results: Results = RESULTS,
) -> None:
    """Add the results of DeepBench, gemm_optimization, Phoronix, Google Benchmark or another gridmark store.

    A suite then shows those of its own cases, and `snakemake figures --config suite=stored` shows all.
    """
    from gridmark.formats.importing import import_files

    raise typer.Exit(0 if import_files(files, results) else 2)
