# Shapes that libraries are seldom tuned for.
baseline: openblas
benchmarks:
  - workload: gemm
    libraries: [openblas, mkl, onednn, torch, cublas, clblast, opencl]
    shapes:
      # Next to powers of two (edge tiles are almost empty) and exactly on them (rows conflict in the caches)
      - {m: 127, n: 127, k: 127}
      - {m: 128, n: 128, k: 128}
      - {m: 129, n: 129, k: 129}
      - {m: 511, n: 511, k: 511}
      - {m: 512, n: 512, k: 512}
      - {m: 513, n: 513, k: 513}
      - {m: 1023, n: 1023, k: 1023}
      - {m: 1024, n: 1024, k: 1024}
      - {m: 1025, n: 1025, k: 1025}
      # Skinny in each dimension, then in two
      - {m: [1, 7, 33], n: 2048, k: 2048}
      - {m: 2048, n: [1, 7, 33], k: 2048}
      - {m: 2048, n: 2048, k: [1, 7, 33]}
      - {m: 16, n: 16, k: 100000}
      - {m: 100000, n: 16, k: 16}
      # Transposes, and many small products
      - {m: 1000, n: 777, k: 1291, a_t: [false, true], b_t: [false, true]}
      - {m: 2048, n: [1, 7], k: 2048, a_t: true}
      - {m: 17, n: 17, k: 17, batch: 1000}
