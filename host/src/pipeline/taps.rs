//! Dumps that take a running logger's records for a while, in place of its sinks.

use std::io;

use gprint_decode::dump::{Piece, Reader, Writer};
use gprint_decode::{Event, Fault, Notice, Source};
use rustc_hash::FxHashMap;

use super::shared::Shared;
use crate::util::warn;

struct Tap {
    id: u64,
    /// After an error the dump is written no more.
    dump: io::Result<Writer>,
    sites_taken: usize,
}

impl Tap {
    fn write(&mut self, events: impl IntoIterator<Item = Event>, last: Option<&Event>) {
        let Ok(dump) = &mut self.dump else { return };
        let written = events.into_iter().try_for_each(|event| dump.write(&event));
        if let Err(error) = written.and_then(|()| last.map_or(Ok(()), |last| dump.write(last))) {
            self.dump = Err(error);
        }
    }
}

#[derive(Default)]
pub(super) struct Taps {
    open: Vec<Tap>,
    last_id: u64,
    /// What a new dump needs of the past: how each source numbers its launches, and the last mark's name.
    first_grids: FxHashMap<Source, Event>,
    last_name: Option<Event>,
}

impl Taps {
    /// Returns the id that closes it.
    pub(super) fn open(&mut self, dump: Writer, filters: String) -> u64 {
        self.last_id += 1;
        let mut tap = Tap {
            id: self.last_id,
            dump: Ok(dump),
            sites_taken: 0,
        };
        let past = self.first_grids.values().chain(&self.last_name).cloned();
        tap.write(past, Some(&Event::Filters(filters)));
        self.open.push(tap);
        self.last_id
    }

    pub(super) fn close(&mut self, id: u64) -> io::Result<()> {
        let mut closed = self.open.extract_if(.., |tap| tap.id == id);
        closed.try_for_each(|tap| tap.dump?.finish())
    }

    /// Finishes the dumps that the logger's end finds open, and says where they are.
    pub(super) fn close_all(&mut self) {
        for dump in self.open.drain(..).map(|tap| tap.dump) {
            let finish = |dump: Writer| {
                let path = dump.path().to_owned();
                dump.finish().map(|()| path)
            };
            match dump.and_then(finish) {
                Ok(path) => warn(format_args!(
                    "the program ended during a capture; see its lines with `gprint show {}`",
                    path.display()
                )),
                Err(error) => warn(error),
            }
        }
    }

    /// The report of the fault that was just written. Only a dump has had the records that led to it.
    pub(super) fn last_fault(&mut self) -> Option<Fault> {
        let dump = self.open.first_mut()?.dump.as_mut().ok()?;
        dump.flush().ok()?;
        let mut reader = Reader::open(dump.path()).ok()?;
        let pieces = std::iter::from_fn(|| reader.next_piece()?.ok());
        let faults = pieces.filter_map(|piece| match piece {
            Piece::Notice(Notice::Fault(fault)) => Some(fault),
            _ => None,
        });
        faults.last()
    }

    /// Writes the event to each dump. Returns whether that keeps it from the sinks.
    pub(super) fn take(&mut self, event: &Event, shared: &Shared) -> bool {
        match event {
            Event::FirstGrid { source, .. } => _ = self.first_grids.insert(*source, event.clone()),
            Event::Name { .. } => self.last_name = Some(event.clone()),
            _ => {}
        }
        for tap in &mut self.open {
            let sites = shared.new_sites(&mut tap.sites_taken);
            tap.write(sites, Some(event));
        }
        !self.open.is_empty() && matches!(event, Event::Batches { .. } | Event::Loss(_))
    }
}
