//! The types that the other parts share: sites, records, events, faults, notices and filters.

mod damage;
mod dump_error;
mod event;
mod fault;
mod host_call;
mod kind;
mod launch;
mod notice;
mod record;
mod settings;
mod site;

pub use damage::Damage;
pub(crate) use damage::{DamageKind, MAX_SITE_BYTES, MAX_SITES};
pub use dump_error::Error as DumpError;
pub use event::{Event, LossCounts, Source};
pub(crate) use fault::Report;
pub use fault::{Failure, Fault, FaultCause, FaultKind, Finding, Whereabouts};
pub use kind::{Kind, Line, Properties, Route};
pub(crate) use launch::{Grid, MAX_NAME_BYTES};
pub use launch::{KernelCounts, KernelLaunch, Launch};
pub(crate) use notice::SORT_BYTES;
pub use notice::{Entry, Loss, LossCause, Notice};
pub use record::{Origin, Record, unravel};
pub use settings::{Focus, Order, ParseError, SaveFormat, Sites, parse};
pub use site::{BadDescriptor, Site, level_from_byte};
