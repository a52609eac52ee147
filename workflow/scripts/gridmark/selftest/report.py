"""A selftest's findings, for the terminal and for the file that goes with a bug report."""

import json
import platform
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from gridmark import __version__
from gridmark.base.numbers import rounded
from gridmark.base.privacy import shareable
from gridmark.machine import host
from gridmark.plan.builds import Build
from gridmark.report.terminal import print_table
from gridmark.selftest import Selftest
from gridmark.selftest.findings import Finding


def problems(selftest: Selftest, findings: Sequence[Finding]) -> list[str]:
    """One line for each thing that went wrong. The selftest has passed if there is none."""
    broken = (build for build in selftest.builds if build.state not in ("usable", "unsupported", "unavailable"))
    lines = [f"{build.library.name} does not load: {build.answer.reason}" for build in broken]
    lines += [f"{found.library} on {found.case}: {found.reason}" for found in findings if found.outcome == "failed"]
    if not any(found.part == "workloads" and found.outcome == "passed" for found in findings):
        lines.append(f"no library ran on {selftest.device.name}")
    return lines


def as_json(selftest: Selftest, findings: Sequence[Finding], faults: Sequence[str], elapsed_s: float) -> str:
    """It has no host or user name, and no card's UUID."""
    device, card = selftest.device, selftest.device.card
    names = ["runtime", "runtime_version", "architecture", "driver", "pci_bus"]
    content = {
        "passed": not faults,
        "problems": list(faults),
        "gridmark": __version__,
        "python": platform.python_version(),
        "elapsed_s": round(elapsed_s, 1),
        "device": {"name": device.name, "threads": device.threads, **device.hardware, **host.software(device.cpus)},
        "card": card and {name: getattr(card, name) for name in names},
        "opencl_device": device.opencl and f"{device.opencl.name}, {device.opencl.driver}",
        "libraries": list(map(_described, selftest.builds)),
        "findings": list(map(asdict, findings)),
    }
    return json.dumps(shareable(content), indent=1) + "\n"


def print_findings(selftest: Selftest, findings: Sequence[Finding]) -> None:
    counts = Counter((found.library, found.outcome) for found in findings if found.part in ("workloads", "ceilings"))
    print_table(
        f"Libraries on {selftest.device.name} ({selftest.device.product})",
        ["library", "passed>", "failed>", "version, or why it is not usable"],
        (
            [name, counts[name, "passed"] or None, counts[name, "failed"] or None, build.answer.reason or build.version]
            for build in sorted(selftest.builds, key=lambda build: build.state != "usable")
            for name in [build.library.name]
        ),
    )
    if ceilings := sorted((found for found in findings if found.speed), key=lambda found: found.speed or 0):
        best = {found.case: found for found in ceilings}
        rows = ([found.case, found.library, rounded(found.speed or 0), found.unit] for found in best.values())
        print_table("Ceilings", ["case", "library", "best>", "unit"], sorted(rows, key=str))
    others = (found for found in findings if found.part not in ("workloads", "ceilings"))
    cells = ([found.part, found.library, found.outcome, (found.reason or "").partition(";")[0]] for found in others)
    print_table("Checks", ["of", "kernel", "outcome", "seen"], cells)


def _described(build: Build) -> dict[str, object]:
    state = {"library": build.library.name, "state": build.state, "reason": build.answer.reason}
    return state | ({**asdict(build.description), "variables": build.variables} if build.state == "usable" else {})
