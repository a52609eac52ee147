"""What is computed. A workload is a subclass of `Case`; its fields are the parameters that a suite sets."""

from collections.abc import Iterator, Mapping
from typing import Any

from gridmark.workloads import (  # noqa: F401 (each defines workloads)
    audio,
    collectives,
    commands,
    convolution,
    elementwise,
    fits,
    gemm,
    images,
    model,
    peaks,
    products,
    recurrent,
    reductions,
    routines,
    sparse,
)
from gridmark.workloads.case import Case

__all__ = ["WORKLOADS", "Case", "case_from"]


def _named(kind: type[Case]) -> Iterator[type[Case]]:
    for each in kind.__subclasses__():
        yield from [each] if "workload" in vars(each) else []
        yield from _named(each)


WORKLOADS = {each.workload: each for each in sorted(_named(Case), key=lambda each: each.workload)}  # type: ignore[type-abstract]


def case_from(record: Mapping[str, Any]) -> Case:
    """The inverse of `Case.record` and `Case.message`."""
    parameters = dict(record)
    return WORKLOADS[parameters.pop("workload")](**parameters)
