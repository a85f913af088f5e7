//! Where a queue's messages wait while its thread takes none: their batches in a temporary file, and the
//! rest in memory.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use gprint_decode::batch::count_records;
use gprint_decode::{Event, LossCause, LossCounts, Source};

use super::message::Message;

/// The most entries in memory.
const MAX_ENTRIES: usize = 1 << 18;
/// A source's batches share an entry until it has this many bytes.
const ENTRY_BYTES: u64 = 256 << 10;

enum Entry {
    /// Batches, which follow those of the entry before them in the file.
    Batches {
        source: Source,
        bytes: u64,
        records: u64,
    },
    Other(Message),
}

#[derive(Default)]
pub(super) struct Spool {
    entries: VecDeque<Entry>,
    /// It goes whenever all has been read.
    file: Option<File>,
    written: u64,
    read: u64,
}

impl Spool {
    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Takes the message, or gives it back if the file would pass `max_bytes` or can't be written.
    pub(super) fn push(&mut self, message: Message, max_bytes: u64) -> Option<Message> {
        if self.entries.len() >= MAX_ENTRIES || max_bytes == 0 {
            return Some(message);
        }
        let (Message::Event(Event::Batches { source, words }, None)
        | Message::Summed(Event::Batches { source, words }, _)) = &message
        else {
            self.entries.push_back(Entry::Other(message));
            return None;
        };
        let (new_bytes, new_records) = (size_of_val(&words[..]) as u64, count_records(words));
        if self.written + new_bytes > max_bytes || self.write(words).is_err() {
            return Some(message);
        }
        self.written += new_bytes;
        match self.entries.back_mut() {
            Some(Entry::Batches {
                source: of,
                bytes,
                records,
            }) if of == source && *bytes < ENTRY_BYTES => {
                (*bytes, *records) = (*bytes + new_bytes, *records + new_records);
            }
            _ => self.entries.push_back(Entry::Batches {
                source: *source,
                bytes: new_bytes,
                records: new_records,
            }),
        }
        None
    }

    fn write(&mut self, words: &[u64]) -> io::Result<()> {
        let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
        let file = self.file.insert(file);
        file.seek(SeekFrom::Start(self.written))?;
        file.write_all(bytemuck::cast_slice(words))
    }

    fn read(&mut self, bytes: u64) -> io::Result<Vec<u64>> {
        let (mut words, start) = (vec![0; bytes as usize / 8], self.read);
        self.read += bytes;
        let file = self.file.as_mut().ok_or(io::ErrorKind::NotFound)?;
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(bytemuck::cast_slice_mut(&mut words))
            .map(|()| words)
    }

    pub(super) fn pop(&mut self) -> Option<Message> {
        let event = match self.entries.pop_front()? {
            Entry::Other(message) => return Some(message),
            Entry::Batches {
                source,
                bytes,
                records,
            } => match self.read(bytes) {
                Ok(words) => Event::Batches { source, words },
                Err(_) => {
                    self.entries.push_front(Entry::Other(lost(
                        source,
                        LossCause::TemporaryFile,
                        records,
                    )));
                    Event::Gap { source }
                }
            },
        };
        if self.read == self.written {
            (self.file, self.written, self.read) = (None, 0, 0);
        }
        Some(Message::Event(event, None))
    }

    /// The messages, with a count of lost records in place of their batches.
    pub(super) fn abandon(self) -> impl Iterator<Item = Message> {
        self.entries.into_iter().map(|entry| match entry {
            Entry::Batches {
                source, records, ..
            } => lost(source, LossCause::SinkStuck, records),
            Entry::Other(message) => message,
        })
    }
}

fn lost(source: Source, cause: LossCause, count: u64) -> Message {
    let loss = LossCounts {
        source: source.id,
        cause,
        count,
        exact: true,
        is_guess: false,
        places: Vec::new(),
    };
    Message::Event(Event::Loss(loss), None)
}
