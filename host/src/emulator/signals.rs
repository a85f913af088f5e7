//! The signals with which a kernel's thread can crash.
//!
//! The handlers stay until this code is unloaded. Whatever they don't repair goes on to the handler
//! that was there before.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::{Once, OnceLock};
use std::{io, mem, ptr};

const SIGNALS: [(c_int, &str); 6] = [
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGFPE, "SIGFPE"),
    (libc::SIGABRT, "SIGABRT"),
    (libc::SIGTRAP, "SIGTRAP"),
];
/// A handler needs a stack of its own after an overflow, with extent to take a backtrace.
const HANDLER_STACK_BYTES: usize = 120 << 10;

/// Gets the signal's name, and the address of a bad access. True if the thread can go on.
pub(super) type Observer<'a> = dyn Fn(&'static str, Option<usize>) -> bool + 'a;

static EARLIER: [OnceLock<libc::sigaction>; SIGNALS.len()] =
    [const { OnceLock::new() }; SIGNALS.len()];

thread_local! {
    static OBSERVER: Cell<Option<*const Observer<'static>>> = const { Cell::new(None) };
}

pub(super) fn install_handlers() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        for (&(signal, _), earlier) in SIGNALS.iter().zip(&EARLIER) {
            // SAFETY: zeros are a valid `sigaction`, and `handle` has the form that `SA_SIGINFO` asks
            // for. These calls fail only for a signal that can't be caught.
            unsafe {
                let mut action: libc::sigaction = mem::zeroed();
                libc::sigaction(signal, ptr::null(), &mut action);
                if earlier.get_or_init(|| action).sa_sigaction != libc::SIG_IGN {
                    action.sa_sigaction = handle as *const () as usize;
                    action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
                    libc::sigaction(signal, &action, ptr::null_mut());
                }
            }
        }
        // SAFETY: `remove_handlers` lives for as long as it is registered. In a shared library it is
        // called when that is unloaded.
        unsafe { libc::atexit(remove_handlers) };
    });
}

/// Puts the earlier handlers back, unless the program has installed others since.
extern "C" fn remove_handlers() {
    for (&(signal, _), earlier) in SIGNALS.iter().zip(&EARLIER) {
        // SAFETY: zeros are a valid `sigaction`, and so is what the system gave for the earlier one.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action);
            if let Some(earlier) = earlier.get()
                && action.sa_sigaction == handle as *const () as usize
            {
                libc::sigaction(signal, earlier, ptr::null_mut());
            }
        }
    }
}

/// Runs `body` with a stack for this OS thread's handlers.
pub(super) fn with_handler_stack(body: impl FnOnce()) {
    struct Restore(libc::stack_t);
    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: it was this thread's setting a moment ago.
            unsafe { libc::sigaltstack(&self.0, ptr::null_mut()) };
        }
    }
    let mut memory = Vec::<u8>::with_capacity(HANDLER_STACK_BYTES);
    let stack = libc::stack_t {
        ss_sp: memory.as_mut_ptr().cast(),
        ss_flags: 0,
        ss_size: HANDLER_STACK_BYTES,
    };
    let mut restore = Restore(stack);
    // SAFETY: `restore` takes the stack out of use before `memory` is freed.
    unsafe { libc::sigaltstack(&stack, &mut restore.0) };
    body();
}

/// Runs `body`, and calls `observer` from the handler of any of these signals on this OS thread.
pub(super) fn observe<R>(observer: &Observer<'_>, body: impl FnOnce() -> R) -> R {
    struct Clear;
    impl Drop for Clear {
        fn drop(&mut self) {
            OBSERVER.set(None);
        }
    }
    // SAFETY: only the lifetime changes, and `Clear` removes the pointer within it.
    let erased = unsafe { mem::transmute::<&Observer<'_>, &Observer<'static>>(observer) };
    OBSERVER.set(Some(erased));
    let _clear = Clear;
    body()
}

// One copy, so that `remove_handlers` knows it by its address.
#[inline(never)]
extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let mut known = SIGNALS.iter().zip(&EARLIER);
    let Some((&(_, name), earlier)) = known.find(|(known, _)| known.0 == signal) else {
        return;
    };
    // SAFETY: the system passes a valid `info`, which has an address for these two signals. The
    // observer is set only while it lives. The earlier handler has the form that its flags state.
    unsafe {
        let is_access = signal == libc::SIGSEGV || signal == libc::SIGBUS;
        let address = is_access.then(|| (*info).si_addr() as usize);
        if let Some(observer) = OBSERVER.get() {
            shift_program_counter(context, 1);
            let can_go_on = (*observer)(name, address);
            shift_program_counter(context, -1);
            if can_go_on {
                return;
            }
        }
        match earlier.get() {
            Some(action) if action.sa_sigaction == libc::SIG_DFL => {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
            Some(action) if action.sa_flags & libc::SA_SIGINFO != 0 => {
                type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
                reset_if_asked(signal, action);
                mem::transmute::<usize, Handler>(action.sa_sigaction)(signal, info, context);
            }
            Some(action) => {
                reset_if_asked(signal, action);
                mem::transmute::<usize, extern "C" fn(c_int)>(action.sa_sigaction)(signal);
            }
            None => {}
        }
    }
}

/// A backtrace takes each address for a return address, and names the line of the byte before it. With
/// the saved program counter one byte on, that is the line of the instruction that faulted.
///
/// # Safety
/// `context` is the one that the system passed to the running handler, which undoes the shift.
#[allow(unused_variables, reason = "other systems keep the counter elsewhere")]
unsafe fn shift_program_counter(context: *mut c_void, bytes: i64) {
    // SAFETY: the caller's promise.
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    unsafe {
        (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs[libc::REG_RIP as usize] += bytes;
    }
    // SAFETY: the caller's promise.
    #[cfg(all(target_os = "linux", target_arch = "aarch64"))]
    unsafe {
        let counter = &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext.pc;
        *counter = counter.wrapping_add_signed(bytes);
    }
}

/// A handler that was to run once relies on the default action for the next signal.
fn reset_if_asked(signal: c_int, action: &libc::sigaction) {
    if action.sa_flags & libc::SA_RESETHAND != 0 {
        // SAFETY: the default action is always valid.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}

pub(super) fn page_bytes() -> usize {
    // SAFETY: reads a constant of the system.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Makes every access to these pages raise a signal, or allows them again.
///
/// # Safety
/// They are whole pages of a mapping that the caller owns.
pub(super) unsafe fn guard(start: *mut u8, bytes: usize, is_on: bool) -> io::Result<()> {
    let access = if is_on {
        libc::PROT_NONE
    } else {
        libc::PROT_READ | libc::PROT_WRITE
    };
    // SAFETY: the caller's promise.
    match unsafe { libc::mprotect(start.cast(), bytes, access) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
