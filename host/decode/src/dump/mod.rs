//! Dumps: a run's events in a `.gplog` file, which needs neither the program nor a GPU to read.
//!
//! `GPRINT_DUMP=run.gplog` writes one. The `gprint` viewer reads it, and so does a [`Reader`].

mod ahead;
mod events;
mod frame;
mod of_host;
mod path;
mod reader;
mod scan;
#[cfg(test)]
mod tests;
mod writer;

pub use crate::model::{Damage, DumpError as Error};
pub use ahead::Spawn;
pub use of_host::finish_host_dump;
pub(crate) use of_host::record_host_call;
pub use reader::{Piece, Reader};
pub use writer::{Writer, checksum_of_batches};
