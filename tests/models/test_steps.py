"""The folder of a model's form is part of its cases' keys."""

from pathlib import Path

import pytest

from gridmark.home import PACKAGE
from gridmark.prepare import model_steps
from gridmark.workloads.model import Model

EVERY_MODEL = ["models/inputs.py", "prepare/converters/reference.py", "workloads/model.py"]
MADE_BY = {
    "mine.onnx": ["models/onnx_inputs.py", *map(str, Path(PACKAGE).glob("prepare/converters/onnx_*.py"))],
    "seglink": ["models/text.py", "models/detectors.py", "models/layers.py", "prepare/converters/calibration.py"],
    "resnet18": ["models/packaged.py", "models/optimiser.py", "prepare/converters/pytorch.py", "base/digests.py"],
}


@pytest.mark.parametrize("model", MADE_BY)
def test_all_code_that_makes_a_model_is_in_its_key_and_another_models_is_not(model, monkeypatch):
    def folder(edited):
        monkeypatch.setattr(model_steps, "file_digest", lambda path: f"{path} {path == PACKAGE / edited}")
        monkeypatch.setattr(model_steps, "_code_digest", model_steps.cache(code_digest))
        return model_steps.conversion_step("mnn", model_steps.export_step(Model(model=model))).folder

    code_digest = model_steps._code_digest.__wrapped__
    unedited = folder("nothing")
    assert [
        file for file in [*EVERY_MODEL, *MADE_BY[model], "prepare/converters/runtimes.py"] if folder(file) == unedited
    ] == []
    assert folder("models/speech.py") == folder("models/__init__.py") == unedited
