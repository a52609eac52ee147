"""A manifest is the JSON file that tells one job what to do. The pipeline writes them as it plans the run.

So a job needs none of the user's configuration, and editing a suite cannot disturb a run that has started.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from gridmark.base.folders import JOBS
from gridmark.base.json_files import read_json, write_json
from gridmark.config.study import Study
from gridmark.plan.batches import PARENT_MB, SPARE_MINUTES
from gridmark.prepare.steps import Step
from gridmark.store import Address


@dataclass(frozen=True)
class About:
    """What Snakemake shows of a job."""

    devices: list[str]
    libraries: list[str]
    cases: int  # counting each library and device
    why: str | None = None  # None where Snakemake's own reason says it all

    @classmethod
    def of(cls, cases: Iterable[tuple[str, str]], why: str | None = None) -> Self:
        """From the device and the library of each case."""
        pairs = list(cases)
        devices, libraries = (list(dict.fromkeys(pair[side] for pair in pairs)) for side in (0, 1))
        return cls(devices, libraries, len(pairs), why)

    def lines(self, wildcards: Mapping[str, str]) -> str:
        """Indented like the lines that Snakemake prints for a rule with no message."""
        texts = {
            "wildcards": ", ".join(f"{name}={value}" for name, value in wildcards.items() if value),
            "device": ", ".join(self.devices),
            "libraries": ", ".join(self.libraries),
            "cases": f"{self.cases:,}",
            "why": self.why,
        }
        return "\n".join(f"    {name}: {text}" for name, text in texts.items() if text)


@dataclass(frozen=True)
class Resources:
    """What a job on a device asks the scheduler for, under Snakemake's names."""

    threads: int = 1
    gpu: int | None = None
    gpu_model: str | None = None
    constraint: str | None = None
    runtime: int = SPARE_MINUTES
    mem_mb: int = 2 * PARENT_MB


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """The part that a rule reads. A cluster's node reads the Snakefile again, and has only this file to go by."""

    about: About
    after: list[str] = field(default_factory=list)  # the outputs of the jobs that must end first
    resources: Resources = Resources()
    # Snakemake passes over a newer input with the same content, so each plan's manifest must differ.
    planned_at: datetime = field(default_factory=lambda: datetime.now(UTC))


@dataclass(frozen=True, kw_only=True)
class StepManifest(Manifest):
    steps: list[Step]  # which share a worker
    timeout: float


@dataclass(frozen=True, kw_only=True)
class IdentifyManifest(Manifest):
    studies: list[Study]  # each with only the device to identify


@dataclass(frozen=True)
class OtherBatch:
    output: Path
    cases: int
    seconds: float


@dataclass(frozen=True, kw_only=True)
class MeasureManifest(Manifest):
    """It has no keys: the machine that runs the job identifies its own hardware and builds."""

    study: Study  # with only this job's device, cases and libraries
    superseded: list[str]  # the ids of the stored measurements that it is to replace
    other_batches: list[OtherBatch]  # on the same machine, for the progress line
    is_local: bool


@dataclass(frozen=True, kw_only=True)
class SummariseManifest(Manifest):
    study: Study
    node_findings: list[Path]  # the outputs of `identify`, if the cases were measured elsewhere
    new: list[Address]  # what this run set out to measure


class JobFiles:
    """Where each job's manifest and output are, by its rule and wildcards."""

    def __init__(self, rules: Any) -> None:
        self.rules = rules
        self.folder = JOBS
        self._read: dict[Path, Manifest] = {}

    def output(self, rule: str, wildcards: dict[str, str]) -> str:
        return str(getattr(self.rules, rule).output[0]).format(**wildcards)

    def manifest_path(self, rule: str, wildcards: dict[str, str]) -> Path:
        names = [wildcards[name] for name in ["device", "turn", "batch", "step"] if name in wildcards]
        return self.folder / wildcards["suite"] / f"{'-'.join([rule, *names])}.json"

    def write(self, rule: str, wildcards: dict[str, str], manifest: Manifest) -> str:
        """Write a job's manifest, and return the job's output."""
        write_json(path := self.manifest_path(rule, wildcards), manifest, indent=2)
        self._read[path] = manifest
        return self.output(rule, wildcards)

    def read(self, rule: str, wildcards: dict[str, str]) -> Manifest:
        if (path := self.manifest_path(rule, wildcards)) not in self._read:
            self._read[path] = read_json(path, Manifest)
        return self._read[path]
