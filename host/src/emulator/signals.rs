//! The signals with which a kernel's thread can crash.
//!
//! The handlers stay until this code is unloaded. Whatever they don't repair goes on to the handler
//! that was there before.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::Once;
use std::{io, mem, ptr};

use crate::util::handlers::{CRASHES, Handlers};

/// A handler needs a stack of its own after an overflow, with room to take a backtrace.
const HANDLER_STACK_BYTES: usize = 120 << 10;

/// Gets the signal's name, and the address of a bad access. True if the thread can go on.
pub(super) type Observer<'a> = dyn Fn(&'static str, Option<usize>) -> bool + 'a;

static HANDLERS: Handlers = Handlers::new(handle);

thread_local! {
    static OBSERVER: Cell<Option<*const Observer<'static>>> = const { Cell::new(None) };
}

pub(super) fn install_handlers() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        CRASHES.iter().for_each(|crash| HANDLERS.install(crash.0));
        // SAFETY: `remove_handlers` lives for as long as it is registered. In a shared library it is
        // called when that is unloaded.
        unsafe { libc::atexit(remove_handlers) };
    });
}

extern "C" fn remove_handlers() {
    HANDLERS.remove();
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

// One copy, so that it is known by its address.
#[inline(never)]
extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let Some(&(_, name)) = CRASHES.iter().find(|crash| crash.0 == signal) else {
        return;
    };
    // SAFETY: the system passes a valid `info`, which has an address for these two signals. The
    // observer is set only while it lives.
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
        HANDLERS.pass_on(signal, info, context);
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
