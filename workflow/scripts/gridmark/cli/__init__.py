"""The `gridmark` command. Each subcommand imports what it needs, so that `--help` is quick."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gridmark import __version__
from gridmark.base.errors import InputError, stop

if TYPE_CHECKING:
    from gridmark.config import Configuration

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

# As in Snakemake, `--config a=1 b=2` takes several values: the first as the option's, the rest as arguments.
Values = Annotated[list[str] | None, typer.Option("--config", "-C", metavar="KEY=VALUE...", help="As in Snakemake.")]
MoreValues = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="KEY=VALUE")]
Files = Annotated[list[Path] | None, typer.Option("--configfile", metavar="FILE", help="A configuration file.")]
Folder = Annotated[
    Path, typer.Option("--directory", "-d", exists=True, file_okay=False, help="The folder that holds results/.")
]
Results = Annotated[Path, typer.Option(file_okay=False, metavar="DIR", help="The results folder.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def gridmark(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Verified benchmarks of AI hardware and libraries."""


@app.command()
def devices(config: Values = None, more: MoreValues = None, files: Files = None, folder: Folder = Path()) -> None:
    """List the hardware, and whether each library is usable on it."""
    from gridmark.cli.listings import print_devices

    print_devices(_configuration(config, more, files, folder))


@app.command()
def plan(config: Values = None, more: MoreValues = None, files: Files = None, folder: Folder = Path()) -> None:
    """Count the new and the stored cases, and estimate the time."""
    from gridmark.cli.listings import print_plans
    from gridmark.config import load_studies

    print_plans(load_studies(_configuration(config, more, files, folder)))


@app.command()
def measure(
    config: Values = None,
    more: MoreValues = None,
    case: Annotated[
        str | None, typer.Option(help="One case in place of a suite: '{workload: gemm, m: 64, ...}'.")
    ] = None,
    files: Files = None,
    folder: Folder = Path(),
) -> None:
    """Measure into the store, without Snakemake and without figures."""
    from gridmark.analysis.selection import Selection, require_results
    from gridmark.analysis.summary import summarise
    from gridmark.config import load_case, load_studies
    from gridmark.measure.batch import measure_batch
    from gridmark.plan import make_plans, new_in, remeasuring
    from gridmark.report.closing import print_outcome

    configuration = _configuration(config, more, files, folder)
    plans = make_plans([load_case(configuration, case)] if case else load_studies(configuration))
    for each, new in zip(plans, new_in(plans), strict=True):
        remeasuring.begin(each.study, each.superseded)
        measure_batch(each, new)
        remeasuring.end(each.study)
        each.store.refresh()
    for selection in (selections := list(map(Selection, plans))):
        if selection.current:
            print_outcome(summarise(selection))
    require_results(selections)


@app.command()
def compare(
    old: Annotated[str, typer.Argument(help="A library's name, or a results folder.")],
    new: Annotated[str, typer.Argument(help="The same kind of thing.")],
    more: MoreValues = None,
    suite: Annotated[str | None, typer.Option(help="The cases. For folders, the default is all they hold.")] = None,
    threshold: Annotated[str, typer.Option(help="The smallest change that counts.")] = "5%",
    out: Annotated[Path | None, typer.Option(help="Also write the table to this CSV file.")] = None,
    config: Values = None,
    files: Files = None,
    folder: Folder = Path(),
) -> None:
    """Judge NEW against OLD.

    Exits with 0 for a pass, 1 for slower or broken, 2 for bad usage or nothing to compare, 3 for inconclusive.
    """
    from gridmark.cli.compare import run_gate

    configuration = _configuration(config, more, files, folder, **({"suite": suite} if suite else {}))
    raise typer.Exit(run_gate(configuration, old, new, threshold, out, "suite" in configuration.layers[-1].data))


@app.command()
def tune(
    more: MoreValues = None,
    budget: Annotated[str, typer.Option(help="The time to spend, such as 90s, 5min or 1h.")] = "5min",
    dtype: Annotated[str, typer.Option(help="One, or several as a,b.")] = "float32",
    config: Values = None,
    files: Files = None,
    folder: Folder = Path(),
) -> None:
    """Search for the best parameters of our OpenCL kernels, and save them for this system and driver.

    `--config device=gpu0` chooses the device, and `library=NAME` another library that can be tuned.
    """
    from gridmark.cli.tune import run_tuner

    run_tuner(_configuration(config, more, files, folder), budget, dtype)


@app.command()
def init(folder: Annotated[Path, typer.Argument(file_okay=False)] = Path()) -> None:
    """Lay out a study, with a commented configuration and suite."""
    from gridmark.cli.init import lay_out

    print(*lay_out(folder), "Edit the suite, then run `gridmark run --cores 2` in that folder.", sep="\n")


@app.command("import")
def import_(
    files: Annotated[list[Path], typer.Argument(help="Result files, or other results folders.")],
    results: Results = Path("results"),
) -> None:
    """Add the results of DeepBench, gemm_optimization, Phoronix, Google Benchmark or another gridmark store.

    A suite then shows those of its own cases, and `snakemake figures --config suite=stored` shows all.
    """
    from gridmark.formats.importing import import_files

    raise typer.Exit(0 if import_files(files, results) else 2)


@app.command()
def export(
    out: Annotated[Path, typer.Option(help="A .csv or .parquet file, or .json for Google Benchmark's format.")],
    results: Results = Path("results"),
) -> None:
    """Write the summary of the whole store."""
    from gridmark.formats import exporting

    print(f"{out}: {exporting.export(results, out):,} rows")


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True}, add_help_option=False)
def run(context: typer.Context) -> None:
    """Run Snakemake on gridmark's Snakefile, from any folder."""
    from gridmark.home import SNAKEFILE

    os.execv(sys.executable, [sys.executable, "-m", "snakemake", f"--snakefile={SNAKEFILE}", *context.args])


def _configuration(config: Values, more: MoreValues, files: Files, folder: Path, **values: object) -> Configuration:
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
    paths = [each.absolute() for each in files or []]
    os.chdir(folder)
    return Configuration(paths, values)


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        stop(error)
