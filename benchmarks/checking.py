"""Measure the share of a run spent on references and checks. Takes the arguments of `gridmark measure`."""

import sys
from functools import wraps
from time import perf_counter

from gridmark.cli import app
from gridmark.workloads import WORKLOADS

spent = {"seconds": 0.0, "depth": 0}


def timed(function):
    @wraps(function)
    def call(*arguments):
        start = perf_counter()
        spent["depth"] += 1
        result = function(*arguments)
        spent["depth"] -= 1
        spent["seconds"] += 0 if spent["depth"] else perf_counter() - start  # count nested references only once
        return timed(result) if callable(result) else result

    return call


if __name__ == "__main__":
    for workload in WORKLOADS.values():
        workload.reference = timed(workload.reference)
    start = perf_counter()
    app(["measure", *sys.argv[1:]], standalone_mode=False)
    total = perf_counter() - start
    print(f"checking took {spent['seconds']:.1f} s of {total:.1f} s: {spent['seconds'] / total:.1%}")
