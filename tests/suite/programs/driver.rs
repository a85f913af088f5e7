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
