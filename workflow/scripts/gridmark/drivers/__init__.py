"""CUDA, HIP, NVML, OpenCL, Vulkan, ONNX and shared libraries: what adapters and device discovery call."""
