# yaml-language-server: $schema=schemas/config.json
# gridmark's config/README.md describes every key. `device` and `library` select what to measure;
# `devices` and `libraries` define new names.

suite: quick
device: cpu

# Measure only some of the suite's libraries.
# library: [openblas, opencl]

# A case is measured until its 95% interval is within `precision`, or until it has used `budget` seconds.
# A result that misses the precision is marked as noisy; a larger budget narrows its interval.
# precision: 5%
# budget: 0.4

# Seconds that a case may go without progress. It must exceed the longest single call.
# timeout: 120

# devices:
#   one-core: {hardware: cpu, threads: 1}
#   a100: {partition: gpu, gpus: 1, constraint: a100, threads: 8}   # with --profile profiles/slurm

# libraries:
#   my-blas: {adapter: cblas, path: build/libmyblas.so}
#   my-kernel: {adapter: kernels/mine.py}
#   zen: {adapter: cblas, vendor: openblas, variables: {OPENBLAS_CORETYPE: Zen}}
#   numpy-next: {adapter: numpy, environment: next}   # envs/next.yaml, or the folder of a venv
