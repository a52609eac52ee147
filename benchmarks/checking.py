"""Measure the share of a run that the parent spends on inputs, references and verdicts.

It takes the arguments of `gridmark measure`. The workers' extra calls and copies are not counted.
"""

import sys
from time import perf_counter

from gridmark.cli import app
from gridmark.measure.checker import Checker

STEPS = ["_draw", "error", "write_hard_inputs", "judge_hard_output", "is_right_for_decoys"]
spent = dict.fromkeys(STEPS, 0.0)


def timed(method):
    def call(*arguments):
        start = perf_counter()
        result = method(*arguments)
        spent[method.__name__] += perf_counter() - start
        return result

    return call


if __name__ == "__main__":
    for step in STEPS:
        setattr(Checker, step, timed(getattr(Checker, step)))
    start = perf_counter()
    app(["measure", *sys.argv[1:]], standalone_mode=False)
    total, checking = perf_counter() - start, sum(spent.values())
    steps = ", ".join(f"{step} {seconds:.1f}" for step, seconds in spent.items())
    print(f"checking took {checking:.1f} s of {total:.1f} s: {checking / total:.1%} ({steps})")
