"""Triton's kernels on a GPU."""

import re

import pytest

PRELUDE = "import gprint, numpy as np, pandas as pd, torch, triton, triton.language as tl\n"

ATTENTION = """
@triton.jit
def attention(q, k, v, out, N: tl.constexpr, M: tl.constexpr, D: tl.constexpr):
    rows, d = tl.program_id(0) * M + tl.arange(0, M), tl.arange(0, D)
    queries = tl.load(q + rows[:, None] * D + d[None, :])
    total = tl.zeros([M, D], tl.float32)
    for start in range(0, N, 128):
        columns = start + tl.arange(0, 128)
        qk = tl.dot(queries, tl.load(k + columns[None, :] * D + d[:, None]))
        tl.device_print("qk", qk)
        weights = tl.exp(qk * 0.01).to(tl.float16)
        total += tl.dot(weights, tl.load(v + columns[:, None] * D + d[None, :]))
    tl.store(out + rows[:, None] * D + d[None, :], total)
torch.manual_seed(0)
q, k, v = torch.randint(-3, 4, (3, 512, 64), device="cuda").half()
out = torch.empty(512, 64, device="cuda")
"""


@pytest.mark.parametrize(("rows", "warps"), [(16, 4), (128, 8)])
def test_an_attention_kernels_tiles_are_exact_and_a_nan_is_traced(run, rows, warps):
    stdout, _ = run(f"""{PRELUDE}{ATTENTION}
launch = lambda: attention[(512 // {rows},)](q, k, v, out, 512, {rows}, 64, num_warps={warps})
with gprint.capture() as log:
    launch()
scores = (q.double() @ k.double().T).float()
tiles = scores.reshape(-1, {rows}, 4, 128).transpose(1, 2).reshape(-1, {rows}, 128)
np.testing.assert_array_equal(log.arrays["qk"], tiles.cpu().numpy(), strict=True)
expected = (scores * 0.01).exp().half().float() @ v.float()
torch.testing.assert_close(out, expected, atol=0.1, rtol=0.01)
with gprint.capture(focus="block=3") as log:
    launch()
np.testing.assert_array_equal(log.arrays["qk"], tiles[12:16].cpu().numpy())
q[300, 5], k[:, 5], k[77, 5] = float("inf"), 1, 0
with gprint.capture() as log:
    launch()
frame = pd.DataFrame.from_arrow(log.table("script.py:11"))
print(frame[frame.arg_qk.isna()][["block_x", "index_0", "index_1"]].values.tolist(), log.losses)
""")
    assert stdout == f"[[{300 // rows}, {300 % rows}, 77]] []\n"


def test_every_type_keeps_its_values(run):
    run(f"""{PRELUDE}
@triton.jit
def show(x, N: tl.constexpr):
    tl.device_print("x", tl.load(x + tl.arange(0, N)).reshape(2, 2, N // 4))
torch.manual_seed(0)
floats = "float16 bfloat16 float32 float64 float8_e4m3fn float8_e5m2"
for name in ("bool uint8 int8 int16 int32 int64 " + floats).split():
    kind = getattr(torch, name)
    x = torch.randint(0, 2 if name == "bool" else 256, (1024,), dtype=torch.uint8).view(kind).cuda()
    with gprint.capture() as log:
        show[(1,)](x, len(x))
    expected = x.float() if name == "bfloat16" or "float8" in name else x
    np.testing.assert_array_equal(
        log.arrays["x"], expected.cpu().numpy().reshape(1, 2, 2, -1), name, strict=True)
""")


STEPS = """
@triton.jit(noinline=True)
def helper(n):
    tl.device_print("helper", n)
@triton.jit
def steps(n):
    for step in range(n):
        tl.device_print("step", step, 0.1)
        tl.device_print("row", tl.arange(0, 2) + step)
        helper(step)
    tl.device_print("bits", n, hex=True)
    print("100%d done")
"""


def test_a_scalar_shows_once_and_in_order_on_streams_and_in_graphs(run):
    stdout, stderr = run(f"""{PRELUDE}gprint.install(){STEPS}
x = torch.zeros(1, device="cuda")
steps[(1,)](2)
x.item()
print("host")
with torch.cuda.stream(torch.cuda.Stream()):
    steps[(1,)](2)
    x.item()
print("host")
with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
    steps[(1,)](2)
graph.replay()
torch.cuda.synchronize()
print("host")
graph.replay()
""")
    step = (
        "[script.py:9 block 0] step.0 = {0}\n[script.py:9 block 0] step.1 = 0.1\n"
        "[script.py:10 block 0] row =\n   {0}   {1}\n[script.py:5 block 0] helper = {0}\n"
    )
    end = "[script.py:12 block 0] bits = 0x00000002\n[script.py:13 block 0] 100%d done\n"
    once = step.format(0, 1) + step.format(1, 2) + end
    shown = stdout.replace(f"{run.folder}/", "")
    assert (shown, stderr) == ("host\n".join([once] * 4), "")


def test_a_kernel_that_ran_before_is_captured_and_a_cut_tile_is_a_loss(run):
    stdout, stderr = run(f"""{PRELUDE}{STEPS}
steps[(1,)](0)
torch.cuda.synchronize()
with gprint.capture() as log:
    steps[(100,)](50)
print("counts", [site.records for site in log.sites], log.losses)
with gprint.capture(limit=5, sites="script.py:10") as log:
    steps[(1,)](2)
print("causes", sorted(loss.cause for loss in log.losses), log.sites)
""")
    assert "counts [5000, 5000, 5000, 5000, 100, 100] []" in stdout
    assert "causes ['limit', 'tile_cut'] []" in stdout
    assert "LossWarning" in stderr


def test_a_print_in_a_reductions_function_is_each_threads_own(run):
    stdout, _ = run(f"""{PRELUDE}
@triton.jit
def add(a, b):
    tl.device_print("100%s", a + b)
    return a + b
@triton.jit
def total(x):
    values = tl.load(x + tl.arange(0, 256))
    tl.device_print("sum", tl.reduce(values, 0, add))
    tl.device_print("scan", tl.associative_scan(values, 0, add))
with gprint.capture() as log:
    total[(1,)](torch.ones(256, dtype=torch.int32, device="cuda"))
np.testing.assert_array_equal(log.arrays["scan"], [np.arange(1, 257)])
print(log.text.count("] sum = 256"), "idx () 100%s: 256" in log.text, log.losses)
""")
    assert stdout == "1 True []\n"


def test_a_failed_assert_is_reported_though_pytorch_raises_first(run):
    stdout, stderr = run(
        f"""{PRELUDE}gprint.install()
@triton.jit(debug=True)
def checked(x):
    values = tl.load(x + tl.arange(0, 256))
    tl.device_print("values", values)
    tl.device_assert(values != 7, "not seven")
x = torch.arange(256, device="cuda")
checked[(1,)](x)
x.cpu()
""",
        status=1,
    )
    assert "script.py:6 block 0] values =" in stdout
    assert "255" in stdout
    assert re.search(r"(?s)script\.py:7[^\n]*assertion `not seven` failed.*Traceback", stderr)
    assert "device-side assert" in stderr


def test_torch_compile_and_its_caches(run):
    code = f"""{PRELUDE}import os
if os.environ["ROUTED"]:
    gprint.install()
@triton.jit
def double(x):
    values = tl.load(x + tl.arange(0, 4))
    tl.device_print("values", values)
    tl.store(x + tl.arange(0, 4), 2 * values)
@torch.compile(fullgraph=True)
def model(x, picks):
    y = x[picks] + 1
    double[(1,)](y)
    return y
x = torch.arange(4, device="cuda")
# torch.compile's other processes leave such functions behind.
bare = triton.jit(double.fn)
bare.fn = None
print(model(x, x.clone()).tolist(), flush=True)
if os.environ["ROUTED"] == "fails":
    model(x, x + 9).cpu()
"""
    routed = f"[{run.folder}/script.py:8 block 0] values =\n   1   2   3   4\n[2, 4, 6, 8]\n"
    assert run(code, ROUTED="1")[0] == routed
    assert "pid (0, 0, 0) idx (3) values: 4" in run(code, ROUTED="")[0]
    stdout, stderr = run(code, status=1, ROUTED="fails")
    assert stdout.startswith(routed)
    assert "gprint: a kernel failed an assertion" in stderr


def test_ctrl_c_ends_a_wait_for_a_kernel_and_loses_nothing(run):
    stdout, _ = run(f"""{PRELUDE}import os, threading, time
gprint.install()
@triton.jit
def slow(nanoseconds):
    print("begun")
    end = tl.extra.cuda.globaltimer() + nanoseconds
    while tl.extra.cuda.globaltimer() < end:
        pass
    print("ended")
slow[(1,)](3_000_000_000)
threading.Timer(0.5, os.kill, (os.getpid(), 2)).start()
try:
    gprint.sync()
except KeyboardInterrupt:
    print("interrupted")
gprint.sync()
""")
    assert [line.split()[-1] for line in stdout.splitlines()] == ["begun", "interrupted", "ended"]
