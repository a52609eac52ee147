"""The options that several commands share, and the configuration that they amount to."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gridmark.base.errors import InputError

if TYPE_CHECKING:
    from gridmark.config import Configuration

# As in Snakemake, `--config a=1 b=2` takes several values: the first as the option's, the rest as arguments.
# So does `--configfile a b`.
Values = Annotated[list[str] | None, typer.Option("--config", "-C", metavar="KEY=VALUE...", help="As in Snakemake.")]
MoreValues = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="KEY=VALUE")]
Files = Annotated[list[Path] | None, typer.Option("--configfile", metavar="FILE", help="A configuration file.")]
SuiteName = Annotated[str | None, typer.Option(metavar="NAME", help="A suite's name or file, or several as a,b.")]
Folder = Annotated[
    Path, typer.Option("--directory", "-d", exists=True, file_okay=False, help="The folder that holds results/.")
]
Results = Annotated[Path, typer.Option(file_okay=False, metavar="DIR", help="The results folder.")]


def read_configuration(
    config: Values, more: MoreValues, files: Files, folder: Path, suite: SuiteName = None, **values: object
) -> "Configuration":
    """Change to the working folder, and merge the configuration there. `values` are as if given by --config."""
    from gridmark.config import Configuration
    from gridmark.config.arguments import values_in

    more_files = [name for name in more or [] if files and "=" not in name]
    values |= values_in(with_suite([*(config or []), *(pair for pair in more or [] if pair not in more_files)], suite))
    paths = [file.absolute() for file in [*(files or []), *map(Path, more_files)]]
    os.chdir(folder)
    return Configuration(paths, values)


def with_suite(pairs: list[str], suite: str | None) -> list[str]:
    """`--suite NAME` is short for `--config suite=NAME`."""
    if suite is not None and any(pair.startswith("suite=") for pair in pairs):
        raise InputError("the suite is given twice, by --suite and by --config; for several, write --suite a,b")
    return pairs if suite is None else [*pairs, f"suite={suite}"]
