"""The frameworks' real compilers, as far as they go without a GPU."""

import json
import re
import subprocess

import pytest

from gprint._native import route

TRITON = """\
import triton, triton.language as tl
@triton.jit
def helper(tile):
    tl.device_print("bits", tile, hex=True)
@triton.jit
def kernel(x, n):
    tile = tl.load(x + tl.arange(0, 8)[:, None] * 32 + tl.arange(0, 32)[None, :])
    if n > 0:
        tl.device_print('100%d {"t"}',
                        tile)
    else:
        tl.device_print('100%d {"t"}', tl.sum(tile, 1).to(tl.int8))
    helper(tile)
    print("both", x, n)
    print("text")
    tl.device_assert(tile > 0, "too {small}")
def compiled(**options):
    source = triton.compiler.ASTSource(kernel, {"x": "*bf16", "n": "u64"})
    target = triton.backends.compiler.GPUTarget("cuda", 90, 32)
    return triton.compile(source, target, {"debug": True, "sanitize_overflow": False} | options)
"""


def texts(ptx, name):
    arrays = re.findall(name + r"\w*\[\d+\] = \{([^}]*)\}", ptx)
    return [bytes(map(int, array.split(","))) for array in arrays]


def test_tritons_prints_get_their_lines_shapes_and_types(run):
    ptx, _ = run(TRITON + "import gprint; gprint.install(); print(compiled().asm['ptx'])")
    formats = [text.decode().split("\0") for text in texts(ptx, "printfFormat")]
    notes = sorted(
        (json.loads(note) for _, note in formats), key=lambda it: (it["line"], it["names"])
    )
    found = [(it["line"], *it["tile"].values()) for it in notes]
    assert found == [
        (4, "bits", "bf16", [8, 32], True, 2, 4),
        (9, '100%d {"t"}', "bf16", [8, 32], False, 2, 4),
        (12, '100%d {"t"}', "i8", [8], False, 1, 4),
        (14, "both.0", "pointer", [], False, 1, 4),
        (14, "both.1", "u64", [], False, 1, 4),
        (15, "text", None, [], False, 1, 4),
    ]
    assert len(texts(ptx, "gprint_site")) == 7
    assert b"assertion `too {{small}}` failed" in texts(ptx, "gprint_site")[-1]
    plain, _ = run(TRITON + "print(compiled().asm['ptx'])")
    assert sorted(text.encode() for text, _ in formats) == sorted(texts(plain, "printfFormat"))


def test_a_print_in_a_reductions_function_is_no_tile(run):
    reducing = """\
@triton.jit
def add(a, b):
    print("%s", a)
    return a + b
@triton.jit
def helper(tile):
    print("sums", tl.reduce(tile, 1, add))
"""
    ptx, _ = run(
        TRITON + reducing + "import gprint; gprint.install(); print(compiled().asm['ptx'])"
    )
    formats = dict(text.decode().split("\0") for text in texts(ptx, "printfFormat"))
    assert "tile" not in json.loads(formats["pid (%u, %u, %u) idx () %%s: %f\n"])
    assert json.loads(formats["pid (%u, %u, %u) idx (%1u) sums: %f\n"])["tile"]["shape"] == [8]


def test_tritons_cache_keeps_routed_kernels_apart(run):
    report = "print(b'GPRINT_HANDLE' in compiled().asm['cubin'])"
    installing = "import gprint; gprint.install()\n"
    for prelude, expected in 2 * [("", "False\n"), (installing, "True\n")]:
        assert run(prelude + TRITON + report) == (expected, "")


def test_frameworks_are_not_imported_and_an_unknown_version_is_left_alone(run):
    stdout, stderr = run(
        "import sys, gprint\n"
        "import triton; triton.__version__ = '3.60.0'\n"
        "gprint.install()\n"
        "print({'numba', 'cupy', 'cuda', 'torch'} & set(sys.modules))\n"
        + TRITON
        + "print(b'GPRINT' in compiled().asm['cubin'])"
    )
    assert stdout == "set()\nFalse\n"
    assert "doesn't know the hooks of triton 3.60.0" in stderr


@pytest.mark.parametrize("debug", [False, True])
def test_numbas_prints_are_routed_and_survive_the_linker(run, debug):
    run(f"""\
        import gprint; gprint.install()
        from numba import cuda, float32
        from numba.cuda import compiler
        def kernel(x):
            print("50% of", x + 1, (x, x > 0))
            print()
        options = dict(debug={debug}, opt=not {debug})
        library = compiler._compile_pyfunc_with_fixup(kernel, (float32,), cc=(9, 0), **options)[0]
        library._lto = not {debug}
        open("kernel.cubin", "wb").write(library.get_cubin((9, 0)).code)
    """)
    cubin = (run.folder / "kernel.cubin").read_bytes()
    assert cubin.count(b"\xd5gprint\x8a") == 2
    assert b"GPRINT_HANDLE" in cubin
    assert re.search(rb"script\.py..50%% of %f \(%f, %s\)\n....x \+ 1", cubin, re.DOTALL)


SOURCE = r"""
#include <assert.h>
#include <stdio.h>
__global__ void kernel(const char* unknown, int n) {
  printf(n ? "%d %.*s %c\n" : "%5d %.*s%c %%\n", n, 2, "text", 'c');
  printf("%lld %f %p\n", 1LL, 2.0, unknown);
  printf(unknown, n);
  assert(n < 3);
}
"""


@pytest.mark.parametrize("flag", ["-lineinfo", "-G", "-rdc=true"])
def test_nvccs_ptx_is_routed(tmp_path, flag):
    (tmp_path / "a.cu").write_text(SOURCE)
    subprocess.run(["nvcc", "-ptx", "-arch=sm_75", flag, "a.cu"], cwd=tmp_path, check=True)
    routed = route((tmp_path / "a.ptx").read_text())
    # Under -G an assert goes through a function of CUDA's, and so stays CUDA's.
    assert len(texts(routed, "gprint_site")) == (3 if flag == "-G" else 4)
    assert route(routed) is None
    (tmp_path / "routed.ptx").write_text(routed)
    subprocess.run(["ptxas", "-arch=sm_90", "routed.ptx"], cwd=tmp_path, check=True)


def test_what_is_not_ptx_or_has_no_call_is_left_alone():
    assert route("") is None
    assert route(".address_size 64 .entry k() { ret; }") is None


def test_cupy_and_cuda_core_find_the_headers(run):
    source = '#include <gprint/gprint.cuh>\nextern "C" __global__ void scale() { GWARN("{}", 1); }'
    stdout, _ = run(f"""
        import gprint; gprint.install()
        import cuda.core, cupy.cuda.compiler
        program = cuda.core.Program({source!r}, "c++", cuda.core.ProgramOptions(arch="sm_90"))
        print(b"GPRINT_HANDLE" in program.compile("cubin").code)
        cupy.cuda.compiler._get_arch = lambda: "90"
        cupy.cuda.compiler._get_arch_for_options_for_nvrtc = lambda _: ("-arch=sm_90", "cubin")
        compile = cupy.cuda.compiler._compile_module_with_cache
        print(len(compile({source!r}, ("--std=c++17",), to_ltoir=True)) > 0)
    """)
    assert stdout == "True\nTrue\n"
