//! Programs that wait in their own way, use a green context, or forget to attach.

use std::any::Any;
use std::ptr::null_mut;

use cust::memory::{CopyDestination, DeviceBuffer};
use cust::module::Module;
use gprint::{Entry, FaultKind, Logger, Notice, Order, StreamRef, dump};

use super::driver::{Green, launch_tagged};
use crate::harness::gpu::{PTX, new_stream, start};
use crate::harness::*;

/// Every order of a stream, module, logger and context in which the stream precedes its context.
fn drop_orders() -> Vec<[usize; 4]> {
    let digits = (0..256).map(|number| [0, 2, 4, 6].map(|shift| number >> shift & 3));
    let place = |order: &[usize; 4], thing| order.iter().position(|&found| found == thing);
    digits
        .filter(|order| {
            (0..4).all(|thing| place(order, thing).is_some()) && place(order, 0) < place(order, 3)
        })
        .collect()
}

#[test]
fn a_failed_assert_and_its_last_line_outlive_every_wait_and_drop_order() {
    let outputs = Children::new(100).run(|case| {
        let logger = Logger::builder()
            .stdout()
            .dump("run.gplog")
            .build()
            .unwrap();
        let context = cust::quick_init().unwrap();
        let (module, stream) = (logger.load_ptx(PTX, &[]).unwrap(), new_stream());
        let result = DeviceBuffer::from_slice(&[0u32]).unwrap();
        start(&module, &stream, 4, 64, &kernel!(faults::all_fail(3u32)));
        match case % 4 {
            0 => eprintln!("{}", logger.sync(&stream).unwrap_err()),
            1 => assert!(stream.synchronize().is_err()),
            2 => assert!(result.copy_to(&mut [0]).is_err()),
            _ => {}
        }
        std::mem::forget(result);
        let mut things: [Option<Box<dyn Any>>; 4] = [
            Some(Box::new(stream)),
            Some(Box::new(module)),
            Some(Box::new(logger)),
            Some(Box::new(context)),
        ];
        let orders = drop_orders();
        orders[case / 4 % orders.len()]
            .into_iter()
            .for_each(|index| things[index] = None);

        let (mut lines, mut faults) = (Vec::new(), Vec::new());
        for entry in dump::Reader::open("run.gplog").unwrap() {
            match entry.unwrap() {
                Entry::Record(record) => lines.push(format!("{}: {record}", record.origin())),
                Entry::Notice(Notice::Fault(fault)) => faults.push(fault),
                Entry::Notice(Notice::Damage(damage)) => panic!("{damage}"),
                _ => {}
            }
        }
        assert!(
            faults.len() == 1 && faults[0].kind() == FaultKind::Assert,
            "{faults:?}"
        );
        for failure in faults[0].failures() {
            assert!(lines.contains(&format!("{}: filler 2", failure.record().origin())));
        }
    });
    for output in outputs {
        assert_contains(output.stdout, &["filler 2"]);
        assert_eq!(
            output
                .stderr
                .matches("a kernel failed an assertion")
                .count(),
            1,
            "{}",
            output.stderr
        );
    }
}

#[test]
fn a_green_contexts_stream_is_synced_wherever_its_module_was_attached() {
    isolated(|| {
        let (rig, out) = Rig::capturing(builder().order(Order::Thread));
        let green = Green::new();
        let check = |module: &Module, stream, tag| {
            launch_tagged(module, stream, tag);
            // SAFETY: the stream is never destroyed.
            rig.logger
                .sync(unsafe { StreamRef::from_raw(stream) })
                .unwrap();
            assert_text(&out.text(), &tagged_text(tag, 1024));
            out.clear();
        };
        check(&rig.module, green.stream, 1);
        green.make_current();
        let loaded_there = rig.logger.load_ptx(PTX, &[]).unwrap();
        check(&loaded_there, green.stream, 2);
        check(&loaded_there, null_mut(), 3);
        check(&rig.module, null_mut(), 4);
    });
}

#[test]
fn launching_a_module_that_is_not_attached_says_so_once() {
    let output = &Children::one().run(|_| {
        let rig = Rig::new(builder());
        let (attached, stream) = (&rig.module, &rig.stream);
        // SAFETY: the kernel takes one `u32`, and logs nothing for 0.
        unsafe { gprint::launch!(rig.logger, attached.masked<<<1, 1, 0, stream>>>(0u32)) }.unwrap();
        // The driver may put the next module where this one was.
        drop(rig.module);
        let module = Module::from_ptx(PTX, &[]).unwrap();
        for _ in 0..2 {
            // SAFETY: the kernel takes one `u32`.
            unsafe { gprint::launch!(rig.logger, module.tagged<<<1, 1, 0, stream>>>(7u32)) }
                .unwrap();
        }
    })[0];
    assert_eq!(output.stdout.lines().count(), 1, "{}", output.stdout);
    let call = format!("lines.rs:{} is lost", suite_kernels::lines::TAGGED_LINE);
    assert_contains(&output.stdout, &[&call, "gprint::logger().load_ptx"]);
}

#[test]
fn a_module_with_no_logger_says_so_and_names_a_failed_assert() {
    let outputs = Children::new(2).run(|case| {
        let _context = cust::quick_init().unwrap();
        let module = match case {
            0 => Module::from_ptx(PTX, &[]).unwrap(),
            _ => Logger::new().unwrap().load_ptx(PTX, &[]).unwrap(),
        };
        let stream = new_stream();
        start(&module, &stream, 64, 256, &kernel!(faults::all_fail(1u32)));
        stream.synchronize().unwrap_err();
    });
    for output in outputs {
        assert_eq!(
            output.stdout.matches("a kernel failed at ").count(),
            1,
            "{}",
            output.stdout
        );
        assert_contains(&output.stdout, &["faults.rs:", "gprint::logger().load_ptx"]);
    }
}
