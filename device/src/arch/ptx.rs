//! The PTX instructions that log calls use, for sm_70 and up.
//!
//! rust-cuda doesn't treat `asm!` as convergent, so it may copy a block into the arms of a branch
//! or merge two. `gather` is therefore right for whichever lanes reach it together. The other warp
//! instructions name their lanes, and since sm_70 they meet even from different copies of the code.
//!
//! Only the load of the switches is marked `pure`: the compiler hoists such a block, and holds its
//! value in a register.

use core::arch::{asm, global_asm};
use core::ffi::{CStr, c_char};

use gprint_wire::descriptor::Place;
use gprint_wire::ring::{gate, handle};

#[cfg(not(target_feature = "compute_50"))]
use super::{Callee, Position};

global_asm!(
    ".visible .global .align 8 .b64 GPRINT_HANDLE_V2[3] = {{0x4000013F, 0, 0}};",
    ".global .align 8 .b64 GPRINT_SAID[2];"
);
const _: () = assert!(gate::FRESH == 0x4000_013F);
const _: () = assert!(handle::WORDS == 3 && handle::GATE == 0 && handle::CONTROL == 1);
const _: () = assert!(gprint_wire::ring::VERSION == 2);

/// The address of the control block in the module's handle, loaded as by [`load_cached`].
#[inline(always)]
pub fn control_address() -> u64 {
    let address;
    // SAFETY: reads the second word of the array above.
    unsafe {
        asm!("ld.relaxed.cta.global.u64 {}, [GPRINT_HANDLE_V2+8];", out(reg64) address, options(nostack));
    }
    address
}

/// The handle's switches, as they were at some time during this launch. All the calls in a loop
/// share one load.
#[inline(always)]
pub fn switches() -> u32 {
    let switches;
    // SAFETY: reads the low half of the handle's first word, which no Rust code can name. The host
    // may change it, but every value is safe to act on, so the compiler may keep or repeat the load.
    unsafe {
        asm!("ld.global.u32 {}, [GPRINT_HANDLE_V2];", out(reg32) switches, options(pure, nomem, nostack))
    };
    switches
}

/// Switches off the calls of a module that is not attached. Returns whether this thread did so. The swap
/// fails if the host has written the switches meanwhile. It orders nothing.
#[inline(always)]
pub fn note_missed_call() -> bool {
    let before: u64;
    // SAFETY: swaps the handle's first word for another value that is safe to act on.
    unsafe {
        asm!(
            "atom.global.cas.b64 {}, [GPRINT_HANDLE_V2], {}, {};", out(reg64) before,
            in(reg64) u64::from(gate::FRESH), in(reg64) u64::from(gate::MISSED), options(nostack),
        );
    }
    before == u64::from(gate::FRESH)
}

/// Gives CUDA's printf a format and its one string, unless a thread has used that `SLOT`, which is 0 or 1.
/// Returns whether it did. The slot holds the argument, so that the kernel needs no stack.
#[inline(always)]
pub fn print_through_cuda<const SLOT: u64>(format: &CStr, text: u64) -> bool {
    unsafe extern "C" {
        fn vprintf(format: *const c_char, arguments: *const u8) -> i32;
    }
    let (slot, before): (u64, u64);
    // SAFETY: the slot is within the array above, and is written only once. Both texts are C strings.
    unsafe {
        asm!("cvta.global.u64 {}, GPRINT_SAID;", out(reg64) slot, options(nomem, nostack));
        let slot = slot + 8 * SLOT;
        asm!("atom.cas.b64 {}, [{}], 0, {};", out(reg64) before, in(reg64) slot, in(reg64) text, options(nostack));
        if before == 0 {
            vprintf(format.as_ptr(), slot as *const u8);
        }
    }
    before == 0
}

macro_rules! special_registers {
    ($($name:ident: $($register:literal)*;)*) => {$(
        #[inline(always)]
        pub fn $name() -> [u32; 3] {
            [$({
                let value;
                // SAFETY: reads a register that is constant for the thread.
                unsafe { asm!(concat!("mov.u32 {}, ", $register, ";"), out(reg32) value, options(nomem, nostack)) };
                value
            }),*]
        }
    )*};
}

special_registers! {
    thread_index: "%tid.x" "%tid.y" "%tid.z";
    block_index: "%ctaid.x" "%ctaid.y" "%ctaid.z";
    block_dim: "%ntid.x" "%ntid.y" "%ntid.z";
}

/// A mask of the lanes below this one.
#[inline(always)]
pub fn lanes_below() -> u32 {
    let mask;
    // SAFETY: reads a register that is constant for the thread.
    unsafe { asm!("mov.u32 {}, %lanemask_lt;", out(reg32) mask, options(nomem, nostack)) };
    mask
}

#[inline(always)]
pub fn grid_id() -> u32 {
    let id: u64;
    // SAFETY: reads a register that is constant for the thread.
    unsafe { asm!("mov.u64 {}, %gridid;", out(reg64) id, options(nomem, nostack)) };
    id as u32
}

/// Nanoseconds on the device's clock.
#[inline(always)]
pub fn now() -> u64 {
    let time;
    // SAFETY: reads a register.
    unsafe { asm!("mov.u64 {}, %globaltimer;", out(reg64) time, options(nomem, nostack)) };
    time
}

/// The lanes that are here together with the same key.
#[inline(always)]
pub fn gather(key: u64) -> u32 {
    let group;
    // SAFETY: the mask is the lanes that are executing this very block.
    unsafe {
        asm!("activemask.b32 {0};", "match.any.sync.b64 {0}, {1}, {0};", out(reg32) group, in(reg64) key, options(nostack));
    }
    group
}

/// The lanes of the group that have the same key.
///
/// # Safety
/// The whole group calls it.
#[inline(always)]
pub unsafe fn split(group: u32, key: u64) -> u32 {
    let same;
    // SAFETY: the caller's promise.
    unsafe {
        asm!("match.any.sync.b64 {}, {}, {};", out(reg32) same, in(reg64) key, in(reg32) group, options(nostack))
    };
    same
}

/// The value of one of the group's lanes.
///
/// # Safety
/// The whole group calls it, and `lane` is in the group.
#[inline(always)]
unsafe fn shuffle(group: u32, value: u64, lane: u32) -> u64 {
    let moved;
    // SAFETY: the caller's promise.
    unsafe {
        asm!(
            "{{ .reg .b32 low, high; mov.b64 {{low, high}}, {1};",
            "shfl.sync.idx.b32 low, low, {2}, 31, {3};",
            "shfl.sync.idx.b32 high, high, {2}, 31, {3};",
            "mov.b64 {0}, {{low, high}}; }}",
            lateout(reg64) moved, in(reg64) value, in(reg32) lane, in(reg32) group, options(nostack)
        );
    }
    moved
}

/// The value of the group's lowest lane.
///
/// # Safety
/// The whole group calls it.
#[inline(always)]
pub unsafe fn broadcast(group: u32, value: u64) -> u64 {
    // SAFETY: the caller's promise; the source lane is in the group.
    unsafe { shuffle(group, value, group.trailing_zeros()) }
}

/// In the group's lowest lane, the wrapping sum of its values. Other lanes get any value.
///
/// # Safety
/// The whole group calls it.
#[inline(always)]
pub unsafe fn sum(group: u32, mut value: u64) -> u64 {
    // A full warp adds in pairs, in five steps. In any other group the lowest lane adds each of the
    // others. One loop serves both, since every shuffle in the code makes a kernel slower to load.
    let is_full = group == u32::MAX;
    let mut steps = if is_full {
        0b11111
    } else {
        group & group.wrapping_sub(1)
    };
    while steps != 0 {
        let (step, below) = (steps.trailing_zeros(), lanes_below());
        let lane = if is_full {
            below.count_ones() ^ (1 << step)
        } else {
            step
        };
        // SAFETY: the caller's promise; that lane is in the group.
        let theirs = unsafe { shuffle(group, value, lane) };
        if is_full || group & below == 0 {
            value = value.wrapping_add(theirs);
        }
        steps = opaque(steps & (steps - 1));
    }
    value
}

/// Waits for the group, and orders its stores before what follows.
///
/// # Safety
/// The whole group calls it.
#[inline(always)]
pub unsafe fn join(group: u32) {
    // SAFETY: the caller's promise.
    unsafe { asm!("bar.warp.sync {};", in(reg32) group, options(nostack)) };
}

/// A sequentially consistent fence, which the host sees too: CUDA's `__threadfence_system`.
#[inline(always)]
pub fn fence() {
    // SAFETY: touches no memory.
    unsafe { asm!("fence.sc.sys;", options(nostack)) };
}

macro_rules! memory_operations {
    ($($(#[$doc:meta])* $name:ident($($operand:ident),*) = $instruction:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// `address` is a live word of global memory.
        #[inline(always)]
        pub unsafe fn $name(address: u64, $($operand: u64),*) -> u64 {
            let old;
            // SAFETY: the caller's promise.
            unsafe { asm!($instruction, out(reg64) old, in(reg64) address, $(in(reg64) $operand,)* options(nostack)) };
            old
        }
    )*};
}

memory_operations! {
    /// A relaxed load.
    load() = "ld.relaxed.sys.global.u64 {}, [{}];";
    /// An acquire load.
    load_acquire() = "ld.acquire.sys.global.u64 {}, [{}];";
    /// A relaxed load that may be served from the multiprocessor's cache. It sees every write that
    /// was done before the launch began, and perhaps later ones.
    load_cached() = "ld.relaxed.cta.global.u64 {}, [{}];";
    /// A relaxed atomic addition in device memory. It gives the old value, as the next two do.
    fetch_add(value) = "atom.relaxed.sys.global.add.u64 {}, [{}], {};";
    /// A relaxed atomic or, in device memory.
    fetch_or(value) = "atom.relaxed.sys.global.or.b64 {}, [{}], {};";
    /// A relaxed compare-and-swap, in device memory.
    compare_exchange(expected, new) = "atom.relaxed.sys.global.cas.b64 {}, [{}], {}, {};";
}

/// A relaxed store.
///
/// # Safety
/// `address` is a live word of global memory.
#[inline(always)]
pub unsafe fn store(address: u64, value: u64) {
    // SAFETY: the caller's promise.
    unsafe {
        asm!("st.relaxed.sys.global.u64 [{}], {};", in(reg64) address, in(reg64) value, options(nostack))
    };
}

/// Two relaxed stores, in one transfer.
///
/// # Safety
/// `address` is a multiple of 16, and starts two live words of global memory.
#[inline(always)]
pub unsafe fn store_pair(address: u64, [first, second]: [u64; 2]) {
    // SAFETY: the caller's promise.
    unsafe {
        asm!("st.relaxed.sys.global.v2.u64 [{}], {{{}, {}}};", in(reg64) address, in(reg64) first, in(reg64) second, options(nostack))
    };
}

/// Gives the value back, in a way that keeps LLVM from knowing or reusing it.
#[inline(always)]
pub fn opaque(mut value: u32) -> u32 {
    // SAFETY: a comment.
    unsafe { asm!("// {}", inout(reg32) value, options(nomem, nostack)) };
    value
}

/// As [`opaque`], for 64 bits.
#[inline(always)]
pub fn opaque_word(mut value: u64) -> u64 {
    // SAFETY: a comment.
    unsafe { asm!("// {}", inout(reg64) value, options(nomem, nostack)) };
    value
}

/// Has the compiler keep the value in memory, and load it again after each instruction of this
/// module that touches memory. So it takes no registers meanwhile.
#[inline(always)]
pub fn keep_in_memory<T>(value: *mut T) {
    // SAFETY: a comment.
    unsafe { asm!("// {}", in(reg64) value, options(nostack)) };
}

/// Sleeps for about a microsecond, in a loop that waits for other threads.
#[inline(always)]
pub fn pause() {
    // SAFETY: touches no memory.
    unsafe { asm!("nanosleep.u32 1000;", options(nostack)) };
}

/// Calls `C::call` unless `condition` is zero.
///
/// LLVM sees one instruction here and no branch, so it unrolls a loop much as it would without it.
/// It counts the statements that start with a letter or `@`; the comment leaves it only the call.
#[cfg(not(target_feature = "compute_50"))]
#[inline(always)]
pub fn call_if<C: Callee>(condition: u32, ids: [u64; 2], position: Position, halves: [u32; 8]) {
    // SAFETY: the arguments are those of `Callee::call`, which is a safe function with C's ABI.
    unsafe {
        asm!(
            "{{ .reg .pred wanted; /* test */ setp.ne.u32 wanted, {}, 0;",
            "@wanted call {}, ({}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}); }}",
            in(reg32) condition, sym C::call, in(reg64) ids[0], in(reg64) ids[1],
            in(reg64) position.0,
            in(reg32) halves[0], in(reg32) halves[1], in(reg32) halves[2], in(reg32) halves[3],
            in(reg32) halves[4], in(reg32) halves[5], in(reg32) halves[6], in(reg32) halves[7],
        );
    }
}

/// Under rust-cuda the call is behind an ordinary branch. That compiler can't name a function in
/// `asm!`, and it unrolls a loop with a branch in it.
#[cfg(target_feature = "compute_50")]
pub use super::branch_to as call_if;

/// Ends the launch with an error.
#[inline(always)]
pub fn trap() -> ! {
    loop {
        // SAFETY: touches no memory.
        unsafe { asm!("trap;", options(nostack)) };
    }
}

/// Stops in the debugger. As a macro, its instructions belong to the user's line. A debugger may
/// report the instruction after the breakpoint, so that one must be ours too.
#[cfg(not(target_feature = "compute_50"))]
#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(asm_experimental_arch)]
macro_rules! __breakpoint {
    () => {
        // SAFETY: touches no memory.
        unsafe { ::core::arch::asm!("brkpt;", "nanosleep.u32 0;", options(nostack)) }
    };
}

/// The same for rust-cuda, which alone sets this target feature. It calls a function, since the rustc
/// that rust-cuda pins may not let a macro use `asm!`. A debugger shows the user's line one frame up.
#[cfg(target_feature = "compute_50")]
#[doc(hidden)]
#[macro_export]
macro_rules! __breakpoint {
    () => {
        $crate::__private::breakpoint()
    };
}

#[cfg(target_feature = "compute_50")]
#[inline(always)]
pub fn breakpoint() {
    // SAFETY: touches no memory.
    unsafe { asm!("brkpt;", "nanosleep.u32 0;", options(nostack)) };
}

/// Tells the emulator of a place. On a GPU it does nothing: the host has read them all from the image.
#[inline(always)]
pub fn announce_place(_id: u64, _place: &'static Place) {}

/// Keeps the descriptor in the image, where the host finds it. It costs no instruction.
#[inline(always)]
#[allow(clippy::pointers_in_nomem_asm_block, reason = "nothing is read")]
pub fn announce_site(_id: u64, descriptor: &'static [u8]) {
    // SAFETY: a comment.
    unsafe { asm!("// gprint site {}", in(reg64) descriptor.as_ptr(), options(nomem, nostack)) };
}
