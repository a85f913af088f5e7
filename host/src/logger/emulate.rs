//! The logger's launches on the CPU.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::state::Logger;
use crate::cuda::KernelWait;
use crate::emulator::check::{Hooks, hooks_of_program};
use crate::emulator::cpp::Program;
use crate::emulator::launch::Emulator;
use crate::emulator::running::Request;
use crate::model::{Dim, Error, dim};
use crate::util::lock;
use crate::util::system::while_emulating;

/// The longest that a close waits for the emulations that are running. One of them may be what closes.
const CLOSE_WAIT: Duration = Duration::from_secs(2);

impl Logger {
    /// Runs `kernel` on the CPU, once for each thread of a launch, and delivers what it logs.
    ///
    /// # Safety
    /// As for a launch: `kernel` is called on several OS threads at once, whatever it captures, so
    /// it must be free of data races.
    pub unsafe fn emulate(
        &self,
        grid: impl Into<Dim>,
        block: impl Into<Dim>,
        kernel: impl Fn(),
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { self.emulate_any(None, grid.into(), block.into(), 0, &kernel, None) }
    }

    /// As [`Logger::emulate`], with a name. Records have it as both their
    /// [kernel](crate::Record::kernel) and their [launch's name](crate::Record::launch_name).
    ///
    /// # Safety
    /// As for [`Logger::emulate`].
    pub unsafe fn emulate_named(
        &self,
        name: &str,
        grid: impl Into<Dim>,
        block: impl Into<Dim>,
        kernel: impl Fn(),
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { self.emulate_any(Some(name), grid.into(), block.into(), 0, &kernel, None) }
    }

    /// As [`Logger::emulate`], with this many bytes of dynamic shared memory for each block.
    ///
    /// # Safety
    /// As for [`Logger::emulate`].
    pub unsafe fn emulate_shared(
        &self,
        grid: impl Into<Dim>,
        block: impl Into<Dim>,
        shared_bytes: u32,
        kernel: impl Fn(),
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { self.emulate_any(None, grid.into(), block.into(), shared_bytes, &kernel, None) }
    }

    /// Runs a C++ kernel, with a name if it has one and with this many bytes of dynamic shared memory.
    ///
    /// # Safety
    /// As for [`Logger::emulate`]. A thread may be ended without unwinding. Any hooks are the program's.
    #[cfg(all(feature = "cpp", target_os = "linux"))]
    pub unsafe fn emulate_cpp(
        &self,
        name: Option<&str>,
        (grid, block, shared_bytes): (Dim, Dim, u32),
        hooks: Option<Hooks>,
        kernel: &dyn Fn(),
    ) -> Result<(), Error> {
        // What the program has printed comes out first, even if the kernel then crashes the process.
        let _ = gprint_decode::sink::write_stdout("");
        // A dump lists the calls that are never reached too, so that `diff` can tell like ones apart.
        if let Some(own) = &self.shared.units
            && let additions = own.units.additions()
            && std::mem::replace(&mut self.state()?.emulated_additions, additions) != additions
        {
            for site in own.units.sites()? {
                self.shared.outlet.register(site)?;
            }
        }
        let program = Some((Arc::new(Program::find(shared_bytes as usize)), hooks));
        // SAFETY: the caller's promise.
        unsafe { self.emulate_any(name, grid, block, shared_bytes, kernel, program) }
    }

    /// # Safety
    /// As for [`Logger::emulate`].
    pub(super) unsafe fn emulate_any(
        &self,
        name: Option<&str>,
        grid: Dim,
        block: Dim,
        shared_bytes: u32,
        kernel: &dyn Fn(),
        cpp: Option<(Arc<Program>, Option<Hooks>)>,
    ) -> Result<(), Error> {
        self.note_use()?;
        let (cpp, hooks) = cpp.unzip();
        let hooks = hooks.unwrap_or_else(|| {
            hooks_of_program().map(|watch| Hooks {
                watch,
                give_way: None,
                host: None,
            })
        });
        dim::check_launch(grid, block, dim::MAX_BLOCK_THREADS)?;
        dim::check_shared_bytes(shared_bytes)?;
        let name_id = name.map_or(Ok(0), |name| self.name_id(name))?;
        let mut state = self.state()?;
        let emulator = match state.idle_emulators.pop() {
            Some(emulator) => emulator,
            None => Emulator::new(
                self.new_source(None),
                state.config,
                self.shared.outlet.clone(),
            )?
            .into(),
        };
        state.last_grid = state.last_grid.wrapping_add(1);
        let grid_id = state.last_grid;
        lock(&self.shared.busy_emulators).insert(grid_id, Arc::clone(&emulator));
        let launch = Request {
            grid,
            block,
            shared_bytes,
            grid_id,
            name: state.emulated_mark.unwrap_or(name_id),
            kernel: name.and_then(|name| state.emulated_kernels.count(name)),
            filters: state.filters.clone(),
            timeout: self.shared.timeout,
            settings: self.shared.emulation,
            cpp,
            hooks,
        };
        drop(state);
        self.claim_lines(emulator.ring());
        let (spans, source) = (self.shared.outlet.spans(), emulator.ring().source().id);
        spans.note_launch(source, None, 0);
        // SAFETY: the caller's promise.
        let outcome = while_emulating(|| unsafe { emulator.run(launch, kernel) });
        super::ending::give_way_to_signal();
        // Even one that failed has ended.
        let Ok(()) = spans.around_wait(source, None, || Ok::<_, std::convert::Infallible>(()));
        lock(&self.shared.busy_emulators).remove(&grid_id);
        // A launch that ends early ends its ring, as a fault ends a GPU's context.
        if !emulator.is_spent() {
            lock(&self.shared.state).idle_emulators.push(emulator);
        }
        outcome
    }

    /// Waits for the launches that other threads are emulating now, and for no later one.
    pub(crate) fn wait_for_emulations(&self) {
        let busy = || lock(&self.shared.busy_emulators);
        let grid_ids = Vec::from_iter(busy().keys().copied());
        while grid_ids.iter().any(|id| busy().contains_key(id)) {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Waits briefly for the running emulations, as when a kernel has called C's `exit`. Those that go
    /// on time out, so that their lines are delivered and the dump doesn't pass for whole.
    pub(super) fn outwait_emulations(&self, wait: KernelWait) -> Vec<Error> {
        let limit = wait.limit.map_or(CLOSE_WAIT, |limit| limit.min(CLOSE_WAIT));
        let (outlet, start) = (&self.shared.outlet, Instant::now());
        let busy = || Vec::from_iter(lock(&self.shared.busy_emulators).values().cloned());
        let (mut progress, mut since) = (outlet.progress(), start);
        while busy().iter().any(|emulator| emulator.is_running()) && since.elapsed() < limit {
            std::thread::sleep(Duration::from_millis(1));
            let has_logged = std::mem::replace(&mut progress, outlet.progress()) != progress;
            if has_logged && wait.is_renewed && start.elapsed() + limit < outlet.patience {
                since = Instant::now();
            }
        }
        let end = |emulator: Arc<Emulator>| match emulator.is_running() {
            true => Some(emulator.ring().time_out(limit, true)),
            false => emulator.deliver_rest().err(),
        };
        busy().into_iter().filter_map(end).collect()
    }
}
