//! Drivers that lack something, and calls that a hung kernel holds up.

use gprint::FaultKind;

use super::*;
use crate::fake::Code;

#[test]
fn without_the_ptx_compiler_a_cubin_logs_and_only_a_mark_is_refused() {
    let rig = Rig::unattached(builder().limit(1));
    rig.gpu
        .before_next("cuModuleLoadDataEx", || Err(Code::JIT_COMPILATION_DISABLED));
    rig.module.attach(&rig.logger).unwrap();
    rig.run(1, 3, hi).unwrap();
    assert_eq!((rig.out.text(), lost(&rig.out)), ("hi\n".into(), 2));
    assert_contains(
        rig.logger.mark(&rig.stream, "step").unwrap_err(),
        "CUDA_DISABLE_PTX_JIT",
    );
}

#[test]
fn a_gpu_that_cannot_map_host_memory_is_named_as_the_cause() {
    let rig = Rig::unattached(builder());
    rig.gpu
        .before_next("cuMemHostRegister_v2", || Err(Code::NOT_SUPPORTED));
    assert_contains(
        rig.module.attach(&rig.logger).unwrap_err(),
        "can't map the program's memory",
    );
}

#[test]
fn a_time_out_holds_while_another_thread_attaches_to_the_hung_context() {
    for function in ["cuMemcpyHtoDAsync_v2", "cuModuleLoadDataEx"] {
        let rig = Rig::unattached(builder());
        if function != "cuModuleLoadDataEx" {
            rig.module.attach(&rig.logger).unwrap();
        }
        let (second, is_attaching) = (rig.context.module(), Flag::default());
        let flag = rig.hang(&rig.stream);
        let flags = (is_attaching.clone(), flag.clone());
        rig.gpu.before_next(function, move || {
            flags.0.raise();
            flags.1.wait();
            Ok(())
        });
        std::thread::scope(|scope| {
            scope.spawn(|| {
                rig.context.make_current();
                second.attach(&rig.logger).unwrap();
            });
            is_attaching.wait();
            let fault = fault_of(rig.logger.sync_timeout(&rig.stream, BRIEF));
            assert_eq!(fault.kind(), FaultKind::Timeout);
            flag.raise();
        });
    }
}

#[test]
fn blocking_launches_are_said_to_defeat_the_time_out() {
    let variables = [("CUDA_LAUNCH_BLOCKING", "1"), ("GPRINT_TIMEOUT", "5s")];
    let stderr = stderr_of(&variables, || drop(Rig::new(Logger::builder())));
    assert_contains(stderr, "unset CUDA_LAUNCH_BLOCKING");
}
