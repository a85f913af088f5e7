"""A PyTorch extension that is templated on `scalar_t` prints, saves and asserts on its tensors.

The argument is the prefix in which gprint is installed.
"""

import sys
import tempfile
from pathlib import Path

try:
    import numpy as np
    import torch
    from torch.utils.cpp_extension import load_inline
except ImportError:
    print("skipped: PyTorch is not installed")
    sys.exit(77)

CUDA = r"""
#include <c10/util/BFloat16.h>
#include <c10/util/Float8_e4m3fn.h>
#include <c10/util/Float8_e5m2.h>
#include <c10/util/Half.h>
#include <gprint/gprint.cuh>

template <class scalar_t>
__global__ void show(const scalar_t* x, bool fails) {
  GPRINTLN("{} {:.3f}", x[0], x[1]);
  GPRINTF("%g\n", x[2]);
  GDISP(gprint::row_major(x, 2, 2));
  GSAVE("x", gprint::row_major(x, 2, 2));
  if (fails) GASSERT_EQ(x[0], x[1], "in {}", gprint::span(x, 4));
}

std::string lines_of(int type, uintptr_t x, uintptr_t stream, std::string folder, bool fails) {
  std::string text;
  gprint::Logger logger(gprint::Options().set("save_dir", folder).on_line(
      [&](std::string_view line) { text += line; }));
  const auto run = [&](auto zero) {
    const auto* data = reinterpret_cast<const decltype(zero)*>(x);
    show<<<1, 1, 0, cudaStream_t(stream)>>>(data, fails);
    logger.sync(cudaStream_t(stream));
    logger.save(folder + "/host.npy", gprint::row_major(data, 2, 2));
  };
  try {
    if (type == 0) run(float{});
    if (type == 1) run(c10::Half{});
    if (type == 2) run(c10::BFloat16{});
    if (type == 3) run(c10::Float8_e4m3fn{});
    if (type == 4) run(c10::Float8_e5m2{});
  } catch (const gprint::Error& error) {
    return error.what();
  }
  return text;
}
"""
CPP = """
#include <pybind11/pybind11.h>
std::string lines_of(int type, uintptr_t x, uintptr_t stream, std::string folder, bool fails);
"""
TYPES = [torch.float32, torch.half, torch.bfloat16, torch.float8_e4m3fn, torch.float8_e5m2]
VALUES = [[1.5, -0.25], [96.0, 0.0]]
LINES = "1.5 -0.250\n96\n    1.5000   -0.2500\n   96.0000         0\n"
REPORT = "failed: in [1.5, -0.25, 96, 0]\n  left: 1.5\n right: -0.25"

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


def lines_of(index: int, folder: str, fails: bool) -> str:
    x = torch.tensor(VALUES, device="cuda").to(TYPES[index])
    stream = torch.cuda.current_stream().cuda_stream
    return extension.lines_of(index, x.data_ptr(), stream, folder, fails)


for index, dtype in enumerate(TYPES):
    with tempfile.TemporaryDirectory() as folder, torch.cuda.stream(torch.cuda.Stream()):
        lines = lines_of(index, folder, False)
        assert lines.startswith(LINES), (dtype, lines)
        saved = [np.load(path).tolist() for path in Path(folder).iterdir()]
        assert saved == [VALUES, VALUES], (dtype, saved)

# A failed assert ends the CUDA context, so there is one. A second argument picks its type.
with tempfile.TemporaryDirectory() as folder:
    report = lines_of(int((sys.argv[2:] or ["1"])[0]), folder, True)
    assert REPORT in report, report
