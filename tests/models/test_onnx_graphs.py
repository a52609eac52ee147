"""What is read from an ONNX file before it is measured."""

import random

import numpy as np
import pytest

from gridmark.models.onnx_inputs import Declared, settle_shapes
from onnx_models import save, save_branching, save_lstm

X = "(float[N, 8] x, int64[1] k) => (float[] y)"
BODY = "body = step (int64 i, bool go, float[] a) => (bool more, float[] b)"


@pytest.fixture
def inspect(tmp_path):
    from gridmark.prepare.converters.onnx_file import inspect

    def inspected(model, arrays=None, **weights):
        path = model(tmp_path / "m.onnx") if callable(model) else save(tmp_path / "m.onnx", model, **weights)
        if arrays:
            np.savez(tmp_path / "s.npz", **arrays)
        return inspect(str(path), str(tmp_path / "s.npz") if arrays else "")

    return inspected


@pytest.mark.parametrize(
    ("model", "needed"),
    [
        (save_lstm, {"lengths"}),
        (save_branching, {"rate"}),
        (f"{X} {{ y, at = TopK(x, k) }}", {"k"}),
        (f"{X} {{ twice = Add(k, k) y = Tile(x, twice) }}", {"k"}),
        (f"{X} {{ y = local.Cut(x, k) }} <domain: \"local\", opset_import: [\"\" : 21]> "
         "Cut (a, n) => (b) { b = Slice(a, n, n) }", {"k"}),
        (f"{X} {{ y = com.microsoft.Unheard(x, k) }}", {"k"}),
        (f"{X} {{ y = NonMaxSuppression(x, x) }}", {"x"}),
        (f"{X} {{ at = NonZero(x) kept = GatherND(x, at) y = MatMul(kept, w) }}", {"x"}),
        (f"{X} {{ y = Loop(k, , x) <{BODY} {{ more = Identity(go) b = Relu(a) }}> }}", {"k"}),
        (f"{X} {{ y = Loop(w, , x) <{BODY} {{ b = Relu(a) more = Less(b, w) }}> }}", {"x"}),
        (f"{X} {{ y = Loop(w, , w) <{BODY} {{ more = Less(a, w) b = Add(a, x) }}> }}", {"x"}),
        # These only look as if they did.
        (f"{X} {{ y = Loop(w, , x) <{BODY} {{ more = Identity(go) b = Slice(a, i, i) }}> }}", set()),
        (f"{X} {{ shape = Shape(x) y = Reshape(x, shape) }}", set()),
        (f"{X} {{ y = Gather(x, k) }}", set()),
        (f"{X} {{ z = MatMul(x, w) y = NonZero(z) }}", set()),
    ],
)  # fmt: skip
def test_exactly_the_inputs_that_steer_the_work_are_asked_for(inspect, model, needed):
    assert set(inspect(model, w=(8, 8))["needed"]) == needed


@pytest.mark.parametrize(
    ("body", "weights", "precision"),
    [
        ("y = MatMul(x, w)", "float32", "float32"),
        ("d = Cast <to = 11> (x) y = MatMul(d, w)", "float64", "float64"),
        ("h = Cast <to = 10> (x) y = MatMul(h, w)", "float16", "float16"),
        ("h = Cast <to = 16> (x) y = Relu(h)", "float32", "bfloat16"),
        ("q, s, z = DynamicQuantizeLinear(x) y = MatMulInteger(q, w, z)", "int8", "int8"),
        ("v = DequantizeLinear(w, scale) y = MatMul(x, v)", "int8", "int8"),
        ("v = DequantizeLinear(w, scale) y = MatMul(x, v)", "int16", "int16"),
        ("v = DequantizeLinear(w, scale) y = MatMul(x, v)", "int4", "int4"),
        ("v = DequantizeLinear(w, scale) y = MatMul(x, v)", "float8_e4m3fn", "float8"),
        ("q = QuantizeLinear(w, scale) v = DequantizeLinear(q, scale) y = MatMul(x, v)", "float32", "int8"),
        ("v = Cast <to = 1> (w) y = MatMul(x, v)", "int8", "int8"),
        ("y = com.microsoft.MatMulNBits <bits = 4> (x, w, scale)", "uint8", "int4"),
        ("v = DequantizeLinear(k, scale) y = MatMul(v, w)", "float32", "float32"),
    ],
)
def test_a_file_is_known_by_its_narrowest_precision(inspect, body, weights, precision):
    import ml_dtypes

    w = np.ones((8, 256), getattr(ml_dtypes, weights, weights))
    assert inspect(f"{X} {{ {body} }}", w=w, scale=np.float32(1))["precision"] == precision


@pytest.mark.parametrize(
    ("arrays", "problem"),
    [
        ({"rate": 16000}, None),
        ({"rate": [16000.0], "x": np.ones((2, 64))}, None),
        ({"rat": 16000}, "in s.npz: unknown input 'rat'; the nearest is 'rate'"),
        ({"rate": 0.5}, "do not fit its input's type, int64"),
        ({"rate": 1, "x": np.full((1, 64), 1e300)}, "do not fit its input's type, float32"),
        ({"rate": "16k"}, "not real numbers"),
        ({"rate": np.array(None)}, "in s.npz: Object arrays"),
        ({"rate": 1, "x": np.ones(64)}, "has the shape [64], but its input has ['N', 64]"),
    ],
)
def test_given_arrays_are_fitted_to_their_inputs_or_refused(inspect, arrays, problem):
    found = inspect(save_branching, arrays)
    assert problem in found["problem"] if problem else found["needed"] == {}


def settled(*inputs, batch=1, fixed=1, **lengths):
    declared = [Declared(f"x{at}", shape, 0, given) for at, (shape, given) in enumerate(inputs)]
    shapes = settle_shapes(declared, lengths, batch, fixed)
    return shapes.batch, *shapes.by_input.values()


def test_the_batch_is_where_the_file_has_it_and_as_large_as_is_given():
    assert settled((["seq", "batch", 8], None), (["batch"], None), batch=4, seq=9) == (4, [9, 4, 8], [4])
    assert settled(([None, None], [3, 512]), ([2, "N"], None)) == (3, [3, 512], [2, 3])
    assert settled((["batch_size", 8], None), batch_size=5) == (5, [5, 8])
    assert settled((["rows", 8], None), rows=5) == (1, [5, 8])
    assert settled(([2, 8], None), fixed=2) == (2, [2, 8])
    for inputs, options, message in [
        ([(["seq_len", 1, 8], None)], {}, "dimensions: {seq_len: 64}"),
        ([([1, None], None)], {}, "give it in `inputs`"),
        ([(["N", "t"], [2, 5])], {"t": 6}, "'t' is 6 in `dimensions`, but 5 in the array 'x0'"),
        ([(["N", "t"], [2, 5]), (["N", "t"], [2, 4])], {}, "5 in the array 'x0', but 4"),
        ([(["N", 8], [2, 8])], {"batch": 3}, "2 items, which do not make a batch of 3"),
    ]:
        with pytest.raises(ValueError) as raised:
            settled(*inputs, **options)
        assert message in str(raised.value)


def test_settling_a_settled_case_changes_nothing():
    """A job plans again what the run has planned."""
    rng, count = random.Random(0), 0
    for _ in range(2000):
        shapes = [rng.choices(["N", "rows", "seq", None, 1, 2], k=rng.randrange(3)) for _ in range(2)]
        given = [[size if isinstance(size, int) else rng.choice([1, 2]) for size in shape] for shape in shapes]
        inputs = [(shape, rng.choice([None, sizes])) for shape, sizes in zip(shapes, given, strict=True)]
        try:
            first = settled(*inputs, batch=rng.choice([1, 2, 4]))
        except ValueError:
            continue
        count += 1
        assert settled(*inputs, batch=first[0]) == first
    assert count > 500
