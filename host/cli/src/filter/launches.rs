//! The value of `--launch`: a list of launches, kernels and marks' labels.

use std::str::FromStr;

use gprint_decode::{Focus, Record};

#[derive(Clone, Debug, Default)]
pub struct Launches {
    focuses: Vec<Focus>,
    /// In lower case.
    labels: Vec<String>,
}

impl Launches {
    pub fn contains(&self, record: &Record) -> bool {
        let is_picked = |label: &str| self.labels.contains(&label.trim().to_lowercase());
        (self.focuses.iter()).any(|focus| focus.picks_launch(record.kernel(), record.launch()))
            || !self.labels.is_empty() && record.launch_name().is_some_and(is_picked)
    }
}

impl FromStr for Launches {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut launches = Self::default();
        let mut depth = 0;
        // A template's arguments have commas of their own.
        let parts_items = |c: char| {
            depth += i32::from(c == '<') - i32::from(c == '>');
            c == ',' && depth == 0
        };
        for item in text.split(parts_items).map(str::trim) {
            if item.contains(char::is_alphabetic) {
                (launches.focuses).extend(format!("kernel={item}").parse::<Focus>());
                // A label may have a comma in it.
                let labels = [item, text.trim()].map(str::to_lowercase);
                launches.labels.extend(labels);
            } else {
                launches
                    .focuses
                    .push(format!("launch={item}").parse().or(Err(
                        "expected numbers from 0, ranges or names, such as `3`, `0-4,7`, `10..`, \
                     `step#7` or `blur`",
                    ))?);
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
            let focuses = text.parse::<Launches>().unwrap().focuses;
            assert_eq!(focuses, ["launch=0-3".parse().unwrap()], "{text}");
        }
        for text in ["", "-1", "3-1", "4..4", "1 2", "1.5", "1,,2", "0:4", "1;2"] {
            assert!(text.parse::<Launches>().is_err(), "{text}");
        }
    }
}
