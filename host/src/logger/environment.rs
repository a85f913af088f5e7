//! `GPRINT_*` variables that are misspelt.

use std::env;
use std::sync::Once;

use crate::util::warn;

/// Prefixes of the variables that gprint's build tools and tests read, and a logger does not.
const OTHERS: [&str; 6] = [
    "GPRINT_TOOLCHAIN",
    "GPRINT_ARCH",
    "GPRINT_CACHE",
    "GPRINT_KERNEL_COMMAND",
    "GPRINT_MATLAB_CASES",
    "GPRINT_TEST_",
];

/// Says which `GPRINT_*` variables are set and mean nothing, once in a process.
pub(super) fn warn_of_unknown(known: &[&str]) {
    static WARNED: Once = Once::new();
    let warn_of = |name: &str| {
        let upper = name.to_uppercase();
        let is_known = known.contains(&name) || OTHERS.iter().any(|other| name.starts_with(other));
        let nearest = known
            .iter()
            .min_by_key(|known| strsim::damerau_levenshtein(known, &upper));
        if let Some(nearest) = nearest.filter(|_| upper.starts_with("GPRINT_") && !is_known) {
            warn(format_args!(
                "{name} is not a setting, and is ignored; the nearest is {nearest}"
            ));
        }
    };
    WARNED.call_once(|| env::vars_os().for_each(|(name, _)| warn_of(&name.to_string_lossy())));
}
