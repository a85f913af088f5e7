//! `arch` under cuda-oxide, which compiles the same code for the host and for the GPU. These functions
//! stand in front of the emulator's, and call those on a CPU. They are documented beside their PTX twins.
#![allow(clippy::missing_safety_doc)]

use core::mem::MaybeUninit;

use cuda_device::ptx::{__ptx_asm_out_1, __ptx_asm_out_2, __ptx_asm_out_8, OnCpu, OnlyGpu};
use gprint_wire::call::OWN_WORDS;

use gprint_wire::ring::{gate, handle};

use super::emulated;

/// The module's handle, and then its signature: cuda-oxide renames every static, so the host finds it by that.
static mut HANDLE: [u64; 4] = [gate::FRESH as u64, 0, 0, handle::SIGNATURE];
const _: () = assert!(handle::WORDS == 3 && handle::GATE == 0 && handle::CONTROL == 1);
/// The slots of [`print_through_cuda`].
static mut SAID: [u64; 2] = [0; 2];

/// On a CPU, what `action` gives. On a GPU, `None`: the compiler doesn't see `action`, which may use std.
#[inline(always)]
pub fn on_cpu<R>(action: impl FnOnce() -> R) -> Option<R> {
    struct Call;
    impl<F: FnOnce()> OnCpu<(*mut Option<F>,), u32> for Call {
        unsafe fn run((action,): (*mut Option<F>,)) -> u32 {
            // SAFETY: it points to the variable below.
            unsafe { &mut *action }
                .take()
                .map_or(0, |action| (action(), 0).1)
        }
    }
    let mut result = None;
    if cuda_device::blockDim_x() == 0 {
        let mut action = Some(|| result = Some(action()));
        // SAFETY: there is no PTX.
        let _: u32 =
            unsafe { __ptx_asm_out_1::<Call, _, _, _, _, _>(b"", b"=r,l", b"", &raw mut action) };
    }
    result
}

/// A C string, or as much of its end as fits, in an array: cuda-oxide compiles no constant of type `&str`.
pub const fn in_array(text: &str) -> [u8; 256] {
    let mut array = [0; 256];
    let (_, end) = text
        .as_bytes()
        .split_at(text.len().saturating_sub(array.len()));
    array.split_at_mut(end.len()).0.copy_from_slice(end);
    array
}

/// Runs PTX whose one operand and whose result have 64 bits. A CPU must not reach it.
macro_rules! ptx {
    ($template:literal, $operand:expr) => {
        __ptx_asm_out_1::<OnlyGpu, u64, u64, _, _, _>($template, b"=l,l,~{memory}", b"", $operand)
    };
}

/// The address of the handle in the global state space.
#[inline(always)]
fn handle_address() -> u64 {
    // SAFETY: touches no memory.
    unsafe {
        __ptx_asm_out_1::<OnlyGpu, u64, u64, _, _, _>(
            b"cvta.to.global.u64 $0, $1;",
            b"=l,l",
            b"",
            &raw mut HANDLE as u64,
        )
    }
}

#[inline(always)]
pub fn control_address() -> u64 {
    // SAFETY: reads the handle's second word.
    on_cpu(emulated::control_address)
        .unwrap_or_else(|| unsafe { ptx!(b"ld.u64 $0, [$1+8];", &raw mut HANDLE as u64) })
}

#[inline(always)]
pub fn switches() -> u32 {
    // SAFETY: reads the handle's first word. The host may change it, but every value is safe to act on.
    on_cpu(emulated::switches)
        .unwrap_or_else(|| unsafe { (&raw const HANDLE).cast::<u32>().read() })
}

#[inline(always)]
pub fn print_through_cuda<const SLOT: u64>(format: *const u8, text: u64) -> bool {
    on_cpu(|| emulated::print_through_cuda::<SLOT>(format, text)).unwrap_or_else(|| {
        let slot = &raw mut SAID as u64 + 8 * SLOT;
        // SAFETY: the slot is within the array, and is written only once.
        let before: u64 = unsafe {
            __ptx_asm_out_2::<OnlyGpu, _, _, _, _, _, _>(
                b"atom.cas.b64 $0, [$1], 0, $2;",
                b"=l,l,l,~{memory}",
                b"",
                slot,
                text,
            )
        };
        if before == 0 {
            cuda_device::debug::__gpu_vprintf(format, slot as *const u8);
        }
        before == 0
    })
}

#[inline(always)]
pub fn pause() {
    // SAFETY: touches no memory.
    on_cpu(emulated::pause).unwrap_or_else(|| _ = unsafe { ptx!(b"nanosleep.u32 1000;", 0) });
}

#[inline(always)]
pub fn trap() -> ! {
    on_cpu::<()>(|| emulated::trap());
    loop {
        // SAFETY: touches no memory.
        unsafe { ptx!(b"trap;", 0) };
    }
}

#[inline(always)]
pub fn stack_address(frame: *mut u64) -> u64 {
    // SAFETY: touches no memory. As it might, the compiler keeps the frame there.
    on_cpu(|| emulated::stack_address(frame))
        .unwrap_or_else(|| unsafe { ptx!(b"cvta.to.local.u64 $0, $1;", frame as u64) })
}

#[inline(always)]
pub unsafe fn ask(asked: u32, value: u64, halves: [u32; 8]) -> u32 {
    let [a, b, c, d, e, f, g, h] = halves;
    // SAFETY: the caller's promise.
    unsafe {
        on_cpu(|| emulated::ask(asked, value, halves))
            .unwrap_or_else(|| writer(asked, value, a, b, c, d, e, f, g, h))
    }
}

/// Stops in a GPU's debugger, or runs `on_cpus`, which stops in a CPU's.
#[inline(always)]
pub fn breakpoint(on_cpus: impl FnOnce()) {
    // SAFETY: touches no memory.
    on_cpu(on_cpus).unwrap_or_else(|| _ = unsafe { ptx!(b"brkpt; nanosleep.u32 0;", 0) });
}

/// The one copy of the writer in a module.
#[inline(never)]
#[rustfmt::skip]
#[allow(clippy::too_many_arguments, reason = "an array would go through memory")]
unsafe fn writer(
    asked: u32, value: u64,
    a: u32, b: u32, c: u32, d: u32, e: u32, f: u32, g: u32, h: u32,
) -> u32 {
    let word = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
    let mut own = MaybeUninit::<[u64; OWN_WORDS]>::uninit();
    // SAFETY: it is `crate::writer::run`, whose promises the caller makes.
    unsafe {
        // cuda-oxide drops `inline(never)`, but LLVM inlines no function that calls itself and then goes on.
        // Only ptxas sees that this one never does.
        if ptx!(b"mov.u64 $0, 0;", 0) != 0 {
            return ptx!(b"mov.u64 $0, $1;", writer(asked, value, a, b, c, d, e, f, g, h).into()) as u32;
        }
        __ptx_asm_out_8::<OnlyGpu, _, _, _, _, _, _, _, _, _, _, _, _>(
            WRITER, b"=r,r,l,l,l,l,l,l,l,~{memory}", b"",
            asked, value, word(a, b), word(c, d), word(e, f), word(g, h),
            stack_address(own.as_mut_ptr().cast()), handle_address(),
        )
    }
}

/// The writer's PTX, with its operands spelt as LLVM has them: `{1}` is `$1`, and `{{` is `{`.
const WRITER: &[u8; TEMPLATE.len()] = &{
    let (from, mut to, mut at) = (TEMPLATE.as_bytes(), [b' '; TEMPLATE.len()], 0);
    while at < from.len() {
        match from[at] {
            b'{' if from[at + 1] != b'{' => (to[at], to[at + 1], at) = (b'$', from[at + 1], at + 3),
            brace @ (b'{' | b'}') => (to[at], at) = (brace, at + 2),
            byte => (to[at], at) = (byte, at + 1),
        }
    }
    to
};
const TEMPLATE: &str = concat!(
    "{{ .reg .b64 handle; mov.u64 handle, {8};\n",
    include_str!("writer.ptx"),
    "}}"
);
