"""What is computed. A workload is a subclass of `Case`; its fields are the parameters that a suite sets."""

from collections.abc import Mapping
from typing import Any

from gridmark.workloads.case import Case
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.peaks import Copy, Fma, Launch, Transfer

__all__ = ["WORKLOADS", "Case", "case_from"]

_ALL: list[type[Case]] = [Gemm, Fma, Copy, Transfer, Launch]
WORKLOADS = {workload.workload: workload for workload in _ALL}


def case_from(record: Mapping[str, Any]) -> Case:
    """The inverse of `Case.record`."""
    parameters = dict(record)
    return WORKLOADS[parameters.pop("workload")](**parameters)
