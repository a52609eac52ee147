# The machine-learning tests of the Phoronix Test Suite that are not in the suites `phoronix-models` and `onednn`.
# Run all three with `--config suite=phoronix-ml,phoronix-models,onednn`.
benchmarks:
  - {workload: svm, libraries: &fits [scikit-learn, mlpack], samples: 10000, features: 300, boundary: [rbf, linear]}
  - {workload: ica, libraries: *fits, samples: 1000, features: 2}  # mlpack's algorithm is far slower
  - {workload: ica, libraries: [scikit-learn], samples: 30000, features: 100}
  - {workload: qda, libraries: [scikit-learn], samples: 20000, features: 500}
  - {workload: ridge, libraries: *fits, samples: 10000, features: 2000}
  - workload: routine
    libraries: [numpy, cupy]
    routine: [arc_distance, correlation, gray_scott, harris, log_sum_exp, low_pass, normalise, pairwise, quantiles,
              rosenbrock, running_mean, solve]
  - {workload: denoise, libraries: [rnnoise]}

  - {workload: model, libraries: [torch], phase: training, shapes: [{model: p1b2, batch: 60}, {model: p3b1, batch: 10}, {model: p3b2, batch: 100}]}
  - {workload: model, libraries: [torch, onnxruntime, openvino], model: lc0-10x128, batch: [1, 64]}
  - {workload: model, libraries: [litert, onnxruntime], model: nasnet-mobile}
  - {workload: model, libraries: [ncnn, ncnn-vulkan, onnxruntime, openvino, opencv], model: [blazeface, squeezenet-ssd, yolov4-tiny]}
  - {workload: model, libraries: [openvino], model: blazeface, dtype: [float16, bfloat16]}
  - {workload: model, libraries: [torch, onnxruntime, openvino], model: dssd}

  - {workload: command, libraries: [caffe], test: Caffe, placeholders: {model: [alexnet, googlenet]}}
  - {workload: command, libraries: [plaidml], test: PlaidML, placeholders: {model: [resnet50, vgg16]}}
  - {workload: command, libraries: [r], test: R}
  - {workload: command, libraries: [tnn], test: TNN, placeholders: {model: [densenet, mobilenet_v2, shufflenet_v2, squeezenet_v1.1]}}
  - {workload: command, libraries: [lc0], test: lc0}
  - {workload: command, libraries: [deepspeech], test: DeepSpeech}
  - workload: command
    libraries: [benchdnn]
    test: benchdnn
    shapes:
      - placeholders: {driver: conv, problems: shapes_auto}
      - placeholders: {driver: [deconv, ip], problems: [shapes_1d, shapes_3d]}
      - placeholders: {driver: matmul, problems: shapes_transformer}
      - placeholders: {driver: rnn, problems: [perf_rnn_training, perf_rnn_inference_lb]}
