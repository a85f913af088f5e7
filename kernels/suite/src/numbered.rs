//! Records of mixed sizes whose contents follow from their number, so that the host can check each.

use gprint_device::compat::{kernel, thread};
use gprint_device::gprintln;

use crate::{index, scramble};

/// Long enough to need a second fragment.
const LONGEST: usize = 160;

/// How many values follow the number. Most warps agree on it, and some diverge.
#[inline(always)]
pub fn len(n: u32) -> usize {
    let warp = scramble(n / 32);
    let dice = if warp.is_multiple_of(16) {
        scramble(n)
    } else {
        warp
    };
    match dice >> 26 {
        0..20 => 0,
        20..48 => 1,
        48..58 => 2,
        58..63 => 4,
        _ if scramble(!n).is_multiple_of(128) => LONGEST,
        _ => 5 + n as usize / 8 % 4,
    }
}

/// One of them.
#[inline(always)]
pub fn value(n: u32, position: usize) -> u32 {
    scramble(n.wrapping_mul(257).wrapping_add(position as u32))
}

#[inline(always)]
pub(crate) fn log(n: u32) {
    let v = |position| value(n, position);
    match len(n) {
        0 => gprintln!("{n}"),
        1 => gprintln!("{n} {}", v(0)),
        2 => gprintln!("{n} {} {}", u64::from(v(0)), v(1)),
        4 => gprintln!("{n} {:?}", [v(0), v(1), v(2), v(3)]),
        len => {
            let mut values = [0; LONGEST];
            let values = &mut values[..len.min(LONGEST)];
            for (position, slot) in values.iter_mut().enumerate() {
                *slot = v(position);
            }
            gprintln!("{n} {values:?}");
        }
    }
}

#[inline(always)]
pub(crate) fn threads() -> u32 {
    thread::grid_dim_x() * thread::block_dim_x()
}

/// Logs the records from `first` to just before `end`, with the threads taking them in turn.
#[kernel]
pub unsafe fn numbered(first: u32, end: u32) {
    let mut n = first + index();
    while n < end {
        log(n);
        n += threads();
    }
}

/// Each thread logs its index and all of `x`.
#[kernel]
pub unsafe fn wide(x: &[u32]) {
    gprintln!("{} {x:?}", index());
}
