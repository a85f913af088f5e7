//! The writer as a kernel's body. It is no whole kernel: `cargo xtask writer` takes the body out, and puts
//! the declarations of the named registers  around it.
#![cfg(target_os = "cuda")]
#![no_std]
#![feature(asm_experimental_arch, abi_ptx)]

use core::arch::asm;

use gprint_device::__private::{Stack, run_writer};

macro_rules! named {
    ($class:ident, $instruction:literal) => {{
        let value;
        asm!($instruction, out($class) value, options(nomem, nostack));
        value
    }};
}

/// # Safety
/// The named registers hold what the writer asks for.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn writer() {
    // SAFETY: the caller's promise.
    unsafe {
        let answer = run_writer(
            Stack::at(named!(reg64, "mov.b64 {}, own;")),
            named!(reg32, "mov.b32 {}, asked;"),
            named!(reg64, "mov.b64 {}, value;"),
            [
                named!(reg64, "mov.b64 {}, word0;"),
                named!(reg64, "mov.b64 {}, word1;"),
                named!(reg64, "mov.b64 {}, word2;"),
                named!(reg64, "mov.b64 {}, word3;"),
            ],
        );
        asm!("mov.b32 answer, {};", in(reg32) answer, options(nomem, nostack));
    }
}

gprint_device::panic_handler!(trap);
