//! The sink that passes records to the `log` crate's logger.

use std::io;
use std::sync::OnceLock;

use log::kv::Value;
use log::{Level, LevelFilter, Metadata, STATIC_MAX_LEVEL};

use super::lines::Lines;
use super::{Sink, Text};
use crate::model::Record;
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
fn logger_is_installed() -> bool {
    log::max_level() != LevelFilter::Off
        || size_of_val(log::logger()) != 0
        || STAND_IN
            .get()
            .is_some_and(|stand_in| *stand_in != current_logger())
}

/// Whether a record of this level and target would be shown.
pub fn logger_takes(level: Level, target: &str) -> bool {
    let enabled =
        || log::logger().enabled(&Metadata::builder().level(level).target(target).build());
    level <= STATIC_MAX_LEVEL && (!logger_is_installed() || level <= log::max_level() && enabled())
}

/// Sends lines to the `log` logger, or to `without_logger` if none is installed. Lines without a level
/// go as `Info`.
pub struct Facade {
    lines: Lines,
    without_logger: Text,
}

impl Facade {
    /// A sink that has had no record yet.
    pub fn new(without_logger: Text) -> Self {
        Self {
            lines: Lines::default(),
            without_logger,
        }
    }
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
        &log::Record::builder()
            .level(level)
            .target(site.target())
            .module_path(Some(site.module()))
            .file(Some(site.file()))
            .line(Some(site.line()))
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
        if record.level().is_some_and(|level| level > STATIC_MAX_LEVEL) {
            return Ok(());
        }
        if !logger_is_installed() {
            return self.without_logger.record(record);
        }
        self.lines.push(record, log_lines);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.without_logger.flush()
    }

    fn sync(&mut self) -> io::Result<()> {
        self.lines.end_finished(log_lines);
        log::logger().flush();
        self.without_logger.sync()
    }
}
