//! `GPRINT_*` variables as people set them: quoted, misspelt, or naming a folder for a file.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf, is_separator};
use std::sync::Once;

use gprint_decode::{ParseError, parse};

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
/// The name of a dump for which only a folder is given.
const DUMP_NAME: &str = "run-{n}.gplog";

/// Reads a setting that can also be `none` or `off`.
pub(super) fn optional<T>(
    parse: fn(&str) -> Result<T, ParseError>,
) -> impl Fn(&str) -> Result<Option<T>, ParseError> {
    move |text| match text.to_lowercase().as_str() {
        "none" | "off" | "no" | "never" | "unlimited" => Ok(None),
        _ => parse(text).map(Some),
    }
}

/// A path, with a leading `~` replaced by the home folder. A shell doesn't do that inside quotes.
pub(super) fn path(value: OsString) -> PathBuf {
    let path = PathBuf::from(value);
    let in_home = path.strip_prefix("~").ok().zip(env::home_dir());
    in_home.map_or_else(|| path.clone(), |(rest, home)| home.join(rest))
}

/// A path or, as `None`, a word for "off". A word for "on" is the current folder.
pub(super) fn optional_path(value: OsString) -> Option<PathBuf> {
    match optional(parse::switch)(&value.to_string_lossy()) {
        Ok(on) => on.unwrap_or(false).then(|| ".".into()),
        Err(_) => Some(path(value)),
    }
}

/// The dump that `GPRINT_DUMP` asks for, if it asks for one.
pub(super) fn dump_path(value: OsString) -> Option<PathBuf> {
    let names_folder = value.to_string_lossy().ends_with(is_separator);
    optional_path(value).map(|path| {
        if names_folder || path.is_dir() {
            path.join(DUMP_NAME)
        } else {
            path
        }
    })
}

/// The name with `-{n}` before its extension.
pub(super) fn numbered(path: &Path) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push("-{n}");
    path.extension()
        .into_iter()
        .for_each(|extension| name.extend([".".as_ref(), extension]));
    path.with_file_name(name)
}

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
