"""Real libraries that misbehave where m is 24. Each fault gets its status, and costs no other case."""

import pytest

from gridmark.machine import host
from project import ADAPTER, cubes

SHAPES = [{"m": [16, 24, 32], "n": 96, "k": 96}]


def assert_only_24_has(rows, status, reason):
    assert dict(zip(rows["m"], rows["status"], strict=True)) == {16: "ok", 24: status, 32: "ok"}
    faulty = rows[rows["m"] == 24].iloc[0]
    assert reason in faulty["reason"]
    assert faulty[["median_s", "gflops", "p50_s", "speedup"]].isna().all()


@pytest.mark.parametrize(
    ("fault", "status", "reason"),
    [
        ("ONE_WRONG", "wrong", "above the tolerance"),
        ("REDUCED", "wrong", "above the tolerance"),
        ("NOT_A_NUMBER", "wrong", "NaN"),
        ("SKIP", "wrong", "never wrote it"),
        ("CACHE_BY_ADDRESS", "wrong", "above the tolerance"),
        ("CACHE_BY_CONTENT", "wrong", "cached results"),
        ("SEGFAULT", "crashed", "SIGSEGV"),
        ("EXIT", "crashed", "status 7: licence expired"),
        ("HANG", "timeout", "no progress in 3 s"),
        ("EXHAUST", "oom", "GiB of memory"),
    ],
)
def test_a_fault_gets_its_status(project, blas, monkeypatch, fault, status, reason):
    monkeypatch.setattr(host, "usable_memory", lambda: 400 << 20)
    blas("faulty", fault)
    project.suite(["faulty"], SHAPES)
    assert_only_24_has(project.measure(timeout=3), status, reason)


def test_chatter_disturbs_nothing(project, blas, capfd):
    blas("chatty", "CHATTER")
    project.suite(["chatty"], SHAPES)
    assert set(project.measure()["status"]) == {"ok"}
    assert "chatter" not in "".join(capfd.readouterr())


@pytest.mark.parametrize(
    ("statement", "status", "reason"),
    [
        ("raise Unsupported('odd size')", "unsupported", "odd size"),
        ("1 / 0", "crashed", "ZeroDivisionError"),
        ("np.empty(1 << 50)", "oom", "Unable to allocate"),
        ("return np.matmul(*case.matrices(a, b, c))", "crashed", "must return the call"),
        ("a = a.copy()", "wrong", "above the tolerance"),
    ],
)
def test_a_users_adapter_may_fail_too(project, statement, status, reason):
    source = ADAPTER.replace("Adapter\n", "Adapter, Unsupported\n", 1)
    project.adapter("mine", source.replace("b, c):\n", f"b, c):\n        if case.m == 24: {statement}\n"))
    project.suite(["mine"], SHAPES)
    assert_only_24_has(project.measure(), status, reason)


def test_a_case_too_big_for_memory_is_never_allocated(project):
    project.suite(["numpy"], cubes(8, 2_000_000))
    rows = project.measure()
    assert rows["status"].tolist() == ["ok", "oom"]
    assert rows["reason"][1].startswith("needs ")


@pytest.mark.parametrize(
    ("source", "status", "reason"),
    [
        ("import os; os.abort()", "crashed", "SIGABRT"),
        ("def (", "crashed", "SyntaxError"),
        ("x = 1", "crashed", "needs one"),
        (ADAPTER + "    def describe(self): return Description(threads=999)", "unsupported", "runs 999 threads"),
        (ADAPTER + "    def describe(self): return Description(kind='gpu')", "unsupported", "not on the CPU"),
    ],
)
def test_a_library_that_does_not_load_as_asked_costs_no_other(project, source, status, reason):
    project.adapter("mine", "from gridmark.adapter import Description\n" + source)
    project.suite(["mine", "numpy"], cubes(8))
    mine, numpy = project.measure().itertuples()
    assert (mine.status, numpy.status) == (status, "ok") and reason in mine.reason
