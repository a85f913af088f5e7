//! The one-thread kernel that `Logger::mark` launches, to separate and name the launches that follow.
//! It is a kernel because only a kernel can count the replays of a graph.

use std::ffi::{CStr, c_void};
use std::sync::{Arc, Once};

use super::context::{Context, Owned};
use super::driver::Driver;
use super::stream::StreamRef;
use crate::model::Error;
use crate::ring::Ring;

/// Adds one to the count of marks, and sets the name unless that is zero.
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
    module: Arc<Owned>,
    function: usize,
    /// Leaks the kernel and its word, once, when a mark is first captured in a graph.
    captured: Once,
}

impl Marker {
    /// Loads the kernel. That waits for running kernels, so it is done ahead of the first mark.
    pub(super) fn new(context: &Context) -> Result<Self, Error> {
        let (driver, module) = (context.enter()?, context.load(PTX)?);
        // SAFETY: the module is loaded, and the name is a C string.
        let function = unsafe { driver.find_function(module.handle(), c"gprint_mark".as_ptr()) }?;
        Ok(Self {
            module: Arc::new(module),
            function: function.expose_provenance(),
            captured: Once::new(),
        })
    }

    /// Queues a mark on the stream.
    ///
    /// # Safety
    /// `self` and `ring` live until the context is idle.
    pub(super) unsafe fn launch(
        &self,
        driver: &Driver,
        stream: StreamRef<'_>,
        ring: &Ring,
        mut name: u32,
    ) -> Result<(), Error> {
        if stream.is_capturing(driver)? {
            // The graph may outlive the logger, so the kernel and the word it writes must too.
            let keep = || std::mem::forget((Arc::clone(&self.module), ring.control().keep()));
            self.captured.call_once(keep);
        }
        let mut word = ring.control().mark_address();
        let mut parameters: [*mut c_void; 2] = [(&raw mut word).cast(), (&raw mut name).cast()];
        let (kernel, parameters) = (
            std::ptr::with_exposed_provenance_mut(self.function),
            parameters.as_mut_ptr(),
        );
        let (stream, none) = (stream.handle, std::ptr::null_mut());
        // SAFETY: the caller's promise; the parameters are those of the PTX above.
        Ok(unsafe { driver.launch(kernel, 1, 1, 1, 1, 1, 1, 0, stream, parameters, none) }?)
    }
}
