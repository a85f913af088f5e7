//! The logger on cudarc. Its types know their contexts, so any thread may make these calls.

use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaModule, CudaStream};
use cudarc::nvrtc::Ptx;

use super::state::Logger;
use crate::cuda::{Context, StreamRef, image};
use crate::model::Error;

impl<'a> From<&'a CudaStream> for StreamRef<'a> {
    fn from(stream: &'a CudaStream) -> Self {
        // SAFETY: the result borrows the stream, which keeps its context alive.
        unsafe {
            Self::from_raw(stream.cu_stream().cast()).in_context(stream.context().cu_ctx().cast())
        }
    }
}

impl<'a> From<&'a Arc<CudaStream>> for StreamRef<'a> {
    fn from(stream: &'a Arc<CudaStream>) -> Self {
        Self::from(&**stream)
    }
}

fn context_of(context: &Arc<CudaContext>) -> Result<Context, Error> {
    StreamRef::from(&context.default_stream()).context()
}

impl Logger {
    /// Loads PTX or a cubin with cudarc, and attaches it.
    ///
    /// ```no_run
    /// # const PTX: &str = "";
    /// # fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let context = cudarc::driver::CudaContext::new(0)?;
    /// let (logger, stream) = (gprint::logger(), context.default_stream());
    /// let hello = logger.load_module(&context, PTX)?.load_function("hello")?;
    /// let shape = cudarc::driver::LaunchConfig::for_num_elems(64);
    /// logger.launch_kernel(&stream, "hello", || unsafe { stream.launch_builder(&hello).launch(shape) })?;
    /// logger.sync(&stream)?;
    /// # Ok(()) }
    /// ```
    pub fn load_module(
        &self,
        context: &Arc<CudaContext>,
        image: impl AsRef<[u8]>,
    ) -> Result<Arc<CudaModule>, Error> {
        let (image, ours) = (image.as_ref(), context_of(context)?);
        self.note_use()?;
        // This refuses what is no image, which the driver would read past its end.
        image::sites(image)?;
        let terminated = [image, &[0]].concat();
        let module = context
            .load_module(Ptx::from_binary(terminated.clone()))
            .map_err(|error| {
                // cudarc drops the compiler's log, so load the PTX again to get it.
                let text = std::ffi::CStr::from_bytes_with_nul(&terminated).ok();
                let explained = text.and_then(|text| ours.load(text).err());
                explained.unwrap_or(Error::Cuda {
                    call: "cuModuleLoadData",
                    name: format!("{:?}", error.0),
                })
            })?;
        self.attach_module(context, &module, image).map(|()| module)
    }

    /// Makes a module of this context log here. `image` is the PTX or cubin that it was loaded from.
    pub fn attach_module(
        &self,
        context: &Arc<CudaContext>,
        module: &Arc<CudaModule>,
        image: impl AsRef<[u8]>,
    ) -> Result<(), Error> {
        let image = image.as_ref();
        context_of(context)?.while_current(|| {
            // cudarc keeps a module's handle to itself, but any of the module's kernels leads to it.
            let kernel =
                image::kernel_names(image).find_map(|name| module.load_function(name).ok());
            self.attach_with(image, |context| match &kernel {
                // SAFETY: the kernel keeps its module loaded.
                Some(kernel) => unsafe { context.find_kernels_handle(kernel.cu_function().cast()) },
                None => Ok(None),
            })
        })?
    }
}
