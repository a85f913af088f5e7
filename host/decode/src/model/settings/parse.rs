//! Words, sizes, counts and durations, whatever their letter case and spacing.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::{PathBuf, is_separator};
use std::time::Duration;

use log::LevelFilter;

/// A setting's text could not be parsed. It displays with the form that was expected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not understood; expected {expected}")]
pub struct ParseError {
    text: String,
    expected: &'static str,
}

impl ParseError {
    /// The error for `text`, which is not what `expected` describes.
    pub fn new(text: &str, expected: &'static str) -> Self {
        Self {
            text: text.to_owned(),
            expected,
        }
    }
}

/// Parses one of `choices`, which are in lower case and have no separators.
pub fn word<T: Copy>(
    text: &str,
    choices: &[(&str, T)],
    expected: &'static str,
) -> Result<T, ParseError> {
    let bare = text
        .replace(|c: char| c.is_whitespace() || "-_.".contains(c), "")
        .to_lowercase();
    // A leading minus is no separator: `-1` is not `1`.
    let found = choices
        .iter()
        .find(|choice| choice.0 == bare && !text.trim().starts_with('-'));
    found
        .map(|choice| choice.1)
        .ok_or_else(|| ParseError::new(text, expected))
}

/// Parses on or off.
pub fn switch(text: &str) -> Result<bool, ParseError> {
    let on = ["1", "on", "true", "yes"].map(|word| (word, true));
    let off = ["0", "off", "false", "no"].map(|word| (word, false));
    let expected = "`1` or `0` (also on, off, true, false, yes, no)";
    word(text, [on, off].as_flattened(), expected)
}

/// Parses a level, `off` or `all`.
pub fn level(text: &str) -> Result<LevelFilter, ParseError> {
    let name = match text.trim().to_lowercase().as_str() {
        "warning" => "warn".into(),
        "all" => "trace".into(),
        "none" => "off".into(),
        name => name.to_owned(),
    };
    name.parse()
        .map_err(|_| ParseError::new(text, "one of off, error, warn, info, debug and trace"))
}

/// A number that isn't negative, times its unit's factor.
fn quantity(text: &str, factor: impl Fn(&str) -> Option<f64>) -> Option<f64> {
    let bare = text.trim().replace('_', "").to_lowercase();
    let number = bare.trim_end_matches(char::is_alphabetic);
    let value = number.trim().parse::<f64>().ok()? * factor(&bare[number.len()..])?;
    (value.is_finite() && value >= 0.0).then_some(value)
}

/// A variable's value without the spaces and quotes around it. An empty one counts as unset.
pub fn variable(name: &str) -> Option<OsString> {
    // Windows' `set` keeps the quotes that a shell would take off.
    let bare = |text: &str| text.trim().trim_matches(['"', '\'']).into();
    let value = std::env::var_os(name)?;
    Some(value.to_str().map(bare).unwrap_or(value)).filter(|value| !value.is_empty())
}

/// Reads a setting that can also be `none` or `off`.
pub fn optional<T>(
    parse: fn(&str) -> Result<T, ParseError>,
) -> impl Fn(&str) -> Result<Option<T>, ParseError> {
    move |text| match text.to_lowercase().as_str() {
        "none" | "off" | "no" | "never" | "unlimited" => Ok(None),
        _ => parse(text).map(Some),
    }
}

/// A path, with a leading `~` replaced by the home folder. A shell doesn't do that inside quotes.
pub fn path(value: OsString) -> PathBuf {
    let path = PathBuf::from(value);
    let in_home = path.strip_prefix("~").ok().zip(std::env::home_dir());
    in_home.map_or_else(|| path.clone(), |(rest, home)| home.join(rest))
}

/// A path or, as `None`, a word for "off". A word for "on" is the current folder.
fn optional_path(value: OsString) -> Option<PathBuf> {
    match optional(switch)(&value.to_string_lossy()) {
        Ok(on) => on.unwrap_or(false).then(|| ".".into()),
        Err(_) => Some(path(value)),
    }
}

/// The dump that `GPRINT_DUMP` asks for, if it asks for one.
pub fn dump_path(value: OsString) -> Option<PathBuf> {
    let names_folder = value.to_string_lossy().ends_with(is_separator);
    optional_path(value).map(|path| {
        if names_folder || path.is_dir() {
            path.join("run-{n}.gplog")
        } else {
            path
        }
    })
}

/// Parses a size in bytes. A ring's size is a power of two, so `M`, `MB` and `MiB` all mean 2^20.
pub fn size(text: &str) -> Result<u64, ParseError> {
    let factor = |unit: &str| {
        let prefix = unit
            .strip_suffix("ib")
            .or(unit.strip_suffix('b'))
            .or(unit.strip_suffix('i'))
            .unwrap_or(unit);
        ["", "k", "m", "g", "t"]
            .iter()
            .position(|known| *known == prefix)
            .map(|power| 1024f64.powi(power as i32))
    };
    let bytes = quantity(text, factor)
        .ok_or_else(|| ParseError::new(text, "a size such as `64M`, `512 KiB` or `1G`"))?;
    Ok(bytes.ceil() as u64)
}

/// Parses a whole number, in which `k` and `m` are powers of ten.
pub fn count(text: &str) -> Result<u64, ParseError> {
    let factor = |unit: &str| {
        ["", "k", "m"]
            .iter()
            .position(|known| *known == unit)
            .map(|power| 1000f64.powi(power as i32))
    };
    let count = quantity(text, factor).filter(|count| (count - count.round()).abs() < 1e-6);
    count
        .map(|count| count.round() as u64)
        .ok_or_else(|| ParseError::new(text, "a whole number such as `10`, `1000` or `5k`"))
}

/// Parses a time above zero, in seconds unless it has a unit.
pub fn duration(text: &str) -> Result<Duration, ParseError> {
    let seconds = |unit: &str| match unit {
        "ms" | "msec" => Some(0.001),
        "" | "s" | "sec" | "secs" | "second" | "seconds" => Some(1.0),
        "m" | "min" | "mins" | "minute" | "minutes" => Some(60.0),
        "h" | "hour" | "hours" => Some(3600.0),
        _ => None,
    };
    let duration =
        quantity(text, seconds).and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or_else(|| ParseError::new(text, "a time above zero, such as `5s`, `500ms` or `2min`"))
}

/// `7`, Rust's `0..4`, `0..=3`, `4..` and `..4`, the inclusive `0-3`, or `*`. Never empty.
pub(super) fn range(text: &str) -> Option<RangeInclusive<u32>> {
    let number = |text: &str| text.trim().parse::<u32>().ok();
    let first = |text: &str| {
        if text.trim().is_empty() {
            Some(0)
        } else {
            number(text)
        }
    };
    let range = if text == "*" {
        0..=u32::MAX
    } else if let Some((start, last)) = text.split_once("..=") {
        first(start)?..=number(last)?
    } else if let Some(start) = text.strip_suffix("..") {
        first(start)?..=u32::MAX
    } else if let Some((start, end)) = text.split_once("..") {
        first(start)?..=number(end)?.checked_sub(1)?
    } else {
        let (start, last) = text.split_once('-').unwrap_or((text, text));
        number(start)?..=number(last)?
    };
    (!range.is_empty()).then_some(range)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_as_people_type_them() {
        for text in [
            "64M",
            "64m",
            " 64 MiB ",
            "64MB",
            "64Mi",
            "65536k",
            "67_108_864",
            "0.0625G",
        ] {
            assert_eq!(size(text), Ok(64 << 20), "{text}");
        }
        for text in ["M", "-1M", "64X", "1,5M", "inf", "nan"] {
            assert!(
                size(text).unwrap_err().to_string().contains("`64M`"),
                "{text}"
            );
        }
    }

    #[test]
    fn durations_and_counts() {
        for text in ["1.5", "1.5s", "1500 MS", "0.025min"] {
            assert_eq!(duration(text), Ok(Duration::from_millis(1500)), "{text}");
        }
        assert!(duration("0").is_err() && duration("soon").is_err() && duration("1e99").is_err());
        assert_eq!(
            [count("10"), count("1.1k"), count("1e3"), count("0")],
            [Ok(10), Ok(1100), Ok(1000), Ok(0)]
        );
        assert!(count("1.5").is_err() && count("-1").is_err() && count("1,000").is_err());
    }

    #[test]
    fn words_ignore_case_and_separators() {
        for text in ["keep-last", "KeepLast", " KEEP_LAST\r", "keep last"] {
            assert_eq!(word(text, &[("keeplast", 1)], ""), Ok(1));
        }
        assert_eq!(level("Warning"), Ok(LevelFilter::Warn));
        assert!(switch("-1").is_err());
    }
}
