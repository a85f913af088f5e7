//! What gprint asks of a Unix: its process and standard streams, and word of the signals that end it.
//!
//! A handler may not lock or allocate, so it only sends a [`Plea`] through a pipe, and waits for the thread
//! that reads [`Pleas`] to answer.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::{AsRawFd, IntoRawFd};
use std::sync::Once;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32};
use std::time::{Duration, Instant};
use std::{mem, ptr};

use super::handlers::{
    CRASHES, Handlers, INTERRUPTS, action_of, asks_to_end, die_of, with_interrupts_blocked,
};
use super::plea::{CRASH_WAIT, INTERRUPT_WAIT, Plea};

/// Room for the handlers after a stack overflow. Rust's calls `abort`, so there are two at once.
const HANDLER_STACK_BYTES: usize = 64 << 10;
/// On the pipe, any other byte is the signal that ends the process.
const DELIVER: u8 = 0;

static HANDLERS: Handlers = Handlers::new(handle);
// These are seldom touched, so all is sequentially consistent.
/// The pipe's end for writing, or -1.
static PIPE: AtomicI32 = AtomicI32::new(-1);
static SENT: AtomicU32 = AtomicU32::new(0);
static ANSWERED: AtomicU32 = AtomicU32::new(0);
static IS_DYING: AtomicBool = AtomicBool::new(false);
/// Zero until it is known.
static PROCESS: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static IS_EMULATING: Cell<bool> = const { Cell::new(false) };
}

/// The process's id, without the system call that would slow every launch.
pub(crate) fn process_id() -> u32 {
    static WATCHES_FORKS: Once = Once::new();
    extern "C" fn in_child() {
        // It has none of its parent's threads, so nothing would answer a plea.
        PIPE.store(-1, SeqCst);
        IS_DYING.store(false, SeqCst);
        PROCESS.store(0, SeqCst);
    }
    if PROCESS.load(SeqCst) == 0 {
        // SAFETY: the function only stores to atomics.
        WATCHES_FORKS.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
        PROCESS.store(std::process::id(), SeqCst);
    }
    PROCESS.load(SeqCst)
}

/// Opens /dev/null as each standard stream that is closed, so that no file of ours takes its place and
/// gets its text.
pub(crate) fn fill_closed_streams() {
    while let Ok(null) = std::fs::File::options()
        .read(true)
        .write(true)
        .open("/dev/null")
        && null.as_raw_fd() <= libc::STDERR_FILENO
    {
        let _ = null.into_raw_fd();
    }
}

/// Whether stdout or stderr has no room, as when its reader is a pager or a paused terminal.
pub(crate) fn is_reader_behind() -> bool {
    is_full(libc::STDOUT_FILENO) || is_full(libc::STDERR_FILENO)
}

fn is_full(fd: c_int) -> bool {
    let mut stream = libc::pollfd {
        fd,
        events: libc::POLLOUT,
        revents: 0,
    };
    // SAFETY: it is given one entry.
    unsafe { libc::poll(&mut stream, 1, 0) == 0 }
}

/// Says that a signal ends the process before the loggers are done. It may be called in a handler.
pub(crate) fn say_cut_short() {
    const TEXT: &str =
        "gprint: the process is ending, and its kernels' last lines may not be out\n";
    if !is_full(libc::STDERR_FILENO) {
        // SAFETY: the text has this length. std's stderr has a lock, which a stuck thread may hold.
        unsafe { libc::write(libc::STDERR_FILENO, TEXT.as_ptr().cast(), TEXT.len()) };
    }
}

/// Runs `body`, whose new threads then leave Ctrl-C and its like to the program's.
pub(crate) fn without_interrupts<T>(body: impl FnOnce() -> T) -> T {
    with_interrupts_blocked(true, body)
}

/// After a write of this thread's has met a closed pipe: gives its SIGPIPE to the program, which gets one
/// from `printf` too.
pub(crate) fn pass_on_closed_pipe() {
    // SAFETY: zeros are a valid set, which the first call fills in. The others take only numbers.
    unsafe {
        let mut pending = mem::zeroed();
        libc::sigpending(&mut pending);
        if libc::sigismember(&pending, libc::SIGPIPE) == 1 {
            libc::kill(libc::getpid(), libc::SIGPIPE);
        }
    }
}

/// Runs an emulated launch. The loggers wait for that, so an interrupt's handler must not hold this thread.
pub(crate) fn while_emulating<T>(launch: impl FnOnce() -> T) -> T {
    let _restore = scopeguard::guard(IS_EMULATING.replace(true), |was| IS_EMULATING.set(was));
    launch()
}

/// Whether this thread may be in the handler of an interrupt. That signal is then blocked.
pub(crate) fn may_be_in_handler() -> bool {
    // SAFETY: zeros are a valid set, which the first call only fills in.
    unsafe {
        let mut blocked = mem::zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, ptr::null(), &mut blocked);
        INTERRUPTS
            .iter()
            .any(|&signal| libc::sigismember(&blocked, signal) == 1)
    }
}

/// Whether a signal is about to end the process.
pub(crate) fn is_dying() -> bool {
    IS_DYING.load(SeqCst)
}

/// Notes that the process has outlived that signal.
pub(crate) fn survive() {
    IS_DYING.store(false, SeqCst);
}

/// While it lives, signals send pleas.
pub(crate) struct Listening(#[expect(dead_code, reason = "`PIPE` has its number")] PipeWriter);

/// The pleas, until [`Listening`] is dropped.
pub(crate) struct Pleas(PipeReader);

/// Installs the handlers. There is one listener at a time.
pub(crate) fn listen() -> io::Result<(Listening, Pleas)> {
    let (reader, writer) = io::pipe()?;
    ANSWERED.store(SENT.load(SeqCst), SeqCst);
    PIPE.store(writer.as_raw_fd(), SeqCst);
    let may_end =
        |&signal: &c_int| asks_to_end(signal) || action_of(signal).sa_sigaction == libc::SIG_DFL;
    let signals = CRASHES
        .map(|crash| crash.0)
        .into_iter()
        .chain(INTERRUPTS.into_iter().filter(may_end));
    signals.for_each(|signal| HANDLERS.install(signal));
    // SAFETY: zeros are a valid `stack_t`, and the new stack is never freed.
    unsafe {
        let mut stack: libc::stack_t = mem::zeroed();
        libc::sigaltstack(ptr::null(), &mut stack);
        if stack.ss_flags & libc::SS_DISABLE != 0 || stack.ss_size < HANDLER_STACK_BYTES {
            stack.ss_sp = vec![0u8; HANDLER_STACK_BYTES].leak().as_mut_ptr().cast();
            (stack.ss_size, stack.ss_flags) = (HANDLER_STACK_BYTES, 0);
            libc::sigaltstack(&stack, ptr::null_mut());
        }
    }
    Ok((Listening(writer), Pleas(reader)))
}

impl Drop for Listening {
    fn drop(&mut self) {
        HANDLERS.remove();
        // A forked child may hold the pipe open, so its end is said in so many words.
        send(u8::MAX);
        PIPE.store(-1, SeqCst);
    }
}

impl Pleas {
    /// Answers each plea with `action`, which returns whether it did all in time.
    pub(crate) fn answer(mut self, action: impl Fn(Plea) -> bool) {
        let mut byte = [0];
        while self.0.read_exact(&mut byte).is_ok() && byte != [u8::MAX] {
            let plea = match byte[0] {
                DELIVER => Plea::Deliver,
                signal if INTERRUPTS.contains(&signal.into()) => Plea::Interrupt,
                _ => Plea::Crash,
            };
            if !action(plea) && plea != Plea::Deliver {
                say_cut_short();
            }
            if plea == Plea::Interrupt {
                with_interrupts_blocked(false, || die_of(byte[0].into()));
            }
            ANSWERED.fetch_add(1, SeqCst);
        }
    }
}

fn send(byte: u8) -> bool {
    // SAFETY: it writes one byte, or fails if there is no pipe.
    unsafe { libc::write(PIPE.load(SeqCst), ptr::from_ref(&byte).cast(), 1) == 1 }
}

/// Sends the plea and waits for its answer. Returns false if no thread listens.
fn plead(byte: u8, wait: Duration) -> bool {
    let (start, number) = (Instant::now(), SENT.fetch_add(1, SeqCst));
    let is_sent = send(byte);
    while is_sent && ANSWERED.load(SeqCst) <= number && start.elapsed() < wait {
        std::thread::sleep(Duration::from_micros(100));
    }
    if is_sent && wait == CRASH_WAIT && ANSWERED.load(SeqCst) <= number {
        say_cut_short();
    }
    is_sent
}

fn close(signal: c_int, wait: Duration) -> bool {
    IS_DYING.store(true, SeqCst);
    plead(signal as u8, wait)
}

// One copy, so that it is known by its address.
#[inline(never)]
extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let (is_interrupt, is_last) = (INTERRUPTS.contains(&signal), HANDLERS.is_last(signal));
    let _restore = scopeguard::guard(errno::errno(), errno::set_errno);
    if is_interrupt && is_last && !HANDLERS.is_first(signal) {
        // A handler that the program installed later has called this one, and decides what follows.
        plead(DELIVER, INTERRUPT_WAIT);
        return;
    } else if is_interrupt && is_last {
        // This thread may hold a lock that closing needs. If the answer is late it goes on, and the
        // listener ends the process.
        let wait = if IS_EMULATING.get() {
            Duration::ZERO
        } else {
            INTERRUPT_WAIT
        };
        if close(signal, wait) {
            return;
        }
    } else if is_last || signal == libc::SIGABRT {
        close(signal, CRASH_WAIT);
    } else {
        // The program's handler may end the process, or go on.
        plead(DELIVER, INTERRUPT_WAIT);
    }
    // SAFETY: they are this handler's arguments.
    unsafe { HANDLERS.pass_on(signal, info, context) };
    // Rust's handler, and Python's, give a crash its default action, and return to let it happen again.
    if !is_interrupt && !is_dying() && action_of(signal).sa_sigaction == libc::SIG_DFL {
        close(signal, CRASH_WAIT);
    }
}
