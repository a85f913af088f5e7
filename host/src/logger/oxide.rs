//! The logger on cuda-oxide. Its crates come from git, so these are macros, which name the program's own
//! `cuda_core`. Its types know their contexts, so any thread may use them.

use std::ffi::c_void;

use super::state::Logger;
use crate::cuda::StreamRef;
use crate::model::Error;

/// Makes the kernels that cuda-oxide has loaded log to a logger. It gives a `Result<(), gprint::Error>`.
///
/// In `attach_oxide!(logger, kernels)`, `kernels` is what a `#[cuda_module]`'s `load` has returned.
#[macro_export]
macro_rules! attach_oxide {
    ($logger:expr, $kernels:expr $(,)?) => {
        match (&$logger, &$kernels) {
            (logger, kernels) => {
                let module: &::cuda_core::CudaModule = kernels.as_cuda_module();
                let context = module.context().cu_ctx().cast();
                // SAFETY: the borrow keeps the module loaded, and its context alive.
                unsafe { $crate::__private::attach_in(logger, context, module.cu_module().cast()) }
            }
        }
    };
}

/// A stream of cuda-oxide's as a [`StreamRef`], as in `logger.sync(oxide_stream!(stream))`.
#[macro_export]
macro_rules! oxide_stream {
    ($stream:expr $(,)?) => {{
        let stream: &::cuda_core::CudaStream = &$stream;
        let (context, handle) = (stream.context().cu_ctx().cast(), stream.cu_stream().cast());
        // SAFETY: the result borrows the stream, which keeps its context alive.
        unsafe { $crate::__private::stream_in(stream, context, handle) }
    }};
}

/// # Safety
/// `context` is the stream's, and both are alive while `_owner` is borrowed.
pub unsafe fn stream_in<T>(_owner: &T, context: *mut c_void, stream: *mut c_void) -> StreamRef<'_> {
    // SAFETY: the caller's promise.
    unsafe { StreamRef::from_raw(stream).in_context(context) }
}

/// # Safety
/// `module` is loaded in `context`.
pub unsafe fn attach_in(
    logger: &Logger,
    context: *mut c_void,
    module: *mut c_void,
) -> Result<(), Error> {
    // SAFETY: the caller's promise. Null is the context's default stream.
    unsafe {
        let context = stream_in(&(), context, std::ptr::null_mut()).context()?;
        let image = context.image_of_cards(module)?;
        context.while_current(|| logger.attach_raw(module, image))?
    }
}
