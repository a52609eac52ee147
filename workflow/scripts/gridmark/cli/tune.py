"""`gridmark tune`"""

import re
from pathlib import Path
from time import monotonic
from typing import Annotated

import typer

from gridmark.base.errors import InputError, unknown
from gridmark.base.files import require_writable
from gridmark.base.folders import TUNINGS
from gridmark.base.numbers import times
from gridmark.base.spelling import plain
from gridmark.cli.options import Files, Folder, MoreValues, Values, read_configuration

UNITS_S = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}
DEFAULT_LIBRARY = "opencl"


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
    from gridmark.config import check_keys
    from gridmark.config.names import device_requests, libraries_named, selected_libraries
    from gridmark.measure.searches import searches_of
    from gridmark.measure.tuner import Tuner
    from gridmark.plan import tunings
    from gridmark.plan.builds import find_builds
    from gridmark.plan.devices import resolve
    from gridmark.report.terminal import print_table

    end, dtypes = monotonic() + _read_seconds(budget), _read_dtypes(dtype)
    check_keys(configuration := read_configuration(config, more, files, folder))
    require_writable(TUNINGS)
    names, timeout = selected_libraries(configuration) or [DEFAULT_LIBRARY], configuration.settings.timeout
    libraries = [library for name in names for library in libraries_named(configuration, name)]
    devices = resolve(device_requests(configuration))
    builds = [build for device in devices for build in find_builds(device, libraries, timeout)]
    work = [(build, search) for build in builds for search in searches_of(build, dtypes, timeout)]

    rows = []
    for done, (build, search) in enumerate(work):
        library, device, tuner = build.library, build.device, Tuner(build, timeout, end)
        gain = "none"
        if found := tuner.improve(tunings.saved(library, device), search, (end - monotonic()) / (len(work) - done)):
            tunings.save(library, device, found[0])
            gain = times(found[1])
        varied = ", ".join(dict.fromkeys(name for step in search.steps for setting in step for name in setting))
        rows.append([library.name, device.name, f"{search.section}: {varied}", tuner.tried, tuner.rejected, gain])
    print_table("Tuning", ["library", "device", "parameters", "tried>", "rejected>", "speed-up>"], rows)
    for build in builds:
        path = tunings.file_of(build.library, build.device)
        outcome = f"uses {path} in runs from this folder" if path.exists() else "keeps its defaults"
        print(f"{build.library.name} on {build.device.name} {outcome}.")


def _read_seconds(text: str) -> float:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([a-z]*)", plain(text))
    if not found or found[2] not in UNITS_S or not float(found[1]):
        raise InputError(f"--budget: expected a time such as 90s, 5min or 1h, not {text!r}")
    return float(found[1]) * UNITS_S[found[2]]


def _read_dtypes(text: str) -> list[str]:
    from gridmark.workloads.dtypes import DTYPES

    dtypes = list(dict.fromkeys(map(plain, text.split(","))))
    for dtype in dtypes:
        if dtype not in DTYPES:
            raise InputError(f"--dtype: {unknown('dtype', dtype, DTYPES)}")
    return dtypes
