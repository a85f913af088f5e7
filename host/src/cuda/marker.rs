//! gprint's own two kernels, of one thread each. A *mark* separates and names the launches that
//! follow it; it is a kernel because only a kernel can count the replays of a graph. A *tag* tells the
//! host the grid id of the next launch; only a kernel can read a grid id.

use std::ffi::{CStr, CString, c_void};
use std::sync::{Arc, Once};

use gprint_wire::ring::{LAUNCH_SLOTS, control, mailbox};

use super::context::{Context, Owned};
use super::driver::Driver;
use super::stream::StreamRef;
use crate::model::{Error, Memory};
use crate::ring::{Device, Region, Ring, Tag};

/// In both kernels, `target` is the address of a word that holds the control block's address, or zero.
///
/// A mark adds one to the count of marks, and sets the name unless that is zero. Writers load the word
/// with both whole, so it is also written whole. A tag fills the next grid id's two slots; the end of
/// the kernel orders those stores before the stream's next launch.
fn ptx() -> CString {
    let (mark, mailbox_address) = (control::MARK * 8, control::MAILBOX * 8);
    let (picked, tickets, last_slot) =
        (control::PICKED * 8, mailbox::TICKETS * 8, LAUNCH_SLOTS - 1);
    let text = format!(
        "
.version 6.3
.target sm_70
.address_size 64
.visible .entry gprint_mark(.param .u64 target, .param .u32 name)
{{
    .reg .b64 block, expected, seen, new;
    .reg .b32 id, count, last_id;
    .reg .pred is_so;
    ld.param.u64 block, [target];
    ld.param.u32 id, [name];
    ld.relaxed.sys.global.u64 block, [block];
    setp.eq.u64 is_so, block, 0;
    @is_so ret;
    ld.relaxed.sys.global.u64 seen, [block+{mark}];
retry:
    mov.b64 expected, seen;
    mov.b64 {{count, last_id}}, expected;
    add.u32 count, count, 1;
    setp.ne.u32 is_so, id, 0;
    @is_so mov.b32 last_id, id;
    mov.b64 new, {{count, last_id}};
    atom.relaxed.sys.global.cas.b64 seen, [block+{mark}], expected, new;
    setp.ne.u64 is_so, seen, expected;
    @is_so bra retry;
    ret;
}}
.visible .entry gprint_tag(.param .u64 target, .param .u32 ticket, .param .u32 is_picked)
{{
    .reg .b64 block, box, own, offset, entry;
    .reg .b32 grid, slot, high;
    .reg .pred is_so;
    ld.param.u64 block, [target];
    ld.relaxed.sys.global.u64 block, [block];
    setp.eq.u64 is_so, block, 0;
    @is_so ret;
    ld.global.u64 box, [block+{mailbox_address}];
    mov.u64 own, %gridid;
    cvt.u32.u64 grid, own;
    add.u32 grid, grid, 1;
    and.b32 slot, grid, {last_slot};
    mul.wide.u32 offset, slot, 8;
    add.u64 block, block, offset;
    add.u64 box, box, offset;
    ld.param.u32 high, [is_picked];
    mov.b64 entry, {{grid, high}};
    st.relaxed.sys.global.u64 [block+{picked}], entry;
    ld.param.u32 high, [ticket];
    mov.b64 entry, {{grid, high}};
    st.relaxed.sys.global.u64 [box+{tickets}], entry;
    ret;
}}
"
    );
    CString::new(text).expect("the text above has no NUL")
}

pub(super) struct Marker {
    module: Arc<Owned>,
    /// The two kernels.
    mark: usize,
    tag: usize,
    /// Where the kernels find the ring's control block. A graph keeps its parameters, but follows
    /// this to a new ring.
    target: Region,
    /// Leaks the kernel and `target`, once, when a mark is first captured in a graph.
    captured: Once,
}

impl Marker {
    /// Loads the kernels. That waits for running kernels, so it is done ahead of the first mark.
    pub(super) fn new(context: &Context, memory: &Arc<dyn Device>) -> Result<Self, Error> {
        let (driver, module) = (context.enter()?, context.load(&ptx())?);
        // SAFETY: the module is loaded, and the name is a C string.
        let find = |name: &CStr| unsafe { driver.find_function(module.handle(), name.as_ptr()) };
        Ok(Self {
            mark: find(c"gprint_mark")?.expose_provenance(),
            tag: find(c"gprint_tag")?.expose_provenance(),
            module: Arc::new(module),
            target: Region::new(memory, 1, Memory::Device)?,
            captured: Once::new(),
        })
    }

    /// Sends later marks and tags to this ring, or nowhere.
    ///
    /// # Safety
    /// The ring lives until the context has been idle after the next call of this.
    pub(super) unsafe fn aim_at(&self, ring: Option<&Ring>) -> Result<(), Error> {
        let word = ring.map_or(0, |ring| ring.control().address());
        self.target.write(0, &[word])
    }

    /// Queues a mark on the stream.
    ///
    /// # Safety
    /// `self` lives until the context is idle.
    pub(super) unsafe fn mark(
        &self,
        driver: &Driver,
        stream: StreamRef<'_>,
        name: u32,
    ) -> Result<(), Error> {
        if stream.is_capturing(driver)? {
            // The graph may outlive the logger, so the kernel and the word it reads must too.
            let keep = || std::mem::forget((Arc::clone(&self.module), self.target.keep()));
            self.captured.call_once(keep);
        }
        // SAFETY: the caller's promise.
        unsafe { self.launch(driver, stream, self.mark, [name, 0]) }
    }

    /// Queues a tag on the stream, which is not being captured.
    ///
    /// # Safety
    /// `self` lives until the context is idle.
    pub(super) unsafe fn tag(
        &self,
        driver: &Driver,
        stream: StreamRef<'_>,
        tag: Tag,
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { self.launch(driver, stream, self.tag, [tag.ticket, tag.is_picked.into()]) }
    }

    /// # Safety
    /// `self` lives until the context is idle, and `kernel` is one of its two.
    unsafe fn launch(
        &self,
        driver: &Driver,
        stream: StreamRef<'_>,
        kernel: usize,
        [mut first, mut second]: [u32; 2],
    ) -> Result<(), Error> {
        let mut target = self.target.address_of(0);
        let mut parameters: [*mut c_void; 3] = [
            (&raw mut target).cast(),
            (&raw mut first).cast(),
            (&raw mut second).cast(),
        ];
        let (kernel, parameters) = (
            std::ptr::with_exposed_provenance_mut(kernel),
            parameters.as_mut_ptr(),
        );
        let (stream, none) = (stream.handle, std::ptr::null_mut());
        // SAFETY: the caller's promise. The driver reads as many parameters as the kernel has.
        Ok(unsafe { driver.launch(kernel, 1, 1, 1, 1, 1, 1, 0, stream, parameters, none) }?)
    }
}
