"""CUDA, HIP, NVML, OpenCL, Vulkan and shared libraries: what adapters and device discovery call."""
