"""The workloads on PyTorch. A function that can write into the output does; the others return their results."""

from functools import cached_property, partial
from typing import Any

import torch
from torch.nn import functional

from gridmark.adapter import Call, Returning, Unsupported
from gridmark.libraries.torch_models import TorchModels
from gridmark.libraries.torch_ranks import Ranks
from gridmark.workloads import Case
from gridmark.workloads.collectives import AllReduce
from gridmark.workloads.convolution import Convolution
from gridmark.workloads.dtypes import Array
from gridmark.workloads.elementwise import Dropout, Minimum, Split
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.images import BatchNorm, Lrn, Pool
from gridmark.workloads.products import Attention, FullyConnected
from gridmark.workloads.recurrent import Rnn
from gridmark.workloads.reductions import LayerNorm
from gridmark.workloads.sparse import SparseGemm


class Torch(TorchModels):
    reduced: Any = None  # the buffer of the all-reduce in hand

    def upload(self, buffer: Any, array: Array) -> None:
        if buffer is self.reduced:
            self._ranks.restart(buffer)
        super().upload(buffer, array)

    def gemm(self, case: Gemm, a: Any, b: Any, c: Any) -> Call:
        case, a, b = case.row_major(a, b)
        a, b, c = (each[0] if case.batch == 1 else each for each in case.matrices(a, b, c))
        if case.dtype == "int8":
            is_refused = self.device.type == "cuda" and (case.m <= 16 or case.n % 8 or case.k % 8)
            if case.batch > 1 or is_refused:
                raise Unsupported("PyTorch multiplies int8 without a batch, and on a GPU only in multiples of 8")
            return partial(torch._int_mm, a, b, out=c)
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
        if case.dtype == "int8":
            raise Unsupported("PyTorch's int8 convolution rounds its result to 8 bits")
        first, second, out = map(case.view, (first, second, out))
        extras, no_extras = case.each("extra"), (0,) * len(case.axes)
        settings = (*map(case.each, ["stride", "pad", "dilation"]), case.is_transposed)
        settings += (extras if case.is_transposed else no_extras, case.groups)
        # A convolution pads both ends alike, so more at the end is a step of its own, as with padding="same".
        padding = [] if case.is_transposed or extras == no_extras else [x for each in extras[::-1] for x in (0, each)]
        padded = partial(functional.pad, pad=padding)
        if case.phase == "forward":
            if padding:
                return Returning(lambda: torch.convolution(padded(first), second, None, *settings))
            return Returning(partial(torch.convolution, first, second, None, *settings))

        backward = torch.ops.aten.convolution_backward.default
        if case.phase == "backward_weights":
            x = padded if padding else torch.as_tensor
            return Returning(lambda: backward(second, x(first), out, None, *settings, (False, True, False))[1])
        call = partial(backward, first, padded(out) if padding else out, second, None, *settings, (True, False, False))
        return Returning((lambda: call()[0][*map(slice, out.shape)]) if padding else call)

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
        alpha = case.ALPHA * case.terms  # it takes the mean of the squares
        return Returning(partial(functional.local_response_norm, case.view(x), case.terms, alpha, case.BETA))

    def attention(self, case: Attention, q: Any, k: Any, v: Any, y: Any) -> Returning:
        q, k, v = (each.unflatten(0, (case.batch, case.heads)) for each in (q, k, v))
        return Returning(partial(functional.scaled_dot_product_attention, q, k, v, is_causal=case.causal))

    def rnn(self, case: Rnn, x: Any, weights: Any, recurrent: Any, bias: Any, *rest: Any) -> Returning:
        kinds = {"vanilla": partial(torch.nn.RNN, nonlinearity="relu"), "lstm": torch.nn.LSTM, "gru": torch.nn.GRU}
        layer = kinds[case.cell](case.features, case.hidden, bidirectional=case.bidirectional, device="meta")
        layer = layer.to(x.dtype).to_empty(device=self.device).train(case.phase == "backward")
        for direction, own in enumerate(layer.all_weights):
            for parameter, values in zip(own, [weights, recurrent, bias, 0 * bias], strict=True):
                parameter.copy_(values[direction])
        layer.flatten_parameters()
        if case.phase == "forward":
            return Returning(partial(layer, x))
        with torch.enable_grad():
            y, _ = layer(x := x.clone().requires_grad_())
        wanted = [x, *(each for own in layer.all_weights for each in own[:3])]
        return Returning(partial(torch.autograd.grad, y, wanted, rest[0], retain_graph=True))

    def all_reduce(self, case: AllReduce, y: Any) -> Call:
        self._ranks.start(case.ranks, case.size)
        self.reduced = y
        return partial(torch.distributed.all_reduce, y)

    def relu(self, case: Case, x: Any, y: Any) -> Call:
        return partial(torch.clamp_min, x, 0, out=y)  # which is how it computes relu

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

    def matmul_sum(self, case: Case, a: Any, b: Any, c: Any, d: Any, y: Any) -> Call:
        return lambda: torch.mm(a, b, out=y).addmm_(c, d)

    def sine_model(self, case: Case, a: Any, b: Any, c: Any, d: Any, p: Any, q: Any, y: Any) -> Call:
        first, second = torch.empty_like(y), torch.empty_like(y)

        def call() -> None:
            torch.addmm(c, a, torch.add(b, p, out=first), out=second).sin_()
            torch.mm(a, torch.add(d, q, out=first), out=y).cos_().addmm_(second, a, alpha=-1)

        return call

    @cached_property
    def _ranks(self) -> Ranks:
        return Ranks(self.device)
