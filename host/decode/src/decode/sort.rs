//! Sorts records for `Order::Thread`: by launch, block, thread and program order.
//!
//! Only whole batches are sorted, by their warps. A warp's batches are then read once for each lane. Those
//! that don't fit in memory wait in a temporary file, in sorted parts that are merged.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use gprint_wire::batch::HEADER_WORDS;

use crate::batch::{Batch, Batches, Offsets};
use crate::model::{Launch, Site};

/// About how much is given at once.
const GIVEN_BYTES: usize = 256 << 10;
/// About how much is read back from the file at once.
const LOADED_BYTES: u64 = 1 << 20;

/// Launch, block and warp.
type Warp = [u64; 3];

/// Each batch's warp, the index of its buffer and its index there, sorted. The two indices keep a warp's
/// batches in order of arrival.
fn by_warp(held: &[Batches]) -> Vec<(Warp, u32, u32)> {
    let mut order = Vec::with_capacity(held.iter().map(Batches::count).sum());
    for (batches, outer) in held.iter().zip(0..) {
        for (batch, inner) in batches.iter().zip(0..) {
            let (launch, header) = (batch.launch().arrival, batch.header());
            order.push(([launch, header.block, header.warp().into()], outer, inner));
        }
    }
    order.sort_unstable();
    order
}

/// Gives the records that are in memory in thread order, each as a batch of its own.
struct Lanes {
    held: Vec<Batches>,
    order: Vec<(Warp, u32, u32)>,
    /// The lanes that it gives.
    lanes: Range<u32>,
    warp_start: usize,
    lane: u32,
    next: usize,
}

impl Lanes {
    fn new(held: Vec<Batches>, lanes: Range<u32>) -> Self {
        Self {
            order: by_warp(&held),
            held,
            lane: lanes.start,
            lanes,
            warp_start: 0,
            next: 0,
        }
    }

    fn fill(&mut self, out: &mut Batches) {
        while out.bytes() < GIVEN_BYTES && self.warp_start < self.order.len() {
            let next = self.order.get(self.next);
            let Some(&(_, outer, inner)) =
                next.filter(|next| next.0 == self.order[self.warp_start].0)
            else {
                self.lane += 1;
                if self.lane == self.lanes.end {
                    (self.lane, self.warp_start) = (self.lanes.start, self.next);
                }
                self.next = self.warp_start;
                continue;
            };
            self.next += 1;
            let batch = self.held[outer as usize].get(inner as usize);
            if batch.lanes() & 1 << self.lane != 0 {
                let (header, launch) = (out.words.len(), out.launch_index(batch.launch()));
                out.words
                    .extend_from_slice(bytemuck::cast_slice(bytemuck::bytes_of(batch.header())));
                out.words.extend(batch.lane_words(self.lane));
                out.index.push(Offsets {
                    header,
                    payload: header + HEADER_WORDS,
                    lanes: 1 << self.lane,
                    launch,
                    ..*batch.offsets
                });
            }
        }
    }
}

/// In the file, what precedes the batches of one warp in one part.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct WarpHead {
    warp: Warp,
    /// An index into [`Parts::launches`].
    launch: u64,
    bytes: u64,
}

/// In the file, what precedes a batch's header and payload: its site, its lanes and each one's words.
type BatchHead = [u64; 3];

fn bytes_of<'a>(batch: Batch<'a>) -> [&'a [u8]; 2] {
    let payload = bytemuck::cast_slice(batch.payload().words);
    [bytemuck::bytes_of(batch.header()), payload]
}

/// The sorted parts that wait in a temporary file.
#[derive(Default)]
pub(super) struct Parts {
    file: Option<File>,
    /// Where each part is, or what is left of it.
    ranges: Vec<Range<u64>>,
    launches: Vec<Arc<Launch>>,
}

impl Parts {
    pub(super) fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    /// About how much memory they take.
    pub(super) fn bytes(&self) -> usize {
        128 * self.launches.len()
    }

    /// Writes one more part. After an error the earlier ones are as they were.
    pub(super) fn add(&mut self, held: &[Batches]) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        let start = file.seek(SeekFrom::End(0))?;
        let mut out = BufWriter::with_capacity(GIVEN_BYTES, file);
        for warp in by_warp(held).chunk_by(|a, b| a.0 == b.0) {
            let batch = |at: &(Warp, u32, u32)| held[at.1 as usize].get(at.2 as usize);
            let launch = batch(&warp[0]).launch();
            if !(self.launches.last()).is_some_and(|last| Arc::ptr_eq(last, launch)) {
                self.launches.push(Arc::clone(launch));
            }
            let bodies = warp.iter().flat_map(|at| bytes_of(batch(at)));
            let bytes =
                warp.len() * size_of::<BatchHead>() + bodies.map(<[u8]>::len).sum::<usize>();
            out.write_all(bytemuck::bytes_of(&WarpHead {
                warp: warp[0].0,
                launch: self.launches.len() as u64 - 1,
                bytes: bytes as u64,
            }))?;
            for batch in warp.iter().map(batch) {
                let Offsets {
                    site, lanes, words, ..
                } = *batch.offsets;
                let head: BatchHead = [site.into(), lanes.into(), words as u64];
                out.write_all(bytemuck::bytes_of(&head))?;
                (bytes_of(batch).iter()).try_for_each(|bytes| out.write_all(bytes))?;
            }
        }
        self.ranges.push(start..out.stream_position()?);
        Ok(())
    }

    fn reader(&self, at: u64, bytes: u64) -> io::Result<BufReader<&File>> {
        let mut file = self.file.as_ref().ok_or(io::ErrorKind::NotFound)?;
        file.seek(SeekFrom::Start(at))?;
        Ok(BufReader::with_capacity(
            bytes.min(LOADED_BYTES) as usize,
            file,
        ))
    }

    /// Takes a part's next warp off it.
    fn next_warp(&mut self, part: usize) -> io::Result<Option<Reverse<Stored>>> {
        let (range, mut head) = (self.ranges[part].clone(), WarpHead::zeroed());
        if range.is_empty() {
            return Ok(None);
        }
        let size = size_of::<WarpHead>() as u64;
        (self.reader(range.start, size)?).read_exact(bytemuck::bytes_of_mut(&mut head))?;
        self.ranges[part].start += size + head.bytes;
        Ok(Some(Reverse(Stored {
            warp: head.warp,
            part,
            launch: head.launch as usize,
            at: range.start + size,
            bytes: head.bytes,
        })))
    }

    /// Moves batches from the start of `stored` to `out`, until that has enough.
    fn load(&self, stored: &mut Stored, out: &mut Batches) -> io::Result<()> {
        let mut file = self.reader(stored.at, stored.bytes)?;
        let launch = out.launch_index(&self.launches[stored.launch]);
        while stored.bytes > 0 && (out.bytes() as u64) < LOADED_BYTES {
            let mut head = BatchHead::default();
            file.read_exact(bytemuck::bytes_of_mut(&mut head))?;
            let ([site, lanes, words], header) = (head, out.words.len());
            let len = HEADER_WORDS + words as usize * lanes.count_ones() as usize;
            out.words.resize(header + len, 0);
            file.read_exact(bytemuck::cast_slice_mut(&mut out.words[header..]))?;
            out.index.push(Offsets {
                header,
                payload: header + HEADER_WORDS,
                words: words as usize,
                lanes: lanes as u32,
                site: site as u32,
                launch,
            });
            let read = (size_of_val(&head) + 8 * len) as u64;
            (stored.at, stored.bytes) = (stored.at + read, stored.bytes - read);
        }
        Ok(())
    }
}

/// One warp's batches in one part.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stored {
    warp: Warp,
    part: usize,
    launch: usize,
    at: u64,
    bytes: u64,
}

/// Gives records in thread order.
pub(super) struct Sorted {
    sites: Arc<Vec<Arc<Site>>>,
    loaded: Lanes,
    parts: Parts,
    /// Each part's next warp, once the merge has begun.
    heads: Option<BinaryHeap<Reverse<Stored>>>,
    /// What is left of the present warp, with the lanes to take from each. A warp that is too large for
    /// one load is read again for each lane.
    to_load: VecDeque<(Stored, Range<u32>)>,
}

impl Sorted {
    /// One of `held` and `parts` is empty.
    pub(super) fn new(held: Vec<Batches>, parts: Parts, sites: &Arc<Vec<Arc<Site>>>) -> Self {
        Self {
            sites: Arc::clone(sites),
            loaded: Lanes::new(held, 0..32),
            parts,
            heads: None,
            to_load: VecDeque::new(),
        }
    }

    /// Takes the lowest warp off every part that has it.
    fn next_warp(&mut self) -> io::Result<Vec<Stored>> {
        let heads = match &mut self.heads {
            Some(heads) => heads,
            none => {
                let firsts = (0..self.parts.ranges.len()).map(|part| self.parts.next_warp(part));
                none.insert(
                    firsts
                        .filter_map(Result::transpose)
                        .collect::<Result<_, _>>()?,
                )
            }
        };
        let mut warp = Vec::<Stored>::new();
        while let Some(&Reverse(next)) = heads.peek()
            && warp.first().is_none_or(|first| first.warp == next.warp)
        {
            heads.pop();
            heads.extend(self.parts.next_warp(next.part)?);
            warp.push(next);
        }
        Ok(warp)
    }

    /// Reads on in the file. Returns whether there was more.
    fn load(&mut self) -> io::Result<bool> {
        let buffer = |sites| Batches::new(Vec::new(), sites);
        if self.to_load.is_empty() {
            let warp = self.next_warp()?;
            if warp.iter().map(|stored| stored.bytes).sum::<u64>() < LOADED_BYTES / 2 {
                let mut whole = buffer(&self.sites);
                for mut stored in warp.iter().copied() {
                    self.parts.load(&mut stored, &mut whole)?;
                }
                self.loaded = Lanes::new(vec![whole], 0..32);
                return Ok(!warp.is_empty());
            }
            for lane in 0..32 {
                (self.to_load).extend(warp.iter().map(|stored| (*stored, lane..lane + 1)));
            }
        }
        let mut some = buffer(&self.sites);
        let (stored, lanes) = &mut self.to_load[0];
        self.parts.load(stored, &mut some)?;
        self.loaded = Lanes::new(vec![some], lanes.clone());
        if stored.bytes == 0 {
            self.to_load.pop_front();
        }
        Ok(true)
    }

    /// The next records. After an error, the rest are lost.
    pub(super) fn next(&mut self) -> io::Result<Option<Batches>> {
        let mut out = Batches::new(Vec::new(), &self.sites);
        self.loaded.fill(&mut out);
        while out.bytes() < GIVEN_BYTES && self.load()? {
            self.loaded.fill(&mut out);
        }
        Ok((out.count() > 0).then_some(out))
    }
}

#[cfg(test)]
mod tests {
    use gprint_wire::descriptor::{Kind, Place};
    use gprint_wire::types::{Scalar, Type};

    use crate::decode::{Decoded, Decoder};
    use crate::model::{Event, Order, Site, Source};

    #[test]
    fn records_that_wait_in_a_file_come_in_thread_order_too() {
        const PLACE: Place = Place {
            kind: Kind::Println,
            level: 0,
            line: 1,
            column: 1,
            module: "k",
            target: "k",
            file: "k.rs",
            format: "{0}",
            names: &["n"],
        };
        let mut descriptor = vec![0; PLACE.descriptor_len(&Type::Scalar(Scalar::U64))];
        let id = PLACE.describe(
            &Type::Scalar(Scalar::U64),
            descriptor.len(),
            &mut descriptor,
        );
        let (mut decoder, source) = (Decoder::new(Order::Thread), Source::default());
        decoder.sort_bytes = 100 << 10;
        decoder.push(Event::Site(Site::parse(&descriptor).unwrap().into()));
        // Block 0 has half of the batches, which is too much to load at once.
        let block = |n: u64| n % 2 * (n * 7 % 100);
        for n in 0..30_000 {
            let mut words = vec![
                0,
                id | 1 << 48,
                0b101 | 31 << 32,
                block(n),
                1,
                0,
                0,
                0,
                n,
                n,
            ];
            words.resize(16, 0);
            decoder.push(Event::Batches { source, words });
        }
        assert!(decoder.pop().is_none());
        decoder.push(Event::Sync { source });
        let mut got = Vec::new();
        while let Some(Decoded::Batches(batches)) = decoder.pop() {
            let records = batches.into_records();
            got.extend(records.map(|it| (u64::from(it.block()[0]), it.lane(), it.words()[0])));
        }
        let lanes = |n| [0, 2].map(|lane| (block(n), lane, n));
        let mut wanted = Vec::from_iter((0..30_000).flat_map(lanes));
        wanted.sort_unstable();
        assert!(got == wanted);
    }
}
