"""What `gridmark devices` and `gridmark plan` print."""

from collections import Counter
from collections.abc import Sequence

from gridmark.base.folders import STORE
from gridmark.base.numbers import duration
from gridmark.config import Configuration, check_keys
from gridmark.config.names import library_named, library_names
from gridmark.config.study import Study
from gridmark.plan import make_plans, new_in
from gridmark.plan.builds import Build, find_builds
from gridmark.plan.cards import runtime_cards
from gridmark.plan.devices import present
from gridmark.plan.forecast import Forecast, outlook, outlooks_elsewhere
from gridmark.plan.opencl_devices import opencl_devices
from gridmark.plan.survey import Wanted
from gridmark.report.terminal import print_table
from gridmark.store import Store


def print_devices(config: Configuration) -> None:
    check_keys(config)
    libraries = [library_named(config, name) for name in library_names(config)]
    drivers = opencl_devices(afresh=True)
    devices = present(drivers, runtime_cards())
    print_table(
        "Devices" if len(devices) > 1 else "Devices (no GPU was found)",
        ["device", "hardware", "threads>", "memory>", "system"],
        ([each.name, each.product, each.threads, f"{each.memory_gib:g} GiB", each.system] for each in devices),
    )
    if named := config.settings.devices:
        rows = ([name, each.hardware, each.threads or "all"] for name, each in named.items())
        print_table("Named devices", ["device", "hardware", "threads>"], rows)
    if drivers:
        uses = {device.opencl: f"used for {device.name}" for device in devices}
        rows = ([each.driver, each.name, each.kind, uses.get(each) or each.problem or "not used"] for each in drivers)
        print_table("OpenCL", ["driver", "device", "kind", "state"], rows)
    for device in devices:
        builds = find_builds(device, libraries, config.settings.timeout, retry=True)
        print_table(
            f"Libraries on {device.name}", ["library", "state", "version", "kernel, or why not"], map(_state, builds)
        )


def print_plans(studies: Sequence[Study]) -> None:
    if any(each.is_on_cluster for study in studies for each in study.devices):
        return print(*outlooks_elsewhere(studies, Store(STORE)), sep="\n")
    plans = make_plans(studies, installs=False)
    for plan, new in zip(plans, new_in(plans), strict=True):
        forecast = Forecast(plan.store, plan.study.effort)
        totals = Counter(map(_runner, plan.wanted))
        pending: dict[tuple[str, str, str], list[Wanted]] = {runner: [] for runner in totals}
        for each in new:
            pending[_runner(each)].append(each)
        rows = (
            [
                *runner,
                len(own),
                totals[runner] - len(own),
                duration(time) if (time := forecast.with_starting(own)) else "",
            ]
            for runner, own in pending.items()
        )
        print_table(outlook(plan, new), ["device", "library", "state", "new>", "stored>", "time>"], rows)


def _runner(wanted: Wanted) -> tuple[str, str, str]:
    return wanted.build.device.name, wanted.build.library.name, _usability(wanted.build)


def _usability(build: Build) -> str:
    return "usable" if build.answer.status == "ok" else build.answer.status


def _state(build: Build) -> list[object]:
    return [build.library.name, _usability(build), build.version, build.answer.reason or build.description.kernel]
