//! The image of every fake module.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use gprint_wire::descriptor::{MAGIC, PREAMBLE_BYTES, hash};

/// A cubin, as far as gprint reads one: the descriptors of all the log calls in this program.
pub fn image() -> &'static [u8] {
    static IMAGE: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let program = std::fs::read("/proc/self/exe").unwrap();
        let starts = std::iter::successors(find_magic(&program), |rest| find_magic(&rest[1..]));
        let descriptors: BTreeSet<&[u8]> = starts.filter_map(descriptor_at).collect();
        let parts = [b"\x7FELF".as_slice()].into_iter().chain(descriptors);
        parts.flatten().copied().collect()
    });
    &IMAGE
}

/// The bytes from the next magic on. C's search is quick in a debug build too.
fn find_magic(bytes: &[u8]) -> Option<&[u8]> {
    let (start, magic) = (bytes.as_ptr(), MAGIC);
    // SAFETY: each pointer comes with the length of its slice.
    let found = unsafe {
        libc::memmem(
            start.cast(),
            bytes.len(),
            magic.as_ptr().cast(),
            magic.len(),
        )
    };
    (!found.is_null()).then(|| &bytes[found.addr() - start.addr()..])
}

/// The descriptor that `bytes` starts with, if its hash holds.
fn descriptor_at(bytes: &[u8]) -> Option<&[u8]> {
    let len = u32::from_le_bytes(*bytes.get(..PREAMBLE_BYTES)?.last_chunk()?);
    let descriptor = bytes.get(..len as usize)?;
    let (hashed, id) = descriptor.split_last_chunk()?;
    // The search also finds this program's own copies of the magic, before any bytes at all.
    let is_sound = descriptor.len() <= gprint_wire::descriptor::MAX_BYTES
        && hash(hashed) == u64::from_le_bytes(*id);
    is_sound.then_some(descriptor)
}
