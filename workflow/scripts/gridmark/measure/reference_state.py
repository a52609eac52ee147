"""A system's reference state: its usual clock, with no core shared. Adjusted times are those in this state.

The first run on a system finds it, and later runs take it from the cache so that their times can be compared.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import median
from sys import version_info
from typing import NamedTuple

import numpy as np
import platformdirs
from threadpoolctl import threadpool_info

from gridmark.base.digests import digest
from gridmark.base.json_files import read_json, write_json
from gridmark.machine.state import CpuState, Reading, StateProbe
from gridmark.plan.devices import Device

# A CPU has its core to itself if its `scalar` probe is within this ratio of the best ones. Sharing makes it 1.4.
ALONE_RATIO, BEST_SHARE = 1.15, 0.02
FIRST_READINGS = 8
# A `vector` probe within this ratio of the reference shows a core that is awake.
AWAKE_RATIO = 1.06
# The usual time to pass data between CPUs is the median over this many groups.
REMEMBERED_TRANSFERS = 15


class State(NamedTuple):
    """Of the CPUs that a visit used. The fields are those of `CpuState` and `Reading`."""

    clock_s: float
    scalar: float
    vector: float
    transfer: float  # NaN on one CPU


@dataclass(frozen=True)
class Reference:
    cpu: CpuState
    transfers: list[float]

    @property
    def id(self) -> str:
        return digest(self.cpu)[:8]

    @property
    def state(self) -> State:
        return State(*self.cpu, median(self.transfers) if self.transfers else np.nan)


class StateWatch:
    """Reads the state of a device's CPUs, and learns its reference state from the readings."""

    def __init__(self, device: Device) -> None:
        self._probe, self._cpus, self._readings = StateProbe(), list(device.cpus), list[Reading]()
        # What the probes measure depends on the code that runs them.
        blas = [pool.get("architecture") for pool in threadpool_info() if np.__name__ in pool["filepath"]]
        name = digest(device.hardware, version_info[:3], np.__version__, blas, min(2, len(device.cpus)))
        self._path = platformdirs.user_cache_path("gridmark") / f"state-{name}.json"
        self._saved: Reference | None = None
        with suppress(OSError, ValueError):
            self._saved = read_json(self._path, Reference)
        self._readings += [self._probe.read(self._cpus) for _ in range(FIRST_READINGS)]
        self.reference = self._estimate()

    @property
    def last(self) -> Reading:
        return self._readings[-1]

    def read(self, cpus: Sequence[int]) -> Reading:
        self._readings.append(self._probe.read(cpus, AWAKE_RATIO * self.reference.cpu.vector))
        return self.last

    def calmest_first(self) -> list[int]:
        """Read the device's CPUs, and sort them."""
        probed = self.read(self._cpus).cpus
        ranked = sorted(probed, key=lambda cpu: probed[cpu].scalar * probed[cpu].vector ** 4)
        return ranked + [cpu for cpu in self._cpus if cpu not in probed]

    def update(self) -> None:
        self.reference = self._estimate()

    def save(self) -> None:
        with suppress(OSError):  # with a read-only home, each run has a reference of its own
            write_json(self._path, self.reference)

    def _estimate(self) -> Reference:
        states = np.array([state for reading in self._readings for state in reading.cpus.values()])
        states = states[states[:, 0] <= ALONE_RATIO * np.median(states[:, 0])]  # a slow first probe lowers the others
        alone = states[states[:, 1] <= ALONE_RATIO * np.quantile(states[:, 1], BEST_SHARE, method="higher")]
        found, known = Reference(CpuState(*np.median(alone, axis=0).tolist()), []), self._saved
        if known is None or ALONE_RATIO * found.cpu.scalar < known.cpu.scalar:  # it had never seen a core alone
            known = found
        transfers = [reading.transfer for reading in self._readings if reading.transfer]
        return replace(
            known, transfers=[*known.transfers, median(transfers)][-REMEMBERED_TRANSFERS:] if transfers else []
        )
