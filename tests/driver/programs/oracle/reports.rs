//! Whether each wait returned what it should, and each crash was reported.

use gprint::{Error, Fault, FaultKind};

use super::Facts;
use crate::programs::entries::{dropped, drops, faults, is_time_out};
use crate::programs::host::Waited;
use crate::programs::program::Trouble;
use crate::programs::script::LaunchScript;
use crate::programs::{Verdict, ensure};

pub fn wait_kept_its_word(facts: &Facts, waited: &Waited) -> Verdict {
    let Waited {
        function,
        outcome,
        launches,
        ..
    } = waited;
    let crashed = launches
        .clone()
        .any(|launch| facts.launches()[launch].has_crashed());
    // The emulator has returned a crash before any later call begins.
    let must_fail = crashed && (!facts.is_emulated() || *function == "emulate");
    let sink_errors = facts
        .run
        .waits
        .iter()
        .filter(|other| matches!(other.outcome, Err(Error::Sink(_))));
    match outcome {
        Ok(()) => {
            let is_told = !waited.sink_had_failed || sink_errors.count() > 0;
            ensure!(
                is_told || *function == "set_ring_size",
                "{function} did not say that a sink had failed"
            );
        }
        Err(Error::Sink(_)) => ensure!(
            sink_errors.count() == 1,
            "one sink's failure was returned twice"
        ),
        Err(Error::Fault(fault)) if is_time_out(fault) => {
            let has_time_out = *function == "sync_timeout" || facts.run.program.settings.times_out;
            ensure!(has_time_out, "{function} timed out: {fault}");
            if facts.is_emulated() {
                return Ok(());
            }
        }
        Err(Error::Fault(fault)) => {
            ensure!(
                facts
                    .launches()
                    .iter()
                    .any(|launch| is_report_of(facts, fault, launch)),
                "{function} made up a fault: {fault}"
            );
            let has_come =
                faults(&facts.run.sink[..waited.entries]).any(|told| told.kind() == fault.kind());
            ensure!(
                has_come,
                "{function} returned a fault that the sink had not been given"
            );
            return Ok(());
        }
        Err(error) => return Err(format!("{function} failed: {error}")),
    }
    // A flush may return another context's sink error, or a resize its own, before the crash.
    let is_masked =
        matches!(outcome, Err(Error::Sink(_))) && matches!(*function, "flush" | "set_ring_size");
    if is_masked && (crashed || *function == "set_ring_size") {
        return Ok(());
    }
    ensure!(!must_fail, "{function} returned {outcome:?} after a crash");
    let is_late = |&&id: &&usize| {
        facts.calls[id].was_reached() && facts.arrivals[id].is_none_or(|at| at >= waited.entries)
    };
    let is_cut = |id: &&usize| facts.is_emulated() && facts.was_cut(facts.calls[**id].launch);
    let late = waited
        .due
        .iter()
        .filter(is_late)
        .filter(|id| !is_cut(id))
        .count();
    let counted = dropped(&facts.run.sink[..waited.entries]);
    let was_told = drops(&facts.run.sink[..waited.entries]).next().is_some();
    ensure!(
        late <= counted || was_told && facts.may_count_late(),
        "{function} returned with {late} records not delivered, and {counted} reported lost"
    );
    Ok(())
}

pub fn crashes_are_reported(facts: &Facts) -> Verdict {
    let reports: Vec<_> = faults(&facts.run.sink)
        .filter(|fault| !is_time_out(fault))
        .collect();
    let crashes = facts
        .launches()
        .iter()
        .filter(|launch| launch.has_crashed())
        .count();
    ensure!(
        reports.len() <= crashes,
        "{crashes} crashes gave {} reports",
        reports.len()
    );
    for fault in faults(&facts.run.sink).filter(|fault| fault.kind() != FaultKind::Timeout) {
        ensure!(
            facts
                .launches()
                .iter()
                .any(|launch| is_report_of(facts, fault, launch)),
            "a report is false: {fault}"
        );
    }
    for (index, launch) in facts
        .launches()
        .iter()
        .enumerate()
        .filter(|(_, launch)| launch.has_crashed())
    {
        // Only the driver knows of an illegal address, and it forgets with the context.
        let leaves_report = matches!(launch.trouble(), Some(Trouble::Assert | Trouble::Panic));
        let is_due = if facts.is_emulated() {
            !facts.has_timed_out(index)
        } else {
            leaves_report || !facts.was_orphaned(index)
        };
        let is_reported = reports
            .iter()
            .any(|fault| is_report_of(facts, fault, launch));
        ensure!(
            is_reported || !is_due,
            "launch {index} ended in {:?}, and no report reached the sink",
            launch.trouble()
        );
    }
    Ok(())
}

fn is_report_of(facts: &Facts, fault: &Fault, launch: &LaunchScript) -> bool {
    let kind = match launch.trouble() {
        Some(Trouble::Assert) => FaultKind::Assert,
        Some(Trouble::Panic) => FaultKind::Panic,
        Some(Trouble::IllegalAddress | Trouble::CrashInCall) => {
            return fault.kind() == FaultKind::Cuda
                && fault.cuda_error() == Some("CUDA_ERROR_ILLEGAL_ADDRESS");
        }
        Some(Trouble::Spin) | None => return false,
    };
    let number = facts
        .launches()
        .iter()
        .take_while(|other| !std::ptr::eq(*other, launch))
        .count();
    fault.kind() == kind
        && fault.failures().iter().all(|failure| {
            let record = failure.record();
            let index = record.block()[0] * launch.plan.threads + record.thread()[0];
            failure
                .to_string()
                .contains(&format!("launch {number} thread {index} failed"))
        })
}
