//! The PTX instructions that log calls use, for sm_70 and up.
//!
//! A compiler may copy an `asm!` into the arms of a branch, or merge two. `write_together` is therefore
//! right for whichever lanes reach it together. The other warp instructions name their lanes, and since
//! sm_70 they meet even from different copies of the code.
//!
//! Only the load of the switches is marked `pure`: the compiler hoists such a block, and holds its
//! value in a register.

use core::arch::{asm, global_asm};

use gprint_wire::ring::{gate, handle};

global_asm!(
    ".visible .global .align 8 .b64 GPRINT_HANDLE_V3[3] = {{0x4000013F, 0, 0}};",
    ".global .align 8 .b64 GPRINT_SAID[2];"
);
const _: () = assert!(gate::FRESH == 0x4000_013F);
const _: () = assert!(handle::WORDS == 3 && handle::GATE == 0 && handle::CONTROL == 1);
const _: () = assert!(gprint_wire::ring::VERSION == 3);

/// The address of the control block in the module's handle, loaded as by [`load_cached`].
#[inline(always)]
pub fn control_address() -> u64 {
    let address;
    // SAFETY: reads the second word of the array above.
    unsafe {
        asm!("ld.global.u64 {}, [GPRINT_HANDLE_V3+8];", out(reg64) address, options(nostack));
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
        asm!("ld.global.u32 {}, [GPRINT_HANDLE_V3];", out(reg32) switches, options(pure, nomem, nostack))
    };
    switches
}

/// The handle's address, for the writer. The code that holds its PTX sets this register.
#[inline(always)]
pub fn writers_handle() -> u64 {
    let address;
    // SAFETY: touches no memory.
    unsafe { asm!("mov.u64 {}, handle;", out(reg64) address, options(nomem, nostack)) };
    address
}

/// As [`control_address`], for the writer.
#[inline(always)]
pub fn writers_control() -> u64 {
    // SAFETY: the word is within the handle.
    unsafe { load_cached(super::word_at(writers_handle(), handle::CONTROL)) }
}

/// As [`switches`], for the writer.
#[inline(always)]
pub fn writers_switches() -> u32 {
    // SAFETY: the word is within the handle, and every value of it is safe to act on.
    unsafe { load_cached(writers_handle()) as u32 }
}

/// A place on the thread's stack, in the local state space.
#[derive(Clone, Copy)]
pub struct Stack(u32);

impl Stack {
    #[inline(always)]
    pub fn at(address: u64) -> Self {
        Self(address as u32)
    }

    #[inline(always)]
    pub fn skip(self, words: u32) -> Self {
        Self(self.0 + 8 * words)
    }

    /// # Safety
    /// That word from here is on the stack.
    #[inline(always)]
    pub unsafe fn load<const WORD: usize>(self) -> u64 {
        let value;
        // SAFETY: the caller's promise.
        unsafe {
            asm!("ld.local.u64 {}, [{}+{}];", out(reg64) value, in(reg32) self.0, const 8 * WORD, options(nostack))
        };
        value
    }

    /// # Safety
    /// As for `load`, of half a word.
    #[inline(always)]
    pub unsafe fn load_half(self, half: u32) -> u32 {
        let value;
        // SAFETY: the caller's promise.
        unsafe {
            asm!("ld.local.u32 {}, [{}];", out(reg32) value, in(reg32) self.0 + 4 * half, options(nostack))
        };
        value
    }

    /// # Safety
    /// As for `store`, of half a word.
    #[inline(always)]
    pub unsafe fn store_half<const HALF: usize>(self, value: u32) {
        // SAFETY: the caller's promise.
        unsafe {
            asm!("st.local.u32 [{}+{}], {};", in(reg32) self.0, const 4 * HALF, in(reg32) value, options(nostack))
        };
    }

    /// # Safety
    /// As for `load`, and nothing else uses the word.
    #[inline(always)]
    pub unsafe fn store<const WORD: usize>(self, value: u64) {
        // SAFETY: the caller's promise.
        unsafe {
            asm!("st.local.u64 [{}+{}], {};", in(reg32) self.0, const 8 * WORD, in(reg64) value, options(nostack))
        };
    }
}

/// Switches off the calls of a module that is not attached. Returns whether this thread did so. The swap
/// fails if the host has written the switches meanwhile. It orders nothing.
#[inline(always)]
pub fn note_missed_call(handle: u64) -> bool {
    // SAFETY: swaps the handle's first word for another value that is safe to act on.
    let before = unsafe { compare_exchange(handle, gate::FRESH.into(), gate::MISSED.into()) };
    before == u64::from(gate::FRESH)
}

/// Gives CUDA's printf a format and its one string, unless a thread has used that `SLOT`, which is 0 or 1.
/// Returns whether it did. The slot holds the argument, so that the kernel needs no stack.
#[inline(always)]
pub fn print_through_cuda<const SLOT: u64>(format: *const u8, text: u64) -> bool {
    unsafe extern "C" {
        fn vprintf(format: *const u8, arguments: *const u8) -> i32;
    }
    let (slot, before): (u64, u64);
    // SAFETY: the slot is within the array above, and is written only once. Both texts are C strings.
    unsafe {
        asm!("cvta.global.u64 {}, GPRINT_SAID;", out(reg64) slot, options(nomem, nostack));
        let slot = slot + 8 * SLOT;
        asm!("atom.cas.b64 {}, [{}], 0, {};", out(reg64) before, in(reg64) slot, in(reg64) text, options(nostack));
        if before == 0 {
            vprintf(format, slot as *const u8);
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

/// Calls `write` with the lanes that are here together with the same key, or with no key this lane alone.
///
/// `write` runs none of the user's code. `ends_record` says that the thread's record is whole once
/// it returns. If that is false, the result is that of `write`: whether the record is to go on.
#[inline(always)]
pub fn write_together(
    key: Option<u64>,
    _ends_record: bool,
    write: impl Fn(u32) -> bool + Sync,
) -> bool {
    let mut group = lanes_below() + 1;
    if let Some(key) = key {
        // SAFETY: the mask is the lanes that are executing this very block.
        unsafe {
            asm!("activemask.b32 {0};", "match.any.sync.b64 {0}, {1}, {0};", out(reg32) group, in(reg64) key, options(nostack));
        }
    }
    write(group)
}

/// The lanes of the group that have the same key.
///
/// # Safety
/// The whole group calls it.
#[inline(always)]
pub unsafe fn split(group: u32, key: u32) -> u32 {
    let same;
    // SAFETY: the caller's promise.
    unsafe {
        asm!("match.any.sync.b32 {}, {}, {};", out(reg32) same, in(reg32) key, in(reg32) group, options(nostack))
    };
    same
}

/// The value of one of the group's lanes. For another lane it gives any value.
///
/// # Safety
/// The whole group calls it.
#[inline(always)]
unsafe fn shuffle(group: u32, value: u32, lane: u32) -> u32 {
    let moved;
    // SAFETY: the caller's promise.
    unsafe {
        asm!(
            "shfl.sync.idx.b32 {}, {}, {}, 31, {};",
            lateout(reg32) moved, in(reg32) value, in(reg32) lane, in(reg32) group, options(nostack)
        );
    }
    moved
}

/// # Safety
/// As for [`shuffle`].
#[inline(always)]
unsafe fn shuffle_word(group: u32, value: u64, lane: u32) -> u64 {
    // SAFETY: the caller's promise.
    let half = |half: u64| u64::from(unsafe { shuffle(group, half as u32, lane) });
    half(value) | half(value >> 32) << 32
}

/// The number of the lowest bit that is set, or 32.
#[inline(always)]
fn lowest_bit(bits: u32) -> u32 {
    opaque(!bits & bits.wrapping_sub(1)).count_ones()
}

/// The value of the group's lowest lane.
///
/// # Safety
/// The whole group calls it.
#[inline(always)]
pub unsafe fn broadcast(group: u32, value: u64) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { shuffle_word(group, value, lowest_bit(group)) }
}

/// In the group's lowest lane, the wrapping sum of its values. Other lanes get any value.
///
/// # Safety
/// The whole group calls it.
#[inline(always)]
pub unsafe fn sum(group: u32, mut value: u64) -> u64 {
    // A lane holds the sum of the group's lanes from itself up to `next`. Each step doubles their number.
    let mut next = lowest_bit(group & !lanes_below() << 1);
    let mut steps = group.count_ones() - 1;
    while steps != 0 {
        // SAFETY: the caller's promise.
        let (theirs, after) =
            unsafe { (shuffle_word(group, value, next), shuffle(group, next, next)) };
        if next < 32 {
            (value, next) = (value.wrapping_add(theirs), after);
        }
        steps = opaque(steps >> 1);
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
    /// A load that may be served from the multiprocessor's cache. It sees every write that was done before
    /// the launch began, and perhaps later ones.
    load_cached() = "ld.global.u64 {}, [{}];";

    /// A relaxed atomic addition in device memory. It gives the old value, as the next two do.
    fetch_add(value) = "atom.relaxed.sys.global.add.u64 {}, [{}], {};";
    /// A relaxed atomic or, in device memory.
    fetch_or(value) = "atom.relaxed.sys.global.or.b64 {}, [{}], {};";
    /// A relaxed compare-and-swap, in device memory.
    compare_exchange(expected, new) = "atom.relaxed.sys.global.cas.b64 {}, [{}], {}, {};";
}

/// # Safety
/// `address` is a generic one, of an aligned word that can be read.
#[inline(always)]
pub unsafe fn read_word(address: u64) -> u64 {
    let word;
    // SAFETY: the caller's promise.
    unsafe { asm!("ld.u64 {}, [{}];", out(reg64) word, in(reg64) address, options(nostack)) };
    word
}

/// # Safety
/// As for [`read_word`], of a byte.
#[inline(always)]
pub unsafe fn read_byte(address: u64) -> u32 {
    let byte;
    // SAFETY: the caller's promise.
    unsafe { asm!("ld.u8 {}, [{}];", out(reg32) byte, in(reg64) address, options(nostack)) };
    byte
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

/// Sleeps for about a microsecond, in a loop that waits for other threads.
#[inline(always)]
pub fn pause() {
    // SAFETY: touches no memory.
    unsafe { asm!("nanosleep.u32 1000;", options(nostack)) };
}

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
