"""The user's own models."""

import shutil

import numpy as np
import pytest
import yaml

from gridmark.analysis.selection import Selection
from gridmark.analysis.summary import summarise
from gridmark.base.errors import InputError
from gridmark.config import Configuration, load_studies
from gridmark.plan import make_plans
from gridmark.plan.model_checks import check_models
from gridmark.prepare.steps import pending
from onnx_models import save, save_branching, save_dense, save_embedder, save_lstm


def measured(project, libraries, *benchmarks):
    """The summary by model and library."""
    shared = {"workload": "model", "libraries": libraries}
    project.write("study.yaml", yaml.safe_dump({"benchmarks": [shared | benchmark for benchmark in benchmarks]}))
    return project.measure().set_index(["model", "library"]).sort_index()


def shown_without_measuring():
    """The cases that the target `figures` gets."""
    (plan,) = make_plans(load_studies(Configuration([], {}), measuring=False))
    return summarise(Selection(plan.study, plan.store))["case_id"].unique().tolist()


def test_only_a_new_or_changed_model_is_measured_and_figures_need_no_file(project):
    paths = ["a/my model.onnx", "b/my model.onnx"]
    for seed, path in enumerate(paths):
        save_embedder(project.folder / path, seed)  # only their files of weights differ
    project.models(["onnxruntime", "torch"], paths, batch=3, dimensions={"sequence": [5]})
    rows = project.measure()
    assert rows["status"].tolist() == ["ok", "unsupported"] * 2 and rows["case"].nunique() == 2
    assert rows["case"][0].startswith("my model.onnx sequence=5 batch 3") and rows["flops"][0] == 2 * 3 * 5 * 16 * 16
    with np.load(next(project.folder.glob("results/.models/*/arrays.npz"))) as arrays:
        assert arrays["gridmark_input0"].shape == (3, 5) and 1 < arrays["gridmark_input0"].max() < 300

    save_embedder(project.folder / paths[1], seed=2)
    project.models(["onnxruntime"], paths, batch=3, dimensions={"sequence": 5})
    current = project.measure()["case_id"].unique().tolist()
    assert len(project.stored()) == 5 and str(project.folder) not in project.stored().to_csv()

    for folder in "ab":
        shutil.rmtree(project.folder / folder)
    assert shown_without_measuring() == current
    # Under other paths, the newest two of that name stand in.
    project.models(["onnxruntime"], ["c/my model.onnx", "d/my model.onnx"], batch=3, dimensions={"sequence": 5})
    assert len(shown_without_measuring()) == 2 and current[1] in shown_without_measuring()


def test_given_inputs_steer_the_work_and_are_part_of_the_key(project):
    save_lstm(project.folder / "lstm.onnx")
    save_branching(project.folder / "vad.onnx")
    np.savez("lengths.npz", lengths=[9, 7])
    np.savez("rate.npz", rate=16000)
    lstm = {"model": "lstm.onnx", "inputs": "lengths.npz", "dimensions": {"steps": 9}, "batch": 4}
    rows = measured(project, ["onnxruntime", "openvino"], lstm, {"model": "vad.onnx", "inputs": "rate.npz"})
    assert set(rows["status"]) == {"ok"} and rows["verified"].all(), rows["reason"].tolist()
    assert rows["flops"].tolist() == [2 * 9 * 4 * 16 * (8 + 4)] * 2 + [2 * 64 * 64] * 2
    with np.load(next(project.folder.glob("results/.models/lstm*/arrays.npz"))) as arrays:
        assert arrays["gridmark_input1"].tolist() == [9, 7, 9, 7]

    np.savez("rate.npz", rate=8000)
    (plan,) = make_plans(project.studies())
    assert {planned.case.model for planned in plan.cases if plan.why_missing(planned)} == {"vad.onnx"}


def test_a_file_is_measured_as_saved_under_its_real_precision(project):
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    quantize_dynamic(parent := save_dense(project.folder / "full.onnx"), "small.onnx")
    weights = onnx.numpy_helper.to_array(onnx.load(parent).graph.initializer[0]).astype("float16")
    save(project.folder / "half.onnx", "(float16[N, 64] x) => (float16[N, 32] y) { y = MatMul(x, w) }", w=weights)
    rows = measured(
        project,
        ["onnxruntime", "openvino"],
        {"model": ["full.onnx", "small.onnx"], "parent": "full.onnx"},
        {"model": "small.onnx", "parent": "full.onnx", "dtype": "int8", "libraries": ["onnxruntime", "ncnn"]},
        {"model": "half.onnx"},
    )
    assert rows.groupby("model")["dtype"].agg(list).to_dict() == {
        "full.onnx": ["float32"] * 2,
        "half.onnx": ["float16"] * 2,
        "small.onnx": ["int8"] * 3,
    }
    assert rows.loc[rows["status"] != "ok", "status"].to_dict() == {("small.onnx", "ncnn"): "unsupported"}
    assert len(list(project.folder.glob("results/.models/[!.]*"))) == 3, "a file was converted"
    small, full = (rows.loc[(model, "onnxruntime")] for model in ["small.onnx", "full.onnx"])
    assert 0.002 < small["parent_error"] < 0.1 and small["parent_s"] == full["median_s"]


def test_random_outputs_are_timed_as_unverified_and_sizes_may_depend_on_the_data(project):
    start = "(float[N, 64] x) => (float[] y, float[N, 64] z) { z = MatMul(x, w) noise = RandomNormalLike(z)"
    kept = "at = NonZero(high) y = Cast <to = 1> (at) }"
    for name, text in {
        "noisy": f"{start} y = Add(z, noise) }}",
        "ragged": f"{start} high = Greater(z, noise) {kept}",
        "silenced": f"{start} none = Sub(noise, noise) y = Add(z, none) }}",
        "selecting": f"{start} high = Greater(z, x) {kept}",
        "only": "(float[N, 64] x) => (int64[] y) { p = Sigmoid(x) high = Bernoulli(p) y = NonZero(high) }",
    }.items():
        save(project.folder / f"{name}.onnx", text, w=(64, 64))
    rows = measured(project, ["onnxruntime"], {"model": [path.name for path in project.folder.glob("*.onnx")]})
    rows = rows.droplevel("library")
    assert set(rows["status"]) == {"ok"} and (rows["median_s"] > 0).all(), rows["reason"].tolist()
    reasons = rows.loc[~rows["verified"], "reason"].to_dict()
    assert reasons.keys() == {"noisy.onnx", "ragged.onnx", "only.onnx"}
    assert "'y' is random (RandomNormalLike)" in reasons["noisy.onnx"]


def test_weights_may_lie_behind_links(project):
    """As in the Hugging Face cache, where each name is a link to a file that is named by its digest."""
    from gridmark.prepare.converters import onnx_io

    model = save_embedder(project.folder / "snapshot/model.onnx")
    expected = onnx_io.load(str(model))
    for number, path in enumerate(sorted(model.parent.iterdir())):
        path.symlink_to(path.rename(project.folder / f"blob{number}"))
    (project.folder / "latest.onnx").symlink_to(save_embedder(project.folder / "runs/7/model.onnx"))
    assert onnx_io.load(str(model)) == onnx_io.load("latest.onnx") == expected
    assert len(expected.graph.initializer[0].raw_data) == 300 * 16 * 4
    project.models(["onnxruntime"], "snapshot/model.onnx", dimensions={"sequence": 2})
    assert project.measure()["status"].tolist() == ["ok"]


def test_a_failed_conversion_marks_only_its_own_cases(project):
    save_embedder(project.folder / "mine.onnx", last="Hardmax")
    project.models(["onnxruntime", "mnn"], "mine.onnx", dimensions={"sequence": 16})
    rows = project.measure().set_index("library")
    assert rows["status"].to_dict() == {"mnn": "unsupported", "onnxruntime": "ok"}
    assert rows.loc["mnn", "reason"].startswith("converting to mnn")
    (plan,) = make_plans(project.studies())
    assert [step.form for step in pending(planned.step for planned in plan.cases)] == ["mnn"]


def test_bad_models_are_refused_before_any_job(project):
    save_embedder(project.folder / "mine.onnx")
    save_embedder(project.folder / "fixed.onnx", first=2)
    save_embedder(project.folder / "bare.onnx").with_suffix(".data").unlink()
    save_embedder(project.folder / "cut.onnx").with_suffix(".data").write_bytes(b"version 1")
    save_branching(project.folder / "vad.onnx")
    save(project.folder / "half.onnx", "(float16[N, 4] x) => (float16[N, 4] y) { y = Relu(x) }")
    project.write("text.onnx", "not a model")
    for model, parameters, message in [
        ("resnet81", {}, "the nearest is 'resnet18'"),
        ("resnet18", {"dimensions": {"side": 9}}, "the nearest is 'size'"),
        ("resnet18", {"inputs": "sample.npz"}, "are for ONNX files"),
        ("resnet18", {"dtype": "int4"}, "but not in int4"),
        ("bert-base", {"pretrained": True}, "no pretrained weights"),
        ("absent.onnx", {}, "there is no model at"),
        ("text.onnx", {}, "cannot be read as ONNX"),
        ("bare.onnx", {}, "bare.data, which is not beside it"),
        ("cut.onnx", {}, "cut.data are cut short"),
        ("mine.onnx", {}, "dimensions: {sequence: 64}"),
        ("mine.onnx", {"dimensions": {"sequence": 0}}, "expected a whole number"),
        ("fixed.onnx", {"dimensions": {"sequence": 4}, "batch": 3}, "the batch cannot be 3"),
        ("vad.onnx", {}, "its input 'rate' decides the branch"),
        ("vad.onnx", {"inputs": "absent.npz"}, "there is no file at"),
        ("vad.onnx", {"inputs": "text.onnx"}, "not a whole .npz file"),
        ("half.onnx", {"dtype": "int8"}, "the file is in float16 and is measured as it is"),
        ("half.onnx", {"parent": "vad.onnx"}, "its parent vad.onnx: it has other inputs or outputs"),
    ]:
        project.models(["onnxruntime"], model, **parameters)
        with pytest.raises(InputError) as raised:
            check_models(*project.studies())
        assert message in str(raised.value)
