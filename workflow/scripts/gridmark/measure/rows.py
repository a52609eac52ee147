"""A finished measurement as a row of the store."""

import json
import uuid
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from gridmark.base.units import SECONDS, SELF_REPORTED, cost_of
from gridmark.machine.workers import tidy
from gridmark.measure.measurement import Measurement
from gridmark.store.schema import Row
from gridmark.workloads import Case

# The fields of a case that name a user's files.
SOURCES = ["source", "inputs_source", "parent_source"]


def row_of(measurement: Measurement) -> Row:
    case, build, relative = measurement.case, measurement.build, measurement.relative()
    for own, baselines in measurement.pairs():
        own.baseline_s = median(baselines.samples_s)
    row = Row(
        id=uuid.uuid4().hex,
        key=measurement.planned.key,
        measured_at=datetime.now(UTC),
        system=build.device.system,
        device=build.device.name,
        hardware=build.device.product,
        threads=build.device.threads,
        library=build.library.name,
        version=build.version,
        build=build.id,
        kernel=build.description.kernel,
        driver=build.description.driver,
        provenance=json.dumps(build.provenance | case.provenance | _source_of(case)),
        case_id=case.id,
        parameters=json.dumps(case.record),
        flops=float(case.flops),
        status=measurement.failure.status if measurement.failure else "ok",
        reason=tidy(measurement.failure.reason) if measurement.failure else None,
        stopped=None if measurement.failure else measurement.stopped,
        disturbed=2 * sum(visit.disturbed for visit in measurement.visits) > len(measurement.visits),
        precision=measurement.effort.precision,
        budget_s=measurement.effort.budget,
        timeout_s=measurement.effort.timeout,
        reads=build.reader.save(),
        # A NaN can only be the last visit's, and `max` keeps one only if it comes first.
        error=max((visit.error for visit in reversed(measurement.visits)), default=None),
        call_s=None if measurement.failure else measurement.call_s,
        reference_state=measurement.reference.id if measurement.reference else None,
        baseline_key=measurement.baseline.planned.key if measurement.baseline and relative else None,
        relative=list(map(float, relative)) if relative else None,
        visits=measurement.visits,
    )
    return _as_self_reported(row, measurement) if build.library.facts.is_program else row


def _as_self_reported(row: Row, measurement: Measurement) -> Row:
    """A program's samples are values in its own unit, or their inverses where higher is better."""
    unit, better = measurement.build.library.options["unit"], measurement.build.library.options["better"]
    value = cost_of(row.call_s, better) if row.call_s else None
    seconds = SECONDS.get(unit.casefold()) if better == "lower" else None
    return replace(
        row,
        source=SELF_REPORTED,
        value=value,
        unit=unit,
        better=better,
        runs=[cost_of(cost, better) for cost in measurement.round_times],
        error=None,
        call_s=value * seconds if value and seconds else None,
    )


def _source_of(case: Case) -> dict[str, str]:
    """Where a user's workload or model files lie in the working folder. Of a file elsewhere, only its name."""
    paths, here = {name: Path(text) for name in SOURCES if (text := getattr(case, name, None))}, Path.cwd()
    return {
        name: str(path.relative_to(here)) if path.is_relative_to(here) else path.name for name, path in paths.items()
    }
