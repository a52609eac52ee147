"""gridmark's own OpenCL kernels, and the choice of path and sizes for a case."""
