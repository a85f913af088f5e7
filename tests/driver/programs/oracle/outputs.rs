//! Whether the text and the dump hold what the sink was given.

use std::collections::{BTreeMap, VecDeque};

use gprint::Notice;

use super::{Facts, thread_of};
use crate::programs::entries::{id_in, notices, records};
use crate::programs::script::{Call, Form};
use crate::programs::{Verdict, ensure};

/// The text holds the sink's records, and each line is one thread's, from its first piece to its last.
pub fn lines_are_whole(facts: &Facts) -> Verdict {
    // A level macro's line does not wait for the end of its thread's unfinished one.
    let queue_of = |call: &Call| (thread_of(call), matches!(call.form, Form::Level(_)));
    let mut queues: BTreeMap<_, VecDeque<&Call>> = BTreeMap::new();
    for call in facts
        .calls
        .iter()
        .filter(|call| facts.arrivals[call.id].is_some())
    {
        queues.entry(queue_of(call)).or_default().push_back(call);
    }
    for line in facts.run.text.lines() {
        let mut rest = line;
        if line.starts_with(char::is_alphabetic) {
            // A level macro's line starts with its level, block and thread.
            rest = line.split_once(": ").map_or(line, |(_, message)| message);
        }
        let first = id_in(rest).and_then(|id| facts.calls.get(id));
        let queue = first.and_then(|first| queues.get_mut(&queue_of(first)));
        let queue =
            queue.ok_or_else(|| format!("the text has the line {line:?}, and the sink has not"))?;
        loop {
            let next = queue
                .pop_front()
                .and_then(|call| Some((call, rest.strip_prefix(&call.text())?)));
            let (call, after) =
                next.ok_or_else(|| format!("the line {line:?} is not its thread's next"))?;
            rest = after;
            ensure!(
                call.form == Form::Piece || rest.is_empty(),
                "the line {line:?} runs on"
            );
            if rest.is_empty() {
                let next = queue.front().filter(|_| call.form == Form::Piece);
                let may_end = next.is_none_or(|next| may_be_parted(facts, call, next));
                ensure!(
                    may_end,
                    "the line {line:?} was broken before its next piece"
                );
                break;
            }
        }
    }
    let left = queues.values().flatten().next();
    ensure!(left.is_none(), "the text lacks {left:?}");
    Ok(())
}

/// Whether the program waited for the pieces' context, or an emulation timed out, between them. Such
/// a wait brings out all unfinished lines, since the host can't tell which stream a launch is on.
fn may_be_parted(facts: &Facts, piece: &Call, next: &Call) -> bool {
    if facts.is_emulated() {
        // A launch that crashes may reach its time-out too, and returns only the crash.
        return facts.run.program.settings.times_out && facts.was_cut(piece.launch);
    }
    let context_of = |launch: usize| facts.launches()[launch].context;
    facts.run.waits.iter().any(|waited| {
        let is_of_context = waited.function == "flush"
            || context_of(waited.launches.start) == context_of(piece.launch);
        is_of_context && waited.begun_by_end[piece.id] && !waited.returned_before[next.id]
    })
}

pub fn dump_agrees(facts: &Facts) -> Verdict {
    let contents = |entries| {
        let records = records(entries).map(|record| {
            (
                record.which_launch().to_string(),
                record.block(),
                record.thread(),
                record.time(),
                record.to_string(),
            )
        });
        let mut records: Vec<_> = records.collect();
        let mut notices: Vec<_> = notices(entries).map(Notice::to_string).collect();
        records.sort_unstable();
        notices.sort_unstable();
        (records, notices)
    };
    let (sink, dump) = (contents(&facts.run.sink), contents(&facts.run.dump));
    ensure!(dump.1 == sink.1, "the dump has other notices: {:?}", dump.1);
    ensure!(
        dump.0 == sink.0,
        "the dump's {} records are not the sink's {}",
        dump.0.len(),
        sink.0.len()
    );
    Ok(())
}
