//! GPU architectures, as people write them and as rustc wants them.

use crate::Error;

/// The oldest architecture that CUDA 13 assembles for. Its PTX runs on every later GPU.
pub(crate) const DEFAULT: &str = "sm_75";
/// The ring's writer needs Volta's `match` instruction and memory model.
const OLDEST: u32 = 70;

#[derive(Debug, PartialEq)]
pub(crate) struct Arch {
    number: u32,
    suffix: Option<char>,
}

impl Arch {
    /// Reads `sm_90a`, `compute_90`, `90` or `9.0`.
    pub(crate) fn parse(given: &str) -> Result<Self, Error> {
        let text = given.trim().to_ascii_lowercase();
        let text = ["sm", "compute"]
            .iter()
            .find_map(|prefix| text.strip_prefix(prefix))
            .unwrap_or(&text)
            .trim_start_matches(['_', '-', ' ']);
        let suffix = text.chars().last().filter(|last| matches!(last, 'a' | 'f'));
        let digits = &text[..text.len() - usize::from(suffix.is_some())];
        let arch = given.to_owned();
        match digits.replacen('.', "", 1).parse() {
            Ok(number @ OLDEST..) => Ok(Self { number, suffix }),
            Ok(10..) => Err(Error::OldArch { arch }),
            _ => Err(Error::UnknownArch { arch }),
        }
    }

    pub(crate) fn name(&self) -> String {
        format!("sm_{}{}", self.number, String::from_iter(self.suffix))
    }

    /// LLVM writes the oldest PTX version that knows the architecture, and before 6.3 that has no
    /// `nanosleep`. From sm_75 on it is new enough.
    pub(crate) fn ptx_version_feature(&self) -> Option<&'static str> {
        (self.number < 75).then_some("+ptx63")
    }

    pub(crate) fn rustflags(&self) -> Vec<String> {
        let mut flags = vec![format!("-Ctarget-cpu={}", self.name())];
        flags.extend(
            self.ptx_version_feature()
                .map(|feature| format!("-Ctarget-feature={feature}")),
        );
        flags
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_ways_people_write_an_architecture() {
        for (given, name) in [
            ("sm_75", "sm_75"),
            (" SM_90a ", "sm_90a"),
            ("sm80", "sm_80"),
            ("compute_70", "sm_70"),
            ("86", "sm_86"),
            ("12.0", "sm_120"),
            ("sm_100f", "sm_100f"),
        ] {
            assert_eq!(Arch::parse(given).unwrap().name(), name);
        }
    }

    #[test]
    fn refuses_old_and_unknown_architectures() {
        for old in ["sm_61", "5.2"] {
            assert!(matches!(Arch::parse(old), Err(Error::OldArch { .. })));
        }
        for bad in ["", "a", "9", "hopper", "sm_", "sm_90x", "9.0.1", "sm_é"] {
            assert!(matches!(Arch::parse(bad), Err(Error::UnknownArch { .. })));
        }
    }
}
