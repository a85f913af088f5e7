//! Every way in which a warp's lanes can come to a log call, or fail to.

use gprint_device::compat::{kernel, shared_array, thread};
use gprint_device::{Format, gprintln};
use suite_dependency::Metres;

use crate::{index, scramble};

/// Each thread says where it is.
#[kernel]
pub unsafe fn coordinates() {
    use thread::*;
    gprintln!(
        "{:?} {:?} {:?}",
        [block_idx_x(), block_idx_y(), block_idx_z()],
        [thread_idx_x(), thread_idx_y(), thread_idx_z()],
        [block_dim_x(), block_dim_y(), block_dim_z()]
    );
}

/// Only the lanes in `mask` log.
#[kernel]
pub unsafe fn masked(mask: u32) {
    let i = index();
    if mask >> (i % 32) & 1 == 1 {
        say!("{i} {}", scramble(i));
    }
}

/// Nested branches, an early return, and a call where they rejoin.
#[kernel]
pub unsafe fn divergent() {
    let i = index();
    let dice = scramble(i);
    match dice % 4 {
        0 => say!("zero {i}"),
        1 => say!("one {i}"),
        2 if dice & 16 == 0 => say!("two {i} {dice} {}", u64::from(dice) << 20),
        2 => {
            say!("leaving {i}");
            return;
        }
        _ => {}
    }
    say!("rejoined {i}");
}

/// Loops whose lengths differ by lane, with `continue` and `break`.
#[kernel]
pub unsafe fn uneven_loops() {
    let i = index();
    for outer in 0..scramble(i) % 6 {
        if (i + outer).is_multiple_of(3) {
            continue;
        }
        say!("outer {i} {outer}");
        for inner in 0..i % 5 {
            if scramble(i ^ outer << 8 ^ inner << 16).is_multiple_of(7) {
                break;
            }
            say!("inner {i} {outer} {inner}");
        }
    }
    say!("done {i}");
}

#[inline(never)]
fn shared_site(i: u32, caller: u8) {
    say!("{i} from caller {caller}");
}

/// The arms differ only in their site, so a compiler is free to merge them.
#[inline(never)]
fn either_site(i: u32, left: bool) {
    if left {
        say!("left {i}");
    } else {
        say!("right {i}");
    }
}

/// Lanes of two sites, and of two callers, meet in functions that are not inlined.
#[kernel]
pub unsafe fn meeting(x: &[u32]) {
    let i = index();
    if scramble(i) & 4 == 0 {
        shared_site(i, 1);
        either_site(i, i & 1 == 0);
        say!("first {:?}", x);
    } else {
        either_site(i, i & 2 == 0);
        shared_site(i, 2);
        say!("other {:?}", x);
    }
}

#[inline(never)]
fn show<T: Format + core::fmt::Debug>(value: T) {
    say!("generic {value:?}");
}

/// One call site at several types, some of one size.
#[kernel]
pub unsafe fn generic() {
    let i = index();
    match i % 5 {
        0 => show(i),
        1 => show(-(i as i32)),
        2 => show(i as f32 / 4.0),
        3 => show((i as u8, u64::from(i) << 40)),
        _ => show([i as u16; 3]),
    }
}

/// Logs through another crate.
#[kernel]
pub unsafe fn through_dependency() {
    let i = index();
    suite_dependency::compiled_here(i);
    suite_dependency::instantiated_there(Metres(i));
    suite_dependency::instantiated_there(i == 0);
}

/// Each lane logs a slice and a string of its own length.
#[kernel]
pub unsafe fn ragged(x: &[u32], step: u32) {
    let i = index();
    let len = (i * step) as usize % (x.len() + 1);
    let text = "the quick brown fox jumps over the lazy dog";
    let start = text.get(..len % text.len()).unwrap_or("");
    say!("{i} {:?} {start} {len}", &x[..len]);
}

/// Needs a block of 64. Two shared arrays of one type must not overlap.
#[kernel]
pub unsafe fn two_shared_arrays() {
    let (a, b) = (shared_array![u32; 64], shared_array![u32; 64]);
    let t = thread::thread_idx_x() as usize;
    // SAFETY: each thread writes its own elements, and the barrier comes before any read.
    unsafe {
        a.add(t).write(index());
        b.add(t).write(1000 + index());
        thread::sync_threads();
        gprintln!("{} {}", a.add(63 - t).read(), b.add(63 - t).read());
        if t == 0 {
            gprintln!("{:?}", core::slice::from_raw_parts(b, 3));
        }
    }
}

/// Each thread logs the phase, with a barrier between phases.
#[kernel]
pub unsafe fn phases(count: u32) {
    for phase in 0..count {
        gprintln!("{phase}");
        thread::sync_threads();
    }
}

/// Logs in the midst of a computation, whose result goes to `out[index]`.
#[kernel]
pub unsafe fn compute(out: *mut u32) {
    let mut state = index();
    for step in 0..index() % 9 {
        state = scramble(state);
        if state & 1 == 0 {
            gprintln!("{step} {state}");
        }
    }
    // SAFETY: `out` has an element for each thread.
    unsafe { out.add(index() as usize).write(state) };
}
