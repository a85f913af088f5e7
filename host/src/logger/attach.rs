//! Making a module's kernels log to the logger, through a ring for each context.

use std::ffi::c_void;
use std::sync::Arc;

use gprint_decode::Site;

use super::advice;
use super::state::{Logger, State};
use crate::cuda::{Context, Gpu, image};
use crate::model::Error;
use crate::ring::{self, Subject};
use crate::util::lock;

/// The stack that `core::fmt` needs above a kernel's own, for a user's type and for a panic's message.
/// CUDA can't tell how deep its indirect calls go, and so gives such a kernel only the context's limit.
const FORMATTING_STACK_BYTES: usize = 4 << 10;
const PANIC_STACK_BYTES: usize = 1 << 10;

fn reserve_stack(context: &Context, bytes: usize) -> Result<(), Error> {
    let reserved = context.owner()?.reserve_stack(bytes);
    reserved.unwrap_or_else(advice::on_short_stack);
    Ok(())
}

impl Logger {
    /// Attaches a module of the current context by its `CUmodule`, for bindings other than cust.
    /// `image` is the PTX or cubin that it was loaded from, or is empty. With no image, a Rust module gets
    /// the stack for formatting in the kernel, whether it does so or not.
    ///
    /// # Safety
    /// `module` is a loaded module.
    pub unsafe fn attach_raw(
        &self,
        module: *mut c_void,
        image: impl AsRef<[u8]>,
    ) -> Result<(), Error> {
        let image = image.as_ref();
        // SAFETY: the caller's promise.
        self.attach_with(image, |context| unsafe {
            if !image::shows_all_sites(image)
                && let Some(frame) = context.largest_rust_frame(module)?
            {
                reserve_stack(context, FORMATTING_STACK_BYTES + frame)?;
            }
            context.find_handle(module)
        })
    }

    /// `find_handle` gives the address of the module's handle, if it has one.
    pub(super) fn attach_with(
        &self,
        image: &[u8],
        find_handle: impl FnOnce(&Context) -> Result<Option<u64>, Error>,
    ) -> Result<(), Error> {
        self.note_use()?;
        let sites = image::sites(image)?;
        let context = Context::current()?;
        let Some(handle) = find_handle(&context)? else {
            let reason = "it has log calls, and the module has none; pass the image that this module was loaded from";
            return if sites.is_empty() {
                Ok(())
            } else {
                Err(Error::Image { reason })
            };
        };
        let stack = |site: &Site| match site.formats_in_kernel() {
            true => Some(FORMATTING_STACK_BYTES),
            false => site.is_panic_handler().then_some(PANIC_STACK_BYTES),
        };
        if let Some(bytes) = sites.iter().filter_map(stack).max() {
            reserve_stack(&context, bytes + image::largest_frame(image))?;
        }
        let sites: Vec<Arc<Site>> = sites
            .into_iter()
            .map(|site| self.shared.outlet.register(site))
            .collect::<Result<_, _>>()?;
        let places = sites.iter().map(|site| Subject::from(&**site));

        let state = self.state()?;
        let gpu = self.gpu_or_new(context, &state)?;
        self.claim_lines(gpu.ring());
        if !image::shows_all_sites(image) {
            gpu.ring().expect_unlisted();
        }
        gpu.attach(handle, places, &state.filters)
    }

    /// The ring of `context`, which is made on first use.
    pub(super) fn gpu_or_new(&self, context: Context, state: &State) -> Result<Arc<Gpu>, Error> {
        if let Some(gpu) = self.gpu(context)? {
            return Ok(gpu);
        }
        super::ending::note_context();
        advice::on_blocking_launches(self.shared.timeout);
        let (context, source) = (context.owner()?, self.new_source(Some(context.device()?)));
        let gpu =
            Gpu::new(context, source, state.config, self.shared.outlet.clone()).map(Arc::new)?;
        lock(&self.shared.gpus).push(Arc::clone(&gpu));
        Ok(gpu)
    }

    /// Waits until the GPUs are idle, delivers what they logged, and gives every ring this size, as
    /// [`Builder::ring_size`](crate::Builder::ring_size) takes it.
    ///
    /// A kernel that another thread launches meanwhile loses nothing. If it writes to both the old
    /// ring and the new, it shows as two launches.
    pub fn set_ring_size(&mut self, bytes: u64) -> Result<(), Error> {
        let words = ring::words_for(bytes)?;
        let mut state = self.state()?;
        for gpu in lock(&self.shared.gpus).iter_mut() {
            let source = self.new_source(None).id;
            Gpu::resize(gpu, (source, words), &state.filters)?;
        }
        state
            .idle_emulators
            .drain(..)
            .try_for_each(|emulator| emulator.deliver_rest())?;
        state.config.words = words;
        Ok(())
    }
}
