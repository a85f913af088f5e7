//! Far more records than the ring holds, with none lost and in bounded memory.

use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::harness::*;

const MIB: u64 = 1 << 20;

fn resident_bytes() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))
        .unwrap();
    line.trim_end_matches("kB").trim().parse::<u64>().unwrap() << 10
}

/// The most that was resident while `work` ran.
fn peak_during(work: impl FnOnce()) -> u64 {
    let (working, done) = crossbeam_channel::bounded::<()>(0);
    let sampler = thread::spawn(move || {
        let mut peak = resident_bytes();
        while done
            .recv_timeout(Duration::from_millis(10))
            .is_err_and(|error| error.is_timeout())
        {
            peak = peak.max(resident_bytes());
        }
        peak
    });
    work();
    drop(working);
    sampler.join().unwrap()
}

fn streams_through(ring_bytes: u64) {
    let outputs = Children::one().exclusive().run(|_| {
        let (records, grid) = (scaled(1 << 28, 1 << 19), scaled(1024, 8));
        let (ledger, kernel) = (
            Ledger::new(records),
            kernel!(numbered::numbered(0, records)),
        );
        let (writer, checkers) = ledger.on_threads(if GPU { 8 } else { 1 });

        #[cfg(feature = "gpu")]
        let _unattached = {
            gpu::enter_context();
            let (module, stream) = (
                cust::module::Module::from_ptx(gpu::PTX, &[]).unwrap(),
                gpu::new_stream(),
            );
            gpu::start(&module, &stream, grid, 256, &kernel);
            stream.synchronize().unwrap();
            module
        };
        let (without_logging, start) = (resident_bytes(), Instant::now());
        let peak = peak_during(|| {
            let rig = Rig::new(builder().ring_size(ring_bytes).writer(writer));
            rig.run(grid, 256, &kernel).unwrap();
        });
        checkers
            .into_iter()
            .for_each(|checker| checker.join().unwrap());

        let more = peak.saturating_sub(without_logging) / MIB;
        println!(
            "{records} records in {:.1?}, with {more} MiB more resident",
            start.elapsed()
        );
        ledger.assert_has_all(0..records);
        assert!(more < 256);
    });
    print!("{}", outputs[0].stdout);
    assert_eq!(outputs[0].stderr, "");
}

#[test]
fn huge_run_through_1_mib() {
    streams_through(MIB);
}

#[test]
fn huge_run_through_16_mib() {
    streams_through(16 * MIB);
}
