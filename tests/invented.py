"""A store of made-up measurements, for testing what is drawn from one."""

import json
import random
from datetime import UTC, datetime

from gridmark.base.digests import digest
from gridmark.base.folders import STORE
from gridmark.store import Store
from gridmark.store.schema import Row
from gridmark.worker.record import Visit

ERRORS = {"float32": 1e-6, "float64": 1e-15, "bfloat16": 1e-2, "int8": 0.1}


def invent(cases, libraries, hardware="Chip One", threads=2, version="1.0", day=1, speed=1.0, rounds=6, store=STORE):
    rng, rows = random.Random(digest(libraries, hardware, threads, version)), []
    facts = {"hardware": {"cpu": hardware, "memory_gib": 16.0}, "options": {}, "variables": {}}
    facts |= {"os": "Linux", "governor": None, "gridmark": "0.1.0"}
    for library in libraries:
        quickness = speed * threads**0.8 * random.Random(library).uniform(0.1, 1)
        for case in cases:
            work = case.flops / 1e11 or case.bytes_moved / 4e10 or 1e-3 * (1 + case.batch) * len(case.model)
            time = (2e-6 + work) / quickness * rng.uniform(0.8, 1.25) / {"bfloat16": 2, "int8": 3}.get(case.dtype, 1)
            spread = rng.choice([0.003, 0.005, 0.01, 0.1])
            costs = {"prepare_s": 1e-3 / quickness, "first_call_s": 3 * time, "upload_s": 1e-5, "download_s": 1e-5}
            visits = [
                Visit(samples_s=[time * rng.lognormvariate(0, spread) for _ in range(4)], busy_cpus=threads, **costs)
                for _ in range(rounds)
            ]
            key = digest(case.id, library, hardware, threads, version)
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
    Store(store).append(rows)
