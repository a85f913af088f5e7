//! Starting threads, and sharing things between them.

use std::any::Any;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded};

/// How long a wait spins before it sleeps. Waking a thread costs more than a short launch.
pub(crate) const SPIN: Duration = Duration::from_micros(200);

/// Spins for at most [`SPIN`].
pub(crate) fn spin_until(is_ready: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_ready() && start.elapsed() < SPIN {
        std::hint::spin_loop();
    }
}

/// The threads that were dropped without a join, each with the id of its process. They end by
/// themselves once their logger has closed.
static UNJOINED: Mutex<Vec<(u32, JoinHandle<()>)>> = Mutex::new(Vec::new());

/// Waits up to `wait` for those threads, and joins the ones that have ended. A library that is about to
/// be unloaded must leave none running.
pub(crate) fn join_ended_threads(wait: Duration) {
    let (start, process) = (Instant::now(), super::system::process_id());
    loop {
        let mut unjoined = lock(&UNJOINED);
        // A forked child has none of its parent's threads.
        let inherited = unjoined.extract_if(.., |thread| thread.0 != process);
        inherited.for_each(std::mem::forget);
        let ended = Vec::from_iter(unjoined.extract_if(.., |thread| thread.1.is_finished()));
        let is_done = unjoined.is_empty() || start.elapsed() >= wait;
        drop(unjoined);
        ended.into_iter().for_each(|thread| join(thread.1));
        if is_done {
            return;
        }
        thread::sleep(Duration::from_micros(100));
    }
}

/// Waits for the thread, unless a signal is ending the process: after a stack overflow, Rust's handler
/// keeps threads from ending.
fn join(thread: JoinHandle<()>) {
    if !super::system::is_dying() {
        // A panic there has been printed already.
        let _ = thread.join();
    }
}

/// A running thread. If it is dropped without a join, it is left to [`join_ended_threads`].
pub(crate) struct Thread(Option<JoinHandle<()>>);

impl Thread {
    pub(crate) fn unpark(&self) {
        self.0.iter().for_each(|handle| handle.thread().unpark());
    }

    pub(crate) fn join(mut self) {
        self.0.take().into_iter().for_each(join);
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        if let Some(handle) = self.0.take() {
            lock(&UNJOINED).push((super::system::process_id(), handle));
            join_ended_threads(Duration::ZERO);
        }
    }
}

pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<Thread> {
    let handle = super::system::without_interrupts(|| thread_named(name).spawn(work))?;
    Ok(Thread(Some(handle)))
}

/// After a stack overflow, Rust's handler keeps new threads from starting.
pub(crate) fn can_start_threads() -> bool {
    let (starting, started) = bounded::<()>(0);
    spawn("gprint ending", move || drop(starting)).is_ok()
        && started
            .recv_timeout(Duration::from_millis(200))
            .is_err_and(|error| error.is_disconnected())
}

/// Its stack has the size that a C program's threads get. glibc takes the program's thread-local
/// variables out of it, and an emulated C++ kernel's `__shared__` variables are among those.
pub(crate) fn thread_named(name: &str) -> thread::Builder {
    thread::Builder::new().name(name.into()).stack_size(8 << 20)
}

pub(crate) fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// The message in a panic's payload.
pub(crate) fn panic_text(payload: &(dyn Any + Send)) -> &str {
    let text = payload.downcast_ref::<&str>().copied();
    text.or(payload.downcast_ref::<String>().map(String::as_str))
        .unwrap_or("Box<dyn Any>")
}

/// Takes a lock, poisoned or not. No lock here guards state that a panic could leave half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A pool of buffers to be used again. Fresh ones of this size cost a page fault for every few batches.
pub(crate) struct Pool<T>(Sender<T>, Receiver<T>);

impl<T: Default> Pool<T> {
    pub(crate) fn new(capacity: usize) -> Self {
        let (sender, receiver) = bounded(capacity);
        Self(sender, receiver)
    }

    pub(crate) fn take(&self) -> T {
        self.1.try_recv().unwrap_or_default()
    }

    pub(crate) fn give(&self, buffer: T) {
        // A full pool drops it.
        let _ = self.0.try_send(buffer);
    }
}

/// Takes a lock, unless another thread holds it for all of `wait`.
pub(crate) fn lock_within<T>(mutex: &Mutex<T>, wait: Duration) -> Option<MutexGuard<'_, T>> {
    let mut start = None;
    loop {
        match mutex.try_lock() {
            Ok(guard) => return Some(guard),
            Err(TryLockError::Poisoned(poisoned)) => return Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => match start.get_or_insert_with(Instant::now).elapsed()
            {
                waited if waited >= wait => return None,
                waited if waited >= SPIN => thread::sleep(SPIN),
                _ => thread::yield_now(),
            },
        }
    }
}
