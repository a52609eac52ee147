"""Compare our OpenCL operators with a copy and with other libraries, and adapters with hand-written calls."""

import argparse
import os
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from gridmark.adapter import Returning, Target
from gridmark.config.study import DeviceRequest
from gridmark.drivers.onnx_graphs import build_layer
from gridmark.home import HOME
from gridmark.machine.workers import NO_TELEMETRY
from gridmark.plan.devices import resolve
from gridmark.plan.variables import for_cpus
from gridmark.worker.loading import load_adapter
from gridmark.workloads import WORKLOADS
from study import gridmark

LARGE = {"rows": 9000, "columns": 7168}
BANDWIDTH_BOUND = ["relu", "sigmoid", "tanh", "gelu", "minimum", "cube", "bias_add", "add_n", "sigmoid_product"]
BANDWIDTH_BOUND += ["dropout", "split", "softmax", "sum", "row_sum", "bias_add_grad", "argmin"]
FUSED = ["add_n", "sigmoid_product"]


def measured(benchmarks: list[dict[str, object]]) -> pd.DataFrame:
    folder = Path(tempfile.mkdtemp(prefix="gridmark-benchmark-"))
    (folder / "study.yaml").write_text(yaml.safe_dump({"benchmarks": benchmarks}))
    gridmark(folder, "run", "--cores=2", "results/study/summary.parquet", "--config", "suite=study.yaml")
    return pd.read_parquet(folder / "results/study/summary.parquet")


def bandwidth() -> None:
    """Interleave each operator with the copy, call by call, because a virtual machine's bandwidth drifts."""
    (device,) = resolve([DeviceRequest("cpu", "cpu", None, "")])
    os.environ.update(for_cpus(device.cpus), OCL_ICD_VENDORS=device.opencl.loader_entry)
    target = Target("cpu", device.threads, device.opencl.address)
    ours, for_copy, numpy = (load_adapter(name, {}, target) for name in ["opencl", "opencl", "numpy"])

    def speed(adapter, case):
        adapter.begin(case)
        arrays = [np.full(operand.shape, 0.7, operand.dtype) for operand in [*case.inputs, case.output]]
        buffers = list(map(adapter.allocate, arrays))
        list(map(adapter.upload, buffers, arrays, strict=True))
        call, wait = getattr(adapter, case.workload)(case, *buffers), adapter.wait or tuple
        return lambda: case.bytes_moved / timeit.timeit(lambda: (call(), wait(), buffers), number=1) / 1e9

    copy = speed(for_copy, WORKLOADS["copy"](size=LARGE["rows"] * LARGE["columns"]))
    for name in BANDWIDTH_BOUND:
        case = WORKLOADS[name](**LARGE)
        timers = [speed(ours, case), copy, *([speed(numpy, case)] if name in FUSED else [])]
        own, *others = np.transpose([[timer() for timer in timers] for _ in range(21)])
        ratios = "".join(f"{np.median(own / other):7.2f}" for other in others)
        print(f"{name:16} copy at {np.median(others[0]):3.0f} GB/s; over it, and over numpy: {ratios}")


def convolution() -> None:
    table = {"shapes": str(HOME / "config/shapes/deepbench_conv.csv"), "where": {"set": "inference_device"}}
    rows = measured([{"workload": "conv2d", "libraries": ["opencl", "clblast", "torch"], **table}])
    speeds = rows.pivot(index="case", columns="library", values="gflops")
    for peer in ["clblast", "torch"]:
        ratios = speeds["opencl"] / speeds[peer]
        print(f"opencl over {peer}: geometric mean {np.exp(np.log(ratios).mean()):.2f}, least {ratios.min():.2f}")


def by_hand() -> list[tuple[str, object, object]]:
    """Calls written as each library's manual shows, on the adapter's own buffers."""
    import torch
    from scipy.sparse import csr_array
    from torch.nn import functional

    def lstm(x, *_):
        layer = torch.nn.LSTM(200, 300).eval()
        return lambda: layer(x)

    def sparse(b, *parts):
        a = csr_array(parts[:3], (900, 1100))
        return lambda: a @ b

    conv = WORKLOADS["conv2d"](n=2, c=48, h=30, w=30, k=80, filter_h=3, filter_w=3, pad_h=1, pad_w=1)
    matrix, linear = {"rows": 300, "columns": 700}, WORKLOADS["fully_connected"](batch=24, features=700, outputs=900)
    return [
        ("torch", conv, lambda x, w, y: lambda: functional.conv2d(x, w, padding=1)),
        ("torch", linear, lambda x, w, y: lambda: functional.linear(x, w)),
        ("torch", WORKLOADS["softmax"](**matrix), lambda x, y: lambda: x.softmax(1)),
        ("torch", WORKLOADS["relu"](**matrix), lambda x, y: lambda: x.relu()),
        ("torch", WORKLOADS["layer_norm"](**matrix), lambda x, s, b, y: lambda: functional.layer_norm(x, (700,), s, b)),
        ("torch", WORKLOADS["rnn"](batch=8, timesteps=20, features=200, hidden=300), lstm),
        ("numpy", linear, lambda x, w, y: lambda: np.dot(x, w.T, out=y)),
        ("numpy", WORKLOADS["add_n"](**matrix), lambda a, b, c, d, y: lambda: a + b + c + d),
        ("numpy", WORKLOADS["row_sum"](**matrix), lambda x, y: lambda: np.add.reduce(x, 1, out=y)),
        ("numpy", WORKLOADS["sparse_gemm"](m=900, n=6, k=1100), sparse),
        *((name, case, None) for name in ["onnxruntime", "openvino"] for case in [conv, WORKLOADS["relu"](**matrix)]),
    ]


def plain_run(library: str, adapter, case, buffers):
    """A runtime's usual call, on the model that the adapter builds."""
    graph, inputs, _ = build_layer(case.family or case.workload, case, *buffers)
    if library == "openvino":
        model = adapter.core.compile_model(adapter.core.read_model(graph), "CPU")
        return lambda: model(inputs, share_inputs=True, share_outputs=True)
    import onnxruntime

    session = onnxruntime.InferenceSession(graph, adapter.options)
    return lambda: session.run(None, inputs)


def adapters() -> None:
    """Time adapters and hand-written calls, interleaved on one thread. `bias.py` covers the timing loop itself."""
    os.environ.update(NO_TELEMETRY)
    for library, case, idiom in by_hand():
        adapter = load_adapter(library, {}, Target("cpu", 1))
        arrays = [np.empty(operand.shape, operand.dtype) for operand in [*case.inputs, case.output]]
        case.fill(arrays[:-1], np.random.default_rng(1))
        buffers = list(map(adapter.allocate, arrays))
        for buffer, array in zip(buffers, arrays, strict=True):
            adapter.upload(buffer, array)
        adapter.begin(case)
        ours = getattr(adapter, case.family or case.workload)(case, *buffers)
        calls = [ours.call if isinstance(ours, Returning) else ours]
        calls.append(idiom(*buffers) if idiom else plain_run(library, adapter, case, buffers))
        times = np.array([[timeit.timeit(call, number=10) for call in calls] for _ in range(40)])
        print(
            f"{library:12}{case.workload:18}adapter's time over the hand-written: {np.median(np.divide(*times.T)):.3f}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parts = {part.__name__: part for part in [bandwidth, convolution, adapters]}
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
