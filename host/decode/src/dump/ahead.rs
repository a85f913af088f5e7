//! Gives a dump's sound chunks in order. From a file, other threads can read and check the long ones
//! ahead of their turn.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use super::frame::{ChunkHeader, HEADER_BYTES, kind};
use super::scan::Scanner;
use super::{Error, events};
use crate::model::Event;

/// Batches shorter than this are not worth another thread's while.
const LONG_BYTES: usize = 32 << 10;
/// How far reading gets ahead.
const AHEAD_BYTES: usize = 8 << 20;
const AHEAD_CHUNKS: usize = 128;
/// The length of the source that a chunk of batches starts with.
const SOURCE_BYTES: usize = 8;

/// Runs a job on another thread.
pub type Spawn = fn(Box<dyn FnOnce() + Send>);

pub(super) enum Payload<'a> {
    Bytes(Cow<'a, [u8]>),
    Decoded(Event),
}

/// Where a sound chunk starts, its header and its payload.
type Found<'a> = (u64, ChunkHeader, Payload<'a>);

/// Reads a file from an offset of its own, so that many threads can read it at once.
struct FileAt {
    file: Arc<File>,
    offset: u64,
    end: u64,
    /// The most bytes of the next read. It doubles with each.
    step: usize,
}

impl Read for FileAt {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = usize::try_from(self.end - self.offset).unwrap_or(usize::MAX);
        let len = buffer.len().min(self.step).min(left);
        #[cfg(unix)]
        let count =
            std::os::unix::fs::FileExt::read_at(&*self.file, &mut buffer[..len], self.offset);
        #[cfg(windows)]
        let count =
            std::os::windows::fs::FileExt::seek_read(&*self.file, &mut buffer[..len], self.offset);
        self.step = self.step.saturating_mul(2);
        count.inspect(|count| self.offset += *count as u64)
    }
}

enum Queued {
    Bytes(Vec<u8>),
    /// Another thread will send the event, or `None` if the checksum fails.
    Loading(Receiver<io::Result<Option<Event>>>),
}

struct Ahead {
    file: Arc<File>,
    len: u64,
    spawn: Spawn,
    queue: VecDeque<io::Result<(u64, ChunkHeader, Queued)>>,
    /// The length of the queue's payloads.
    bytes: usize,
    has_ended: bool,
}

pub(super) struct Chunks {
    pub(super) scanner: Scanner,
    ahead: Option<Ahead>,
}

/// Reads a chunk of batches straight into the words of its event.
fn load(mut payload: FileAt, header: ChunkHeader) -> io::Result<Option<Event>> {
    let (mut source, mut loaded) = ([0; SOURCE_BYTES], vec![0; (header.len - SOURCE_BYTES) / 8]);
    payload.read_exact(&mut source)?;
    payload.read_exact(bytemuck::cast_slice_mut(&mut loaded))?;
    let parts = [&source, bytemuck::cast_slice(&loaded)];
    let is_sound = ChunkHeader::of(header.kind, 0, &parts).checksum == header.checksum;
    let mut event = events::decode(header.kind, &source).filter(|_| is_sound);
    if let Some(Event::Batches { words, .. }) = &mut event {
        *words = loaded;
    }
    Ok(event)
}

impl Ahead {
    fn at(&self, offset: u64, step: usize) -> FileAt {
        FileAt {
            file: Arc::clone(&self.file),
            offset,
            end: self.len,
            step,
        }
    }

    /// The next chunk that is sound, or whose checksum is being tested.
    fn find(&self, scanner: &mut Scanner) -> io::Result<Option<(u64, ChunkHeader, Queued)>> {
        while let Some(header) = scanner.find_header()? {
            let (offset, is_batches) = (scanner.offset(), header.kind == kind::BATCHES);
            let end = offset + (HEADER_BYTES + header.len) as u64;
            if is_batches && header.len >= LONG_BYTES && header.len % 8 == 0 && end <= self.len {
                let payload = self.at(offset + HEADER_BYTES as u64, usize::MAX);
                let (sender, loaded) = mpsc::sync_channel(1);
                (self.spawn)(Box::new(move || _ = sender.send(load(payload, header))));
                // What follows is most likely another long chunk, of which only the header is needed.
                scanner.jump(end, Box::new(self.at(end, 1 << 10)));
                return Ok(Some((offset, header, Queued::Loading(loaded))));
            }
            if scanner.check_chunk(header)? {
                let payload = scanner.take_payload(header).to_vec();
                return Ok(Some((offset, header, Queued::Bytes(payload))));
            }
        }
        Ok(None)
    }

    fn next(&mut self, scanner: &mut Scanner) -> io::Result<Option<Found<'static>>> {
        loop {
            while !self.has_ended && self.bytes < AHEAD_BYTES && self.queue.len() < AHEAD_CHUNKS {
                let found = self.find(scanner);
                // The reader counts the bytes that follow the end, so the scanner stays there.
                self.has_ended = true;
                if let Ok(Some((_, header, _))) = &found {
                    self.bytes += header.len;
                    self.has_ended = header.kind == kind::END;
                }
                self.queue.extend(found.transpose());
            }
            let Some((offset, header, queued)) = self.queue.pop_front().transpose()? else {
                return Ok(None);
            };
            self.bytes -= header.len;
            let payload = match queued {
                Queued::Bytes(bytes) => Payload::Bytes(bytes.into()),
                Queued::Loading(loaded) => match loaded.recv().map_err(io::Error::other)?? {
                    Some(event) => Payload::Decoded(event),
                    None => continue,
                },
            };
            return Ok(Some((offset, header, payload)));
        }
    }
}

impl Chunks {
    /// Reads the file's header. The flag says whether its checksum held.
    pub(super) fn new(input: Box<dyn Read + Send>, follow: bool) -> Result<(Self, bool), Error> {
        let ((scanner, sound), ahead) = (Scanner::new(input, follow)?, None);
        Ok((Self { scanner, ahead }, sound))
    }

    /// As [`Chunks::new`], for the first `len` bytes of a file.
    pub(super) fn ahead(file: File, len: u64, spawn: Spawn) -> Result<(Self, bool), Error> {
        let ahead = Ahead {
            file: Arc::new(file),
            len,
            spawn,
            queue: VecDeque::new(),
            bytes: 0,
            has_ended: false,
        };
        let (mut chunks, sound) = Self::new(Box::new(ahead.at(0, 1 << 10)), false)?;
        chunks.ahead = Some(ahead);
        Ok((chunks, sound))
    }

    /// `None` at the end of the input, all of which the scanner has then taken.
    pub(super) fn next(&mut self) -> io::Result<Option<Found<'_>>> {
        if let Some(ahead) = &mut self.ahead {
            return ahead.next(&mut self.scanner);
        }
        let found = self.scanner.next()?;
        Ok(found.map(|(offset, header, bytes)| (offset, header, Payload::Bytes(bytes.into()))))
    }
}
