//! From a dump's chunks to its records.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::iter::FusedIterator;
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};

use rustc_hash::{FxHashMap, FxHashSet};

use super::ahead::{Chunks, Payload, Spawn};
use super::frame::{FILE_HEADER_BYTES, HEADER_BYTES, kind};
use super::{Damage, Error, events};
use crate::batch::Batches;
use crate::decode::{Decoded, Decoder, Running};
use crate::model::{
    BadDescriptor, DamageKind, Entry, Event, MAX_SITE_BYTES, MAX_SITES, Notice, Order, Record, Site,
};
use crate::text::DispFormat;

/// Gives a dump's records, notices and syncs, in memory that does not grow with the file.
///
/// A damaged part is skipped, and a cut-off file gives all its whole chunks; either comes with a
/// [`Notice::Damage`]. An error is the last item.
///
/// ```no_run
/// use gprint::{Entry, Order, dump::Reader};
///
/// for entry in Reader::open("run.gplog")?.order(Order::Thread) {
///     match entry? {
///         Entry::Record(record) => println!("{}: {:?}", record.origin(), record.values()),
///         Entry::Notice(notice) => eprintln!("{notice}"),
///         _ => {}
///     }
/// }
/// # Ok::<(), gprint::dump::Error>(())
/// ```
pub struct Reader {
    /// `None` once the input has ended.
    chunks: Option<Chunks>,
    /// The file offset at which the last valid chunk ended.
    sound_until: u64,
    next_sequence: u64,
    sites: KnownSites,
    filters: String,
    decoder: Decoder,
    records: Option<Box<dyn Iterator<Item = Record> + Send>>,
    /// The error that ended the reading. It is returned after all that the decoder still holds.
    error: Option<Error>,
}

#[derive(Default)]
struct KnownSites {
    ids: FxHashSet<u64>,
    bytes: usize,
    refused: bool,
}

enum Content {
    Event(Event),
    Nothing,
    Nonsense,
    TooManySites,
    End,
}

/// Parses a descriptor, unless another reader has. A viewer reads a dump several times, or two alike.
fn parse_once(descriptor: &[u8], id: Option<u64>) -> Result<Arc<Site>, BadDescriptor> {
    static PARSED: LazyLock<Mutex<FxHashMap<u64, Weak<Site>>>> = LazyLock::new(Mutex::default);
    let mut parsed = PARSED.lock().unwrap_or_else(PoisonError::into_inner);
    let known = id.and_then(|id| parsed.get(&id)?.upgrade());
    if let Some(site) = known.filter(|site| *site.descriptor == *descriptor) {
        return Ok(site);
    } else if parsed.len() == parsed.capacity() {
        parsed.retain(|_, site| site.strong_count() > 0);
        let alive = parsed.len();
        parsed.reserve(alive);
    }
    let site = Arc::new(Site::parse(descriptor)?);
    parsed.insert(site.id, Arc::downgrade(&site));
    Ok(site)
}

impl KnownSites {
    fn read(&mut self, descriptor: &[u8]) -> Result<Content, Error> {
        let id = descriptor.last_chunk().copied().map(u64::from_le_bytes);
        if self.refused || id.is_some_and(|id| self.ids.contains(&id)) {
            return Ok(Content::Nothing);
        }
        let known = gprint_wire::descriptor::VERSION;
        match parse_once(descriptor, id) {
            Ok(site) => {
                self.ids.insert(site.id);
                self.bytes += descriptor.len();
                self.refused = self.ids.len() > MAX_SITES || self.bytes > MAX_SITE_BYTES;
                Ok(if self.refused {
                    Content::TooManySites
                } else {
                    Content::Event(Event::Site(site))
                })
            }
            Err(BadDescriptor::Version(found)) if found > known => Err(Error::Newer {
                format: "wire",
                found: found.into(),
                known: known.into(),
            }),
            Err(_) => Ok(Content::Nonsense),
        }
    }
}

impl Reader {
    /// Reads the dump at `path`, up to its present end.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::new(File::open(path)?)
    }

    /// Reads a dump from anywhere. `input` needs no buffer of its own.
    pub fn new(input: impl Read + Send + 'static) -> Result<Self, Error> {
        Chunks::new(Box::new(input), false).map(Self::start)
    }

    /// Reads a dump that is still being written, and waits for more until its logger is dropped. If
    /// that program is killed it waits for ever, as `tail -f` does.
    pub fn follow(path: impl AsRef<Path>) -> Result<Self, Error> {
        let file = File::open(path)?;
        // Only a regular file is polled: a read from a pipe blocks by itself, and its end is final.
        let can_grow = file.metadata()?.is_file();
        Chunks::new(Box::new(file), can_grow).map(Self::start)
    }

    /// Reads the first `len` bytes of a file. Its long chunks are loaded and checked ahead, by jobs that
    /// `spawn` runs on other threads.
    pub fn in_parallel(file: File, len: u64, spawn: Spawn) -> Result<Self, Error> {
        Chunks::ahead(file, len, spawn).map(Self::start)
    }

    fn start((chunks, sound): (Chunks, bool)) -> Self {
        Self {
            chunks: Some(chunks),
            sound_until: if sound { FILE_HEADER_BYTES as u64 } else { 0 },
            next_sequence: 0,
            sites: KnownSites::default(),
            filters: String::new(),
            decoder: Decoder::new(Order::Arrival),
            records: None,
            error: None,
        }
    }

    /// The order of the records, whatever the live run used. The default is [`Order::Arrival`]. Set
    /// it before reading: it does not change for a ring whose records have begun.
    #[must_use]
    pub fn order(mut self, order: Order) -> Self {
        self.decoder.order = order;
        self
    }

    /// The format of each `gdisp!` that names none, whatever the live run used. The default is
    /// `short`. Set it before reading.
    #[must_use]
    pub fn disp(mut self, format: DispFormat) -> Self {
        self.decoder.disp = format;
        self
    }

    /// Reads on by pieces, in place of `Iterator::next`: see [`batch`](crate::batch).
    pub fn next_piece(&mut self) -> Option<Result<Piece, Error>> {
        Some(self.next_decoded()?.map(|decoded| match decoded {
            Decoded::Batches(batches) => Piece::Batches(batches.with_own_sites()),
            Decoded::Notice(notice) => Piece::Notice(notice),
            Decoded::Sync => Piece::Sync(self.decoder.running()),
        }))
    }

    /// How many bytes of the dump have been decoded.
    pub fn offset(&self) -> u64 {
        self.sound_until
    }

    /// The call sites in the part that has been read, reached or not.
    pub fn sites(&self) -> &[Arc<Site>] {
        self.decoder.sites()
    }

    /// How many GPUs the run used in the part that has been read, whether or not they logged.
    pub fn gpu_count(&self) -> usize {
        self.decoder.gpus.len()
    }

    /// The names of the last filters that kept records out of the part that has been read.
    pub fn filters(&self) -> &str {
        &self.filters
    }

    fn report(&mut self, kind: DamageKind, offset: u64, bytes: u64) {
        self.decoder.gap();
        self.decoder.notify(Notice::Damage(Damage {
            kind,
            offset,
            bytes,
        }));
    }

    fn content(&mut self, kind: u32, payload: &[u8]) -> Result<Content, Error> {
        Ok(match kind {
            kind::SITE => self.sites.read(payload)?,
            kind::END => Content::End,
            kind if kind == kind::OPTIONAL || kind > kind::FIRST_GRID => Content::Nothing,
            kind => events::decode(kind, payload).map_or(Content::Nonsense, Content::Event),
        })
    }

    fn next_decoded(&mut self) -> Option<Result<Decoded, Error>> {
        loop {
            if let Some(decoded) = self.decoder.pop() {
                return Some(Ok(decoded));
            }
            let Some(mut chunks) = self.chunks.take() else {
                return self.error.take().map(Err);
            };
            match self.advance(&mut chunks) {
                Ok(more) => self.chunks = more.then_some(chunks),
                Err(error) => {
                    self.decoder.finish();
                    self.error = Some(error);
                }
            }
        }
    }

    /// Takes one chunk. Returns whether more may follow.
    fn advance(&mut self, chunks: &mut Chunks) -> Result<bool, Error> {
        let Some((offset, header, payload)) = chunks.next()? else {
            self.decoder.finish();
            let skipped = chunks.scanner.offset() - self.sound_until;
            self.report(DamageKind::CutOff, self.sound_until, skipped);
            return Ok(false);
        };
        let content = match payload {
            Payload::Decoded(event) => Content::Event(event),
            Payload::Bytes(bytes) => self.content(header.kind, &bytes)?,
        };
        if matches!(content, Content::Nonsense) {
            return Ok(true);
        }
        // However many bad chunks lie side by side, they get one notice.
        if offset > self.sound_until {
            let skipped = offset - self.sound_until;
            self.report(DamageKind::Skipped, self.sound_until, skipped);
        } else if header.sequence != self.next_sequence {
            self.report(DamageKind::OutOfSequence, offset, 0);
        }
        self.sound_until = offset + (HEADER_BYTES + header.len) as u64;
        self.next_sequence = header.sequence.wrapping_add(1);
        match content {
            Content::Event(Event::Filters(names)) => self.filters = names,
            Content::Event(event) => self.decoder.push(event),
            Content::TooManySites => {
                self.report(DamageKind::TooManySites, offset, self.sound_until - offset);
            }
            Content::Nothing | Content::Nonsense => {}
            Content::End => {
                self.decoder.finish();
                if let trailing @ 1.. = chunks.scanner.count_rest()? {
                    self.report(DamageKind::Trailing, self.sound_until, trailing);
                }
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// As an [`Entry`], with many records at once.
pub enum Piece {
    /// Records.
    Batches(Batches),
    /// A notice.
    Notice(Notice),
    /// A sync, with the launches that ran on through it. Keep it until the sinks have had the sync.
    Sync(Running),
}

impl Iterator for Reader {
    type Item = Result<Entry, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(record) = self.records.as_mut().and_then(Iterator::next) {
                return Some(Ok(Entry::Record(record)));
            }
            self.records = None;
            match self.next_decoded()? {
                Ok(Decoded::Batches(batches)) => {
                    self.records = Some(Box::new(batches.into_records()))
                }
                Ok(Decoded::Notice(notice)) => return Some(Ok(Entry::Notice(notice))),
                Ok(Decoded::Sync) => return Some(Ok(Entry::Sync)),
                Err(error) => return Some(Err(error)),
            }
        }
    }
}

impl FusedIterator for Reader {}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader")
            .field("offset", &self.sound_until)
            .finish_non_exhaustive()
    }
}
