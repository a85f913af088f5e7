//! Failed asserts and panics. They bypass the ring and its filters: the first few failing threads
//! each get a slot of host memory, and every failing thread waits for those reports before it traps.

use core::fmt::{self, Write};
use core::panic::PanicInfo;

use gprint_wire::batch::{CHECKSUM_WORD, HEADER_WORDS, checksum_term, mask};
use gprint_wire::descriptor::{Kind, Place};
use gprint_wire::ring::{control, handle, mailbox};
use gprint_wire::types::{FAILURE_SLICE_LIMIT, Type};

use crate::format::{Both, Encoder, Words};
use crate::gate::{control_word, mailbox_word};
use crate::site::{Descriptor, Site};
use crate::writer::Batch;
use crate::{Format, arch};

/// How many pauses a thread waits for the reports of others. The bound covers a reporter that
/// never finishes, as when one of its conversions hangs.
const MAX_PAUSES: u32 = 1 << 20;

/// Reports the failure and ends the launch.
#[cold]
#[inline(never)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub fn fail<S: Site, A: Format>(arguments: A) -> ! {
    if arch::handle::<{ handle::CONTROL }>() != 0 {
        // SAFETY: a logger is attached, and a ticket below `FAILURE_SLOTS` goes to one thread.
        unsafe {
            let ticket = arch::fetch_add(control_word(control::FAILURES_BEGUN), 1) as usize;
            if ticket < mailbox::FAILURE_SLOTS {
                let start = mailbox_word(mailbox::FAILURES + ticket * mailbox::FAILURE_WORDS);
                let mut slot = Slot {
                    start,
                    len: HEADER_WORDS as u32,
                    checksum: 0,
                };
                Encoder::encode(&mut slot, FAILURE_SLICE_LIMIT, &arguments);
                slot.seal(Descriptor::<S, A>::announce());
            }
            await_reports();
        }
    }
    arch::trap()
}

/// Ends the launch with no report.
#[inline(always)]
pub fn trap() -> ! {
    arch::trap()
}

/// # Safety
/// A logger is attached.
#[inline(always)]
unsafe fn await_reports() {
    for _ in 0..MAX_PAUSES {
        // SAFETY: both words are within the control block.
        let (done, begun) = unsafe {
            (
                arch::load(control_word(control::FAILURES_DONE)),
                arch::load(control_word(control::FAILURES_BEGUN)),
            )
        };
        if done >= begun.min(mailbox::FAILURE_SLOTS as u64) {
            return;
        }
        arch::pause();
    }
}

/// A failure slot that this thread owns.
struct Slot {
    start: u64,
    len: u32,
    checksum: u64,
}

impl Slot {
    #[inline(always)]
    fn set(&mut self, index: u32, word: u64) {
        // SAFETY: the callers' indices are below `FAILURE_WORDS`.
        unsafe { arch::store(arch::word_at(self.start, index as usize), word ^ mask(1)) };
        self.checksum = self.checksum.wrapping_add(checksum_term(index, word));
    }

    /// # Safety
    /// A logger is attached.
    #[inline(always)]
    unsafe fn seal(mut self, site: u64) {
        let words = u64::from(self.len) - HEADER_WORDS as u64;
        let lanes = arch::lanes_below().wrapping_add(1);
        let batch = Batch {
            site_and_words: site | words << 48,
            lanes,
            fragment: 0,
            more: 0,
        };
        for index in 0..CHECKSUM_WORD as u32 {
            // SAFETY: the caller's promise.
            self.set(index, unsafe { batch.header_word(index, 1) });
        }
        self.set(CHECKSUM_WORD as u32, self.checksum);
        // The report must be with the host before another thread learns that it may trap.
        arch::fence();
        // SAFETY: the word is within the control block.
        unsafe { arch::fetch_add(control_word(control::FAILURES_DONE), 1) };
    }
}

impl Words for Slot {
    /// Drops what doesn't fit. The host then reports the failure without its values.
    #[inline(always)]
    fn push(&mut self, word: u64) {
        if self.len < mailbox::FAILURE_WORDS as u32 {
            self.set(self.len, word);
            self.len += 1;
        }
    }
}

/// The body of `panic_handler!(report)`.
#[inline(always)]
pub fn report_panic(info: &PanicInfo<'_>) -> ! {
    let (file, line, column) = info
        .location()
        .map_or(("", 0, 0), |at| (at.file(), at.line(), at.column()));
    report_panic_at(file, line, column, info.message())
}

/// Reports a panic as a failure. The emulator calls it too.
#[inline(always)]
pub fn report_panic_at(file: &str, line: u32, column: u32, message: impl fmt::Display) -> ! {
    struct Panic;
    impl Site for Panic {
        const PLACE: &'static Place = &Place {
            kind: Kind::Panic,
            level: 0,
            line: 0,
            column: 0,
            module: "panic",
            target: "panic",
            file: "",
            format: "{3}",
            names: &["file", "line", "column", "message"],
        };
    }
    fail::<Panic, _>(Both(Both(file, line), Both(column, Formatted(message))))
}

/// Text that only `core::fmt` can make. It is formatted twice, as its length goes first.
struct Formatted<T>(T);

struct EachByte<F>(F);

impl<F: FnMut(u8)> Write for EachByte<F> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.bytes().for_each(&mut self.0);
        Ok(())
    }
}

impl<T: fmt::Display> Format for Formatted<T> {
    const TYPE: &'static Type = &Type::Str;

    fn encode<W: Words>(&self, out: &mut Encoder<'_, W>) {
        let (limit, mut len, mut boundary) = (out.slice_limit(), 0, 0);
        let measure = |byte: u8| {
            let starts_char = byte & 0xC0 != 0x80;
            if starts_char && len <= limit {
                boundary = len;
            }
            len += 1;
        };
        // An error from the user's `Display` only ends the text early.
        let _ = write!(EachByte(measure), "{}", self.0);
        let mut left = if len <= limit { len } else { boundary };
        out.length(len, left);
        let send = |byte: u8| {
            if left > 0 {
                out.put(byte.into(), 1);
                left -= 1;
            }
        };
        let _ = write!(EachByte(send), "{}", self.0);
        out.pad(left);
    }
}
