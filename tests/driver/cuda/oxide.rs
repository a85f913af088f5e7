//! A module as cuda-oxide makes it, whose globals have numbers for names.

use std::ffi::{CStr, c_void};

use gprint_wire::ring::handle;

use super::*;

/// What the macros use of `cuda_core`. All three of its types are this one here.
pub struct Loaded {
    context: usize,
    handle: usize,
}

impl Loaded {
    fn as_cuda_module(&self) -> &Self {
        self
    }

    fn context(&self) -> &Self {
        self
    }

    fn cu_ctx(&self) -> *mut c_void {
        self.context as _
    }

    fn cu_module(&self) -> *mut c_void {
        self.handle as _
    }

    fn cu_stream(&self) -> *mut c_void {
        self.handle as _
    }
}

const DECOY: &CStr = c"__device_global_0";
const CARDS: &CStr = c"__device_global_1";
const HANDLE: &CStr = c"__device_global_2";

/// Attaches from a thread that has no context. Gives the control words of the decoy and the handle.
fn attach(signature: u64) -> Result<[u64; 2], Error> {
    let rig = Rig::unattached(builder());
    let globals = [(DECOY, 32), (CARDS, 4096), (HANDLE, 32)];
    let module = rig.context.module_with(&globals);
    let word = |name, index: usize| module.address_of(name) + 8 * index as u64;
    rig.gpu.set_word(word(HANDLE, handle::WORDS), signature);
    for (index, bytes) in crate::fake::image().as_chunks().0[..512].iter().enumerate() {
        rig.gpu
            .set_word(word(CARDS, index), u64::from_le_bytes(*bytes));
    }
    let (context, logger) = (rig.context.raw() as usize, &rig.logger);
    let loaded = |handle| Loaded { context, handle };
    let (kernels, stream) = (loaded(module.raw() as usize), loaded(0));
    std::thread::scope(|scope| {
        let work = || {
            gprint::attach_oxide!(logger, kernels)?;
            logger.sync(gprint::oxide_stream!(stream))
        };
        scope.spawn(work).join().unwrap()
    })?;
    let controls = [DECOY, HANDLE].map(|name| rig.gpu.word(word(name, handle::CONTROL)));
    rig.logger.close().unwrap();
    Ok(controls)
}

#[test]
fn only_the_global_with_the_signature_is_written() {
    assert!(matches!(attach(handle::SIGNATURE), Ok([0, 1..=u64::MAX])));
}

#[test]
fn its_calls_are_listed_so_a_missing_handle_is_an_error() {
    assert!(matches!(attach(0), Err(Error::Image { .. })));
}

#[test]
fn one_from_another_release_is_refused() {
    let outcome = attach(handle::SIGNATURE & !0xFFFF | 900);
    assert!(matches!(
        outcome,
        Err(Error::RingVersion { found: 900, .. })
    ));
}
