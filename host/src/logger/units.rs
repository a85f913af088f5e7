//! Attaching a C++ program's units. A program on CUDA's runtime API never sees its contexts or modules,
//! so the logger attaches the units to each context as it meets it.

use gprint_wire::ring;
use rustc_hash::FxHashMap;

use super::advice;
use super::state::{Attachments, Logger, first_error};
use crate::cuda::{Context, Units, runtime};
use crate::model::Error;
use crate::ring::Subject;
use crate::util::{lock, warn};

/// The runtime's error for a unit that it doesn't know yet, while static constructors are running.
const UNREGISTERED: &str = "cudaErrorInvalidSymbol";

/// The stack for kernels that were compiled with `-G`, where a call with a string takes over 1 KiB. One that
/// recurses gets only the context's limit, and this leaves it the 1 KiB that it would have had.
const DEBUG_STACK_BYTES: usize = 5 << 9;

/// A unit's source file, and the address of its handle or the name of the runtime's error.
type Found = (String, Result<u64, String>);

fn find_handles(units: &Units) -> Result<Vec<Found>, Error> {
    let mut found = Vec::new();
    for unit in units.slots() {
        let Some(unit) = &*lock(&unit) else { continue };
        if unit.ring_version != ring::VERSION {
            let found = unit.ring_version;
            return Err(Error::RingVersion { found });
        }
        let handle = runtime::beside_captures(&unit.find_handle)?;
        found.push((unit.file.clone(), handle));
    }
    Ok(found)
}

impl Logger {
    pub(super) fn has_units(&self) -> bool {
        (self.shared.units.as_ref()).is_some_and(|own| !own.units.slots().is_empty())
    }

    /// Makes the units log here, in the contexts that exist and in later ones. It doesn't start CUDA.
    pub(crate) fn take_units(&self) {
        let Some(own) = &self.shared.units else {
            return;
        };
        *lock(&own.attached) = Some(FxHashMap::default());
        self.before_launch_anywhere();
    }

    /// Attaches the units in every context that exists. An error waits for the next sync.
    pub(crate) fn before_launch_anywhere(&self) {
        (self.attach_units_everywhere()).unwrap_or_else(|error| self.keep_error(error));
    }

    /// Leaves the units to another logger from now on.
    pub(crate) fn leave_units(&self) {
        if let Some(own) = &self.shared.units {
            *lock(&own.attached) = None;
        }
    }

    /// As [`Logger::attach_units`], where no error can be returned. It waits for the next sync.
    pub fn before_launch(&self) {
        (self.attach_units()).unwrap_or_else(|error| self.keep_error(error));
    }

    /// Attaches its [units](crate::Builder::units) where this thread's next launch will run, and makes
    /// that context if need be.
    pub fn attach_units(&self) -> Result<(), Error> {
        self.check_process()?;
        let Some(own) = self.unattached_in(Context::existing) else {
            return Ok(());
        };
        let _attaching = lock(&own.attaching);
        if self.unattached_in(Context::existing).is_none() {
            return Ok(());
        }
        let additions = own.units.additions();
        let found = find_handles(own.units)?;
        if found.is_empty() {
            return Ok(());
        }
        let context = Context::current()?;
        let is_early = |found: &Found| found.1.as_ref().is_err_and(|name| name == UNREGISTERED);
        let is_final = !found.iter().any(is_early);
        let outcome = self.attach_found(own.units, context, found);
        if is_final && let Some(attached) = &mut *lock(&own.attached) {
            // A failure is reported once, and not tried again at every launch.
            attached.insert(context.id, additions);
        }
        // The lines of a context that was reset come before those of its successor.
        outcome.and(self.flush_dead_contexts())
    }

    /// Its units, if some of them have yet to be attached in the context.
    fn unattached_in(&self, context: impl FnOnce() -> Option<Context>) -> Option<&Attachments> {
        let own = self.shared.units.as_ref()?;
        let (context, attached) = (context(), lock(&own.attached));
        let attached = attached.as_ref()?;
        let additions = context.and_then(|context| attached.get(&context.id).copied());
        (additions.unwrap_or(0) != own.units.additions()).then_some(own)
    }

    fn attach_found(
        &self,
        units: &Units,
        context: Context,
        found: Vec<Found>,
    ) -> Result<(), Error> {
        self.note_use()?;
        if units.has_debug_build() {
            let reserved = runtime::beside_captures(|| context.reserve_stack(DEBUG_STACK_BYTES))?;
            reserved.unwrap_or_else(advice::on_short_stack);
        }
        let sites = units.sites()?.into_iter();
        let sites = sites.map(|site| self.shared.outlet.register(site));
        let sites = sites.collect::<Result<Vec<_>, _>>()?;
        // The first unit brings the places of all.
        let mut places = sites.iter().map(|site| Subject::from(&**site));
        let state = self.state()?;
        let gpu = self.gpu_or_new(context, &state)?;
        // nvcc lists the calls of only one architecture, and clang only those that its host pass sees.
        gpu.ring().expect_unlisted();
        for (file, handle) in found {
            let handle = match handle {
                Ok(handle) => handle,
                Err(name) if name == UNREGISTERED => continue,
                Err(name) => {
                    gpu.report_crash().map_or(Ok(()), Err)?;
                    warn(format_args!(
                        "the kernels of {file} can't log on GPU {}, as CUDA can't load them ({name}); check that they were compiled for it",
                        context.device()?
                    ));
                    continue;
                }
            };
            if gpu.has_missed_calls(handle)? {
                warn(format_args!(
                    "a kernel of {file} made log calls on GPU {} before gprint knew of its launch, and they are lost; include <gprint/gprint.cuh> in the file that launches it, or link as gprint's CMake package and pkg-config file do",
                    context.device()?
                ));
            }
            gpu.attach(handle, &mut places, &state.filters)?;
        }
        Ok(())
    }

    /// Attaches the units in a context that exists.
    pub(super) fn attach_units_in(&self, context: Context) -> Result<(), Error> {
        match self.unattached_in(|| Some(context)) {
            Some(_) => context.while_current(|| self.attach_units())?,
            None => Ok(()),
        }
    }

    pub(super) fn attach_units_everywhere(&self) -> Result<(), Error> {
        if !self.has_units() {
            return Ok(());
        }
        let contexts = (Context::existing().into_iter()).chain(runtime::primary_contexts());
        let errors = contexts.filter_map(|context| self.attach_units_in(context).err());
        first_error(errors.collect())
    }

    /// Attaches the units for the last time, which finds the kernels that logged unseen.
    pub(super) fn attach_units_at_end(&self) -> Result<(), Error> {
        // Attaching would wait for ever behind a hung kernel.
        let is_due = |&context: &Context| {
            self.unattached_in(|| Some(context)).is_some()
                && context.wait_within(Some(runtime::BRIEF)).unwrap_or(false)
        };
        let contexts = self.has_units().then(runtime::primary_contexts);
        let due = contexts.into_iter().flatten().filter(is_due);
        let errors = Vec::from_iter(due.filter_map(|context| self.attach_units_in(context).err()));
        self.leave_units();
        first_error(errors)
    }
}
