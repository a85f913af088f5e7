//! events.rs without the feature `tracing`: no thread has a subscriber.
#![allow(missing_docs)]

use crate::model::{KernelLaunch, Record};

pub(super) fn subscriber_takes(_level: log::Level, _target: &str) -> Option<bool> {
    None
}

pub(super) fn subscribers_level() -> usize {
    0
}

#[derive(Default)]
pub struct Spans(());

impl Spans {
    pub fn note_thread(&self, _source: u32) {}

    pub fn note_launch(&self, _source: u32, _name: Option<&KernelLaunch>, _stream: usize) {}

    pub fn around_wait<E>(
        &self,
        _source: u32,
        _stream: Option<usize>,
        wait: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        wait()
    }

    pub fn clear(&self) {}

    pub(super) fn has_subscriber(&self, _record: &Record) -> bool {
        false
    }

    pub(super) fn emit(&self, _record: &Record, _text: &str) -> bool {
        false
    }
}
