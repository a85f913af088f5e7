//! Threads that call the sinks on behalf of a test.
//!
//! `cargo test` captures what a test's thread prints, and what the threads that it starts do. The output
//! thread belongs to the test that made the logger. So each other test that uses the logger starts a
//! *voice*, to which the output thread lends the sinks for that test's lines.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use crossbeam_channel::{Sender, unbounded};
use gprint_decode::progress::Progress;
use rustc_hash::FxHashMap;

use crate::util::{lock, spawn};

/// How many voices are kept. A source whose own has gone gets the latest.
const MAX_VOICES: usize = 256;

pub(super) type Voice = Sender<Box<dyn FnOnce() + Send>>;

#[derive(Default)]
struct Claims {
    /// The latest comes last. The thread that made the logger needs no voice.
    voices: VecDeque<(ThreadId, Option<Voice>)>,
    sources: FxHashMap<u32, ThreadId>,
}

pub(super) struct Voices {
    maker: ThreadId,
    /// The output thread's, which its voices share.
    progress: Arc<Progress>,
    claims: Mutex<Claims>,
    /// Whether there is a voice. Relaxed: a launch comes between its store and the load for that
    /// launch's lines.
    is_used: AtomicBool,
}

impl Voices {
    pub(super) fn new(progress: &Arc<Progress>) -> Self {
        Self {
            maker: thread::current().id(),
            progress: Arc::clone(progress),
            claims: Mutex::default(),
            is_used: AtomicBool::new(false),
        }
    }

    /// Makes the source's next lines this thread's, if it may be a test's. Those have their tests' names.
    pub(super) fn claim(&self, source: u32) {
        let current = thread::current();
        let (id, is_maker) = (current.id(), current.id() == self.maker);
        if current.name().is_none_or(|name| name == "main") {
            return;
        }
        self.is_used.fetch_or(!is_maker, Ordering::Relaxed);
        let mut claims = lock(&self.claims);
        let known = claims.voices.iter().position(|voice| voice.0 == id);
        let known = known.and_then(|index| claims.voices.remove(index));
        let voice = known.unwrap_or_else(|| (id, (!is_maker).then(|| self.start()).flatten()));
        if claims.voices.len() >= MAX_VOICES {
            claims.voices.pop_front();
        }
        claims.voices.push_back(voice);
        claims.sources.insert(source, id);
    }

    fn start(&self) -> Option<Voice> {
        let ((voice, jobs), progress): ((Voice, _), _) = (unbounded(), Arc::clone(&self.progress));
        let speak = move || {
            progress.adopt();
            jobs.iter().for_each(|job| job());
        };
        spawn("gprint voice", speak).ok().map(|_| voice)
    }

    /// The voice for this source's lines, unless that is the output thread.
    pub(super) fn of(&self, source: u32) -> Option<Voice> {
        let claims = self
            .is_used
            .load(Ordering::Relaxed)
            .then(|| lock(&self.claims))?;
        let owner = claims.sources.get(&source);
        let own = claims.voices.iter().find(|voice| Some(&voice.0) == owner);
        own.or(claims.voices.back())?.1.clone()
    }

    /// Lets the voices' threads end.
    pub(super) fn end(&self) {
        *lock(&self.claims) = Claims::default();
    }
}
