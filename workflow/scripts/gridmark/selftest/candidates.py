"""The files in kernels/, judged as `gridmark check` would judge a user's."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from gridmark.base.numbers import seconds
from gridmark.config import Configuration
from gridmark.config.checks import load_check
from gridmark.measure.candidates import measure_candidates
from gridmark.measure.rows import row_of
from gridmark.plan.devices import Device
from gridmark.selftest.findings import Finding, finding_of
from gridmark.selftest.kernels.known_length import LENGTH_S
from gridmark.store.schema import Row

KERNELS = Path(__file__).with_name("kernels")
# The side of the matrices. A product must take far longer than a call, or skipping it would gain nothing.
SIZES = {"cpu": 256, "gpu": 2048}
# How far each clock may be from the kernel's known length. The host's also sees the launch and the wait.
HOST_TOLERANCE, DEVICE_TOLERANCE = 0.05, 0.01


def kernel_findings(config: Configuration, device: Device) -> Iterator[Finding]:
    false = _functions("false.py")
    honest = _functions("honest.py") + (_functions("on_gpu.py") if device.card and device.card.runtime else [])
    case, arrays = f"size: {SIZES[device.kind]}", "torch" if device.kind == "gpu" else "numpy"
    for name, row in zip(
        honest + false, _rows(config, f"{KERNELS}/product.py", honest + false, case, arrays), strict=True
    ):
        found = finding_of("false kernels", row, "wrong") if name in false else finding_of("honest kernels", row)
        yield replace(found, library=name.rpartition(":")[2])


def clock_finding(config: Configuration, device: Device) -> Finding:
    (row,) = _rows(config, "launch", [f"{KERNELS}/known_length.py"], "{}", None)
    found = replace(finding_of("clocks", row), library="known_length")
    if found.outcome != "passed":
        return found
    readings = {"host": (found.call_s, HOST_TOLERANCE)}
    if device.kind == "gpu":
        readings["device"] = found.device_s, DEVICE_TOLERANCE
    seen = (f"{seconds(time) if time else 'no time'} by the {clock}'s clock" for clock, (time, _) in readings.items())
    is_right = all(time and abs(time / LENGTH_S - 1) <= tolerance for time, tolerance in readings.values())
    reason = f"a kernel of {seconds(LENGTH_S)} took {' and '.join(seen)}"
    return replace(found, outcome="passed" if is_right else "failed", reason=reason)


def _functions(file: str) -> list[str]:
    """A file's public functions, as candidates. Importing it could load PyTorch."""
    nodes = ast.parse((KERNELS / file).read_bytes()).body
    return [
        f"{KERNELS / file}:{node.name}" for node in nodes if isinstance(node, ast.FunctionDef) and node.name[0] != "_"
    ]


def _rows(config: Configuration, problem: str, names: Sequence[str], case: str, arrays: str | None) -> Iterator[Row]:
    return (row_of(candidate) for candidate, _ in measure_candidates(load_check(config, problem, names, case, arrays)))
