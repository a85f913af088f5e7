//! What a test holds of the fake driver, as a program holds the objects of its CUDA binding.
//!
//! They may be dropped in any order, but for the [`Gpu`], which goes last. These calls are named
//! "program" on the driver's record, so hooks and counts see only gprint's.

use std::ffi::{CStr, c_void};
use std::ptr::without_provenance_mut;
use std::sync::Arc;

use gprint::{Error, Logger, StreamRef};
use gprint_wire::ring::{HANDLE_SYMBOL, handle};

use super::call::{CONTEXT_STACK, Call};
use super::code::{Code, Outcome};
use super::device::{Device, Handle, Misuse, State, StreamKind};
use super::kernel::Launch;
use super::queue::Job;
use super::{image, memory};

const PROGRAM: &str = "program";

/// A GPU that no other test uses. Dropping it fails the test if a [`Misuse`] is on record.
pub struct Gpu {
    ordinal: usize,
}

impl Gpu {
    pub fn new() -> Self {
        Self {
            ordinal: Device::plug_in(),
        }
    }

    pub fn ordinal(&self) -> u32 {
        self.ordinal as u32
    }

    fn state(&self) -> std::sync::MutexGuard<'static, State> {
        Device::get(self.ordinal).lock()
    }

    /// Makes a context, and makes it current. It has the handle of the last that was destroyed.
    pub fn context(&self) -> Context {
        let handle = self.state().create_context();
        CONTEXT_STACK.with_borrow_mut(|stack| stack.push(handle));
        Context { handle }
    }

    /// Makes the context that CUDA's runtime would, and makes it current. Dropping it resets the GPU.
    /// gprint looks for these on every GPU, so a test that makes one needs a process of its own.
    pub fn primary_context(&self) -> Context {
        let handle = self.state().primary_context();
        let context = Context { handle };
        context.make_current();
        context
    }

    /// Takes the misuses off the record, those that gprint relies on among them.
    pub fn take_misuses(&self) -> Vec<Misuse> {
        std::mem::take(&mut self.state().misuses)
    }

    /// How often gprint has called this function on this GPU.
    pub fn calls(&self, function: &str) -> u64 {
        self.state().calls.get(function).copied().unwrap_or(0)
    }

    /// Runs `hook` when gprint next calls `function`, on that thread and before the function does
    /// anything. If the hook gives an error, the function fails with it.
    pub fn before_next(
        &self,
        function: &'static str,
        hook: impl FnOnce() -> Outcome + Send + 'static,
    ) {
        self.state().hooks.push((function, Box::new(hook)));
    }

    /// Makes a fault fail `cuStreamGetCtx` and `cuStreamIsCapturing` too, as `cuda.h` allows.
    pub fn let_faults_fail_lookups(&self) {
        self.state().faults_fail_lookups = true;
    }

    /// Makes the GPU say that it drives a display, whose watchdog ends long kernels.
    pub fn attach_display(&self) {
        self.state().has_watchdog = true;
    }

    /// How many streams, modules, allocations and registrations there are.
    pub fn resources(&self) -> usize {
        let state = self.state();
        state.streams.len() + state.modules.len() + state.memory.live().len()
    }

    /// Reads a word of device memory, behind the driver's back.
    pub fn word(&self, address: u64) -> u64 {
        let (state, mut word) = (self.state(), 0u64);
        assert!(
            state.memory.find(address, 8).is_some(),
            "{address:#x} is not allocated"
        );
        // SAFETY: the one word is live while the lock is held, and the other is a local.
        unsafe { memory::copy((&raw mut word).expose_provenance() as u64, address, 8) };
        word
    }

    /// Writes a word of device memory, behind the driver's back.
    pub fn set_word(&self, address: u64, word: u64) {
        let state = self.state();
        assert!(
            state.memory.find(address, 8).is_some(),
            "{address:#x} is not allocated"
        );
        // SAFETY: as in `word`.
        unsafe { memory::copy(address, (&raw const word).expose_provenance() as u64, 8) };
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        let mut state = self.state();
        if std::thread::panicking() {
            return;
        }
        assert!(state.contexts.is_empty(), "drop a GPU after its contexts");
        let mut misuses = std::mem::take(&mut *state).misuses;
        misuses.retain(|misuse| !misuse.is_relied_on());
        assert!(misuses.is_empty(), "the driver was misused: {misuses:?}");
    }
}

/// Dropping it waits for its work, and then destroys all that it owns.
pub struct Context {
    handle: Handle,
}

impl Context {
    fn call(&self) -> Call {
        Call::about(PROGRAM, self.handle).expect("the context is alive")
    }

    pub fn raw(&self) -> *mut c_void {
        without_provenance_mut(self.handle.0)
    }

    /// Replaces this thread's current context, as `cuCtxSetCurrent` does.
    pub fn make_current(&self) {
        CONTEXT_STACK.with_borrow_mut(|stack| {
            stack.pop();
            stack.push(self.handle);
        });
    }

    /// A blocking stream, as cust makes.
    pub fn stream(&self) -> Stream {
        let handle = self
            .call()
            .state
            .create_stream(self.handle, StreamKind::Blocking);
        Stream {
            handle,
            raw: handle,
        }
    }

    /// The default stream. gprint is given null for it, so the context must then be current.
    pub fn default_stream(&self) -> Stream {
        let handle = self.call().context_state().default_stream;
        Stream {
            handle,
            raw: Handle::NULL,
        }
    }

    /// A module with log calls.
    pub fn module(&self) -> Module {
        self.module_with(&[(HANDLE_SYMBOL, handle::WORDS * 8)])
    }

    /// A module whose global variables have these names and sizes.
    pub fn module_with(&self, variables: &[(&CStr, usize)]) -> Module {
        let handle = self
            .call()
            .state
            .load_module(self.handle, variables, String::new());
        Module { handle }
    }

    /// The `%gridid` of the next launch. Later ones count up from it.
    pub fn set_next_grid_id(&self, id: u64) {
        self.call().context_state().next_grid_id = id;
    }

    /// Sets `%globaltimer`, for running kernels too. It runs on from there.
    pub fn set_clock(&self, nanoseconds: u64) {
        self.call().context_state().clock.set(nanoseconds);
    }

    /// Stops the context's kernels where they are, as a watchdog does. Later calls fail with `code`.
    pub fn kill(&self, code: Code) {
        let mut call = self.call();
        call.context_state().crash.get_or_init(|| code);
        call.advance();
        drop(call.idle());
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.kill(Code::LAUNCH_FAILED);
        }
        let call = self.call().idle().unwrap_or_else(|_| self.call());
        { call }.state.destroy_context(self.handle);
        CONTEXT_STACK.with_borrow_mut(|stack| stack.pop_if(|top| *top == self.handle));
    }
}

/// Dropping it waits for the context's work, as unloading a real one does.
pub struct Module {
    handle: Handle,
}

impl Module {
    pub fn raw(&self) -> *mut c_void {
        without_provenance_mut(self.handle.0)
    }

    /// Attaches it with [`image`]. Its context is current, and none of its kernels is running.
    pub fn attach(&self, logger: &Logger) -> Result<(), Error> {
        // SAFETY: the fake driver checks the handle, and records a write under a running kernel.
        unsafe { logger.attach_raw(self.raw(), image()) }
    }

    /// The address of the module's handle.
    pub fn handle_address(&self) -> u64 {
        self.address_of(HANDLE_SYMBOL)
    }

    pub fn address_of(&self, variable: &CStr) -> u64 {
        Device::get(self.handle.ordinal()).lock().modules[&self.handle].variables[variable].0
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        let is_loaded = Device::get(self.handle.ordinal())
            .lock()
            .modules
            .contains_key(&self.handle);
        if is_loaded
            && !std::thread::panicking()
            && let Ok(mut call) = Call::on_module(PROGRAM, self.handle).and_then(Call::idle)
        {
            call.state.unload_module(self.handle);
        }
    }
}

/// A reference to it converts to a [`StreamRef`]. Its work goes on when it is dropped.
pub struct Stream {
    handle: Handle,
    /// What gprint is given.
    raw: Handle,
}

/// The work that a stream captured.
pub struct Graph(Vec<Job>);

impl Stream {
    fn call(&self) -> Outcome<Call> {
        Call::on_stream(PROGRAM, self.handle).map(|(call, _)| call)
    }

    /// Queues a kernel of `module`, which calls `body` once for each thread. As with a real launch,
    /// the next wait tells of a fault.
    pub fn launch(
        &self,
        module: &Module,
        blocks: u32,
        threads: u32,
        body: impl Fn() + Send + Sync + 'static,
    ) {
        assert!(
            blocks > 0 && (1..=1024).contains(&threads),
            "CUDA refuses this shape"
        );
        let Ok(mut call) = self.call() else { return };
        let context = call.context_state();
        let launch = Launch {
            module: module.handle,
            blocks,
            threads,
            grid_id: context.next_grid_id,
            body: Arc::new(body),
        };
        context.next_grid_id += 1;
        // It fails only in a spoiled capture, whose end says so.
        let _ = call.submit(self.handle, Job::Kernel(launch));
    }

    /// The stream's own wait.
    pub fn synchronize(&self) -> Outcome {
        self.call()?.finish(Some(self.handle)).map(drop)
    }

    /// Whether its work has ended, well or in a fault.
    pub fn is_idle(&self) -> bool {
        self.call()
            .map_or(true, |mut call| call.is_finished(self.handle))
    }

    /// Queues a copy of the program's own, and doesn't wait for it.
    pub fn start_copy(&self) -> Outcome {
        self.call()?.submit(self.handle, Job::ProgramCopy)
    }

    /// Copies a result back, which waits for the stream.
    pub fn copy_back(&self) -> Outcome {
        self.start_copy()?;
        self.synchronize()
    }

    /// Captures what `body` queues on this stream, in CUDA's global mode.
    pub fn capture(&self, body: impl FnOnce()) -> Outcome<Graph> {
        let swap = |capture| {
            let mut call = self.call()?;
            let stream = call
                .state
                .streams
                .get_mut(&self.handle)
                .expect("the call found it");
            Ok(std::mem::replace(&mut stream.capture, capture))
        };
        swap(Some(Ok(Vec::new())))?;
        body();
        swap(None)?.expect("the capture began above").map(Graph)
    }

    pub fn replay(&self, graph: &Graph) -> Outcome {
        let mut call = self.call()?;
        graph
            .0
            .iter()
            .try_for_each(|job| call.submit(self.handle, job.clone()))
    }
}

impl<'a> From<&'a Stream> for StreamRef<'a> {
    fn from(stream: &'a Stream) -> Self {
        // SAFETY: the stream is borrowed, and the fake driver checks its handle.
        unsafe { Self::from_raw(without_provenance_mut(stream.raw.0)) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.raw != Handle::NULL {
            Device::get(self.handle.ordinal())
                .lock()
                .streams
                .remove(&self.handle);
        }
    }
}

/// The ordinal of the GPU of this thread's context.
pub fn current_gpu() -> Option<u32> {
    super::call::current_context().map(|context| context.ordinal() as u32)
}
