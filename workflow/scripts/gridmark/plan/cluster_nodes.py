"""What an `identify` job finds on a cluster's node, and planning from the last such findings when none may run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from gridmark.base.digests import digest
from gridmark.base.folders import JOBS
from gridmark.base.json_files import read_json, write_json
from gridmark.config.study import DeviceRequest, JsonCase, Study
from gridmark.plan import make_plan, new_cases
from gridmark.plan.builds import Build
from gridmark.plan.cases import PlannedCase, cases_on
from gridmark.plan.forecast import outlook
from gridmark.plan.model_checks import check_models
from gridmark.prepare.steps import Step
from gridmark.store import Store

REMEMBERED = JOBS / ".nodes"


@dataclass(frozen=True)
class NodeFindings:
    """The planned cases of one suite on one node, in a form that writes each build only once."""

    builds: list[Build]
    cases: list[tuple[JsonCase, int, str, Step | None]]  # a PlannedCase, with its build's position in place of it

    @classmethod
    def of(cls, cases: Sequence[PlannedCase]) -> Self:
        builds = {build: at for at, build in enumerate(dict.fromkeys(planned.build for planned in cases))}
        return cls(list(builds), [(case, builds[build], key, step) for case, build, key, step in cases])


def write_findings(path: Path, by_suite: dict[str, NodeFindings]) -> None:
    write_json(path, by_suite, dict[str, NodeFindings])


def read_findings(paths: Iterable[Path], suite: str) -> list[NodeFindings]:
    return [read_json(path, dict[str, NodeFindings])[suite] for path in paths]


def cases_on_nodes(findings: Iterable[NodeFindings]) -> list[PlannedCase]:
    """Join the findings of several devices. Where two turn out to be one system, the first keeps it."""
    cases: list[PlannedCase] = []
    for node in findings:
        known = {(planned.build.device.system, planned.build.device.threads) for planned in cases}
        for case, position, key, step in node.cases:
            build = node.builds[position]
            if (build.device.system, build.device.threads) not in known:
                cases.append(PlannedCase(case, build, key, step))
    return cases


def remember(study: Study, device: DeviceRequest, findings: NodeFindings) -> None:
    write_json(_path(study, device), findings.builds, list[Build])


def outlooks(studies: Iterable[Study], store: Store) -> Iterator[str]:
    """A line for each study, from the builds that its nodes were last found to have."""
    for study in studies:
        try:
            builds = [build for device in study.devices for build in read_json(_path(study, device), list[Build])]
        except (OSError, ValueError):  # never identified, or by another release
            count = len(study.devices) * sum(map(len, study.cases.values()))
            yield f"suite {study.suite}: up to {count:,} cases; a first job on each device will tell which are new"
        else:
            check_models(study)
            plan = make_plan(study, store, cases_on(builds, study))
            yield f"{outlook(plan, new_cases([plan])[0])}, if the nodes are as they were last found"


def _path(study: Study, device: DeviceRequest) -> Path:
    name = digest(study.suite, device.name, device.hardware, device.threads, repr(study.libraries))
    return REMEMBERED / f"{name}.json"
