"""A PyTorch extension logs. The argument is the prefix in which gprint is installed."""

import sys

try:
    import torch
    from torch.utils.cpp_extension import load_inline
except ImportError:
    print("skipped: PyTorch is not installed")
    sys.exit(77)

CUDA = r"""
#include <gprint/gprint.cuh>

__global__ void show(const float* x) { GPRINTLN("x[{}] = {}", threadIdx.x, x[threadIdx.x]); }

std::string lines_of(uintptr_t x, int n, uintptr_t stream) {
  static std::string text;
  static gprint::Logger logger(gprint::Options().on_line([](std::string_view line) { text += line; }));
  show<<<1, n, 0, cudaStream_t(stream)>>>(reinterpret_cast<const float*>(x));
  logger.sync(cudaStream_t(stream));
  return std::exchange(text, "");
}
"""
CPP = """
#include <pybind11/pybind11.h>
std::string lines_of(uintptr_t x, int n, uintptr_t stream);
"""

prefix: str = sys.argv[1]
extension = load_inline(
    "logs",
    CPP,
    CUDA,
    functions=["lines_of"],
    extra_include_paths=[f"{prefix}/include"],
    extra_ldflags=[f"-L{prefix}/lib", "-lgprint", f"-Wl,-rpath,{prefix}/lib"],
    no_implicit_headers=True,
    with_pytorch_error_handling=False,
)
for stream in [torch.cuda.current_stream(), torch.cuda.Stream()]:
    with torch.cuda.stream(stream):
        x = torch.tensor([0.5, -2.0], device="cuda")
        lines: str = extension.lines_of(x.data_ptr(), len(x), stream.cuda_stream)
    assert lines == "x[0] = 0.5\nx[1] = -2\n", lines
