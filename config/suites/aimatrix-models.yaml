# AI Matrix's models at its batch sizes, which are meant for a GPU. On a small CPU this takes hours; try
# `--config phase=inference image_batch=1 text_batch=1`, and so on.
settings:
  phase: [inference, training]
  dtype: [float32]
  image_batch: [16, 32, 64]
  ssd_batch: [8, 16, 32]
  dssd_batch: [1, 2, 4]
  mask_batch: [2, 4, 8]
  pose_batch: [4, 8, 16]
  line_batch: [128, 256, 512]
  photo_batch: [4, 8, 16]
  ncf_batch: [128, 256, 512]
  interest_batch: [256, 512, 1024]
  wide_batch: [1024, 2048, 4096]
  text_batch: [64, 128, 256]
  speech_batch: [16, 32]
baseline: torch
benchmarks:
  - &all
    workload: model
    libraries: [torch, onnxruntime, openvino]
    phase: $phase
    dtype: $dtype
    model: [googlenet, resnet50, resnet152, densenet121, synnet]
    batch: $image_batch
  - {<<: *all, model: ssd300_vgg16, batch: $ssd_batch}
  - {<<: *all, model: dssd, batch: $dssd_batch}
  - {<<: *all, model: maskrcnn_resnet50_fpn, batch: $mask_batch}
  - {<<: *all, model: cpn, batch: $pose_batch}
  - {<<: *all, model: crnn, batch: $line_batch}
  # AI Matrix trains SegLink on small crops, and tests it on whole photographs.
  - {<<: *all, model: seglink, batch: $image_batch}
  - {<<: *all, model: seglink, phase: inference, dimensions: {height: 1280, width: 768}, batch: $photo_batch}
  - {<<: *all, model: ncf, batch: $ncf_batch}
  - {<<: *all, model: [din, dien], batch: $interest_batch}
  - {<<: *all, model: wide-and-deep, batch: $wide_batch}
  - {<<: *all, model: nmt, batch: $text_batch}
  - {<<: *all, model: deepspeech, batch: $speech_batch}
  - workload: model
    only_on: gpu
    libraries: [torch, onnxruntime, tensorrt]
    dtype: float16
    model: [googlenet, resnet50, resnet152, densenet121, squeezenet1_1]
    batch: $image_batch
