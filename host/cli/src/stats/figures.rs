//! An argument's tally, with where its min, its max, its first NaN and its first Inf were.

use std::cmp::Ordering;
use std::sync::Arc;

use gprint::{Order, Value};

use super::tally::{Added, Tally};

/// Which record a value was in.
#[derive(Clone)]
pub struct Origin {
    /// An index into the dumps on the command line.
    pub dump: usize,
    pub launch: u64,
    pub launch_name: Option<Arc<str>>,
    pub block: [u32; 3],
    pub thread: [u32; 3],
    /// The record's position in the order of arrival.
    pub arrival: u64,
}

impl Origin {
    /// The memory that its launch's name takes, if nothing shares it.
    fn name_bytes(&self) -> usize {
        self.launch_name.as_ref().map_or(0, |name| name.len())
    }

    /// What decides which of two values is first: the one with the lower rank.
    pub fn rank(&self, order: Order) -> impl Ord + use<> {
        let ([bx, by, bz], [tx, ty, tz]) = (self.block, self.thread);
        let thread = (order == Order::Thread).then_some((self.launch, [bz, by, bx, tz, ty, tx]));
        (self.dump, thread, self.arrival)
    }
}

/// A value's record, and its index in each list around it.
pub struct Location {
    pub origin: Origin,
    pub index: Vec<usize>,
}

#[derive(Default)]
pub struct Figures {
    pub tally: Tally,
    /// Where the first of the least values was.
    pub min_at: Option<Location>,
    /// Where the first of the greatest values was.
    pub max_at: Option<Location>,
    pub first_nan: Option<Location>,
    pub first_inf: Option<Location>,
}

impl Figures {
    /// Returns by how many bytes the figures' memory has changed.
    pub fn add(&mut self, value: &Value, origin: &Origin, index: &[usize], order: Order) -> isize {
        let (mut freed_bytes, mut new_bytes) = (self.tally.heap_bytes(), 0);
        // `standing` is `Less` if the value beats the one that is known, and `Equal` if it ties.
        let mut offer = |known: &mut Option<Location>, standing: Ordering| match known {
            Some(known) => {
                let earlier = || origin.rank(order).cmp(&known.origin.rank(order));
                if standing.then_with(earlier).is_lt() {
                    new_bytes += origin.name_bytes();
                    freed_bytes += known.origin.name_bytes();
                    known.origin.clone_from(origin);
                    index.clone_into(&mut known.index);
                }
            }
            None => {
                new_bytes += size_of_val(index) + origin.name_bytes();
                *known = Some(Location {
                    origin: origin.clone(),
                    index: index.to_vec(),
                });
            }
        };
        match self.tally.add(value) {
            Added::Finite { to_min, to_max } => {
                offer(&mut self.min_at, to_min);
                offer(&mut self.max_at, to_max.reverse());
            }
            Added::Nan => offer(&mut self.first_nan, Ordering::Equal),
            Added::Infinity => offer(&mut self.first_inf, Ordering::Equal),
            Added::NoNumber => {}
        }
        (new_bytes + self.tally.heap_bytes()) as isize - freed_bytes as isize
    }
}
