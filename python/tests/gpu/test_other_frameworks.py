"""Numba, CuPy, cuda.core and PyTorch's extensions on a GPU."""

SOURCE = """#include <gprint/gprint.cuh>
extern "C" __global__ void hello(int n) { GPRINTLN("hello {}", n); }
"""


def test_numba(run):
    code = """\
import os, gprint, numpy as np
np.row_stack = np.vstack  # numba-cuda 0.30 needs it, and NumPy 2.5 lacks it.
from numba import cuda
@cuda.jit(cache=True)
def hello(x):
    i = cuda.grid(1)
    if i < len(x):
        print("50% at", i, x[i], (i > 0, 2))
x = cuda.to_device(np.float32([0.5, -2]))
hello[1, 32](x)
cuda.synchronize()
if os.environ["ROUTED"]:
    with gprint.capture() as log:
        hello[1, 1024](x)
        hello[1, 1, cuda.stream()](x)
    print("<" + log.text + ">", log.sites[0].line, log.sites[0].names, flush=True)
    hello[1, 1](x)
    cuda.synchronize()
    print("host", flush=True)
"""
    first, second = "50% at 0 0.500000 (False, 2)\n", "50% at 1 -2.000000 (True, 2)\n"
    names = ["i", "x[i]", "(i > 0, 2).0", "(i > 0, 2).1"]
    for _ in range(2):
        assert f"<{first}{second}{first}> 8 {names}\n{first}host\n" in run(code, ROUTED="1")[0]
        assert run(code, ROUTED="")[0] == first + second


def test_cupy(run):
    code = f"""import gprint, cupy
gprint.install(prefix=True)
hello = cupy.RawKernel({SOURCE!r}, "hello")
hello((1,), (1,), (1,))
cupy.cuda.Device().synchronize()
print(cupy.arange(3).sum())
with cupy.cuda.Stream(non_blocking=True) as stream:
    hello((1,), (1,), (2,))
    stream.begin_capture()
    hello((1,), (1,), (3,))
    graph = stream.end_capture()
    graph.launch()
    graph.launch()
"""
    line = "hello.cu:2 block 0 thread 0: hello {}\n".format
    for _ in ("compiled", "cached"):
        assert run(code)[0] == line(1) + "3\n" + line(2) + line(3) + line(3)


def test_cuda_core(run):
    stdout, stderr = run(f"""import gprint, numpy as np
from cuda.core import Device, LaunchConfig, Program, ProgramOptions, launch
gprint.install()
device, config = Device(), LaunchConfig(grid=1, block=1)
program = Program({SOURCE!r}, "c++", ProgramOptions(arch=f"sm_{{device.arch}}"))
hello = program.compile("cubin").get_kernel("hello")
device.set_current()
stream = device.create_stream()
launch(stream, config, hello, np.int32(1))
stream.sync()
print("host")
builder = device.create_graph_builder().begin_building()
launch(builder, config, hello, np.int32(2))
graph = builder.end_building().complete()
graph.launch(stream)
graph.launch(stream)
stream.sync()
""")
    assert (stdout, stderr) == ("hello 1\nhost\nhello 2\nhello 2\n", "")


def test_load_inline(run):
    launcher = "void greet(int n, long stream) { hello<<<1, 1, 0, (cudaStream_t)stream>>>(n); }"
    stdout, _ = run(f"""import gprint, torch, torch.utils.cpp_extension as extensions, ctypes
gprint.install()
source = {SOURCE + 'extern "C" ' + launcher!r}
path = extensions.load_inline("hello", "", source, is_python_module=False, no_implicit_headers=True)
stream = lambda: ctypes.c_long(torch.cuda.current_stream().cuda_stream)
greet = ctypes.PyDLL(path).greet
with gprint.capture() as log:
    greet(1, stream())
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        greet(2, stream())
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        greet(3, stream())
    graph.replay()
print(repr(log.text))
graph.replay()
""")
    assert stdout == "'hello 1\\nhello 2\\nhello 3\\n'\nhello 3\n"


def test_any_ptx(run):
    source = r"""#include <stdio.h>
extern "C" __global__ void all(int n) {
  n *= printf(n ? "%d|%.*s|%.1s|%c|%*d|%%\n" : "plain\n", -n, 2, "text", "text", 'c', 3, 4) == 7;
  if (n) printf("%lld %u %.3e %p %hhx %s\n", -(1LL << 40), ~0u, 2.5, (void*)16, 257, "é");
}"""
    (run.folder / "all.cu").write_text(source)
    stdout, _ = run("""import gprint, subprocess, numpy as np
from cuda.core import Device, LaunchConfig, ObjectCode, launch
subprocess.run("nvcc -ptx -lineinfo -arch=sm_75 all.cu".split(), check=True)
Device().set_current()
routed = gprint._native.route(open("all.ptx").read()).encode()
def greet(n):
    kernel = ObjectCode.from_ptx(routed).get_kernel("all")
    launch(Device().default_stream, LaunchConfig(grid=1, block=1), kernel, np.int32(n))
    Device().sync()
greet(0)  # CUDA's own printf crashes on `%.*s`.
with gprint.capture() as log:
    greet(1)
print("<" + log.text + ">", [site.line for site in log.sites])
""")
    text = "-1|te|t|c|  4|%\n-1099511627776 4294967295 2.500e+00 0x10 1 é\n"
    assert f"<{text}> [3, 4]\n" in stdout
    assert "plain\n" in stdout, "the module that was not attached is silent"
