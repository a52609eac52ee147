"""Measuring a group of cases in rounds: fresh workers, shuffled order, libraries in alternation."""

import logging
import os
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from time import perf_counter
from typing import NamedTuple

import numpy as np

from gridmark.digests import digest
from gridmark.errors import Failure, InputError
from gridmark.machine import host
from gridmark.machine.builds import Build
from gridmark.machine.workers import Died, Worker
from gridmark.measure.measurement import Measurement
from gridmark.worker.arena import Arena, operands_of
from gridmark.workloads import Case

log = logging.getLogger(__name__)


class Prepared(NamedTuple):
    """A case's inputs in the arena, and the judge of whatever output is there."""

    offsets: list[int]
    error: Callable[[], float]


def memory_needed(case: Case) -> int:
    """The arena's copies and one worker's."""
    return sum(operand.nbytes for operand in operands_of(case)) + case.nbytes


def measure_group(group: Sequence[Measurement]) -> Iterator[Measurement]:
    """Yields a measurement after each visit, and when it fails without one. All are on one device."""
    free = host.usable_memory()
    for each in group:
        case, build, _ = each.wanted
        if build.answer.status != "ok":
            each.failure = Failure(build.answer.status, build.answer.reason or "")
        elif (needed := memory_needed(case)) > free:
            each.failure = Failure("oom", f"needs {needed / 2**30:,.1f} GiB of memory; {free / 2**30:.1f} are free")
    yield from (each for each in group if each.is_finished)

    with closing(Arena()) as arena:
        cases = dict.fromkeys(each.wanted.case for each in group if not each.is_finished)
        prepared = {case: _prepare(case, arena) for case in cases}
        while unfinished := [each for each in group if not each.is_finished]:
            for side_by_side in _lanes(unfinished):
                with closing(Round(arena, prepared)) as current:
                    yield from current.run(side_by_side)


def _prepare(case: Case, arena: Arena) -> Prepared:
    offsets = arena.reserve(case)
    inputs, decoys, _ = arena.operands(case, offsets, fill=True)
    rng = np.random.default_rng(int(digest(case.id), 16))
    case.fill([*inputs, *decoys], rng)
    error = case.reference(inputs, rng)
    return Prepared(offsets, lambda: error(arena.output(case, offsets)))


def _lanes(unfinished: list[Measurement]) -> list[list[Measurement]]:
    """Whose workers may live at the same time. A GPU may admit only one process, so there they take turns."""
    if unfinished[0].wanted.build.device.kind == "cpu":
        return [unfinished]
    return _shuffled_by(unfinished, lambda each: each.wanted.build.library.name)


def _shuffled_by(measurements: Sequence[Measurement], key: Callable[[Measurement], object]) -> list[list[Measurement]]:
    groups: dict[object, list[Measurement]] = {}
    for each in random.sample(measurements, len(measurements)):
        groups.setdefault(key(each), []).append(each)
    return random.sample(list(groups.values()), len(groups))


class Round:
    """One fresh worker for each library. Only the one that is visiting a case runs; the rest are frozen."""

    def __init__(self, arena: Arena, prepared: dict[Case, Prepared]) -> None:
        self.arena, self.prepared = arena, prepared
        self.workers: dict[str, Worker] = {}
        self.cleanup = ExitStack()

    def run(self, measurements: Sequence[Measurement]) -> Iterator[Measurement]:
        builds = {each.wanted.build.library.name: each.wanted.build for each in measurements}
        starting = {name: self._start(build) for name, build in builds.items()}
        for name, worker in starting.items():
            try:
                self._admit(worker, builds[name], measurements[0].effort.timeout)
            except Failure:
                worker.close()  # its first case starts another, and takes the blame if that fails too
        for libraries in _shuffled_by(measurements, lambda each: each.wanted.case):
            for each in libraries:
                self._attend(each)
                yield each

    def close(self) -> None:
        self.cleanup.close()

    def _start(self, build: Build) -> Worker:
        if not build.is_unchanged():
            raise InputError(f"{build.library.name} changed while it was being measured; run the command again")
        worker = self.cleanup.enter_context(Worker(build.probe.variables, build.probe.cpus, [self.arena.descriptor]))
        worker.send(build.probe.request)
        return worker

    def _admit(self, worker: Worker, build: Build, timeout: float) -> None:
        if (found := worker.result(timeout)) != build.answer.result:
            raise Failure("unsupported", f"was {build.answer.result} when planned and is now {found}")
        self.workers[build.library.name] = worker

    def _attend(self, measurement: Measurement) -> None:
        case, build, _ = measurement.wanted
        name = build.library.name
        worker = self.workers.get(name) or self._start(build)
        try:
            if name not in self.workers:
                self._admit(worker, build, measurement.effort.timeout)
            self._visit(worker, measurement)
        except Died as death:
            # The first death may be the doing of an earlier case, or of someone's `kill`.
            measurement.deaths += 1
            if measurement.deaths > 1:
                measurement.failure = death
        except Failure as failure:
            measurement.failure = failure
        else:
            if not measurement.failure:
                return
        finally:
            if output := worker.take_output():
                log.info("%s on %s printed:\n%s", name, case.id, output)
        # A library that has gone wrong may have spoilt its process for the next case.
        if not (measurement.failure and measurement.failure.status == "unsupported" and name in self.workers):
            self.workers.pop(name, None)
            worker.close()

    def _visit(self, worker: Worker, measurement: Measurement) -> None:
        case, start = measurement.wanted.case, perf_counter()
        offsets, error = self.prepared[case]
        request = {"case": case.record, "arena": self.arena.descriptor, "offsets": offsets}
        worker.send({"operation": "visit", **request, "call_s": measurement.call_s})
        visit = worker.result(measurement.effort.timeout)
        measurement.add(visit | {"error": error(), "load": os.getloadavg()[0], "elapsed_s": perf_counter() - start})
