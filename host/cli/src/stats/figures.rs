//! An argument's tally, with where its min, its max, its first NaN and its first Inf were.

use std::cmp::Ordering;

use gprint_decode::{Order, Record};

use super::tally::Tally;

/// Which record a value was in. `R` is the record, or a reference to it.
#[derive(Clone, Copy)]
pub struct Origin<R = Record> {
    /// An index into the dumps on the command line.
    pub dump: usize,
    /// Only its launch and thread matter. One that is kept has no values.
    pub record: R,
    /// The record's number, which gives the order of arrival.
    pub number: u64,
}

impl<R: std::borrow::Borrow<Record>> Origin<R> {
    /// What decides which of two values is first: the one with the lower rank.
    pub fn rank(&self, order: Order) -> Rank {
        let record = self.record.borrow();
        let thread = (order == Order::Thread).then(|| {
            let ([bx, by, bz], [tx, ty, tz]) = (record.block(), record.thread());
            (record.which_launch().arrival(), [bz, by, bx, tz, ty, tx])
        });
        (self.dump, thread, self.number)
    }
}

pub type Rank = (usize, Option<(u64, [u32; 6])>, u64);

/// The memory that a record's launch takes, if nothing shares it.
pub fn launch_bytes(record: &Record) -> usize {
    record.launch_name().map_or(0, str::len) + record.kernel().map_or(0, str::len)
}

/// A value's record, and its index in each list around it.
pub struct Location {
    pub origin: Origin,
    pub index: Vec<usize>,
}

#[derive(Default)]
pub struct Figures {
    pub tally: Tally,
    /// Where each [notable](super::tally::Notable) value was. Of equal ones it is the first.
    locations: [Option<Location>; 4],
}

impl Figures {
    pub fn min_at(&self) -> Option<&Location> {
        self.locations[0].as_ref()
    }

    pub fn max_at(&self) -> Option<&Location> {
        self.locations[1].as_ref()
    }

    pub fn first_nan(&self) -> Option<&Location> {
        self.locations[2].as_ref()
    }

    pub fn first_inf(&self) -> Option<&Location> {
        self.locations[3].as_ref()
    }

    /// Takes this as the place of the `which`-th notable value, if the value beats the one that is
    /// known, or ties with it and comes first.
    pub fn offer(
        &mut self,
        (which, standing): (usize, Ordering),
        origin: Origin<&Record>,
        index: &[usize],
        order: Order,
    ) {
        let beats = |known: &Location| {
            let earlier = || origin.rank(order).cmp(&known.origin.rank(order));
            standing.then_with(earlier).is_lt()
        };
        let known = &mut self.locations[which];
        if known.as_ref().is_none_or(beats) {
            let (Origin { dump, number, .. }, index) = (origin, index.to_vec());
            let record = origin.record.with_words(Vec::new());
            let origin = Origin {
                dump,
                record,
                number,
            };
            *known = Some(Location { origin, index });
        }
    }

    pub fn absorb(&mut self, other: &Self, order: Order) {
        let standings = self.tally.absorb(&other.tally).into_iter().enumerate();
        for (standing, location) in standings.zip(&other.locations) {
            if let Some(Location { origin, index }) = location {
                let (&Origin { dump, number, .. }, record) = (origin, &origin.record);
                self.offer(
                    standing,
                    Origin {
                        dump,
                        record,
                        number,
                    },
                    index,
                    order,
                );
            }
        }
    }

    /// The memory that they take besides their own size.
    pub fn heap_bytes(&self) -> usize {
        let bytes = |at: &Location| size_of_val(&*at.index) + launch_bytes(&at.origin.record);
        self.tally.heap_bytes() + self.locations.iter().flatten().map(bytes).sum::<usize>()
    }
}
