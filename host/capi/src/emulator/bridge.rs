//! The emulator's `Machine` and `Block`, as C functions.
//!
//! The emulator never unwinds a C++ thread. It drops the thread's stack, so no frame here may own
//! anything while it waits.

use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::slice;

use gprint_device::__private::emulation::{
    self, Atomic, Block, Combine, Machine, SourceLine, WarpCall,
};
use gprint_device::__private::{ask_writer, report_panic_at};
use gprint_wire::call::{HELD_WORDS, answer};
use gprint_wire::ring::handle;

/// Calls `action` with this OS thread's machine, if it has one. A panic, which would be gprint's own
/// fault, ends the launch and not the process.
fn on_machine<R>(action: impl FnOnce(&dyn Machine) -> R) -> Option<R> {
    // The launch's error tells the caller not to trust what the kernel left.
    let outcome = catch_unwind(AssertUnwindSafe(|| emulation::with(action))).ok();
    outcome.unwrap_or_else(|| report_panic_at(file!(), line!(), 0, "the emulator itself failed"))
}

fn in_block<R>(action: impl FnOnce(&dyn Block) -> R) -> Option<R> {
    on_machine(|machine| machine.block().map(action)).flatten()
}

/// # Safety
/// `literal` is a C string that outlives the launch, after which the emulator keeps none.
unsafe fn text(literal: *const c_char) -> &'static str {
    // SAFETY: the caller's promise.
    let text = unsafe { CStr::from_ptr(literal) }.to_str();
    text.unwrap_or("(a name that is not UTF-8)")
}

/// # Safety
/// As for [`text`].
pub(super) unsafe fn source_line(file: *const c_char, line: u32) -> SourceLine {
    // SAFETY: the caller's promise.
    let (file, column) = (unsafe { text(file) }, 0);
    SourceLine { line, column, file }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_position(words: *mut u32) -> bool {
    let Some(at) = emulation::with(|machine| machine.position()) else {
        return false;
    };
    // SAFETY: the caller has room for these 14 words.
    unsafe {
        let indices = [at.thread, at.block, at.block_dim, at.grid_dim];
        words.cast::<[[u32; 3]; 4]>().write(indices);
        words
            .add(12)
            .cast::<[u32; 2]>()
            .write([at.lane, at.grid_id]);
    }
    true
}

#[unsafe(no_mangle)]
extern "C" fn gprint_detail_switches() -> u32 {
    on_machine(|machine| machine.handle(handle::GATE) as u32).unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn gprint_detail_now() -> u64 {
    on_machine(|machine| machine.now()).unwrap_or(0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_announce(place: u64, descriptor: *const c_void, bytes: usize) {
    // SAFETY: the caller passes a descriptor of this length.
    let descriptor = unsafe { slice::from_raw_parts(descriptor.cast(), bytes) };
    in_block(|block| block.announce_descriptor(place, descriptor));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_ask_writer(asked: u32, value: u64, words: *const u64) -> u32 {
    // SAFETY: the caller keeps to the writer's rules, and passes its words.
    on_machine(|_| unsafe { ask_writer(asked, value, words.cast::<[u64; HELD_WORDS]>().read()) })
        .unwrap_or(answer::NO)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_barrier(vote: bool, file: *const c_char, line: u32) -> u32 {
    // SAFETY: the caller passes a literal.
    let at = unsafe { source_line(file, line) };
    in_block(|block| block.barrier(vote, at)).unwrap_or(vote.into())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_warp(
    name: *const c_char,
    mask: u32,
    value: u64,
    combine: u32,
    file: *const c_char,
    line: u32,
) -> u64 {
    // SAFETY: the caller passes literals.
    let (name, at) = unsafe { (text(name), source_line(file, line)) };
    // The numbers are those of the header's `Combine`.
    let (combine, alone) = match combine {
        32 => (Combine::Equal, 1),
        33 => (Combine::Add, value),
        34 => (Combine::Min, value),
        35 => (Combine::Max, value),
        36 => (Combine::And, value),
        37 => (Combine::Or, value),
        38 => (Combine::Xor, value),
        lane => (Combine::Lane(lane), value),
    };
    let call = WarpCall {
        name,
        at,
        mask,
        value,
        combine,
    };
    in_block(|block| block.warp(call)).unwrap_or(alone)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_active_lanes(file: *const c_char, line: u32) -> u32 {
    // SAFETY: the caller passes a literal.
    let at = unsafe { source_line(file, line) };
    in_block(|block| block.active_lanes(at)).unwrap_or(1)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_give_way(is_idle: bool, file: *const c_char, line: u32) {
    // SAFETY: the caller passes a literal.
    let at = unsafe { source_line(file, line) };
    in_block(|block| block.give_way(is_idle, at));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_atomic(
    address: usize,
    len: usize,
    kind: u32,
    file: *const c_char,
    line: u32,
) {
    // SAFETY: the caller passes a literal.
    let at = unsafe { source_line(file, line) };
    // The numbers are those of the header's `Atomic`.
    let kind = [Atomic::Store, Atomic::Count, Atomic::Combine][kind as usize % 3];
    in_block(|block| block.atomic(address..address + len, kind, at));
}

#[unsafe(no_mangle)]
extern "C" fn gprint_detail_trap() {
    on_machine::<()>(|machine| machine.trap());
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_fail(message: *const c_char, file: *const c_char, line: u32) {
    // SAFETY: the caller passes a C string and a literal.
    let (message, file) = unsafe { (CStr::from_ptr(message), text(file)) };
    let message = message.to_bytes().utf8_chunks().next();
    let message = message.map_or("", |chunk| chunk.valid());
    on_machine::<()>(|_| report_panic_at(file, line, 0, message));
    gprint::process::warn(format_args!("{file}:{line}: {message}"));
}
