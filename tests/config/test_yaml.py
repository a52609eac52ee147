"""The key decides what a value is, and a file past a limit is refused before it is expanded."""

import random
from pathlib import Path

import pytest
import yaml

from gridmark.base.errors import InputError
from gridmark.config import Configuration, load_studies
from gridmark.config.arguments import as_written, for_snakemake, values_in
from gridmark.config.names import library_named
from gridmark.config.yaml_text import parse

GEMM = "benchmarks:\n  - workload: gemm\n    libraries: [numpy]\n    n: 8\n    k: 8\n    {}\n"
LIBRARY = "libraries: {{mine: {{{}}}}}"


def cases(project, text, *pairs):
    project.write("study.yaml", text)
    return list(load_studies(Configuration([], values_in(["suite=study.yaml", *pairs])))[0].cases)


def options(project, definition):
    return library_named(Configuration([project.write("more.yaml", LIBRARY.format(definition))]), "mine").options


@pytest.mark.parametrize(
    ("written", "sizes"),
    [
        ("[032, 064]", [32, 64]),
        ("[032,064]", [32, 64]),
        ("[64,128,256]", [64, 128, 256]),
        ("[64,128,\n       256]", [64, 128, 256]),
        ("[1_024, 0x10, 1e3, '1,760', 2.0]", [1024, 16, 1000, 1760, 2]),
        ("1,024", [1024]),
    ],
)
def test_a_size_is_the_number_that_was_written(project, written, sizes):
    assert [case.m for case in cases(project, GEMM.format(f"m: {written}"))] == sizes


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("m: [512, 1,024]", r"1,024 could be one number or 2; write 1024, or the list \[1, 024\]"),
        ("m: [512,1,024]", "1,024 could be one number or 2"),
        ("m: [512, 1,760]", "1,760 could be one number or 2"),
        ("beta: [0,5, 1]", "0,5 could be one value or two"),
        ("m: [taskset, -c, 2,3]", "2,3 could be one value or two"),
        ("m: 128,256", "128,256 could be one number or 2"),
        ("m: [128 256]", "128 256 could be one number or 2"),
        ("shapes: {m: 1,024}", "'024' has no value; a comma ends a value"),
        ("shapes: {m:8}", "'m:8' has no value; write `key: value`"),
        ("m:\xa08\n    batch: 2", "a no-break space"),
        ("\tm: 8", "indented with a tab"),
        ("m: 1:30", "not '1:30'"),
        ("m: !!python/name:os.system", "unknown tag"),
        ("m: &loop [*loop]", "names no complete value"),
    ],
)
def test_a_value_with_two_readings_is_refused(project, line, message):
    with pytest.raises(InputError, match=f"^study.yaml, line 6.*{message}"):
        cases(project, GEMM.format(line))


@pytest.mark.parametrize(("label", "m"), [("1.10", 2), ("1.1", 1), ("no", 3), ("010", 4), ("2027-01-06", 5)])
def test_a_label_is_the_text_that_was_written(project, label, m):
    project.write("t.csv", "set,m\n1.1,1\n1.10,2\nno,3\n010,4\n2027-01-06,5\n8,6\nfalse,7\n")
    suite = GEMM.format("shapes: t.csv\n    where: {set: VALUE}")
    assert [case.m for case in cases(project, suite.replace("VALUE", label))] == [m]
    by_setting = "settings: {chosen: x}\n" + suite.replace("VALUE", "$chosen")
    assert [case.m for case in cases(project, by_setting, f"chosen={label}")] == [m]


def test_a_list_on_the_command_line_does_not_split_a_number(project):
    suite = "settings: {sizes: [8]}\n" + GEMM.format("m: $sizes")
    assert [case.m for case in cases(project, suite, "sizes=032,128,256")] == [32, 128, 256]
    for written in ["512,1,024", "[512, 1,760]"]:
        with pytest.raises(InputError, match=r"^--config, sizes: .* could be one number"):
            cases(project, suite, f"sizes={written}")


def test_a_programs_arguments_keep_their_spelling(project):
    found = options(project, "adapter: command, arguments: [x, 010, 1.10, no, true], pattern: (.), unit: s")
    assert found["arguments"] == ["x", "010", "1.10", "no", "true"]


def test_the_users_signature_decides_the_type_of_an_option(project):
    project.write("mine.py", "def f(x, fused=True, mode='on', tag: str = '', tile='auto', eps=0, z=None, **more): ...")
    written = "fused: no, mode: off, tag: 1.10, tile: 16, eps: 1e-5, z: 032, text: '16', flag: false"
    expected = {"fused": False, "mode": "off", "tag": "1.10", "tile": 16, "eps": 1e-5, "z": 32, "text": "16"}
    found = options(project, f"function: 'mine.py:f', {written}")
    assert repr({name: found[name] for name in [*expected, "flag"]}) == repr(expected | {"flag": False})
    assert options(project, "adapter: torch, compile: yes") == {"compile": True}
    with pytest.raises(InputError, match=r"mine\.z: no could be text or false"):
        options(project, "function: 'mine.py:f', z: no")


def test_a_default_decides_the_type_of_a_workloads_parameter(project):
    project.write("work.py", "def inputs(rng, rows, tag, causal=True, gate='on'): ...")
    suite = "benchmarks: [{workload: work.py, libraries: reference, rows: 032, tag: '1.10', causal: no, gate: off}]"
    assert cases(project, suite)[0].arguments == {"rows": 32, "tag": "1.10", "causal": False, "gate": "off"}


@pytest.mark.parametrize(
    ("definition", "source"),
    [
        ("adapter: mine.py", "class Mine(Adapter):\n    def __init__(self, target, tile=1): ..."),
        ("function: 'mine.py:f'", "def f(x, tile=1): ..."),
    ],
)
def test_a_mistyped_option_is_refused_before_anything_runs(project, definition, source):
    project.write("mine.py", source)
    with pytest.raises(InputError, match=r"mine\.tlie: in mine\.py.*unknown option 'tlie'; the nearest is 'tile'"):
        options(project, f"{definition}, tlie: 2")


def test_a_variants_definition_gives_the_same_library_again(project):
    project.write("sub/mine.py", "")
    text = LIBRARY.format("adapter: mine.py, tile: [16, 64], block: [[1, 2]], tag: '010', variables: {A: [1, 2]}")
    library = library_named(Configuration([project.write("sub/more.yaml", text)]), name := "mine[A=2][tile=64]")
    pair = f"libraries={yaml.safe_dump({name: library.definition}, default_flow_style=True)}"
    assert library.definition["adapter"] == "sub/mine.py"
    assert library_named(Configuration([], values_in([pair])), name) == library


def test_anchors_merges_and_layout_are_read_as_pyyaml_reads_them():
    rng = random.Random(5)

    def value(depth):
        if depth > 3 or rng.random() < 0.4:
            return rng.choice([None, "", "null", "a: b", "1.10", "no", "#", "é\n", "x,y", "<<x", shared])
        items = [value(depth + 1) for _ in range(rng.randrange(4))]
        return rng.choice([items, {f"key{index}": item for index, item in enumerate(items)}])

    for _ in range(200):
        shared = ["same"]
        data = {"top": value(0)}
        assert parse(yaml.safe_dump(data, default_flow_style=rng.choice([True, False, None])))[0] == data
    text = "a: &a {x: p, y: p}\nb: &b {y: q, z: q}\nc: {z: r, <<: [*a, *b]}\n---\n"
    assert parse(text)[0]["c"] == {"x": "p", "y": "p", "z": "r"}


def test_a_modules_configuration_is_put_back_to_what_was_written(project):
    file = project.write("whole.yaml", "other: 1\nours: {devices: {few: {threads: 010}}, tag: 1.10, sizes: [032, 7]}")
    values = yaml.safe_load(file.read_text())["ours"] | {"version": 2.1, "computed": 8}
    assert as_written(values, [file], ["version=2.10"]) == {
        "devices": {"few": {"threads": "010"}},
        "tag": "1.10",
        "sizes": ["032", "7"],
        "version": "2.10",
        "computed": 8,
    }


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_snakemake_gets_a_copy_of_a_configfile_that_it_could_not_decode(project, encoding):
    project.write("sub/é.so", "")
    (path := Path("sub/more.yaml")).write_text(text := LIBRARY.format("adapter: cblas, path: é.so"), encoding)
    assert (copy := for_snakemake(path)).read_text("utf-8") == text
    assert library_named(Configuration([copy]), "mine").options == {"path": str(project.folder / "sub/é.so")}


ALIASES = "a0: &a0 x\n" + "".join(f"a{at + 1}: &a{at + 1} [{', '.join([f'*a{at}'] * 10)}]\n" for at in range(10))
PLACEHOLDERS = ", ".join(f"p{at}: {list(range(10))}" for at in range(8))
SWEEP = "{m: {from: 1, step: 1, up_to: 100000}}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ALIASES, "more than 200,000 values"),
        (f"a: {'[' * 30_000}{']' * 30_000}", "deeper than the limit of 32"),
        ("a0: &a0 x\n" + "".join(f"a{at + 1}: &a{at + 1} [*a{at}]\n" for at in range(99)), "deeper than the limit"),
        ("#" * (5 << 20), "larger than the limit of 4 MiB"),
        (
            f"benchmarks: [{{workload: command, libraries: r, test: t, placeholders: {{{PLACEHOLDERS}}}}}]",
            "100,000,000 combinations; the limit is 20,000",
        ),
        (GEMM.format(f"shapes: [{', '.join([SWEEP] * 999)}]"), "1,100,000 cases; the limit is 1,000,000"),
    ],
    ids=["aliases", "nesting", "nesting by aliases", "size", "placeholders", "sweeps"],
)
def test_a_suite_past_a_limit_is_refused(project, text, message):
    with pytest.raises(InputError, match=message):
        cases(project, text)
