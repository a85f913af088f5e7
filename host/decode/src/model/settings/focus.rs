//! Which launches, blocks and threads may log.

use std::ops::RangeInclusive;
use std::str::FromStr;

use super::{ParseError, parse};
use crate::model::Record;

const EXPECTED: &str = "`block=`, `thread=` or `global=`, each with up to three coordinates, or `warp=`, \
    `lane=`, `kernel=` or `launch=`, such as `block=0 thread=0..4`, `block=(1,2,0) thread=*,0`, \
    `warp=2 lane=0` or `kernel=step launch=5..8`";
const ALL: RangeInclusive<u32> = 0..=u32::MAX;

/// Each key that takes ranges, with the index of its first and how many it has.
const KEYS: [(&str, usize, usize); 6] = [
    ("block", 0, 3),
    ("thread", 3, 3),
    ("global", 6, 3),
    ("warp", 9, 1),
    ("lane", LANE, 1),
    ("launch", LAUNCH, 1),
];
const LANE: usize = 10;
const LAUNCH: usize = 11;

/// Picks launches, blocks and threads, as a debugger's focus does. The default, `all`, picks them all.
///
/// It is parsed from `block=`, `thread=` and `global=` (block × block size + thread), each with up
/// to three coordinates. A coordinate is a number, a range (`0..4`, `0..=3`, `0-3`, `4..`) or `*`.
/// Those left out are 0, unless the only one is `*`. `warp=` and `lane=` take one.
///
/// `kernel=` takes a name, and `launch=` a range of [`Record::launch`]; `launch=step#7` and
/// `kernel=step#7` give both.
///
/// ```
/// let focus: gprint::Focus = "kernel=step launch=5..8 block=0 thread=0..4".parse()?;
/// # Ok::<(), gprint::ParseError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Focus {
    /// The ranges that are picked, in the order of [`KEYS`].
    ranges: [RangeInclusive<u32>; LAUNCH + 1],
    /// In lower case.
    kernel: Option<String>,
}

impl Default for Focus {
    fn default() -> Self {
        Self {
            ranges: [ALL; LAUNCH + 1],
            kernel: None,
        }
    }
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || "=:,;()[]".contains(c)
}

/// A kernel's name without its spaces and its letters' case.
fn plain(name: &str) -> impl Iterator<Item = u8> {
    name.bytes()
        .filter(|byte| *byte != b' ')
        .map(|byte| byte.to_ascii_lowercase())
}

/// Where the kernel's name at the start of `text` ends. A template's arguments may have commas and spaces.
fn end_of_name(text: &str) -> usize {
    let mut depth = 0;
    let end = text.find(|c: char| {
        depth += i32::from(c == '<') - i32::from(c == '>');
        depth == 0 && (c.is_whitespace() || ",;#".contains(c))
    });
    end.unwrap_or(text.len())
}

impl Focus {
    /// Whether the record's launch and thread are picked.
    pub fn contains(&self, record: &Record) -> bool {
        let (block, thread, dim) = (record.block(), record.thread(), record.block_dim());
        let global = [0, 1, 2].map(|axis| {
            block[axis]
                .wrapping_mul(dim[axis])
                .wrapping_add(thread[axis])
        });
        let values = [block, thread, global].into_iter().flatten();
        values
            .chain([record.warp(), record.lane()])
            .zip(&self.ranges)
            .all(|(value, range)| range.contains(&value))
            && self.picks_launch(record.kernel(), record.launch())
    }

    /// Whether it picks either all of a warp's lanes or none.
    pub fn picks_whole_warps(&self) -> bool {
        let mut threads = self.ranges[3..9].iter().chain([&self.ranges[LANE]]);
        threads.all(|range| *range == ALL)
    }

    /// Whether it picks every launch.
    pub fn picks_all_launches(&self) -> bool {
        self.unnamed_launches() == Some(ALL)
    }

    /// The numbers that it picks among the launches whose kernel is unknown.
    pub fn unnamed_launches(&self) -> Option<RangeInclusive<u32>> {
        self.kernel.is_none().then(|| self.ranges[LAUNCH].clone())
    }

    /// Whether it picks the launch with this kernel and number. A template's name picks all its
    /// instances, and a name needs no namespace.
    pub fn picks_launch(&self, kernel: Option<&str>, number: u64) -> bool {
        let kernel = kernel.unwrap_or_default();
        let template = kernel.split('<').next().unwrap_or(kernel);
        let namespace = template.rfind("::").map_or(0, |at| at + "::".len());
        let names = [
            kernel,
            template,
            &kernel[namespace..],
            &template[namespace..],
        ];
        let is_named = |wanted: &String| names.iter().any(|name| plain(name).eq(plain(wanted)));
        self.ranges[LAUNCH].contains(&u32::try_from(number).unwrap_or(u32::MAX))
            && self.kernel.as_ref().is_none_or(is_named)
    }

    /// The threads' ranges as the control block holds them: the start in the low half of a word, and
    /// the end minus the start in the high half.
    pub fn words(&self) -> [u64; LAUNCH] {
        std::array::from_fn(|index| {
            let range = &self.ranges[index];
            u64::from(*range.start()) | u64::from(range.end() - range.start()) << 32
        })
    }

    fn parse(text: &str) -> Option<Self> {
        let (mut focus, mut seen) = (Self::default(), [false; LAUNCH + 1]);
        let mut rest = Some(text.trim())
            .filter(|text| !["all", "*"].contains(text))
            .unwrap_or("");
        while !rest.is_empty() {
            // `launch=step#7` names a kernel too.
            let names_kernel = |after_key: &&str| {
                let value = after_key.trim_start_matches(is_separator);
                let (name, after) = value.split_at(end_of_name(value));
                after.starts_with('#') && name.starts_with(|c: char| !c.is_ascii_digit())
            };
            let launch = rest.strip_prefix("launch").filter(names_kernel);
            let (key, first, len) = match rest.strip_prefix("kernel").or(launch) {
                Some(after_key) if focus.kernel.is_none() => {
                    let value = after_key.trim_start_matches(is_separator);
                    let name;
                    (name, rest) = value.split_at(end_of_name(value));
                    focus.kernel = Some(Some(name).filter(|name| !name.is_empty())?.into());
                    rest = rest.trim_start_matches(is_separator);
                    if !rest.starts_with('#') {
                        continue;
                    }
                    ("#", LAUNCH, 1)
                }
                _ => *KEYS.iter().find(|key| rest.starts_with(key.0))?,
            };
            (!std::mem::replace(&mut seen[first], true)).then_some(())?;
            let after_key = &rest[key.len()..];
            let singular = ["s", "es"]
                .iter()
                .find_map(|end| after_key.strip_prefix(end));
            let after_key = singular.unwrap_or(after_key);
            let value;
            (value, rest) = after_key.split_at(
                after_key
                    .find(char::is_alphabetic)
                    .unwrap_or(after_key.len()),
            );
            let value = value.trim_matches(is_separator);
            if value != "*" {
                let ranges: Vec<_> = value
                    .split(',')
                    .map(|part| parse::range(part.trim()))
                    .collect::<Option<_>>()?;
                let axes = &mut focus.ranges[first..][..len];
                axes.fill(0..=0);
                axes.get_mut(..ranges.len())?.clone_from_slice(&ranges);
            }
        }
        (*focus.ranges[LANE].start() < 32).then_some(focus)
    }
}

impl FromStr for Focus {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::parse(&text.to_ascii_lowercase()).ok_or_else(|| ParseError::new(text, EXPECTED))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_focus_in_many_spellings() {
        let expected = Focus {
            ranges: [
                1..=1,
                2..=2,
                0..=0,
                0..=3,
                0..=0,
                0..=0,
                ALL,
                ALL,
                ALL,
                ALL,
                ALL,
                ALL,
            ],
            kernel: None,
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

    #[test]
    fn a_kernel_needs_no_namespace_or_template_arguments() {
        let picks = |name: &str| {
            let focus: Focus = format!("kernel={name}").parse().unwrap();
            focus.picks_launch(Some("sim::step<std::byte,2>"), 0)
        };
        assert!(
            ["step", "sim::step", "step< std::byte, 2 >"]
                .into_iter()
                .all(picks)
        );
        assert!(!["sim", "byte>", "other::step"].into_iter().any(picks));
    }

    #[test]
    fn launches_in_many_spellings() {
        let expected: Focus = "kernel=fft_2 launch=5..8 warp=1 lane=0..4".parse().unwrap();
        assert_eq!(expected.kernel.as_deref(), Some("fft_2"));
        assert_eq!(expected.ranges[9..], [1..=1, 0..=3, 5..=7]);
        for text in [
            "Lanes 0-3, Warp 1, Kernel FFT_2, Launches 5-7",
            "kernel = fft_2#5..=7; warp=1; lane=..4",
            "launch=5..8 warp=1 lane=0..4 kernel=fft_2",
            "launch=5..8,kernel=fft_2,warp=1,lane=0..4",
            "warp=1 launch=fft_2#5..8 lane=0..4",
        ] {
            assert_eq!(text.parse(), Ok(expected.clone()), "{text}");
        }
        for text in [
            "kernel=",
            "kernel=a#",
            "kernel=a#1 launch=2",
            "kernel=a kernel=b",
            "lane=32",
            "warp=1,2",
        ] {
            assert!(text.parse::<Focus>().is_err(), "{text}");
        }
    }
}
