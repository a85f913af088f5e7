//! The memory that the program has from the emulated CUDA runtime.

use std::alloc::{self, Layout};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Mutex};

use gprint_decode::Counted;

use crate::util::lock;

/// How many unused bytes lie on each side of a checked program's buffer.
const MARGIN_BYTES: usize = 4096;
/// What device memory holds until it is written: NaN, as a float.
pub(super) const UNWRITTEN: u8 = 0xFF;

/// By their starts. No two overlap.
static BUFFERS: Mutex<BTreeMap<usize, Arc<Buffer>>> = Mutex::new(BTreeMap::new());

pub(super) struct Buffer {
    pub(super) bytes: Range<usize>,
    /// As in "that were allocated at main.cu:12".
    origin: String,
    /// A flag for each byte, if the host can write them only through the runtime. They guard no memory, so
    /// they are relaxed.
    pub(super) written: Option<Box<[AtomicU8]>>,
    /// Where its allocation starts, unless it is lent.
    allocation: Option<(usize, Layout)>,
}

impl Buffer {
    pub(super) fn name(&self) -> String {
        format!(
            "the {} {}",
            Counted(self.bytes.len() as u64, "byte"),
            self.origin
        )
    }

    fn flags(&self, start: usize, len: usize) -> Option<&[AtomicU8]> {
        self.written
            .as_deref()?
            .get(start.checked_sub(self.bytes.start)?..)?
            .get(..len)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some((start, layout)) = self.allocation {
            // SAFETY: `allocate` got it with this layout, and no launch has it any more.
            unsafe { alloc::dealloc(std::ptr::with_exposed_provenance_mut(start), layout) };
        }
    }
}

/// Lists it in place of any that it overlaps, which the program has freed in its own way.
fn list(buffer: Buffer) {
    let (mut all, Range { start, end }) = (lock(&BUFFERS), buffer.bytes.clone());
    while let Some((&stale, _)) =
        (all.range(..end).next_back()).filter(|last| last.1.bytes.end > start)
    {
        all.remove(&stale);
    }
    all.insert(start, Arc::new(buffer));
}

/// The buffer that has this address, or else has it in a margin.
pub(super) fn near(address: usize) -> Option<Arc<Buffer>> {
    let all = lock(&BUFFERS);
    let around = [
        all.range(..=address).next_back(),
        all.range(address..).next(),
    ];
    let distance = |bytes: &Range<usize>| match address < bytes.start {
        true => bytes.start - address,
        false => (address + 1).saturating_sub(bytes.end),
    };
    let nearest = around
        .into_iter()
        .flatten()
        .min_by_key(|near| distance(&near.1.bytes))?
        .1;
    let reach = if nearest.allocation.is_some() {
        MARGIN_BYTES
    } else {
        0
    };
    (distance(&nearest.bytes) <= reach).then(|| Arc::clone(nearest))
}

/// Allocates a buffer for the call at `place`, or gives null. Memory that is not the device's starts as zeros.
pub fn allocate(len: usize, is_device: bool, is_checked: bool, place: &str) -> *mut u8 {
    // Without margins, AddressSanitizer knows the exact size.
    let margin = if is_checked { MARGIN_BYTES } else { 0 };
    let Ok(layout) = Layout::from_size_align(len.saturating_add(2 * margin).max(1), 256) else {
        return std::ptr::null_mut();
    };
    // SAFETY: the size is not zero.
    let allocation = unsafe { alloc::alloc(layout) };
    if allocation.is_null() {
        return allocation;
    }
    // SAFETY: it has room for both margins and these bytes.
    let start = unsafe {
        allocation
            .add(margin)
            .write_bytes(if is_device { UNWRITTEN } else { 0 }, len);
        allocation.add(margin)
    };
    list(Buffer {
        bytes: start.addr()..start.addr() + len,
        origin: format!("that were allocated at {place}"),
        written: (is_device && is_checked).then(|| super::shadow::zeros(len)),
        allocation: Some((allocation.expose_provenance(), layout)),
    });
    start
}

/// Lets kernels use memory that the program owns. `origin` ends its name in reports.
pub fn lend(bytes: Range<usize>, origin: String) {
    if !near(bytes.start)
        .is_some_and(|buffer| buffer.allocation.is_some() && buffer.bytes.contains(&bytes.start))
    {
        list(Buffer {
            bytes,
            origin,
            written: None,
            allocation: None,
        });
    }
}

/// Frees the buffer that starts here, or ends its loan. False if there is none.
pub fn free(start: usize) -> bool {
    let buffer = lock(&BUFFERS).remove(&start);
    buffer.is_some()
}

/// Whether the address is in a buffer.
pub fn is_in_buffer(address: usize) -> bool {
    near(address).is_some_and(|buffer| buffer.bytes.contains(&address))
}

/// Notes a copy that the host is about to make, or with no source a fill. It fails with the name of a buffer
/// that is too small.
pub fn note_copy(to: usize, from: Option<usize>, len: usize) -> Result<(), String> {
    let [target, source] = [Some(to), from].map(|start| {
        let start = start.filter(|_| len > 0)?;
        near(start).filter(|buffer| buffer.allocation.is_some() && buffer.bytes.contains(&start))
    });
    for (buffer, start) in [(&target, to), (&source, from.unwrap_or(0))] {
        if let Some(buffer) = buffer
            .as_ref()
            .filter(|buffer| buffer.bytes.end - start < len)
        {
            return Err(format!(
                "{len} bytes from byte {} of {}",
                start - buffer.bytes.start,
                buffer.name()
            ));
        }
    }
    let copied = source.as_ref().and_then(|source| source.flags(from?, len));
    for (index, flag) in target
        .iter()
        .flat_map(|target| target.flags(to, len))
        .flatten()
        .enumerate()
    {
        flag.store(
            copied.map_or(1, |copied| copied[index].load(Ordering::Relaxed)),
            Ordering::Relaxed,
        );
    }
    Ok(())
}
