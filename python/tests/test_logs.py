"""What `capture` and `read` give."""

import gc
import subprocess

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
from conftest import PROGRAMS

import gprint


def test_a_capture_takes_its_own_lines_and_puts_the_filters_back(kernels, capsys):
    with gprint.capture(focus="block=1") as outer:
        kernels.lines(2, 2)
        with gprint.capture(focus="thread=0") as inner:
            kernels.lines(2, 2)
        with pytest.raises(gprint.Error, match="has not ended"):
            outer.table()
    kernels.lines(1, 1)
    gprint.sync()
    assert inner.text == "line 0\nline 2\n"
    assert outer.text == "line 2\nline 3\n" + inner.text
    assert capsys.readouterr() == ("line 0\n", "")
    assert [(site.file, site.line, site.records) for site in outer.sites] == [("kernels.cu", 11, 4)]


def test_a_wrong_filter_changes_nothing(kernels):
    with pytest.raises(ValueError, match="limit"), gprint.capture(focus="block=9", limit="some"):
        pass
    with pytest.raises(ZeroDivisionError), gprint.capture() as log:
        kernels.lines(1, 1)
        raise ZeroDivisionError
    assert log.text == "line 0\n"


def test_a_table_has_its_own_types_and_no_other_calls_nulls(kernels):
    with gprint.capture() as log:
        kernels.types()
        kernels.lines(1, 1)
    numbers = pa.table(log.table("ratio"))
    assert [name for name in numbers.column_names if "arg" in name] == ["arg_big", "arg_ratio"]
    assert numbers["arg_big"].to_pylist() == [2**53 + 1, 2**53 + 2]
    assert (numbers["arg_ratio"].type, numbers["arg_ratio"].null_count) == (pa.float32(), 0)
    frame = pd.DataFrame.from_arrow(log.table(" Kernels.cu : 24 "))
    assert frame[frame.arg_ratio.isna()].thread_x.tolist() == [1]
    assert (frame.kernel[0], frame.device.isna().all()) == ("mix_types", True)
    rows = pl.DataFrame(log.table(log.sites[2])).select("^arg.*$").rows()
    assert rows == [(1, 2, [0, -7], "", False), (1, 2, [1, -7], "word", True)]
    with pytest.raises(LookupError, match=r"(?s)several calls.*sites\[2\]: kernels.cu:28 point"):
        log.table("kernels.cu")
    with pytest.raises(LookupError, match="no call"):
        log.table("els.cu:24")


def test_arrays_keep_their_shapes_and_have_a_row_for_each_element(kernels):
    with gprint.capture() as log:
        kernels.grids()
    assert list(log.arrays) == ["grid"]
    first, second = log.arrays["grid"]
    np.testing.assert_array_equal(first, np.float32([[1, 2, 3], [4, 5, 6]]), strict=True)
    assert np.isnan(second[1, 2])
    frame = pd.DataFrame.from_arrow(log.table())
    found = frame[frame.arg_grid.isna()][["name", "block_x", "index_0", "index_1"]]
    assert (len(frame), found.values.tolist()) == (12, [["grid", 1, 1, 2]])


def test_every_loss_warns(kernels):
    with pytest.warns(gprint.LossWarning, match="6 records held back") as caught:
        for _ in range(2):
            with gprint.capture(limit=2) as log:
                kernels.lines(1, 8)
    assert len(caught) == 2
    assert [(loss.cause, loss.count, loss.is_exact) for loss in log.losses] == [("limit", 6, True)]


def test_a_fault_is_in_the_log_and_on_stderr(run_emulated):
    stdout, stderr = run_emulated("""
        with gprint.capture() as log:
            kernels.fails()
        print(log.text, log.faults[0].report)
    """)
    assert stdout.startswith("before\n")
    assert "not seven" in stdout
    assert stderr.count("not seven") == 1


def test_many_dumps_read_as_one_and_stream(kernels, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for rank in range(2):
        with gprint.capture() as log:
            kernels.lines(1000 * rank + 1, 256)
        log.save(f"rank-{rank}.gplog")
    stream = pa.RecordBatchReader.from_stream(log.table())
    del log
    gc.collect()
    sizes = [len(batch) for batch in stream]
    assert (sum(sizes), len(sizes) > 1) == (1001 * 256, True)
    log = gprint.read("rank-*.gplog")
    table = log.table("i")  # noqa: F841, since DuckDB finds it by its name.
    counted = duckdb.sql('select source, count(*), max(arg_i) from "table" group by 1 order by 1')
    assert counted.fetchall() == [("rank-0.gplog", 256, 255), ("rank-1.gplog", 256256, 256255)]
    assert log.text.startswith("==> rank-0.gplog <==\nline 0\n")
    assert "line 255\n==> rank-1.gplog <==\nline 0\n" in log.text


def test_a_damaged_or_missing_dump_is_said(kernels, tmp_path):
    with gprint.capture() as log:
        kernels.lines(1, 1)
    log.save(path := tmp_path / "cut.gplog")
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.warns(gprint.LossWarning):
        assert gprint.read(path).text == "line 0\n"
    path.write_text("some other file")
    with pytest.raises(OSError, match=r"cut\.gplog"):
        gprint.read([path])
    with pytest.raises(FileNotFoundError, match="GPRINT_DUMP"):
        gprint.read(tmp_path / "*.dump")


def test_the_viewer_exports_the_same_tables(kernels, tmp_path):
    with gprint.capture() as log:
        kernels.types()
        kernels.grids()
    log.save(tmp_path / "run.gplog")
    command = [PROGRAMS / "gprint", "export", "run.gplog", "--each-call", "-o", "tables"]
    subprocess.run(command, cwd=tmp_path, check=True)
    for site in log.sites:
        written = pa.parquet.read_table(tmp_path / f"tables/kernels.cu_{site.line}.parquet")
        ours = pa.table(log.table(site))
        assert repr(written.drop("source").to_pylist()) == repr(ours.drop("source").to_pylist())


def test_in_a_notebook_a_kernels_text_stays_text(kernels):
    with gprint.capture() as log:
        kernels.levels()
        kernels.grids()
        kernels.lines(100, 256)
    page = log._repr_html_()
    assert "&lt;b&gt;é&lt;/b&gt;" in page
    assert "<details><summary>" in page
    assert ".text has the rest" in page
    assert page.count("<img") == 2


def test_a_log_refuses_a_dump_that_was_replaced(kernels, tmp_path):
    logs = []
    for _ in range(2):
        with gprint.capture() as log:
            kernels.lines(1, 2)
        log.save(tmp_path / "run.gplog")
        logs.append(gprint.read(tmp_path / "run.gplog"))
    assert logs[1].text == "line 0\nline 1\n"
    with pytest.raises(pa.ArrowInvalid, match="has been replaced"):
        pa.table(logs[0].table())


def test_captures_may_end_in_any_order_and_an_empty_one_warns(kernels):
    first, second = gprint.capture(focus="block=9"), gprint.capture(sites=["a.cu", "b.cu"])
    first.__enter__(), second.__enter__()
    kernels.lines(1, 1)
    for capture in [first, second]:
        with pytest.warns(gprint.LossWarning, match="empty"):
            capture.__exit__(None, None, None)
    with gprint.capture() as log:
        kernels.lines(1, 1)
    assert log.text == "line 0\n"


def test_a_capture_that_fills_the_disk_keeps_what_it_can(run_emulated):
    stdout, _ = run_emulated("""
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        try:
            with gprint.capture() as log:
                for _ in range(100):
                    kernels.lines(1, 256)
        except gprint.Error as error:
            print("TMPDIR" in str(error), log.losses[0].cause, log.sites[0].records > 256)
    """)
    assert stdout == "True damage True\n"


def test_a_forked_workers_dump_is_whole(run_emulated):
    stdout, _ = run_emulated(
        """
        import multiprocessing
        gprint.install()
        child = multiprocessing.get_context("fork").Process(target=kernels.lines, args=(1, 2))
        child.start()
        child.join()
        log = gprint.read(f"{child.pid}.gplog")
        print(log.sites[0].records, log.losses)
        """,
        GPRINT_DUMP="{pid}.gplog",
    )
    assert stdout.endswith("2 []\n")
