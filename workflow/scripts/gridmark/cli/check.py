"""`gridmark check`"""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gridmark.base.errors import InputError, unknown
from gridmark.cli.options import Files, Values, read_configuration

if TYPE_CHECKING:
    from gridmark.analysis.verdicts import Verdict

# Seconds. It pays for the fewest rounds that give an interval; `--config budget=1` buys a narrower one.
BUDGET_S = 0.1


def check(
    problem: Annotated[str, typer.Argument(help="A workload's file, or a problem in KernelBench's format.")],
    candidates: Annotated[list[str], typer.Argument(help="Each is file.py:function, or a file with ModelNew.")],
    case: Annotated[str, typer.Option(help="The problem's parameters or sizes: '{rows: 512, ...}'.")] = "{}",
    arrays: Annotated[
        str | None, typer.Option(help="What functions get, numpy or torch. By default, tensors if they import torch.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a list with an object for each candidate.")] = False,
    config: Values = None,
    files: Files = None,
) -> None:
    """Judge each candidate, and time it against the problem's reference.

    Exits with 0 if all are ok, 1 if not, and 2 for bad usage.
    """
    from gridmark.analysis.verdicts import verdict_on
    from gridmark.config.checks import load_check
    from gridmark.libraries import ARRAYS
    from gridmark.measure.candidates import measure_candidates
    from gridmark.measure.rows import row_of

    if arrays not in (None, *ARRAYS):
        raise InputError(f"--arrays: {unknown('value', arrays, ARRAYS)}")
    # As in `--config a=1 b=2`, where the second value arrives as an argument.
    more = [name for name in candidates if config and re.match(r"\w+=", name) and not re.search(r"\.py(:\w+)?$", name)]
    if not (names := [name for name in candidates if name not in more]):
        raise InputError("give at least one candidate")
    configuration = read_configuration(config, more, files, Path(), budget=BUDGET_S)
    asked, verdicts = load_check(configuration, problem, names, case, arrays), []
    width = max(len(library.name) for library in asked.candidates)
    for candidate, reference in measure_candidates(asked):
        rows = row_of(candidate), row_of(reference)
        verdicts.append(verdict := verdict_on(*rows))
        if not as_json:
            is_disturbed = verdict.speedup and any(row.disturbed for row in rows)
            note = ", while other work kept the CPUs busy" if is_disturbed else ""
            print(f"{verdict.candidate:{width}}  {verdict.status:11}  {_details(verdict)}{note}", flush=True)
    if as_json:
        print(json.dumps(list(map(asdict, verdicts)), indent=2))
    raise typer.Exit(0 if all(verdict.status == "ok" for verdict in verdicts) else 1)


def _details(verdict: "Verdict") -> str:
    from gridmark.base.numbers import rounded, seconds

    parts = [seconds(verdict.median_s)] if verdict.median_s else []
    if verdict.speedup and verdict.speedup_low and verdict.speedup_high:
        low, middle, high = map(rounded, (verdict.speedup_low, verdict.speedup, verdict.speedup_high))
        parts.append(f"speed-up {middle}× ({low} to {high})")
    return ", ".join(filter(None, [*parts, verdict.reason]))
