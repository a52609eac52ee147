"""Times one image at a time through a Keras application with random weights, on PlaidML. For Python 3.7."""

import sys
import time

import numpy as np
from keras import applications

CALLS = 3

if __name__ == "__main__":
    network = {"resnet50": applications.ResNet50, "vgg16": applications.VGG16}[sys.argv[1]](weights=None)
    image = np.random.RandomState(0).standard_normal((1, 224, 224, 3)).astype(np.float32)
    network.predict(image)  # the first call compiles, so it is not timed
    start = time.perf_counter()
    for _ in range(CALLS):
        network.predict(image)
    print(f"{CALLS / (time.perf_counter() - start):.5f} images per second")
