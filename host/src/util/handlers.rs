//! Signal handlers that stand in front of the program's own, and pass signals on to them.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicPtr, Ordering};
use std::{mem, ptr};

/// The signals with which a thread crashes.
pub(crate) const CRASHES: [(c_int, &str); 6] = [
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGFPE, "SIGFPE"),
    (libc::SIGABRT, "SIGABRT"),
    (libc::SIGTRAP, "SIGTRAP"),
];
/// The other signals that end a process. Any of its threads may get them.
pub(crate) const INTERRUPTS: [c_int; 9] = [
    libc::SIGINT,
    libc::SIGTERM,
    libc::SIGHUP,
    libc::SIGQUIT,
    libc::SIGPIPE,
    libc::SIGALRM,
    libc::SIGUSR1,
    libc::SIGUSR2,
    libc::SIGXCPU,
];

/// Whether a program's own handler of this interrupt is likely to end it. The others may come often.
pub(crate) fn asks_to_end(signal: c_int) -> bool {
    matches!(signal, libc::SIGINT | libc::SIGTERM | libc::SIGHUP)
}

pub(crate) type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// One handler, and for each signal the action that it replaced.
pub(crate) struct Handlers {
    handler: Handler,
    /// Null, or an action that is never freed. It is stored with release and loaded with acquire.
    earlier: [AtomicPtr<libc::sigaction>; 32],
}

/// What the signal does now.
pub(crate) fn action_of(signal: c_int) -> libc::sigaction {
    // SAFETY: zeros are a valid `sigaction`, and the call only fills it in.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action
    }
}

/// Ends the process by this signal, at once or when its running handler returns.
pub(crate) fn die_of(signal: c_int) {
    // SAFETY: the default action is always valid.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

impl Handlers {
    pub(crate) const fn new(handler: Handler) -> Self {
        let earlier = [const { AtomicPtr::new(ptr::null_mut()) }; 32];
        Self { handler, earlier }
    }

    fn earlier(&self, signal: c_int) -> Option<&libc::sigaction> {
        // SAFETY: see the field.
        unsafe {
            self.earlier[signal as usize]
                .load(Ordering::Acquire)
                .as_ref()
        }
    }

    /// Takes the signal, unless it is ignored or was taken before. Calls take turns.
    pub(crate) fn install(&self, signal: c_int) {
        let mut action = action_of(signal);
        if self.earlier(signal).is_some() || action.sa_sigaction == libc::SIG_IGN {
            return;
        }
        self.earlier[signal as usize].store(Box::leak(Box::new(action)), Ordering::Release);
        // The program's handler keeps its mask, and its choice of whether system calls go on.
        if action.sa_sigaction == libc::SIG_DFL {
            action.sa_flags = libc::SA_RESTART;
        }
        action.sa_flags =
            action.sa_flags & !libc::SA_RESETHAND | libc::SA_SIGINFO | libc::SA_ONSTACK;
        action.sa_sigaction = self.handler as usize;
        // SAFETY: the handler has the form that `SA_SIGINFO` asks for.
        unsafe { libc::sigaction(signal, &action, ptr::null_mut()) };
    }

    /// Whether the program has installed no handler since. If it has, that one is calling ours.
    pub(crate) fn is_first(&self, signal: c_int) -> bool {
        action_of(signal).sa_sigaction == self.handler as usize
    }

    /// Whether the signal had its default action before.
    pub(crate) fn is_last(&self, signal: c_int) -> bool {
        (self.earlier(signal)).is_none_or(|action| action.sa_sigaction == libc::SIG_DFL)
    }

    /// Puts the earlier actions back, where the program has installed no handler since.
    pub(crate) fn remove(&self) {
        for (slot, signal) in self.earlier.iter().zip(0..) {
            if let Some(earlier) = self.earlier(signal).filter(|_| self.is_first(signal)) {
                // SAFETY: it is what the system gave.
                unsafe { libc::sigaction(signal, earlier, ptr::null_mut()) };
                slot.store(ptr::null_mut(), Ordering::Release);
            }
        }
    }

    /// Does what the signal did before.
    ///
    /// # Safety
    /// The arguments are those of the running handler.
    pub(crate) unsafe fn pass_on(
        &self,
        signal: c_int,
        info: *mut libc::siginfo_t,
        context: *mut c_void,
    ) {
        let Some(action) = self.earlier(signal).filter(|_| !self.is_last(signal)) else {
            return die_of(signal);
        };
        // SAFETY: the earlier handler has the form that its flags state.
        unsafe {
            if action.sa_flags & libc::SA_RESETHAND != 0 {
                libc::signal(signal, libc::SIG_DFL);
            }
            match action.sa_flags & libc::SA_SIGINFO {
                0 => mem::transmute::<usize, extern "C" fn(c_int)>(action.sa_sigaction)(signal),
                _ => mem::transmute::<usize, Handler>(action.sa_sigaction)(signal, info, context),
            }
        }
    }
}

/// Runs `body` with [`INTERRUPTS`] blocked or not on this thread, and so on those that it starts.
pub(crate) fn with_interrupts_blocked<T>(are_blocked: bool, body: impl FnOnce() -> T) -> T {
    let how = if are_blocked {
        libc::SIG_BLOCK
    } else {
        libc::SIG_UNBLOCK
    };
    // SAFETY: zeros are valid sets, which the calls fill in.
    let before = unsafe {
        let (mut set, mut before) = mem::zeroed();
        libc::sigemptyset(&mut set);
        INTERRUPTS
            .iter()
            .for_each(|&signal| _ = libc::sigaddset(&mut set, signal));
        libc::pthread_sigmask(how, &set, &mut before);
        before
    };
    let _restore = scopeguard::guard(before, |before| {
        // SAFETY: it was this thread's mask a moment ago.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut()) };
    });
    body()
}
