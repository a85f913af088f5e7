//! Shuffles, votes, matches and reductions.

use gprint_device::compat as cuda_std;

use cuda_std::warp::*;
use cuda_std::{bf16, f16, kernel, shared_array, thread};

use crate::Checks;

const ALL: u32 = u32::MAX;

/// A lane's value, with all 32 bits in use.
#[inline(always)]
fn value_of(lane: u32) -> u32 {
    (lane + 1).wrapping_mul(0x9E37_79B1)
}

/// Every width with every operand, as CUDA's guide describes them. Needs whole warps.
#[kernel]
pub unsafe fn shuffles(counts: *mut u32) {
    // SAFETY: the caller's promise.
    let (checks, lane) = (unsafe { Checks::new(counts) }, lane_id());
    let own = value_of(lane);
    let expect = |what, (value, in_range): (u32, bool), source: u32, is_valid: bool| {
        let expected = if is_valid { value_of(source) } else { own };
        checks.compare(what, value.into(), expected.into());
        checks.compare(what, in_range.into(), is_valid.into());
    };
    for width in (0..6).map(|power| 1 << power) {
        let (segment, place) = (lane / width, lane % width);
        for n in 0..32 {
            // SAFETY: every lane makes these calls.
            let (idx, up, down, xor) = unsafe {
                (
                    warp_shuffle_idx(ALL, own, lane + n, width),
                    warp_shuffle_up(ALL, own, n, width),
                    warp_shuffle_down(ALL, own, n, width),
                    warp_shuffle_xor(ALL, own, n, width),
                )
            };
            expect("idx", idx, segment * width + (lane + n) % width, true);
            expect("up", up, lane.wrapping_sub(n), n <= place);
            expect("down", down, lane + n, place + n < width);
            expect("xor", xor, lane ^ n, (lane ^ n) / width <= segment);
        }
    }
}

/// Needs whole warps.
#[kernel]
pub unsafe fn shuffled_types(counts: *mut u32) {
    // SAFETY: the caller's promise.
    let (checks, lane) = (unsafe { Checks::new(counts) }, lane_id());
    let bits =
        |lane| u128::from(value_of(lane)).wrapping_mul(0x8765_4321_0FED_CBA9_F00D_FACE_B00C_1235);
    macro_rules! each {
        ($($type:ident from $bits:ident),*) => {$({
            let make = |lane| $type::from_ne_bytes((bits(lane) as $bits).to_ne_bytes());
            // SAFETY: every lane makes this call.
            let moved = unsafe { warp_shuffle_xor(ALL, make(lane), 5, 32) }.0;
            let wrong = u128::from($bits::from_ne_bytes(moved.to_ne_bytes()) ^ bits(lane ^ 5) as $bits);
            checks.compare(stringify!($type), wrong as u64 | (wrong >> 64) as u64, 0);
        })*};
    }
    each!(u8 from u8, u16 from u16, u32 from u32, u64 from u64, u128 from u128);
    each!(i8 from u8, i16 from u16, i32 from u32, i64 from u64, i128 from u128);
    each!(f16 from u16, bf16 from u16, f32 from u32, f64 from u64);
}

/// The lanes of `mask` work together in one branch and the others in another, in a block of any
/// size. Each mask also names the lanes that a last warp lacks.
#[kernel]
pub unsafe fn collectives(counts: *mut u32, mask: u32) {
    // SAFETY: the caller's promise. Each lane is in its mask, with all that take its branch.
    unsafe {
        let checks = Checks::new(counts);
        if mask >> lane_id() & 1 == 1 {
            vote_and_match(&checks, mask);
            reduce(&checks, mask);
        } else {
            reduce(&checks, !mask);
            vote_and_match(&checks, !mask);
        }
    }
}

/// The lanes of `mask` that exist and that `picks` picks.
#[inline(always)]
fn lanes(mask: u32, picks: impl Fn(u32) -> bool) -> u32 {
    let existing = (thread::block_dim_x() - thread::thread_idx_x() / 32 * 32).min(32);
    let picked = (0..existing).filter(|&lane| picks(lane));
    mask & picked.fold(0, |mask, lane| mask | 1 << lane)
}

#[inline(never)]
unsafe fn vote_and_match(checks: &Checks, mask: u32) {
    let (lane, group) = (lane_id(), lanes(mask, |_| true));
    let (lowest, third) = (group.trailing_zeros(), lane % 3);
    let alike = lanes(mask, |other| other % 3 == third);
    let all_alike = if alike == group { group } else { 0 };
    // SAFETY: the caller's promise.
    unsafe {
        check!(checks, warp_vote_all(mask, true), true);
        check!(checks, warp_vote_all(mask, lane != lowest), false);
        check!(checks, warp_vote_any(mask, lane == lowest), true);
        check!(checks, warp_vote_any(mask, false), false);
        let thirds = lanes(mask, |other| other % 3 == 1);
        check!(checks, warp_vote_ballot(mask, third == 1), thirds);
        let theirs = warp_shuffle_idx(mask, value_of(lane), lowest, 32).0;
        check!(checks, theirs, value_of(lowest));
        macro_rules! each {
            ($($value:expr, $same:expr;)*) => {$(
                check!(checks, warp_match_any(mask, $value), alike);
                check!(checks, warp_match_all(mask, $value).unwrap_or(0), all_alike);
                check!(checks, warp_match_all(mask, $same).unwrap_or(0), group);
            )*};
        }
        each! {
            third, 7u32;
            -(third as i32), -7i32;
            u64::from(third) << 40, 7u64;
            -(i64::from(third) << 40), -7i64;
            third as f32 / 4.0, 0.5f32;
            f64::from(third) / -4.0, 0.5f64;
        }
    }
}

#[inline(never)]
unsafe fn reduce(checks: &Checks, mask: u32) {
    let (own, group) = (value_of(lane_id()), lanes(mask, |_| true));
    macro_rules! each {
        ($type:ty: $($op:ident from $start:expr, $combine:expr;)*) => {$({
            let values = (0..32).filter(|lane| group >> lane & 1 == 1).map(|lane| value_of(lane) as $type);
            // SAFETY: the caller's promise.
            check!(checks, unsafe { warp_reduce(mask, own as $type, WarpReductionOp::$op) }, values.fold($start, $combine));
        })*};
        ($($type:ty),*) => {$(
            each! { $type:
                Add from 0, <$type>::wrapping_add;
                Min from <$type>::MAX, <$type>::min;
                Max from <$type>::MIN, <$type>::max;
                And from !0, |a: $type, b| a & b;
                Or from 0, |a: $type, b| a | b;
                Xor from 0, |a: $type, b| a ^ b;
            }
        )*};
    }
    each!(u32, i32);
}

/// Needs one warp. The lanes from 20 on return, and the others still name them.
#[kernel]
pub unsafe fn exited_lanes(counts: *mut u32) {
    const LEFT: u32 = (1 << 20) - 1;
    // SAFETY: the caller's promise.
    let (checks, lane) = (unsafe { Checks::new(counts) }, lane_id());
    let (at_first, tile) = (activemask(), shared_array![u32; 20]);
    if lane >= 20 {
        return;
    }
    // SAFETY: every lane that is left makes these calls, and reads only after `sync_warp`.
    unsafe {
        tile.add(lane as usize).write(value_of(lane));
        sync_warp(ALL);
        let active = activemask();
        check!(
            checks,
            tile.add(19 - lane as usize).read(),
            value_of(19 - lane)
        );
        check!(checks, at_first, ALL);
        check!(checks, active, LEFT);
        check!(checks, warp_vote_ballot(ALL, true), LEFT);
        check!(checks, warp_vote_all(ALL, true), true);
        check!(checks, warp_match_all(ALL, 1u32).unwrap_or(0), LEFT);
        check!(checks, warp_reduce(ALL, lane, WarpReductionOp::Add), 190);
    }
}
