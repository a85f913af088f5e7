//! Which call sites may log.

use std::ops::RangeInclusive;
use std::str::FromStr;

use super::{ParseError, parse};
use crate::model::Site;

const EXPECTED: &str = "files with optional lines, between commas, such as `lib.rs:40`, \
    `src/fft.rs:10-60,util.rs` or `!noisy.rs`";

/// Picks call sites by file and line. The default, `all`, picks them all.
///
/// It is parsed from a list between commas. Each item is the end of a file's path, with an optional
/// `:line` or `:first-last`. An item that starts with `!` leaves those sites out.
///
/// ```
/// let sites: gprint::Sites = "fft.rs, !fft.rs:40".parse()?;
/// # Ok::<(), gprint::ParseError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sites {
    patterns: Vec<Pattern>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Pattern {
    excludes: bool,
    /// The end of a file's path, normalised by `comparable`.
    file: String,
    lines: RangeInclusive<u32>,
}

/// Normalises a path for matching: lower case, forward slashes, and one leading slash, which keeps
/// `a.rs` from matching `data.rs`.
fn comparable(path: &str) -> String {
    format!(
        "/{}",
        path.replace('\\', "/")
            .trim_start_matches("./")
            .trim_start_matches('/')
    )
    .to_lowercase()
}

fn has_extension(path: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphabetic() || c == '+';
    (path.rsplit_once('.')).is_some_and(|(_, end)| !end.is_empty() && end.chars().all(is_letter))
}

impl Pattern {
    fn parse(text: &str) -> Option<Self> {
        let item = text.trim_start_matches('!').trim();
        // A colon before the first dot is a drive's.
        let dot = item.find('.')?;
        let (file, place) = item.split_at(item[dot..].find(':').map_or(item.len(), |at| dot + at));
        // A path may have spaces, but a word with an extension ends it.
        let words = file.split_whitespace();
        if words.clone().position(has_extension)? + 1 != words.count() {
            return None;
        }
        let lines = match place.split(':').map(str::trim).collect::<Vec<_>>()[..] {
            [""] => 0..=u32::MAX,
            ["", lines] => parse::range(lines)?,
            // A column, as pasted from a compiler's message, is ignored.
            ["", lines, column] if column.parse::<u32>().is_ok() => parse::range(lines)?,
            _ => return None,
        };
        Some(Self {
            excludes: text.starts_with('!'),
            file: comparable(file.trim_end()),
            lines,
        })
    }

    /// Whether the line is in range and one path ends with the other. Either may be the longer: editors
    /// give absolute ones, and `file!()` often doesn't.
    fn matches(&self, file: &str, line: u32) -> bool {
        self.lines.contains(&line) && (file.ends_with(&self.file) || self.file.ends_with(file))
    }
}

impl Sites {
    /// Whether the site is picked.
    pub fn contains(&self, site: &Site) -> bool {
        self.picks(site.file(), site.line())
    }

    /// Each item's file, with a list that picks just the sites which that item names.
    pub fn items(&self) -> impl Iterator<Item = (&str, Self)> {
        self.patterns.iter().map(|pattern| {
            let patterns = vec![Pattern {
                excludes: false,
                ..pattern.clone()
            }];
            (pattern.file.trim_start_matches('/'), Self { patterns })
        })
    }

    /// Whether a call at this line is picked.
    pub fn picks(&self, file: &str, line: u32) -> bool {
        let file = comparable(file);
        let with = |excludes| {
            self.patterns
                .iter()
                .filter(move |pattern| pattern.excludes == excludes)
        };
        let matches = |pattern: &Pattern| pattern.matches(&file, line);
        (with(false).next().is_none() || with(false).any(matches)) && !with(true).any(matches)
    }
}

impl FromStr for Sites {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let lower = text.to_lowercase();
        let items = lower
            .split([',', ';'])
            .map(str::trim)
            .filter(|item| !["", "all", "*"].contains(item));
        let patterns = items
            .map(Pattern::parse)
            .collect::<Option<_>>()
            .ok_or_else(|| ParseError::new(text, EXPECTED))?;
        Ok(Self { patterns })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn picks_by_path_end_and_line() {
        let picks = |sites: &str, line| {
            sites
                .parse::<Sites>()
                .unwrap()
                .picks("kernels/src/data.rs", line)
        };
        for sites in [
            "data.rs",
            "Data.RS : 40",
            r".\src\data.rs:30-40",
            "/home/me/kernels/src/data.rs:40:9",
            "x.rs, data.rs:40..",
            "!a.rs",
            "!../my kernels/a.cu:4",
        ] {
            assert!(picks(sites, 40), "{sites}");
        }
        for sites in [
            "a.rs",
            "data.rs:41",
            "data.rs:0..40",
            "data.rs,!data.rs:40",
            "other/data.rs",
        ] {
            assert!(!picks(sites, 40), "{sites}");
        }
    }
}
