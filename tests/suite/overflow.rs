//! A full ring, under each policy and placement.

use gprint::{LossCause, Memory, Overflow};
use log::Level;

use crate::harness::*;

const RING: u64 = 64 << 10;
/// No record is smaller than a word, so at most this many fit.
const ROOM: u32 = RING as u32 / 8;

/// Delivered + reported lost = written, with the ring 10 and then 1,000 times too small. After
/// each, a launch that fits loses nothing. `cause` is `None` where nothing may be lost.
fn accounts_for_all(memory: Memory, overflow: Overflow, cause: Option<LossCause>) {
    let (grid, block) = (scaled(32, 4), 128);
    for factor in [10, scaled(1000, 20)] {
        println!("{factor} times too small");
        let (flood, end, gate) = (factor * ROOM, factor * ROOM + 1000, Gate::default());
        // A sink that keeps up would make room, and then nothing would overflow.
        if cause.is_none() {
            gate.open();
        }
        let small = builder().ring_size(RING).memory(memory).overflow(overflow);
        let (rig, ledger) = Rig::with_ledger(small.sink(gate.clone()), end);
        rig.run_then(grid, block, &kernel!(numbered::numbered(0, flood)), || {
            gate.open()
        })
        .unwrap();

        let lost = ledger.assert_accounts_for(flood);
        let losses = ledger.losses();
        assert_eq!(
            losses
                .iter()
                .map(|loss| loss.cause())
                .find(|&cause| cause != LossCause::Incomplete),
            cause,
            "{}",
            list(&losses)
        );
        assert!(ledger.delivered() > 0, "{}", list(&losses));
        losses
            .iter()
            .for_each(|loss| assert_contains(loss, &["lost", "GPRINT_RING"]));
        if overflow != Overflow::KeepLast {
            ledger.assert_no_thread_skips(0..flood, grid * block);
        }

        rig.run(grid, block, &kernel!(numbered::numbered(flood, end)))
            .unwrap();
        ledger.assert_has_all(flood..end);
        assert_eq!(ledger.assert_accounts_for(end), lost);
    }
}

#[test]
fn mapped_wait() {
    // Thousands of laps, each a wait for the host, take too long in a share of the GPU's time.
    Children::one()
        .exclusive()
        .run(|_| accounts_for_all(Memory::Mapped, Overflow::Wait, None));
}

#[test]
fn mapped_keep_first() {
    shared(|| {
        accounts_for_all(
            Memory::Mapped,
            Overflow::KeepFirst,
            Some(LossCause::RingFull),
        )
    });
}

#[test]
fn mapped_keep_last() {
    shared(|| {
        accounts_for_all(
            Memory::Mapped,
            Overflow::KeepLast,
            Some(LossCause::Overwritten),
        )
    });
}

#[test]
fn device_wait() {
    shared(|| {
        accounts_for_all(
            Memory::Device,
            Overflow::Wait,
            Some(LossCause::DeviceRingFull),
        )
    });
}

#[test]
fn device_keep_first() {
    shared(|| {
        accounts_for_all(
            Memory::Device,
            Overflow::KeepFirst,
            Some(LossCause::DeviceRingFull),
        )
    });
}

#[test]
fn device_keep_last() {
    shared(|| {
        accounts_for_all(
            Memory::Device,
            Overflow::KeepLast,
            Some(LossCause::Overwritten),
        )
    });
}

#[test]
fn keep_last_keeps_the_last() {
    shared(|| {
        let (rig, ledger) =
            Rig::with_ledger(builder().ring_size(RING).overflow(Overflow::KeepLast), ROOM);
        rig.run(1, 1, &kernel!(numbered::numbered(0, ROOM)))
            .unwrap();
        let lost = ledger.assert_accounts_for(ROOM) as u32;
        assert!((1..ROOM - 500).contains(&lost), "{lost}");
        ledger.assert_has_all(lost..ROOM);
    });
}

/// A thousand threads each log a record of this many elements, into room for far fewer.
fn wide_records_are_whole_or_counted(memory: Memory, overflow: Overflow, elements: u32) -> usize {
    println!("{memory:?}, {overflow:?}, {elements} elements");
    let (x, gate) = (pinned(&(0..elements).collect::<Vec<_>>()), Gate::default());
    let small = builder().ring_size(RING).memory(memory).overflow(overflow);
    let (rig, out) = Rig::capturing(small.sink(gate.clone()));
    rig.run_then(4, 250, &kernel!(numbered::wide(x)), || gate.open())
        .unwrap();
    let (records, losses) = (out.records(), out.losses());
    for record in &records {
        assert_text(
            &record.to_string(),
            &format!("{} {x:?}", record.block()[0] * 250 + record.thread()[0]),
        );
    }
    assert_eq!(
        records.len() as u64 + lost(&losses),
        1000,
        "{} were kept, and:\n{}",
        records.len(),
        list(&losses)
    );

    out.clear();
    rig.run(1, 1, &kernel!(lines::hi())).unwrap();
    assert_eq!(
        (out.text(), list(&out.losses())),
        ("hi\n".into(), String::new())
    );
    records.len()
}

#[test]
fn room_for_a_hundred_of_a_thousand() {
    shared(|| {
        let kept = wide_records_are_whole_or_counted(Memory::Device, Overflow::KeepFirst, 120);
        assert!((100..150).contains(&kept), "{kept}");
        // A mapped ring is drained meanwhile, and the queue to the sinks can hold all the rest.
        let kept = wide_records_are_whole_or_counted(Memory::Mapped, Overflow::KeepFirst, 120);
        assert!(kept >= 100, "{kept}");
    });
}

#[test]
fn a_record_in_fragments_is_counted_once() {
    shared(|| {
        for memory in [Memory::Mapped, Memory::Device] {
            for overflow in [Overflow::KeepFirst, Overflow::KeepLast] {
                assert!(wide_records_are_whole_or_counted(memory, overflow, 400) < 1000);
            }
        }
    });
}

#[test]
fn an_error_after_a_flood_is_kept_or_named() {
    shared(|| {
        let (grid, gate) = (scaled(4000, 600), Gate::default());
        let small = builder().ring_size(RING).overflow(Overflow::KeepFirst);
        let (rig, out) = Rig::capturing(small.sink(gate.clone()));
        rig.run_then(
            grid,
            250,
            &kernel!(lines::infos_then_error(grid * 250 - 1)),
            || gate.open(),
        )
        .unwrap();
        let (records, losses) = (out.records(), out.losses());
        assert_eq!(losses.len(), 1, "{}", list(&losses));
        assert_eq!(
            records.len() as u64 + lost(&losses),
            u64::from(grid) * 250 + 1
        );
        if !records
            .iter()
            .any(|record| record.level() == Some(Level::Error))
        {
            let (site, count) = losses[0].sites().next().unwrap();
            assert_eq!((site.level(), count), (Some(Level::Error), 1));
            assert_contains(&losses[0], &[&format!("1 at {site} ERROR")]);
        }
    });
}

#[test]
fn a_loss_is_one_line_on_stderr() {
    let variables = [("GPRINT_RING", "64k"), ("GPRINT_OVERFLOW", "Keep-Last")];
    let output = &Children::with_variables(&[&variables]).run(|_| {
        Rig::new(gprint::Logger::builder())
            .run(1, 1, &kernel!(numbered::numbered(0, 1500)))
            .unwrap();
    })[0];
    let lost = 1500 - output.stdout.lines().count();
    assert_eq!(output.stderr.lines().count(), 1, "{}", output.stderr);
    assert_contains(
        output.stderr.replace(',', ""),
        &[&format!(" {lost} records lost"), "GPRINT_OVERFLOW=wait"],
    );
}

#[test]
fn the_ring_can_be_resized_between_launches() {
    shared(|| {
        for memory in [Memory::Mapped, Memory::Device] {
            println!("{memory:?}");
            let end = scaled(1_000_000, 30_000);
            let small = builder()
                .ring_size(RING)
                .memory(memory)
                .overflow(Overflow::KeepFirst);
            let (mut rig, ledger) = Rig::with_ledger(small, end + 1000);
            rig.run(2, 100, &kernel!(numbered::numbered(0, 500)))
                .unwrap();
            rig.logger.set_ring_size(u64::from(end) * 128).unwrap();
            rig.run(16, 128, &kernel!(numbered::numbered(500, end)))
                .unwrap();
            assert_contains(rig.logger.set_ring_size(100).unwrap_err(), &["64K to 16G"]);
            rig.logger.set_ring_size(RING).unwrap();
            rig.run(2, 100, &kernel!(numbered::numbered(end, end + 1000)))
                .unwrap();
            ledger.assert_has_all(0..end + 1000);
        }
    });
}
