//! Writes and hashes a descriptor's bytes, at compile time.

use crate::batch::ID_MASK;

/// The longest descriptor.
pub const MAX_BYTES: usize = 1 << 16;

const HASH_SEED: u64 = 0xCBF2_9CE4_8422_2325;

const fn hash_step(state: u64, byte: u8) -> u64 {
    (state ^ byte as u64).wrapping_mul(0x100_0000_01B3)
}

pub(crate) const fn hash_finish(state: u64) -> u64 {
    let id = (state ^ state >> 32) & ID_MASK;
    if id == 0 { 1 } else { id }
}

/// 64-bit FNV-1a, xored with its own high half and cut to 48 bits; 1 in place of 0.
pub fn hash(bytes: &[u8]) -> u64 {
    hash_finish(
        bytes
            .iter()
            .fold(HASH_SEED, |state, &byte| hash_step(state, byte)),
    )
}

/// Writes a descriptor's bytes. It counts and hashes all of them, and stores those that fit `out`.
pub(crate) struct Writer<'a> {
    out: &'a mut [u8],
    pub(crate) len: usize,
    pub(crate) state: u64,
}

impl<'a> Writer<'a> {
    pub(crate) const fn new(out: &'a mut [u8]) -> Self {
        Self {
            out,
            len: 0,
            state: HASH_SEED,
        }
    }

    pub(crate) const fn byte(&mut self, byte: u8) {
        assert!(
            self.len < MAX_BYTES - 8,
            "gprint: this call's format and type names exceed 64 KiB; split it into several calls"
        );
        if self.len < self.out.len() {
            self.out[self.len] = byte;
        }
        self.len += 1;
        self.state = hash_step(self.state, byte);
    }

    pub(crate) const fn bytes(&mut self, mut bytes: &[u8]) {
        while let [first, rest @ ..] = bytes {
            self.byte(*first);
            bytes = rest;
        }
    }

    pub(crate) const fn count(&mut self, count: usize) {
        self.bytes(&(count as u16).to_le_bytes());
    }

    pub(crate) const fn text(&mut self, text: &str) {
        self.count(text.len());
        self.bytes(text.as_bytes());
    }
}
