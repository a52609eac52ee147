import pytest

from gridmark.base.errors import InputError
from gridmark.plan import make_plans
from gridmark.workloads.gemm import Gemm
from project import ROOT

BUILT_IN_SUITES = [path.stem for path in (ROOT / "config/suites").glob("*.yaml")]


def sweep(project, **values):
    return list(project.studies(suite="gemm-sweep", **values)[0].cases)


def test_the_sweep_is_that_of_gemm_optimization(project):
    assert [case.sizes for case in sweep(project)[:5]] == [(2048, 512, k) for k in (2048, 512, 128, 32)] + [
        (2048, 128, 2048)
    ]
    assert len(sweep(project, start_n=2048, step=2)) == 343
    odd = sweep(project, start_m="1000", step=3, smallest=100, alpha="0,5", beta=2)
    assert {case.m for case in odd} == {1000, 333, 111} and {(case.alpha, case.beta) for case in odd} == {(0.5, 2)}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"step": 1}, "^--config, step: a sweep divides by 2 or more"),
        ({"step": "x"}, "^--config, step: expected a whole number"),
        ({"step": [2, 3]}, "^--config, step: expected one number"),
        ({"smallest": 1024}, "^--config, smallest: the sweep starts at 512, below its end of 1024"),
        ({"start_k": 8}, "^--config, start_k: the sweep starts at 8"),
        ({"stpe": 2}, "^--config, stpe: unknown key 'stpe'; the nearest is 'step'"),
        ({"alpha": "nan"}, "^--config, alpha: expected a number"),
        ({"alpha": "1,500"}, "1,500 could be one number or 2"),
        ({"alpha": 0}, "with alpha 0"),
        ({"beta": 1e40}, "outside the range of float32"),
    ],
)
def test_a_bad_setting_is_refused_where_it_was_given(project, values, message):
    with pytest.raises(InputError, match=message):
        sweep(project, **values)


@pytest.mark.parametrize(
    ("settings", "m", "message"),
    [
        ("{size: 8}", "$sise", r"shapes\[0\].m: unknown setting 'sise'; the nearest is 'size'"),
        ("{size: -8}", "$size", "line 1, settings.size: expected a whole number"),
        ("{budget: 8}", "8", "settings.budget: a setting needs a name"),
        ("{}", "{from: 8, to: 2}", "a sweep looks like"),
    ],
)
def test_a_bad_suite_is_refused(project, settings, m, message):
    shapes = f"[{{m: {m}, n: 8, k: 8}}]"
    project.write(
        "study.yaml", f"settings: {settings}\nbenchmarks: [{{workload: gemm, libraries: mkl, shapes: {shapes}}}]"
    )
    with pytest.raises(InputError, match=message):
        project.studies()


def test_a_setting_that_is_a_list_takes_commas(project):
    (study,) = project.studies(suite="gemm-transformer", models="llama-3.2-1b", decode="2,3", dtype="int8")
    assert Gemm(m=3, n=16384, k=2048, b_t=True, layout="row", dtype="int8") in study.cases and len(study.cases) == 16


def test_every_built_in_suite_loads(project):
    without_cases = [suite for suite in BUILT_IN_SUITES if not project.studies(suite=suite)[0].cases]
    assert without_cases == ["stored"]


def test_ai_matrixs_search_is_only_for_gpus(project):
    (plan,) = make_plans(project.studies(suite="peak", library="cublas"))
    largest = Gemm(m=21504, n=21504, k=17408, dtype="int8")
    assert plan.study.only_on[largest] == "gpu" and {planned.case.m for planned in plan.cases} == {2304}


def test_deepbenchs_sets_and_kinds_can_be_selected(project):
    (study,) = project.studies(suite="deepbench", sets="inference_device", workload="RNN,conv2d")
    measured = [case for case, libraries in study.cases.items() if libraries]
    assert len(measured) == 3 + 15 and {case.phase for case in measured} == {"forward"}
    with pytest.raises(InputError, match=r"^--config, sets: unknown value 'train'; the nearest is 'training'"):
        project.studies(suite="deepbench", sets="train")
    with pytest.raises(InputError, match=r"^--config, workload: .*the nearest is 'conv2d'"):
        project.studies(suite="deepbench", workload="conv")


def test_each_case_of_a_suite_has_a_label_of_its_own(project):
    for suite in BUILT_IN_SUITES:
        cases = project.studies(suite=suite)[0].cases
        assert len({(case.workload, case.dtype, case.label) for case in cases}) == len(cases), suite


def sizes(project, shape, **shared):
    project.suite(["mkl"], [shape], **shared)
    return [case.sizes for case in project.studies()[0].cases]


def test_a_size_sweeps_upward(project):
    doubling, stepping = {"from": 64, "multiply_by": 2, "up_to": 300}, {"from": 1, "step": 2, "up_to": 5}
    assert sizes(project, {"m": doubling, "n": 1, "k": 1}) == [(64, 1, 1), (128, 1, 1), (256, 1, 1)]
    assert sizes(project, {"m": stepping, "n": 1, "k": 1}) == [(1, 1, 1), (3, 1, 1), (5, 1, 1)]


def test_a_parameter_can_equal_another(project):
    assert sizes(project, {"m": [8, 16], "n": "m"}, k="N") == [(8, 8, 8), (16, 16, 16)]
    assert sizes(project, {"m": 8, "n": [1, "m"], "k": 4}) == [(8, 1, 4), (8, 8, 4)]


@pytest.mark.parametrize(
    ("m", "message"),
    [
        ("n", "m = n = m goes in a circle"),
        ("batch", "m is to equal batch, which is not set"),
        ("dtype", "m cannot equal dtype: expected a whole number"),
        ({"from": 8, "multiply_by": 1, "up_to": 64}, "a sweep multiplies by 2 or more"),
        ({"from": 80, "multiply_by": 2, "up_to": 64}, "starts at 80, above its end of 64"),
        ({"from": 1, "step": 1, "up_to": 2 * 10**9}, "the sweep has 2,000,000,000 sizes"),
    ],
)
def test_a_bad_sweep_or_tie_is_refused(project, m, message):
    with pytest.raises(InputError, match=message):
        sizes(project, {"m": m, "n": "m", "k": 8}, dtype="float32")
