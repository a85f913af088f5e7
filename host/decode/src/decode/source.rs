//! The decoder's state for one source.

use std::collections::VecDeque;
use std::mem::take;
use std::sync::Arc;

use gprint_wire::batch::{HEADER_WORDS, Header, pack_shape};
use rustc_hash::FxHashMap;

use super::fragments::Joined;
use super::sort::{Parts, Sorted};
use super::tables::{Decoded, Ready, Tables};
use super::tiles::TileSize;
use super::whereabouts::LastSites;
use crate::batch::{Batches, Offsets};
use crate::model::{
    Failure, Fault, FaultCause, KernelLaunch, Kind, Launch, LossCause, LossCounts, Notice, Order,
    Record, Report, Source,
};
use crate::util::lanes_of;

/// How many lines a fault's report ends with, and the longest that is kept for it.
const LAST_RECORDS: usize = 8;
const LAST_RECORD_WORDS: usize = 1 << 12;
/// How many launches since the last sync are told apart.
const MAX_LAUNCHES: usize = 1 << 12;
/// How many grid ids are remembered, to know a replay.
const MAX_GRIDS: usize = 1 << 15;

#[derive(Default)]
pub(super) struct SourceState {
    pub(super) source: Source,
    order: Order,
    /// The launches since the last sync, by grid id and epoch (the count of marks).
    launches: FxHashMap<(u32, u32), Arc<Launch>>,
    /// The latest epoch that a batch has had.
    latest_epoch: u32,
    /// The launch that came last.
    latest_launch: Option<Arc<Launch>>,
    /// For each recent grid id: the epoch of its last launch, and that one's [`Launch::replay`].
    seen_grids: FxHashMap<u32, (u32, u32)>,
    /// The grid id of launch 0.
    pub(super) first_grid: Option<u32>,
    /// The named launches among the next batches, by rising grid id.
    kernels: Vec<(u32, KernelLaunch)>,
    /// The first arrival of a launch since the last sync.
    unsynced: u64,
    syncs: u64,
    /// A token that is replaced at each sync. Launches hold a weak reference to it, and count as
    /// running while it lives.
    pub(super) running: Arc<()>,
    last_sites: LastSites,
    last_records: VecDeque<Record>,
    held: Vec<Batches>,
    held_bytes: usize,
    /// The older ones of the records that are held.
    parts: Parts,
    has_split_sort: bool,
    incomplete: u64,
    has_reported_incomplete: bool,
    cut_tiles: u64,
    undecodable: u64,
    /// Records that the ring has reported as lost since its last batch, by an inexact count.
    lost_at_end: u64,
    /// Whether unreadable bytes were skipped, which makes `undecodable` only a lower bound.
    garbled: bool,
}

impl SourceState {
    pub(super) fn new(source: Source, order: Order, tables: &Tables) -> Self {
        Self {
            unsynced: tables.launches,
            source,
            order,
            // The emulator counts its grids from 1.
            first_grid: source.device.is_none().then_some(1),
            ..Self::default()
        }
    }

    pub(super) fn batches(&mut self, words: Vec<u64>, tables: &mut Tables) {
        self.lost_at_end = 0;
        let mut buffer = self.index(words, tables);
        self.remember_last_records(&buffer);
        if self.order == Order::Arrival {
            return tables.ready.push_back(Ready::One(Decoded::Batches(buffer)));
        }
        buffer.words.shrink_to_fit();
        // Drop the buffer's list of sites: the sort brings its own, and while this one is shared each
        // new site would have to copy it.
        buffer.sites = Arc::default();
        let bytes = buffer.bytes();
        self.held_bytes += bytes;
        tables.held_bytes += bytes;
        self.held.push(buffer);
    }

    pub(super) fn name_kernels(&mut self, kernels: Vec<(u32, KernelLaunch)>) {
        self.kernels = kernels;
    }

    pub(super) fn held_bytes(&self) -> usize {
        self.held_bytes
    }

    /// About how much memory it takes, without the records that are held for sorting.
    pub(super) fn bytes(&self) -> usize {
        const BASE_BYTES: usize = 8 << 10;
        let last_words: usize = self.last_records.iter().map(|last| last.words.len()).sum();
        let launches = 128 * self.launches.capacity() + 16 * self.seen_grids.capacity();
        let names = self
            .kernels
            .iter()
            .map(|(_, launch)| 48 + launch.kernel.len());
        BASE_BYTES
            + 8 * last_words
            + launches
            + names.sum::<usize>()
            + self.last_sites.bytes()
            + self.parts.bytes()
    }

    /// Whether it has logged since its last sync.
    pub(super) fn is_running(&self) -> bool {
        !self.launches.is_empty()
    }

    /// Makes a buffer by finding the batches in `words`. A long record whose last fragment is there is
    /// appended to the words, joined.
    fn index(&mut self, words: Vec<u64>, tables: &mut Tables) -> Batches {
        let (mut at, end) = (0, words.len());
        let mut buffer = Batches::new(words, &tables.sites);
        // Most batches are of the same launch as the one before.
        let mut current = None;
        while at < end {
            let header = Header::read(&buffer.words[at..end]).copied();
            let Some(header) =
                header.filter(|header| header.lanes != 0 && header.used_words() <= end - at)
            else {
                (self.undecodable, self.garbled) = (self.undecodable + 1, true);
                break;
            };
            let start = at;
            at += header.batch_words();
            let Some(&site) = tables.site_indices.get(&header.site()) else {
                self.undecodable += u64::from(!header.has_more()) * header.lane_count() as u64;
                continue;
            };
            let key = (header.grid, header.epoch);
            let (launch, arrival) = match current {
                Some((known, launch, arrival)) if known == key => (launch, arrival),
                _ => {
                    let launch = self.launch(&header, tables);
                    (buffer.launch_index(launch), launch.arrival)
                }
            };
            current = Some((key, launch, arrival));
            self.last_sites.note(arrival, &header, site);
            let batch = Offsets {
                header: start,
                payload: start + HEADER_WORDS,
                words: header.words(),
                lanes: header.lanes,
                site,
                launch,
            };
            if tables.sites[site as usize].kind() == Kind::Tile {
                self.join_tile(&header, batch, &mut buffer, tables);
            } else if header.fragment == 0 && !header.has_more() {
                buffer.index.push(batch);
                at = self.index_alike(&header, batch, arrival, end, &mut buffer);
            } else {
                self.join_fragments(&header, batch, &mut buffer, tables);
            }
        }
        buffer
    }

    /// The fast path of `index`: adds the unfragmented batches after `first` that have its site, lanes
    /// and launch, up to `end`, and returns where they stop. Heavy logging is mostly such batches, and
    /// they need no look-up or measuring.
    fn index_alike(
        &mut self,
        first: &Header,
        batch: Offsets,
        launch: u64,
        end: usize,
        buffer: &mut Batches,
    ) -> usize {
        let likeness = |header: &Header| {
            let (launch, part) = (
                (header.grid, header.epoch),
                (header.fragment, header.has_more()),
            );
            (header.site_and_words, header.lanes, launch, part)
        };
        let (stride, wanted) = (first.batch_words(), likeness(first));
        let start = batch.header + stride;
        let batches = buffer
            .words
            .get(start..end)
            .unwrap_or_default()
            .chunks_exact(stride);
        // The headers are in another core's cache. A pass that only compares them waits for many at
        // once, which one that also notes them can't.
        let headers = batches.filter_map(Header::read);
        let alike = headers
            .clone()
            .take_while(|header| likeness(header) == wanted);
        let count = alike.count();
        for header in headers.take(count) {
            self.last_sites.note(launch, header, batch.site);
        }
        buffer.index.extend((1..count + 1).map(|index| Offsets {
            header: batch.header + index * stride,
            payload: batch.payload + index * stride,
            ..batch
        }));
        start + count * stride
    }

    /// Takes a batch of a tile's parts. A tile that it finishes is appended to the words.
    fn join_tile(
        &mut self,
        header: &Header,
        batch: Offsets,
        buffer: &mut Batches,
        tables: &mut Tables,
    ) {
        let size = TileSize::of(&tables.sites[batch.site as usize].types);
        let Some(size) = size.filter(|_| batch.words == 2) else {
            self.undecodable += header.lane_count() as u64;
            return;
        };
        let parts = &buffer.words[batch.payload..batch.header + header.used_words()];
        let outcome = tables.tiles.add(self.source.id, header, size, parts);
        self.cut_tiles += outcome.broken;
        if let Some(words) = outcome.whole {
            let of_first_warp = Header {
                shape: pack_shape(header.block_dim(), 0),
                ..*header
            };
            buffer.index.push(Offsets {
                header: buffer.words.len(),
                payload: buffer.words.len() + HEADER_WORDS,
                words: words.len(),
                lanes: 1,
                ..batch
            });
            (buffer.words).extend_from_slice(bytemuck::cast_slice(&[of_first_warp]));
            buffer.words.extend(words);
        }
    }

    fn join_fragments(
        &mut self,
        header: &Header,
        batch: Offsets,
        buffer: &mut Batches,
        tables: &mut Tables,
    ) {
        for (rank, lane) in lanes_of(header.lanes).enumerate() {
            let payload = buffer.words.len();
            let indices =
                (0..batch.words).map(|word| batch.payload + word * header.lane_count() + rank);
            match tables
                .fragments
                .add(self.source, header, lane, indices, &mut buffer.words)
            {
                Joined::Whole => buffer.index.push(Offsets {
                    payload,
                    words: buffer.words.len() - payload,
                    lanes: 1 << lane,
                    ..batch
                }),
                Joined::Broken => self.incomplete += 1,
                Joined::Unfinished => {}
            }
        }
    }

    /// A batch's key in `launches`. A mark on another stream parts a running launch, and a slow warp
    /// may bring the earlier part's first batch after the later part has begun. It then joins the later
    /// part, since a new arrival would sort it behind its own thread's next records.
    fn key_of(&mut self, header: &Header) -> (u32, u32) {
        let own = (header.grid, header.epoch);
        let lead = |epoch: u32| epoch.wrapping_sub(header.epoch).cast_signed();
        if lead(self.latest_epoch) <= 0 {
            self.latest_epoch = header.epoch;
            return own;
        }
        if self.launches.contains_key(&own) {
            return own;
        }
        let keys = self.launches.keys().copied();
        let later = keys.filter(|&(grid, epoch)| grid == header.grid && lead(epoch) > 0);
        later.min_by_key(|key| lead(key.1)).unwrap_or(own)
    }

    fn launch(&mut self, header: &Header, tables: &mut Tables) -> &Arc<Launch> {
        if self.launches.len() > MAX_LAUNCHES {
            self.launches
                .retain(|_, launch| tables.launches - launch.arrival < MAX_LAUNCHES as u64 / 2);
        }
        let key = self.key_of(header);
        if !self.launches.contains_key(&key) {
            let launch = Arc::new(self.new_launch(header, tables));
            self.launches.insert(key, Arc::clone(&launch));
            self.latest_launch = Some(launch);
        }
        &self.launches[&key]
    }

    fn new_launch(&mut self, header: &Header, tables: &mut Tables) -> Launch {
        let arrival = tables.launches;
        tables.launches += 1;
        if self.seen_grids.len() >= MAX_GRIDS {
            // Keep the grids of graphs, unless they are too many.
            self.seen_grids.retain(|_, (_, replay)| *replay > 0);
            if self.seen_grids.len() >= MAX_GRIDS / 2 {
                self.seen_grids.clear();
            }
        }
        let seen = self.seen_grids.get(&header.grid).copied();
        if seen.is_some_and(|(epoch, _)| epoch == header.epoch) {
            self.last_sites.note_resumed(arrival);
        }
        let replay = seen.map_or(0, |(_, replay)| replay.saturating_add(1));
        self.seen_grids.insert(header.grid, (header.epoch, replay));
        let named = (self.kernels).binary_search_by_key(&header.grid, |named| named.0);
        let named = named.ok().map(|index| &self.kernels[index].1);
        // A graph's kernels have no names. Without the first grid id, only the arrivals can be counted.
        let (number, replay) = match (named, self.first_grid) {
            (Some(named), _) => (named.number, 0),
            (None, Some(first)) => (header.grid.wrapping_sub(first).into(), replay.into()),
            (None, None) => (arrival, 0),
        };
        Launch {
            arrival,
            number,
            replay,
            waits: (self.first_grid).map(|_| self.syncs + u64::from(header.epoch)),
            kernel: named.map(|named| Arc::clone(&named.kernel)),
            mark: tables.names.get(&header.name).cloned(),
            device: self.source.device,
            grid: (self.source.id, header.grid),
            running: Arc::downgrade(&self.running),
        }
    }

    fn remember_last_records(&mut self, buffer: &Batches) {
        let short = buffer
            .iter()
            .rev()
            .filter(|batch| batch.record_words() <= LAST_RECORD_WORDS);
        let newest_first = short.flat_map(|batch| {
            lanes_of(batch.lanes().reverse_bits()).map(move |lane| (batch, 31 - lane))
        });
        let end = self.last_records.len();
        for (batch, lane) in newest_first.take(LAST_RECORDS) {
            self.last_records.insert(end, batch.to_record(lane));
        }
        self.last_records
            .drain(..self.last_records.len().saturating_sub(LAST_RECORDS));
    }

    /// Sends on, sorted, the records that are held for sorting.
    pub(super) fn release(&mut self, tables: &mut Tables) {
        if !self.parts.is_empty() && self.held_bytes > 0 && !self.spill(tables) {
            self.say_sort_is_split(tables);
        }
        if !self.parts.is_empty() {
            let sorted = Sorted::new(Vec::new(), take(&mut self.parts), &tables.sites);
            tables.ready.push_back(Ready::Sorted(sorted.into()));
        }
        if self.held_bytes > 0 {
            tables.held_bytes -= take(&mut self.held_bytes);
            let sorted = Sorted::new(take(&mut self.held), Parts::default(), &tables.sites);
            tables.ready.push_back(Ready::Sorted(sorted.into()));
        }
    }

    /// Moves the records that are held to a temporary file. Returns whether it could.
    pub(super) fn spill(&mut self, tables: &mut Tables) -> bool {
        let is_written = self.parts.add(&self.held).is_ok();
        if is_written {
            self.held.clear();
            tables.held_bytes -= take(&mut self.held_bytes);
        }
        is_written
    }

    fn say_sort_is_split(&mut self, tables: &mut Tables) {
        if !std::mem::replace(&mut self.has_split_sort, true) {
            tables.notify(Notice::SortSplit);
        }
    }

    /// Sends on the held records before their sync, and says once that the sort is split.
    pub(super) fn split_sort(&mut self, tables: &mut Tables) {
        if self.held_bytes > 0 || !self.parts.is_empty() {
            self.say_sort_is_split(tables);
        }
        self.release(tables);
    }

    /// Sends on the held records, and reports those that could not be decoded.
    pub(super) fn pass_on_all(&mut self, tables: &mut Tables) {
        self.release(tables);
        self.has_reported_incomplete |= self.incomplete > 0;
        tables.report_loss(LossCause::Incomplete, take(&mut self.incomplete), true, &[]);
        tables.report_loss(LossCause::TileCut, take(&mut self.cut_tiles), true, &[]);
        let (count, exact) = (take(&mut self.undecodable), !take(&mut self.garbled));
        tables.report_loss(LossCause::Undecodable, count, exact, &[]);
        self.has_split_sort = false;
    }

    /// Ends the launches' unfinished lines, and has the sinks pass on all that they hold.
    fn sync_sinks(&mut self, tables: &mut Tables) {
        self.running = Arc::default();
        tables.ready.push_back(Ready::One(Decoded::Sync));
    }

    pub(super) fn sync(&mut self, tables: &mut Tables) {
        self.pass_on_all(tables);
        self.launches.clear();
        (self.unsynced, self.syncs) = (tables.launches, self.syncs + 1);
        self.sync_sinks(tables);
    }

    pub(super) fn note_loss(&mut self, loss: &mut LossCounts) {
        if loss.source == self.source.id && !loss.exact && loss.cause != LossCause::Limit {
            self.lost_at_end = self.lost_at_end.saturating_add(loss.count);
            // The guessed record may be a long one whose start was overwritten, and which is then not
            // to be counted again.
            if loss.is_guess {
                match self.incomplete {
                    0 => loss.count -= u64::from(self.has_reported_incomplete),
                    _ => self.incomplete -= 1,
                }
            }
        }
    }

    /// Ends the source. Its unfinished records are lost, but may be among those that the ring has just
    /// reported, so only the rest are counted.
    pub(super) fn finish(&mut self, tables: &mut Tables) {
        self.cut_tiles += tables.tiles.abandon(|source| source == self.source.id);
        self.pass_on_all(tables);
        let unfinished = tables
            .fragments
            .abandon(self.source)
            .saturating_sub(self.lost_at_end);
        tables.report_loss(LossCause::Interrupted, unfinished, false, &[]);
        (self.launches, self.seen_grids, self.last_sites) = Default::default();
    }

    pub(super) fn fault(
        &mut self,
        cause: FaultCause,
        ring_lost: bool,
        failures: Vec<u64>,
        filters: String,
        tables: &mut Tables,
    ) {
        let still_running = matches!(cause, FaultCause::Timeout(_));
        let launches = self.launches.values().chain(&self.latest_launch);
        let find = |arrival| launches.clone().find(|launch| launch.arrival == arrival);
        let (whereabouts, caveats) = match still_running {
            true => self.last_sites.report(self.unsynced, find, tables),
            false => (Vec::new(), Vec::new()),
        };
        // The failed thread's last batches have come before, and must not add to a tile again.
        let tiles = take(&mut tables.tiles);
        let (failures, own): (Vec<_>, _) = (self.index(failures, tables).into_records())
            .partition(|record| matches!(record.site.kind(), Kind::Assert | Kind::Panic));
        tables.tiles = tiles;
        let failures = failures.into_iter().map(Failure::new).collect();
        if still_running {
            self.pass_on_all(tables);
        } else {
            self.finish(tables);
        }
        // The failed thread's own lines come first, if others' have crowded them out.
        let thread = |record: &Record| (record.launch.grid, record.block, record.thread);
        let is_own = |last: &&Record| own.first().is_some_and(|own| thread(own) == thread(last));
        let crowded_out =
            (own.len()).saturating_sub(self.last_records.iter().filter(is_own).count());
        let last_records = own[..crowded_out]
            .iter()
            .chain(&self.last_records)
            .cloned()
            .collect();
        self.sync_sinks(tables);
        tables.notify(Notice::Fault(Fault(Arc::new(Report {
            cause,
            ring_lost,
            failures,
            last_records,
            first_unsynced: self.unsynced,
            whereabouts,
            caveats,
            filters,
            is_cpp: !tables.sites.is_empty() && tables.sites.iter().all(|site| site.is_cpp()),
        }))));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grids_arrivals_rise_with_its_marks_however_its_batches_arrive() {
        for first in [0, i32::MAX as u32, u32::MAX - 1] {
            let (mut state, mut tables) = (SourceState::default(), Tables::default());
            let arrivals = [(7, 0), (7, 2), (7, 3), (7, 1), (8, 1), (7, 0)];
            let numbers = arrivals.map(|(grid, marks)| {
                let header = Header {
                    grid,
                    epoch: first.wrapping_add(marks),
                    ..Header::default()
                };
                state.launch(&header, &mut tables).arrival
            });
            assert_eq!(numbers, [0, 1, 2, 1, 3, 0], "from {first}");
        }
    }
}
