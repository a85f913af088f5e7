//! Tells whether records differ, by the quickest way that suits them.

use gprint_decode::batch::columns;
use gprint_decode::compare::Tolerance;
use gprint_decode::lanes_of;

use super::segment::Segment;
use super::survey::KnownSite;

#[derive(Clone, Copy)]
pub struct Judge {
    pub tolerance: Tolerance,
    /// Take no short cut.
    pub record_by_record: bool,
}

fn have_same_types(sites: [&KnownSite; 2]) -> bool {
    let [a, b] = sites.map(|site| site.sample.site());
    a.has_same_types(b)
}

impl Judge {
    pub fn records_differ(&self, sites: [&KnownSite; 2], [a, b]: [Vec<u64>; 2]) -> bool {
        let is_plainly_same = !self.record_by_record && a == b && have_same_types(sites);
        let (a, b) = (sites[0].sample.with_words(a), sites[1].sample.with_words(b));
        !is_plainly_same && self.tolerance.finds_different([&a, &b])
    }

    /// A bit for each thread whose records differ, of two segments that have the same threads.
    pub fn segments_differ(&self, sites: [&KnownSite; 2], [a, b]: [&Segment<'_>; 2]) -> u32 {
        let (are_alike, mut differing) = (have_same_types(sites), 0);
        match &sites[0].columns {
            _ if are_alike && a.payload.words == b.payload.words => {}
            Some(columns) if are_alike && a.is_columns && b.is_columns => {
                for &column in columns {
                    let [x, y] = &mut [[0; 32]; 2];
                    let (x, y) = (a.payload.cells(column, x), b.payload.cells(column, y));
                    let value = |bits| columns::value(column.scalar, bits);
                    for (thread, (&x, &y)) in lanes_of(a.threads).zip(x.iter().zip(&*y)) {
                        let differs = x != y && !self.tolerance.allows(&value(x), &value(y));
                        differing |= u32::from(differs) << thread;
                    }
                }
            }
            _ => {
                for (rank, thread) in lanes_of(a.threads).enumerate() {
                    let words = [a, b].map(|segment| segment.payload.record(rank).collect());
                    differing |= u32::from(self.records_differ(sites, words)) << thread;
                }
            }
        }
        differing
    }
}
