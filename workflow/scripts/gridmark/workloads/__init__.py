"""What is computed. A workload is a subclass of `Case`; its fields are the parameters that a suite sets."""

from collections.abc import Mapping
from typing import Any

from gridmark.workloads.case import Case
from gridmark.workloads.gemm import Gemm

__all__ = ["WORKLOADS", "Case", "case_from"]

WORKLOADS: dict[str, type[Case]] = {workload.workload: workload for workload in [Gemm]}


def case_from(record: Mapping[str, Any]) -> Case:
    """The inverse of `Case.record`."""
    parameters = dict(record)
    return WORKLOADS[parameters.pop("workload")](**parameters)
