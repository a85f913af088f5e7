//! The process's output on its way to an interpreter, whose own thread comes to take it.
//!
//! No thread of gprint's calls the interpreter, so none can outlive it or wait for its lock.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use gprint_decode::sink::{Text, write_stderr, write_stdout};
use gprint_decode::{Record, Sink};

use super::lock;
use super::system::process_id;

/// Past this much the sinks wait. It is ample, since a caller may wait for them while it holds the
/// interpreter's lock.
const MAX_BYTES: u64 = 128 << 20;
/// Text is joined into pieces of about this length.
const PIECE_BYTES: usize = 1 << 20;

/// Null, or a relay that is never freed. It is stored with release and loaded with acquire.
static NEWEST: AtomicPtr<Relay> = AtomicPtr::new(std::ptr::null_mut());

/// One piece of output.
#[derive(Debug)]
pub enum Relayed {
    /// Text for standard output.
    Stdout(String),
    /// Text for standard error.
    Stderr(String),
    /// A level macro's record.
    Log(Record),
}

impl Relayed {
    fn bytes(&self) -> u64 {
        match self {
            Self::Stdout(text) | Self::Stderr(text) => text.len() as u64,
            Self::Log(record) => (256 + size_of_val(record.words())) as u64,
        }
    }

    fn print(&self) -> io::Result<()> {
        match self {
            Self::Stdout(text) => write_stdout(text),
            Self::Stderr(text) => write_stderr(text),
            Self::Log(record) => {
                let mut text = Text::stderr();
                text.record(record).and_then(|()| text.flush())
            }
        }
    }
}

/// The three counts are of bytes, since the start.
#[derive(Default)]
struct Queue {
    waiting: VecDeque<Relayed>,
    /// The piece that was taken last, until it has been shown.
    in_hand: Option<Arc<Relayed>>,
    added: u64,
    taken: u64,
    shown: u64,
    is_bypassed: bool,
}

/// A queue of output for the interpreter.
pub(crate) struct Relay {
    process: u32,
    queue: Mutex<Queue>,
    changed: Condvar,
    /// Held while pieces go to the process's own streams. It is taken before `queue`.
    printing: Mutex<()>,
}

impl Relay {
    pub(crate) fn new() -> &'static Self {
        Box::leak(Box::new(Self {
            process: process_id(),
            queue: Mutex::default(),
            changed: Condvar::new(),
            printing: Mutex::default(),
        }))
    }

    /// Makes it the one that gets gprint's own lines, and those of calls on the host.
    pub(crate) fn make_current(&'static self) {
        NEWEST.store(std::ptr::from_ref(self).cast_mut(), Ordering::Release);
    }

    /// A forked child has none, as its lines are not for its parent's thread.
    pub(crate) fn current() -> Option<&'static Self> {
        // SAFETY: see `NEWEST`.
        let newest = unsafe { NEWEST.load(Ordering::Acquire).as_ref() };
        newest.filter(|relay| relay.process == process_id())
    }

    fn lock_when(&self, is_ready: impl Fn(&Queue) -> bool) -> MutexGuard<'_, Queue> {
        let ready = (self.changed).wait_while(lock(&self.queue), |queue| !is_ready(queue));
        ready.unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds a piece, however full the queue is.
    pub(crate) fn add(&self, piece: Relayed) -> io::Result<()> {
        let mut queue = lock(&self.queue);
        if queue.is_bypassed {
            drop(queue);
            let _printing = lock(&self.printing);
            return piece.print();
        }
        queue.added += piece.bytes();
        match (queue.waiting.back_mut(), piece) {
            (Some(Relayed::Stdout(last)), Relayed::Stdout(text))
            | (Some(Relayed::Stderr(last)), Relayed::Stderr(text))
                if last.len() + text.len() < PIECE_BYTES =>
            {
                last.push_str(&text)
            }
            (_, piece) => queue.waiting.push_back(piece),
        }
        self.changed.notify_all();
        Ok(())
    }

    fn add_when_there_is_room(&self, piece: Relayed) -> io::Result<()> {
        drop(self.lock_when(|queue| queue.is_bypassed || queue.added - queue.taken < MAX_BYTES));
        self.add(piece)
    }

    /// Takes the oldest piece, if one comes within `wait`. The piece before counts as shown.
    pub(crate) fn take(&self, wait: Duration) -> Option<Arc<Relayed>> {
        let mut queue = lock(&self.queue);
        (queue.shown, queue.in_hand) = (queue.taken, None);
        self.changed.notify_all();
        let filled = (self.changed).wait_timeout_while(queue, wait, |it| it.waiting.is_empty());
        let (mut queue, _) = filled.unwrap_or_else(PoisonError::into_inner);
        let oldest = queue.waiting.pop_front()?;
        queue.taken += oldest.bytes();
        Some(Arc::clone(queue.in_hand.insert(Arc::new(oldest))))
    }

    /// Prints the piece that was taken last on the process's own stream. Unlike the interpreter's own write,
    /// this is done once, and whole, if the process dies meanwhile.
    pub(crate) fn print_taken(&self) -> io::Result<()> {
        let _printing = lock(&self.printing);
        let taken = lock(&self.queue).in_hand.take();
        taken.map_or(Ok(()), |piece| piece.print())
    }

    pub(crate) fn has_unshown(&self) -> bool {
        let queue = lock(&self.queue);
        queue.shown != queue.added && !queue.is_bypassed
    }

    /// Waits until all that has been added so far is shown.
    pub(crate) fn wait_until_shown(&self) {
        let added = lock(&self.queue).added;
        drop(self.lock_when(|queue| queue.is_bypassed || queue.shown >= added));
    }

    /// Prints what waits, and all later pieces, on the process's own streams. It is for when the
    /// interpreter's thread will not come again.
    pub(crate) fn bypass(&self) {
        let _printing = lock(&self.printing);
        let mut queue = lock(&self.queue);
        queue.is_bypassed = true;
        let (in_hand, waiting) = (queue.in_hand.take(), std::mem::take(&mut queue.waiting));
        drop(queue);
        self.changed.notify_all();
        // An error has nowhere left to go.
        (in_hand.as_deref().into_iter().chain(&waiting)).for_each(|piece| _ = piece.print());
    }

    /// A sink whose text becomes pieces of this kind.
    pub(crate) fn text(&'static self, kind: fn(String) -> Relayed) -> Text {
        struct Writer(&'static Relay, fn(String) -> Relayed);
        impl Write for Writer {
            fn write(&mut self, text: &[u8]) -> io::Result<usize> {
                let piece = str::from_utf8(text).map_err(io::Error::other)?.to_owned();
                (self.0.add_when_there_is_room(self.1(piece))).map(|()| text.len())
            }

            fn flush(&mut self) -> io::Result<()> {
                Ok(())
            }
        }
        Text::new(Writer(self, kind))
    }
}

impl Sink for &'static Relay {
    fn record(&mut self, record: &Record) -> io::Result<()> {
        self.add_when_there_is_room(Relayed::Log(record.clone()))
    }
}
