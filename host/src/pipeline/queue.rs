//! The bounded queue into the output or dump thread, and how long senders wait if that thread is stuck.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded};
use gprint_decode::progress::{self, Progress};

use super::backlog::Backlog;
use super::message::Message;
use super::reply::{Answer, POLL};
use super::spool::Spool;
use crate::model::Error;
use crate::util::system::{is_dying, is_reader_behind};
use crate::util::{lock, spin_until};

pub(super) const QUEUED_EVENTS: usize = 16;
/// How long to wait, in place of the patience, for a thread that was found stuck and has not moved
/// since.
const KNOWN_STUCK: Duration = Duration::from_millis(100);

/// How long a thread takes nothing before its messages go to the spool.
const STALL: Duration = Duration::from_millis(100);

/// How a queue treats a thread that takes nothing.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) patience: Duration,
    /// Whether the patience starts again while the reader of stdout or stderr is what holds it up.
    pub(crate) waits_for_reader: bool,
    pub(crate) spool_bytes: u64,
}

/// The thread's end of its queue.
#[derive(Clone)]
pub(super) struct Inbox {
    receiver: Receiver<Message>,
    /// What is newer than all that the channel holds of its source.
    spool: Arc<Mutex<Spool>>,
    /// Whether the thread waits for a message. Relaxed: a wrong answer only delays its waking.
    asleep: Arc<AtomicBool>,
    pub(super) progress: Arc<Progress>,
}

impl Inbox {
    pub(super) fn is_empty(&self) -> bool {
        self.receiver.is_empty() && lock(&self.spool).is_empty()
    }

    /// Waits for a message. `None` once the queue is gone.
    pub(super) fn next(&self) -> Option<Message> {
        let mut spool = lock(&self.spool);
        let spooled = self.receiver.is_empty().then(|| spool.pop()).flatten();
        drop(spool);
        let message = spooled.or_else(|| {
            spin_until(|| !self.receiver.is_empty());
            self.asleep
                .store(self.receiver.is_empty(), Ordering::Relaxed);
            self.receiver.recv().ok()
        });
        self.asleep.store(false, Ordering::Relaxed);
        if !matches!(message, Some(Message::Rouse)) {
            progress::step();
        }
        message
    }
}

/// The senders' end. Its atomics guard no memory, so they are relaxed.
pub(super) struct Queue {
    sender: Sender<Message>,
    inbox: Inbox,
    /// The queue that this one's thread fills, whose progress counts too.
    next: Option<Arc<Queue>>,
    limits: Limits,
    /// Whether senders can't wait for a thread that is merely slow.
    is_urgent: AtomicBool,
    /// The value of `progress()` when a sender last found no room, and since when it has had that value.
    last_move: Mutex<(u64, Instant)>,
    /// The value of `progress()` when the thread was last found stuck.
    stuck_at: AtomicU64,
    /// How many [`Shedding`] guards are alive.
    shedders: AtomicU32,
    backlog: Mutex<Backlog>,
    /// Whether the queue has ever shed, so that the backlog may have something to go first.
    has_shed: AtomicBool,
    is_closed: AtomicBool,
}

impl Queue {
    pub(super) fn new(limits: Limits, next: Option<&Arc<Self>>) -> (Arc<Self>, Inbox) {
        let (sender, receiver) = bounded(QUEUED_EVENTS);
        let inbox = Inbox {
            receiver,
            spool: Arc::default(),
            asleep: Arc::default(),
            progress: Arc::default(),
        };
        let queue = Self {
            sender,
            inbox: inbox.clone(),
            next: next.cloned(),
            limits,
            is_urgent: AtomicBool::new(false),
            last_move: Mutex::new((u64::MAX, Instant::now())),
            stuck_at: AtomicU64::new(u64::MAX),
            shedders: AtomicU32::new(0),
            has_shed: AtomicBool::new(false),
            backlog: Mutex::default(),
            is_closed: AtomicBool::new(false),
        };
        (Arc::new(queue), inbox)
    }

    pub(super) fn len(&self) -> usize {
        self.sender.len()
    }

    pub(super) fn is_full(&self) -> bool {
        self.sender.is_full()
    }

    pub(super) fn progress(&self) -> u64 {
        self.inbox.progress.read() + self.next.as_ref().map_or(0, |next| next.progress())
    }

    pub(super) fn watch(&self) -> Watch<'_> {
        Watch {
            queue: self,
            progress: self.progress(),
            since: Instant::now(),
        }
    }

    /// Whether the thread was found stuck, and has not moved since.
    pub(super) fn is_known_stuck(&self) -> bool {
        self.stuck_at.load(Ordering::Relaxed) == self.progress()
    }

    pub(super) fn stuck(&self) -> Error {
        Error::SinkStuck {
            waited: self.limits.patience,
            lost: None,
        }
    }

    pub(super) fn rouse(&self) {
        if self.inbox.asleep.load(Ordering::Relaxed) {
            // If the queue is full, the thread has been woken already.
            let _ = self.sender.try_send(Message::Rouse);
        }
    }

    pub(super) fn start_shedding(&self) -> Shedding<'_> {
        self.shedders.fetch_add(1, Ordering::Relaxed);
        Shedding(self)
    }

    fn sheds(&self) -> bool {
        self.shedders.load(Ordering::Relaxed) > 0
    }

    pub(super) fn make_urgent(&self) {
        self.is_urgent.store(true, Ordering::Relaxed);
    }

    fn has_stalled(&self) -> bool {
        let (mut last_move, progress) = (lock(&self.last_move), self.progress());
        if last_move.0 != progress {
            *last_move = (progress, Instant::now());
        }
        last_move.1.elapsed() >= STALL
    }

    /// Puts the message in the channel or the spool, or gives it back within `wait`.
    fn put(&self, mut message: Message, wait: Duration) -> Option<Message> {
        let is_spooling = !lock(&self.inbox.spool).is_empty();
        if !is_spooling {
            message = self.sender.send_timeout(message, wait).err()?.into_inner();
        }
        // A thread that moves is waited for, so that a flood doesn't pass through the disk.
        if self.is_urgent.load(Ordering::Relaxed) || self.has_stalled() {
            let refused = lock(&self.inbox.spool).push(message, self.limits.spool_bytes);
            // The thread may have emptied the channel meanwhile. If that is full, it has not.
            let _ = self.sender.try_send(Message::Rouse);
            message = refused?;
        }
        if is_spooling {
            std::thread::sleep(wait / 10);
        }
        Some(message)
    }

    /// Takes the message if there is room soon, or else gives it back.
    pub(super) fn offer(&self, mut message: Message) -> Option<Message> {
        if self.is_closed.load(Ordering::Relaxed) {
            std::thread::sleep(POLL);
            return Some(message);
        }
        let put = |message, wait| self.put(message, wait);

        if !self.sheds() && !self.has_shed.load(Ordering::Relaxed) {
            return put(message, POLL);
        }
        let is_stuck = self.sheds() && self.is_known_stuck();
        let (mut backlog, wait) = (
            lock(&self.backlog),
            if is_stuck { Duration::ZERO } else { POLL },
        );
        while let Some(event) = backlog.0.front()
            && put(Message::Event(event.clone(), None), wait).is_none()
        {
            backlog.0.pop_front();
        }
        if backlog.0.is_empty() {
            message = put(message, wait)?;
        }
        if !is_stuck {
            return Some(message);
        }
        self.has_shed.store(true, Ordering::Relaxed);
        shed(message, &mut backlog);
        None
    }

    /// Waits for room for as long as the thread makes progress.
    pub(super) fn send(&self, mut message: Message) -> Result<(), Error> {
        let mut watch = None;
        while let Some(refused) = self.offer(message) {
            message = refused;
            watch.get_or_insert_with(|| self.watch()).check()?;
        }
        Ok(())
    }

    /// Makes every later wait fail, and gives the number of records that the thread never took.
    pub(super) fn close(&self) -> u64 {
        self.is_closed.store(true, Ordering::Relaxed);
        let mut backlog = std::mem::take(&mut *lock(&self.backlog));
        let spooled = std::mem::take(&mut *lock(&self.inbox.spool)).abandon();
        (self.inbox.receiver.try_iter().chain(spooled))
            .for_each(|message| shed(message, &mut backlog));
        backlog.records()
    }
}

/// While it lives, the queue sheds: when it is full and its thread is stuck, messages go to the backlog,
/// and senders don't fail.
#[must_use]
pub(crate) struct Shedding<'a>(&'a Queue);

impl Drop for Shedding<'_> {
    fn drop(&mut self) {
        self.0.shedders.fetch_sub(1, Ordering::Relaxed);
    }
}

fn shed(message: Message, backlog: &mut Backlog) {
    match message {
        Message::Event(event, reply) => {
            backlog.add(event);
            reply.into_iter().for_each(|reply| reply.send(Answer::Shed));
        }
        Message::Summed(event, _) => backlog.add(event),
        Message::Flush(reply) | Message::Close(reply) => reply.send(Answer::Shed),
        Message::Rouse => {}
    }
}

/// One wait for a queue's thread. It fails once that has made no progress for the patience.
pub(crate) struct Watch<'a> {
    queue: &'a Queue,
    progress: u64,
    since: Instant,
}

impl Watch<'_> {
    /// Fails if the sender should stop offering its message. A queue that sheds doesn't fail for a
    /// stuck thread, since its backlog takes the next offer.
    pub(crate) fn check(&mut self) -> Result<(), Error> {
        match self.check_reply() {
            Err(Error::SinkStuck { .. }) if self.queue.sheds() => Ok(()),
            outcome => outcome,
        }
    }

    /// Fails if the caller should stop waiting for the answer to a message that is in the queue.
    pub(super) fn check_reply(&mut self) -> Result<(), Error> {
        let (queue, progress) = (self.queue, self.queue.progress());
        if queue.is_closed.load(Ordering::Relaxed) {
            return Err(Error::Closed);
        }
        if progress != self.progress {
            (self.progress, self.since) = (progress, Instant::now());
        }
        let is_known = queue.stuck_at.load(Ordering::Relaxed) == progress;
        if self.since.elapsed()
            < if is_known {
                KNOWN_STUCK
            } else {
                queue.limits.patience
            }
        {
            return Ok(());
        } else if queue.limits.waits_for_reader && !is_dying() && is_reader_behind() {
            self.since = Instant::now();
            return Ok(());
        }
        queue.stuck_at.store(progress, Ordering::Relaxed);
        if let Some(next) = queue
            .next
            .as_ref()
            .filter(|_| queue.inbox.asleep.load(Ordering::Relaxed))
        {
            // This thread has passed everything on, so the next is the one that is stuck.
            next.stuck_at.store(next.progress(), Ordering::Relaxed);
        }
        Err(queue.stuck())
    }
}
