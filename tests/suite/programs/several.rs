//! Several modules, streams, launches and contexts on one logger.

use cust::context::legacy::{Context, ContextFlags, CurrentContext};
use cust::device::Device;
use cust::module::Module;
use gprint::sink::Capture;
use gprint::{Memory, Order, StreamRef};

use super::driver::module_of;
use crate::harness::gpu::{FORMATS_PTX, PTX, new_stream, start};
use crate::harness::*;

#[test]
fn modules_share_a_logger_and_its_filters() {
    shared(|| {
        let (rig, out) = Rig::capturing(builder().order(Order::Thread));
        let again = rig.logger.load_ptx(PTX, &[]).unwrap();
        rig.start(1, 2, &kernel!(lines::tagged(1)));
        start(&again, &rig.stream, 1, 2, &kernel!(lines::tagged(2)));
        // This one is in a third module, which is loaded now.
        rig.run(1, 1, &kernel!(types::forty_arguments())).unwrap();
        rig.logger.set_focus("thread=0".parse().unwrap()).unwrap();
        start(&again, &rig.stream, 1, 2, &kernel!(lines::tagged(3)));
        rig.run(1, 2, &kernel!(lines::tagged(4))).unwrap();
        let forty = (0..40).map(|n| n.to_string()).collect::<Vec<_>>().join(" ") + "\n";
        let expected = [
            tagged_text(1, 2),
            tagged_text(2, 2),
            forty,
            tagged_text(3, 1),
            tagged_text(4, 1),
        ];
        assert_text(&out.text(), &expected.concat());
    });
}

#[test]
fn a_module_moves_to_the_logger_that_attached_it_last() {
    shared(|| {
        let ((first, out_first), (second, out_second)) =
            (Rig::capturing(builder()), Rig::capturing(builder()));
        second.logger.attach(&first.module, PTX).unwrap();
        drop(first.logger);
        start(&first.module, &second.stream, 1, 1, &kernel!(lines::hi()));
        second.logger.sync(&second.stream).unwrap();
        assert_eq!(
            (out_first.text(), out_second.text()),
            (String::new(), "hi\n".into())
        );
    });
}

#[test]
fn streams_write_one_ring_at_once() {
    const EACH: u32 = 250_000;
    shared(|| {
        let (rig, ledger) = Rig::with_ledger(builder().ring_size(1 << 20), 8 * EACH);
        let streams: Vec<_> = (0..8)
            .map(|n| (new_stream(), n * EACH..(n + 1) * EACH))
            .collect();
        for (stream, records) in &streams {
            start(
                &rig.module,
                stream,
                8,
                128,
                &kernel!(numbered::numbered(records.start, records.end)),
            );
        }
        for (stream, records) in streams {
            rig.logger.sync(&stream).unwrap();
            ledger.assert_has_all(records);
        }
    });
}

/// Such syncs skip the cursor, while the other streams' batches are unfinished.
#[test]
fn short_launches_that_overlap_are_whole_at_their_own_syncs() {
    const LAUNCHES: u32 = 20_000;
    const MOST: u32 = 40;
    shared(|| {
        let (rig, ledger) = Rig::with_ledger(builder().ring_size(64 << 10), LAUNCHES * MOST);
        let mut streams: Vec<_> = (0..4).map(|_| (new_stream(), 0..0)).collect();
        for launch in 0..LAUNCHES {
            let (stream, records) = &mut streams[launch as usize % 4];
            rig.logger.sync(&*stream).unwrap();
            ledger.assert_has_all(records.clone());
            let first = launch * MOST;
            *records = first..first + launch * launch % MOST;
            let kernel = kernel!(numbered::numbered(records.start, records.end));
            start(
                &rig.module,
                stream,
                1 + launch % 3,
                1 + launch % 11,
                &kernel,
            );
        }
    });
}

#[test]
fn launches_between_syncs_are_told_apart_and_limited_apart() {
    shared(|| {
        let (rig, out) = Rig::capturing(builder().order(Order::Thread).limit(3));
        (0..100).for_each(|tag| rig.start(2, 40, &kernel!(lines::tagged(tag))));
        rig.logger.sync(&rig.stream).unwrap();
        let tag = |record: &gprint::Record| {
            record
                .to_string()
                .split(' ')
                .nth(1)
                .unwrap()
                .parse()
                .unwrap()
        };
        let launches: Vec<(u64, u64)> = out
            .records()
            .iter()
            .map(|record| (record.launch(), tag(record)))
            .collect();
        assert_items(
            &launches,
            &(0..300).map(|n| (n / 3, n / 3)).collect::<Vec<_>>(),
        );
        assert_eq!(lost(&out.losses()), 100 * 77);
    });
}

#[test]
fn flush_delivers_for_a_program_that_waits_in_its_own_way() {
    shared(|| {
        for memory in [Memory::Mapped, Memory::Device] {
            let (rig, out) = Rig::capturing(builder().memory(memory).order(Order::Thread));
            rig.start(2, 40, &kernel!(lines::tagged(1)));
            rig.stream.synchronize().unwrap();
            rig.logger.flush().unwrap();
            assert_text(&out.text(), &tagged_text(1, 80));
        }
    });
}

#[test]
fn raw_handles_attach_and_sync() {
    shared(|| {
        let (out, module, stream) = (
            Capture::new(),
            Module::from_ptx(PTX, &[]).unwrap(),
            new_stream(),
        );
        let logger = builder().sink(out.clone()).build().unwrap();
        let hi = kernel!(lines::hi());
        // SAFETY: the module is loaded and idle, and the stream outlives its use.
        unsafe {
            logger
                .attach_raw(module_of(&module.get_function("hi").unwrap()), PTX)
                .unwrap();
            for raw in [stream.as_inner().cast(), std::ptr::null_mut()] {
                start(&module, &stream, 1, 1, &hi);
                // The default stream waits for the other.
                logger.sync(StreamRef::from_raw(raw)).unwrap();
            }
        }
        assert_eq!(out.text(), "hi\nhi\n");
    });
}

#[test]
fn contexts_share_a_logger_and_may_come_and_go() {
    isolated(|| {
        cust::init(cust::CudaFlags::empty()).unwrap();
        let out = Capture::new();
        let logger = builder()
            .order(Order::Thread)
            .sink(out.clone())
            .build()
            .unwrap();
        let open = || {
            let context =
                Context::create_and_push(ContextFlags::SCHED_AUTO, Device::get_device(0).unwrap())
                    .unwrap();
            (logger.load_ptx(PTX, &[]).unwrap(), new_stream(), context)
        };
        let run = |(module, stream, context): &(Module, _, Context), tag: u32| {
            eprintln!("launch {tag}");
            CurrentContext::set_current(context).unwrap();
            start(module, stream, 2, 40, &kernel!(lines::tagged(tag)));
            logger.sync(stream).unwrap();
        };
        let (first, second) = (open(), open());
        run(&first, 0);
        run(&second, 1);
        drop(second);
        // This one may get the handle of the one that has gone.
        let third = open();
        logger.set_level(log::LevelFilter::Warn).unwrap();
        run(&third, 2);
        run(&first, 3);
        logger.flush().unwrap();
        assert_text(
            &out.text(),
            &[0, 1, 2, 3].map(|tag| tagged_text(tag, 80)).concat(),
        );
        // A context's numbers start at its first attach, and count the launches of the GPU's others too.
        let mut numbers: Vec<_> = out.records().iter().map(gprint::Record::launch).collect();
        numbers.dedup();
        assert!(
            matches!(numbers[..], [first, (1..), 0, last] if last > first + 2),
            "{numbers:?}"
        );
    });
}

#[test]
fn a_cubin_and_a_module_with_no_image_get_the_stack_for_formatting() {
    Children::new(2).run(|case| {
        crate::harness::gpu::enter_context();
        let mut linker = cust::link::Linker::new().unwrap();
        linker.add_ptx(format!("{FORMATS_PTX}\0")).unwrap();
        let cubin = linker.complete().unwrap();
        let (out, stream) = (Capture::new(), new_stream());
        let module = Module::from_cubin(&cubin, &[]).unwrap();
        let logger = builder().sink(out.clone()).build().unwrap();
        let raw = module_of(&module.get_function("hi").unwrap());
        // SAFETY: the module is loaded.
        unsafe { logger.attach_raw(raw, [&cubin[..], &[]][case]) }.unwrap();
        start(
            &module,
            &stream,
            1,
            1,
            &kernel!(types::formats_above_a_large_frame(30)),
        );
        let fault = logger.sync(&stream).unwrap_err();
        assert_eq!(out.text(), "Some(900)\n");
        assert_contains(
            fault,
            &[if cfg!(rust_cuda) {
                "gindex!"
            } else {
                "900 is no zero"
            }],
        );
    });
}
