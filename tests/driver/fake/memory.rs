//! The memory that a GPU can address. A device address is a host address of this process.

use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering};

use memmap2::{MmapMut, MmapRaw, UncheckedAdvice};

use super::device::Handle;

/// New device memory starts with this many bytes of junk, so that a missing memset shows.
const JUNK_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// From `cuMemAlloc`.
    Device,
    /// Host pages, from `cuMemHostRegister`.
    Registered,
    /// A global variable of this module.
    Variable(Handle),
}

pub struct Allocation {
    pub context: Handle,
    pub kind: Kind,
    pub range: Range<u64>,
    /// `None` where the pages are the caller's.
    pages: Option<MmapRaw>,
}

#[derive(Default)]
pub struct Memory {
    live: Vec<Allocation>,
    /// Their pages stay mapped, so that no later allocation has their addresses by chance.
    released: Vec<Allocation>,
}

impl Memory {
    /// A module's variable is zeroed, and takes the place of an unloaded module's if there is one,
    /// as it may with a real driver.
    pub fn allocate(&mut self, context: Handle, kind: Kind, bytes: usize) -> u64 {
        let is_successor = |old: &Allocation| {
            matches!((old.kind, kind), (Kind::Variable(_), Kind::Variable(_)))
                && old.range.end - old.range.start == bytes as u64
        };
        let reused = self.released.iter().position(is_successor);
        let pages = reused
            .and_then(|index| self.released.remove(index).pages)
            .unwrap_or_else(|| MmapMut::map_anon(bytes).unwrap().into());
        let first = if kind == Kind::Device { 0xA5 } else { 0 };
        // SAFETY: the pages are at least this long, and nothing else uses them yet.
        unsafe { pages.as_mut_ptr().write_bytes(first, bytes.min(JUNK_BYTES)) };
        let start = pages.as_mut_ptr().expose_provenance() as u64;
        self.live.push(Allocation {
            context,
            kind,
            range: start..start + bytes as u64,
            pages: Some(pages),
        });
        start
    }

    pub fn register(&mut self, context: Handle, start: u64, bytes: usize) {
        self.live.push(Allocation {
            context,
            kind: Kind::Registered,
            range: start..start + bytes as u64,
            pages: None,
        });
    }

    /// Frees or unregisters the allocations that `picks`, and says how many they were.
    pub fn release(&mut self, mut picks: impl FnMut(&Allocation) -> bool) -> usize {
        let before = self.released.len();
        self.released
            .extend(self.live.extract_if(.., |live| picks(live)));
        self.released.len() - before
    }

    pub fn live(&self) -> &[Allocation] {
        &self.live
    }

    /// The live allocation that holds all of these bytes.
    pub fn find(&self, start: u64, bytes: usize) -> Option<&Allocation> {
        self.live
            .iter()
            .find(|live| live.range.contains(&start) && start + bytes as u64 <= live.range.end)
    }

    /// What `address` was part of, if that has been released and nothing live has its place.
    pub fn former_kind(&self, address: u64) -> Option<Kind> {
        let former = self
            .released
            .iter()
            .rfind(|old| old.range.contains(&address))?;
        self.find(address, 1).is_none().then_some(former.kind)
    }

    /// Whether `address` is in released memory, or starts device memory that begins with such an
    /// address among its settings, as a control block does.
    pub fn leads_to_released(&self, address: u64) -> bool {
        let mut settings = [0u64; 64];
        let bytes = size_of_val(&settings);
        if self
            .find(address, bytes)
            .is_some_and(|block| (block.kind, block.range.start) == (Kind::Device, address))
        {
            // SAFETY: the one range is live, and the other is a local.
            unsafe {
                copy(
                    settings.as_mut_ptr().expose_provenance() as u64,
                    address,
                    bytes,
                )
            };
        }
        let mut addresses = settings.into_iter().chain([address]);
        addresses.any(|address| self.former_kind(address).is_some())
    }

    /// Sets live bytes. No kernel is using them.
    pub fn fill(&self, start: u64, value: u8, bytes: usize) {
        let allocation = self
            .find(start, bytes)
            .expect("the caller has checked the range");
        // SAFETY: the bytes are live, and nothing else is using them.
        unsafe {
            match &allocation.pages {
                // The system zeroes pages that it takes back, and only once they are used again.
                Some(pages) if value == 0 && bytes == pages.len() => {
                    pages.unchecked_advise(UncheckedAdvice::DontNeed).unwrap();
                }
                _ => with_exposed_provenance_mut::<u8>(start as usize).write_bytes(value, bytes),
            }
        }
    }
}

/// Copies whole words where it can, as a GPU's copy engine does, since kernels may be using them.
/// Acquire and release keep one copy ordered before the next.
///
/// # Safety
/// Both ranges are mapped, and other threads touch them only atomically.
pub unsafe fn copy(to: u64, from: u64, bytes: usize) {
    macro_rules! copy_as {
        ($atomic:ty) => {{
            let mut offset = 0;
            while offset < bytes {
                // SAFETY: the caller's promise, and the addresses are aligned for this type.
                unsafe {
                    let value =
                        (*((from as usize + offset) as *const $atomic)).load(Ordering::Acquire);
                    (*((to as usize + offset) as *const $atomic)).store(value, Ordering::Release);
                }
                offset += size_of::<$atomic>();
            }
        }};
    }
    if (to | from | bytes as u64).is_multiple_of(8) {
        copy_as!(AtomicU64)
    } else {
        copy_as!(AtomicU8)
    }
}
