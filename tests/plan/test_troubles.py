"""Which stored failures and interrupted visits still stand."""

import errno
import shutil
import time
from types import SimpleNamespace

import pytest

from gridmark.base.errors import Failure
from gridmark.base.folders import STORE
from gridmark.measure import journal
from gridmark.measure.measurement import Measurement
from gridmark.measure.rows import row_of
from gridmark.plan import make_plans, new_cases
from gridmark.prepare import steps
from gridmark.store import Store
from gridmark.worker.record import Visit
from gridmark.workloads.model import Model
from project import cubes


@pytest.fixture
def plan(project):
    project.suite(["numpy"], cubes(8))
    return make_plans(project.studies())[0]


@pytest.mark.parametrize(
    ("status", "reason", "values", "is_tried_again"),
    [
        ("timeout", "made no progress", {}, False),
        ("timeout", "made no progress", {"timeout": 1}, False),
        ("timeout", "made no progress", {"timeout": 1000}, True),
        ("oom", "needs 9 GiB of memory", {}, True),
        ("crashed", "OSError: [Errno 28] No space left on device", {}, True),
        ("crashed", "RuntimeError: CUDA out of memory", {}, True),
        ("crashed", "killed by SIGTERM", {}, True),
        ("crashed", "exporting the model: RuntimeError: unexpected pos 64 vs 0", {}, True),
        ("crashed", "converting to ncnn: OSError: [Errno 122] Disk quota exceeded", {}, True),
        ("crashed", "converting to ncnn: there is no layer Einsum", {}, False),
        ("unsupported", "exporting the model: it has a random operator", {}, False),
        ("crashed", "killed by SIGSEGV", {}, False),
        ("wrong", "error 1e-1 is above the tolerance", {}, False),
    ],
)
def test_only_a_passing_trouble_is_tried_again(project, plan, status, reason, values, is_tried_again):
    measurement = Measurement(plan.cases[0], plan.study.effort)
    measurement.failure = Failure(status, reason)
    plan.store.append([row_of(measurement)])
    assert len(new_cases(make_plans(project.studies(**values)))[0]) == is_tried_again


def test_a_step_that_ends_on_a_full_disk_has_no_outcome_and_is_taken_again(project, monkeypatch):
    step = steps.Step(project.folder / "export", steps.EXPORT, Model(model="cifar10-quick"))
    monkeypatch.setattr(steps, "_attempt", lambda *_: None)
    with monkeypatch.context() as full, pytest.raises(OSError, match="exporting cifar10-quick") as raised:
        full.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
        steps.take(step, 1)
    assert raised.value.errno == errno.ENOSPC and steps.pending([step]) == [step]
    steps.take(step, 1)
    assert steps.pending([step]) == []


def test_old_visits_and_those_of_since_edited_files_are_not_resumed(project, plan, monkeypatch):
    def resumed():
        measurement = Measurement(make_plans(project.studies())[0].cases[0], plan.study.effort)
        journal.Journal(Store(STORE)).resume(measurement)
        return len(measurement.visits)

    helper, measurement = project.write("helper", "1"), Measurement(plan.cases[0], plan.study.effort)
    measurement.build.reader.watch.files[str(helper)] = (1, helper.stat().st_mtime_ns)
    measurement.add(Visit(samples_s=[1.0]))
    journal.Journal(plan.store).note_last_visit(measurement)
    assert resumed() == 1
    helper.write_text("2")
    assert resumed() == 0
    helper.write_text("1")
    assert resumed() == 1
    later = time.time() + journal.OLDEST_S
    monkeypatch.setattr(journal, "time", SimpleNamespace(time=lambda: later))
    assert resumed() == 0
