//! A slow or failing sink costs no records but its own.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use gprint::sink::Capture;
use gprint::{Logger, Order, Overflow, Record, Sink};
use gprint_device::gprintln;

/// Keeps the length of the longest write, and of them all.
#[derive(Clone, Default)]
struct Measuring(Arc<[AtomicUsize; 2]>);

impl Write for Measuring {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        assert!(bytes.ends_with(b"\n"));
        self.0[0].fetch_max(bytes.len(), Ordering::Relaxed);
        self.0[1].fetch_add(bytes.len(), Ordering::Relaxed);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Progress is only seen between writes, so a slow pipe would seem stuck during a long one.
#[test]
fn text_is_written_in_short_pieces_of_whole_lines() {
    let writer = Measuring::default();
    let builder = Logger::builder().ignore_environment().order(Order::Thread);
    let logger = builder.writer(writer.clone()).build().unwrap();
    // SAFETY: the kernel touches no memory.
    unsafe { logger.emulate(4, 256, || gprintln!("{:999}", 1)) }.unwrap();
    let [longest, total] = [0, 1].map(|index| writer.0[index].load(Ordering::Relaxed));
    assert_eq!(total, 1024 * 1000);
    assert!(longest < 70_000, "{longest}");
}

struct Failing;

impl Sink for Failing {
    fn record(&mut self, _: &Record) -> io::Result<()> {
        Err(io::Error::other("out of ink"))
    }
}

#[test]
fn an_emulation_inherits_no_records_from_one_that_was_cut_short() {
    let out = Capture::new();
    let logger = Logger::builder()
        .ignore_environment()
        .overflow(Overflow::KeepFirst)
        .ring_size(64 << 10)
        .timeout(Duration::from_secs(1))
        .sink(Failing)
        .sink(out.clone())
        .build()
        .unwrap();
    let endless = || loop {
        gprintln!("{:?}", [7u64; 60]);
    };
    // SAFETY: the kernel touches no memory.
    unsafe { logger.emulate(1, 32, endless) }.unwrap_err();
    out.clear();
    // SAFETY: the kernel touches no memory.
    let error = unsafe { logger.emulate(1, 1, || gprintln!("hi")) }.unwrap_err();
    // The first emulation returned its time-out, so this one has the sink's error to tell.
    assert!(error.to_string().contains("out of ink"), "{error}");
    assert_eq!((&*out.text(), out.losses().len()), ("hi\n", 0));
}
