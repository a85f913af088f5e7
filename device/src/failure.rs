//! Failed asserts and panics. They bypass the ring and its filters: the first few failing threads
//! each get a slot of host memory, and every failing thread waits for those reports before it traps.

use core::fmt::{self, Write};
use core::panic::PanicInfo;

use gprint_wire::batch::{CHECKSUM_WORD, HEADER_WORDS, checksum_term, mask};
use gprint_wire::descriptor::{Kind, Place};
use gprint_wire::ring::{control, mailbox};
use gprint_wire::types::{MAX_FAILURE_SLICE, Type};

use crate::control::Control;
use crate::format::{Both, Encoder, Held, Words, fixed_words};
use crate::site::{Descriptor, Site};
use crate::unattached::Position;
use crate::writer::{Batch, Lanes};
use crate::{Format, arch};

/// How many pauses a thread waits for the reports of others. The bound covers a reporter that
/// never finishes, as when one of its conversions hangs.
const MAX_PAUSES: u32 = 1 << 20;

/// Reports the failure and ends the launch.
///
/// A few numbers are passed on by value. A reference to them would keep the user's variables in
/// memory, and each assert would get its own copy of the reporting code.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub fn fail<S: Site, A: Format>(arguments: A) -> ! {
    #[cfg(not(target_os = "cuda"))]
    if crate::plain::is_running() {
        crate::plain::fail::<S, A>(&arguments);
    }
    let (site, position) = (Descriptor::<S, A>::announce(), Position::of::<S>());
    if let Some(len @ ..=4) = const { fixed_words(A::TYPE) } {
        let [a, b, c, d] = Held::encode(&arguments);
        report_words(site, position, len as u32, a, b, c, d)
    }
    report(site, position, arguments)
}

#[cold]
#[inline(never)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
fn report_words(site: u64, position: Position, len: u32, a: u64, b: u64, c: u64, d: u64) -> ! {
    if let Some(mut slot) = Slot::claim() {
        macro_rules! push {
            ($($index:literal $word:ident)*) => {$(
                if $index < len {
                    slot.push($word);
                }
            )*};
        }
        push!(0 a 1 b 2 c 3 d);
        slot.seal(site);
    }
    trap_after_reports(position)
}

#[cold]
#[inline(never)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
fn report(site: u64, position: Position, arguments: impl Format) -> ! {
    if let Some(mut slot) = Slot::claim() {
        Encoder::encode(&mut slot, MAX_FAILURE_SLICE, &arguments);
        slot.seal(site);
    }
    trap_after_reports(position)
}

/// Ends the launch with no report.
#[inline(always)]
pub fn trap() -> ! {
    arch::trap()
}

/// Waits for the threads that are still writing their reports, and traps, which stops them all.
#[inline(never)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
fn trap_after_reports(position: Position) -> ! {
    if let Some(control) = Control::attached() {
        for _ in 0..MAX_PAUSES {
            // SAFETY: both words are within the control block. The acquire pairs with the fence in
            // `seal`.
            let (done, begun) = unsafe {
                (
                    arch::load_acquire(control.word(control::FAILURES_DONE)),
                    arch::load(control.word(control::FAILURES_BEGUN)),
                )
            };
            if done >= begun.min(mailbox::FAILURE_SLOTS as u64) {
                break;
            }
            arch::pause();
        }
    } else if !position.say_failure() {
        // The thread that says it traps afterwards, which ends this wait.
        (0..MAX_PAUSES).for_each(|_| arch::pause());
    }
    arch::trap()
}

/// The part of the mailbox in which this thread writes its report, as a batch of one lane.
struct Slot {
    control: Control,
    start: u64,
    len: u32,
    checksum: u64,
}

impl Slot {
    /// Takes the next slot. `None` if no logger is attached, or other threads have taken them all.
    #[inline(always)]
    fn claim() -> Option<Self> {
        let control = Control::attached()?;
        // SAFETY: the word is within the control block.
        let ticket = unsafe { arch::fetch_add(control.word(control::FAILURES_BEGUN), 1) } as usize;
        (ticket < mailbox::FAILURE_SLOTS).then(|| Self {
            control,
            start: control.mailbox_word(mailbox::FAILURES + ticket * mailbox::FAILURE_WORDS),
            len: HEADER_WORDS as u32,
            checksum: 0,
        })
    }

    #[inline(always)]
    fn set(&mut self, index: u32, word: u64) {
        // SAFETY: the callers' indices are below `FAILURE_WORDS`.
        unsafe { arch::store(arch::word_at(self.start, index as usize), word ^ mask(1)) };
        self.checksum = self.checksum.wrapping_add(checksum_term(index, word));
    }

    /// Writes the header, and counts the report as done.
    #[inline(always)]
    fn seal(mut self, site: u64) {
        let words = u64::from(self.len) - HEADER_WORDS as u64;
        let batch = Batch {
            control: self.control,
            site_and_words: site | words << 48,
            place: 0,
            fragment: 0,
        };
        let own_lane = Lanes(arch::lanes_below().wrapping_add(1));
        for index in 0..CHECKSUM_WORD as u32 {
            self.set(index, batch.header_word(index, own_lane, 1));
        }
        self.set(CHECKSUM_WORD as u32, self.checksum);
        // The report must be with the host before another thread learns that it may trap.
        arch::fence();
        // SAFETY: the word is within the control block.
        unsafe { arch::fetch_add(self.control.word(control::FAILURES_DONE), 1) };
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
        const POSITION: &'static str = "a panic\0";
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
        let (limit, mut len, mut boundary) = (out.max_slice(), 0, 0);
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
