"""What a system can reach at best, by the suite `peak`."""

from collections.abc import Iterable

from gridmark.config.study import Study
from gridmark.store import Entry

# By system, thread count and what is limited: a dtype's GFLOP/s, or the memory's GB/s.
Ceilings = dict[tuple[str, int, str], float]
MEMORY = "memory"


def ceilings(study: Study, newest: Iterable[Entry]) -> Ceilings:
    """From each library's newest results. A product that another suite shares with it is no ceiling by itself."""
    cases = {case.id: case for case in study.peak_cases}
    places: dict[tuple[str, int], dict[tuple[str, str], Entry]] = {}
    for entry in sorted(each for each in newest if each.case_id in cases):
        places.setdefault((entry.system, entry.threads), {})[entry.case_id, entry.library] = entry

    found: Ceilings = {}
    for place, entries in places.items():
        if all(cases[case_id].workload == "gemm" for case_id, _ in entries):
            continue
        for entry in entries.values():
            case = cases[entry.case_id]
            if entry.call_s and (case.flops or case.workload == "copy"):
                limit, work = (case.dtype, case.flops) if case.flops else (MEMORY, case.bytes_moved)
                found[*place, limit] = max(found.get((*place, limit), 0), work / entry.call_s / 1e9)
    return found
