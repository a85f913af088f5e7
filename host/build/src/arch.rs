//! GPU architectures, as people write them and as rustc wants them.

use crate::Error;

/// The default: the oldest architecture that CUDA 13 assembles for. Its PTX runs on every later GPU.
pub(crate) const DEFAULT: &str = "sm_75";
/// The oldest that gprint supports. Log calls need Volta's `match` instruction and memory model.
const OLDEST: u32 = 70;

/// An architecture, such as `sm_90a`.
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

    /// Whether LLVM's default PTX version for it is too old. LLVM picks the oldest version that
    /// knows the architecture, and before sm_75 that is one without `nanosleep`.
    pub(crate) fn needs_newer_ptx(&self) -> bool {
        self.number < 75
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
