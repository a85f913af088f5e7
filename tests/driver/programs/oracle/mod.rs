//! Judges a run by gprint's promises, and by the table in docs/failures.md.

mod counts;
mod outputs;
mod reports;

use std::collections::BTreeMap;

use gprint::{Entry, Error, Fault, Overflow};

use super::entries::{id_in, is_time_out, notices};
use super::host::{Run, Waited};
use super::program::{BackEnd, Thing};
use super::script::{Call, Form, LaunchScript};
use super::{Verdict, ensure};

/// A launch, block and thread.
type Thread = (usize, u32, u32);

fn thread_of(call: &Call) -> Thread {
    (call.launch, call.block, call.thread)
}

/// What the checks need to know of a run.
struct Facts<'a> {
    run: &'a Run,
    calls: &'a [Call],
    /// For each call, the index of its record among the sink's entries.
    arrivals: Vec<Option<usize>>,
}

pub fn check(run: &Run) -> Verdict {
    let checks = || {
        let facts = Facts::new(run)?;
        counts::filters_hold(&facts)?;
        counts::counts_are_true(&facts)?;
        run.waits
            .iter()
            .try_for_each(|waited| reports::wait_kept_its_word(&facts, waited))?;
        counts::nothing_is_lost_in_silence(&facts)?;
        counts::ring_kept_what_it_should(&facts)?;
        counts::newest_are_kept(&facts)?;
        reports::crashes_are_reported(&facts)?;
        outputs::lines_are_whole(&facts)?;
        outputs::dump_agrees(&facts)
    };
    checks().map_err(|broken| {
        let told =
            notices(&run.sink).map(|notice| notice.to_string().lines().next().map(String::from));
        format!(
            "{broken}; the notices were {:?}",
            Vec::from_iter(told.flatten().take(8))
        )
    })
}

impl<'a> Facts<'a> {
    /// Also checks that each record is whole, came once, and came in its thread's order.
    fn new(run: &'a Run) -> Result<Self, String> {
        let calls = run.script.calls.as_slice();
        let (mut arrivals, mut latest) = (vec![None; calls.len()], BTreeMap::new());
        for (index, entry) in run.sink.iter().enumerate() {
            let Entry::Record(record) = entry else {
                continue;
            };
            let text = record.to_string();
            let call = id_in(&text)
                .and_then(|id| calls.get(id))
                .filter(|call| call.was_reached());
            let call = call.ok_or_else(|| format!("no call wrote {record:?}"))?;
            let origin = ([call.block, 0, 0], [call.thread, 0, 0]);
            ensure!(
                text == call.text() && (record.block(), record.thread()) == origin,
                "{call:?} came as {record:?}"
            );
            ensure!(
                arrivals[call.id].replace(index).is_none(),
                "{call:?} came twice"
            );
            ensure!(
                latest.insert(thread_of(call), call.id) < Some(call.id),
                "{call:?} came after a later call"
            );
        }
        Ok(Self {
            run,
            calls,
            arrivals,
        })
    }

    fn is_emulated(&self) -> bool {
        self.run.program.back_end == BackEnd::Emulator
    }

    fn launches(&self) -> &'a [LaunchScript] {
        &self.run.script.launches
    }

    /// Whether the emulator's time-out ended the launch.
    fn has_timed_out(&self, launch: usize) -> bool {
        let timed_out = |waited: &Waited| fault_in(&waited.outcome).is_some_and(is_time_out);
        let mut waits = self
            .run
            .waits
            .iter()
            .filter(|waited| waited.function == "emulate");
        waits.any(|waited| waited.launches.contains(&launch) && timed_out(waited))
    }

    /// Whether a crash, or the emulator's time-out, may have stopped the launch's threads.
    fn was_cut(&self, launch: usize) -> bool {
        let own = &self.launches()[launch];
        if self.is_emulated() {
            own.has_crashed() || self.has_timed_out(launch)
        } else {
            self.launches()
                .iter()
                .any(|other| other.context == own.context && other.has_crashed())
        }
    }

    /// Whether the launch's context was destroyed before the logger was dropped.
    fn was_orphaned(&self, launch: usize) -> bool {
        let position = |thing| {
            self.run
                .program
                .drops
                .iter()
                .position(|&other| other == thing)
        };
        !self.is_emulated()
            && position(Thing::Context(self.launches()[launch].context)) < position(Thing::Logger)
    }

    /// For each launch, whether gprint could count its records exactly to the end.
    fn countable(&self) -> Vec<bool> {
        let launches = 0..self.launches().len();
        launches
            .map(|launch| !self.was_cut(launch) && !self.was_orphaned(launch))
            .collect()
    }

    /// The calls that passed the filters and were not delivered.
    fn missing(&self) -> impl Iterator<Item = &'a Call> {
        self.calls
            .iter()
            .filter(|call| call.was_reached() && self.arrivals[call.id].is_none())
    }

    /// Whether gprint must account for the call even after a crash. A GPU's thread may die before
    /// it has written anything, but the emulator decides itself where threads stop.
    fn is_owed(&self, call: &Call) -> bool {
        call.has_returned() || self.is_emulated() && self.run.script.has_values(call)
    }

    fn passes_level(&self, call: &Call) -> bool {
        !matches!(call.form, Form::Level(level) if level > self.run.program.settings.level)
    }

    /// Whether a sync may read a ring that keeps the last records while a kernel writes to it.
    fn may_count_late(&self) -> bool {
        self.run.program.settings.overflow == Overflow::KeepLast && !self.is_read_at_rest()
    }

    /// Whether no sync can read the ring, and reopen it, while a kernel writes.
    fn is_read_at_rest(&self) -> bool {
        if self.is_emulated() {
            !self.run.program.settings.times_out
        } else {
            self.launches().len() == 1
                && self
                    .run
                    .waits
                    .iter()
                    .all(|waited| !waited.launches.is_empty() || waited.function == "set_ring_size")
        }
    }
}

fn fault_in(outcome: &Result<(), Error>) -> Option<&Fault> {
    outcome.as_ref().err()?.fault()
}
