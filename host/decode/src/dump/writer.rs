//! Appends events to a dump.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use gprint_wire::batch;
use rustc_hash::FxHashSet;

use super::frame::{self, ChunkHeader, HEADER_BYTES, MAX_PAYLOAD_BYTES, kind};
use super::{Error, events, path};
use crate::model::{Event, Source};
use crate::util::progress::Paced;

/// Longer series of batches are split, so that one bad byte costs no more than this.
const CHUNK_WORDS: usize = (512 << 10) / 8;
/// The sites are repeated after this many bytes, or this many times their own size if that is more.
const REPEAT_BYTES: usize = 1 << 20;
const REPEAT_RATIO: usize = 64;
/// How many of the latest names are repeated with them.
const REPEATED_NAMES: usize = 16;

/// The checksum of the chunk that holds just these batches.
pub fn checksum_of_batches(source: Source, words: &[u64]) -> u32 {
    let mut fields = Vec::new();
    let empty = Event::Batches {
        source,
        words: Vec::new(),
    };
    let (kind, _) = events::encode(&empty, &mut fields);
    ChunkHeader::of(kind, 0, &[&fields, bytemuck::cast_slice(words)]).checksum
}

struct Chunks {
    file: BufWriter<Paced<File>>,
    path: PathBuf,
    sequence: u64,
    fields: Vec<u8>,
}

impl Chunks {
    fn named(&self, error: io::Error) -> io::Error {
        let message = format!("can't write the dump {:?}: {error}", self.path);
        io::Error::new(error.kind(), message)
    }

    /// Writes `self.fields`, then `tail`. A long tail passes the buffer by, so it is not copied.
    /// `checksum` is that of both, if it is known.
    fn chunk(&mut self, kind: u32, tail: &[u8], checksum: Option<u32>) -> io::Result<()> {
        let (sequence, len) = (self.sequence, self.fields.len() + tail.len());
        let header = match checksum {
            Some(checksum) => ChunkHeader {
                kind,
                len,
                sequence,
                checksum,
            },
            None => ChunkHeader::of(kind, sequence, &[&self.fields, tail]),
        };
        if header.len > MAX_PAYLOAD_BYTES {
            return Err(self.named(io::Error::other("an event is longer than a chunk")));
        }
        self.sequence += 1;
        [&header.to_bytes(), self.fields.as_slice(), tail]
            .into_iter()
            .try_for_each(|part| self.file.write_all(part))
            .map_err(|error| self.named(error))
    }

    fn event(&mut self, event: &Event, mut checksum: Option<u32>) -> io::Result<()> {
        self.fields.clear();
        let (kind, mut tail) = events::encode(event, &mut self.fields);
        if let Event::Batches { words, .. } = event {
            let mut rest = words.as_slice();
            while rest.len() > CHUNK_WORDS {
                let first;
                (first, rest) = rest.split_at(first_chunk_len(rest));
                self.chunk(kind, bytemuck::cast_slice(first), None)?;
                checksum = None;
            }
            tail = bytemuck::cast_slice(rest);
        }
        self.chunk(kind, tail, checksum)
    }
}

/// The length of as many whole batches as fit a chunk, and at least one.
fn first_chunk_len(words: &[u64]) -> usize {
    let mut end = 0;
    while let Some(header) = words.get(end..).and_then(batch::Header::read) {
        if end > 0 && end + header.batch_words() > CHUNK_WORDS {
            break;
        }
        end += header.batch_words();
    }
    end.min(words.len())
}

/// Appends events to a dump.
///
/// Without its site no record can be read, so each site is written twice before the next batches,
/// and again now and then.
pub struct Writer {
    chunks: Chunks,
    site_ids: FxHashSet<u64>,
    sites: Vec<Event>,
    site_bytes: usize,
    /// How many of `sites` have been written twice.
    repeated: usize,
    names: VecDeque<Event>,
    bytes_since_repeat: usize,
}

impl Writer {
    /// As [`Writer::create`], but if the name is taken it adds a number, and says so on stderr.
    pub fn create_or_number(pattern: &Path) -> Result<Self, Error> {
        let taken = match Self::create(pattern) {
            Err(Error::Exists { path }) => path,
            created => return created,
        };
        let writer = Self::create(&path::with_suffix(pattern, "-{n}"))?;
        let path = &writer.chunks.path;
        let _ = writeln!(
            io::stderr(),
            "gprint: {taken:?} exists already, so this dump is {path:?}"
        );
        Ok(writer)
    }

    /// Fills in `{n}`, `{pid}` and `{rank}`, and creates the file and its folder.
    pub fn create(pattern: &Path) -> Result<Self, Error> {
        let (mut file, path) = path::create(pattern)?;
        if let Err(cause) = file.write_all(&frame::file_header(frame::VERSION)) {
            return Err(Error::Create { path, cause });
        }
        Ok(Self {
            chunks: Chunks {
                file: BufWriter::with_capacity(32 << 10, Paced::new(file)),
                path,
                sequence: 0,
                fields: Vec::new(),
            },
            site_ids: FxHashSet::default(),
            sites: Vec::new(),
            site_bytes: 0,
            repeated: 0,
            names: VecDeque::new(),
            bytes_since_repeat: 0,
        })
    }

    /// The file's path.
    pub fn path(&self) -> &Path {
        &self.chunks.path
    }

    /// Appends an event. An error names the file. After one, write no more.
    pub fn write(&mut self, event: &Event) -> io::Result<()> {
        self.write_summed(event, None)
    }

    /// As [`Writer::write`], for batches whose [`checksum_of_batches`] may be known.
    pub fn write_summed(&mut self, event: &Event, checksum: Option<u32>) -> io::Result<()> {
        match event {
            Event::Site(site) if !self.site_ids.insert(site.id) => return Ok(()),
            Event::Site(site) => {
                self.site_bytes += HEADER_BYTES + site.descriptor.len();
                self.sites.push(event.clone());
            }
            Event::Name { .. } => {
                self.names.truncate(REPEATED_NAMES - 1);
                self.names.push_front(event.clone());
            }
            Event::Batches { words, .. } => {
                self.repeat()?;
                self.bytes_since_repeat += size_of_val(words.as_slice());
            }
            Event::Loss(_) | Event::Fault { .. } => self.repeat()?,
            Event::Filters(_)
            | Event::FirstGrid { .. }
            | Event::Kernels { .. }
            | Event::Gap { .. }
            | Event::Sync { .. } => {}
        }
        self.chunks.event(event, checksum)
    }

    fn repeat(&mut self) -> io::Result<()> {
        if self.bytes_since_repeat >= REPEAT_BYTES.max(self.site_bytes * REPEAT_RATIO) {
            (self.bytes_since_repeat, self.repeated) = (0, 0);
            for name in &self.names {
                self.chunks.event(name, None)?;
            }
        }
        let from = std::mem::replace(&mut self.repeated, self.sites.len());
        self.sites[from..]
            .iter()
            .try_for_each(|site| self.chunks.event(site, None))
    }

    /// Hands what is buffered to the system, where it outlives the process.
    pub fn flush(&mut self) -> io::Result<()> {
        let flushed = self.chunks.file.flush();
        flushed.map_err(|error| self.chunks.named(error))
    }

    /// Marks the clean end. A file without it is reported as cut off.
    pub fn finish(mut self) -> io::Result<()> {
        self.chunks.fields.clear();
        self.chunks.chunk(kind::END, &[], None)?;
        self.flush()
    }
}
