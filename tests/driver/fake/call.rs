//! One call of a driver function: the checks and waits that the functions share.

use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::sync::{MutexGuard, PoisonError};

use super::code::{Code, Outcome};
use super::device::{ContextState, Device, Handle, Misuse, State, StreamKind};
use super::memory::Kind;
use super::queue::{self, Job, Queue};

const CAPTURE_MODE_GLOBAL: c_int = 0;

thread_local! {
    /// The last is the current context.
    pub static CONTEXT_STACK: RefCell<Vec<Handle>> = const { RefCell::new(Vec::new()) };
    pub static CAPTURE_MODE: Cell<c_int> = const { Cell::new(CAPTURE_MODE_GLOBAL) };
}

pub fn current_context() -> Option<Handle> {
    CONTEXT_STACK.with_borrow(|stack| stack.last().copied())
}

/// A call in a live context. It holds the device's lock, except while it waits.
pub struct Call {
    name: &'static str,
    device: &'static Device,
    pub state: MutexGuard<'static, State>,
    pub context: Handle,
}

impl Call {
    /// Counts the call, runs its hook, and locks the GPU that `handle` belongs to.
    fn begin(name: &'static str, handle: Handle) -> Outcome<Self> {
        let device = Device::get(handle.ordinal());
        let mut state = device.lock();
        *state.calls.entry(name).or_default() += 1;
        if let Some(index) = state.hooks.iter().position(|hook| hook.0 == name) {
            let (_, hook) = state.hooks.remove(index);
            drop(state);
            hook()?;
            state = device.lock();
        }
        Ok(Self {
            name,
            device,
            state,
            context: handle,
        })
    }

    /// A call about this context, or about the current one if it is null. A fault doesn't fail it.
    pub fn about(name: &'static str, context: Handle) -> Outcome<Self> {
        let named = Some(context).filter(|&context| context != Handle::NULL);
        let context = named
            .or_else(current_context)
            .ok_or(Code::INVALID_CONTEXT)?;
        let mut call = Self::begin(name, context)?;
        if call.state.contexts.contains_key(&context) {
            Ok(call)
        } else if named.is_some() {
            call.state
                .refuse(Misuse::DeadHandle(name), Code::CONTEXT_IS_DESTROYED)
        } else {
            Err(Code::CONTEXT_IS_DESTROYED)
        }
    }

    /// A call that works in the current context.
    pub fn current(name: &'static str) -> Outcome<Self> {
        Self::about(name, Handle::NULL)?.unless_faulted()
    }

    /// A call that works on a stream. Also gives the stream that null stands for.
    pub fn on_stream(name: &'static str, stream: Handle) -> Outcome<(Self, Handle)> {
        let (call, stream) = Self::look_up_stream(name, stream)?;
        Ok((call.unless_faulted()?, stream))
    }

    /// A call that only asks about a stream.
    pub fn look_up_stream(name: &'static str, mut stream: Handle) -> Outcome<(Self, Handle)> {
        let mut call;
        if stream < Handle::FIRST {
            call = Self::about(name, Handle::NULL)?;
            stream = call.context_state().default_stream;
        } else {
            call = Self::begin(name, stream)?;
            let context = call.state.streams.get(&stream).map(|stream| stream.context);
            call.context = call.live(context)?;
        }
        if call.state.faults_fail_lookups {
            call = call.unless_faulted()?;
        }
        Ok((call, stream))
    }

    /// A call that works on a module.
    pub fn on_module(name: &'static str, module: Handle) -> Outcome<Self> {
        let mut call = Self::begin(name, module)?;
        let context = call.state.modules.get(&module).map(|module| module.context);
        call.context = call.live(context)?;
        call.unless_faulted()
    }

    /// Takes what a handle was looked up as. `None` means that the handle is dead.
    pub fn live<T>(&mut self, found: Option<T>) -> Outcome<T> {
        let misuse = Misuse::DeadHandle(self.name);
        found.map_or_else(|| self.state.refuse(misuse, Code::INVALID_HANDLE), Ok)
    }

    pub fn context_state(&mut self) -> &mut ContextState {
        self.state
            .contexts
            .get_mut(&self.context)
            .expect("a call's context is alive")
    }

    fn unless_faulted(mut self) -> Outcome<Self> {
        self.context_state().fault.map_or(Ok(self), Err)
    }

    /// Fails unless these bytes lie in one live allocation.
    pub fn check_range(&mut self, address: u64, bytes: usize) -> Outcome {
        let memory = &self.state.memory;
        let misuse = match (memory.find(address, bytes), memory.former_kind(address)) {
            (Some(_), _) => return Ok(()),
            (None, Some(Kind::Variable(_))) => Misuse::UnloadedVariable(self.name),
            (None, _) => Misuse::DeadMemory(self.name),
        };
        self.state.refuse(misuse, Code::INVALID_VALUE)
    }

    /// Invalidates the captures on the streams that `picks`, and fails if there were any.
    pub fn spoil_captures(&mut self, picks: impl Fn(Handle, Handle) -> bool) -> Outcome {
        let mut outcome = Ok(());
        let State {
            streams, misuses, ..
        } = &mut *self.state;
        for (&handle, stream) in streams {
            if stream.capture.is_some() && picks(handle, stream.context) {
                stream.capture = Some(Err(Code::STREAM_CAPTURE_INVALIDATED));
                misuses.push(Misuse::CaptureSpoiled(self.name));
                outcome = Err(Code::STREAM_CAPTURE_UNSUPPORTED);
            }
        }
        outcome
    }

    /// For a function that `cuda.h` calls "potentially unsafe" during a capture. Every fake capture
    /// is global, so only a thread that has left the global mode may make such a call.
    pub fn unsafe_during_capture(mut self) -> Outcome<Self> {
        self.spoil_captures(|_, _| CAPTURE_MODE.get() == CAPTURE_MODE_GLOBAL)?;
        Ok(self)
    }

    /// Queues the job on the stream, or adds it to the stream's capture.
    pub fn submit(&mut self, stream: Handle, job: Job) -> Outcome {
        let state = self
            .state
            .streams
            .get_mut(&stream)
            .expect("the call has looked it up");
        if let Some(capture) = &mut state.capture {
            return capture
                .as_mut()
                .map(|jobs| jobs.push(job))
                .map_err(|code| *code);
        }
        let kind = state.kind;
        self.context_state().queue.push((stream, kind), job);
        self.advance();
        Ok(())
    }

    pub fn advance(&mut self) {
        queue::advance(&mut self.state, self.context);
        self.device.progress.notify_all();
    }

    /// Waits for the work that has been queued so far: on one stream, or on all.
    pub fn finish(mut self, stream: Option<Handle>) -> Outcome<Self> {
        let stream = stream.map(|stream| self.with_kind(stream));
        let ticket = self.context_state().queue.tickets;
        self.wait(|queue| queue.has_reached(ticket, stream))
    }

    /// Waits until the context has no work at all, as freeing memory and loading a module do.
    pub fn idle(self) -> Outcome<Self> {
        self.wait(Queue::is_empty)
    }

    pub fn is_finished(&mut self, stream: Handle) -> bool {
        let (stream, context) = (self.with_kind(stream), self.context_state());
        context.crash.get().is_none() && context.queue.has_reached(u64::MAX, Some(stream))
    }

    fn with_kind(&self, stream: Handle) -> (Handle, StreamKind) {
        (stream, self.state.streams[&stream].kind)
    }

    /// After a crash it waits for the fault instead.
    fn wait(mut self, is_over: impl Fn(&Queue) -> bool) -> Outcome<Self> {
        let id = self.context_state().id;
        loop {
            let context = self.state.contexts.get(&self.context);
            let context = context
                .filter(|context| context.id == id)
                .ok_or(Code::CONTEXT_IS_DESTROYED)?;
            if context.fault.is_some() || context.crash.get().is_none() && is_over(&context.queue) {
                return self.unless_faulted();
            }
            self.state = self
                .device
                .progress
                .wait(self.state)
                .unwrap_or_else(PoisonError::into_inner);
        }
    }
}
