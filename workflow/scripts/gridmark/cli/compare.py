"""`gridmark compare`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gridmark.base.errors import InputError, unknown
from gridmark.base.files import require_writable
from gridmark.base.folders import STORE
from gridmark.base.spelling import plain
from gridmark.base.variants import library_meant, selects
from gridmark.cli.options import Files, Folder, MoreValues, Values, read_configuration

if TYPE_CHECKING:
    from gridmark.analysis.gate import Comparison
    from gridmark.config import Configuration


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
    from gridmark.analysis.gate import exit_status
    from gridmark.config.names import library_names
    from gridmark.report import gate

    configuration = read_configuration(config, more, files, folder, suite)
    fraction, libraries = _read_threshold(threshold), library_names(configuration)
    if out and (out.is_dir() or not out.parent.is_dir()):
        raise InputError(f"--out: cannot write {out}; it must be a file in a folder that exists")
    if out and not out.exists():
        require_writable(out.parent)
    named = [name for name in (old, new) if any(selects(name, library) for library in libraries)]
    if len(named) == 2:
        try:
            old, new = (library_meant(name, libraries) for name in named)
        except ValueError as error:
            raise InputError(str(error)) from error
        comparisons = _compare_libraries(configuration, old, new, fraction)
    elif Path(old).is_dir() and Path(new).is_dir():
        comparisons = _compare_folders(configuration, Path(old), Path(new), fraction)
    elif neither := [name for name in (old, new) if name not in named and not Path(name).is_dir()]:
        raise InputError(f"there is no folder {neither[0]!r}, and it is an {unknown('library', neither[0], libraries)}")
    else:
        raise InputError("OLD and NEW are either two libraries or two results folders, not one of each")

    print(gate.markdown(comparisons, old, new, fraction))
    if out:
        gate.write_table(comparisons, out)
    raise typer.Exit(exit_status(comparisons))


def _compare_libraries(configuration: "Configuration", old: str, new: str, threshold: float) -> "list[Comparison]":
    from gridmark.analysis.gate import Judge, compare_alternated
    from gridmark.config import load_pair
    from gridmark.measure.pairs import measure_pairs
    from gridmark.plan import plan_with_environments
    from gridmark.store import Store

    require_writable(STORE)
    plan = plan_with_environments(load_pair(configuration, old, new), Store(STORE), afresh=True)
    judge = Judge(threshold, cases=sum(planned.build.library.name == old for planned in plan.cases))
    rows = measure_pairs(plan, old, new, lambda old_times, new_times: judge.proven(judge.paired(old_times, new_times)))
    return compare_alternated(rows, judge)


def _compare_folders(configuration: "Configuration", old: Path, new: Path, threshold: float) -> "list[Comparison]":
    from gridmark.analysis.gate_folders import compare_folders
    from gridmark.config import load_studies
    from gridmark.config.names import selected_libraries
    from gridmark.plan import make_plan
    from gridmark.store import Store
    from gridmark.store.files import store_in

    studies, case_ids = load_studies(configuration, measuring=False), None
    if "suite" in configuration.layers[-1].data:
        # The id of a case from a user's file has that file's digest, which only the stores know.
        stores = [Store(store_in(folder), whole=True) for folder in (old, new)]
        stored = [make_plan(study, store).study for study in studies for store in stores]
        workloads = list(map(plain, configuration.settings.workload or []))
        case_ids = {case.id for study in stored for case in study.cases if case.workload in workloads or not workloads}
    return compare_folders(old, new, case_ids, selected_libraries(configuration), threshold)


def _read_threshold(text: str) -> float:
    try:
        fraction = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        fraction = -1
    if not 0 < fraction < (float("inf") if text.endswith("%") else 1):
        raise InputError(f"--threshold: expected a percentage such as 5%, or a fraction such as 0.05, not {text!r}")
    return fraction
