"""Energy counters and a card's state. The parent reads them at the moments that a worker asks for."""

from collections.abc import Callable, Sequence
from functools import partial
from math import inf
from typing import NamedTuple

from gridmark.machine import linux
from gridmark.machine.workers import Sensor
from gridmark.plan.devices import Device
from gridmark.worker.record import Visit

# A reading of energy must span many updates of its counter. RAPL's come every millisecond, but NVML's can be
# a tenth of a second apart.
RAPL_WINDOW_S, NVML_WINDOW_S = 0.05, 1
# Energy is not read where that would take more than this many times a case's budget, as in `gridmark check`.
ENERGY_BUDGETS = 5
NVML_WRAPS_AT = 2**64
# A visit during which the card lowered its clock is made again, up to this many times.
THROTTLED_REPEATS = 2


class DeviceSensors(NamedTuple):
    readers: dict[str, Sensor]  # by the name that a worker asks for
    energy_window_s: float | None = None


def sensors_of(device: Device, budget_s: float = inf) -> DeviceSensors:
    sensors = _cpu_sensors() if device.kind == "cpu" else _card_sensors(device)
    is_affordable = (sensors.energy_window_s or 0) <= ENERGY_BUDGETS * budget_s
    return sensors if is_affordable else sensors._replace(energy_window_s=None)


def was_throttled_in_passing(visit: Visit, earlier: Sequence[Visit]) -> bool:
    """Whether a repeat may find the card at full speed. Once repeats have failed to, the case itself throttles it."""
    is_lasting = visit.repeats >= THROTTLED_REPEATS or any(other.gpu_throttled for other in earlier)
    return bool(visit.gpu_throttled) and not is_lasting


def _cpu_sensors() -> DeviceSensors:
    try:
        has_rapl = bool(linux.package_energy())
    except OSError:
        has_rapl = False
    if not has_rapl:
        return DeviceSensors({})
    return DeviceSensors({"joules": _joules_since_last(linux.package_energy, joules_per_unit=1e-6)}, RAPL_WINDOW_S)


def _card_sensors(device: Device) -> DeviceSensors:
    from gridmark.drivers import nvml

    if device.card is None or (card := nvml.handle_of(device.card.id)) is None:
        return DeviceSensors({})
    state: dict[str, Sensor] = {"card_state": partial(nvml.state, card)}
    if nvml.millijoules(card) is None:
        return DeviceSensors(state)
    joules = _joules_since_last(lambda: [(nvml.millijoules(card) or 0, NVML_WRAPS_AT)], joules_per_unit=1e-3)
    return DeviceSensors({**state, "joules": joules}, NVML_WINDOW_S)


def _joules_since_last(read: Callable[[], list[tuple[int, int]]], joules_per_unit: float) -> Callable[[], float]:
    """`read` gives each counter and the value at which it wraps. The result gives the energy between its calls."""
    last = read()

    def joules() -> float:
        nonlocal last
        before, last = last, read()
        return joules_per_unit * sum((end - start) % wrap for (start, _), (end, wrap) in zip(before, last, strict=True))

    return joules
