//! Turns what CUDA kernels log with gprint into values, text and dumps. It knows no hardware.
//!
//! Data goes one way. A ring or a [dump] gives [events](Event), a [`Decoder`] makes
//! [batches](batch) of [records](Record) and [notices](Notice) of them, and [sinks](sink) take those.
//!
//! A program that logs depends on `gprint`, which re-exports what it needs from here. A tool that
//! only reads dumps starts from [`dump::Reader`].

pub mod batch;
pub mod compare;
mod decode;
pub mod dump;
mod model;
pub mod sink;
mod text;
mod util;
mod value;

pub use decode::{Decoded, Decoder, MAX_NAMES, Running};
pub use model::{
    BadDescriptor, Entry, Event, Failure, Fault, FaultCause, FaultKind, Finding, Focus,
    KernelCounts, KernelLaunch, Kind, Launch, Line, Loss, LossCause, LossCounts, Notice, Order,
    Origin, ParseError, Properties, Record, Route, SaveFormat, Site, Sites, Source, Whereabouts,
    level_from_byte, parse, unravel,
};
pub use sink::Sink;
pub use sink::save::Saver;
pub use text::{Coordinates, Counted, Disp, DispFormat, Summary};
pub use util::{IS_OPTIMISED, abridged, clipped, lanes_of, progress};
pub use value::{Array, ArrayError, Class, Element, Layout, Range, Struct, TinyFloat, Value};
