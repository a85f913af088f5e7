//! Records as a warp wrote them: a batch at a time, and undecoded.
//!
//! What holds for a whole site, launch or warp can be tested once for a [`Batch`], and numbers can be
//! read as [columns]. [`Batches`] can be shared between threads.
//!
//! ```no_run
//! use gprint_decode::batch::columns;
//! use gprint_decode::dump::{Piece, Reader};
//!
//! // Counts the NaNs at the sites that log only numbers.
//! let (mut reader, mut nans) = (Reader::open("run.gplog")?, 0);
//! while let Some(piece) = reader.next_piece() {
//!     let Piece::Batches(batches) = piece? else { continue };
//!     for batch in batches.iter() {
//!         let payload = batch.payload();
//!         let columns = batch.site().columns().filter(|columns| payload.holds(columns));
//!         for column in columns.into_iter().flatten() {
//!             let is_nan = |bits: &&u64| columns::float(column.scalar, **bits).is_some_and(f64::is_nan);
//!             nans += payload.cells(column, &mut [0; 32]).iter().filter(is_nan).count();
//!         }
//!     }
//! }
//! # Ok::<(), gprint_decode::dump::Error>(())
//! ```

mod batches;
pub mod columns;

pub(crate) use batches::Offsets;
pub use batches::{Batch, Batches, count_records};
