//! The dump's thread: writes each event to the file, and then passes it to the output thread.
//!
//! It sheds what stuck sinks have no room for, so they never cost the dump a record.

use std::io;

use gprint_decode::dump::Writer;
use gprint_decode::progress;

use super::message::Message;
use super::queue::{Inbox, Queue};
use super::reply::Answer;
use super::shared::Shared;

pub(super) fn run(dump: Writer, inbox: &Inbox, next: &Queue, shared: &Shared) {
    inbox.progress.adopt();
    let _shedding = next.start_shedding();
    let (mut dump, mut sites_taken) = (Some(dump), 0);
    while let Some(mut message) = inbox.next() {
        let (has_reply, checksum) = match &message {
            Message::Event(_, reply) => (reply.is_some(), None),
            Message::Summed(_, checksum) => (false, Some(*checksum)),
            Message::Rouse | Message::Flush(_) | Message::Close(_) => (false, None),
        };
        let written = match &message {
            Message::Rouse => continue,
            Message::Flush(_) => dump.as_mut().map(Writer::flush),
            Message::Close(_) => dump.take().map(Writer::finish),
            Message::Event(event, _) | Message::Summed(event, _) => dump.as_mut().map(|dump| {
                shared
                    .new_sites(&mut sites_taken)
                    .try_for_each(|site| dump.write(&site))?;
                dump.write_summed(event, checksum)?;
                // Before any wait, what is buffered goes to the system, where it outlives the process.
                let may_wait = has_reply || inbox.is_empty() || next.is_full();
                if may_wait {
                    dump.flush()
                } else {
                    io::Result::Ok(())
                }
            }),
        };
        if let Some(Err(error)) = written {
            dump = None;
            shared.report_end(error);
        }
        let is_last = matches!(message, Message::Close(_));
        if let Message::Event(_, Some(reply)) | Message::Close(reply) = &mut message
            && next.is_known_stuck()
        {
            // The dump has it. Whoever asked is spared another wait for the sinks.
            std::mem::take(reply).send(Answer::Shed);
        }
        // This wait ends within the patience, and kernels are to outwait it.
        let _working = progress::working();
        if next.send(message).is_err() || is_last {
            break;
        }
    }
}
