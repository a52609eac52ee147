"""What an author can set: axes, and the names, order and looks of libraries and models."""

import random
from dataclasses import replace

import pytest

from figure_reading import declare, first_figure, history, study
from gridmark.base.errors import InputError
from gridmark.libraries import built_in_looks
from gridmark.report.looks import HIGHLIGHT, Looks
from gridmark.results import load_summary
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.model import Model
from invented import invent

GRID = [Gemm(m=m, n=n, k=64) for m in (64, 128, 512) for n in (32, 512)]
LIBRARIES = ["mkl", "blis", "mine"]


@pytest.fixture
def measured(project):
    project.adapter("mine")
    invent(GRID, LIBRARIES)
    return project


def test_the_users_own_library_stands_first_and_out(measured):
    declare(measured, GRID[::2], LIBRARIES, {"kind": "throughput"})
    picture = first_figure(measured)
    assert list(picture.legend)[:3] == ["mine", "blis", "mkl"] and picture.legend["mine"].fill == HIGHLIGHT
    *others, (colour, width, _) = picture.lines
    assert colour == HIGHLIGHT and all(other < width / 2 for _, other, _ in others)
    assert picture.texts("role-axis-title") == ["m", "GFLOP/s"]


def test_the_author_names_orders_and_colours_libraries_and_sets_the_axes(measured):
    libraries = {"mine": {"name": "Größe", "highlight": False}, "mkl": {"name": "Intel MKL", "colour": "#123456"}}
    figure = {"kind": "throughput", "x": "m", "x_title": "Rows", "y_title": "Speed", "scale": "log"}
    declare(measured, GRID, LIBRARIES, figure, display={"libraries": libraries, "order": ["mkl", "mine"]})
    picture = first_figure(measured)
    assert list(picture.legend)[:3] == ["Intel MKL", "Größe", "blis"] and picture.legend["Intel MKL"].fill == "#123456"
    assert picture.data["panel"].unique().tolist() == ["n = 32", "n = 512"]
    assert [line[1:] for line in picture.lines] == [(1, 3)] * 6
    assert picture.texts("role-axis-title") == ["Rows", "Speed"] * 2 and "0" not in picture.texts("role-axis-label")


def test_two_model_files_of_one_name_get_their_own_names(project):
    for folder in "ab":
        project.write(f"{folder}/model.onnx", folder)
    benchmark = (
        "{workload: model, libraries: [onnxruntime], model: [a/model.onnx, b/model.onnx, resnet18], batch: [1, 8]}"
    )
    names = "{a/model.onnx: Encoder, ./b/model.onnx: Decoder, ResNet18: ResNet-18}"
    project.write("study.yaml", f"benchmarks: [{benchmark}]")
    invent(list(unnamed := study(project).cases), ["onnxruntime"])
    project.write(
        "study.yaml", f"benchmarks: [{benchmark}]\ndisplay: {{models: {names}}}\nfigures: [{{kind: latency, x: batch}}]"
    )
    assert history(project)["case"].tolist()[::2] == ["Encoder batch 1", "Decoder batch 1", "ResNet-18 batch 1"]
    assert first_figure(project).data["panel"].unique().tolist() == ["Encoder", "Decoder", "ResNet-18"]
    assert study(project).cases == unnamed
    absent = [replace(case, file="") for case in unnamed if case.is_file and case.batch == 1]
    assert list(map(study(project).display.label_of, absent)) == ["Encoder batch 1", "Decoder batch 1"]


def test_no_setting_measures_anything_again(project):
    cases = [Gemm(m=8, n=8, k=8)]
    declare(project, cases, ["numpy"])
    before = project.measure()["id"].tolist()
    display = {"libraries": {"numpy": {"name": "NumPy", "colour": "teal"}}, "order": "numpy"}
    declare(project, cases, ["numpy"], {"kind": "throughput", "x": "m"}, display=display, tables=[{}])
    assert project.measure()["id"].tolist() == before and len(project.stored()) == 1


def test_no_two_libraries_look_alike_and_a_built_in_keeps_its_look(project):
    rng = random.Random(3)
    variants = [f"mine[tile={value}]" for value in sorted(rng.sample(range(-50, 5000), 60))]
    invent(GRID[:1], rng.sample(names := [*variants, "other", *built_in_looks()], len(names)))
    rows = load_summary(history=True)
    looks = Looks(rows).looks
    assert len(set(looks.values())) == len(names) and list(looks)[:60] == variants
    assert looks["mkl"] == ("#56B4E9", "triangle-up")
    few = Looks(rows[rows["library"].isin([*variants[:8], "mkl", "blis", "opencl"])]).looks
    assert all(len({look[part] for look in few.values()}) == 11 for part in (0, 1))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"figures": [{"kind": "speedups"}]}, "the nearest is 'speedup'"),
        ({"figures": [{"kind": "latency", "where": {}}]}, "the nearest is 'filter'"),
        ({"figures": [{"kind": "latency", "filter": {"dtyp": "int8"}}]}, "the nearest is 'dtype'"),
        ({"figures": [{"kind": "latency", "filter": {"m": "big"}}]}, "a whole number"),
        ({"figures": [{"kind": "latency", "filter": {"library": "mlk"}}]}, "the nearest is 'mkl'"),
        ({"figures": [{"kind": "latency", "name": "../x"}]}, "letters, digits"),
        ({"figures": [{"kind": "latency", "baseline": "mlk"}]}, "the nearest is 'mkl'"),
        ({"figures": [{"kind": "latency", "size": [400, 300]}]}, "in inches"),
        ({"figures": [{"kind": "throughput", "x": "flop"}]}, "the nearest is 'flops'"),
        ({"figures": [{"kind": "roofline", "x": "m"}]}, "are fixed"),
        ({"tables": [{"name": "a"}, {"name": "A"}]}, "a name of its own"),
        ({"tables": [{"kind": "time"}]}, "the nearest is 'times'"),
        ({"display": {"order": ["mlk"]}}, "the nearest is 'mkl'"),
        ({"display": {"libraries": {"mkl": "X", "blis": "X"}}}, "both be shown as 'X'"),
        ({"display": {"libraries": {"mkl": {"color": "red"}}}}, "the nearest is 'colour'"),
        ({"display": {"libraries": {"mkl": {"colour": None}}}}, "in quotes"),
        ({"display": {"libraries": {"mkl": {"colour": "url(x)"}}}}, "unknown colour"),
        ({"display": {"libraries": {"mkl": {"marker": "triangle"}}}}, "the nearest is 'triangle-up'"),
        ({"display": {"models": {"resnet81": "R"}}}, "the nearest is 'resnet18'"),
    ],
)
def test_a_bad_setting_is_refused_with_its_line_before_any_job(project, keys, message):
    declare(project, [GRID[0], Model(model="resnet18")], ["mkl"], **keys)
    with pytest.raises(InputError, match=f"study.yaml, line .*{message}"):
        study(project)
