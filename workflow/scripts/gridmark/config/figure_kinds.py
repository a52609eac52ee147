"""The kinds of figure and table, as data that needs no plotting library. report/kinds/ draws the figures."""

from collections.abc import Mapping
from dataclasses import dataclass, field

CAPTIONS = {
    "throughput": "Speed on each case; higher is better.",
    "speedup": "The baseline's time over each library's, so above 1 is faster.",
    "winners": "The library that is clearly quickest on each shape, and its lead over the next.",
    "sweep": "Speed against a swept option. Settings tie if none is clearly quicker.",
    "roofline": "Speed against FLOPs per byte, under the measured peaks. Work that fits a cache may pass the slope.",
    "latency": "Time per call; shorter is better.",
    "batches": "Latency against throughput as the batch grows. Towards the bottom right is better.",
    "accuracy": "Speed against error in each dtype, as geometric means. Towards the top left is better.",
    "threads": "Speed-up over each library's own fewest threads, as a geometric mean.",
    "costs": "Preparation and transfers, which are not in a call's time, beside that time. Geometric means.",
    "systems": "The quickest library of each system, on the cases that they share; higher is better.",
}
# The kinds whose axes a suite can set.
HAS_AXES = ["throughput", "speedup", "latency", "systems", "sweep"]
TABLE_KINDS = ["times", "throughput", "speedup", "rankings"]
# In points: 3.3 and 7 inches, which fit the columns of ACM's and IEEE's papers.
WIDTHS = {"one-column": 238, "two-column": 504}


@dataclass(frozen=True)
class Figure:
    kind: str
    name: str = ""  # without one, it is named after its workload and dtype
    filter: Mapping[str, list[str]] = field(default_factory=dict)
    baseline: str | None = None
    title: str | None = None  # None for a generated title
    width: int = WIDTHS["two-column"]
    height: int | None = None
    x: str | None = None  # a parameter, flops, bytes or case; in a sweep, an option. None to choose it from the cases
    x_title: str | None = None
    y_title: str | None = None
    scale: str | None = None  # of the measured values: linear or log. None to choose it from their range


@dataclass(frozen=True)
class DeclaredTable:
    kind: str
    name: str
    filter: Mapping[str, list[str]] = field(default_factory=dict)
    baseline: str | None = None
