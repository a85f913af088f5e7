//! On a CPU. The functions are documented beside their PTX twins.
#![allow(clippy::missing_safety_doc)]

use core::alloc::Layout;
use core::hash::{Hash, Hasher};

use super::{WarpReductionOp, WarpShuffleMode};
use crate::arch::emulated::on_machine;
use crate::arch::emulation::{Block, Combine, SourceLine, WarpCall, with};

/// Gives `action` the kernel's line that led here.
#[inline]
#[track_caller]
fn in_block<R>(action: impl FnOnce(&dyn Block, SourceLine) -> R) -> R {
    let at = SourceLine::caller();
    on_machine(|machine| action(machine.block().expect("this machine runs no blocks"), at))
}

#[track_caller]
fn meet(name: &'static str, mask: u32, value: u64, combine: Combine) -> u32 {
    let call = |at| WarpCall {
        name,
        at,
        mask,
        value,
        combine,
    };
    in_block(|block, at| block.warp(call(at))) as u32
}

/// Outside the emulator it does nothing, so that host code can use an atomic too.
#[inline]
#[track_caller]
pub fn give_way(is_idle: bool) {
    let at = SourceLine::caller();
    with(|machine| machine.block().map(|block| block.give_way(is_idle, at)));
}

pub fn grid_dim() -> [u32; 3] {
    on_machine(|machine| machine.position().grid_dim)
}

pub fn lane() -> u32 {
    on_machine(|machine| machine.position().lane)
}

#[track_caller]
pub fn barrier() {
    barrier_count(false);
}

#[track_caller]
pub fn barrier_count(vote: bool) -> u32 {
    in_block(|block, at| block.barrier(vote, at))
}

#[track_caller]
pub fn sleep(_nanoseconds: u32) {
    give_way(true);
}

#[track_caller]
pub fn active_lanes() -> u32 {
    in_block(|block, at| block.active_lanes(at))
}

#[track_caller]
pub unsafe fn sync_warp(mask: u32) {
    meet("sync_warp", mask, 0, Combine::Or);
}

#[track_caller]
pub unsafe fn shuffle(
    mode: WarpShuffleMode,
    mask: u32,
    value: u32,
    operand: u32,
    width: u32,
) -> (u32, bool) {
    // PTX's `shfl.sync` reads five bits of the operand. An xor may reach into an earlier segment.
    let (lane, operand) = (lane(), operand % 32);
    let (first, last) = (lane & !(width - 1), lane | (width - 1));
    let (name, source) = match mode {
        WarpShuffleMode::Idx => ("warp_shuffle_idx", Some(first + operand % width)),
        WarpShuffleMode::Up => (
            "warp_shuffle_up",
            lane.checked_sub(operand).filter(|&source| source >= first),
        ),
        WarpShuffleMode::Down => ("warp_shuffle_down", Some(lane + operand)),
        WarpShuffleMode::Xor => ("warp_shuffle_xor", Some(lane ^ operand)),
    };
    let source = source.filter(|&source| source <= last);
    let combine = Combine::Lane(source.unwrap_or(lane));
    (meet(name, mask, value.into(), combine), source.is_some())
}

#[track_caller]
pub unsafe fn vote_all(mask: u32, vote: bool) -> u32 {
    meet("warp_vote_all", mask, vote.into(), Combine::And)
}

#[track_caller]
pub unsafe fn vote_any(mask: u32, vote: bool) -> u32 {
    meet("warp_vote_any", mask, vote.into(), Combine::Or)
}

#[track_caller]
pub unsafe fn ballot(mask: u32, vote: bool) -> u32 {
    let bit = u64::from(vote) << lane();
    meet("warp_vote_ballot", mask, bit, Combine::Or)
}

#[track_caller]
pub unsafe fn match_any(mask: u32, value: u64, _wide: bool) -> u32 {
    meet("warp_match_any", mask, value, Combine::Equal)
}

#[track_caller]
pub unsafe fn match_all(mask: u32, value: u64, _wide: bool) -> u32 {
    let equal = meet("warp_match_all", mask, value, Combine::Equal);
    let present = meet("warp_match_all", mask, 0, Combine::Equal);
    if equal == present { present } else { 0 }
}

#[track_caller]
pub unsafe fn reduce(mask: u32, value: u32, op: WarpReductionOp) -> u32 {
    let (name, combine) = match op {
        WarpReductionOp::Add => ("warp_reduce(Add)", Combine::Add),
        WarpReductionOp::Min => ("warp_reduce(Min)", Combine::Min),
        WarpReductionOp::Max => ("warp_reduce(Max)", Combine::Max),
        WarpReductionOp::And => ("warp_reduce(And)", Combine::And),
        WarpReductionOp::Or => ("warp_reduce(Or)", Combine::Or),
        WarpReductionOp::Xor => ("warp_reduce(Xor)", Combine::Xor),
    };
    meet(name, mask, value.into(), combine)
}

/// As on a GPU, a declaration in a generic function has an array for each `T`.
#[inline]
#[track_caller]
pub fn shared_memory<Tag: 'static, T>() -> *mut T {
    let mut id = Folded(0);
    typeid::of::<(Tag, T)>().hash(&mut id);
    in_block(|block, at| block.shared_memory(id.0, Layout::new::<T>(), at)).cast()
}

#[track_caller]
pub fn dynamic_shared_memory() -> *mut u8 {
    in_block(|block, at| block.dynamic_shared_memory(at))
}

/// Takes a `TypeId`, which is a hash already, as one word.
struct Folded(u64);

impl Hasher for Folded {
    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = self.0.rotate_left(8) ^ u64::from(byte);
        }
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0 ^= word;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
