"""From a device's name to the hardware behind it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from gridmark.base.errors import InputError
from gridmark.config.study import DeviceRequest
from gridmark.machine import host
from gridmark.plan.cards import Card, cards, runtime_cards
from gridmark.plan.opencl_devices import OpenClDevice, opencl_devices
from gridmark.store.systems import system_name


@dataclass(frozen=True)
class Device:
    name: str
    kind: str  # cpu or gpu
    hardware: dict[str, Any]
    cpus: tuple[int, ...]
    opencl: OpenClDevice | None
    card: Card | None = None
    request: DeviceRequest | None = None

    @property
    def threads(self) -> int:
        return len(self.cpus)

    @property
    def product(self) -> str:
        return str(self.hardware[self.kind])

    @property
    def card_fields(self) -> dict[str, str | None]:
        """The fields of a `Target` by which a library finds the card."""
        return self.card.id._asdict() | {"runtime": self.card.runtime} if self.card else {}

    @property
    def memory_gib(self) -> float:
        return float(self.hardware.get("gpu_memory_gib", self.hardware["memory_gib"]))

    @cached_property
    def system(self) -> str:
        return system_name(self.product, self.hardware)


def present(drivers: Sequence[OpenClDevice], by_runtime: Mapping[str, Sequence[Card]]) -> list[Device]:
    """The CPU, then each GPU that this process may use."""
    machine, cpus = host.hardware(), tuple(host.usable_cpus())
    cpu_driver = next((driver for driver in drivers if driver.kind == "cpu" and not driver.problem), None)
    devices = [Device("cpu", "cpu", machine, cpus, cpu_driver)]
    for number, card in enumerate(cards(drivers, by_runtime)):
        gpu = {
            "gpu": card.name,
            "gpu_compute_units": card.compute_units,
            "gpu_memory_gib": float(math.ceil(card.memory_bytes / 2**30)),  # the driver keeps part of a GiB
            # Two like cards in one machine are measured apart. A job that is given one card calls it gpu0.
            "gpu_number": sum(other.product == card.name for other in devices[1:]),
        }
        devices.append(Device(f"gpu{number}", "gpu", machine | gpu, cpus, card.opencl, card))
    return devices


def resolve(requests: Sequence[DeviceRequest], with_opencl: bool = True) -> list[Device]:
    """The devices that were asked for, each once. `with_opencl` looks for the CPU's OpenCL driver too."""
    with_gpus = any(request.hardware != "cpu" for request in requests)
    by_runtime = runtime_cards() if with_gpus else {}
    drivers = opencl_devices(with_gpus, bool(by_runtime.get("cuda"))) if with_gpus or with_opencl else []
    existing = present(drivers, by_runtime)
    chosen: dict[tuple[str, int], Device] = {}
    for request in requests:
        for device in existing if request.hardware == "all" else [_find(request, existing)]:
            chosen.setdefault((device.system, device.threads), replace(device, request=request))
    return list(chosen.values())


def _find(request: DeviceRequest, existing: Sequence[Device]) -> Device:
    device = next((found for found in existing if found.name == request.hardware), None)
    if device is None:
        listed = ", ".join(f"{found.name} ({found.product})" for found in existing)
        raise InputError(
            f"{request.place}: there is no {request.hardware} on this machine. It has: {listed}. "
            "A GPU is found through CUDA, HIP or its OpenCL driver; `gridmark devices` lists the drivers"
        )
    if (threads := request.threads or device.threads) > device.threads:
        raise InputError(
            f"{request.place}: {request.name} asks for {threads} threads, "
            f"but this process may use {device.threads} CPUs"
        )
    return replace(device, name=request.name, cpus=device.cpus[:threads])
