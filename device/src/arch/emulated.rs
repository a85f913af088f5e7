//! `arch` on a CPU. The functions are documented beside their PTX twins.
#![allow(clippy::missing_safety_doc)]

use core::sync::atomic::{self, AtomicU64, Ordering};

use gprint_wire::descriptor::Place;

use super::emulation::{Machine, with};

#[inline]
#[track_caller]
pub(super) fn on_machine<R>(action: impl FnOnce(&dyn Machine) -> R) -> R {
    with(action).expect("this is kernel code; on a CPU, call it through `gprint::emulator::capture` or `Logger::emulate`")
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

/// An emulated kernel is always attached.
pub fn note_missed_call() -> bool {
    false
}

pub fn print_through_cuda<const SLOT: u64>(_format: &core::ffi::CStr, _text: u64) -> bool {
    true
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

pub fn write_together(key: u64, ends_record: bool, write: impl Fn(u32) -> bool + Sync) -> bool {
    on_machine(|machine| machine.write_batch(key, ends_record, &write))
}

pub unsafe fn split(group: u32, key: u64) -> u32 {
    on_machine(|machine| machine.split(group, key))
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

pub use super::branch_to as call_if;

pub fn keep_in_memory<T>(_value: *mut T) {}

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

pub fn announce_site(id: u64, descriptor: &'static [u8]) {
    on_machine(|machine| machine.announce_site(id, descriptor));
}
