//! That the fake driver notices the misuses which the other tests count on it to notice.

use gprint_wire::ring::handle;

use super::*;
use crate::fake::{Code, Misuse};

#[test]
fn a_kernel_that_uses_a_freed_ring_is_caught() {
    for memory in PLACEMENTS {
        let rig = Rig::new(builder().memory(memory));
        let addresses =
            (0..handle::WORDS as u64).map(|word| rig.module.handle_address() + 8 * word);
        let stale: Vec<_> = addresses
            .map(|address| (address, rig.gpu.word(address)))
            .collect();
        drop(rig.logger);
        stale
            .into_iter()
            .for_each(|(address, word)| rig.gpu.set_word(address, word));
        rig.stream.launch(&rig.module, 1, 1, hi);
        assert_eq!(rig.stream.synchronize(), Err(Code::ILLEGAL_ADDRESS));
        assert_eq!(rig.gpu.take_misuses(), [Misuse::KernelTouchedDeadMemory]);
    }
}

#[test]
#[should_panic(expected = "the driver was misused: [DeadHandle(\"cuModuleGetGlobal_v2\")")]
fn a_dead_handle_fails_the_test() {
    let rig = Rig::unattached(builder());
    let unloaded = rig.context.module().raw();
    // SAFETY: the fake driver checks the handle.
    unsafe { rig.logger.attach_raw(unloaded, crate::fake::image()) }.unwrap_err();
}

#[test]
fn a_wait_for_the_context_spoils_a_capture() {
    unsafe extern "C" {
        safe fn cuCtxSynchronize() -> i32;
    }
    let rig = Rig::new(builder());
    let graph = rig.stream.capture(|| assert_eq!(cuCtxSynchronize(), 900));
    assert_eq!(graph.err(), Some(Code::STREAM_CAPTURE_INVALIDATED));
    assert_eq!(
        rig.gpu.take_misuses(),
        [Misuse::CaptureSpoiled("cuCtxSynchronize")]
    );
}
