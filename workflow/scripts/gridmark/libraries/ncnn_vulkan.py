"""Models on ncnn's Vulkan kernels. On `cpu` they run on a software driver, such as Mesa's lavapipe."""

from typing import Any

import ncnn

from gridmark.adapter import Description, Target, Unsupported
from gridmark.drivers.vulkan import device_index
from gridmark.libraries import OPENMP, Facts, Look
from gridmark.libraries.ncnn import Ncnn
from gridmark.workloads.model import Model

FACTS = Facts(
    variables=(*OPENMP, "NCNN_", "VK_", "MESA_", "LP_", "GALLIVM_"),
    models={"float32": "ncnn", "float16": "ncnn", "bfloat16": "ncnn"},
    look=Look("red", "bowl"),
)


SOFTWARE = 3  # GpuInfo.type() of a software driver


class NcnnVulkan(Ncnn):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.index, self.dtypes = device_index(target), ["float32", "float16"]
        if self.index >= ncnn.get_gpu_count():
            raise Unsupported("this build of ncnn does not find the Vulkan device")

    def describe(self) -> Description:
        device = ncnn.get_gpu_info(self.index)
        kind, driver = "cpu" if device.type() == SOFTWARE else "gpu", f"Vulkan driver {device.driver_version():#x}"
        return Description(ncnn.__version__, f"Vulkan on {device.device_name()}", driver, kind=kind)

    def loaded(self, case: Model, net: Any = None) -> Any:
        net = ncnn.Net()
        net.opt.use_vulkan_compute = True
        net.set_vulkan_device(self.index)
        super().loaded(case, net)
        if not net.opt.use_vulkan_compute:
            raise Unsupported("would run on ncnn's CPU kernels")
        if case.dtype == "float16" and not net.opt.use_fp16_arithmetic:
            raise Unsupported("the Vulkan device does not compute in float16")
        if cpu_layer := next((layer.type for layer in net.layers() if not layer.support_vulkan), None):
            raise Unsupported(f"its layer {cpu_layer} would run on ncnn's CPU kernels")
        return net
