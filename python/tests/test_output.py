"""Where lines go after `install`, and how the process may end."""

import re
import signal

import pytest


def numbers(text):
    return sorted(int(number) for number in re.findall(r"^line (\d+)$", text, re.MULTILINE))


def test_lines_come_before_the_hosts_next(run_emulated):
    stdout, stderr = run_emulated("""
        gprint.install()
        gprint.install()
        for step in range(200):
            kernels.lines(1, 1)
            print("host")
    """)
    assert (stdout, stderr) == ("line 0\nhost\n" * 200, "")


def test_text_goes_to_whatever_stdout_is_in_chunks(run_emulated):
    stdout, _ = run_emulated("""
        import contextlib, io
        class Counting(io.StringIO):
            writes = 0
            def write(self, text):
                self.writes += 1
                return super().write(text)
        gprint.install()
        with contextlib.redirect_stdout(Counting()) as out:
            kernels.lines(400, 256)
            gprint.sync()
        print(out.getvalue().count("\\n"), out.writes < 4000)
    """)
    assert stdout == "102400 True\n"


def test_levels_go_to_logging_and_without_it_to_stderr(run_emulated):
    stdout, stderr = run_emulated("""
        import logging
        gprint.install()
        kernels.levels()
        gprint.sync()
        layout = "%(name)s %(levelname)s %(filename)s:%(lineno)d %(message)s %(values)s"
        logging.basicConfig(stream=sys.stdout, format=layout, level="INFO")
        kernels.levels()
    """)
    assert stderr.startswith("WARN  block 0 thread 0: 100% of 0\nDEBUG block 0 thread 0: quiet\n")
    assert stderr.count("threadIdx.x = 0") == 2
    assert stdout.splitlines() == [
        "<b>é</b>",
        "gprint.kernels WARNING kernels.cu:15 block 0 thread 0: 100% of 0 {'threadIdx.x': 0}",
        "<b>é</b>",
    ]


def test_a_stream_that_refuses_text_loses_none(run_emulated):
    stdout, stderr = run_emulated(
        """
        gprint.install(level="off")
        kernels.levels()
        gprint.sync()
        sys.stdout = object()
        kernels.lines(1, 1)
        gprint.sync()
        sys.stdout = sys.__stdout__
        """,
        PYTHONIOENCODING="ascii",
    )
    assert stdout == "<b>\\xe9</b>\n"
    assert "could not be shown" in stderr
    assert stderr.endswith("line 0\n")


def test_settings_are_checked_and_filters_can_change(run_emulated):
    stdout, _ = run_emulated("""
        for settings in [{"ringg": "1M"}, {"ring": " 1 m", "Focus": "thread=1"}, {"ring": "2M"}]:
            try:
                gprint.install(**settings)
            except ValueError as error:
                print(error)
        kernels.lines(1, 4)
        gprint.install(ring=" 1 m", focus="thread=2")
        kernels.lines(1, 4)
    """)
    wrong, late, *lines = stdout.splitlines()
    assert "the nearest is `ring`" in wrong
    assert "can only be set when" in late
    assert lines == ["line 1", "line 2"]


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("pass", 0),
        ("sys.exit(3)", 3),
        ("raise ValueError", 1),
        ("ctypes.CDLL(None).exit(4)", 4),
        ("os.abort()", -signal.SIGABRT),
        ("ctypes.string_at(0)", -signal.SIGSEGV),
        ("os.kill(os.getpid(), 15); time.sleep(9)", -signal.SIGTERM),
        ("os.kill(os.getpid(), 2); time.sleep(9)", -signal.SIGINT),
    ],
)
def test_no_line_is_lost_however_the_process_ends(run_emulated, ending, status):
    code = f"import time\ngprint.install()\nkernels.lines(500, 256)\n{ending}"
    for _ in range(5):
        stdout, _ = run_emulated(code, status)
        assert numbers(stdout) == list(range(500 * 256))


def test_ctrl_c_ends_a_wait_and_loses_nothing(run_emulated):
    stdout, _ = run_emulated("""
        import threading
        class Paused:
            resumed = threading.Event()
            def write(self, text):
                self.resumed.wait()
                sys.__stdout__.write(text)
            def flush(self):
                pass
        gprint.install()
        sys.stdout = Paused()
        kernels.lines(100, 256)
        threading.Timer(0.2, os.kill, (os.getpid(), 2)).start()
        try:
            gprint.sync()
        except KeyboardInterrupt:
            sys.__stdout__.write("interrupted\\n")
        Paused.resumed.set()
    """)
    assert stdout.startswith("interrupted\n")
    assert numbers(stdout) == list(range(25600))


def test_forked_children_log_for_themselves(run_emulated):
    stdout, stderr = run_emulated(
        """
        import multiprocessing
        def work():
            gprint.install()
            kernels.lines(1, 2)
        gprint.install()
        kernels.lines(1, 1)
        print(flush=True)
        for target in [work, print]:
            child = multiprocessing.get_context("fork").Process(target=target)
            child.start()
            child.join()
            assert child.exitcode == 0
        if os.fork() == 0:
            sys.exit()
        assert os.wait()[1] == 0
        kernels.lines(1, 1)
        """,
        PYTHONWARNINGS="ignore",
    )
    assert (numbers(stdout), stderr) == ([0, 0, 0, 1], "")


def test_a_failed_assert_is_reported_before_the_traceback(run_emulated):
    stdout, stderr = run_emulated("gprint.install()\nkernels.fails()\nraise OSError", 1)
    assert stdout == "before\n"
    assert stderr.index("not seven") < stderr.index("Traceback")


def test_a_capture_that_a_crash_ends_is_kept(run_emulated):
    code = "with gprint.capture():\n    kernels.lines(1, 3)\n    os.abort()"
    _, stderr = run_emulated(code, -signal.SIGABRT)
    [path] = re.findall("`gprint show (.*)`", stderr)
    assert numbers(run_emulated(f"print(gprint.read({path!r}).text)")[0]) == [0, 1, 2]


def test_a_later_stream_with_a_lock_gets_the_lines_in_order(run_emulated):
    stdout, _ = run_emulated("""
        import threading
        class Tee:
            def __init__(self, inner):
                self.inner, self.lock, self.flush = inner, threading.Lock(), inner.flush
            def write(self, text):
                with self.lock:
                    return self.inner.write(text)
        gprint.install()
        sys.stdout = Tee(sys.stdout)
        print("first")
        for _ in range(300):
            kernels.lines(1, 1)
            print("host")
    """)
    assert stdout == "first\n" + "line 0\nhost\n" * 300


def test_a_forked_child_leaves_a_capture_to_its_parent(run_emulated):
    stdout, stderr = run_emulated("""
        with gprint.capture() as log:
            kernels.lines(1, 1)
            if os.fork() == 0:
                sys.exit()
            os.wait()
        print(repr(log.text))
    """)
    assert stdout == "'line 0\\n'\n"
    assert "Error" not in stderr


def test_a_capture_waits_for_another_threads_emulation(run_emulated):
    stdout, _ = run_emulated("""
        import threading, time
        with gprint.capture() as log:
            threading.Thread(target=kernels.slow).start()
            while not ctypes.c_int.in_dll(kernels, "has_begun"):
                time.sleep(0.01)
        print(repr(log.text))
    """)
    assert stdout == "'began\\nended\\n'\n"


def test_a_report_within_a_capture_has_its_last_lines(run_emulated):
    _, stderr = run_emulated("""
        gprint.install(timeout="300ms")
        with gprint.capture():
            kernels.slow()
    """)
    assert "began" in stderr
