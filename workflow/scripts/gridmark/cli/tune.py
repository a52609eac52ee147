"""`gridmark tune`: what to tune, dividing the time, and saving what was found."""

import re
from collections.abc import Sequence
from time import monotonic

from gridmark.adapter import Search
from gridmark.base.errors import Failure, InputError, unknown
from gridmark.base.numbers import times
from gridmark.base.spelling import plain
from gridmark.config import Configuration, check_keys
from gridmark.config.names import device_requests, library_named, selected_libraries
from gridmark.machine.lock import alone
from gridmark.machine.workers import Worker
from gridmark.measure.tuner import Searcher
from gridmark.plan import tunings
from gridmark.plan.builds import Build, find_builds
from gridmark.plan.devices import resolve
from gridmark.report.terminal import print_table
from gridmark.workloads import case_from
from gridmark.workloads.dtypes import DTYPES

UNITS_S = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}


def run_tuner(config: Configuration, budget: str, dtypes: str) -> None:
    end, timeout = monotonic() + _seconds(budget), config.settings.timeout
    wanted = list(dict.fromkeys(map(plain, dtypes.split(","))))
    if stranger := next((each for each in wanted if each not in DTYPES), None):
        raise InputError(f"--dtype: {unknown('dtype', stranger, DTYPES)}")
    check_keys(config)
    libraries = [library_named(config, name) for name in selected_libraries(config) or ["opencl"]]
    builds = [each for device in resolve(device_requests(config)) for each in find_builds(device, libraries, timeout)]
    work = [(build, search) for build in builds for search in _searches(build, wanted, timeout)]

    rows = []
    for index, (build, search) in enumerate(work):
        library, device, searcher = build.library, build.device, Searcher(build, timeout, end)
        seconds = (end - monotonic()) / (len(work) - index)
        if found := searcher.improve(tunings.saved(library, device), search, seconds):
            tunings.save(library, device, found[0])
        names = ", ".join(dict.fromkeys(name for step in search.steps for setting in step for name in setting))
        gain = times(found[1]) if found else "none"
        rows.append([library.name, device.name, f"{search.section}: {names}", searcher.tried, searcher.rejected, gain])
    print_table("Tuning", ["library", "device", "parameters", "tried>", "rejected>", "speed-up>"], rows)
    for build in builds:
        path = tunings.file_of(build.library, build.device)
        outcome = f"uses {path} in runs from this folder" if path.exists() else "keeps its defaults"
        print(f"{build.library.name} on {build.device.name} {outcome}.")


def _searches(build: Build, dtypes: Sequence[str], timeout: float) -> list[Search]:
    probe, place = build.probe, f"{build.library.name} on {build.device.name}"
    try:
        with alone(), Worker(probe.python, probe.variables, probe.cpus) as worker:
            worker.send(probe.request)
            worker.result(timeout)
            found = []
            for dtype in dtypes:
                worker.send({"operation": "searches", "dtype": dtype})
                if not (own := worker.result(timeout)):
                    hint = "; its option `tuning` loads the output of CLBlast's own tuners"
                    raise InputError(
                        f"{place} has nothing to tune in {dtype}{hint * (build.library.adapter == 'clblast')}"
                    )
                found += own
    except Failure as failure:
        raise InputError(f"{place} is {failure.status}: {failure.reason}") from failure
    return [Search(**each | {"cases": list(map(case_from, each["cases"]))}) for each in found]


def _seconds(text: str) -> float:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([a-z]*)", plain(text))
    if not found or found[2] not in UNITS_S or not float(found[1]):
        raise InputError(f"--budget: expected a time such as 90s, 5min or 1h, not {text!r}")
    return float(found[1]) * UNITS_S[found[2]]
