"""Write AlexNet or GoogLeNet as a Caffe network with a batch of 10, and run `caffe time` on it. For Python 3.6."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

# The widths of each inception module's six convolutions; None is a pooling layer.
INCEPTIONS = [
    (64, 96, 128, 16, 32, 32),
    (128, 128, 192, 32, 96, 64),
    None,
    (192, 96, 208, 16, 48, 64),
    (160, 112, 224, 24, 64, 64),
    (128, 128, 256, 24, 64, 64),
    (112, 144, 288, 32, 64, 64),
    (256, 160, 320, 32, 128, 128),
    None,
    (256, 160, 320, 32, 128, 128),
    (384, 192, 384, 48, 128, 128),
]
WEIGHTS = 'weight_filler { type: "xavier" }'
layers = []


def layer(kind: str, settings: str, *bottoms: str) -> str:
    name = f"layer{len(layers)}"
    inputs = " ".join(f'bottom: "{bottom}"' for bottom in bottoms)
    layers.append(f'layer {{ name: "{name}" type: "{kind}" {inputs} top: "{name}" {settings} }}')
    return name


def images(side: int) -> str:
    shape = f"shape {{ dim: 10 dim: 3 dim: {side} dim: {side} }}"
    return layer("DummyData", f'dummy_data_param {{ {shape} data_filler {{ type: "constant" value: 0.5 }} }}')


def conv(x: str, width: int, side: int, stride: int = 1, groups: int = 1) -> str:
    settings = (
        f"num_output: {width} kernel_size: {side} stride: {stride} pad: {side // 2 * (side < 11)} group: {groups}"
    )
    return layer("ReLU", "", layer("Convolution", f"convolution_param {{ {settings} {WEIGHTS} }}", x))


def pool(x: str, settings: str = "pool: MAX kernel_size: 3 stride: 2") -> str:
    return layer("Pooling", f"pooling_param {{ {settings} }}", x)


def lrn(x: str) -> str:
    return layer("LRN", "lrn_param { local_size: 5 alpha: 0.0001 beta: 0.75 }", x)


def dense(x: str, width: int) -> str:
    return layer("InnerProduct", f"inner_product_param {{ num_output: {width} {WEIGHTS} }}", x)


def alexnet() -> str:
    x = pool(lrn(conv(pool(lrn(conv(images(227), 96, 11, 4))), 256, 5, groups=2)))
    x = pool(conv(conv(conv(x, 384, 3), 384, 3, groups=2), 256, 3, groups=2))
    return layer("ReLU", "", dense(layer("ReLU", "", dense(x, 4096)), 4096))


def googlenet() -> str:
    x = pool(lrn(conv(conv(lrn(pool(conv(images(224), 64, 7, 2))), 64, 1), 192, 3)))
    for widths in INCEPTIONS:
        if widths is None:
            x = pool(x)
            continue
        a, b, c, d, e, f = widths
        pooled = conv(pool(x, "pool: MAX kernel_size: 3 stride: 1 pad: 1"), f, 1)
        x = layer("Concat", "", conv(x, a, 1), conv(conv(x, b, 1), c, 3), conv(conv(x, d, 1), e, 5), pooled)
    return pool(x, "pool: AVE kernel_size: 7")


def caffe(*arguments: str) -> int:
    """Run Caffe. conda-forge's build links to OpenCV 4.2 but installs a later version, so symlink the old names.

    That is safe because `caffe time` never calls OpenCV.
    """
    for part in ["core", "imgcodecs", "imgproc"]:
        Path(folder.name, f"libopencv_{part}.so.4.2").symlink_to(Path(sys.prefix, f"lib/libopencv_{part}.so"))
    return subprocess.call(["caffe", *arguments], env={**os.environ, "LD_LIBRARY_PATH": folder.name})


if __name__ == "__main__":
    folder = tempfile.TemporaryDirectory()
    model, iterations = sys.argv[1:]
    layer("Softmax", "", dense({"alexnet": alexnet, "googlenet": googlenet}[model](), 1000))
    description = Path(folder.name, "net.prototxt")
    description.write_text("\n".join(layers))
    sys.exit(caffe("time", "-model", str(description), "-iterations", iterations))
