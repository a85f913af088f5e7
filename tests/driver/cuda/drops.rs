//! Dropping the logger, modules, streams and the context, in every order.

use std::any::Any;

use gprint::{Order, Overflow};

use super::*;

/// Every order of `0..4`.
fn orders() -> impl Iterator<Item = [usize; 4]> {
    let digits = (0..256).map(|number| [0, 2, 4, 6].map(|shift| number >> shift & 3));
    digits.filter(|order| (0..4).all(|index| order.contains(&index)))
}

#[test]
fn a_mapped_ring_is_delivered_whatever_goes_first() {
    for overflow in [Overflow::Wait, Overflow::KeepLast] {
        for order in orders() {
            // In thread order nothing is delivered before the logger goes.
            let rig = Rig::new(builder().overflow(overflow).order(Order::Thread));
            rig.start(2, 40, numbered);
            let mut things: [Option<Box<dyn Any>>; 4] = [
                Some(Box::new(rig.logger)),
                Some(Box::new(rig.module)),
                Some(Box::new(rig.stream)),
                Some(Box::new(rig.context)),
            ];
            order.into_iter().for_each(|index| things[index] = None);
            assert_eq!(
                numbers(&rig.out),
                Vec::from_iter(0..80),
                "{overflow:?}, {order:?}"
            );
            assert!(rig.out.notices().is_empty(), "{:?}", rig.out.notices());
        }
    }
}

#[test]
fn a_dropped_logger_delivers_frees_all_it_made_and_silences_the_module() {
    for memory in PLACEMENTS {
        let rig = Rig::unattached(builder().memory(memory));
        let before = rig.gpu.resources();
        rig.module.attach(&rig.logger).unwrap();
        rig.start(2, 40, numbered);
        drop(rig.logger);
        assert_eq!(rig.gpu.resources(), before);
        rig.stream.launch(&rig.module, 1, 1, hi);
        rig.stream.synchronize().unwrap();
        assert_eq!(numbers(&rig.out), Vec::from_iter(0..80));
    }
}

#[test]
fn a_module_in_an_unloaded_ones_place_is_left_alone() {
    let rig = Rig::new(builder());
    let address = rig.module.handle_address();
    drop(rig.module);
    let (successor, out) = (rig.context.module(), Capture::new());
    assert_eq!(successor.handle_address(), address);
    let second = builder().sink(out.clone()).build().unwrap();
    successor.attach(&second).unwrap();
    rig.logger.set_focus("block=9".parse().unwrap()).unwrap();
    drop(rig.logger);
    rig.stream.launch(&successor, 1, 1, hi);
    second.sync(&rig.stream).unwrap();
    assert_eq!(out.text(), "hi\n");
}

#[test]
fn a_logger_leaves_a_new_context_with_its_old_handle_alone() {
    let rig = Rig::new(builder());
    drop(rig.context);
    let (context, out) = (rig.gpu.context(), Capture::new());
    let (module, stream) = (context.module(), context.stream());
    let second = builder().sink(out.clone()).build().unwrap();
    module.attach(&second).unwrap();
    let before = rig.gpu.resources();
    drop(rig.logger);
    assert_eq!(rig.gpu.resources(), before);
    stream.launch(&module, 1, 1, hi);
    second.sync(&stream).unwrap();
    assert_eq!(out.text(), "hi\n");
}

#[test]
fn a_logger_that_is_dropped_waits_for_a_quiet_kernel_and_says_so() {
    let stderr = stderr_of(&[], || {
        let rig = Rig::new(builder());
        let flag = rig.hang(&rig.stream);
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_secs(5));
            flag.raise();
        });
        drop(rig.logger);
        assert_eq!(rig.out.text(), "waiting\nraised\n");
    });
    assert_eq!(stderr.matches("is waiting for a kernel").count(), 1);
}

#[test]
fn a_logger_with_a_time_out_that_is_dropped_under_a_hung_kernel_says_so_and_hangs_none() {
    let stderr = stderr_of(&[], || {
        let rig = Rig::new(builder().ring_size(SMALLEST_RING).timeout(BRIEF));
        let flag = rig.hang(&rig.stream);
        // This one finds the logger gone, and has far more to say than the ring holds.
        rig.start(4, 600, numbered);
        drop(rig.logger);
        flag.raise();
        rig.stream.synchronize().unwrap();
        assert_eq!(rig.out.text(), "waiting\n");
    });
    assert_contains(&stderr, "1 thread last at");
    assert_contains(&stderr, "has stopped waiting");
}

#[test]
fn a_kernel_that_is_launched_while_the_logger_goes_finds_no_freed_ring() {
    for function in [
        "cuCtxSynchronize",
        "cuMemcpyHtoDAsync_v2",
        "cuMemHostUnregister",
        "cuMemFree_v2",
    ] {
        let rig = Rig::new(builder());
        let program = std::sync::Arc::new((rig.stream, rig.module));
        let (launcher, launched) = (program.clone(), Flag::default());
        let has_launched = launched.clone();
        rig.gpu.before_next(function, move || {
            launcher.0.launch(&launcher.1, 2, 40, numbered);
            launched.raise();
            Ok(())
        });
        drop(rig.logger);
        assert!(has_launched.is_raised(), "{function} was never called");
        program.0.synchronize().unwrap();
    }
}

#[test]
fn a_record_that_goes_with_a_device_ring_is_counted_once() {
    for overflow in [Overflow::KeepFirst, Overflow::KeepLast] {
        let options = builder().ring_size(SMALLEST_RING).memory(Memory::Device);
        let rig = Rig::new(options.overflow(overflow));
        rig.start(1, 1, || gprintln!("{:?}", [7u64; 10_000].as_slice()));
        drop((rig.context, rig.logger));
        let cause = rig.out.losses()[0].cause();
        assert_eq!(
            (cause, lost(&rig.out)),
            (gprint::LossCause::DeviceRingLost, 1)
        );
    }
}

/// Rust's handler for that keeps threads from starting and from ending.
#[test]
fn a_stack_overflow_closes_the_logger_and_blames_no_kernel() {
    #[expect(unconditional_recursion)]
    fn overflow(depth: u64) -> u64 {
        std::hint::black_box([depth; 1000]).len() as u64 + overflow(depth + 1)
    }
    if std::env::var_os("OVERFLOWS").is_some() {
        let rig = Rig::new(builder().stdout());
        rig.stream.launch(&rig.module, 1, 1, hi);
        overflow(0);
    }
    let mut child = std::process::Command::new("sh");
    child
        .args(["-c", r#"ulimit -c 0; exec "$0" "$1" --exact --nocapture"#])
        .env("OVERFLOWS", "1");
    let output = child
        .arg(std::env::current_exe().unwrap())
        .arg(std::thread::current().name().unwrap())
        .output()
        .unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(
        stdout.ends_with("hi\n") && stderr.ends_with("aborting\n"),
        "{stdout}{stderr}"
    );
}
