//! A GPU as the back end.

use std::ffi::c_void;
use std::sync::{Mutex, Once, OnceLock, PoisonError};
use std::thread;

use crossbeam_channel::RecvTimeoutError;
use cust::context::{Context, CurrentContext};
use cust::memory::cuda_malloc_locked;
use cust::module::Module;
use cust::stream::{Stream, StreamFlags};
use gprint::{Builder, Error, Logger};

use super::process::{self, isolated};
use super::{Extent, Kernel};

/// The kernels that most tests use.
pub const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/base.ptx"));
/// Those, and the ones that try every type.
pub const FORMATS_PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/formats.ptx"));

/// Makes the process's context current on this thread.
pub fn enter_context() {
    static CONTEXT: OnceLock<Context> = OnceLock::new();
    let context =
        CONTEXT.get_or_init(|| cust::quick_init().expect("the feature `gpu` needs a GPU"));
    CurrentContext::set_current(context).unwrap();
}

/// Has the driver compile the PTX into its cache once, and not in every child process.
pub fn warm_cache() {
    static WARM: Once = Once::new();
    WARM.call_once(|| {
        enter_context();
        // A test that needs the module will say why it doesn't load.
        drop(Module::from_ptx(PTX, &[]));
    });
}

pub fn new_stream() -> Stream {
    Stream::new(StreamFlags::DEFAULT, None).unwrap()
}

/// Launches, and doesn't wait.
#[track_caller]
pub fn start(
    module: &Module,
    stream: &Stream,
    grid: impl Into<Extent>,
    block: impl Into<Extent>,
    kernel: &Kernel,
) {
    let function = module.get_function(kernel.name).expect(kernel.name);
    let pointer = |word: &u64| std::ptr::from_ref(word).cast_mut().cast::<c_void>();
    let parameters: Vec<_> = kernel.parameters.iter().map(pointer).collect();
    // SAFETY: `kernel!` has checked the arguments against the kernel's signature.
    unsafe { stream.launch(&function, grid.into().0, block.into().0, 0, &parameters) }
        .expect(kernel.name);
}

/// A logger that is ready for launches.
pub struct Rig {
    pub logger: Logger,
    pub module: Module,
    pub stream: Stream,
    formats: OnceLock<Module>,
}

// SAFETY: the driver lets any thread use a module, and cust's wrapper is only its handle.
unsafe impl Sync for Rig {}

impl Rig {
    pub fn new(builder: Builder) -> Self {
        enter_context();
        let logger = builder.build().unwrap();
        Self {
            module: logger.load_ptx(PTX, &[]).unwrap(),
            logger,
            stream: new_stream(),
            formats: OnceLock::new(),
        }
    }

    /// Launches, and doesn't wait.
    #[track_caller]
    pub fn start(&self, grid: impl Into<Extent>, block: impl Into<Extent>, kernel: &Kernel) {
        enter_context();
        let module = if PTX.contains(&format!(".entry {}(", kernel.name)) {
            &self.module
        } else {
            self.formats
                .get_or_init(|| self.logger.load_ptx(FORMATS_PTX, &[]).unwrap())
        };
        start(module, &self.stream, grid, block, kernel);
    }

    /// Launches and syncs.
    #[track_caller]
    pub fn run(
        &self,
        grid: impl Into<Extent>,
        block: impl Into<Extent>,
        kernel: &Kernel,
    ) -> Result<(), Error> {
        self.start(grid, block, kernel);
        self.logger.sync(&self.stream)
    }

    /// As `run`, with `between` called once the kernel has ended and before the sync.
    pub fn run_then(
        &self,
        grid: u32,
        block: u32,
        kernel: &Kernel,
        between: impl Fn(),
    ) -> Result<(), Error> {
        self.start(grid, block, kernel);
        self.stream.synchronize().unwrap();
        between();
        self.logger.sync(&self.stream)
    }

    pub fn run_named(
        &self,
        name: &str,
        grid: u32,
        block: u32,
        kernel: &Kernel,
    ) -> Result<(), Error> {
        self.logger.mark(&self.stream, name)?;
        self.run(grid, block, kernel)
    }
}

pub fn pinned_mut<T: Copy>(values: &[T]) -> &'static mut [T] {
    enter_context();
    // SAFETY: the memory is new, large enough and never freed. Under unified addressing a kernel
    // reaches page-locked memory at the host's address.
    unsafe {
        let copy = cuda_malloc_locked::<T>(values.len().max(1)).unwrap();
        copy.copy_from_nonoverlapping(values.as_ptr(), values.len());
        std::slice::from_raw_parts_mut(copy, values.len())
    }
}

/// Runs a test that needs no process of its own. Such tests share a context, so they take turns.
/// If one breaks the context or hangs, the later ones get processes, and still say something.
pub fn shared(test: impl FnOnce() + Send + 'static) {
    shared_after(|| (), test);
}

/// As [`shared`]. In the test's turn, `prepare` runs first, with no deadline.
pub fn shared_after(prepare: impl FnOnce(), test: impl FnOnce() + Send + 'static) {
    static IS_BROKEN: Mutex<bool> = Mutex::new(false);
    let mut is_broken = IS_BROKEN.lock().unwrap_or_else(PoisonError::into_inner);
    if *is_broken || process::is_child() {
        drop(is_broken);
        return isolated(|| {
            enter_context();
            test();
        });
    }
    warm_cache();
    prepare();
    let (running, ended) = crossbeam_channel::bounded::<()>(0);
    let worker = thread::spawn(move || {
        let _running = running;
        enter_context();
        test();
    });
    if ended.recv_timeout(process::deadline()) == Err(RecvTimeoutError::Timeout) {
        *is_broken = true;
        panic!("still running after {:?}", process::deadline());
    }
    enter_context();
    *is_broken = CurrentContext::synchronize().is_err();
    if let Err(panic) = worker.join() {
        std::panic::resume_unwind(panic);
    }
    assert!(!*is_broken, "a kernel of this test crashed");
}
