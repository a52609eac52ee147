"""What is computed. A workload is a subclass of `Case`; its fields are the parameters that a suite sets."""

from collections.abc import Iterator, Mapping
from typing import Any

from gridmark.workloads import (  # noqa: F401 (importing a module registers its workloads)
    audio,
    collectives,
    commands,
    convolution,
    elementwise,
    fits,
    gemm,
    images,
    language_layers,
    model,
    peaks,
    products,
    recurrent,
    reductions,
    routines,
    sparse,
)
from gridmark.workloads.case import Case, Unit
from gridmark.workloads.files import FileCase, file_case, file_workload

__all__ = ["WORKLOADS", "Case", "FileCase", "case_from", "workload_named"]


def _workloads_under(base: type[Case]) -> Iterator[type[Case]]:
    """All subclasses that set `workload`, at any depth."""
    for subclass in base.__subclasses__():
        if "workload" in vars(subclass):
            yield subclass
        yield from _workloads_under(subclass)


WORKLOADS = {kind.workload: kind for kind in sorted(_workloads_under(Case), key=lambda kind: kind.workload)}  # type: ignore[type-abstract]


def case_from(record: Mapping[str, Any]) -> Case:
    """The inverse of `Case.record` and `Case.message`."""
    parameters = dict(record)
    name = parameters.pop("workload")
    return file_case(name, parameters) if "operands" in parameters else WORKLOADS[name](**parameters)


def workload_named(name: str, unit: Unit = "GFLOP/s") -> type[Case]:
    """The class with a stored workload's traits. One that is not built in is a user's file, or a later release's."""
    return WORKLOADS.get(name) or file_workload(name, unit=unit)
