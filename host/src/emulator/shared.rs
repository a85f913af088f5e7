//! A block's shared arrays, and the accesses that miss them.
//!
//! Each array has pages of its own, between two guards that no access passes unseen. It can touch
//! only one guard. The rest of its pages is its margin. A C++ variable has margins only.

use std::alloc::Layout;
use std::backtrace::Backtrace;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use gprint_device::__private::emulation::{self, SourceLine};
use memmap2::MmapMut;

use super::cpp::Variables;
use super::margins::{Fill, NEAR_BYTES, Placed};
use super::signals;

/// Only address space: several times a GPU's shared memory.
const GUARD_BYTES: usize = 1 << 20;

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
    placed: Option<Placed>,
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
        // The pages stay for as long as the array, and no thread has a pointer into them yet.
        let placed = Placed {
            base: self.base,
            array: start..start + size,
            extent: self.pages.clone(),
        };
        placed.fill(fill);
        self.placed = Some(placed);
        start
    }

    fn overrun(&self, byte: isize, access: Option<Backtrace>) -> Overrun {
        Overrun {
            missed: Missed::Array(self.key, self.at),
            size: self.layout.size(),
            byte,
            access,
        }
    }
}

/// What an access was meant for.
enum Missed {
    Array(Key, SourceLine),
    /// A C++ variable with this name, or C++'s dynamic shared memory.
    Variable(Option<Arc<str>>),
}

/// An access outside an array. It displays as what a thread did.
pub(super) struct Overrun {
    missed: Missed,
    size: usize,
    /// From the array's start.
    byte: isize,
    /// Only a guard sees the access itself.
    access: Option<Backtrace>,
}

impl fmt::Display for Overrun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (byte, size) = (self.byte, self.size);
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
        write!(f, ": byte {byte} of the {size} ")?;
        match &self.missed {
            Missed::Array(Key::Declared(_), at) => write!(f, "that are declared at {at}"),
            Missed::Array(Key::Dynamic, at) => write!(
                f,
                "that `dynamic_shared_mem` gave at {at}. `Logger::emulate_shared` sets their number"
            ),
            Missed::Variable(Some(name)) => write!(f, "of `{name}`"),
            Missed::Variable(None) => f.write_str(
                "that are `extern __shared__`. `emulate(grid, block, bytes, kernel)` sets their number",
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
    // The frame that a signal interrupts may lack its place even with debug information.
    let is_foreign = |function: &str| function.contains("gprint") || function.contains(": core::");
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
            None if function.contains("::") && !is_foreign(function) => return None,
            _ => {}
        }
    }
    None
}

/// The arrays of one block at a time.
pub(super) struct SharedMemory {
    fill: Fill,
    arrays: Vec<Array>,
    variables: Variables,
    guards_starts: bool,
    /// The first access that a guard caught.
    caught: Option<Overrun>,
}

impl SharedMemory {
    pub(super) fn new(undefined: u8, variables: Variables) -> Self {
        Self {
            fill: Fill::new(undefined),
            variables,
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

    /// The block is about to run, for the first time or after `leave`.
    pub(super) fn enter(&mut self) {
        self.variables.enter(&self.fill);
    }

    /// The block has not finished, and others will run on its OS thread.
    pub(super) fn leave(&mut self) {
        self.variables.keep();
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
            Some(placed) => placed.array.start,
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
            let start = (array.placed.as_ref()).map_or(array.pages.start, |at| at.array.start);
            let byte = offset as isize - start as isize;
            // This allocates, which is safe here: the thread was in a kernel's access to shared
            // memory, and so not in the allocator.
            let overrun = || array.overrun(byte, Some(Backtrace::force_capture()));
            self.caught.get_or_insert_with(overrun);
            array.set_guards(false).is_ok()
        })
    }

    /// The bytes and name of the array that has this address, or has it in a margin or guard. If `is_far`,
    /// that of the nearest variable.
    pub(super) fn array_near(
        &self,
        address: usize,
        is_far: bool,
    ) -> Option<(Range<usize>, String)> {
        let absolute = |base: *mut u8, range: &Range<usize>| {
            base.addr() + range.start..base.addr() + range.end
        };
        let has = |array: &&Array| {
            address.wrapping_sub(array.base.addr()) < array.pages.end + GUARD_BYTES
        };
        if let Some(array) = self.arrays.iter().find(has) {
            let name = match array.key {
                Key::Declared(_) => format!("the array that is declared at {}", array.at),
                Key::Dynamic => "`dynamic_shared_mem`".into(),
            };
            return Some((absolute(array.base, &array.placed.as_ref()?.array), name));
        }
        let variables = self.variables.iter();
        let near = variables.filter(|(_, placed)| {
            is_far || absolute(placed.base, &placed.extent).contains(&address)
        });
        let (name, placed) = near.min_by_key(|(_, placed)| {
            let bytes = absolute(placed.base, &placed.array);
            address.abs_diff(address.clamp(bytes.start, bytes.end))
        })?;
        let name = name
            .as_ref()
            .map_or("the launch's `extern __shared__` array".into(), |name| {
                format!("`{}`", name.rsplit("::").next().unwrap_or(name))
            });
        Some((absolute(placed.base, &placed.array), name))
    }

    /// An access that a guard caught, or a write close to an array.
    #[inline]
    pub(super) fn find_near_overrun(&mut self) -> Option<Overrun> {
        if self.arrays.is_empty() && self.variables.is_empty() {
            return None;
        }
        self.caught.take().or_else(|| self.find_write(NEAR_BYTES))
    }

    /// A write anywhere in a margin.
    pub(super) fn find_far_overrun(&self) -> Option<Overrun> {
        self.find_write(usize::MAX)
    }

    fn find_write(&self, reach: usize) -> Option<Overrun> {
        let in_array = |array: &Array| {
            let byte = array.placed.as_ref()?.written_margin(reach, &self.fill)?;
            Some(array.overrun(byte, None))
        };
        let in_variable = |(name, placed): &(Option<Arc<str>>, Placed)| {
            Some(Overrun {
                byte: placed.written_margin(reach, &self.fill)?,
                missed: Missed::Variable(name.clone()),
                size: placed.array.len(),
                access: None,
            })
        };
        (self.arrays.iter().find_map(in_array))
            .or_else(|| self.variables.iter().find_map(in_variable))
    }
}
