from importlib.util import find_spec

from project import need

WITH_RELU = """
from gridmark.adapter import Returning
from gridmark.libraries.tinygrad import Tinygrad

class WithRelu(Tinygrad):
    def relu(self, case, x, y):
        return Returning(lambda: [x.relu().realize()])
"""


def test_tinygrad_uses_the_opencl_loader_of_pyopencl(project, monkeypatch):
    """tinygrad's search would find this broken loader before any that the system has."""
    need(find_spec("tinygrad"), "tinygrad")
    broken = project.write("lib/libOpenCL.so", "\x7fELF")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(broken.parent), prepend=":")
    project.adapter("mine", WITH_RELU)
    project.suite(["mine"], [{"rows": 4, "columns": 8}], workload="relu")
    rows = project.measure()
    assert rows["status"].tolist() == ["ok"], rows["reason"][0]
