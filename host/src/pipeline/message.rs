//! What goes through the pipeline's queues.

use gprint_decode::Event;

use super::reply::Reply;

pub(super) enum Message {
    Event(Event, Option<Reply>),
    /// Batches, with the checksum of their batches in the dump.
    Summed(Event, u32),
    /// Wakes the thread, which then spins for the next message.
    Rouse,
    /// Asks for a reply once the sinks have had all before it.
    Flush(Reply),
    Close(Reply),
}

/// The id of the event's source, if it may bring out that source's lines.
pub(super) fn source_of(event: &Event) -> Option<u32> {
    match event {
        Event::Batches { source, .. } | Event::Sync { source } | Event::Fault { source, .. } => {
            Some(source.id)
        }
        Event::Loss(loss) => Some(loss.source),
        _ => None,
    }
}
