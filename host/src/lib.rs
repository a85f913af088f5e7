//! Host.

mod array;
mod cursor;
mod decode;
pub mod dump;
mod event;
mod fault;
mod fprintf;
mod notice;
mod record;
mod render;
mod settings;
pub mod sink;
mod site;
mod types;
mod value;

pub use array::{Array, ArrayError, Class, Disp, Element, Layout, SaveFormat, Saver, Summary};
pub use fault::{Failure, Fault, FaultKind, Whereabouts};
pub use notice::{Loss, LossCause, Notice};
pub use record::{Entry, Record};
pub use settings::{Focus, Memory, Order, Overflow, ParseError, Sites};
pub use sink::Sink;
pub use site::{Kind, Site};
pub use value::{Range, Struct, Value};

/// No lock here guards state that a panic could leave half changed, so poison is ignored.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
