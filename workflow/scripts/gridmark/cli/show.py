"""`gridmark show`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gridmark.base.errors import InputError, unknown
from gridmark.base.folders import STORE
from gridmark.base.spelling import plain
from gridmark.cli.options import Files, Folder, SuiteName, Values, read_configuration

if TYPE_CHECKING:
    import pandas as pd

# Without --all, the table stops after this many rows.
MOST_ROWS = 100


def show(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SUITE] [COLUMN=VALUE,...]...", help="A suite, and filters such as m=64,256."),
    ] = None,
    suite: SuiteName = None,
    columns: Annotated[str, typer.Option(metavar="NAME,...", help="More columns of the summary to print.")] = "",
    everything: Annotated[bool, typer.Option("--all", help=f"Print every row, not the first {MOST_ROWS}.")] = False,
    config: Values = None,
    files: Files = None,
    folder: Folder = Path(),
) -> None:
    """Print a suite's stored results, and who is fastest in them. Nothing is measured."""
    from gridmark.analysis.contenders import shown
    from gridmark.analysis.contests import contests
    from gridmark.analysis.selection import Selection
    from gridmark.analysis.summary import history_of
    from gridmark.config import load_studies
    from gridmark.config.settings import Settings
    from gridmark.plan import make_plan
    from gridmark.report.closing import print_answers, print_caveats
    from gridmark.report.listing import print_results
    from gridmark.report.terminal import print_lines
    from gridmark.store import Store

    suites = [*filter(None, [suite]), *(word for word in words or [] if "=" not in word)]
    pairs = {word: word.partition("=") for word in words or [] if "=" in word}
    # As in Snakemake, one `--config` takes several settings.
    more_config = [word for word, (key, _, _) in pairs.items() if config and key in Settings.model_fields]
    configuration = read_configuration(config, more_config, files, folder, ",".join(suites) or None)
    settings = configuration.settings
    wanted = {name: values for name in ["library", "workload"] if (values := getattr(settings, name))}
    for name, _, text in (pair for word, pair in pairs.items() if word not in more_config):
        wanted[plain(name)] = [*text.split(","), text]  # a value may itself have a comma
    studies, store = load_studies(configuration, measuring=False), Store(STORE)
    for study in studies:
        selection = Selection(make_plan(study, store, []).study, store)
        if not selection.current:
            raise InputError(f"{STORE} holds no result of the suite {study.suite}; measure it, or copy a store there")
        rows = shown(history_of(selection))
        more = [_column(rows, name) for name in columns.split(",") if name]
        for name, values in wanted.items():
            rows = _narrowed(rows, _column(rows, name), values)
        print_lines(f"The suite {study.suite}", [])
        print_results(rows, more, None if everything else MOST_ROWS)
        if len(rows) > MOST_ROWS and not everything:
            print_caveats(rows)
        print_answers(rows, contests(rows))


def _column(rows: "pd.DataFrame", name: str) -> str:
    from gridmark.analysis.summary import DETAILS

    if plain(name) not in (valid := {plain(column): column for column in rows.columns if column not in DETAILS}):
        raise InputError(unknown("column", name, valid.values()))
    return valid[plain(name)]


def _narrowed(rows: "pd.DataFrame", column: str, values: list[str]) -> "pd.DataFrame":
    from gridmark.analysis.filters import chosen

    if (found := chosen(rows, {column: list(map(plain, values))})).empty:
        raise InputError(f"no result passes the filter: {unknown(column, values[0], map(str, rows[column].dropna()))}")
    return found
