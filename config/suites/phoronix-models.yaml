# The classifiers of the Phoronix Test Suite's machine-learning tests, from torchvision and timm.
settings:
  batch: [1]
  dtype: [float32]
  models:
    - alexnet
    - densenet121
    - efficientnet_b0
    - googlenet
    - inception_resnet_v2
    - inception_v3
    - inception_v4
    - mnasnet1_0
    - mobilenetv1_100
    - mobilenet_v2
    - mobilenet_v3_large
    - regnet_y_400mf
    - resnet18
    - resnet50
    - resnetv2_50
    - shufflenet_v2_x1_0
    - squeezenet1_0
    - squeezenet1_1
    - vgg16
baseline: onnxruntime
benchmarks:
  - workload: model
    libraries: [torch, onnxruntime, openvino, ncnn, ncnn-vulkan, mnn, litert, opencv, tinygrad]
    model: $models
    batch: $batch
    dtype: $dtype
  - {workload: model, libraries: [onnxruntime, openvino, litert], model: mobilenetv1_100, batch: $batch, dtype: int8}
