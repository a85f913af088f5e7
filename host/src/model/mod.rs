//! The types that the other parts share: sites, records, events, faults, notices, errors and settings.

mod damage;
pub(crate) mod dim;
mod dump_error;
mod error;
mod event;
mod fault;
pub(crate) mod host_call;
mod kernel;
mod kind;
mod notice;
pub(crate) mod parts;
mod record;
mod settings;
mod site;

pub use damage::Damage;
pub(crate) use damage::{DamageKind, MAX_SITE_BYTES, MAX_SITES};
pub use dim::Dim;
pub use dump_error::Error as DumpError;
pub use error::Error;
pub(crate) use event::{Event, FaultCause, Finding, LossCounts, Source};
pub(crate) use fault::Report;
pub use fault::{Failure, Fault, FaultDetails, FaultKind, Whereabouts, fault_details};
pub(crate) use kernel::{KernelCounts, KernelLaunch, MAX_NAME_BYTES};
pub use kind::{Kind, Line, Properties, Route, properties};
pub(crate) use notice::SORT_BYTES;
pub use notice::{Loss, LossCause, Notice};
pub use record::{Entry, Record};
pub(crate) use record::{Grid, Launch, Origin, unravel};
pub(crate) use settings::{Emulation, parse};
pub use settings::{Focus, Memory, Order, Overflow, ParseError, SaveFormat, Schedule, Sites};
pub use site::Site;
pub(crate) use site::{BadDescriptor, level_from_byte};
