//! The backlog: a summary of the events that did not fit the queue while a sink was stuck.

use std::collections::VecDeque;

use gprint_decode::batch::count_records;
use gprint_decode::{Event, LossCause, LossCounts};

/// The most events in a backlog. Past it, only the counts of lost records are kept.
const MAX_EVENTS: usize = 1 << 12;

/// Events to send if the sink resumes. Each source's batches are replaced by a gap and a count of lost
/// records. The other events are small, and are kept.
#[derive(Default)]
pub(super) struct Backlog(pub(super) VecDeque<Event>);

impl Backlog {
    pub(super) fn add(&mut self, event: Event) {
        let is_full = self.0.len() >= MAX_EVENTS;
        match event {
            Event::Batches { source, words } => {
                if self.shed_count(source.id).is_none() {
                    self.0.push_back(Event::Gap { source });
                }
                self.count(source.id, count_records(&words));
            }
            // The batches of an earlier one have been shed.
            Event::Kernels { source, .. } => {
                self.0.retain(
                    |kept| !matches!(kept, Event::Kernels { source: of, .. } if *of == source),
                );
                self.0.push_back(event);
            }
            Event::Loss(loss) if is_full => self.count(loss.source, loss.count),
            Event::Sync { .. } if self.0.contains(&event) => {}
            Event::FirstGrid { .. } => self.0.push_back(event),
            _ if is_full => {}
            _ => self.0.push_back(event),
        }
    }

    fn shed_count(&mut self, source: u32) -> Option<&mut u64> {
        self.0.iter_mut().find_map(|event| match event {
            Event::Loss(loss) if (loss.source, loss.cause) == (source, LossCause::SinkStuck) => {
                Some(&mut loss.count)
            }
            _ => None,
        })
    }

    fn count(&mut self, source: u32, count: u64) {
        match self.shed_count(source) {
            Some(shed) => *shed += count,
            None => self.0.push_back(Event::Loss(LossCounts {
                source,
                cause: LossCause::SinkStuck,
                count,
                exact: true,
                is_guess: false,
                places: Vec::new(),
            })),
        }
    }

    /// How many records it stands for, those that were lost before they got here included.
    pub(super) fn records(&self) -> u64 {
        let count = |event: &Event| match event {
            Event::Loss(loss) if loss.cause != LossCause::Limit => loss.count,
            _ => 0,
        };
        self.0.iter().map(count).sum()
    }
}
