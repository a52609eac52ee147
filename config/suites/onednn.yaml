# The shapes of oneDNN's benchdnn that the Phoronix Test Suite runs. Phoronix sums their times; here each is a case.
settings: {dtype: [float32, bfloat16, int8], rnn_dtype: [float32, bfloat16]}
baseline: onednn
benchmarks:
  - workload: conv2d
    libraries: &all [onednn, torch, onnxruntime, openvino]
    dtype: $dtype
    shapes: [{n: [2, 9], c: 3, h: 300, w: 300, k: 64, filter_h: 3, filter_w: 3, pad_h: 1, pad_w: 1}]
  - workload: deconv1d
    libraries: *all
    dtype: $dtype
    shapes:
      - {n: 2, c: 8, k: 8, w: 5, filter_w: 3, pad_w: 3, dilation_w: 3}  # benchdnn crops this output further, to 2
      - {n: 256, c: 96, k: 3, w: 55, filter_w: 11, stride_w: 4}
      - {n: 256, c: 256, k: 96, w: 27, filter_w: 5, pad_w: 2, groups: 2}
      - {n: 256, c: 384, k: 256, w: 13, filter_w: 3, pad_w: 1}
      - {n: 96, c: 64, k: 3, w: 112, filter_w: 7, stride_w: 2, pad_w: 3, extra_w: 1}
      - {n: 1, c: 64, k: 3, w: 512, filter_w: 7, stride_w: 2, extra_w: 1}
      - {n: 50, c: 256, k: 512, w: 28, filter_w: 1, stride_w: 2, extra_w: 1}
  - workload: deconv3d
    libraries: *all
    dtype: $dtype
    shapes: [{c: 512, k: 256, d: 8, h: 9, w: 9, filter_d: 3, filter_h: 3, filter_w: 3}]
  - workload: fully_connected
    libraries: *all
    dtype: $dtype
    shapes:
      - {batch: 128, features: 512, outputs: 1024}
      - {batch: 64, features: 3584, outputs: 4096}
      - {batch: 32, features: [192, 2560], outputs: 1000}
      - {batch: 256, features: 640, outputs: 128}
      - {batch: 2, features: [1152, 64000], outputs: 1000}
      - {batch: 2, features: 16000, outputs: 128}
  - workload: gemm
    libraries: *all
    dtype: $dtype
    layout: row
    batch: [16, 2048]
    shapes: [{m: 40, n: 40, k: 64}, {m: 40, n: 64, k: 40}]
  # GNMT's decoder and encoder, then DeepSpeech 2. Training has a batch of 128, and here includes the backward pass.
  - workload: rnn
    libraries: *all
    dtype: $rnn_dtype
    shapes:
      - {batch: 640, timesteps: 1, features: [768, 1024], hidden: 512}
      - {batch: 128, timesteps: 1, features: [768, 1024], hidden: 512, phase: [forward, backward]}
  - &encoders
    workload: rnn
    libraries: *all
    dtype: $rnn_dtype
    batch: 64
    shapes:
      - {timesteps: [10, 20, 30, 40, 50, 60, 70, 101], features: 256, hidden: 256, bidirectional: true}
      - {timesteps: [10, 20, 30, 40, 50, 60, 70, 101], features: 512, hidden: 512}
      - {timesteps: [50, 100, 200], features: 1760, hidden: 1760, cell: [vanilla, gru]}
  - {<<: *encoders, batch: 128, phase: [forward, backward]}
