"""The options that several commands share, and the configuration that they amount to."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gridmark.base.errors import InputError

if TYPE_CHECKING:
    from gridmark.config import Configuration

# As in Snakemake, `--config a=1 b=2` takes several values: the first as the option's, the rest as arguments.
Values = Annotated[list[str] | None, typer.Option("--config", "-C", metavar="KEY=VALUE...", help="As in Snakemake.")]
MoreValues = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="KEY=VALUE")]
Files = Annotated[list[Path] | None, typer.Option("--configfile", metavar="FILE", help="A configuration file.")]
Folder = Annotated[
    Path, typer.Option("--directory", "-d", exists=True, file_okay=False, help="The folder that holds results/.")
]
Results = Annotated[Path, typer.Option(file_okay=False, metavar="DIR", help="The results folder.")]


def read_configuration(config: Values, more: MoreValues, files: Files, folder: Path, **values: object) -> Configuration:
    """Change to the working folder, and merge the configuration there. `values` are as if given by --config."""
    import yaml

    from gridmark.config import Configuration

    for pair in [*(config or []), *(more or [])]:
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--config: expected KEY=VALUE, not {pair!r}")
        try:
            values[key] = yaml.load(value, yaml.BaseLoader)
        except yaml.YAMLError:
            values[key] = value
    paths = [file.absolute() for file in files or []]
    os.chdir(folder)
    return Configuration(paths, values)
