//! Calls the writer on a GPU, where it is the PTX that `cargo xtask writer` has made.

use core::arch::asm;
use core::mem::MaybeUninit;

use gprint_wire::call::OWN_WORDS;

use crate::unattached::Position;

/// The one copy of the writer in a module.
#[cold]
#[inline(never)]
#[rustfmt::skip]
#[allow(clippy::too_many_arguments, reason = "an array would go through memory")]
unsafe extern "C" fn writer(
    asked: u32, value: u64,
    a: u32, b: u32, c: u32, d: u32, e: u32, f: u32, g: u32, h: u32,
) -> u32 {
    let word = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
    let mut own = [const { MaybeUninit::<u64>::uninit() }; OWN_WORDS];
    let answer;
    // SAFETY: it is `crate::writer::run`, whose promises the caller makes.
    #[allow(named_asm_labels, reason = "the braces make them local")]
    unsafe {
        asm!(
            "{{ .reg .b64 handle; mov.u64 handle, GPRINT_HANDLE_V3;",
            include_str!("writer.ptx"),
            "}}",
            lateout(reg32) answer, in(reg32) asked, in(reg64) value,
            in(reg64) word(a, b), in(reg64) word(c, d), in(reg64) word(e, f), in(reg64) word(g, h),
            in(reg64) stack_address(own.as_mut_ptr().cast()),
        );
    }
    answer
}

/// Makes a request of the writer. Each of its words is given as two halves.
///
/// # Safety
/// As for [`crate::writer::run`].
#[inline(always)]
pub unsafe fn ask(asked: u32, value: u64, halves: [u32; 8]) -> u32 {
    let [a, b, c, d, e, f, g, h] = halves;
    // SAFETY: the caller's promise.
    unsafe { writer(asked, value, a, b, c, d, e, f, g, h) }
}

/// Does that unless `condition` is zero, and says if the call at `position` went unheard.
///
/// Upstream's LLVM sees one instruction here and no branch, so it unrolls a loop much as it would without
/// it. It counts the statements that start with a letter or `@`; the comments leave it only the call.
/// rust-cuda can't name a function in `asm!`, and it unrolls a loop with a branch in it.
///
/// # Safety
/// As for [`ask`].
#[inline(always)]
pub unsafe fn ask_if(condition: u32, asked: u32, value: u64, position: Position, halves: [u32; 8]) {
    #[cfg(target_feature = "compute_50")]
    if condition != 0 {
        // SAFETY: the caller's promise.
        position.heed(unsafe { ask(asked, value, halves) });
    }
    // SAFETY: the caller's promise, and the arguments are those of `writer`.
    #[cfg(not(target_feature = "compute_50"))]
    #[allow(named_asm_labels, reason = "the braces make it local")]
    unsafe {
        asm!(
            "{{ .reg .pred jumps; .reg .b32 answer; /* test */ setp.eq.u32 jumps, {}, 0;",
            "/* skip */ @jumps bra past;",
            "call (answer), {}, ({}, {}, {}, {}, {}, {}, {}, {}, {}, {});",
            "/* test */ setp.eq.u32 jumps, answer, {}; /* rare */ @jumps call {}, ({});",
            "/* end */ past: }}",
            in(reg32) condition, sym writer, in(reg32) asked, in(reg64) value,
            in(reg32) halves[0], in(reg32) halves[1], in(reg32) halves[2], in(reg32) halves[3],
            in(reg32) halves[4], in(reg32) halves[5], in(reg32) halves[6], in(reg32) halves[7],
            const gprint_wire::call::answer::UNHEARD, sym Position::say_call_is_lost, in(reg64) position.0,
        );
    }
}

/// The address by which the writer knows a frame on this thread's stack.
#[inline(always)]
pub fn stack_address(frame: *mut u64) -> u64 {
    let address;
    // SAFETY: touches no memory. As it might, the compiler keeps the frame there.
    unsafe {
        asm!("cvta.to.local.u64 {}, {};", lateout(reg64) address, in(reg64) frame, options(nostack))
    };
    address
}
