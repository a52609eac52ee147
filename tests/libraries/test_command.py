"""Programs that are defined in YAML."""

import subprocess
import sys
from pathlib import Path

import pytest

from gridmark.base.errors import InputError

PROGRAM = """
import sys
speed, text, _ = sys.argv[1:]
open("seen", "w").write(text)
print("score: 1 so far")
print({"none": "nothing", "fail": 1}.get(speed) or f"\\x1b[1mscore: {speed}\\x1b[0m")
sys.exit(3 * (speed == "fail"))
"""
TEXT = "$(touch x); 'a b' {c}"


def define(project, name="mine", **changes):
    arguments = [sys.executable, str(project.write("program.py", PROGRAM)), "{speed}", "{text}", "--threads={threads}"]
    definition = {"arguments": arguments, "pattern": r"^score: (\S+)$", "unit": "fps", "better": "higher"}
    definition |= {"placeholders": {"text": TEXT}, "version": [sys.executable, "--version"]}
    project.define(name, adapter="command", **definition | changes)


def suite(project, libraries, *speeds):
    project.suite(libraries, [{"placeholders": {"speed": list(speeds)}}], workload="command", test="demo")


def test_rounds_statuses_reuse_and_no_shell(project):
    define(project)
    define(project, "timed", unit="ms", better="lower")
    define(project, "absent", path="build/absent")
    define(project, "lacking", placeholders={})
    suite(project, ["mine", "timed", "absent", "lacking", "numpy"], 50, 0, "none", "fail")
    rows = project.measure().set_index("library")
    assert rows.loc["mine", "status"].tolist() == ["ok", "wrong", "crashed", "crashed"]
    first = rows.groupby("library").nth(0)
    assert first["status"].to_dict() == {
        "absent": "unavailable",
        "lacking": "unavailable",
        "mine": "ok",
        "numpy": "unsupported",
        "timed": "ok",
    }
    mine = first.loc["mine"]
    assert mine[["value", "value_high", "unit", "rounds", "source", "verified"]].tolist() == [
        50,
        pytest.approx(50),
        "fps",
        3,
        "self-reported",
        False,
    ]
    assert (
        mine.isna()["median_s"]
        and first.loc["timed", "median_s"] == pytest.approx(0.05)
        and "Python 3" in mine["version"]
    )
    assert Path("seen").read_text() == TEXT and not Path("x").exists()

    assert "Self-reported" in project.snakemake() and len(project.stored()) == 20
    assert "self-reported, unverified." in Path("results/study/report.html").read_text()
    project.write("program.py", PROGRAM + "# edited")
    project.measure(library="mine")
    assert len(project.stored()) == 24


def test_a_sign_of_failure_outweighs_a_result(project):
    define(project, failure="^score: 13$")
    suite(project, ["mine"], 12, 13)
    assert project.measure()["status"].tolist() == ["ok", "crashed"]


@pytest.mark.parametrize(
    ("library", "printed", "value"),
    [
        ("tnn", "time cost: min =  6.077   ms  |  max = 12.050   ms  |  avg =  6.482   ms", 6.482),
        ("lc0", "Nodes searched  : 285\nNodes/second    : 262", 262),
        ("benchdnn", "passed:2 skipped:0 unimplemented:0 failed:0\ntotal perf: min(ms):7.573 avg(ms):11.6327", 11.6327),
        ("benchdnn", "passed:1 skipped:1 unimplemented:0 failed:0\ntotal perf: min(ms):1.2 avg(ms):3.9", None),
        ("deepspeech", "hello\ncpu_time_overall=6.35869", 6.35869),
        ("deepspeech", "Error running session: Invalid argument\ncpu_time_overall=0.1", None),
    ],
)
def test_the_built_in_definitions_read_what_their_programs_print(project, library, printed, value):
    project.write("printed", printed)
    project.write("program", '#!/bin/sh\ncat printed\ntest "$1" != --version').chmod(0o755)
    names = ["folder", "model", "network", "driver", "problems", "audio"]
    project.define(library, path="program", placeholders=dict.fromkeys(names, "x"))
    suite(project, [library], 1)
    row = project.measure().iloc[0]
    if value is None:
        assert row["status"] == "crashed" and row["reason"].startswith("it printed: ")
    else:
        assert (row["status"], row["value"]) == ("ok", pytest.approx(value))


def test_the_gate_knows_which_way_is_better(project):
    for name, speed in {"old": 50, "new": 40}.items():
        define(project, name, placeholders={"text": "", "speed": speed})
    project.suite(["old"], [{}], workload="command", test="demo")
    assert "| slower " in project.gridmark("compare", "old", "new", status=1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"arguments": "prog --fast"}, "one item for each argument"),
        ({"arguments": ["prog", "{speed.__class__}"]}, "a name in braces"),
        ({"pattern": "score: [0-9]+"}, "one group"),
        ({"pattern": "(["}, "no regular expression"),
        ({"failure": "(["}, "no regular expression"),
        ({"direction": "higher"}, "the nearest is 'better'"),
    ],
)
def test_a_bad_definition_is_refused(project, changes, message):
    define(project, **changes)
    suite(project, ["mine"], 1)
    with pytest.raises(InputError, match=message):
        project.studies()


def test_a_library_that_the_program_links_to_is_in_the_key(project, compile_c):
    def build(speed):
        compile_c(project.write("speed.c", f"int speed(void) {{ return {speed}; }}"), "libspeed.so")

    build(5)
    project.write("main.c", '#include <stdio.h>\nint speed(void);\nint main() { printf("score: %d", speed()); }')
    subprocess.run(["cc", "main.c", "-o", "program", "-L.", "-lspeed", "-Wl,-rpath,$ORIGIN"], check=True)
    define(project, arguments=["program"], path="program")
    suite(project, ["mine"], 1)
    assert project.measure()["value"].tolist() == [pytest.approx(5)]
    build(7)
    assert project.measure()["value"].tolist() == [pytest.approx(7)]
