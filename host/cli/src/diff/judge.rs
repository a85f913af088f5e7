//! Tells whether records differ.

use gprint_decode::lanes_of;

use super::scalar::{Tolerance, encode_record};
use super::segment::Segment;
use super::survey::KnownSite;
use crate::error::Result;
use crate::leaves::Paths;

pub struct Judge<'a> {
    tolerance: &'a Tolerance,
    /// Take no short cut.
    pub record_by_record: bool,
    paths: [Paths; 2],
    encoded: [Vec<u8>; 2],
}

impl<'a> Judge<'a> {
    pub fn new(tolerance: &'a Tolerance, record_by_record: bool) -> Self {
        Self {
            tolerance,
            record_by_record,
            paths: Default::default(),
            encoded: Default::default(),
        }
    }

    pub fn records_differ(&mut self, sites: [&KnownSite; 2], words: [Vec<u64>; 2]) -> Result<bool> {
        let [a, b] = sites.map(|site| site.sample.site());
        if !self.record_by_record && words[0] == words[1] && a.has_same_types(b) {
            return Ok(false);
        }
        for (side, words) in words.into_iter().enumerate() {
            let record = sites[side].sample.with_words(words);
            encode_record(&record, &mut self.paths[side], &mut self.encoded[side])?;
        }
        let [a, b] = &self.encoded;
        Ok(self.tolerance.first_difference(a, b).is_some())
    }

    /// A bit for each thread whose records differ, of two segments that have the same threads.
    pub fn segments_differ(
        &mut self,
        sites: [&KnownSite; 2],
        [a, b]: [&Segment<'_>; 2],
    ) -> Result<u32> {
        let (threads, mut differing) = (lanes_of(a.threads).enumerate(), 0);
        let are_alike = sites[0]
            .sample
            .site()
            .has_same_types(sites[1].sample.site());
        match &sites[0].columns {
            _ if are_alike && a.payload.words == b.payload.words => {}
            Some(columns) if are_alike && a.is_columns && b.is_columns => {
                for &column in columns {
                    let [x, y] = &mut [[0; 32]; 2];
                    let (x, y) = (a.payload.cells(column, x), b.payload.cells(column, y));
                    for (thread, (&x, &y)) in lanes_of(a.threads).zip(x.iter().zip(&*y)) {
                        differing |=
                            u32::from(!self.tolerance.allows_bits(column.scalar, x, y)) << thread;
                    }
                }
            }
            _ => {
                for (rank, thread) in threads {
                    let words = [a, b].map(|segment| segment.payload.record(rank).collect());
                    differing |= u32::from(self.records_differ(sites, words)?) << thread;
                }
            }
        }
        Ok(differing)
    }
}
