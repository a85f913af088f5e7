//! The logger of a CUDA C++ program on several GPUs. tests/cpp/host has the cases for one real GPU.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use gprint::process::{Unit, Units};
use gprint_wire::ring::{VERSION, gate};

use super::*;
use crate::fake::{current_gpu, image};

/// A program of one translation unit, and its part of CUDA's runtime.
struct Program {
    units: &'static Units,
    /// The address of the unit's handle on each GPU that is in use.
    handles: Arc<Mutex<HashMap<u32, u64>>>,
    out: Capture,
}

/// What the runtime keeps for a GPU that is in use.
struct InUse {
    stream: Stream,
    module: Module,
    context: Context,
}

impl Program {
    fn new(ring_version: u16) -> Self {
        let program = Self {
            units: Box::leak(Box::default()),
            handles: Arc::default(),
            out: Capture::new(),
        };
        let handles = Arc::clone(&program.handles);
        let find_handle = move || {
            let gpu = current_gpu().expect("the runtime would make a context here");
            let handle = handles.lock().unwrap().get(&gpu).copied();
            handle.ok_or("cudaErrorNoKernelImageForDevice".to_owned())
        };
        program.units.add_site(image());
        program.units.add_unit(Unit {
            file: "unit.cu".into(),
            ring_version,
            is_debug_build: false,
            find_handle: Box::new(find_handle),
        });
        program
    }

    /// As `cudaSetDevice`, the first time.
    fn start_using(&self, gpu: &Gpu) -> InUse {
        let context = gpu.primary_context();
        let (stream, module) = (context.default_stream(), context.module());
        self.handles
            .lock()
            .unwrap()
            .insert(gpu.ordinal(), module.handle_address());
        InUse {
            stream,
            module,
            context,
        }
    }

    fn logger(&self) -> Logger {
        let builder = builder().sink(self.out.clone());
        builder.units(self.units).build().unwrap()
    }

    fn devices(&self) -> Vec<u32> {
        let records = self.out.records();
        records
            .iter()
            .map(|record| record.device().unwrap())
            .collect()
    }
}

impl InUse {
    /// As `hi<<<1, 1>>>()`.
    fn launch(&self, logger: &Logger) {
        self.context.make_current();
        logger.before_launch();
        self.stream.launch(&self.module, 1, 1, hi);
    }
}

#[test]
fn a_gpu_logs_from_its_first_launch_and_an_unused_one_is_left_alone() {
    let stderr = stderr_of(&[], || {
        let (gpus, program) = ([(); 3].map(|()| Gpu::new()), Program::new(VERSION));
        let logger = program.logger();
        for ordinal in [2, 1, 2] {
            // Each round ends with a reset.
            program.start_using(&gpus[ordinal]).launch(&logger);
            logger.sync_device().unwrap();
        }
        logger.close().unwrap();
        assert_eq!(program.devices(), [2, 1, 2]);
        assert_eq!(gpus[0].resources(), 0);
    });
    assert_eq!(stderr, "");
}

#[test]
fn gpus_that_are_in_use_are_attached_at_once() {
    let stderr = stderr_of(&[], || {
        let (gpus, program) = ([(); 2].map(|()| Gpu::new()), Program::new(VERSION));
        let used = gpus.each_ref().map(|gpu| program.start_using(gpu));
        let logger = program.logger();
        for gpu in &used {
            gpu.stream.launch(&gpu.module, 1, 1, hi);
        }
        // A thread that has no GPU of its own waits for all.
        std::thread::scope(|scope| drop(scope.spawn(|| logger.sync_device().unwrap())));
        let mut devices = program.devices();
        devices.sort_unstable();
        assert_eq!(devices, [0, 1]);
    });
    assert_eq!(stderr, "");
}

#[test]
fn a_sync_waits_for_the_current_gpu_alone() {
    stderr_of(&[], || {
        let (gpus, program) = ([(); 2].map(|()| Gpu::new()), Program::new(VERSION));
        let [busy, other] = gpus.each_ref().map(|gpu| program.start_using(gpu));
        let (logger, flag) = (program.logger(), Flag::default());
        let awaited = flag.clone();
        busy.stream
            .launch(&busy.module, 1, 1, move || awaited.wait());
        other.launch(&logger);
        logger.sync_device().unwrap();
        assert_eq!(program.devices(), [1]);
        flag.raise();
    });
}

#[test]
fn calls_on_a_gpu_that_was_never_attached_are_reported_at_the_close() {
    let stderr = stderr_of(&[], || {
        let (gpus, program) = ([(); 2].map(|()| Gpu::new()), Program::new(VERSION));
        let logger = program.logger();
        let used = gpus.each_ref().map(|gpu| program.start_using(gpu));
        gpus[0].set_word(used[0].module.handle_address(), gate::MISSED.into());
        logger.close().unwrap();
    });
    assert_contains(
        &stderr,
        "a kernel of unit.cu made log calls on GPU 0 before",
    );
    assert_eq!(stderr.lines().count(), 1, "{stderr}");
}

#[test]
fn a_unit_that_a_gpu_cannot_load_is_reported_once() {
    let stderr = stderr_of(&[], || {
        let (gpu, program) = (Gpu::new(), Program::new(VERSION));
        let _context = gpu.primary_context();
        let logger = program.logger();
        logger.before_launch();
        logger.sync_device().unwrap();
    });
    assert_contains(&stderr, "the kernels of unit.cu can't log on GPU 0");
    assert_eq!(stderr.lines().count(), 1, "{stderr}");
}

#[test]
fn headers_of_another_release_fail_the_next_sync() {
    stderr_of(&[], || {
        let (gpu, program) = (Gpu::new(), Program::new(VERSION + 1));
        let used = program.start_using(&gpu);
        let logger = program.logger();
        used.launch(&logger);
        assert!(matches!(
            logger.sync_device(),
            Err(Error::RingVersion { .. })
        ));
    });
}
