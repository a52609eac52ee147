"""Every usable library on the cases of cases.yaml, one visit each. Nothing is stored, and nothing is installed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import yaml

from gridmark.base.errors import Unavailable
from gridmark.base.folders import STORE
from gridmark.config import Configuration, load_studies
from gridmark.config.study import Effort, Study
from gridmark.libraries import adapter_facts, built_in_libraries
from gridmark.machine.lock import alone
from gridmark.measure.groups import in_groups, measure_group
from gridmark.measure.measurement import Measurement
from gridmark.measure.rows import row_of
from gridmark.plan.builds import Build
from gridmark.plan.cases import PlannedCase, plan_cases
from gridmark.plan.forecast import Forecast
from gridmark.prepare import steps
from gridmark.selftest.findings import Finding, finding_of
from gridmark.store import Store
from gridmark.workloads import Case

CASES = Path(__file__).with_name("cases.yaml")
# A case with this many FLOPs or bytes is there to find a ceiling.
CEILING_FLOPS, CEILING_BYTES = 2e9, 64 << 20


def study_of(configure: Callable[..., Configuration], folder: Path) -> Study:
    """A benchmark that names no libraries gets all, so a new adapter needs no entry."""
    facts = {name: adapter_facts()[str(preset["adapter"])] for name, preset in built_in_libraries().items()}
    everything = [name for name in facts if not facts[name].is_program]
    suite = yaml.safe_load(CASES.read_bytes())
    suite["benchmarks"] = [{"libraries": everything} | benchmark for benchmark in suite["benchmarks"]]
    (path := folder / "selftest.yaml").write_text(yaml.safe_dump(suite), encoding="utf-8")
    (study,) = load_studies(configure(suite=str(path)))
    return study


def plan(study: Study) -> tuple[list[Build], list[PlannedCase]]:
    """Every build, and the cases of those that are usable."""
    planned = plan_cases(study)
    return list(dict.fromkeys(item.build for item in planned)), [
        item for item in planned if item.build.state == "usable"
    ]


def findings(planned: Sequence[PlannedCase], effort: Effort) -> Iterator[Finding]:
    needs_install = {item for item in planned if any(step.recipe for step in steps.pending([item.step]))}
    steps.take_all(steps.pending(item.step for item in planned if item not in needs_install), effort.timeout)
    for item in needs_install:
        unconverted = Measurement(item, effort)
        unconverted.failure = Unavailable("its converter's environment is built by the first run that needs it")
        yield _finding(unconverted)
    # Planning takes an unknown device for slow, and would start every library again for each large case.
    for group in in_groups([item for item in planned if item not in needs_install], _NoTime(Store(STORE), effort)):
        with alone(), closing(measure_group([Measurement(item, effort) for item in group], paced=False)) as visited:
            for measurement in visited:
                measurement.stopped = "verdict"
                yield _finding(measurement)


class _NoTime(Forecast):
    def total(self, cases: object) -> float:
        return 0


def _finding(measurement: Measurement) -> Finding:
    case, row = measurement.case, row_of(measurement)
    if not _is_ceiling(case):
        return finding_of("workloads", row)
    work = case.flops or case.bytes_moved
    return replace(finding_of("ceilings", row), speed=row.call_s and work / row.call_s / 1e9, unit=case.unit)


def _is_ceiling(case: Case) -> bool:
    return not case.is_heavy and (case.flops >= CEILING_FLOPS or case.nbytes >= CEILING_BYTES)
