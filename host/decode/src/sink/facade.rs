//! The sink that passes records to the `log` crate's logger, or to a subscriber of `tracing`.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use log::kv::Value;
use log::{Level, LevelFilter, Metadata, RecordBuilder, STATIC_MAX_LEVEL};

use super::events::{Spans, subscriber_takes, subscribers_level};
use super::lines::Lines;
use super::{Sink, Text};
use crate::model::{Record, Site};
use crate::text::Coordinates;

/// The address of the `log` logger, and of its table of methods. Never inlined, so that each call
/// sees the same copy of the table of `log`'s stand-in.
#[inline(never)]
fn current_logger() -> [usize; 2] {
    // SAFETY: a reference to a trait object is two pointers, and they are only compared.
    unsafe { std::mem::transmute(log::logger()) }
}

/// What [`current_logger`] gave before `main`: the stand-in that `log` has until one is installed.
static STAND_IN: OnceLock<[usize; 2]> = OnceLock::new();

// SAFETY: the system calls each function in this section before `main`, and this one needs no runtime.
#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
#[cfg_attr(
    target_vendor = "apple",
    unsafe(link_section = "__DATA,__mod_init_func")
)]
static NOTE_STAND_IN: extern "C" fn() = {
    extern "C" fn note() {
        STAND_IN.get_or_init(current_logger);
    }
    note
};

/// Whether the program has installed a `log` logger. `log` has no way to ask, so it compares the logger
/// with `STAND_IN`. The first two tests are for a logger that was installed before `main`.
pub(super) fn logger_is_installed() -> bool {
    log::max_level() != LevelFilter::Off
        || size_of_val(log::logger()) != 0
        || STAND_IN
            .get()
            .is_some_and(|stand_in| *stand_in != current_logger())
}

/// The most verbose levels of `log` and of `tracing`. A new logger or subscriber usually changes them.
pub fn logger_levels() -> [usize; 2] {
    [log::max_level() as usize, subscribers_level()]
}

/// Whether a record of this level and target would be shown.
pub fn logger_takes(level: Level, target: &str) -> bool {
    subscriber_takes(level, target).unwrap_or_else(|| log_takes(level, target))
}

fn log_takes(level: Level, target: &str) -> bool {
    let enabled =
        || log::logger().enabled(&Metadata::builder().level(level).target(target).build());
    level <= STATIC_MAX_LEVEL && (!logger_is_installed() || level <= log::max_level() && enabled())
}

/// What a [`Facade`] shares with the program's threads.
#[derive(Default)]
pub struct Callers {
    /// The lines that the `log` logger would not take on the sink's thread. It may on the program's own,
    /// as a subscriber that is set for one thread does.
    declined: Mutex<Held>,
    /// The launches' spans.
    pub spans: Spans,
}

#[derive(Default)]
struct Held {
    lines: VecDeque<(Record, String)>,
    bytes: usize,
}

impl Held {
    const MAX_BYTES: usize = 16 << 20;

    fn bytes_of(text: &str) -> usize {
        size_of::<(Record, String)>() + text.len()
    }
}

impl Callers {
    fn lock(&self) -> MutexGuard<'_, Held> {
        self.declined.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps the line, unless there are too many.
    fn keep(&self, record: &Record, text: &str) -> bool {
        let mut held = self.lock();
        let has_room = held.bytes < Held::MAX_BYTES;
        if has_room {
            held.bytes += Held::bytes_of(text);
            held.lines
                .push_back((record.with_words(Vec::new()), text.to_owned()));
        }
        has_room
    }

    /// Logs on this thread the declined lines of that source, or of all.
    pub fn log_here(&self, source: Option<u32>) {
        let mut held = self.lock();
        let is_due = |line: &(Record, String)| source.is_none_or(|id| id == line.0.launch.source());
        let due: VecDeque<_>;
        (due, held.lines) = std::mem::take(&mut held.lines)
            .into_iter()
            .partition(is_due);
        held.bytes -= due
            .iter()
            .map(|line| Held::bytes_of(&line.1))
            .sum::<usize>();
        drop(held);
        due.iter()
            .for_each(|(record, text)| log_lines(record, text));
    }
}

/// Sends lines to the `log` logger, or to `without_logger` if none is installed. Lines without a level
/// go as `Info`.
pub struct Facade {
    lines: Lines,
    without_logger: Text,
    callers: Arc<Callers>,
    is_all_wanted: bool,
}

impl Facade {
    /// A sink that has had no record yet. `is_all_wanted` says that the logger has accepted the site of
    /// each record with a level, on some thread. A declined one that `callers` has no room for then goes to
    /// `without_logger`.
    pub fn new(without_logger: Text, callers: Arc<Callers>, is_all_wanted: bool) -> Self {
        Self {
            lines: Lines::default(),
            without_logger,
            callers,
            is_all_wanted,
        }
    }
}

/// Logs the line, or leaves it to the program's thread. Returns false if neither could be done.
fn offer(callers: &Callers, record: &Record, text: &str) -> bool {
    let level = record.level().unwrap_or(Level::Info);
    if callers.spans.emit(record, text) {
        return true;
    } else if level > log::max_level() || log_takes(level, record.site().target()) {
        log_lines(record, text);
        return true;
    }
    callers.keep(record, text)
}

/// The start of a `log` record of a call at this site.
pub(super) fn log_record(site: &Site, level: Level) -> RecordBuilder<'_> {
    let mut record = RecordBuilder::new();
    record
        .level(level)
        .target(site.target())
        .module_path(Some(site.module()))
        .file(Some(site.file()))
        .line(Some(site.line()));
    record
}

fn log_lines(record: &Record, text: &str) {
    let (site, level) = (record.site(), record.level().unwrap_or(Level::Info));
    if level > log::max_level() {
        return;
    }
    let (block, thread) = (Coordinates(record.block()), Coordinates(record.thread()));
    let pairs = [
        Some((
            "device",
            record.device().map_or("emulator".into(), Value::from),
        )),
        Some(("launch", record.launch().into())),
        record
            .launch_name()
            .map(|name| ("launch_name", name.into())),
        record.kernel().map(|name| ("kernel", name.into())),
        record
            .kernel_launch()
            .map(|number| ("kernel_launch", number.into())),
        Some(("block", Value::from_display(&block))),
        Some(("thread", Value::from_display(&thread))),
    ];
    log::logger().log(
        &log_record(site, level)
            .key_values(&pairs)
            .args(format_args!(
                "{}: {}",
                record.origin(),
                text.strip_suffix('\n').unwrap_or(text)
            ))
            .build(),
    );
}

impl Sink for Facade {
    fn record(&mut self, record: &Record) -> io::Result<()> {
        if self.callers.spans.has_subscriber(record) {
        } else if record.level().is_some_and(|level| level > STATIC_MAX_LEVEL) {
            return Ok(());
        } else if !logger_is_installed() {
            return self.without_logger.record(record);
        }
        let mut is_taken = true;
        (self.lines).push(record, |first, text| {
            is_taken = offer(&self.callers, first, text)
        });
        match is_taken || !self.is_all_wanted || record.level().is_none() {
            true => Ok(()),
            false => self.without_logger.record(record),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.without_logger.flush()
    }

    fn sync(&mut self) -> io::Result<()> {
        (self.lines).end_finished(|first, text| _ = offer(&self.callers, first, text));
        log::logger().flush();
        self.without_logger.sync()
    }
}
