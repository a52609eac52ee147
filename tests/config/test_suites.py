import pytest

from gridmark.base.errors import InputError
from gridmark.workloads.gemm import Gemm
from project import cubes

SUITE = """baseline: numpy
benchmarks:
  - workload: gemm
    libraries: [numpy, openblas]
    dtype: [float32, float64]
    shapes:
      - {m: 8, n: 8, k: 8}
      - {m: [8, 16], n: 8, k: [8, 4]}
"""


def test_lists_multiply_and_a_repeated_case_counts_once(project):
    project.write("study.yaml", SUITE + "  - {workload: gemm, libraries: mkl, shapes: [{m: 8, n: 8, k: 8}]}")
    (study,) = project.studies()
    assert len(study.cases) == 8
    assert study.cases[Gemm(m=8, n=8, k=8)] == ("numpy", "openblas", "mkl")


@pytest.mark.parametrize("selector", ["numpy,mkl", " numpy, mkl,", ["numpy", "mkl"]])
def test_a_selector_narrows(project, selector):
    project.suite(["numpy", "mkl", "blis"], cubes(8))
    assert list(project.studies(library=selector)[0].cases.values()) == [("numpy", "mkl")]


def test_letter_case_makes_no_difference(project):
    project.write("study.yaml", SUITE)
    clean = project.studies(library="openblas")
    project.write("study.yaml", SUITE.replace("{m:", "{M:").replace("gemm", "GEMM").replace("numpy", "NumPy"))
    assert project.studies(library="OpenBLAS", device="CPU")[0].cases == clean[0].cases


def test_a_selected_library_of_the_users_own_joins_any_suite(project):
    project.define("mine", adapter="numpy")
    assert set(project.studies(suite="quick", library="mine")[0].cases.values()) == {("mine",)}
    assert "mine" not in project.studies(suite="quick")[0].libraries


def test_a_built_in_library_keeps_its_preset_unless_given_an_alternative(project):
    project.suite(["mkl"], cubes(8))
    project.define("mkl")
    assert project.studies()[0].libraries["mkl"].options == {"vendor": "mkl"}
    project.define("mkl", path="libmine.so")
    assert project.studies()[0].libraries["mkl"].options == {"path": str(project.folder / "libmine.so")}


def test_deepbench_is_whole_and_column_major(project):
    whole, device = project.studies(suite="deepbench-gemm,deepbench-gemm-device")
    assert len(device.cases) == 13 and device.cases.keys() <= whole.cases.keys()
    assert Gemm(m=7680, n=5481, k=2560, b_t=True, layout="column") in whole.cases


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("baseline", "basline", "line 1, basline: unknown key 'basline'; the nearest is 'baseline'"),
        ("baseline: numpy", "baseline: nunpy", "line 1, baseline: unknown library 'nunpy'; the nearest is 'numpy'"),
        ("gemm", "gem", "line 3, benchmarks[0].workload: unknown workload 'gem'; the nearest is 'gemm'"),
        ("workload", "worklod", "line 3, benchmarks[0].worklod: unknown key 'worklod'; the nearest is 'workload'"),
        (
            "openblas",
            "open-blas",
            "line 4, benchmarks[0].libraries[1]: unknown library 'open-blas'; the nearest is 'openblas'",
        ),
        ("libraries", "library", "the nearest is 'libraries'"),
        ("float64", "double", "line 5, benchmarks[0].dtype: unknown value 'double'; the nearest is 'float64'"),
        ("[8, 16]", "[8, -16]", "line 8, benchmarks[0].shapes[1].m: expected a whole number from 1"),
        ("[8, 16]", "[]", "the list is empty"),
        ("m: 8", "m: 0", "not '0'"),
        ("m: 8", "m: 1.5", "not '1.5'"),
        ("m: 8", "m: true", "not 'true'"),
        ("m: 8, ", "", "line 7, benchmarks[0].shapes[0]: 'm' is missing"),
        ("m: 8", "m: 8, transA: 1", "unknown key 'transA'; the nearest is 'a_t'"),
        ("m: 8", "m: 8, m: 9", "line 7: 'm' is given twice"),
        ("m: 8", "m: 8, dtype: float32", "'dtype' is also set for the whole benchmark"),
        ("m: 8", "m: 8, cache: cold, mode: throughput", "a cold cache needs a wait after each call"),
        ("    shapes", "    where: {set: a}\n    shapes", "`where` selects rows of a table"),
        ("k: 8}", "k: 8", "this is not valid YAML"),
        ("[8, 16], n: 8, k: [8, 4]", ", n: ".join([str(list(range(1, 2001)))] * 2) + ", k: [1, 2]", "16,000,002 cases"),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_suite_is_refused_with_its_place(project, old, new, message):
    project.write("study.yaml", SUITE.replace(old, new, 1))
    with pytest.raises(InputError, match=r"^study\.yaml, line") as error:
        project.studies()
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"devcie": "cpu"}, "--config, devcie: unknown key 'devcie'; the nearest is 'device'"),
        ({"device": 0}, "unknown device '0'; the nearest is 'gpu0'"),
        ({"device": "cpu0"}, "the nearest is 'cpu'"),
        ({"devices": "gpu0"}, "to select some, use `device`"),
        ({"suite": "quik"}, "unknown suite 'quik'; the nearest is 'quick'"),
        ({"suite": "stdy.yaml"}, "the nearest is 'study.yaml'"),
        ({"suite": "store.yaml"}, "a suite cannot be named 'store'"),
        ({"library": "mlk"}, "unknown library 'mlk'; the nearest is 'mkl'"),
        ({"library": "mkl"}, "'mkl' is not among the libraries of study.yaml"),
        ({"library": ""}, "expected at least one name"),
        ({"remeasure": "al"}, "the nearest is 'all'"),
        ({"timeout": -1}, "expected greater than 0, not -1"),
        ({"precision": "lots%"}, "precision: "),
        ({"devices": {"a": {"thread": 1}}}, "devices.a.thread: unknown key 'thread'; the nearest is 'threads'"),
        ({"devices": {"gpu0": {"hardware": "cpu"}}}, "'gpu0' already means other hardware"),
        ({"libraries": {"a": {"adapter": "mkl"}}}, "unknown adapter 'mkl'; the nearest is 'cblas'"),
        ({"libraries": {"a": {"adapter": "cblas", "pth": "x"}}}, "unknown option 'pth'; the nearest is 'path'"),
        ({"libraries": {"a": {"adapter": "cblas"}}}, "needs either a `path` or a `vendor`"),
        ({"libraries": {"a": {"path": "x"}}}, "libraries.a: 'adapter' is missing"),
        ({"libraries": {"numpy": {"adapter": "no.py"}}}, "there is no no.py"),
        ({"libraries": {"numpy": {"adapter": "numpy", "environment": "no"}}}, "expected a Python interpreter"),
    ],
)
def test_a_bad_configuration_is_refused(project, values, message):
    project.write("study.yaml", SUITE), project.write("store.yaml", SUITE)
    with pytest.raises(InputError, match=r"^--config") as error:
        project.studies(**values)
    assert message in str(error.value)
