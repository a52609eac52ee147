"""`gridmark run`"""

import os
import sys
from pathlib import Path
from typing import Any, NoReturn

import typer
from typer.core import TyperCommand

from gridmark.base.errors import InputError
from gridmark.base.files import require_writable
from gridmark.cli.options import with_suite
from gridmark.home import SNAKEFILE


class Unparsed(TyperCommand):
    """Leaves all arguments as they are, `--` too."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.args = args
        return args


def run(context: typer.Context) -> None:
    """Run Snakemake on gridmark's Snakefile, from any folder.

    \b
    Targets, which go first:
      all      Measure what is missing, and write the report. The default.
      figures  Write the report from stored results. It measures nothing.
      models   Only export and convert the models.

    \b
    The usual options:
      -c, --cores N               The CPUs to use, or `all`.
      --suite NAME                A suite's name or file, or several as a,b.
      -C, --config KEY=VALUE...   Such as library=mkl,opencl or device=gpu0.
      --configfile FILE...        Configuration files.
      -d, --directory DIR         The folder that holds results/.
      -n, --dry-run               List the jobs, and run none.
      -F, --forceall              Measure everything again.
      --profile DIR               Such as profiles/slurm, for a cluster.

    Any other option goes to Snakemake; `snakemake --help` lists them all.
    """
    if {"-h", "--help"} & set(context.args):
        print(context.get_help())
        raise typer.Exit
    _become_snakemake([f"--snakefile={SNAKEFILE}", *context.args])


def snakemake(context: typer.Context) -> None:
    """The same for any Snakefile. `./run snakemake` comes here if it has a --configfile."""
    _become_snakemake(context.args)


def _become_snakemake(arguments: list[str]) -> NoReturn:
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *checked(arguments)])


def checked(arguments: list[str]) -> list[str]:
    """Snakemake reads the configuration before the Snakefile, with no limits, and keeps only the last --config."""
    from argparse import ArgumentError, ArgumentParser

    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--suite")
    parser.add_argument("--config", "-C", nargs="*", action="extend", default=[])
    parser.add_argument("--configfile", "--configfiles", nargs="+", action="extend", default=[], type=Path)
    parser.add_argument("--directory", "-d", type=Path)
    end = arguments.index("--") if "--" in arguments else len(arguments)
    try:
        asked, others = parser.parse_known_args(arguments[:end])
    except ArgumentError as error:
        raise InputError(str(error)) from error
    require_writable(Path(asked.directory or "", ".snakemake"))
    if asked.directory:
        others += ["--directory", str(asked.directory)]
    if asked.configfile:
        from gridmark.config.arguments import for_snakemake

        others += ["--configfiles", *(str(for_snakemake(path)) for path in asked.configfile)]
    if pairs := with_suite(asked.config, asked.suite):
        others += ["--config", *pairs]
    return [*others, *arguments[end:]]
