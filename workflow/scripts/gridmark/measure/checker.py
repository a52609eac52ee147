"""The parent's side of checking a case: drawing its inputs, and judging what workers compute from them."""

import secrets
from time import perf_counter

import numpy as np

from gridmark.base.digests import digest
from gridmark.base.errors import Failure
from gridmark.machine.workers import Sensor
from gridmark.worker.arena import Arena
from gridmark.workloads import Case
from gridmark.workloads.hard_inputs import Judge

# A case gets new inputs as soon as that costs at most this share of the time spent on it.
DRAWING_SHARE = 0.03
ONLY_SOME_CALLS, COMPUTE_ALL = "is right only in some calls", "compute everything in every call"


class Checker:
    """One case's inputs in the arena, and their reference."""

    def __init__(self, case: Case, arena: Arena) -> None:
        self.case, self.arena, self.offsets = case, arena, arena.reserve_inputs(case)
        self.visiting_s = 0.0  # since the inputs were drawn
        self._judges: dict[int, Judge] = {}
        self._written: int | None = None  # the hard pass whose inputs are in the arena
        self._draw()

    def begin_round(self) -> None:
        if not self.case.has_fixed_inputs and self._drawing_s <= DRAWING_SHARE * self.visiting_s:
            self._draw()

    def end_round(self) -> None:
        """Hard inputs are for first visits, so their references need not take memory any longer."""
        self._judges.clear()
        self._written = None

    def error(self, output: int) -> float:
        """The error of the first or the second output in the arena."""
        return self._error(self.arena.operands(self.case, self.offsets).outputs[output])

    def write_hard_inputs(self, index: int) -> None:
        if index == self._written:
            return
        self._written = index
        inputs, _, hard, _ = self.arena.operands(self.case, self.offsets, writable=True)
        rng = np.random.default_rng([self.seed, index])
        for copy, array in zip(hard, inputs, strict=True):
            np.copyto(copy, array)
        self.case.harden(index, hard, rng)
        if index not in self._judges:
            self._judges[index] = self.case.hard_reference(index, hard, rng)

    def judge_hard_output(self, index: int) -> str | None:
        return self._judges[index](self.arena.operands(self.case, self.offsets).outputs[1])

    def is_right_for_decoys(self) -> bool:
        """Whether the second output in the arena is a right result for the decoys."""
        operands = self.arena.operands(self.case, self.offsets)
        error = self.case.reference(self.case.decoys(operands.decoys), np.random.default_rng(self.seed))
        return error(operands.outputs[1]) <= self.case.tolerance

    def _draw(self) -> None:
        start, case = perf_counter(), self.case
        self.seed = int(digest(case.id), 16) % 2**63 if case.has_fixed_inputs else secrets.randbits(63)
        rng = np.random.default_rng(self.seed)
        self.arena.fill(case, self.offsets, lambda inputs: case.fill(inputs, rng))
        self._error = case.reference(self.arena.operands(case, self.offsets).inputs, rng)
        self._drawing_s, self.visiting_s = perf_counter() - start, 0


class VisitCheck:
    """What the checks that a worker asks for have found during one visit."""

    def __init__(self, checker: Checker) -> None:
        self.checker = checker
        self._hard_pass = 0
        self._passed: set[int] = set()
        self._is_same_for_decoys = self._differed_for_decoys = False
        self._later_errors = [0.0]
        self._faults: list[str] = []

    @property
    def sensors(self) -> dict[str, Sensor]:
        return {
            "clock": perf_counter,
            "write_hard_inputs": self._write_hard_inputs,
            "judge_hard_output": self._judge_hard_output,
            "check_later_output": self._check_later_output,
            "note_decoys_output": self._note_decoys_output,
            "check_decoys_output": self._check_decoys_output,
        }

    def error(self) -> float:
        """The visit's error. If that is tolerable but another check has failed, this raises."""
        error = self.checker.error(0)
        if not error <= self.checker.case.tolerance:
            return error
        if self._faults:
            raise Failure("wrong", self._faults[0])
        return max(error, *self._later_errors)

    def _write_hard_inputs(self, index: int) -> None:
        self._hard_pass = index
        self.checker.write_hard_inputs(index)

    def _judge_hard_output(self) -> None:
        if not (fault := self.checker.judge_hard_output(self._hard_pass)):
            self._passed.add(self._hard_pass)
        elif self._hard_pass in self._passed:
            self._faults.append(f"{ONLY_SOME_CALLS}: it passed on the same inputs before, but {fault}; {COMPUTE_ALL}")
        else:
            self._faults.append(f"is right only on ordinary inputs: {fault}")

    def _note_decoys_output(self) -> None:
        self._differed_for_decoys = self.checker.case.tolerance < self.checker.error(1) < float("inf")

    def _check_decoys_output(self) -> None:
        """The decoys have given the very result of the real inputs, as they may for a sum."""
        if not (self._is_same_for_decoys or self._faults):
            self._is_same_for_decoys = not self._differed_for_decoys and self.checker.is_right_for_decoys()
            if not self._is_same_for_decoys:
                self._faults.append(f"{ONLY_SOME_CALLS}: a call on other inputs gave the earlier result; {COMPUTE_ALL}")

    def _check_later_output(self, call: str) -> None:
        error, tolerance = self.checker.error(1), self.checker.case.tolerance
        self._later_errors.append(error)
        if not error <= tolerance:
            seen = f"{call} has an error of {error:.1e}, above the tolerance of {tolerance:.1e}"
            self._faults.insert(0, f"{ONLY_SOME_CALLS}: {seen}; {COMPUTE_ALL}")
