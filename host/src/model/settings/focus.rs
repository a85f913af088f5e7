//! Which blocks and threads may log.

use std::ops::RangeInclusive;
use std::str::FromStr;

use super::{ParseError, parse};
use crate::model::Record;

const EXPECTED: &str = "`block=`, `thread=` or `global=`, each with up to three coordinates, such as \
    `block=0 thread=0..4`, `block=(1,2,0) thread=*,0` or `global=412,300`";
const ALL: RangeInclusive<u32> = 0..=u32::MAX;

/// Picks blocks and threads, as a debugger's focus does. The default, `all`, picks them all.
///
/// It is parsed from `block=`, `thread=` and `global=` (block × block size + thread), each with up
/// to three coordinates. A coordinate is a number, a range (`0..4`, `0..=3`, `0-3`, `4..`) or `*`.
/// Those left out are 0, unless the only one is `*`.
///
/// ```
/// let focus: gprint::Focus = "block=0 thread=0..4".parse()?;
/// # Ok::<(), gprint::ParseError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Focus {
    /// The ranges that are picked: x, y and z of the block, then of the thread, then of the global
    /// index.
    ranges: [RangeInclusive<u32>; 9],
}

impl Default for Focus {
    fn default() -> Self {
        Self { ranges: [ALL; 9] }
    }
}

impl Focus {
    /// Whether the record's thread is picked.
    pub fn contains(&self, record: &Record) -> bool {
        let (block, thread, dim) = (record.block(), record.thread(), record.block_dim());
        let global = [0, 1, 2].map(|axis| {
            block[axis]
                .wrapping_mul(dim[axis])
                .wrapping_add(thread[axis])
        });
        [block, thread, global]
            .as_flattened()
            .iter()
            .zip(&self.ranges)
            .all(|(value, range)| range.contains(value))
    }

    /// The ranges as a module's handle holds them: the start in the low half of a word, and the end
    /// minus the start in the high half.
    pub(crate) fn words(&self) -> [u64; 9] {
        self.ranges
            .each_ref()
            .map(|range| u64::from(*range.start()) | u64::from(range.end() - range.start()) << 32)
    }

    fn parse(text: &str) -> Option<Self> {
        const KEYS: [&str; 3] = ["block", "thread", "global"];
        let (mut focus, mut seen) = (Self::default(), [false; 3]);
        let mut rest = Some(text.trim())
            .filter(|text| !["all", "*"].contains(text))
            .unwrap_or("");
        while !rest.is_empty() {
            let key = KEYS
                .iter()
                .position(|key| rest.starts_with(key))
                .filter(|&key| !seen[key])?;
            seen[key] = true;
            let after_key = &rest[KEYS[key].len()..];
            let after_key = after_key.strip_prefix('s').unwrap_or(after_key);
            let value;
            (value, rest) = after_key.split_at(
                after_key
                    .find(char::is_alphabetic)
                    .unwrap_or(after_key.len()),
            );
            let value = value.trim_matches(|c: char| c.is_whitespace() || "=:,;()[]".contains(c));
            if value != "*" {
                let ranges: Vec<_> = value
                    .split(',')
                    .map(|part| parse::range(part.trim()))
                    .collect::<Option<_>>()?;
                let axes = &mut focus.ranges[3 * key..][..3];
                axes.fill(0..=0);
                axes.get_mut(..ranges.len())?.clone_from_slice(&ranges);
            }
        }
        Some(focus)
    }
}

impl FromStr for Focus {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::parse(&text.to_lowercase()).ok_or_else(|| ParseError::new(text, EXPECTED))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_focus_in_many_spellings() {
        let expected = Focus {
            ranges: [1..=1, 2..=2, 0..=0, 0..=3, 0..=0, 0..=0, ALL, ALL, ALL],
        };
        for text in [
            "block=1,2 thread=0..4",
            "Block (1, 2, 0), Thread ..4",
            " threads = 0-3; block:1,2 global=* ",
            "block=1,2 thread=0..=3",
            "block = 1, 2 thread = 0 .. 4",
        ] {
            assert_eq!(text.parse(), Ok(expected.clone()), "{text}");
        }
    }
}
