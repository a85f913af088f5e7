//! `arch` on a CPU. The functions are documented beside their PTX twins.
#![allow(clippy::missing_safety_doc)]

use core::sync::atomic::{self, AtomicU64, Ordering};

use gprint_wire::call::{HELD_WORDS, OWN_WORDS};
use gprint_wire::descriptor::Place;

use super::emulation::{Machine, with};
use crate::unattached::Position;

#[inline]
#[track_caller]
pub(super) fn on_machine<R>(action: impl FnOnce(&dyn Machine) -> R) -> R {
    with(action).expect("this is kernel code; on a CPU, call it through `gprint::emulator::capture` or `Logger::emulate`")
}

/// What `action` gives. Under cuda-oxide, code that needs a CPU must be reached through this.
#[cfg(not(feature = "cuda-oxide"))]
#[inline(always)]
pub fn on_cpu<R>(action: impl FnOnce() -> R) -> Option<R> {
    Some(action())
}

/// Outside the emulator the handle is all zeros.
#[inline]
fn handle_word(index: usize) -> u64 {
    with(|machine| machine.handle(index)).unwrap_or(0)
}

pub fn control_address() -> u64 {
    handle_word(gprint_wire::ring::handle::CONTROL)
}

pub fn switches() -> u32 {
    handle_word(gprint_wire::ring::handle::GATE) as u32
}

pub use {control_address as writers_control, switches as writers_switches};

pub fn writers_handle() -> u64 {
    0
}

pub fn print_through_cuda<const SLOT: u64>(_format: *const u8, _text: u64) -> bool {
    true
}

/// An emulated kernel is always attached.
pub fn note_missed_call(_handle: u64) -> bool {
    false
}

#[derive(Clone, Copy)]
pub struct Stack(u64);

impl Stack {
    pub fn at(address: u64) -> Self {
        Self(address)
    }

    pub fn skip(self, words: u32) -> Self {
        Self(super::word_at(self.0, words as usize))
    }

    pub unsafe fn load<const WORD: usize>(self) -> u64 {
        // SAFETY: the caller's promise. The writer sets each word before it reads it.
        unsafe { read_word(super::word_at(self.0, WORD)) }
    }

    pub unsafe fn load_half(self, half: u32) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { (self.0 as *const u32).add(half as usize).read() }
    }

    pub unsafe fn store_half<const HALF: usize>(self, value: u32) {
        // SAFETY: the caller's promise.
        unsafe { (self.0 as *mut u32).add(HALF).write(value) };
    }

    pub unsafe fn store<const WORD: usize>(self, value: u64) {
        // SAFETY: the caller's promise.
        unsafe { (super::word_at(self.0, WORD) as *mut u64).write(value) };
    }
}

pub fn stack_address(frame: *mut u64) -> u64 {
    frame as u64
}

/// The host's one copy of the writer.
#[inline(never)]
pub unsafe fn ask_writer(asked: u32, value: u64, words: [u64; HELD_WORDS]) -> u32 {
    let mut own = [0; OWN_WORDS];
    // SAFETY: the caller's promise, and that is the writer's own room.
    unsafe { crate::writer::run(Stack(stack_address(own.as_mut_ptr())), asked, value, words) }
}

pub unsafe fn ask(asked: u32, value: u64, halves: [u32; 8]) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { ask_writer(asked, value, bytemuck::cast(halves)) }
}

pub unsafe fn ask_if(condition: u32, asked: u32, value: u64, position: Position, halves: [u32; 8]) {
    if condition != 0 {
        // SAFETY: the caller's promise.
        position.heed(unsafe { super::ask(asked, value, halves) });
    }
}

pub unsafe fn read_word(address: u64) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { (address as *const u64).read() }
}

pub unsafe fn read_byte(address: u64) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { (address as *const u8).read() }.into()
}

pub fn thread_index() -> [u32; 3] {
    on_machine(|machine| machine.position().thread)
}

pub fn block_index() -> [u32; 3] {
    on_machine(|machine| machine.position().block)
}

pub fn block_dim() -> [u32; 3] {
    on_machine(|machine| machine.position().block_dim)
}

pub fn lanes_below() -> u32 {
    on_machine(|machine| (1 << machine.position().lane) - 1)
}

pub fn grid_id() -> u32 {
    on_machine(|machine| machine.position().grid_id)
}

pub fn now() -> u64 {
    on_machine(|machine| machine.now())
}

pub fn write_together(
    key: Option<u64>,
    ends_record: bool,
    write: impl Fn(u32) -> bool + Sync,
) -> bool {
    match key {
        Some(key) => on_machine(|machine| machine.write_batch(key, ends_record, &write)),
        None => write(lanes_below() + 1),
    }
}

pub unsafe fn split(group: u32, key: u32) -> u32 {
    on_machine(|machine| machine.split(group, key.into()))
}

pub unsafe fn broadcast(group: u32, value: u64) -> u64 {
    let is_lowest = group & lanes_below() == 0;
    on_machine(|machine| machine.sum(group, if is_lowest { value } else { 0 }))
}

pub unsafe fn sum(group: u32, value: u64) -> u64 {
    let total = on_machine(|machine| machine.sum(group, value));
    // As on a GPU, where only the lowest lane can count on it.
    if group & lanes_below() == 0 {
        total
    } else {
        value
    }
}

pub unsafe fn join(group: u32) {
    on_machine(|machine| machine.sum(group, 0));
}

pub fn fence() {
    atomic::fence(Ordering::SeqCst);
}

unsafe fn word<'a>(address: u64) -> &'a AtomicU64 {
    // SAFETY: the caller promises a live word, and the host too only touches it atomically.
    unsafe { AtomicU64::from_ptr(core::ptr::with_exposed_provenance_mut(address as usize)) }
}

/// Every load is an acquire, which pairs with `store` and with the host's release of the tail.
pub unsafe fn load(address: u64) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { word(address) }.load(Ordering::Acquire)
}

pub use {load as load_acquire, load as load_cached};

pub unsafe fn store(address: u64, value: u64) {
    // SAFETY: the caller's promise.
    unsafe { word(address) }.store(value, Ordering::Release);
}

pub unsafe fn store_pair(address: u64, [first, second]: [u64; 2]) {
    // SAFETY: the caller's promise.
    unsafe {
        store(address, first);
        store(address + 8, second);
    }
}

pub unsafe fn fetch_add(address: u64, value: u64) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { word(address) }.fetch_add(value, Ordering::Relaxed)
}

pub unsafe fn fetch_or(address: u64, value: u64) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { word(address) }.fetch_or(value, Ordering::Relaxed)
}

pub unsafe fn compare_exchange(address: u64, expected: u64, new: u64) -> u64 {
    // SAFETY: the caller's promise.
    let word = unsafe { word(address) };
    let (Ok(old) | Err(old)) =
        word.compare_exchange(expected, new, Ordering::Relaxed, Ordering::Relaxed);
    old
}

pub fn opaque(value: u32) -> u32 {
    value
}

pub fn opaque_word(value: u64) -> u64 {
    value
}

pub fn pause() {
    on_machine(|machine| machine.pause());
}

#[track_caller]
pub fn trap() -> ! {
    on_machine(|machine| machine.trap())
}

#[cfg(target_arch = "x86_64")]
#[doc(hidden)]
#[macro_export]
macro_rules! __breakpoint {
    () => {
        // SAFETY: raises the signal that a debugger catches, and touches nothing.
        unsafe { ::core::arch::asm!("int3", "nop", options(nostack)) }
    };
}

#[cfg(target_arch = "aarch64")]
#[doc(hidden)]
#[macro_export]
macro_rules! __breakpoint {
    () => {
        // SAFETY: raises the signal that a debugger catches, and touches nothing.
        unsafe { ::core::arch::asm!("brk #0xF000", options(nostack)) }
    };
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
#[doc(hidden)]
#[macro_export]
macro_rules! __breakpoint {
    () => {};
}

pub fn announce_place(id: u64, place: &'static Place) {
    on_machine(|machine| machine.announce_place(id, place));
}
