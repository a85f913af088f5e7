//! Attaching modules, in one context and in several.

use super::*;
use crate::fake::Code;

#[test]
fn a_module_logs_once_it_is_attached() {
    let rig = Rig::unattached(builder());
    rig.start(1, 1, hi);
    rig.stream.synchronize().unwrap();
    rig.module.attach(&rig.logger).unwrap();
    rig.run(1, 2, hi).unwrap();
    assert_eq!(rig.out.text(), "hi\nhi\n");
    assert_eq!(rig.out.records()[0].device(), Some(rig.gpu.ordinal()));
}

#[test]
fn attaching_needs_a_current_context() {
    let rig = Rig::unattached(builder());
    let outcome = std::thread::scope(|scope| scope.spawn(|| rig.module.attach(&rig.logger)).join());
    assert!(matches!(outcome.unwrap(), Err(Error::NoContext)));
}

#[test]
fn a_module_without_a_handle_is_refused_unless_its_image_has_no_calls() {
    let rig = Rig::unattached(builder());
    let plain = rig.context.module_with(&[]);
    let error = plain.attach(&rig.logger).unwrap_err();
    assert!(matches!(error, Error::Image { .. }), "{error}");
    // SAFETY: the module is loaded, and has no kernel.
    unsafe { rig.logger.attach_raw(plain.raw(), ".target sm_75") }.unwrap();
}

#[test]
fn the_modules_of_a_context_share_one_ring() {
    let rig = Rig::new(builder());
    let (second, before) = (rig.context.module(), rig.gpu.calls("cuMemHostRegister_v2"));
    second.attach(&rig.logger).unwrap();
    rig.module.attach(&rig.logger).unwrap();
    assert_eq!(rig.gpu.calls("cuMemHostRegister_v2"), before);
    rig.stream.launch(&second, 1, 1, hi);
    rig.run(1, 1, numbered).unwrap();
    assert_eq!(rig.out.text(), "hi\n0\n");
}

#[test]
fn a_module_logs_to_the_logger_that_attached_it_last() {
    let (rig, second_out) = (Rig::new(builder()), Capture::new());
    let second = builder().sink(second_out.clone()).build().unwrap();
    rig.module.attach(&second).unwrap();
    // The first logger must leave the module alone from now on.
    rig.logger.set_focus("block=9".parse().unwrap()).unwrap();
    drop(rig.logger);
    rig.stream.launch(&rig.module, 1, 1, hi);
    second.sync(&rig.stream).unwrap();
    assert_eq!(
        (rig.out.text(), second_out.text()),
        ("".into(), "hi\n".into())
    );
}

#[test]
fn one_logger_serves_two_gpus_whichever_is_current() {
    let other_gpu = Gpu::new();
    let other = other_gpu.context();
    let (module, stream) = (other.module(), other.stream());
    let rig = Rig::new(builder());
    other.make_current();
    module.attach(&rig.logger).unwrap();
    rig.run(1, 1, hi).unwrap();
    rig.context.make_current();
    stream.launch(&module, 1, 1, hi);
    rig.logger.sync(&stream).unwrap();
    let devices: Vec<_> = rig
        .out
        .records()
        .iter()
        .map(|record| record.device())
        .collect();
    assert_eq!(
        devices,
        [Some(rig.gpu.ordinal()), Some(other_gpu.ordinal())]
    );
}

#[test]
fn a_new_context_with_an_old_handle_gets_a_ring_of_its_own() {
    let rig = Rig::new(builder());
    rig.start(1, 1, hi);
    let old_handle = rig.context.raw();
    drop(rig.context);
    let context = rig.gpu.context();
    assert_eq!(context.raw(), old_handle);
    let (module, stream) = (context.module(), context.stream());
    module.attach(&rig.logger).unwrap();
    rig.logger.flush().unwrap();
    stream.launch(&module, 1, 1, numbered);
    rig.logger.sync(&stream).unwrap();
    assert_eq!(rig.out.text(), "hi\n0\n");
}

#[test]
fn a_failed_attach_leaks_nothing_and_can_be_repeated() {
    for function in [
        "cuStreamCreate",
        "cuMemHostRegister_v2",
        "cuMemAlloc_v2",
        "cuModuleLoadDataEx",
    ] {
        let rig = Rig::unattached(builder());
        let before = rig.gpu.resources();
        rig.gpu.before_next(function, || Err(Code::OUT_OF_MEMORY));
        assert_contains(
            rig.module.attach(&rig.logger).unwrap_err(),
            "CUDA_ERROR_OUT_OF_MEMORY",
        );
        assert_eq!(rig.gpu.resources(), before, "{function}");
        rig.module.attach(&rig.logger).unwrap();
        rig.run(1, 1, hi).unwrap();
        assert_eq!(rig.out.text(), "hi\n");
    }
}
