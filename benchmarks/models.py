"""Compare a model's latency in gridmark with benchmark_app's (OpenVINO) or a bare loop's (other runtimes)."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

from gridmark.config.study import DeviceRequest
from gridmark.machine.workers import NO_TELEMETRY
from gridmark.plan.devices import resolve
from gridmark.plan.variables import for_cpus

MODEL, TURNS, LOOP_S = "resnet34", 7, 1
LIBRARIES = ["torch", "onnxruntime", "openvino", "ncnn", "mnn", "litert", "opencv"]
THREADS = len(os.sched_getaffinity(0))


def file_of(form: str) -> str:
    return str(
        next(Path("results/.models").glob(f"*-{form}-*/model.*[!n]" if form == "ncnn" else f"*-{form}-*/model.*"))
    )


def bare_call(library: str):
    """Call the runtime as its manual shows, adding only the settings that keep it in float32."""
    x = np.random.default_rng(0).standard_normal((1, 3, 224, 224), np.float32)
    if library == "torch":
        import torch
        import torchvision

        net = torchvision.models.get_model(MODEL).eval()
        net.load_state_dict(torch.load(file_of("torch")))
        return torch.inference_mode()(lambda: net(torch.from_numpy(x)))
    if library == "onnxruntime":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = THREADS
        session = onnxruntime.InferenceSession(file_of("onnx"), options)
        return lambda: session.run(None, {"gridmark_input0": x})
    if library == "ncnn":
        import ncnn

        net = ncnn.Net()
        net.opt.num_threads, net.opt.use_fp16_storage, net.opt.use_bf16_storage = THREADS, False, False
        net.load_param(file_of("ncnn"))
        net.load_model(file_of("ncnn").replace(".param", ".bin"))

        def call():
            with net.create_extractor() as extractor:
                extractor.input("in0", ncnn.Mat(x[0]).clone())
                return extractor.extract("out0")

        return call
    if library == "mnn":
        import MNN

        runtime = MNN.nn.create_runtime_manager(({"backend": 0, "numThread": THREADS},))
        runtime.set_hint(3, 0)
        net = MNN.nn.load_module_from_file(file_of("mnn"), [], [], runtime_manager=runtime, shape_mutable=False)
        return lambda: net.forward(MNN.expr.const(x, x.shape, MNN.expr.NCHW)).read()
    if library == "litert":
        from ai_edge_litert.interpreter import Interpreter

        net = Interpreter(file_of("litert"), num_threads=THREADS)
        net.allocate_tensors()
        index = net.get_input_details()[0]["index"]
        return lambda: (net.set_tensor(index, x), net.invoke())
    import cv2

    net = cv2.dnn.readNetFromONNX(file_of("onnx"))
    return lambda: (net.setInput(x), net.forward())


def loop(library: str) -> float:
    call, times, end = bare_call(library), [], None
    while time.perf_counter() < (end := end or time.perf_counter() + LOOP_S):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return median(times[len(times) // 4 :])


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def theirs(library: str) -> float:
    if library != "openvino":
        return float(output_of(sys.executable, __file__, library).split()[-1])
    settings = ["-hint=latency", "-api=sync", "-infer_precision=f32", "-ip=f32", f"-t={LOOP_S}"]
    return (
        float(re.search(r"Median: +([\d.]+) ms", output_of("benchmark_app", "-m", file_of("onnx"), *settings))[1]) / 1e3
    )


def ours(library: str) -> float:
    case = json.dumps({"workload": "model", "model": MODEL})
    settings = [f"library={library}", "remeasure=all", "budget=0.3"]
    output = output_of(sys.executable, "-m", "gridmark", "measure", "--case", case, "--config", *settings)
    return float(re.search(rf"{library} .* threads? +([\d.]+) ms", output)[1]) / 1e3


if __name__ == "__main__" and sys.argv[1:]:
    print(loop(sys.argv[1]))
elif __name__ == "__main__":
    os.chdir(tempfile.mkdtemp(prefix="gridmark-benchmark-"))
    os.environ.update(for_cpus(resolve([DeviceRequest("cpu", "cpu", None, "")], False)[0].cpus) | NO_TELEMETRY)
    for library in LIBRARIES:
        ratios = sorted(ours(library) / theirs(library) for _ in range(TURNS))
        print(f"{library:12} {median(ratios):.3f}, from {ratios[0]:.3f} to {ratios[-1]:.3f}", flush=True)
