//! One fake GPU's state, behind one lock.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};

use super::code::{Code, Outcome};
use super::kernel::Clock;
use super::memory::{Kind, Memory};
use super::queue::{Job, Queue};

/// A context, stream, module or function: its GPU's ordinal, above a serial number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Handle(pub usize);

impl Handle {
    pub const NULL: Self = Self(0);
    /// Lower values are null and CUDA's names for the default streams.
    pub const FIRST: Self = Self(0x10);

    pub fn ordinal(self) -> usize {
        self.0 >> 32
    }
}

/// Something that CUDA forbids or leaves undefined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Misuse {
    /// This function was given a context, stream, module or function that is gone.
    DeadHandle(&'static str),
    /// This function was given memory that is not allocated or registered.
    DeadMemory(&'static str),
    /// This function was given the address of an unloaded module's variable.
    UnloadedVariable(&'static str),
    /// A kernel used memory that had been freed or unregistered.
    KernelTouchedDeadMemory,
    /// This function invalidated a graph capture.
    CaptureSpoiled(&'static str),
    /// A kernel's closure panicked, which is a fault of the test.
    KernelPanicked,
}

impl Misuse {
    /// Whether gprint does this on purpose, and counts on what NVIDIA's driver is seen to do.
    pub(super) fn is_relied_on(&self) -> bool {
        matches!(
            self,
            Self::DeadHandle("cuCtxGetId") | Self::UnloadedVariable("cuMemcpyDtoHAsync_v2")
        )
    }
}

pub struct ContextState {
    /// Unlike the handle, it is never used again.
    pub id: u64,
    pub default_stream: Handle,
    pub queue: Queue,
    pub next_grid_id: u64,
    /// The only limit that gprint asks for.
    pub stack_bytes: usize,
    pub clock: Arc<Clock>,
    /// Set by the first thread that crashes. Every kernel of the context then stops.
    pub crash: Arc<OnceLock<Code>>,
    /// The crash, once all the kernels have stopped. From then on calls fail with it.
    pub fault: Option<Code>,
}

/// How a stream's work is ordered with that of the default stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StreamKind {
    Default,
    Blocking,
    NonBlocking,
}

pub struct StreamState {
    pub context: Handle,
    pub kind: StreamKind,
    /// The work captured so far, or an error once the capture is invalid.
    pub capture: Option<Outcome<Vec<Job>>>,
}

pub struct ModuleState {
    pub context: Handle,
    /// The address and size of each variable.
    pub variables: BTreeMap<CString, (u64, usize)>,
    /// Of a module that gprint loaded.
    pub ptx: String,
}

/// Runs before a driver function does. An error becomes that function's result.
pub type Hook = Box<dyn FnOnce() -> Outcome + Send>;

#[derive(Default)]
pub struct State {
    ordinal: usize,
    handles: usize,
    pub contexts: BTreeMap<Handle, ContextState>,
    pub primary: Option<Handle>,
    /// The handles of destroyed contexts, which new ones take.
    spare_contexts: Vec<Handle>,
    pub streams: BTreeMap<Handle, StreamState>,
    pub modules: BTreeMap<Handle, ModuleState>,
    /// Each function's module and name.
    pub functions: BTreeMap<Handle, (Handle, String)>,
    pub memory: Memory,
    pub misuses: Vec<Misuse>,
    pub calls: BTreeMap<&'static str, u64>,
    pub hooks: Vec<(&'static str, Hook)>,
    /// Whether a fault also fails the functions that only look a stream up.
    pub faults_fail_lookups: bool,
    /// Whether the GPU says that it drives a display. It ends no kernel for that.
    pub has_watchdog: bool,
}

pub struct Device {
    state: Mutex<State>,
    /// Notified whenever work ends.
    pub progress: Condvar,
}

/// By ordinal. They are never freed, since a logger may leave a thread behind in a call.
static DEVICES: RwLock<Vec<&'static Device>> = RwLock::new(Vec::new());

impl Device {
    /// Adds a GPU to the machine, and gives its ordinal.
    pub fn plug_in() -> usize {
        let mut devices = DEVICES.write().unwrap();
        let ordinal = devices.len();
        devices.push(Box::leak(Box::new(Self {
            state: Mutex::new(State {
                ordinal,
                ..State::default()
            }),
            progress: Condvar::new(),
        })));
        ordinal
    }

    pub fn count() -> usize {
        DEVICES.read().unwrap().len()
    }

    pub fn get(ordinal: usize) -> &'static Self {
        DEVICES.read().unwrap()[ordinal]
    }

    /// Poison is ignored, so that a failed test can still clean up.
    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    pub fn new_handle(&mut self) -> Handle {
        self.handles += 1;
        Handle(self.ordinal << 32 | (Handle::FIRST.0 + self.handles))
    }

    pub fn create_context(&mut self) -> Handle {
        static IDS: AtomicU64 = AtomicU64::new(1);
        let handle = self
            .spare_contexts
            .pop()
            .unwrap_or_else(|| self.new_handle());
        let context = ContextState {
            // Relaxed: it is only a ticket.
            id: IDS.fetch_add(1, Ordering::Relaxed),
            default_stream: self.create_stream(handle, StreamKind::Default),
            queue: Queue::default(),
            next_grid_id: 1,
            stack_bytes: 1024,
            clock: Arc::default(),
            crash: Arc::default(),
            fault: None,
        };
        self.contexts.insert(handle, context);
        handle
    }

    /// The context that CUDA's runtime uses, which is made on first use.
    pub fn primary_context(&mut self) -> Handle {
        let handle = self.primary.unwrap_or_else(|| self.create_context());
        *self.primary.insert(handle)
    }

    /// Takes all that the context owns with it. It has no work left.
    pub fn destroy_context(&mut self, handle: Handle) {
        self.contexts.remove(&handle);
        self.primary.take_if(|primary| *primary == handle);
        self.spare_contexts.push(handle);
        self.streams.retain(|_, stream| stream.context != handle);
        self.modules.retain(|_, module| module.context != handle);
        self.memory
            .release(|allocation| allocation.context == handle);
    }

    pub fn create_stream(&mut self, context: Handle, kind: StreamKind) -> Handle {
        let (handle, capture) = (self.new_handle(), None);
        self.streams.insert(
            handle,
            StreamState {
                context,
                kind,
                capture,
            },
        );
        handle
    }

    /// `variables` are the names and sizes of the module's global arrays.
    pub fn load_module(
        &mut self,
        context: Handle,
        variables: &[(&CStr, usize)],
        ptx: String,
    ) -> Handle {
        let handle = self.new_handle();
        let allocate = |&(name, bytes): &(&CStr, usize)| {
            let address = self.memory.allocate(context, Kind::Variable(handle), bytes);
            (name.to_owned(), (address, bytes))
        };
        let variables = variables.iter().map(allocate).collect();
        self.modules.insert(
            handle,
            ModuleState {
                context,
                variables,
                ptx,
            },
        );
        handle
    }

    pub fn unload_module(&mut self, handle: Handle) {
        self.modules.remove(&handle);
        self.memory
            .release(|allocation| allocation.kind == Kind::Variable(handle));
    }

    /// Records the misuse, and gives the error that goes with it.
    pub fn refuse<T>(&mut self, misuse: Misuse, code: Code) -> Outcome<T> {
        self.misuses.push(misuse);
        Err(code)
    }
}
