//! A block's shared arrays, and the accesses that miss them.
//!
//! Each array has pages of its own, between two guards that no access passes unseen. It can touch
//! only one guard. The rest of its pages, the margin, holds a pattern that shows writes.

use std::alloc::Layout;
use std::backtrace::Backtrace;
use std::ops::Range;
use std::path::Path;
use std::{fmt, io, slice};

use gprint_device::__private::emulation::{self, SourceLine};
use memmap2::MmapMut;

use super::signals;

/// The low bytes of each word of a margin, which no kernel is likely to store. Its top byte is the
/// undefined one, so by default it too is NaN as a float.
const PATTERN: u32 = 0x00FD_5AA5;
/// How much of each margin is checked whenever a thread stops running.
const NEAR_BYTES: usize = 64;
/// Only address space: several times a GPU's shared memory.
const GUARD_BYTES: usize = 1 << 20;

/// What a block finds in its arrays and their margins.
struct Fill {
    array: u8,
    /// One word, repeated for a comparison that may start within it.
    margin: [[u8; 4]; NEAR_BYTES / 4 + 1],
}

/// Which array a kernel asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Key {
    Declared(u64),
    Dynamic,
}

struct Array {
    key: Key,
    layout: Layout,
    at: SourceLine,
    /// The start of `_mapping`. The ranges are offsets from it.
    base: *mut u8,
    /// All but the guards.
    pages: Range<usize>,
    /// `None` until the block first asks for it.
    placed: Option<Range<usize>>,
    _mapping: MmapMut,
}

impl Array {
    fn new(key: Key, layout: Layout, at: SourceLine) -> io::Result<Self> {
        let page = signals::page_bytes();
        let bytes = (layout.size() + layout.align().saturating_sub(page)).next_multiple_of(page);
        let mut mapping = MmapMut::map_anon(bytes + 2 * GUARD_BYTES)?;
        let array = Self {
            key,
            layout,
            at,
            base: mapping.as_mut_ptr(),
            pages: GUARD_BYTES..GUARD_BYTES + bytes,
            placed: None,
            _mapping: mapping,
        };
        array.set_guards(true).map(|()| array)
    }

    fn set_guards(&self, are_on: bool) -> io::Result<()> {
        [0, self.pages.end].into_iter().try_for_each(|start| {
            // SAFETY: both guards are whole pages of the mapping.
            unsafe { signals::guard(self.base.add(start), GUARD_BYTES, are_on) }
        })
    }

    /// Gives a new block its array, against one guard or the other.
    fn place(&mut self, guards_start: bool, fill: &Fill) -> usize {
        let (base, size, align) = (self.base.addr(), self.layout.size(), self.layout.align());
        let start = if guards_start {
            (base + self.pages.start).next_multiple_of(align) - base
        } else {
            (base + self.pages.end - size) / align * align - base
        };
        // SAFETY: the pages are aligned and whole, and no thread has a pointer into them yet.
        unsafe {
            let words = self.base.add(self.pages.start).cast::<[u8; 4]>();
            slice::from_raw_parts_mut(words, self.pages.len() / 4).fill(fill.margin[0]);
            self.base.add(start).write_bytes(fill.array, size);
        }
        self.placed = Some(start..start + size);
        start
    }

    /// The first byte that has changed, in the margins' `reach` bytes next to the array.
    fn written_margin(&self, reach: usize, fill: &Fill) -> Option<usize> {
        let placed = self.placed.as_ref()?;
        let before = placed.start.saturating_sub(reach).max(self.pages.start)..placed.start;
        let after = placed.end..placed.end.saturating_add(reach).min(self.pages.end);
        [after, before].into_iter().find_map(|margin| {
            // SAFETY: the margin is within the pages, and none of the block's threads is running.
            let bytes = unsafe { slice::from_raw_parts(self.base.add(margin.start), margin.len()) };
            let expected = &fill.margin.as_flattened()[margin.start % 4..];
            let is_intact = |part: &[u8]| *part == expected[..part.len()];
            if bytes.chunks(NEAR_BYTES).all(is_intact) {
                return None;
            }
            let mut changed = margin.zip(bytes);
            changed
                .find_map(|(offset, &byte)| (byte != fill.margin[0][offset % 4]).then_some(offset))
        })
    }

    fn overrun(&self, offset: usize, access: Option<Backtrace>) -> Overrun {
        let start = self.placed.as_ref().unwrap_or(&self.pages).start;
        Overrun {
            key: self.key,
            at: self.at,
            size: self.layout.size(),
            byte: offset as isize - start as isize,
            access,
        }
    }
}

/// An access outside an array. It displays as what a thread did.
pub(super) struct Overrun {
    key: Key,
    at: SourceLine,
    size: usize,
    /// From the array's start.
    byte: isize,
    /// Only a guard sees the access itself.
    access: Option<Backtrace>,
}

impl fmt::Display for Overrun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (byte, size, at) = (self.byte, self.size, self.at);
        let verb = match self.access {
            Some(_) => "read or wrote",
            None => "wrote",
        };
        let side = match byte {
            ..0 => "before the start",
            _ => "past the end",
        };
        write!(f, "{verb} {side} of shared memory")?;
        if let Some(line) = self.access.as_ref().and_then(kernel_line) {
            write!(f, " at {line}")?;
        }
        match self.key {
            Key::Declared(_) => write!(f, ": byte {byte} of the {size} that are declared at {at}"),
            Key::Dynamic => write!(
                f,
                ": byte {byte} of the {size} that `dynamic_shared_mem` gave at {at}. `Logger::emulate_shared` sets their number"
            ),
        }
    }
}

/// The innermost line of Rust that is neither std's nor gprint's. It needs debug information.
fn kernel_line(backtrace: &Backtrace) -> Option<String> {
    let source_folder = |file| Path::new(file).ancestors().nth(2)?.to_str();
    let foreign = [
        "/library/",
        "/corosensei",
        source_folder(file!())?,
        source_folder(emulation::FILE)?,
    ];
    // Each frame is a line with its function, and then one with its place if that is known.
    let text = backtrace.to_string();
    let mut lines = text.lines().map(str::trim).peekable();
    while let Some(function) = lines.next() {
        match lines.next_if(|line| line.starts_with("at ")) {
            Some(place)
                if place.contains(".rs:") && !foreign.iter().any(|part| place.contains(part)) =>
            {
                return Some(place["at ".len()..].trim_start_matches("./").to_owned());
            }
            // This may be the kernel's own frame, and its caller's line would mislead.
            None if function.contains("::") && !function.contains("gprint") => return None,
            _ => {}
        }
    }
    None
}

/// The arrays of one block at a time.
pub(super) struct SharedMemory {
    fill: Fill,
    arrays: Vec<Array>,
    guards_starts: bool,
    /// The first access that a guard caught.
    caught: Option<Overrun>,
}

impl SharedMemory {
    pub(super) fn new(undefined: u8) -> Self {
        let word = (u32::from(undefined) << 24 | PATTERN).to_ne_bytes();
        Self {
            fill: Fill {
                array: undefined,
                margin: [word; NEAR_BYTES / 4 + 1],
            },
            arrays: Vec::new(),
            guards_starts: false,
            caught: None,
        }
    }

    /// The block's arrays will touch the guard at their starts, or else the one at their ends.
    pub(super) fn begin_block(&mut self, guards_starts: bool) {
        self.guards_starts = guards_starts;
        self.arrays.iter_mut().for_each(|array| array.placed = None);
    }

    pub(super) fn array(
        &mut self,
        key: Key,
        layout: Layout,
        at: SourceLine,
    ) -> io::Result<*mut u8> {
        let known = self.arrays.iter().position(|array| array.key == key);
        if known.is_none() {
            self.arrays.push(Array::new(key, layout, at)?);
        }
        let index = known.unwrap_or(self.arrays.len() - 1);
        let array = &mut self.arrays[index];
        let start = match &array.placed {
            Some(placed) => placed.start,
            None => array.place(self.guards_starts, &self.fill),
        };
        Ok(array.base.wrapping_add(start))
    }

    /// Called by a signal's handler. If `address` is in a guard, notes the access and lets it pass.
    pub(super) fn catch(&mut self, address: usize) -> bool {
        self.arrays.iter().any(|array| {
            let offset = address.wrapping_sub(array.base.addr());
            if offset >= array.pages.end + GUARD_BYTES || array.pages.contains(&offset) {
                return false;
            }
            // This allocates, which is safe here: the thread was in a kernel's access to shared
            // memory, and so not in the allocator.
            let overrun = || array.overrun(offset, Some(Backtrace::force_capture()));
            self.caught.get_or_insert_with(overrun);
            array.set_guards(false).is_ok()
        })
    }

    /// An access that a guard caught, or a write close to an array.
    #[inline]
    pub(super) fn find_near_overrun(&mut self) -> Option<Overrun> {
        if self.arrays.is_empty() {
            return None;
        }
        self.caught.take().or_else(|| self.find_write(NEAR_BYTES))
    }

    /// A write anywhere in a margin.
    pub(super) fn find_far_overrun(&self) -> Option<Overrun> {
        self.find_write(usize::MAX)
    }

    fn find_write(&self, reach: usize) -> Option<Overrun> {
        let mut arrays = self.arrays.iter();
        arrays.find_map(|array| Some(array.overrun(array.written_margin(reach, &self.fill)?, None)))
    }
}
