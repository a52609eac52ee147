"""`gridmark compare`: reading its arguments, and choosing how to compare."""

from pathlib import Path

from gridmark.analysis.gate import exit_status
from gridmark.analysis.gate_folders import compare_folders
from gridmark.base.errors import InputError, unknown
from gridmark.config import Configuration, load_duel, load_studies
from gridmark.config.names import library_names, selected_libraries
from gridmark.measure.pairs import compare_libraries
from gridmark.report import gate as output


def run_gate(config: Configuration, old: str, new: str, threshold: str, out: Path | None, has_suite: bool) -> int:
    """Returns the exit status."""
    fraction, known = _threshold(threshold), library_names(config)
    if out and (out.is_dir() or not out.parent.is_dir()):
        raise InputError(f"--out: cannot write {out}; it must be a file in a folder that exists")
    if old in known and new in known:
        comparisons = compare_libraries(load_duel(config, old, new), old, new, fraction)
    elif Path(old).is_dir() and Path(new).is_dir():
        studies = load_studies(config, measuring=False)
        case_ids = {case.id for study in studies for case in study.cases} if has_suite else None
        comparisons = compare_folders(Path(old), Path(new), case_ids, selected_libraries(config), fraction)
    elif stranger := next((each for each in (old, new) if each not in known and not Path(each).is_dir()), None):
        raise InputError(f"there is no folder {stranger!r}, and it is an {unknown('library', stranger, known)}")
    else:
        raise InputError("OLD and NEW are either two libraries or two results folders, not one of each")

    print(output.markdown(comparisons, old, new, fraction))
    if out:
        output.write_table(comparisons, out)
    return exit_status(comparisons)


def _threshold(text: str) -> float:
    try:
        fraction = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        fraction = -1
    if not 0 < fraction < (float("inf") if text.endswith("%") else 1):
        raise InputError(f"--threshold: expected a percentage such as 5%, or a fraction such as 0.05, not {text!r}")
    return fraction
