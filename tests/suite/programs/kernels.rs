//! The names of launches' kernels, which rest on how a real GPU gives out grid ids.

use cust::memory::{CopyDestination, DeviceBuffer};
use cust::stream::Stream;
use gprint::sink::Capture;
use gprint::{Memory, Order};

use crate::harness::gpu::{enter_context, new_stream, start};
use crate::harness::*;

fn start_named(rig: &Rig, stream: &Stream, name: &str, kernel: &Kernel) {
    let launch = || {
        start(&rig.module, stream, 1, 1, kernel);
        Ok::<_, ()>(())
    };
    rig.logger.launch_kernel(stream, name, launch).unwrap();
}

/// Each record as `kernel#launch message`.
fn named_lines(out: &Capture) -> Vec<String> {
    let line = |record: &gprint::Record| match record.kernel().zip(record.kernel_launch()) {
        Some((kernel, number)) => format!("{kernel}#{number} {record}"),
        None => record.to_string(),
    };
    out.records().iter().map(line).collect()
}

#[test]
fn launches_keep_their_numbers_among_silent_ones_unnamed_ones_and_copies() {
    shared(|| {
        for memory in [Memory::Mapped, Memory::Device] {
            let (rig, out) = Rig::capturing(builder().memory(memory).order(Order::Thread));
            let from = DeviceBuffer::from_slice(&[0u8; 100]).unwrap();
            let mut to = DeviceBuffer::from_slice(&[0u8; 100]).unwrap();
            for step in 0..10 {
                start_named(
                    &rig,
                    &rig.stream,
                    "step",
                    &kernel!(flow::masked(u32::from(step == 7))),
                );
                // Such a copy takes a grid id.
                to.copy_from(&from).unwrap();
                rig.start(1, 1, &kernel!(flow::masked(u32::from(step == 8))));
            }
            rig.logger.sync(&rig.stream).unwrap();
            let lines = named_lines(&out);
            assert_eq!(lines, [format!("step#7 {}", lines[1]), lines[1].clone()]);
            assert!(!lines[1].contains('#'));
        }
    });
}

#[test]
fn the_launch_macro_names_its_kernel_in_both_forms() {
    shared(|| {
        let (rig, out) = Rig::capturing(builder());
        let (module, stream) = (&rig.module, &rig.stream);
        let function = module.get_function("hi").unwrap();
        // SAFETY: the kernel takes no argument.
        unsafe {
            gprint::launch!(rig.logger, module.hi<<<1, 1, 0, stream>>>()).unwrap();
            gprint::launch!(rig.logger, function<<<1, 1, 0, stream>>>()).unwrap();
        }
        assert_eq!(named_lines(&out), ["hi#0 hi", "hi#1 hi"]);
    });
}

#[test]
fn racing_threads_are_not_mixed_up_and_the_focus_picks_their_launches() {
    const LAUNCHES: u32 = 300;
    shared(|| {
        let (rig, out) = Rig::capturing(builder().focus("launch=100..".parse().unwrap()));
        std::thread::scope(|scope| {
            for thread in 0..4 {
                let rig = &rig;
                scope.spawn(move || {
                    enter_context();
                    let stream = new_stream();
                    for number in 0..LAUNCHES {
                        let kernel = kernel!(lines::tagged(1000 * thread + number));
                        start_named(rig, &stream, &format!("k{thread}"), &kernel);
                    }
                    rig.logger.sync(&stream).unwrap();
                });
            }
        });
        let line = |thread: u32, number: u32| {
            format!("k{thread}#{number} tag {} thread 0", 1000 * thread + number)
        };
        let of_thread = |thread| (100..LAUNCHES).map(move |number| line(thread, number));
        let mut lines = named_lines(&out);
        lines.sort();
        assert_eq!(lines, Vec::from_iter((0..4).flat_map(of_thread)));
    });
}
