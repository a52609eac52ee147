import importlib.util
import pkgutil
import warnings

import pytest

from gridmark.prepare import steps
from gridmark.prepare.forms import converter_to
from project import need


@pytest.fixture(autouse=True)
def runtimes(one_round, monkeypatch):
    monkeypatch.setenv("POCL_WORK_GROUP_SPECIALIZATION", "0")  # or PoCL compiles each of tinygrad's kernels twice
    need(all(map(importlib.util.find_spec, ["torch", "timm", "onnxruntime", "openvino"])), "PyTorch and the runtimes")


@pytest.fixture
def converting_here(monkeypatch):
    """Export and convert in the tests' process, which imports PyTorch only once."""

    def convert(step, case, *_):
        folders = [used.folder.absolute() for used in (step.source, step) if used]
        with warnings.catch_warnings(action="ignore"):  # the tracer's, which a worker writes to its log
            pkgutil.resolve_name(converter_to(step.form, case.is_file))(case, *folders)

    monkeypatch.setattr(steps, "_convert", convert)
