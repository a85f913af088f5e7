//! What a command could not see. Unless that is nothing, it must not say "same" or "complete".

use std::sync::Arc;

use gprint_decode::{Counted, FaultKind, Notice, Site};

use crate::input::Counts;
use crate::terminal::one_line;

#[derive(Default)]
pub struct Unseen {
    /// Whole records were lost, held back or damaged.
    records: bool,
    /// A wait timed out, so a kernel may have had more to log.
    timed_out: bool,
    /// `--where` could not be decided for some records.
    undecided: bool,
    /// Only one of two runs was recorded with filters.
    filtered_unlike: bool,
    /// How many records lack some of their values, and the site of the first.
    partial: Option<(u64, Arc<Site>)>,
    /// The first site whose numbers may be hidden in text that the kernel formatted.
    formatted: Option<Arc<Site>>,
}

impl Unseen {
    pub fn notice(&mut self, notice: &Notice) {
        match notice {
            Notice::Loss(_) | Notice::Damage(_) => self.records = true,
            Notice::Fault(fault) => {
                self.records |= fault.is_ring_lost();
                self.timed_out |= fault.kind() == FaultKind::Timeout;
            }
            _ => {}
        }
    }

    pub fn filtered(&mut self, counts: Counts) {
        self.undecided |= counts.undecided > 0;
    }

    pub fn filtered_unlike(&mut self) {
        self.filtered_unlike = true;
    }

    /// Counts a record that was cut short, can't be read, or has a view that is out of bounds.
    pub fn partial_record(&mut self, site: &Arc<Site>) {
        self.partial.get_or_insert_with(|| (0, Arc::clone(site))).0 += 1;
    }

    pub fn formatted_text(&mut self, site: &Arc<Site>) {
        self.formatted.get_or_insert_with(|| Arc::clone(site));
    }

    /// Adds what was not seen of later records' values.
    pub fn absorb(&mut self, later: Self) {
        self.formatted = self.formatted.take().or(later.formatted);
        if let Some((count, site)) = later.partial {
            self.partial.get_or_insert((0, site)).0 += count;
        }
    }

    /// A clause for each kind of thing that was not seen.
    pub fn reasons(&self) -> impl Iterator<Item = String> {
        let records = "some records are missing (lost, held back or damaged)";
        let timed_out = "a kernel was still running when a wait timed out";
        let undecided = "--where can't be decided for some records";
        let partial = self.partial.as_ref().map(|(count, site)| {
            format!(
                "values are cut short, out of bounds or unreadable in {}, first at {} \
                 (`gsave!` logs an array of any length whole)",
                Counted(*count, "record"),
                one_line(&site.to_string())
            )
        });
        let formatted = self.formatted.as_ref().map(|site| {
            format!(
                "numbers are not known in text that the kernel formats, first at {} (derive `Format` \
                 in place of `ViaDebug` or `ViaDisplay`)",
                one_line(&site.to_string())
            )
        });
        let flagged = [
            (self.records, records),
            (self.timed_out, timed_out),
            (self.undecided, undecided),
            (
                self.filtered_unlike,
                "only one run was recorded with filters",
            ),
        ];
        let flagged = flagged.into_iter().filter(|reason| reason.0);
        flagged
            .map(|reason| reason.1.to_owned())
            .chain(partial)
            .chain(formatted)
    }

    pub fn is_empty(&self) -> bool {
        self.reasons().next().is_none()
    }
}
