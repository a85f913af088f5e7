//! What real programs do: several of everything, graphs, and dropping things in any order.

use std::ops::Range;
use std::thread;

use gprint::{Builder, Memory, Order, Overflow};

use crate::harness::*;

#[cfg(feature = "gpu")]
mod driver;
#[cfg(feature = "gpu")]
mod drops;
#[cfg(feature = "gpu")]
mod graphs;
#[cfg(feature = "gpu")]
mod kernels;
#[cfg(feature = "gpu")]
mod several;
#[cfg(feature = "gpu")]
mod untidy;
#[cfg(not(feature = "gpu"))]
skipped!("needs a GPU": drops, graphs, kernels, several, untidy);

/// Four host threads, each with a stream, launch and sync at once. `synced` gets the records of
/// each launch after its sync. Gives the ledger, and how many were written.
fn from_host_threads(builder: Builder, synced: fn(&Ledger, Range<u32>)) -> (Ledger, u32) {
    const THREADS: u32 = 4;
    const LAUNCHES: u32 = 10;
    let records = scaled(20_000, 1000);
    let written = THREADS * LAUNCHES * records;
    let (rig, ledger) = Rig::with_ledger(builder, written);
    let work = |thread: u32| {
        #[cfg(feature = "gpu")]
        let stream = {
            gpu::enter_context();
            gpu::new_stream()
        };
        for launch in thread * LAUNCHES..(thread + 1) * LAUNCHES {
            let (first, end) = (launch * records, (launch + 1) * records);
            let (rig, kernel) = (&rig, kernel!(numbered::numbered(first, end)));
            #[cfg(feature = "gpu")]
            {
                gpu::start(&rig.module, &stream, 4, 128, &kernel);
                rig.logger.sync(&stream).unwrap();
            }
            #[cfg(not(feature = "gpu"))]
            rig.run(4, 128, &kernel).unwrap();
            synced(&ledger, first..end);
        }
    };
    thread::scope(|scope| {
        for thread in 0..THREADS {
            scope.spawn(move || work(thread));
        }
    });
    (ledger, written)
}

#[test]
fn each_host_threads_lines_are_out_when_its_sync_returns() {
    shared(|| {
        // The device ring holds everything. The mapped one is always full.
        for (memory, ring) in [(Memory::Mapped, 64 << 10), (Memory::Device, 64 << 20)] {
            println!("{memory:?}");
            from_host_threads(
                builder().memory(memory).ring_size(ring),
                Ledger::assert_has_all,
            );
        }
    });
}

/// One stream's sync reads and reopens the ring while the others are overflowing it.
#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
fn losses_add_up_while_other_streams_write() {
    shared(|| {
        for memory in [Memory::Mapped, Memory::Device] {
            for overflow in [Overflow::KeepFirst, Overflow::KeepLast] {
                println!("{memory:?}, {overflow:?}");
                let small = builder()
                    .memory(memory)
                    .overflow(overflow)
                    .ring_size(64 << 10);
                let (ledger, written) = from_host_threads(small, |_, _| {});
                if overflow == Overflow::KeepLast {
                    // A reading beside a writer says "at least", and a later one counts the rest.
                    ledger.assert_adds_up_to(written);
                } else {
                    ledger.assert_accounts_for(written);
                }
            }
        }
    });
}

#[test]
fn two_loggers_keep_their_lines_apart() {
    shared(|| {
        let [(a, out_a), (b, out_b)] =
            [(); 2].map(|()| Rig::capturing(builder().order(Order::Thread)));
        a.run(2, 40, &kernel!(lines::tagged(1))).unwrap();
        b.run(2, 40, &kernel!(lines::tagged(2))).unwrap();
        drop(a);
        b.run(1, 40, &kernel!(lines::tagged(3))).unwrap();
        assert_text(&out_a.text(), &tagged_text(1, 80));
        assert_text(&out_b.text(), &(tagged_text(2, 80) + &tagged_text(3, 40)));
    });
}
