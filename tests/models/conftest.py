import importlib.util

import pytest

from project import need


@pytest.fixture(autouse=True)
def runtimes(one_round):
    need(all(map(importlib.util.find_spec, ["torch", "timm", "onnxruntime", "openvino"])), "PyTorch and the runtimes")
