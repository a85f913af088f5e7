//! Programs that keep their logger to the end, and end badly.

use std::os::unix::process::ExitStatusExt;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use gprint::{Entry, Logger};

use crate::harness::{Children, Kernel, assert_contains, sorted_lines, tagged_text};

/// Runs a kernel for the process's logger, and on a GPU waits for it without gprint.
fn run_unsynced(threads: u32, kernel: &Kernel) -> Result<(), String> {
    #[cfg(feature = "gpu")]
    {
        use crate::harness::gpu::{PTX, enter_context, new_stream, start};
        enter_context();
        let (module, stream) = (gprint::logger().load_ptx(PTX, &[]).unwrap(), new_stream());
        start(&module, &stream, 1, threads, kernel);
        stream.synchronize().map_err(|error| error.to_string())
    }
    #[cfg(not(feature = "gpu"))]
    // SAFETY: the suite's kernels have no data race.
    unsafe { gprint::logger().emulate(1, threads, &kernel.on_cpu) }
        .map_err(|error| error.to_string())
}

fn raise(signal: i32) {
    // SAFETY: it takes only a number.
    unsafe { libc::raise(signal) };
}

unsafe extern "C" {
    safe fn quick_exit(status: i32) -> !;
}

/// Each way to end, and its signal.
const ENDINGS: [(fn(), Option<i32>); 11] = [
    (|| std::process::exit(3), None),
    (|| std::process::abort(), Some(libc::SIGABRT)),
    (|| raise(libc::SIGINT), Some(libc::SIGINT)),
    (|| raise(libc::SIGTERM), Some(libc::SIGTERM)),
    (|| raise(libc::SIGHUP), Some(libc::SIGHUP)),
    (|| raise(libc::SIGQUIT), Some(libc::SIGQUIT)),
    (|| raise(libc::SIGUSR1), Some(libc::SIGUSR1)),
    (|| quick_exit(3), None),
    (
        // SAFETY: the write faults, which is its purpose.
        || unsafe { std::ptr::without_provenance_mut::<u64>(8).write_volatile(1) },
        Some(libc::SIGSEGV),
    ),
    (|| _ = overflow_stack(0), Some(libc::SIGABRT)),
    (
        || {
            let _held = std::io::stdout().lock();
            raise(libc::SIGINT);
        },
        Some(libc::SIGINT),
    ),
];

#[expect(unconditional_recursion)]
fn overflow_stack(depth: u64) -> u64 {
    std::hint::black_box([depth; 1000]).len() as u64 + overflow_stack(depth + 1)
}

#[test]
fn every_ending_delivers_the_lines_ends_the_dump_and_keeps_its_status() {
    let children = Children::with_variables(&[&[("GPRINT_DUMP", "run.gplog")][..]; ENDINGS.len()]);
    let outputs = children.dying().run(|case| {
        run_unsynced(32, &kernel!(lines::tagged(1u32))).unwrap();
        ENDINGS[case].0();
    });
    for (output, (_, signal)) in outputs.iter().zip(ENDINGS) {
        assert_eq!(output.status.signal(), signal, "{}", output.stderr);
        assert_eq!(output.status.code(), signal.is_none().then_some(3));
        assert!(!output.stderr.contains("gprint:"), "{}", output.stderr);
        assert_eq!(
            sorted_lines(&output.stdout),
            sorted_lines(&tagged_text(1, 32))
        );
        let dump = gprint::dump::Reader::open(output.folder.path().join("run.gplog")).unwrap();
        let entries = Vec::from_iter(dump.map(Result::unwrap));
        assert!(
            !entries
                .iter()
                .any(|entry| matches!(entry, Entry::Notice(_))),
            "{}: {:?}",
            output.stderr,
            entries.last()
        );
        assert_eq!(
            entries
                .iter()
                .filter(|entry| matches!(entry, Entry::Record(_)))
                .count(),
            32
        );
    }
}

#[cfg(feature = "gpu")]
#[test]
fn a_failed_assert_is_reported_once_however_the_program_then_ends() {
    let outputs = Children::new(3).dying().run(|case| {
        run_unsynced(32, &kernel!(faults::all_fail(1u32))).unwrap_err();
        ENDINGS[case].0();
    });
    for output in outputs {
        assert_eq!(
            output
                .stderr
                .matches("a kernel failed an assertion")
                .count(),
            1,
            "{}",
            output.stderr
        );
        assert_contains(&output.stdout, &["filler"]);
    }
}

#[cfg(not(feature = "gpu"))]
skipped!("only a GPU fails unseen": a_failed_assert_is_reported_once_however_the_program_then_ends);

#[test]
fn the_programs_own_handlers_keep_working_and_the_logger_with_them() {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    static EARLIER: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    extern "C" fn count(signal: i32, info: *mut libc::siginfo_t, context: *mut libc::c_void) {
        CALLS.fetch_add(1, Ordering::Relaxed);
        if let Some(&earlier) = EARLIER.get() {
            // SAFETY: it is gprint's handler, which takes these arguments.
            let earlier: extern "C" fn(i32, *mut libc::siginfo_t, *mut libc::c_void) =
                unsafe { std::mem::transmute(earlier) };
            earlier(signal, info, context);
        }
    }
    // SAFETY: the handler only counts, and calls the one before it.
    let install = || unsafe {
        let (mut action, mut before): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (count as *const () as usize, libc::SA_SIGINFO);
        libc::sigaction(libc::SIGINT, &action, &mut before);
        before.sa_sigaction
    };
    // The second comes after gprint's and calls it, as signal-hook's does.
    let outputs = Children::new(2).run(|case| {
        if case == 1 {
            gprint::logger();
            EARLIER.set(install()).unwrap();
        } else {
            install();
        }
        for tag in [1, 2] {
            run_unsynced(1, &kernel!(lines::tagged(tag))).unwrap();
            raise(libc::SIGINT);
            println!("handled {}", CALLS.load(Ordering::Relaxed));
        }
    });
    for output in outputs {
        assert_eq!(
            output.stdout,
            "tag 1 thread 0\nhandled 1\ntag 2 thread 0\nhandled 2\n"
        );
    }
}

/// Makes stdout a pipe, and gives its other end.
fn pipe_stdout() -> std::io::PipeReader {
    let (reader, writer) = std::io::pipe().unwrap();
    // SAFETY: both are open.
    unsafe {
        libc::dup2(
            std::os::fd::AsRawFd::as_raw_fd(&writer),
            libc::STDOUT_FILENO,
        )
    };
    reader
}

#[test]
fn an_end_that_a_pager_holds_up_says_so_and_blames_no_kernel() {
    let outputs = Children::new(2).dying().run(|case| {
        let _unread = pipe_stdout();
        gprint::logger();
        std::thread::spawn(|| {
            // SAFETY: the kernel touches no memory.
            unsafe { gprint::logger().emulate(1, 64, || gprint_device::gprintln!("{:2000}", 1)) }
        });
        // SAFETY: it is given one entry.
        while unsafe {
            libc::poll(
                &mut libc::pollfd {
                    fd: 1,
                    events: libc::POLLOUT,
                    revents: 0,
                },
                1,
                0,
            )
        } != 0
        {
            std::thread::sleep(Duration::from_millis(10));
        }
        ENDINGS[case + 1].0();
        std::thread::sleep(Duration::from_secs(60));
    });
    for output in outputs {
        assert_eq!(
            output.stderr,
            "gprint: the process is ending, and its kernels' last lines may not be out\n"
        );
    }
}

#[test]
fn an_emulation_that_outlasts_the_process_is_reported_once() {
    let outputs = Children::new(3).dying().run(|case| {
        let (started, has_started) = std::sync::mpsc::channel();
        let kernel = move || {
            gprint_device::gprintln!("waiting");
            started.send(()).unwrap();
            std::thread::sleep(Duration::from_secs(60));
        };
        // SAFETY: the kernel has one thread.
        std::thread::spawn(move || unsafe { gprint::logger().emulate(1, 1, kernel) });
        has_started.recv().unwrap();
        ENDINGS[case].0();
        std::thread::sleep(Duration::from_secs(60));
    });
    for output in outputs {
        let reports = output.stderr.matches("still running").count();
        assert_eq!(
            (&*output.stdout, reports),
            ("waiting\n", 1),
            "{}",
            output.stderr
        );
    }
}

fn notices_in(dump: &std::path::Path) -> usize {
    let entries = gprint::dump::Reader::open(dump)
        .unwrap()
        .map(Result::unwrap);
    entries
        .filter(|entry| matches!(entry, Entry::Notice(_)))
        .count()
}

#[test]
fn a_closed_pipe_ends_a_program_that_heeds_sigpipe_and_its_dumps_are_whole() {
    let children = Children::with_variables(&[&[("GPRINT_DUMP", "run.gplog")]]);
    let output = &children.dying().run(|_| {
        // SAFETY: the default action is always valid.
        unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
        gprint_device::gprintln!("on the host");
        drop(pipe_stdout());
        let _ = run_unsynced(32, &kernel!(lines::tagged(1u32)));
        std::thread::sleep(Duration::from_secs(60));
    })[0];
    assert_eq!(
        output.status.signal(),
        Some(libc::SIGPIPE),
        "{}",
        output.stderr
    );
    for dump in ["run.gplog", "run-host.gplog"] {
        assert_eq!(notices_in(&output.folder.path().join(dump)), 0, "{dump}");
    }
}

#[test]
fn an_interrupt_lets_a_short_emulation_end() {
    let output = &Children::one().dying().run(|_| {
        // SAFETY: it takes nothing.
        let caller = unsafe { libc::pthread_self() };
        let kernel = || {
            // SAFETY: that thread waits for this kernel.
            unsafe { libc::pthread_kill(caller, libc::SIGINT) };
            std::thread::sleep(Duration::from_millis(50));
            gprint_device::gprintln!("went on");
        };
        // SAFETY: the kernel touches no memory.
        let _ = unsafe { gprint::logger().emulate(1, 1, kernel) };
    })[0];
    assert_eq!(output.status.signal(), Some(libc::SIGINT));
    assert_eq!((&*output.stdout, &*output.stderr), ("went on\n", ""));
}

/// Some of these are interrupted while they hold a lock of the logger's.
#[test]
fn a_handler_that_calls_exit_ends_the_process() {
    extern "C" fn leave(_: i32) {
        // SAFETY: programs do this, though C doesn't allow it.
        unsafe { libc::exit(7) }
    }
    let outputs = Children::new(4).dying().run(|_| {
        gprint::logger();
        // SAFETY: the handler has the right form, and the thread outlives the process.
        unsafe {
            libc::signal(libc::SIGINT, leave as *const () as usize);
            let this = libc::pthread_self();
            std::thread::spawn(move || {
                std::thread::sleep(Duration::from_millis(50));
                libc::pthread_kill(this, libc::SIGINT)
            });
        }
        loop {
            gprint::logger().set_limit(None).unwrap();
        }
    });
    for output in outputs {
        assert_eq!(output.status.code(), Some(7), "{}", output.stderr);
    }
}

#[test]
fn a_pager_that_outlasts_the_patience_costs_no_line() {
    const LINES: u32 = 1 << 20;
    Children::one().run(|_| {
        let mut reader = pipe_stdout();
        let rig = crate::harness::Rig::new(Logger::builder().ring_size(64 << 10));
        let pager = std::thread::spawn(move || {
            std::thread::sleep(Duration::from_secs(12));
            std::io::BufRead::lines(std::io::BufReader::new(&mut reader))
                .take(LINES as usize)
                .count()
        });
        rig.run(LINES / 256, 256, &kernel!(lines::tagged(1u32)))
            .unwrap();
        assert_eq!(pager.join().unwrap(), LINES as usize);
    });
}

#[test]
fn a_wrong_variable_costs_the_processs_logger_no_line() {
    let wrong = [
        ("GPRINT_LEVEL", "loud"),
        ("GPRINT_RING", "1"),
        ("GPRINT_DUMP", "/dev/null/x"),
        ("GPRINT_CONSOLE", "0"),
    ];
    let output = &Children::with_variables(&[&wrong])
        .run(|_| run_unsynced(1, &kernel!(lines::hi())).unwrap())[0];
    assert_eq!(output.stdout, "hi\n");
    assert_eq!(
        output.stderr.matches(" is ignored\n").count(),
        3,
        "{}",
        output.stderr
    );
}

#[test]
fn a_dump_whose_name_is_taken_gets_the_next() {
    let output = &Children::with_variables(&[&[("GPRINT_DUMP", "run.gplog")]]).run(|_| {
        std::fs::write("run.gplog", "kept").unwrap();
        run_unsynced(1, &kernel!(lines::hi())).unwrap();
    })[0];
    assert_contains(&output.stderr, &["exists already", "run-0.gplog"]);
    assert_eq!(
        std::fs::read(output.folder.path().join("run.gplog")).unwrap(),
        b"kept"
    );
    gprint::dump::Reader::open(output.folder.path().join("run-0.gplog")).unwrap();
}
