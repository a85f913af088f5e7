//! Changing the ring's size.

use super::*;
use crate::fake::Code;

#[test]
fn a_resize_delivers_the_old_ring_and_frees_it() {
    for memory in PLACEMENTS {
        let mut rig = Rig::new(builder().memory(memory).ring_size(SMALLEST_RING));
        rig.start(2, 20, numbered);
        rig.logger.set_ring_size(1 << 20).unwrap();
        assert_eq!(numbers(&rig.out), Vec::from_iter(0..40));

        rig.out.clear();
        rig.run(4, 600, numbered).unwrap();
        assert_eq!(numbers(&rig.out), Vec::from_iter(0..2400), "{memory:?}");
        drop((rig.logger, rig.module, rig.stream));
        assert_eq!(rig.gpu.resources(), 1, "only the default stream is left");
    }
}

#[test]
fn a_resize_that_finds_no_memory_keeps_the_old_ring() {
    for (memory, function) in PLACEMENTS
        .into_iter()
        .zip(["cuMemHostRegister_v2", "cuMemAlloc_v2"])
    {
        let mut rig = Rig::new(builder().memory(memory));
        rig.gpu.before_next(function, || Err(Code::OUT_OF_MEMORY));
        assert_contains(
            rig.logger.set_ring_size(4 << 20).unwrap_err(),
            "CUDA_ERROR_OUT_OF_MEMORY",
        );
        rig.run(1, 1, hi).unwrap();
        assert_eq!(rig.out.text(), "hi\n");
    }
}

#[test]
fn a_resize_reports_a_crash_that_it_waited_for() {
    let mut rig = Rig::new(builder());
    rig.start(1, 1, || {
        hi();
        crate::fake::kernel::crash(Code::ILLEGAL_ADDRESS)
    });
    let fault = fault_of(rig.logger.set_ring_size(4 << 20));
    assert_eq!(fault.cuda_error(), Some("CUDA_ERROR_ILLEGAL_ADDRESS"));
    assert_eq!(rig.out.text(), "hi\n");
}

#[test]
fn a_kernel_that_is_launched_during_a_resize_loses_nothing() {
    // The launch comes before one of these calls of the resize, and so holds the old ring.
    let steps = ["cuCtxSynchronize", "cuMemAlloc_v2", "cuMemcpyHtoDAsync_v2"];
    for (memory, step) in PLACEMENTS
        .into_iter()
        .flat_map(|m| steps.map(|step| (m, step)))
    {
        let mut rig = Rig::new(builder().memory(memory));
        let (launch, launched) = (Flag::default(), Flag::default());
        let flags = (launch.clone(), launched.clone());
        rig.gpu.before_next(step, move || {
            flags.0.raise();
            flags.1.wait();
            Ok(())
        });
        let (stream, module, logger) = (&rig.stream, &rig.module, &mut rig.logger);
        std::thread::scope(|scope| {
            scope.spawn(move || logger.set_ring_size(1 << 20).unwrap());
            launch.wait();
            stream.launch(module, 2, 20, || {
                std::thread::sleep(Duration::from_millis(2));
                numbered();
            });
            launched.raise();
        });
        rig.sync().unwrap();
        assert_eq!(
            numbers(&rig.out),
            Vec::from_iter(0..40),
            "{memory:?}, {step}"
        );
    }
}
