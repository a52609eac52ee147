"""The user's own models."""

import numpy as np
import pytest

from gridmark.base.errors import InputError
from gridmark.plan import make_plans
from project import SUMMARY


def save_model(path, seed=0, last="Tanh", first="N"):
    """It has two inputs, one of them whole numbers; a free dimension besides the batch; and its weights apart."""
    import onnx
    from onnx import TensorProto, helper, numpy_helper

    rng = np.random.default_rng(seed)
    shapes = {"table": (300, 16), "weights": (16, 16)}
    weights = [numpy_helper.from_array(rng.normal(0, 0.3, shape).astype("f"), name) for name, shape in shapes.items()]
    nodes = [("Gather", ["table", "word ids:0"]), ("Add", ["0", "extra"]), ("MatMul", ["1", "weights"]), (last, ["2"])]
    graph = helper.make_graph(
        [helper.make_node(operator, inputs, [str(index)]) for index, (operator, inputs) in enumerate(nodes)],
        "mine",
        [
            helper.make_tensor_value_info("word ids:0", TensorProto.INT64, [first, "sequence"]),
            helper.make_tensor_value_info("extra", TensorProto.FLOAT, [first, "sequence", 16]),
        ],
        [helper.make_tensor_value_info("3", TensorProto.FLOAT, [first, "sequence", 16])],
        weights,
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 22)], ir_version=10)
    path.with_suffix(".data").unlink(missing_ok=True)
    onnx.save(model, path, save_as_external_data=True, location=path.with_suffix(".data").name)


def test_only_a_new_or_changed_model_is_measured_and_figures_need_no_file(project):
    save_model(project.folder / "my model.onnx")
    save_model(project.folder / "other.onnx", seed=1)
    project.models(["onnxruntime", "openvino", "torch"], "my model.onnx", batch=3, dimensions={"sequence": [5]})
    rows = project.measure()
    assert (
        rows["status"].tolist() == ["ok", "ok", "unsupported"] and rows["case"][0] == "my model.onnx sequence=5 batch 3"
    )
    with np.load(next(project.folder.glob("results/.models/*/arrays.npz"))) as arrays:
        assert arrays["gridmark_input0"].shape == (3, 5) and 1 < arrays["gridmark_input0"].max() < 300

    project.models(["onnxruntime"], ["my model.onnx", "other.onnx"], batch=3, dimensions={"sequence": 5})
    project.measure()
    assert len(project.stored()) == 4
    save_model(project.folder / "other.onnx", seed=2)  # only the file of weights differs
    project.measure()
    assert len(project.stored()) == 5 and str(project.folder) not in project.stored().to_csv()

    for path in project.folder.glob("*.onnx"):
        path.unlink()
    project.snakemake("figures")
    assert project.summary()["model"].unique().tolist() == ["my model.onnx", "other.onnx"]


def test_a_failed_conversion_marks_only_its_own_cases(project):
    save_model(project.folder / "mine.onnx", last="Hardmax")
    project.models(["onnxruntime", "mnn"], "mine.onnx", dimensions={"sequence": 16})
    project.snakemake(SUMMARY)
    rows = project.summary().set_index("library")
    assert rows["status"].to_dict() == {"mnn": "unsupported", "onnxruntime": "ok"}
    assert rows.loc["mnn", "reason"].startswith("converting to mnn")
    assert "convert_model" in project.snakemake(SUMMARY, "--dry-run", "--config", "remeasure=failed")


def test_bad_models_are_refused_before_any_job(project):
    save_model(project.folder / "mine.onnx")
    save_model(project.folder / "fixed.onnx", first=2)
    save_model(project.folder / "bare.onnx")
    (project.folder / "bare.data").unlink()
    project.write("text.onnx", "not a model")
    for model, parameters, message in [
        ("resnet81", {}, "the nearest is 'resnet18'"),
        ("resnet18", {"dimensions": {"side": 9}}, "the nearest is 'size'"),
        ("bert-base", {"pretrained": True}, "no pretrained weights"),
        ("absent.onnx", {}, "there is no model at"),
        ("text.onnx", {}, "cannot be read as ONNX"),
        ("bare.onnx", {}, "bare.data, which is not beside it"),
        ("mine.onnx", {}, "dimensions: {sequence: 64}"),
        ("mine.onnx", {"dimensions": {"sequence": 0}}, "expected a whole number"),
        ("fixed.onnx", {"dimensions": {"sequence": 4}, "batch": 3}, "the batch cannot be 3"),
    ]:
        project.models(["onnxruntime"], model, **parameters)
        with pytest.raises(InputError) as raised:
            make_plans(project.studies())
        assert message in str(raised.value)
