"""The `gridmark` command, with one file for each subcommand. Each imports what it needs only when it runs."""

from typing import Annotated

import typer

from gridmark import __version__
from gridmark.base.errors import refusing_bad_input
from gridmark.cli import check, compare, devices, export, import_, init, job, measure, plan, run, selftest, show, tune

app = typer.Typer(
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(devices.devices)
app.command()(plan.plan)
app.command()(measure.measure)
app.command()(show.show)
app.command()(check.check)
app.command()(compare.compare)
app.command()(tune.tune)
app.command()(selftest.selftest)
app.command()(init.init)
app.command("import")(import_.import_)
app.command()(export.export)
app.command(cls=run.Unparsed, add_help_option=False, options_metavar="[TARGET]... [OPTIONS]")(run.run)
app.command(cls=run.Unparsed, add_help_option=False, hidden=True)(run.snakemake)
app.command(hidden=True)(job.job)


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def gridmark(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Verified benchmarks of AI hardware and libraries."""


def main() -> None:
    with refusing_bad_input():
        app()
