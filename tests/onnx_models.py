"""Tiny ONNX files, written in ONNX's own text format."""

import numpy as np


def save(path, text, seed=0, apart=False, opset=21, **weights):
    """A tuple among `weights` is the shape of seeded ones. With `apart`, they go into a file of their own."""
    import onnx

    imports = f'<ir_version: 10, opset_import: ["" : {opset}, "com.microsoft" : 1, "local" : 1]>'
    model, rng = onnx.parser.parse_model(f"{imports} mine {text}"), np.random.default_rng(seed)
    for name, value in weights.items():
        array = rng.normal(0, 0.3, value).astype("f") if isinstance(value, tuple) else np.asarray(value)
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".data").unlink(missing_ok=True)
    onnx.save(model, path, save_as_external_data=apart, location=path.with_suffix(".data").name)
    return path


def save_embedder(path, seed=0, last="Tanh", first="N"):
    """It has two inputs, one of them whole numbers; a free dimension besides the batch; and its weights apart."""
    text = f"""(int64[{first}, sequence] "word ids:0", float[{first}, sequence, 16] extra)
        => (float[{first}, sequence, 16] y)
        {{ rows = Gather(table, "word ids:0") sum = Add(rows, extra) z = MatMul(sum, w) y = {last}(z) }}"""
    return save(path, text, seed, apart=True, table=(300, 16), w=(16, 16))


def save_dense(path, seed=0):
    return save(path, "(float[N, 64] x) => (float[N, 32] y) { z = MatMul(x, w) y = Tanh(z) }", seed, w=(64, 32))


def save_lstm(path):
    text = """(float[steps, N, 8] x, int32[N] lengths) => (float[steps, 1, N, 4] y)
        { y = LSTM <hidden_size = 4> (x, w, r, , lengths) }"""
    return save(path, text, w=(1, 16, 8), r=(1, 16, 4))


def save_branching(path):
    """As a voice detector does, it works only at one sample rate."""
    text = """(float[N, 64] x, int64 rate) => (float[N, 64] y) {
        usual = Constant <value = int64 {16000}> ()
        is_usual = Equal(rate, usual)
        y = If(is_usual) <
            then_branch = work () => (float[N, 64] a) { a = MatMul(x, w) },
            else_branch = idle () => (float[N, 64] b) { b = Identity(x) }>
    }"""
    return save(path, text, w=(64, 64))
