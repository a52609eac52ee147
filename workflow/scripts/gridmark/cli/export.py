"""`gridmark export`"""

from pathlib import Path
from typing import Annotated

import typer

from gridmark.base.folders import RESULTS
from gridmark.cli.options import Results


def export(
    out: Annotated[Path, typer.Option(help="A .csv or .parquet file, or .json for Google Benchmark's format.")],
    results: Results = RESULTS,
) -> None:
    """Write the summary of the whole store."""
    from gridmark.formats import exporting

    print(f"{out}: {exporting.export(results, out):,} rows")
