//! Launches as the filters name them.

use std::ops::RangeInclusive;
use std::str::FromStr;

use gprint_decode::Record;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Launches {
    ranges: Vec<RangeInclusive<u64>>,
    /// The launches' names, in lower case.
    names: Vec<String>,
}

impl Launches {
    /// `number` is the one that the record's launch goes by.
    pub fn contains(&self, record: &Record, number: u64) -> bool {
        let is_picked = |name: &str| self.names.contains(&name.trim().to_lowercase());
        (self.ranges.iter()).any(|range| range.contains(&number))
            || !self.names.is_empty() && record.launch_name().is_some_and(is_picked)
    }
}

/// Parses a number, a range or `*`, written as one coordinate of `GPRINT_FOCUS` is.
fn range(text: &str) -> Option<RangeInclusive<u64>> {
    let number = |text: &str| text.trim().parse::<u64>().ok();
    let range = match text.split_once("..") {
        _ if text == "*" => 0..=u64::MAX,
        Some((first, end)) => {
            let first = if first.is_empty() { 0 } else { number(first)? };
            match end.strip_prefix('=') {
                Some(last) => first..=number(last)?,
                None if end.is_empty() => first..=u64::MAX,
                None => first..=number(end)?.checked_sub(1)?,
            }
        }
        None => {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            number(first)?..=number(last)?
        }
    };
    (!range.is_empty()).then_some(range)
}

impl FromStr for Launches {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut launches = Self::default();
        for item in text.split(',').map(str::trim) {
            if item.contains(char::is_alphabetic) {
                // A name may have a comma in it.
                let names = [item, text.trim()].map(str::to_lowercase);
                launches.names.extend(names);
            } else {
                launches.ranges.push(range(item).ok_or(
                    "expected numbers from 0, ranges or names, such as `3`, `0-4,7`, `10..` or `blur`",
                )?);
            }
        }
        Ok(launches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn launches_as_people_type_them() {
        for text in ["0-3", "0..4", "..4", " 0 ..= 3 ", "0 - 3"] {
            assert_eq!(text.parse::<Launches>().unwrap().ranges, [0..=3], "{text}");
        }
        for text in ["", "-1", "3-1", "4..4", "1 2", "1.5", "1,,2", "0:4", "1;2"] {
            assert!(text.parse::<Launches>().is_err(), "{text}");
        }
    }
}
