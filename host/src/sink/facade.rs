//! Records as records of the `log` facade.

use std::io;

use log::kv::Value;
use log::{Level, LevelFilter, Metadata};

use super::lines::Lines;
use super::{Sink, Text};
use crate::model::Record;
use crate::text::Coordinates;

/// `log` has no way to ask. Its stand-in has no state, and leaves the level at `Off`.
fn logger_is_installed() -> bool {
    log::max_level() != LevelFilter::Off || size_of_val(log::logger()) != 0
}

/// Whether a record of this level and target would be shown.
pub(crate) fn logger_takes(level: Level, target: &str) -> bool {
    let enabled =
        || log::logger().enabled(&Metadata::builder().level(level).target(target).build());
    !logger_is_installed() || level <= log::max_level() && enabled()
}

/// Unlevelled lines, if it is given any, go as `Info`.
pub(crate) struct Facade {
    lines: Lines,
    without_logger: Text,
}

impl Facade {
    pub(crate) fn new(without_logger: Text) -> Self {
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
        self.lines.end_all(log_lines);
        log::logger().flush();
        self.without_logger.sync()
    }
}
