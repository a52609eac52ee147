"""A system's peak arithmetic and memory speeds, from its results in the suite `peak`."""

from collections.abc import Iterable

from gridmark.config.study import Study
from gridmark.store import Entry

# Keyed by system, thread count and resource. The resource is a dtype (in GFLOP/s) or MEMORY (in GB/s).
type Ceilings = dict[tuple[str, int, str], float]
MEMORY = "memory"


def ceilings(study: Study, newest: Iterable[Entry]) -> Ceilings:
    """The highest speed that any library's newest result reached, for each system and resource."""
    cases = {case.id: case for case in study.peak_cases}
    places: dict[tuple[str, int], dict[tuple[str, str], Entry]] = {}
    for entry in sorted(entry for entry in newest if entry.case_id in cases):
        places.setdefault((entry.system, entry.threads), {})[entry.case_id, entry.library] = entry

    peaks: Ceilings = {}
    for place, entries in places.items():
        # Other suites share some cases with `peak`. Only a probe shows that `peak` itself was run here.
        if not any(cases[case_id].is_probe for case_id, _ in entries):
            continue
        for entry in entries.values():
            case = cases[entry.case_id]
            if entry.call_s and (case.flops or case.gives_memory_ceiling):
                resource, work = (case.dtype, case.flops) if case.flops else (MEMORY, case.bytes_moved)
                peaks[*place, resource] = max(peaks.get((*place, resource), 0), work / entry.call_s / 1e9)
    return peaks
