//! Whether each record was delivered or counted, and the ring kept what its policy says.

use gprint::{Loss, LossCause, Memory, Overflow};

use super::{Facts, thread_of};
use crate::programs::entries::{dropped, drops, faults, is_time_out, losses, notices};
use crate::programs::script::{Call, Form};
use crate::programs::{Verdict, ensure};

pub fn filters_hold(facts: &Facts) -> Verdict {
    let (mut surely_held, mut maybe_held, countable) = (0, 0, facts.countable());
    for call in facts.calls.iter().filter(|call| call.has_begun()) {
        let may_be_mute = call.form == Form::Guard && facts.was_cut(call.launch);
        if call.was_reached() || !facts.passes_level(call) {
            ensure!(
                call.was_reached() == facts.passes_level(call),
                "{call:?} passed the level"
            );
        } else if facts.run.program.settings.limit.is_some() {
            maybe_held += 1;
            surely_held += u64::from(countable[call.launch]);
        } else {
            ensure!(
                !call.has_returned() || may_be_mute,
                "no filter was set that stops {call:?}"
            );
        }
    }
    let held = losses(&facts.run.sink).filter(|loss| loss.cause() == LossCause::Limit);
    let held: u64 = held.map(Loss::count).sum();
    ensure!(
        (surely_held..=maybe_held).contains(&held),
        "the limit held back {surely_held} to {maybe_held} records, and {held} were reported"
    );
    Ok(())
}

pub fn counts_are_true(facts: &Facts) -> Verdict {
    let (missing, counted, countable) = (
        facts.missing().count(),
        dropped(&facts.run.sink),
        facts.countable(),
    );
    ensure!(
        counted <= missing,
        "{missing} records are missing, and {counted} were reported lost"
    );
    let due = facts
        .missing()
        .filter(|call| countable[call.launch])
        .count();
    ensure!(
        counted >= due,
        "{due} records of launches that ended well are missing, and {counted} were reported lost"
    );
    let may_estimate = countable.contains(&false)
        || faults(&facts.run.sink).any(is_time_out)
        || facts.may_count_late();
    ensure!(
        may_estimate || losses(&facts.run.sink).all(Loss::is_exact),
        "a count says \"at least\" without cause"
    );
    Ok(())
}

/// Where the counts fall short, the sink must have been told that they do.
pub fn nothing_is_lost_in_silence(facts: &Facts) -> Verdict {
    let owed: Vec<_> = facts.missing().filter(|call| facts.is_owed(call)).collect();
    let says_at_least = drops(&facts.run.sink).any(|loss| !loss.is_exact());
    let says_ring_is_lost = facts.run.program.settings.memory == Memory::Device
        && notices(&facts.run.sink).any(|notice| notice.to_string().contains("in device memory"));
    ensure!(
        dropped(&facts.run.sink) >= owed.len() || says_at_least || says_ring_is_lost,
        "{} records are missing, the first being {:?}, and the sink was not told",
        owed.len(),
        owed[0]
    );
    Ok(())
}

pub fn ring_kept_what_it_should(facts: &Facts) -> Verdict {
    let (program, settings) = (&facts.run.program, facts.run.program.settings);
    let sizes = program.rounds.iter().filter_map(|round| round.ring_bytes);
    let written = facts.calls.iter().filter(|call| call.was_reached());
    let never_filled =
        written.map(Call::most_ring_bytes).sum::<u64>() < sizes.fold(settings.ring_bytes, u64::min);
    let is_read_at_rest = facts.is_read_at_rest();
    let is_mapped = settings.memory == Memory::Mapped;
    let keeps_all = match settings.overflow {
        Overflow::Wait => never_filled || is_mapped,
        Overflow::KeepFirst => never_filled,
        _ => never_filled && is_read_at_rest,
    };
    let countable = facts.countable();
    for call in facts.missing() {
        let is_readable = is_mapped || countable[call.launch];
        // A thread that waits for room may be stopped there.
        let was_written = call.has_returned() || facts.is_owed(call) && never_filled;
        ensure!(
            !(keeps_all && is_readable && was_written),
            "the ring should have kept {call:?}"
        );
        let next = facts
            .calls
            .get(call.id + 1)
            .filter(|next| thread_of(next) == thread_of(call));
        let is_hole =
            next.is_some_and(|next| facts.arrivals[next.id].is_some() && next.form != Form::Guard);
        let keeps_first = settings.overflow != Overflow::KeepLast && is_read_at_rest;
        ensure!(
            !(keeps_first && is_hole),
            "{call:?} is missing, but its thread's next record came"
        );
    }
    Ok(())
}

/// With one writer at a time, a flight recorder holds the end of the run, crash or not.
pub fn newest_are_kept(facts: &Facts) -> Verdict {
    let settings = facts.run.program.settings;
    let has_one_writer =
        !facts.is_emulated() && facts.is_read_at_rest() && facts.launches()[0].plan.blocks == 1;
    if !has_one_writer
        || (settings.memory, settings.overflow) != (Memory::Mapped, Overflow::KeepLast)
    {
        return Ok(());
    }
    // An outer record begins before its inner one, and so is overwritten first.
    let is_written =
        |call: &&Call| call.was_reached() && call.has_returned() && call.form != Form::Outer;
    let written = facts.calls.iter().filter(is_written);
    let came: Vec<bool> = written
        .map(|call| facts.arrivals[call.id].is_some())
        .collect();
    ensure!(
        came.is_sorted() && came.last() != Some(&false),
        "older records were kept than some that were lost"
    );
    Ok(())
}
