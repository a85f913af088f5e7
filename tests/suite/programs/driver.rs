//! The driver's calls that cust lacks.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::LazyLock;

use cust::stream::Stream;
use libloading::Library;

type Handle = *mut c_void;

/// Calls the driver, which must succeed. The types are those of `cuda.h`.
macro_rules! call {
    ($name:ident($($argument:expr => $type:ty),*)) => {{
        let function = DRIVER.get::<unsafe extern "C" fn($($type),*) -> c_int>(stringify!($name).as_bytes());
        assert_eq!(function.unwrap()($($argument),*), 0, stringify!($name));
    }};
}

// SAFETY: cust has loaded this library already, so nothing new runs.
static DRIVER: LazyLock<Library> =
    LazyLock::new(|| unsafe { Library::new("libcuda.so.1") }.unwrap());

/// The `CUmodule` that holds a kernel.
pub fn module_of(function: &cust::function::Function<'_>) -> Handle {
    let mut module = null_mut();
    // SAFETY: the function is alive, and the pointer is to a local.
    unsafe {
        call!(cuFuncGetModule(&mut module => *mut Handle, function.to_raw().cast() => Handle))
    };
    module
}

/// A graph that is ready to launch.
pub struct Graph(Handle);

impl Graph {
    /// Captures what `work` puts on the stream, and fails if that spoils the capture.
    pub fn capture(stream: &Stream, work: impl FnOnce()) -> Self {
        /// The strictest: a forbidden call on any thread spoils the capture.
        const MODE_GLOBAL: c_int = 0;
        let (stream, mut graph, mut ready) = (stream.as_inner().cast(), null_mut(), null_mut());
        // SAFETY: the stream is alive, the graph is the driver's answer, and the pointers are to locals.
        unsafe {
            call!(cuStreamBeginCapture_v2(stream => Handle, MODE_GLOBAL => c_int));
            work();
            call!(cuStreamEndCapture(stream => Handle, &mut graph => *mut Handle));
            call!(cuGraphInstantiateWithFlags(&mut ready => *mut Handle, graph => Handle, 0 => u64));
            call!(cuGraphDestroy(graph => Handle));
        }
        Self(ready)
    }

    pub fn replay(&self, stream: &Stream, times: u32) {
        for _ in 0..times {
            // SAFETY: both are alive, and so are the modules of the tests' graphs.
            unsafe { call!(cuGraphLaunch(self.0 => Handle, stream.as_inner().cast() => Handle)) };
        }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            // SAFETY: it is destroyed only here.
            unsafe { call!(cuGraphExecDestroy(self.0 => Handle)) };
        }
    }
}

/// A context with a share of the GPU's multiprocessors, and a stream of its own. Neither is destroyed.
pub struct Green {
    context: Handle,
    pub stream: Handle,
}

impl Green {
    pub fn new() -> Self {
        const RESOURCE_SM: c_int = 1;
        const DEFAULT_STREAM: c_int = 1;
        const NON_BLOCKING: c_int = 1;
        // More room than a `CUdevResource` takes.
        let (mut all, mut share, mut groups) = ([0u64; 64], [0u64; 64], 1u32);
        let [mut description, mut green, mut context, mut stream] = [null_mut(); 4];
        // SAFETY: the pointers are to locals, and each handle is the driver's answer.
        unsafe {
            let (all, share) = (all.as_mut_ptr(), share.as_mut_ptr());
            call!(cuDeviceGetDevResource(0 => c_int, all => *mut u64, RESOURCE_SM => c_int));
            call!(cuDevSmResourceSplitByCount(share => *mut u64, &mut groups => *mut u32, all => *mut u64, null_mut() => Handle, 0 => u32, 16 => u32));
            call!(cuDevResourceGenerateDesc(&mut description => *mut Handle, share => *mut u64, 1 => u32));
            call!(cuGreenCtxCreate(&mut green => *mut Handle, description => Handle, 0 => c_int, DEFAULT_STREAM => c_int));
            call!(cuCtxFromGreenCtx(&mut context => *mut Handle, green => Handle));
            call!(cuGreenCtxStreamCreate(&mut stream => *mut Handle, green => Handle, NON_BLOCKING => c_int, 0 => c_int));
        }
        Self { context, stream }
    }

    pub fn make_current(&self) {
        // SAFETY: the context is never destroyed.
        unsafe { call!(cuCtxSetCurrent(self.context => Handle)) };
    }
}

/// Launches `lines::tagged` on 8 blocks of 128 threads, on a stream that cust can't wrap.
pub fn launch_tagged(module: &cust::module::Module, stream: Handle, mut tag: u32) {
    let function: Handle = module.get_function("tagged").unwrap().to_raw().cast();
    let mut parameters: [Handle; 1] = [(&raw mut tag).cast()];
    // SAFETY: the kernel takes one `u32`, and the handles are alive.
    unsafe {
        call!(cuLaunchKernel(function => Handle, 8 => u32, 1 => u32, 1 => u32, 128 => u32, 1 => u32, 1 => u32, 0 => u32, stream => Handle, parameters.as_mut_ptr() => *mut Handle, null_mut() => Handle));
    }
}
