//! On a GPU. A warp instruction names its lanes, so it is right wherever a compiler copies it.

use core::arch::asm;

use super::{WarpReductionOp, WarpShuffleMode};

/// Reads a special register that is constant for the thread.
macro_rules! register {
    ($name:literal) => {{
        let value;
        // SAFETY: reads a register.
        unsafe { asm!(concat!("mov.u32 {}, ", $name, ";"), out(reg32) value, options(pure, nomem, nostack)) };
        value
    }};
}

#[inline(always)]
pub fn grid_dim() -> [u32; 3] {
    [
        register!("%nctaid.x"),
        register!("%nctaid.y"),
        register!("%nctaid.z"),
    ]
}

#[inline(always)]
pub fn lane() -> u32 {
    register!("%laneid")
}

/// Waits for the whole block.
#[inline(always)]
pub fn barrier() {
    // SAFETY: this form of the barrier doesn't require the warp to be converged.
    unsafe { asm!("barrier.sync 0;", options(nostack)) };
}

/// As [`barrier`], and counts the threads whose `vote` is true.
#[inline(always)]
pub fn barrier_count(vote: bool) -> u32 {
    let count;
    // SAFETY: as above.
    unsafe {
        asm!(
            "{{ .reg .pred voted; setp.ne.u32 voted, {}, 0; barrier.red.popc.u32 {}, 0, voted; }}",
            in(reg32) u32::from(vote), lateout(reg32) count, options(nostack)
        );
    }
    count
}

/// Lets other threads run, for up to about twice this long.
#[inline(always)]
pub fn sleep(nanoseconds: u32) {
    // SAFETY: touches no memory.
    unsafe { asm!("nanosleep.u32 {};", in(reg32) nanoseconds, options(nostack)) };
}

/// The lanes that are executing this together.
#[inline(always)]
pub fn active_lanes() -> u32 {
    let lanes;
    // SAFETY: touches no memory.
    unsafe { asm!("activemask.b32 {};", out(reg32) lanes, options(nostack)) };
    lanes
}

/// Waits for the lanes of `mask`, and orders their accesses.
///
/// # Safety
/// `mask` has this lane. Each of its lanes that has not exited makes the call, with the same mask.
#[inline(always)]
pub unsafe fn sync_warp(mask: u32) {
    // SAFETY: the caller's promise.
    unsafe { asm!("bar.warp.sync {};", in(reg32) mask, options(nostack)) };
}

/// The source lane's value, and whether that lane was in range. `width` is a power of two, to 32.
///
/// # Safety
/// As for [`sync_warp`].
#[inline(always)]
pub unsafe fn shuffle(
    mode: WarpShuffleMode,
    mask: u32,
    value: u32,
    operand: u32,
    width: u32,
) -> (u32, bool) {
    let (moved, in_range): (u32, u32);
    // The last operand has the segment's mask, and below it the lane at which the range ends.
    macro_rules! shuffle {
        ($mode:literal, $bound:literal) => {
            // SAFETY: the caller's promise.
            unsafe {
                asm!(
                    concat!("{{ .reg .pred valid; shfl.sync.", $mode, ".b32 {0}|valid, {2}, {3}, {4}, {5};"),
                    "selp.u32 {1}, 1, 0, valid; }}",
                    out(reg32) moved, out(reg32) in_range, in(reg32) value, in(reg32) operand,
                    in(reg32) (32 - width) << 8 | $bound, in(reg32) mask, options(nostack)
                )
            }
        };
    }
    match mode {
        WarpShuffleMode::Idx => shuffle!("idx", 31),
        WarpShuffleMode::Up => shuffle!("up", 0),
        WarpShuffleMode::Down => shuffle!("down", 31),
        WarpShuffleMode::Xor => shuffle!("bfly", 31),
    }
    (moved, in_range != 0)
}

macro_rules! votes {
    ($($(#[$doc:meta])* $name:ident = $instruction:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// As for [`sync_warp`].
        #[inline(always)]
        pub unsafe fn $name(mask: u32, vote: bool) -> u32 {
            let result;
            // SAFETY: the caller's promise.
            unsafe {
                asm!(
                    "{{ .reg .pred voted; setp.ne.u32 voted, {1}, 0;", $instruction, "}}",
                    out(reg32) result, in(reg32) u32::from(vote), in(reg32) mask, options(nostack)
                );
            }
            result
        }
    )*};
}

votes! {
    /// 1 if every lane's `vote` is true, else 0.
    vote_all = "vote.sync.all.pred voted, voted, {2}; selp.u32 {0}, 1, 0, voted;";
    /// 1 if some lane's `vote` is true, else 0.
    vote_any = "vote.sync.any.pred voted, voted, {2}; selp.u32 {0}, 1, 0, voted;";
    /// The lanes whose `vote` is true.
    ballot = "vote.sync.ballot.b32 {0}, voted, {2};";
}

macro_rules! comparisons {
    ($($(#[$doc:meta])* $name:ident = $instruction:literal;)*) => {$(
        $(#[$doc])*
        /// Only a `wide` value has bits past the first 32.
        ///
        /// # Safety
        /// As for [`sync_warp`].
        #[inline(always)]
        pub unsafe fn $name(mask: u32, value: u64, wide: bool) -> u32 {
            let lanes;
            // SAFETY: the caller's promise.
            unsafe {
                if wide {
                    asm!(concat!($instruction, ".b64 {}, {}, {};"), out(reg32) lanes, in(reg64) value, in(reg32) mask, options(nostack));
                } else {
                    asm!(concat!($instruction, ".b32 {}, {}, {};"), out(reg32) lanes, in(reg32) value as u32, in(reg32) mask, options(nostack));
                }
            }
            lanes
        }
    )*};
}

comparisons! {
    /// The lanes that have this value.
    match_any = "match.any.sync";
    /// The lanes that took part if all have this value, else 0.
    match_all = "match.all.sync";
}

/// The lanes' values, combined.
///
/// # Safety
/// As for [`sync_warp`], and all pass the same `op`.
#[cfg(any(target_feature = "sm_80", target_feature = "compute_80"))]
#[inline(always)]
pub unsafe fn reduce(mask: u32, value: u32, op: WarpReductionOp) -> u32 {
    let total;
    macro_rules! redux {
        ($op:literal) => {
            // SAFETY: the caller's promise.
            unsafe {
                asm!(concat!("redux.sync.", $op, " {}, {}, {};"), out(reg32) total, in(reg32) value, in(reg32) mask, options(nostack))
            }
        };
    }
    match op {
        WarpReductionOp::Add => redux!("add.u32"),
        WarpReductionOp::Min => redux!("min.u32"),
        WarpReductionOp::Max => redux!("max.u32"),
        WarpReductionOp::And => redux!("and.b32"),
        WarpReductionOp::Or => redux!("or.b32"),
        WarpReductionOp::Xor => redux!("xor.b32"),
    }
    total
}

/// The lanes' values, combined. Before sm_80 there is no instruction for it.
///
/// # Safety
/// As for [`sync_warp`], and all pass the same `op`.
#[cfg(not(any(target_feature = "sm_80", target_feature = "compute_80")))]
#[inline(always)]
pub unsafe fn reduce(mask: u32, value: u32, op: WarpReductionOp) -> u32 {
    let combine = |a: u32, b: u32| match op {
        WarpReductionOp::Add => a.wrapping_add(b),
        WarpReductionOp::Min => a.min(b),
        WarpReductionOp::Max => a.max(b),
        WarpReductionOp::And => a & b,
        WarpReductionOp::Or => a | b,
        WarpReductionOp::Xor => a ^ b,
    };
    // SAFETY: the caller's promise. Every lane takes the same path, and reads only lanes that voted.
    unsafe {
        let (mut rest, mut total) = (ballot(mask, true), value);
        if rest == u32::MAX {
            for distance in [16, 8, 4, 2, 1] {
                let theirs = shuffle(WarpShuffleMode::Xor, mask, total, distance, 32).0;
                total = combine(total, theirs);
            }
            return total;
        }
        while rest != 0 {
            let source = rest.trailing_zeros();
            let theirs = shuffle(WarpShuffleMode::Idx, mask, value, source, 32).0;
            if source != lane() {
                total = combine(total, theirs);
            }
            rest &= rest - 1;
        }
        total
    }
}

/// The block's shared memory for the declaration that `Tag` stands for.
#[inline(always)]
pub fn shared_memory<Tag: 'static, T>() -> *mut T {
    // The variable is declared where the `asm!` lands, so that must be one place for each tag.
    #[inline(never)]
    #[allow(clippy::extra_unused_type_parameters)]
    fn declare<Tag, T>() -> u64 {
        let offset;
        // SAFETY: declares a variable and takes its address.
        unsafe {
            asm!(
                "{{ .shared .align {} .b8 gprint_shared[{}]; mov.u64 {}, gprint_shared; }}",
                const align_of::<T>(), const if size_of::<T>() == 0 { 1 } else { size_of::<T>() },
                out(reg64) offset, options(pure, nomem, nostack)
            );
        }
        offset
    }
    shared_pointer(declare::<Tag, T>()).cast()
}

#[cfg(not(any(feature = "cuda_std", target_feature = "compute_50")))]
core::arch::global_asm!(".extern .shared .align 16 .b8 gprint_dynamic[];");

/// The shared memory whose size the launch gives. Only as a static does rust-cuda know its space.
#[cfg(feature = "cuda_std")]
#[inline(always)]
pub fn dynamic_shared_memory() -> *mut u8 {
    unsafe extern "C" {
        #[nvvm_internal::addrspace(3)]
        static mut gprint_dynamic: [u128; 0];
    }
    (&raw mut gprint_dynamic).cast()
}

/// The shared memory whose size the launch gives.
#[cfg(not(feature = "cuda_std"))]
#[inline(always)]
pub fn dynamic_shared_memory() -> *mut u8 {
    let offset;
    // SAFETY: takes an address.
    unsafe {
        asm!("mov.u64 {}, gprint_dynamic;", out(reg64) offset, options(pure, nomem, nostack))
    };
    shared_pointer(offset)
}

/// A pointer to this offset in shared memory.
#[inline(always)]
fn shared_pointer(offset: u64) -> *mut u8 {
    let pointer: *mut u8;
    // SAFETY: converts an address.
    unsafe {
        asm!("cvta.shared.u64 {}, {};", out(reg64) pointer, in(reg64) offset, options(pure, nomem, nostack))
    };
    // SAFETY: `cvta.shared` made it.
    #[cfg(not(target_feature = "compute_50"))]
    let pointer = unsafe { known_as_shared(pointer) };
    pointer
}

/// The same pointer, through which LLVM reads with `ld.shared` and not with a generic load.
///
/// Its PTX back end heeds an assumption about a pointer's space only for an offset from that pointer
/// in the same basic block. So this adds a zero that LLVM can't see, and two `asm!` comments keep the
/// assumption and the sum where they are. ptxas leaves no instruction of all this.
///
/// # Safety
/// It points to shared memory.
#[cfg(not(target_feature = "compute_50"))]
#[inline(always)]
#[allow(clippy::pointers_in_nomem_asm_block, reason = "nothing is read")]
unsafe fn known_as_shared(pointer: *mut u8) -> *mut u8 {
    unsafe extern "C" {
        #[link_name = "llvm.nvvm.isspacep.shared"]
        fn is_shared(pointer: *const u8) -> bool;
    }
    // SAFETY: the caller's promise.
    unsafe {
        let zero: usize;
        let holds = is_shared(pointer);
        asm!("// {}", in(reg16) u16::from(holds), options(nomem, nostack));
        core::hint::assert_unchecked(holds);
        asm!("mov.u64 {}, 0;", out(reg64) zero, options(pure, nomem, nostack));
        let same = pointer.add(zero);
        asm!("// {}", in(reg64) same, options(nomem, nostack));
        same
    }
}
