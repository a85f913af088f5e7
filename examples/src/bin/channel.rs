//! A host thread takes a kernel's records from a channel, as typed values. No text is made.

use std::process::ExitCode;

use crossbeam_channel::Receiver;
use gprint::{Logger, Record, Value};
use gprint_examples::Result;

const GRID: u32 = 10;
const BLOCK: u32 = 32;

fn main() -> ExitCode {
    gprint_examples::exit(run())
}

fn run() -> Result {
    // A bounded channel makes the kernel wait for a slow consumer, so memory stays bounded.
    let (sender, records) = crossbeam_channel::bounded::<Record>(1024);
    let consumer = std::thread::spawn(|| consume(records));
    // The logger owns the sender, so the consumer ends when the logger is dropped.
    collatz(&Logger::builder().sink(sender).build()?)?;
    consumer.join().map_err(|_| "the consumer panicked".into())
}

fn consume(records: Receiver<Record>) {
    let (mut count, mut longest) = (0, (0, 0));
    for record in records {
        if let [Value::U32(start), Value::U32(steps)] = record.values()[..] {
            count += 1;
            longest = longest.max((steps, start));
        }
    }
    let (steps, start) = longest;
    println!("Of {count} sequences, the longest is from {start}: {steps} steps");
}

#[cfg(feature = "gpu")]
fn collatz(logger: &Logger) -> Result {
    use cust::stream::{Stream, StreamFlags};

    let _context = gprint_examples::open_gpu()?;
    let module = logger.load_ptx(gprint_examples::PTX, &[])?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    // SAFETY: the kernel takes no arguments.
    unsafe { gprint::launch!(logger, module.collatz<<<GRID, BLOCK, 0, stream>>>())? };
    Ok(())
}

#[cfg(not(feature = "gpu"))]
fn collatz(logger: &Logger) -> Result {
    eprintln!("Running on the emulator");
    // SAFETY: the kernel touches no memory.
    Ok(unsafe { logger.emulate(GRID, BLOCK, || example_kernels::channel::collatz()) }?)
}
