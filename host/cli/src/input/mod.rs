//! Reads dumps through the filters, and prints their losses, faults and damage to stderr.
//!
//! One thread cuts a dump into stretches. Workers filter them and make something of each: text, figures
//! or rows. The first thread takes those results in the dump's order, so nothing depends on how many
//! workers there are.

mod dump;
mod progress;
mod scan;
mod sieve;
mod stretch;

pub use self::dump::{Dump, Pass, failures};
pub use self::progress::{Progress, label_if_stdout_is_file};
pub use self::scan::{Counts, Taken};
pub use self::stretch::{Consumer, Cursor, Picked, Seen, record_number};
