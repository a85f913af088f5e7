//! Dropping modules, loggers and contexts in any order.

use std::any::Any;

use gprint::{Logger, Memory, Order, Overflow};

use crate::harness::gpu::{PTX, new_stream, start};
use crate::harness::*;

#[test]
fn module_logger_and_context_go_in_any_order() {
    const NAMES: [&str; 3] = ["module", "logger", "context"];
    const ORDERS: [[usize; 3]; 6] = [
        [0, 1, 2],
        [0, 2, 1],
        [1, 0, 2],
        [1, 2, 0],
        [2, 0, 1],
        [2, 1, 0],
    ];
    let outputs = Children::new(ORDERS.len()).run(|case| {
        let context = cust::quick_init().unwrap();
        // In thread order nothing is delivered before the logger goes.
        let logger = Logger::builder().order(Order::Thread).build().unwrap();
        let (module, stream) = (logger.load_ptx(PTX, &[]).unwrap(), new_stream());
        start(&module, &stream, 2, 40, &kernel!(lines::tagged(1)));
        stream.synchronize().unwrap();
        drop(stream);
        let mut things: [Option<Box<dyn Any>>; 3] = [
            Some(Box::new(module)),
            Some(Box::new(logger)),
            Some(Box::new(context)),
        ];
        for index in ORDERS[case] {
            eprintln!("{}", NAMES[index]);
            things[index] = None;
        }
    });
    for (output, order) in outputs.iter().zip(ORDERS) {
        assert_eq!(output.stderr, list(&order.map(|index| NAMES[index])));
        assert_eq!(
            output.stdout,
            tagged_text(1, 80),
            "after dropping\n{}",
            output.stderr
        );
    }
}

#[test]
fn dropping_the_logger_without_a_sync_delivers() {
    const RECORDS: u32 = 200_000;
    shared(|| {
        for unsynced in [
            builder().ring_size(64 << 10),
            builder().memory(Memory::Device),
            builder().overflow(Overflow::KeepLast),
        ] {
            let (rig, ledger) = Rig::with_ledger(unsynced, RECORDS);
            rig.start(32, 128, &kernel!(numbered::numbered(0, RECORDS)));
            drop(rig);
            ledger.assert_has_all(0..RECORDS);
        }
    });
}

#[test]
fn a_module_runs_silently_after_its_logger() {
    shared(|| {
        let (rig, out) = Rig::capturing(builder().ring_size(64 << 10));
        drop(rig.logger);
        start(
            &rig.module,
            &rig.stream,
            32,
            128,
            &kernel!(numbered::numbered(0, 1 << 20)),
        );
        rig.stream.synchronize().unwrap();
        assert_eq!(out.text(), "");
    });
}

/// The driver may put the next module where the dropped one was.
#[test]
fn a_dropped_module_delivers_and_its_successor_is_left_alone() {
    shared(|| {
        let (first, out_first) = Rig::capturing(builder().order(Order::Thread));
        first.start(2, 40, &kernel!(lines::tagged(1)));
        first.stream.synchronize().unwrap();
        drop(first.module);
        let (second, out_second) = Rig::capturing(builder());
        first.logger.sync(&first.stream).unwrap();
        assert_text(&out_first.text(), &tagged_text(1, 80));

        first.logger.set_focus("block=9".parse().unwrap()).unwrap();
        drop(first.logger);
        second.run(1, 1, &kernel!(lines::hi())).unwrap();
        assert_eq!(out_second.text(), "hi\n");
    });
}
