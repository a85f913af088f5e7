//! The one-thread kernel behind a mark. Only a kernel can count the replays of a graph.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use super::context::{Context, Owned};
use super::driver::{Driver, call};
use super::stream::StreamRef;
use crate::model::Error;

/// Adds one to the epoch, and sets the name unless that is zero.
const PTX: &CStr = c"
.version 6.3
.target sm_70
.address_size 64
.visible .entry gprint_mark(.param .u64 word, .param .u32 name)
{
    .reg .u64 address;
    .reg .u32 id;
    .reg .pred named;
    ld.param.u64 address, [word];
    ld.param.u32 id, [name];
    red.global.add.u32 [address], 1;
    setp.ne.u32 named, id, 0;
    @named st.global.u32 [address+4], id;
    ret;
}
";

pub(super) struct Marker {
    pub(super) module: Arc<Owned>,
    function: usize,
}

impl Marker {
    /// It is loaded ahead of its use, because loading waits for running kernels.
    pub(super) fn new(context: &Context) -> Result<Self, Error> {
        let (driver, module, mut function) = (context.enter()?, context.load(PTX)?, null_mut());
        // SAFETY: the module is loaded, and the pointers are to a local and a C string.
        unsafe {
            call!(
                driver,
                cuModuleGetFunction(&mut function, module.handle(), c"gprint_mark".as_ptr())
            )
        }?;
        Ok(Self {
            module: Arc::new(module),
            function: function.expose_provenance(),
        })
    }

    /// # Safety
    /// `word` is a control block's mark, and lives until every run of this launch is over.
    pub(super) unsafe fn launch(
        &self,
        driver: &Driver,
        stream: StreamRef<'_>,
        mut word: u64,
        mut name: u32,
    ) -> Result<(), Error> {
        let mut parameters: [*mut c_void; 2] = [(&raw mut word).cast(), (&raw mut name).cast()];
        let function = std::ptr::with_exposed_provenance_mut(self.function);
        // SAFETY: the caller's promise; the parameters are those of the PTX above.
        unsafe {
            call!(
                driver,
                cuLaunchKernel(
                    function,
                    1,
                    1,
                    1,
                    1,
                    1,
                    1,
                    0,
                    stream.handle,
                    parameters.as_mut_ptr(),
                    null_mut()
                )
            )
        }
    }
}
