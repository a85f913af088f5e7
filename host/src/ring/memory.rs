//! Memory that the host shares with a device, real or emulated.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use memmap2::{MmapMut, MmapRaw};

use crate::model::{Error, Memory};

/// Zeroed words that this process owns, so they stay readable whatever becomes of a CUDA context.
pub(crate) struct HostWords(MmapRaw);

impl HostWords {
    pub(crate) fn new(words: usize) -> Result<Self, Error> {
        let map = MmapMut::map_anon(words * 8)
            .map_err(Error::system("allocate a ring; lower GPRINT_RING"))?;
        Ok(Self(map.into()))
    }

    /// Asks for huge pages, which are faster to pin and to read. The system may refuse.
    pub(crate) fn prefer_huge_pages(&self) {
        #[cfg(target_os = "linux")]
        let _ = self.0.advise(memmap2::Advice::HugePage);
    }

    pub(crate) fn address(&self) -> u64 {
        self.0.as_mut_ptr().expose_provenance() as u64
    }
}

impl std::ops::Deref for HostWords {
    type Target = [AtomicU64];

    fn deref(&self) -> &[AtomicU64] {
        // SAFETY: the mapping is page-aligned, initialised, lives as long as `self`, and is only
        // ever seen as atomics.
        unsafe { std::slice::from_raw_parts(self.0.as_mut_ptr().cast(), self.0.len() / 8) }
    }
}

/// Whatever frees the device's side of an allocation when it is dropped.
pub(crate) type Allocation = Arc<dyn Any + Send + Sync>;

/// The memory of a GPU's context, or of the emulator. Copies don't wait for running kernels, and are
/// done on return.
pub(crate) trait Device: Send + Sync {
    /// Maps `host`, or allocates as many zeroed words on the device, and gives their address there.
    ///
    /// # Safety
    /// `host` outlives the allocation.
    unsafe fn allocate(&self, host: &HostWords, memory: Memory)
    -> Result<(u64, Allocation), Error>;

    /// # Safety
    /// `address` starts `out.len()` words of one of this device's regions.
    unsafe fn read(&self, address: u64, out: &[AtomicU64]) -> Result<(), Error>;

    /// # Safety
    /// `address` starts `words.len()` words of one of this device's regions.
    unsafe fn write(&self, address: u64, words: &[u64]) -> Result<(), Error>;
}

/// Zeroed words that a device can address.
pub(crate) struct Region {
    /// Frees the device's side. It is the first field, so that it is dropped before the pages that it
    /// may pin.
    allocation: Allocation,
    /// Where the device sees the words.
    address: u64,
    /// The words themselves if they are mapped, and else a buffer to copy them to.
    host: Arc<HostWords>,
    pub(super) device: Arc<dyn Device>,
}

impl Region {
    pub(crate) fn new(
        device: &Arc<dyn Device>,
        words: usize,
        memory: Memory,
    ) -> Result<Self, Error> {
        let host = Arc::new(HostWords::new(words)?);
        // SAFETY: the fields' order drops the allocation first. `keep` is only for device memory.
        let (address, allocation) = unsafe { device.allocate(&host, memory) }?;
        let device = Arc::clone(device);
        Ok(Self {
            allocation,
            address,
            host,
            device,
        })
    }

    pub(crate) fn host(&self) -> &Arc<HostWords> {
        &self.host
    }

    pub(crate) fn address_of(&self, index: usize) -> u64 {
        self.address + index as u64 * 8
    }

    /// Keeps device memory allocated for as long as the result lives.
    pub(crate) fn keep(&self) -> Allocation {
        Arc::clone(&self.allocation)
    }

    /// Brings these words of the host's copy up to date.
    pub(super) fn fetch(&self, start: usize, len: usize) -> Result<&[AtomicU64], Error> {
        let copy = &self.host[start..][..len];
        if len == 0 {
            return Ok(copy);
        }
        // SAFETY: the region is as long as its copy, which the slicing has checked.
        unsafe { self.device.read(self.address_of(start), copy) }.map(|()| copy)
    }

    pub(super) fn word(&self, index: usize) -> Result<u64, Error> {
        assert!(index < self.host.len());
        let word = [AtomicU64::new(0)];
        // SAFETY: the index has been checked.
        unsafe { self.device.read(self.address_of(index), &word) }?;
        Ok(word[0].load(Ordering::Relaxed))
    }

    pub(crate) fn write(&self, start: usize, words: &[u64]) -> Result<(), Error> {
        assert!(start + words.len() <= self.host.len());
        // SAFETY: the range has been checked.
        unsafe { self.device.write(self.address_of(start), words) }
    }
}
