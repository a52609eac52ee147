"""A store of made-up measurements, for testing what is drawn from one."""

import json
import random
from dataclasses import replace
from datetime import UTC, datetime

from gridmark.base.digests import digest
from gridmark.base.folders import STORE
from gridmark.results import load_summary
from gridmark.store import Store
from gridmark.store.schema import Row
from gridmark.worker.record import Visit
from gridmark.workloads.gemm import Gemm

CASES = [Gemm(m=size, n=8, k=8) for size in (8, 16, 32, 64)]
ERRORS = {"float32": 1e-6, "float64": 1e-15, "bfloat16": 1e-2, "int8": 0.1}


def invent(cases, libraries, *arguments, store=STORE, **options):
    Store(store).append(invented(cases, libraries, *arguments, **options))


def invented(
    cases,
    libraries,
    hardware="Chip One",
    threads=2,
    version="1.0",
    day=1,
    speed=1.0,
    rounds=6,
    scatter=1.25,
    kernel=None,
    **provenance,
):
    """Rows for a store. Each time is off by a factor of up to `scatter`. Further arguments go into the provenance."""
    rng, rows = random.Random(digest(libraries, hardware, threads, version)), []
    facts = {"hardware": {"cpu": hardware, "memory_gib": 16.0}, "options": {}, "variables": {}}
    facts |= {"os": "Linux", "governor": None, "gridmark": "0.1.0"} | provenance
    for library in libraries:
        quickness = speed * threads**0.8 * random.Random(library).uniform(0.1, 1)
        for case in cases:
            work = case.flops / 1e11 or case.bytes_moved / 4e10 or 1e-3 * (1 + case.batch) * len(case.model)
            time = (
                (2e-6 + work)
                / quickness
                * rng.uniform(1 / scatter, scatter)
                / {"bfloat16": 2, "int8": 3}.get(case.dtype, 1)
            )
            spread = rng.choice([0.003, 0.005, 0.01, 0.1])
            costs = {"prepare_s": 1e-3 / quickness, "first_call_s": 3 * time, "upload_s": 1e-5, "download_s": 1e-5}
            visits = [
                Visit(samples_s=[time * rng.lognormvariate(0, spread) for _ in range(4)], busy_cpus=threads, **costs)
                for _ in range(rounds)
            ]
            key = digest(case.id, library, hardware, threads, version, kernel, provenance)
            rows.append(
                Row(
                    id=key,
                    key=key,
                    system=f"chip-{digest(hardware)[:6]}",
                    device="cpu",
                    threads=threads,
                    hardware=hardware,
                    library=library,
                    version=version,
                    build=digest(version)[:8],
                    kernel=kernel,
                    case_id=case.id,
                    parameters=json.dumps(case.record),
                    provenance=json.dumps(facts),
                    status="ok",
                    stopped="budget",
                    precision=0.03,
                    budget_s=0.8,
                    flops=float(case.flops),
                    error=ERRORS[case.dtype] * rng.uniform(0.5, 2),
                    call_s=time,
                    measured_at=datetime(2027, 1, day, tzinfo=UTC),
                    visits=visits,
                )
            )
    return rows


def random_history(seed, store=STORE):
    """Fill a store with random systems, builds, methods, gaps, failures and ties, and return its history."""
    rng = random.Random(seed)
    cases = [Gemm(m=8 * size, n=8, k=8, dtype=dtype) for size in range(1, 6) for dtype in ["float32", "float64"]]
    rows = []
    for hardware in rng.sample(["Chip One", "Chip Two", "Chip Three"], rng.randint(1, 3)):
        for library in rng.sample(["mkl", "blis", "numpy", "mine", "onednn"], rng.randint(1, 5)):
            for day in range(1, rng.choice([2, 2, 3])):
                made = invented(
                    rng.sample(cases, rng.choice([1, 3, 7, 10, 10])),
                    [library],
                    hardware,
                    version=f"{day}.0",
                    day=day,
                    speed=rng.choice([1, 1, 1.02, 1.3, 4]) / random.Random(library).uniform(0.1, 1),
                    method=rng.choice([3, 4, 4, 4, 4]),
                    scatter=rng.choice([1, 1.25]),
                )
                made = [in_turns(row) for row in made] if rng.random() < 0.7 else made
                rows += [failed(row) if rng.random() < 0.1 else row for row in made]
    Store(store).append(rows)
    return load_summary(store, history=True)


def in_turns(row):
    """The row as if it had shared its rounds with the other rows of its system, case and day."""
    first = int(digest(row.system, row.case_id, str(row.measured_at))[:10], 16)
    return replace(row, visits=[replace(visit, round_id=first + index) for index, visit in enumerate(row.visits)])


def failed(row, status="wrong"):
    return replace(row, status=status, reason="made up", call_s=None, stopped=None)


def timed(library, milliseconds, spread=0.01, **options):
    """Rows of `CASES` with these times, or none for None. Their rounds scatter by `spread`."""
    rows = []
    for row, time in zip(invented(CASES, [library], **options), milliseconds, strict=False):
        if time:
            samples = [[time / 1000 * (1 + spread * step)] for step in (-1, 0, 0, 1, 1, -1)]
            visits = [replace(visit, samples_s=some) for visit, some in zip(row.visits, samples, strict=True)]
            rows.append(replace(row, visits=visits, call_s=time / 1000))
    return rows


def history_with(*groups):
    Store(STORE).append(row for rows in groups for row in rows)
    return load_summary(history=True)
