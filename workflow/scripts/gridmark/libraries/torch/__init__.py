"""The workloads on PyTorch. A function that can write into the output does; the others return their results."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from gridmark.adapter import Adapter, Call, Consuming, Description, Returning, Stepping, Target, Unsupported
from gridmark.libraries import TORCH, Facts, Look
from gridmark.libraries.torch import devices, layers, models
from gridmark.libraries.torch.devices import as_tensor, native_dtypes, select_device, sweep_caches
from gridmark.libraries.torch.ranks import Ranks
from gridmark.workloads import Case
from gridmark.workloads.collectives import AllReduce
from gridmark.workloads.convolution import Convolution
from gridmark.workloads.dtypes import Array
from gridmark.workloads.elementwise import Dropout, Minimum, Split
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.images import BatchNorm, Lrn, Pool
from gridmark.workloads.language_layers import RMS_EPSILON
from gridmark.workloads.model import Model
from gridmark.workloads.products import Attention, FullyConnected
from gridmark.workloads.recurrent import Rnn
from gridmark.workloads.reductions import LayerNorm
from gridmark.workloads.sparse import SparseGemm

FACTS = Facts(
    variables=(*TORCH, "TORCHINDUCTOR_"),
    options={"compile": (True, False)},
    trains=True,
    models={"float32": "torch", "float16": "torch", "bfloat16": "torch"},
    look=Look("pink", "star"),
)


class Torch(Adapter):
    computes_with_numpy = False

    def __init__(self, target: Target, compile: bool = False) -> None:
        super().__init__(target)
        torch.set_num_threads(target.threads)
        torch.set_grad_enabled(False)
        self.compiles = compile
        self.device = select_device(target)
        self.dtypes = [*native_dtypes(self.device), "int32"]
        self.ranks = Ranks(self.device)
        self.reduced: Any = None  # the buffer of the current all-reduce
        if target.kind == "gpu":
            self.wait = torch.accelerator.synchronize
            self.evict_caches = partial(sweep_caches, self.device)
        torch.backends.cudnn.benchmark = True
        # Partial sums stay in float32, as on every other library.
        torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
        torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False

    def describe(self) -> Description:
        if self.device.type == "cpu":
            kernel = torch.backends.cpu.get_cpu_capability()
            return Description(torch.__version__, kernel, threads=torch.get_num_threads())
        runtime = None
        if self.device.type == "cuda":
            runtime = f"ROCm {torch.version.hip}" if torch.version.hip else f"CUDA {torch.version.cuda}"
        return Description(torch.__version__, self.device.type, runtime, kind="gpu")

    def begin(self, case: Case) -> None:
        # By default, cuDNN would compute float32 in TF32.
        for backend in (torch.backends.cuda.matmul, torch.backends.cudnn.conv, torch.backends.cudnn.rnn):
            backend.fp32_precision = "tf32" if case.dtype == "tf32" else "ieee"
        # Only these have so many kernels. Autograd cannot be captured once it has run in the default stream.
        self.may_capture = isinstance(case, Model | Rnn) and case.phase in ("inference", "forward")
        if isinstance(case, Model):
            self.load_network = models.loader(case)
        elif self.compiles:
            raise Unsupported("`compile` is for whole models")
        if self.compiles:
            torch.compiler.reset()  # it would otherwise reach its limit of recompilations, and run eagerly

    def allocate(self, like: Array) -> Any:
        return devices.guarded_tensor(like, self.device)

    def is_overrun(self, buffer: Any) -> bool:
        return devices.is_overrun(buffer)

    def as_graph(self, call: Call) -> Call | None:
        return devices.captured(call) if self.may_capture else None

    def pin(self, like: Array) -> Array:
        if self.device.type != "cuda":
            return super().pin(like)
        return np.asarray(torch.empty_like(as_tensor(like), pin_memory=True))

    def upload(self, buffer: Any, array: Array) -> None:
        if buffer is self.reduced:
            self.ranks.restart(buffer)
        buffer.copy_(as_tensor(array))

    def download(self, buffer: Any, array: Array) -> None:
        as_tensor(array).copy_(buffer.reshape(array.shape))

    def model(self, case: Model, *buffers: Any) -> Returning | Stepping:
        network, inputs, dtype = self.load_network().to(self.device), buffers[:-1], getattr(torch, case.dtype)
        if case.accumulates:
            return models.training(network, inputs, dtype, self.compiles, self.device)
        return models.inference(network, inputs, dtype, self.compiles)

    def gemm(self, case: Gemm, a: Any, b: Any, c: Any) -> Call:
        case, a, b = case.row_major(a, b)
        a, b, c = (matrix[0] if case.batch == 1 else matrix for matrix in case.matrices(a, b, c))
        if case.dtype == "int8":
            is_refused = self.device.type == "cuda" and (case.m <= 16 or case.n % 8 or case.k % 8)
            if case.batch > 1 or is_refused:
                raise Unsupported("PyTorch multiplies int8 without a batch, and on a GPU only in multiples of 8")
            return partial(torch._int_mm, a, b, out=c)
        if case.dtype == "float8":
            if case.batch > 1 or case.a_t or not case.b_t or case.n % 16 or case.k % 16:
                raise Unsupported("PyTorch multiplies float8 only with k contiguous, no batch, and multiples of 16")
            one = torch.ones((), device=self.device)
            return partial(torch._scaled_mm, a, b, one, one, out_dtype=c.dtype, out=c)
        if case.is_scaled:
            return partial(c.addmm_ if case.batch == 1 else c.baddbmm_, a, b, alpha=case.alpha, beta=case.beta)
        return partial(torch.mm if case.batch == 1 else torch.bmm, a, b, out=c)

    def copy(self, case: Case, source: Any, out: Any) -> Call:
        return partial(out.copy_, source)

    def launch(self, case: Case, source: Any, out: Any) -> Call:
        return partial(torch.mul, source, 1, out=out)  # a plain copy would start no kernel

    def transfer(self, case: Case, source: Any, out: Any) -> Call:
        return partial(torch.as_tensor(out).copy_, torch.as_tensor(source), non_blocking=True)

    def fully_connected(self, case: FullyConnected, x: Any, weights: Any, y: Any) -> Call:
        return self.gemm(case.gemm, x[None], weights[None], y[None])

    def sparse_gemm(self, case: SparseGemm, b: Any, *rest: Any) -> Call:
        *parts, c = rest
        a = parts[0] if case.storage == "dense" else torch.sparse_csr_tensor(*parts[::-1], (case.m, case.k))
        if case.n == 1:
            return partial(torch.mv, a, b[:, 0], out=c[:, 0])
        return partial(torch.mm, a, b, out=c)

    def convolution(self, case: Convolution, first: Any, second: Any, out: Any) -> Returning:
        return layers.convolution(case, first, second, out)

    def pool(self, case: Pool, x: Any, y: Any) -> Returning:
        function = functional.max_pool2d if case.workload == "max_pool" else functional.avg_pool2d
        _, taps, strides, _, pads, _ = zip(*case.axes, strict=True)
        return Returning(partial(function, case.view(x), taps, strides, pads))

    def batch_norm(self, case: BatchNorm, x: Any, scale: Any, shift: Any, mean: Any, variance: Any, y: Any) -> Call:
        outputs = (case.view(y), y.new_empty(0), y.new_empty(0))
        arguments = (case.view(x), scale, shift, mean, variance, False, 0, case.EPSILON)
        return partial(torch.native_batch_norm, *arguments, out=outputs)

    def lrn(self, case: Lrn, x: Any, y: Any) -> Returning:
        if case.dtype in ("float16", "bfloat16") and self.device.type == "cpu":
            raise Unsupported(f"PyTorch has no {case.dtype} LRN on the CPU")
        alpha = case.ALPHA * case.terms  # PyTorch divides alpha by the window
        return Returning(partial(functional.local_response_norm, case.view(x), case.terms, alpha, case.BETA))

    def attention(self, case: Attention, q: Any, k: Any, v: Any, y: Any) -> Returning:
        q, k, v = (tensor.unflatten(0, (case.batch, -1)) for tensor in (q, k, v))
        attend = functional.scaled_dot_product_attention
        return Returning(partial(attend, q, k, v, is_causal=case.causal, enable_gqa=case.group > 1))

    def rnn(self, case: Rnn, *buffers: Any) -> Returning | Consuming:
        return layers.rnn(case, *buffers)

    def all_reduce(self, case: AllReduce, y: Any) -> Call:
        self.ranks.start(case.ranks, case.size)
        self.reduced = y
        return partial(torch.distributed.all_reduce, y)

    def relu(self, case: Case, x: Any, y: Any) -> Call:
        return partial(torch.clamp_min, x, 0, out=y)  # torch.relu calls this, but has no `out`

    def sigmoid(self, case: Case, x: Any, y: Any) -> Call:
        return partial(torch.sigmoid, x, out=y)

    def tanh(self, case: Case, x: Any, y: Any) -> Call:
        return partial(torch.tanh, x, out=y)

    def gelu(self, case: Case, x: Any, y: Any) -> Call:
        return partial(functional.gelu, x, out=y)  # type: ignore[call-arg]

    def minimum(self, case: Minimum, x: Any, y: Any) -> Call:
        return partial(torch.clamp_max, x, case.LIMIT, out=y)

    def cube(self, case: Case, x: Any, y: Any) -> Call:
        return partial(torch.pow, x, 3, out=y)

    def bias_add(self, case: Case, x: Any, bias: Any, y: Any) -> Call:
        return partial(torch.add, x, bias, out=y)

    def add_n(self, case: Case, a: Any, b: Any, c: Any, d: Any, y: Any) -> Call:
        return lambda: torch.add(a, b, out=y).add_(c).add_(d)

    def sigmoid_product(self, case: Case, a: Any, b: Any, c: Any, p: Any, q: Any, y: Any) -> Call:
        mul, spare = torch.mul, torch.empty_like(y)
        return lambda: torch.addcmul(c, mul(a, p, out=y).sigmoid_(), mul(b, q, out=spare).sigmoid_(), out=y)

    def dropout(self, case: Dropout, x: Any, y: Any) -> Returning:
        return Returning(partial(torch.dropout, x, 1 - case.KEEP, True))

    def index(self, case: Case, x: Any, y: Any) -> Call:
        return lambda: y.copy_(x[0])

    def split(self, case: Split, x: Any, y: Any) -> Call:
        return partial(torch.split_copy, x, case.rows // case.PARTS, out=list(y))

    def sum(self, case: Case, x: Any, y: Any) -> Call:
        return partial(torch.sum, x, (0, 1), out=y[0])

    def row_sum(self, case: Case, x: Any, y: Any) -> Call:
        return partial(torch.sum, x, 1, out=y)

    def bias_add_grad(self, case: Case, x: Any, y: Any) -> Call:
        return partial(torch.sum, x, 0, out=y)

    def argmin(self, case: Case, x: Any, y: Any) -> Call:
        return partial(torch.argmin, x, 0, out=y)

    def softmax(self, case: Case, x: Any, y: Any) -> Call:
        return partial(torch.softmax, x, 1, out=y)

    def layer_norm(self, case: LayerNorm, x: Any, scale: Any, shift: Any, y: Any) -> Returning:
        return Returning(partial(torch.layer_norm, x, (case.columns,), scale, shift, case.EPSILON))

    def rms_norm(self, case: Case, x: Any, weight: Any, y: Any) -> Returning:
        return Returning(partial(functional.rms_norm, x, weight.shape, weight, RMS_EPSILON))

    def swiglu(self, case: Case, gate: Any, up: Any, y: Any) -> Call:
        silu = torch.ops.aten.silu.out
        return lambda: silu(gate, out=y).mul_(up)

    def rope(self, case: Case, x: Any, cos: Any, sin: Any, y: Any) -> Call:
        first, second = x.chunk(2, -1)
        y_first, y_second = y.chunk(2, -1)

        def call() -> None:
            torch.mul(first, cos, out=y_first).addcmul_(second, sin, value=-1)
            torch.mul(second, cos, out=y_second).addcmul_(first, sin)

        return call

    def matmul_sum(self, case: Case, a: Any, b: Any, c: Any, d: Any, y: Any) -> Call:
        return lambda: torch.mm(a, b, out=y).addmm_(c, d)

    def sine_model(self, case: Case, a: Any, b: Any, c: Any, d: Any, p: Any, q: Any, y: Any) -> Call:
        first, second = torch.empty_like(y), torch.empty_like(y)

        def call() -> None:
            torch.addmm(c, a, torch.add(b, p, out=first), out=second).sin_()
            torch.mm(a, torch.add(d, q, out=first), out=y).cos_().addmm_(second, a, alpha=-1)

        return call
