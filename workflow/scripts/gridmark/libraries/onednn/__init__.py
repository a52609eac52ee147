"""The workloads as oneDNN's primitives. Reorders into oneDNN's layouts are timed, except those of constant weights."""

import ctypes
from ctypes import c_float, c_int, c_int64

import numpy as np

from gridmark.adapter import Adapter, Call, Description, Target, Unsupported
from gridmark.drivers import shared_libraries
from gridmark.libraries import ONEDNN, Facts, Look
from gridmark.libraries.onednn.primitives import DATA_TYPES, DESTINATION, SOURCE, Primitives, Tensor, dimensions
from gridmark.workloads import Case
from gridmark.workloads.convolution import Convolution
from gridmark.workloads.dtypes import Array, decoded
from gridmark.workloads.elementwise import Minimum
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.images import BatchNorm, Lrn, Pool
from gridmark.workloads.language_layers import RMS_EPSILON
from gridmark.workloads.recurrent import Rnn
from gridmark.workloads.reductions import LayerNorm

FACTS = Facts(variables=ONEDNN, options={"path": ()}, look=Look("wine", "triangle-down"))


# The values of oneDNN's enumerations.
WEIGHTS, RECURRENT, BIAS, MEAN, VARIANCE, SCALE, SHIFT, GRADIENT_OF = 33, 34, 41, 49, 50, 51, 52, 128
SECOND_SOURCE = 2
TRAINING, INFERENCE = 64, 96
GIVEN_STATISTICS, SCALE_ONLY, SCALE_AND_SHIFT, WITHOUT_MEAN = 1, 2, 6, 0x20
ALGORITHMS = {
    **{"convolution": 0x3, "deconvolution": 0xA, "max_pool": 0x1FF, "average_pool": 0x2FF, "lrn": 0xAFF},
    **{"relu": 0x20, "tanh": 0x21, "linear": 0x26, "sigmoid": 0x29, "gelu": 0x31, "softmax": 0x30000},
    **{"clip": 0x2E, "power": 0x30, "swish": 0x2C, "add": 0x1FFF0, "multiply": 0x1FFF1, "sum": 0x2FFF4},
}
ONE_WAY, BOTH_WAYS = 1, 3
# The dnnl_cpu_isa_t bits that each dtype needs. Without them, oneDNN would convert it to float32.
NEEDED_INSTRUCTIONS = {"float32": 0, "int8": 0, "bfloat16": 0xE7, "float16": 0x1EF}


class OneDnn(Adapter):
    computes_with_numpy = False

    def __init__(self, target: Target, path: str | None = None) -> None:
        super().__init__(target)
        self.library = shared_libraries.load(path or shared_libraries.find("dnnl", "install onednn from conda-forge"))
        self.instructions = self.library.dnnl_get_effective_cpu_isa()
        self.dtypes = [name for name, mask in NEEDED_INSTRUCTIONS.items() if self.instructions & mask == mask]
        self.api = Primitives(self.library)

    def describe(self) -> Description:
        library = self.library
        library.dnnl_version.restype = ctypes.POINTER(c_int * 3)  # the struct starts with major, minor, patch
        return Description(
            version=".".join(map(str, library.dnnl_version().contents)),
            kernel=shared_libraries.text_from(library.dnnl_cpu_isa2str, self.instructions),
            threads=library.omp_get_max_threads() if hasattr(library, "omp_get_max_threads") else None,
        )

    def begin(self, case: Case) -> None:
        self.api.close()
        self.api = Primitives(self.library)

    def gemm(self, case: Gemm, a: Array, b: Array, c: Array) -> Call:
        case, a, b = case.row_major(a, b)
        a, b, c = (matrix[0] if case.batch == 1 else matrix for matrix in case.matrices(a, b, c))
        attributes, after = (self.api.create(kind, f"{kind}_create") for kind in ["primitive_attr", "post_ops"])
        if case.alpha != 1:
            self.api.call("post_ops_append_eltwise", after, ALGORITHMS["linear"], c_float(case.alpha), c_float(0))
        if case.beta:
            self.api.call("post_ops_append_sum", after, c_float(case.beta), 0, 0)
        self.api.call("primitive_attr_set_post_ops", attributes, after)
        return self._matmul(a, Tensor(b), c, attributes)

    def fully_connected(self, case: Case, x: Array, weights: Array, y: Array) -> Call:
        return self._matmul(x, Tensor(weights.T, is_free=True, is_constant=True), y, None)

    def convolution(self, case: Convolution, first: Array, second: Array, out: Array) -> Call:
        image, weights, feature_map = case.by_role(*map(case.view, (_unsigned(first), second, out)))
        weights = weights.reshape(case.groups, -1, *weights.shape[1:], copy=False)
        weights = weights.swapaxes(1, 2) if case.is_transposed else weights
        x, y = (Tensor(array, is_free=case.layout == "nchw") for array in (image, feature_map))
        x, y = (y, x) if case.is_transposed else (x, y)
        w = Tensor(weights if case.groups > 1 else weights[0], is_free=True, is_constant=case.phase == "forward")

        _, _, strides, dilations, before, after = zip(*case.axes, strict=True)
        after = np.subtract(after, case.each("extra")).tolist() if case.is_transposed else after
        window = list(map(dimensions, [strides, [dilation - 1 for dilation in dilations], before, after]))
        kind = "deconvolution" if case.is_transposed else "convolution"
        purpose = INFERENCE if case.phase == "forward" else TRAINING
        forward = self.api.descriptor(f"{kind}_forward", purpose, ALGORITHMS[kind], x, w, None, y, *window, None)
        if case.phase == "forward":
            return self._optimised(forward, {SOURCE: x, WEIGHTS: w}, {DESTINATION: y})
        tensors = [x, w, y] if case.phase == "backward_data" else [x, w, None, y]
        descriptor = self.api.descriptor(f"{kind}_{case.phase}", ALGORITHMS[kind], *tensors, *window, forward, None)
        if case.phase == "backward_data":
            return self._optimised(descriptor, {GRADIENT_OF + DESTINATION: y, WEIGHTS: w}, {GRADIENT_OF + SOURCE: x})
        return self._optimised(descriptor, {GRADIENT_OF + DESTINATION: y, SOURCE: x}, {GRADIENT_OF + WEIGHTS: w})

    def rnn(self, case: Rnn, x: Array, weights: Array, recurrent: Array, bias: Array, *rest: Array) -> Call:
        if case.phase != "forward":
            raise Unsupported("only oneDNN's forward pass is measured; PyTorch uses its backward pass for LSTM")
        gates = [1, 0, 2] if case.cell == "gru" else range(case.gates)
        by_gate = (
            array.reshape(1, case.directions, case.gates, case.hidden, -1)[:, :, gates]
            for array in (weights, recurrent, bias)
        )
        *matrices, biases = (np.ascontiguousarray(np.moveaxis(array, -1, 2)) for array in by_gate)
        # The linear-before-reset GRU takes a fourth bias, which is zero here.
        extra_biases = 1 if case.cell == "gru" else 0
        self._bias = np.pad(_single(biases[:, :, 0]), [(0, 0), (0, 0), (0, extra_biases), (0, 0)])
        w, r = (Tensor(matrix, is_free=True, is_constant=True) for matrix in matrices)
        source, b, y, way = Tensor(x), Tensor(self._bias), Tensor(rest[0]), BOTH_WAYS if case.bidirectional else ONE_WAY
        cells: dict[str, list[object]] = {
            "vanilla": ["vanilla_rnn", ALGORITHMS["relu"], way, source, None, w, r, b, y, None, 0, *[c_float(0)] * 2],
            "lstm": ["lstm", way, source, None, None, w, r, None, None, b, y, None, None, 0],
            "gru": ["lbr_gru", way, source, None, w, r, b, y, None, 0],
        }
        kind, *arguments = cells[case.cell]
        descriptor = self.api.descriptor(f"{kind}_forward", INFERENCE, *arguments, None)
        return self.api.runner(descriptor, {SOURCE: source, WEIGHTS: w, RECURRENT: r, BIAS: b}, {DESTINATION: y})

    def relu(self, case: Case, x: Array, y: Array) -> Call:
        return self._layer("eltwise", ALGORITHMS[case.workload], x, y, c_float(0), c_float(0))

    sigmoid = tanh = gelu = relu

    def minimum(self, case: Minimum, x: Array, y: Array) -> Call:
        return self._layer("eltwise", ALGORITHMS["clip"], x, y, c_float(-np.inf), c_float(case.LIMIT))

    def cube(self, case: Case, x: Array, y: Array) -> Call:
        return self._layer("eltwise", ALGORITHMS["power"], x, y, c_float(1), c_float(3))

    def bias_add(self, case: Case, x: Array, bias: Array, y: Array) -> Call:
        return self._binary("add", x, bias.reshape(1, -1), y)

    def swiglu(self, case: Case, gate: Array, up: Array, y: Array) -> Call:
        swish = self._layer("eltwise", ALGORITHMS["swish"], gate, y, c_float(1), c_float(0))
        return shared_libraries.in_turn([swish, self._binary("multiply", y, up, y)])

    def sum(self, case: Case, x: Array, y: Array) -> Call:
        if x.size == y.size:
            raise Unsupported("oneDNN does not reduce an axis of one element")
        sums = Tensor(y.reshape((-1, 1) if case.workload == "row_sum" else (1, -1)))
        descriptor = self.api.descriptor("reduction", ALGORITHMS["sum"], Tensor(x), sums, c_float(0), c_float(0), None)
        return self.api.runner(descriptor, {SOURCE: Tensor(x)}, {DESTINATION: sums})

    row_sum = bias_add_grad = sum

    def softmax(self, case: Case, x: Array, y: Array) -> Call:
        return self._layer("softmax", ALGORITHMS["softmax"], x, y, 1)

    def pool(self, case: Pool, x: Array, y: Array) -> Call:
        _, taps, strides, _, before, after = zip(*case.axes, strict=True)
        window = map(dimensions, [strides, taps, (0, 0), before, after])
        return self._layer("pooling", ALGORITHMS[case.workload], case.view(x), case.view(y), *window)

    def lrn(self, case: Lrn, x: Array, y: Array) -> Call:
        settings = map(c_float, [case.ALPHA * case.terms, case.BETA, 1])  # oneDNN divides alpha by the window
        return self._layer("lrn", ALGORITHMS["lrn"], case.view(x), case.view(y), c_int64(case.terms), *settings)

    def batch_norm(self, case: BatchNorm, x: Array, *rest: Array) -> Call:
        *constants, y = rest
        settings = (c_float(case.EPSILON), GIVEN_STATISTICS | SCALE_AND_SHIFT)
        return self._normalisation("batch", case.view(x), constants, case.view(y), *settings)

    def layer_norm(self, case: LayerNorm, x: Array, scale: Array, shift: Array, y: Array) -> Call:
        return self._normalisation("layer", x, [scale, shift], y, None, c_float(case.EPSILON), SCALE_AND_SHIFT)

    def rms_norm(self, case: Case, x: Array, weight: Array, y: Array) -> Call:
        """The second version of the descriptor takes the weights in the case's dtype."""
        settings = (None, DATA_TYPES[weight.dtype.name], c_float(RMS_EPSILON), SCALE_ONLY | WITHOUT_MEAN, None)
        kind = "layer_normalization_forward"
        descriptor = self.api.descriptor(kind, INFERENCE, Tensor(x), Tensor(y), *settings, version="_v2")
        return self.api.runner(descriptor, {SOURCE: Tensor(x), SCALE: Tensor(weight)}, {DESTINATION: Tensor(y)})

    def _binary(self, algorithm: str, first: Array, second: Array, y: Array) -> Call:
        inputs = {SOURCE: Tensor(first), SECOND_SOURCE: Tensor(second)}
        descriptor = self.api.descriptor("binary", ALGORITHMS[algorithm], *inputs.values(), Tensor(y), None)
        return self.api.runner(descriptor, inputs, {DESTINATION: Tensor(y)})

    def _matmul(self, a: Array, b: Tensor, c: Array, attributes: object) -> Call:
        source, destination = Tensor(_unsigned(a)), Tensor(c)
        descriptor = self.api.descriptor("matmul", source, b, None, destination, attributes)
        return self._optimised(descriptor, {SOURCE: source, WEIGHTS: b}, {DESTINATION: destination})

    def _optimised(self, descriptor: ctypes.c_void_p, inputs: dict[int, Tensor], outputs: dict[int, Tensor]) -> Call:
        if self.api.implementation(descriptor).startswith("ref"):
            raise Unsupported("oneDNN has only its reference loop for this case")
        return self.api.runner(descriptor, inputs, outputs)

    def _layer(self, kind: str, algorithm: int, x: Array, y: Array, *settings: object) -> Call:
        descriptor = self.api.descriptor(f"{kind}_forward", INFERENCE, algorithm, Tensor(x), Tensor(y), *settings, None)
        return self.api.runner(descriptor, {SOURCE: Tensor(x)}, {DESTINATION: Tensor(y)})

    def _normalisation(self, kind: str, x: Array, constants: list[Array], y: Array, *settings: object) -> Call:
        descriptor = self.api.descriptor(
            f"{kind}_normalization_forward", INFERENCE, Tensor(x), Tensor(y), *settings, None
        )
        self._constants = [Tensor(_single(constant)) for constant in constants]
        inputs = dict(zip([SOURCE, SCALE, SHIFT, MEAN, VARIANCE], [Tensor(x), *self._constants], strict=False))
        return self.api.runner(descriptor, inputs, {DESTINATION: Tensor(y)})


def _unsigned(array: Array) -> Array:
    """View int8 as uint8, since CPUs multiply unsigned bytes by signed ones. A case's first input is valid as both."""
    return array.view(np.uint8) if array.dtype == np.int8 else array


def _single(array: Array) -> Array:
    """Convert to float32, in which oneDNN takes biases and statistics whatever the dtype."""
    return decoded(array).astype(np.float32)
