"""From plans to jobs. Each function writes the manifests of some jobs, and returns their outputs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from urllib.parse import quote

from gridmark.analysis.selection import Selection
from gridmark.config.study import DeviceRequest, Study
from gridmark.plan import Plan
from gridmark.plan.baselines import companions_of
from gridmark.plan.batches import batches_of, megabytes_for, minutes_for
from gridmark.plan.cases import PlannedCase
from gridmark.plan.cluster_nodes import cases_on_nodes, read_findings
from gridmark.plan.forecast import Forecast
from gridmark.prepare import steps
from gridmark.prepare.forms import EXPORT
from gridmark.prepare.steps import ENVIRONMENT, Step
from gridmark.store import Address, Entry
from gridmark.workflow.manifests import (
    About,
    IdentifyManifest,
    JobFiles,
    MeasureManifest,
    OtherBatch,
    Resources,
    StepManifest,
    SummariseManifest,
)
from gridmark.workloads import Case

STEP_RULES = {EXPORT: "export_model", ENVIRONMENT: "build_environment"}  # and convert_model for all other forms
# The cases that need each step, as pairs of a device and a library.
type StepUsers = dict[Step, list[tuple[str, str]]]


def identify_jobs(files: JobFiles, studies: Sequence[Study]) -> list[str]:
    """One job on each device."""
    why = "only a job on the device can tell which hardware and builds it has now"
    return [_identify_job(files, studies, device, why, turn=1, after=[]) for device in studies[0].devices]


def identify_again(files: JobFiles, studies: Sequence[Study], outputs: list[str]) -> list[str]:
    """Build the environments that the jobs with these outputs found missing, and then identify those devices again.

    Only a node can tell which recipe its GPU needs, but it may be offline. Returns each device's last output.
    """
    needs = []
    for output in outputs:
        findings = [node for study in studies for node in read_findings([Path(output)], study.suite)]
        needs.append([planned.build for node in findings for planned in cases_on_nodes([node])])
    users: StepUsers = {}
    for build in chain(*needs):
        if build.pending_environment:
            users.setdefault(build.pending_environment, []).append((build.device.name, build.library.name))
    built, last_outputs = step_jobs(files, studies[0], users), []
    for device, output, builds in zip(studies[0].devices, outputs, needs, strict=True):
        after = sorted({built[build.pending_environment] for build in builds if build.pending_environment})
        why = "it has libraries whose environment was missing"
        last_outputs.append(_identify_job(files, studies, device, why, turn=2, after=after) if after else output)
    return last_outputs


def _identify_job(
    files: JobFiles, studies: Sequence[Study], device: DeviceRequest, why: str, turn: int, after: list[str]
) -> str:
    narrowed = [replace(study, devices=(device,)) for study in studies]
    about = About.of(cases_asked(narrowed), why)
    manifest = IdentifyManifest(about=about, after=after, resources=_resources(device), studies=narrowed)
    return files.write("identify", _device_wildcards(studies[0], device) | {"turn": str(turn)}, manifest)


def cases_asked(studies: Sequence[Study]) -> Iterator[tuple[str, str]]:
    """The device and library of every case that may have to be measured, before any is planned."""
    for study in studies:
        for device in study.devices:
            yield from ((device.name, name) for libraries in study.cases.values() for name in libraries)


def step_users(cases: Sequence[PlannedCase], with_environments: bool) -> StepUsers:
    """The pending steps of these cases, in order. `with_environments` adds those of the libraries themselves."""
    users: StepUsers = {}
    for planned in cases:
        last_steps = [planned.step, planned.build.pending_environment if with_environments else None]
        for step in steps.pending(last_steps):
            users.setdefault(step, []).append((planned.build.device.name, planned.build.library.name))
    return users


def step_jobs(files: JobFiles, study: Study, users: StepUsers) -> dict[Step, str]:
    """The jobs of these steps, filed under the suite of `study`. A step comes after those that it needs."""
    outputs: dict[Step, str] = {}
    for together in steps.in_jobs(users):
        step, cases = together[0], users[together[0]]
        failure = step.failure if step.has_ended else None
        manifest = StepManifest(
            about=About.of(cases, f"it failed last time ({failure.reason})" if failure else "it has not been made yet"),
            after=[outputs[needed] for needed in step.needs if needed in outputs],
            steps=together,
            timeout=study.effort.timeout,
        )
        wildcards = {"suite": study.suite, "step": step.folder.name}
        outputs |= dict.fromkeys(together, files.write(STEP_RULES.get(step.form, "convert_model"), wildcards, manifest))
    return outputs


def measure_jobs(
    files: JobFiles, plan: Plan, new: Sequence[PlannedCase], step_outputs: dict[Step, str], is_local: bool
) -> Iterator[str]:
    """One job for each batch of new cases. On a cluster they run at once, so each shows only its own progress."""
    if not new:
        return
    forecast, reasons = Forecast(plan.store, plan.study.effort), _reasons(plan, new)
    for batches in batches_of(new, forecast):
        device = batches[0][0].build.device.request
        assert device
        on_device = _device_wildcards(plan.study, device) | {"device": _in_path(batches[0][0].build.device.name)}
        wildcards = [on_device | {"batch": str(number + 1)} for number in range(len(batches))]
        others = [
            OtherBatch(Path(files.output("measure", names)), len(batch), forecast.total(batch))
            for names, batch in zip(wildcards, batches, strict=True)
        ]
        for number, batch in enumerate(batches):
            users = [(planned.build.device.name, planned.build.library.name) for planned in batch]
            counts = Counter(reasons[planned.key] for planned in batch)
            stored = filter(None, (plan.store.newest.get(planned.key) for planned in batch))
            manifest = MeasureManifest(
                about=About.of(users, "; ".join(f"{count:,} {reason}" for reason, count in counts.most_common())),
                after=sorted({step_outputs[step] for step in step_users(batch, with_environments=is_local)}),
                resources=replace(
                    _resources(device), runtime=minutes_for(batch, forecast), mem_mb=megabytes_for(batch)
                ),
                study=_narrowed(plan.study, device, [*batch, *companions_of(plan, batch)]),
                superseded=[entry.id for entry in stored if entry.id in plan.superseded],
                other_batches=others[:number] + others[number + 1 :] if is_local else [],
                is_local=is_local,
            )
            yield files.write("measure", wildcards[number], manifest)


def summarise_job(
    files: JobFiles, selection: Selection, new: Sequence[PlannedCase], batches: list[str], node_findings: list[str]
) -> SummariseManifest:
    """It waits for every suite's batches, since suites share cases. Its `why` is None if the summary is current."""
    why: str | None
    if batches:
        why = "there will be new measurements"
    elif not selection.is_summarised():
        why = "there is no summary of what the store and the suite now hold"
    else:
        why = "every case has failed, which each run reports" if selection.has_only_failures() else None
    rows: list[Address | Entry] = [*selection.asked, *selection.current]
    shown = {(row.system, row.threads, row.library, row.case_id): (row.device, row.library) for row in rows}
    manifest = SummariseManifest(
        about=About.of(shown.values(), why),
        after=batches,
        study=selection.study,
        node_findings=list(map(Path, node_findings)),
        new=[planned.address for planned in new],
    )
    files.write("summarise", {"suite": selection.study.suite}, manifest)
    return manifest


def _reasons(plan: Plan, new: Sequence[PlannedCase]) -> dict[str, str]:
    """By key: why each case is to be measured."""
    stored = {(entry.system, entry.threads, entry.library, entry.case_id) for entry in plan.store.newest.values()}
    reasons = {}
    for planned in new:
        build = planned.build
        address = (build.device.system, build.device.threads, build.library.name, planned.case.id)
        if build.pending_environment:
            reasons[planned.key] = "of a library whose environment has yet to be built"
        elif planned.key not in plan.store.newest and address in stored:
            reasons[planned.key] = "stored only for another build, setting or method"
        else:
            reasons[planned.key] = plan.why_missing(planned) or ""
    return reasons


def _narrowed(study: Study, device: DeviceRequest, batch: Sequence[PlannedCase]) -> Study:
    """The part of a study that one batch measures."""
    # A planned case equals the suite's, but also holds one library's folders or arguments. Pass on the suite's.
    originals = {case: case for case in study.cases}
    cases: dict[Case, list[str]] = {}
    for planned in batch:
        cases.setdefault(originals[planned.case], []).append(planned.build.library.name)
    if device.hardware == "all":
        device = replace(device, name=batch[0].build.device.name, hardware=batch[0].build.device.name)
    return replace(
        study,
        cases=dict(cases),
        libraries={planned.build.library.name: study.libraries[planned.build.library.name] for planned in batch},
        devices=(device,),
        only_on={},
        peak_cases=frozenset(),
        figures=(),
        remeasure=None,
    )


def _resources(device: DeviceRequest) -> Resources:
    return Resources(device.threads or 1, device.gpu, device.gpu_model, device.constraint)


def _device_wildcards(study: Study, device: DeviceRequest) -> dict[str, str]:
    """A profile can read a job's wildcards but not its other resources, so the partition is a wildcard."""
    return {"suite": study.suite, "device": _in_path(device.name), "partition": device.partition or ""}


def _in_path(name: str) -> str:
    return quote(name, safe="")
