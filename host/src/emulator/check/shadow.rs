//! The checker's own memory beside the kernel's: what each address belongs to, and its latest accesses.

use std::alloc::{Layout, handle_alloc_error};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering};

use bytemuck::Zeroable;
use gprint_decode::Counted;
use memmap2::MmapMut;
use rustc_hash::FxHashMap;

use super::Check;
use super::buffers::{self, Buffer, UNWRITTEN};
use super::modules::{Segment, segment_at};
use crate::emulator::shared::SharedMemory;
use crate::util::lock;

const PAGE_BYTES: usize = 4096;
/// How many windows a block keeps at hand.
const WINDOWS: usize = 4096;

/// The stamps of up to four bytes: the latest plain write, and two other accesses since.
pub(super) type Cell = [AtomicU64; 3];

pub(super) fn zeros<T: Zeroable>(len: usize) -> Box<[T]> {
    bytemuck::zeroed_slice_box(len)
}

/// The cells of a page or of a shared array are as wide as its first access, so that threads with
/// neighbouring bytes have cells of their own.
fn log2_width_for(first_access: usize) -> u8 {
    first_access.trailing_zeros().min(2) as u8
}

/// The cells of all memory but shared arrays. They last as long as the launch.
#[derive(Default)]
pub(super) struct Pages {
    /// By a page's address: that of its cells, and their width.
    cells: FxHashMap<usize, (usize, u8)>,
    /// Each is twice as large as the last, and huge pages spare a large launch most of its faults.
    mappings: Vec<MmapMut>,
    /// The addresses in the last that have no cells yet.
    unused: Range<usize>,
}

impl Pages {
    fn cells_of(&mut self, page: usize, first_access: usize) -> (*const Cell, u8) {
        let (start, log2_width) = *self.cells.entry(page).or_insert_with(|| {
            let log2_width = log2_width_for(first_access);
            let layout = Layout::array::<Cell>(PAGE_BYTES >> log2_width).expect("it is small");
            if self.unused.len() < layout.size() {
                let len = 128 << 10 << self.mappings.len().min(10);
                let mut mapping =
                    MmapMut::map_anon(len).unwrap_or_else(|_| handle_alloc_error(layout));
                #[cfg(target_os = "linux")]
                let _ = mapping.advise(memmap2::Advice::HugePage);
                let start = mapping.as_mut_ptr().expose_provenance();
                self.unused = start..start + len;
                self.mappings.push(mapping);
            }
            self.unused.start += layout.size();
            (self.unused.start - layout.size(), log2_width)
        });
        (std::ptr::with_exposed_provenance(start), log2_width)
    }
}

/// Bytes that a kernel may use, and that are all alike. The pointers are valid while [`Shadow`] has it.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub(super) start: usize,
    pub(super) len: usize,
    /// The cell of the address `origin`, or null if accesses here need no check.
    cells: *const Cell,
    origin: usize,
    /// The flag of `start`, or null if it isn't known what has been written.
    written: *const AtomicU8,
    pub(super) log2_width: u8,
    /// What an unwritten byte holds.
    undefined: u8,
    pub(super) is_shared: bool,
}

impl Window {
    fn unchecked(bytes: Range<usize>) -> Self {
        let (cells, written) = (std::ptr::null(), std::ptr::null());
        Self {
            start: bytes.start,
            len: bytes.len(),
            cells,
            origin: 0,
            written,
            log2_width: 0,
            undefined: 0,
            is_shared: false,
        }
    }

    pub(super) fn is_checked(&self) -> bool {
        !self.cells.is_null()
    }

    /// The cell of this address, and the address's place in it.
    ///
    /// # Safety
    /// The window is checked, and has the address.
    #[inline]
    pub(super) unsafe fn cell(&self, address: usize) -> (&Cell, usize) {
        let offset = address - self.origin;
        // SAFETY: the caller's promise.
        (
            unsafe { &*self.cells.add(offset >> self.log2_width) },
            offset & ((1 << self.log2_width) - 1),
        )
    }

    /// # Safety
    /// The window has the address.
    #[inline]
    pub(super) unsafe fn may_be_unwritten(&self, address: usize) -> bool {
        // SAFETY: the caller's promise. Kernels' threads may be writing the byte, so it is read as an atomic.
        let byte = || unsafe { &*std::ptr::with_exposed_provenance::<AtomicU8>(address) };
        !self.written.is_null() && byte().load(Ordering::Relaxed) == self.undefined
    }

    /// Notes a write, and returns whether none of the bytes had been written. Code that is not checked
    /// may have, so they must also still be undefined.
    ///
    /// # Safety
    /// The window has the bytes.
    #[inline]
    pub(super) unsafe fn was_unwritten(&self, address: usize, len: usize, writes: bool) -> bool {
        if self.written.is_null() {
            return false;
        }
        // SAFETY: the caller's promise. Kernels' threads may be writing the bytes, so they are read as atomics.
        let (flags, bytes) = unsafe {
            let flags = std::slice::from_raw_parts(self.written.add(address - self.start), len);
            (
                flags,
                std::slice::from_raw_parts(
                    std::ptr::with_exposed_provenance::<AtomicU8>(address),
                    len,
                ),
            )
        };
        let all_are = |bytes: &[AtomicU8], value| {
            bytes
                .iter()
                .all(|byte| byte.load(Ordering::Relaxed) == value)
        };
        let was_unwritten = all_are(bytes, self.undefined) && all_are(flags, 0);
        if writes {
            flags
                .iter()
                .for_each(|flag| flag.store(1, Ordering::Relaxed));
        }
        was_unwritten
    }
}

/// What an address lies in, or close to.
pub(super) enum Region {
    Shared(Range<usize>, String),
    Buffer(Arc<Buffer>),
    /// Memory that is not the runtime's. Kernels may use it if it is static, or if the launch lets them.
    Other(Range<usize>),
    /// Memory in which there can be no race.
    Unshared(Range<usize>),
    Forbidden,
}

impl Region {
    /// As in "byte 8 of the 40 bytes of `tile`".
    pub(super) fn describe(&self, address: usize) -> String {
        let byte = |start: usize| address.wrapping_sub(start) as isize;
        match self {
            Self::Shared(bytes, name) => {
                format!(
                    "byte {} of the {} of {name}",
                    byte(bytes.start),
                    Counted(bytes.len() as u64, "shared byte")
                )
            }
            Self::Buffer(buffer) => {
                format!("byte {} of {}", byte(buffer.bytes.start), buffer.name())
            }
            _ => super::findings::variable_at(address)
                .unwrap_or_else(|| format!("the address {address:#x}")),
        }
    }
}

struct Array {
    cells: Box<[Cell]>,
    log2_width: u8,
    written: Box<[AtomicU8]>,
}

/// One block's way to the cells.
pub(super) struct Shadow {
    check: Arc<Check>,
    undefined: u8,
    windows: Box<[Window; WINDOWS]>,
    /// The cells and flags of the shared arrays that the block has used, by their starts.
    arrays: FxHashMap<usize, Array>,
    /// The windows that may be on those.
    on_arrays: Vec<usize>,
    /// Those that windows are on, by their starts.
    buffers: FxHashMap<usize, Vec<Arc<Buffer>>>,
}

#[inline]
fn slot(address: usize) -> usize {
    // Rows of a matrix are often a power of two of pages apart.
    let page = address / PAGE_BYTES;
    (page ^ (page / WINDOWS)) % WINDOWS
}

impl Shadow {
    pub(super) fn new(check: Arc<Check>, undefined: u8) -> Self {
        let windows = vec![Window::unchecked(0..0); WINDOWS].into_boxed_slice();
        Self {
            check,
            undefined,
            windows: windows
                .try_into()
                .unwrap_or_else(|_| unreachable!("it has that length")),
            arrays: FxHashMap::default(),
            on_arrays: Vec::new(),
            buffers: FxHashMap::default(),
        }
    }

    pub(super) fn begin_block(&mut self) {
        self.on_arrays
            .drain(..)
            .for_each(|slot| self.windows[slot].len = 0);
        self.arrays.clear();
    }

    /// The window at hand that may have this address.
    #[inline]
    pub(super) fn at_hand(&self, address: usize) -> &Window {
        &self.windows[slot(address)]
    }

    /// `len` is that of an access there.
    pub(super) fn region(&self, address: usize, len: usize, shared: &SharedMemory) -> Region {
        let host = self.check.host.as_ref();
        if let Some(host) = host.filter(|host| host.parameters.contains(&address)) {
            return Region::Unshared(host.parameters.clone());
        } else if let Some((bytes, name)) = shared.array_near(address, false) {
            return Region::Shared(bytes, name);
        } else if let Some(buffer) = buffers::near(address) {
            return Region::Buffer(buffer);
        }
        match (segment_at(address), host) {
            // The host has no pointer to a static variable of the device's, but from `cudaGetSymbolAddress`.
            (_, Some(host)) if host.pointers.contains(&address) => Region::Forbidden,
            // A variable of a class has a byte that says whether it has been constructed.
            (Some((Segment::ThreadLocal, _)), Some(_)) if len != 1 => {
                let nearest = shared.array_near(address, true);
                nearest.map_or(Region::Forbidden, |(bytes, name)| {
                    Region::Shared(bytes, name)
                })
            }
            (Some((Segment::ThreadLocal, _)), _) => Region::Unshared(address..address + 1),
            (Some((Segment::Unshared, bytes)), _) => Region::Unshared(bytes),
            (Some((Segment::Static, bytes)), _) => Region::Other(bytes),
            (None, None) => Region::Other(PAGE_BYTES..usize::MAX),
            (None, Some(_)) => Region::Forbidden,
        }
    }

    /// The window that has the address, for an access of `len` bytes. It fails with what the kernel has missed.
    pub(super) fn open(
        &mut self,
        address: usize,
        len: usize,
        shared: &SharedMemory,
    ) -> Result<Window, Region> {
        let (region, page) = (
            self.region(address, len, shared),
            address / PAGE_BYTES * PAGE_BYTES,
        );
        let on_page = |bytes: &Range<usize>| {
            let (cells, log2_width) = lock(&self.check.pages).cells_of(page, len);
            Window {
                cells,
                origin: page,
                log2_width,
                ..Window::unchecked(bytes.start.max(page)..bytes.end.min(page + PAGE_BYTES))
            }
        };
        let window = match region {
            Region::Unshared(bytes) => Window::unchecked(bytes),
            Region::Other(bytes) if bytes.contains(&address) => {
                // No window may hide a pointer of the host's.
                let pointers = self.check.host.iter().flat_map(|host| &host.pointers);
                let (below, above): (Vec<usize>, _) =
                    pointers.partition(|&&pointer| pointer < address);
                let start = below
                    .into_iter()
                    .fold(bytes.start, |start, pointer| start.max(pointer + 1));
                on_page(&(start..above.into_iter().fold(bytes.end, usize::min)))
            }
            Region::Buffer(buffer) if buffer.bytes.contains(&address) => {
                let window = on_page(&buffer.bytes);
                let flags = buffer
                    .written
                    .as_deref()
                    .map(|flags| &flags[window.start - buffer.bytes.start..]);
                let written = flags.map_or(std::ptr::null(), <[_]>::as_ptr);
                let kept = self.buffers.entry(buffer.bytes.start).or_default();
                if !written.is_null() && !kept.iter().any(|kept| Arc::ptr_eq(kept, &buffer)) {
                    kept.push(buffer);
                }
                Window {
                    written,
                    undefined: UNWRITTEN,
                    ..window
                }
            }
            Region::Shared(bytes, _) if bytes.contains(&address) => {
                let array = self.arrays.entry(bytes.start).or_insert_with(|| {
                    let log2_width = log2_width_for(len);
                    Array {
                        cells: zeros(bytes.len().div_ceil(1 << log2_width)),
                        log2_width,
                        written: zeros(bytes.len()),
                    }
                });
                self.on_arrays.push(slot(address));
                Window {
                    cells: array.cells.as_ptr(),
                    origin: bytes.start,
                    written: array.written.as_ptr(),
                    log2_width: array.log2_width,
                    undefined: self.undefined,
                    is_shared: true,
                    ..Window::unchecked(bytes)
                }
            }
            missed => return Err(missed),
        };
        self.windows[slot(address)] = window;
        Ok(window)
    }

    /// Forgets the accesses to memory that a kernel has just allocated.
    pub(super) fn renew(&mut self, bytes: Range<usize>) {
        if self.check.host.is_some() {
            buffers::lend(bytes.clone(), "that a kernel allocated".into());
        }
        let pages = lock(&self.check.pages);
        for page in (bytes.start / PAGE_BYTES * PAGE_BYTES..bytes.end).step_by(PAGE_BYTES) {
            self.windows[slot(page)].len = 0;
            if let Some(&(start, log2_width)) = pages.cells.get(&page) {
                let start = std::ptr::with_exposed_provenance::<Cell>(start);
                // SAFETY: a page has this many.
                let cells = unsafe { std::slice::from_raw_parts(start, PAGE_BYTES >> log2_width) };
                let end = (bytes.end - page).min(PAGE_BYTES).div_ceil(1 << log2_width);
                let stamps =
                    cells[bytes.start.saturating_sub(page) >> log2_width..end].as_flattened();
                stamps
                    .iter()
                    .for_each(|stamp| stamp.store(0, Ordering::Relaxed));
            }
        }
    }
}
