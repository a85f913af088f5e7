//! What one thread logged in one call.

use std::fmt::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use super::{Kind, Launch, Site};
use crate::text::Coordinates;
use crate::util::ByteReader;
use crate::util::progress::{Working, working};
use crate::value::{Array, ArrayRef, Value, decode_exact, decode_save};

/// What one thread logged in one call. It displays as its message, to which `gprintln!` has not yet
/// added the newline.
#[derive(Clone)]
pub struct Record {
    pub(crate) site: Arc<Site>,
    pub(crate) launch: Arc<Launch>,
    pub(crate) block: [u32; 3],
    pub(crate) block_dim: [u32; 3],
    /// The linear index in the block.
    pub(crate) thread: u32,
    pub(crate) time: u64,
    pub(crate) words: Vec<u64>,
}

impl Record {
    /// The call that wrote it.
    pub fn site(&self) -> &Arc<Site> {
        &self.site
    }

    /// The level, for the level macros.
    pub fn level(&self) -> Option<log::Level> {
        self.site.level()
    }

    /// The GPU's ordinal, or `None` on the emulator.
    pub fn device(&self) -> Option<u32> {
        self.launch.device
    }

    /// The launch that wrote it.
    pub fn which_launch(&self) -> &Arc<Launch> {
        &self.launch
    }

    /// The launch's number, from 0: among the launches of its [kernel](Record::kernel) if that is known,
    /// and else among all those of its context, or of the emulator. Launches that log nothing count too,
    /// so no filter changes it.
    pub fn launch(&self) -> u64 {
        self.launch.number
    }

    /// The launch's name, as given by the last `Logger::mark` before it or by `Logger::emulate_named`.
    pub fn launch_name(&self) -> Option<&str> {
        self.launch.mark.as_deref()
    }

    /// The kernel's name, if the launch was made by `launch!`, `Logger::launch_kernel` or
    /// `Logger::emulate_named`.
    pub fn kernel(&self) -> Option<&str> {
        self.launch.kernel()
    }

    /// [`Record::launch`], if the kernel is known.
    pub fn kernel_launch(&self) -> Option<u64> {
        self.kernel().map(|_| self.launch())
    }

    /// CUDA's `blockIdx`.
    pub fn block(&self) -> [u32; 3] {
        self.block
    }

    /// CUDA's `blockDim`.
    pub fn block_dim(&self) -> [u32; 3] {
        self.block_dim
    }

    /// CUDA's `threadIdx`.
    pub fn thread(&self) -> [u32; 3] {
        unravel(self.thread, self.block_dim)
    }

    /// The index of the thread's warp in its block.
    pub fn warp(&self) -> u32 {
        self.thread / 32
    }

    /// The thread's index in its warp, from 0 to 31.
    pub fn lane(&self) -> u32 {
        self.thread % 32
    }

    /// When it was written, on the device's clock. Only differences on one device mean anything.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.time)
    }

    /// The arguments, in the order of [`Site::argument_names`]. Empty if they can't be read, which
    /// the message then says.
    pub fn values(&self) -> Vec<Value> {
        let _working = self.long_work();
        crate::value::decode(&self.site.types, self.payload()).unwrap_or_default()
    }

    /// As [`Record::values`], which cuts a very long list, but with [`Record::array`] whole.
    pub fn arguments(&self) -> Vec<Value> {
        self.array_arguments().unwrap_or_else(|| self.values())
    }

    /// The same, with C strings that differ wherever their bytes do.
    pub(crate) fn exact_arguments(&self) -> Vec<Value> {
        let values = || decode_exact(&self.site.types, self.payload());
        self.array_arguments().or_else(values).unwrap_or_default()
    }

    fn array_arguments(&self) -> Option<Vec<Value>> {
        let array = Value::Array(self.array()?);
        let name = self.saved_name().map(|name| Value::Str(name.to_owned()));
        Some(name.into_iter().chain([array]).collect())
    }

    /// Displays as `block 2 thread 5`, or `block (2,1,0) thread (5,3,0)`.
    pub fn origin(&self) -> impl fmt::Display + use<> {
        Origin {
            block: self.block,
            thread: self.thread(),
        }
    }

    /// As [`Record::origin`], after [the launch's prefix](Launch::write_prefix).
    pub(crate) fn full_origin(&self) -> String {
        let mut text = String::new();
        self.launch.write_prefix(&mut text);
        text + &self.origin().to_string()
    }

    /// The array of a `gsave!` or `gdisp!` record, or a tile, whole.
    pub fn array(&self) -> Option<Array> {
        match &self.site.types[..] {
            [ty] if self.site.has_array() => {
                Array::decode(ty, &mut ByteReader::new(self.payload()))
            }
            _ => Some(self.saved()?.1.to_array()),
        }
    }

    /// The name of a `gsave!` record's array, as the kernel gave it.
    pub fn saved_name(&self) -> Option<&str> {
        Some(self.saved()?.0)
    }

    pub(crate) fn saved(&self) -> Option<(&str, ArrayRef<'_>)> {
        (self.site.properties().is_saved).then(|| decode_save(&self.site.types, self.payload()))?
    }

    /// For a long record, a guard that keeps the time spent decoding it from making the calling sink
    /// look stuck.
    #[inline]
    fn long_work(&self) -> Option<Working> {
        (self.words.len() > 1 << 10).then(working)
    }

    pub(crate) fn payload(&self) -> &[u8] {
        bytemuck::cast_slice(&self.words)
    }

    /// The values as the kernel wrote them.
    #[inline]
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// A record from the same site and thread, with other values or with none.
    #[must_use]
    pub fn with_words(&self, words: Vec<u64>) -> Self {
        Self {
            site: Arc::clone(&self.site),
            launch: Arc::clone(&self.launch),
            words,
            ..*self
        }
    }

    /// Appends what the record displays as.
    #[inline]
    pub fn write_message(&self, out: &mut String) {
        let (site, _working) = (&self.site, self.long_work());
        // Writing to a `String` can't fail.
        if site.kind() == Kind::Tile {
            let _ = write!(out, "[{site} block {}] ", Coordinates(self.block));
        } else if site.properties().names_origin {
            let gap = if site.types.is_empty() { "" } else { " " };
            let _ = match site.column() {
                0 => write!(out, "[{site} {}]{gap}", self.origin()),
                column => write!(out, "[{site}:{column} {}]{gap}", self.origin()),
            };
        }
        let start = out.len();
        if site.render(self.payload(), out).is_none() {
            out.truncate(start);
            let format = site.format();
            let _ = write!(
                out,
                "<gprint: the values for {format:?} at {site} can't be read>"
            );
        }
    }
}

/// The coordinates of the `linear`-th point of `dim`.
pub fn unravel(linear: u32, dim: [u32; 3]) -> [u32; 3] {
    [
        linear % dim[0],
        linear / dim[0] % dim[1],
        linear / dim[0] / dim[1],
    ]
}

/// A thread of a launch. It displays as `block 2 thread 5`.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    /// CUDA's `blockIdx`.
    pub block: [u32; 3],
    /// CUDA's `threadIdx`.
    pub thread: [u32; 3],
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (block, thread) = (Coordinates(self.block), Coordinates(self.thread));
        write!(f, "block {block} thread {thread}")
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut message = String::new();
        self.write_message(&mut message);
        f.pad(&message)
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (site, launch, origin) = (&self.site, &self.launch, self.origin());
        write!(
            f,
            "Record({site} {launch} {origin}: {:?})",
            self.to_string()
        )
    }
}
