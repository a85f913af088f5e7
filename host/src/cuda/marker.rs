//! The one-thread kernel that `Logger::mark` launches, to separate and name the launches that follow.
//! It is a kernel because only a kernel can count the replays of a graph.

use std::ffi::{CStr, c_void};
use std::sync::{Arc, Once};

use super::context::{Context, Owned};
use super::driver::Driver;
use super::stream::StreamRef;
use crate::model::{Error, Memory};
use crate::ring::{Device, Region, Ring};

/// Adds one to the count of marks, and sets the name unless that is zero. `target` holds the address
/// of the word with both, or zero. Writers load that word whole, so it is also written whole.
const PTX: &CStr = c"
.version 6.3
.target sm_70
.address_size 64
.visible .entry gprint_mark(.param .u64 target, .param .u32 name)
{
    .reg .b64 word, expected, seen, new;
    .reg .b32 id, count, last_id;
    .reg .pred is_so;
    ld.param.u64 word, [target];
    ld.param.u32 id, [name];
    ld.relaxed.sys.global.u64 word, [word];
    setp.eq.u64 is_so, word, 0;
    @is_so ret;
    ld.relaxed.sys.global.u64 seen, [word];
retry:
    mov.b64 expected, seen;
    mov.b64 {count, last_id}, expected;
    add.u32 count, count, 1;
    setp.ne.u32 is_so, id, 0;
    @is_so mov.b32 last_id, id;
    mov.b64 new, {count, last_id};
    atom.relaxed.sys.global.cas.b64 seen, [word], expected, new;
    setp.ne.u64 is_so, seen, expected;
    @is_so bra retry;
    ret;
}
";

pub(super) struct Marker {
    module: Arc<Owned>,
    function: usize,
    /// Where the kernel finds the ring's word of marks. A graph keeps its parameters, but follows
    /// this to a new ring.
    target: Region,
    /// Leaks the kernel and `target`, once, when a mark is first captured in a graph.
    captured: Once,
}

impl Marker {
    /// Loads the kernel. That waits for running kernels, so it is done ahead of the first mark.
    pub(super) fn new(context: &Context, memory: &Arc<dyn Device>) -> Result<Self, Error> {
        let (driver, module) = (context.enter()?, context.load(PTX)?);
        // SAFETY: the module is loaded, and the name is a C string.
        let function = unsafe { driver.find_function(module.handle(), c"gprint_mark".as_ptr()) }?;
        Ok(Self {
            module: Arc::new(module),
            function: function.expose_provenance(),
            target: Region::new(memory, 1, Memory::Device)?,
            captured: Once::new(),
        })
    }

    /// Sends later marks to this ring, or nowhere.
    ///
    /// # Safety
    /// The ring lives until the context has been idle after the next call of this.
    pub(super) unsafe fn aim_at(&self, ring: Option<&Ring>) -> Result<(), Error> {
        let word = ring.map_or(0, |ring| ring.control().mark_address());
        self.target.write(0, &[word])
    }

    /// Queues a mark on the stream.
    ///
    /// # Safety
    /// `self` lives until the context is idle.
    pub(super) unsafe fn launch(
        &self,
        driver: &Driver,
        stream: StreamRef<'_>,
        mut name: u32,
    ) -> Result<(), Error> {
        if stream.is_capturing(driver)? {
            // The graph may outlive the logger, so the kernel and the word it reads must too.
            let keep = || std::mem::forget((Arc::clone(&self.module), self.target.keep()));
            self.captured.call_once(keep);
        }
        let mut target = self.target.address_of(0);
        let mut parameters: [*mut c_void; 2] = [(&raw mut target).cast(), (&raw mut name).cast()];
        let (kernel, parameters) = (
            std::ptr::with_exposed_provenance_mut(self.function),
            parameters.as_mut_ptr(),
        );
        let (stream, none) = (stream.handle, std::ptr::null_mut());
        // SAFETY: the caller's promise; the parameters are those of the PTX above.
        Ok(unsafe { driver.launch(kernel, 1, 1, 1, 1, 1, 1, 0, stream, parameters, none) }?)
    }
}
