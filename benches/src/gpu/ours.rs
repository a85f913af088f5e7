//! gprint in the `scale` kernels.

use std::fmt::Write;

use anyhow::{Result, bail};
use bench_kernels::scale::SLICE;
use cust::module::Module;
use gprint::dump::Reader;
use gprint::{Builder, Entry, Logger, Memory, process};

use super::attached::{Attached, LARGE_RING};
use super::floors::Floor;
use super::images;
use super::scale::{Scale, THREADS, all_printed};
use super::stdout;
use crate::child::sample;
use crate::text::Digest;
use crate::work::{input, printed, rate, repeat};

/// A kernel, how many threads run it, and the text that they log.
pub struct Work {
    pub kernel: &'static str,
    pub threads: u32,
    pub expected: Digest,
}

/// Runs the kernel of the module `cpp`, or without one the Rust kernel.
pub fn in_kernel(row: &str, cpp: Option<&str>, memory: Memory, work: Work) -> Result<()> {
    let Work {
        kernel,
        threads,
        expected,
    } = work;
    let (mut scale, (ours, text)) = (Scale::new(threads)?, Attached::digested(memory)?);
    let cpp = cpp.map(|ptx| ours.logger.load_ptx(ptx, &[])).transpose()?;
    let kernel = cpp.as_ref().unwrap_or(&ours.module).get_function(kernel)?;
    let run = || ours.time(&scale.stream, (&text, expected), || scale.launch(&kernel));
    // The first launch loads the kernel.
    run()?;
    repeat(|| run().map(|seconds| sample(row, rate(expected.lines, seconds))))?;
    scale.check_result()
}

/// Takes turns with the floor, so that both meet the link and the memory in the same state.
pub fn every_thread(row: &str, memory: Memory) -> Result<()> {
    const PAIRS: usize = 15;
    let (mut scale, (ours, text)) = (Scale::new(THREADS)?, Attached::digested(memory)?);
    let (kernel, mut floor) = (
        ours.module.get_function("scale_print")?,
        Floor::new(memory)?,
    );
    let expected = (&text, all_printed());
    let mut pair = || -> Result<_> {
        let logging = ours.time(&scale.stream, expected, || scale.launch(&kernel))?;
        Ok((logging, floor.time()?))
    };
    // The first launches load the kernels.
    pair()?;
    for _ in 0..PAIRS {
        let (logging, storing) = pair()?;
        sample(row, rate(THREADS.into(), logging));
        sample(&format!("floor-{row}"), rate(THREADS.into(), storing));
        sample(&format!("{row}-share"), 100.0 * storing / logging);
    }
    scale.check_result()
}

pub fn all() -> Work {
    Work {
        kernel: "scale_print",
        threads: THREADS,
        expected: all_printed(),
    }
}

pub fn sparse() -> Work {
    few("scale_sparse", 1024)
}

pub fn lane() -> Work {
    few("scale_lane", 32)
}

fn few(kernel: &'static str, step: u32) -> Work {
    Work {
        kernel,
        threads: THREADS,
        expected: printed(&input(THREADS), step),
    }
}

pub fn arguments() -> Work {
    const THREADS: u32 = 1 << 20;
    let x = input(THREADS);
    let expected = Digest::expected(THREADS, |i, out| {
        for k in 0..8 {
            let (y, end) = (2.0 * x[i as usize], if k < 7 { ' ' } else { '\n' });
            write!(out, "{} {:.6}{end}", i + k, y + k as f32).unwrap();
        }
    });
    Work {
        kernel: "scale_arguments",
        threads: THREADS,
        expected,
    }
}

pub fn slice() -> Work {
    const THREADS: u32 = 1 << 17;
    let x = input(THREADS);
    let rows: Vec<_> = x.chunks(SLICE).map(|row| format!("{row:.6?}")).collect();
    let expected = Digest::expected(THREADS, |i, out| {
        writeln!(out, "i={i} x={}", rows[i as usize / SLICE]).unwrap();
    });
    Work {
        kernel: "scale_slice",
        threads: THREADS,
        expected,
    }
}

pub fn text(row: &str, threads: Option<usize>) -> Result<()> {
    let builder = threads
        .into_iter()
        .fold(Logger::builder(), Builder::threads);
    let (scale, ours) = (Scale::new(THREADS)?, Attached::new(builder)?);
    stdout::text_rate(row, all_printed(), || ours.print(&scale, 1))
}

pub fn dump() -> Result<()> {
    const RECORDS: u64 = 1 << 30;
    const LAUNCHES: u32 = (RECORDS / THREADS as u64) as u32;
    /// A record and its share of a full warp's header.
    const RECORD_BYTES: u64 = 8 + 64 / 32;
    read_back_a_dump()?;
    let scale = Scale::new(THREADS)?;
    let ours = Attached::new(Logger::builder().dump("/dev/null"))?;
    let mut floor = Floor::new(Memory::Mapped)?;
    floor.time()?;
    ours.print(&scale, 1)?;
    repeat(|| {
        let seconds = stdout::timed(RECORDS * RECORD_BYTES, || ours.print(&scale, LAUNCHES))?;
        sample("dump", rate(RECORDS, seconds));
        let share = rate(RECORDS, seconds) / rate(THREADS.into(), floor.time()?);
        sample("dump-share", 100.0 * share);
        Ok(())
    })
}

/// The same settings as the timed runs, for a few laps of the ring, into a file.
fn read_back_a_dump() -> Result<()> {
    let (scale, folder) = (Scale::new(1 << 22)?, tempfile::tempdir()?);
    let path = folder.path().join("bench.gplog");
    Attached::new(Logger::builder().dump(&path))?.print(&scale, 1)?;
    let (mut digest, mut line) = (Digest::default(), String::new());
    for entry in Reader::open(&path)? {
        match entry? {
            Entry::Record(record) => writeln!(line, "{record}")?,
            Entry::Notice(notice) => bail!("in the dump: {notice}"),
            _ => {}
        }
        digest.add(line.as_bytes());
        line.clear();
    }
    digest.check(printed(&scale.input, 1))
}

pub fn one_line() -> Result<()> {
    let (scale, ours) = (Scale::new(1)?, Attached::new(Logger::builder())?);
    let bare = ours.module.get_function("scale")?;
    let print = ours.module.get_function("scale_print")?;
    let unlogged = || {
        scale.launch(&bare)?;
        Ok(scale.stream.synchronize()?)
    };
    let synced = |kernel| {
        scale.launch(kernel)?;
        Ok(ours.logger.sync(&scale.stream)?)
    };
    let line = printed(&scale.input, 1);
    for (bare, added) in stdout::latencies(line, unlogged, || synced(&print))? {
        sample("bare-launch", bare);
        sample("one-line", added);
    }
    for (_, added) in stdout::latencies(Digest::default(), unlogged, || synced(&bare))? {
        sample("no-line", added);
    }
    let named = || {
        (ours.logger).launch_kernel(&scale.stream, "scale", || scale.launch(&bare))?;
        Ok(scale.stream.synchronize()?)
    };
    for (_, added) in stdout::latencies(Digest::default(), unlogged, named)? {
        sample("naming", added);
    }
    // What the wrappers of CUDA's runtime call in a C++ program.
    let logger = process::open(Logger::builder(), None)?;
    logger.attach(&ours.module, images::KERNELS)?;
    let wrapped = || {
        process::before_launch(true);
        scale.launch(&bare)?;
        let wait = process::Wait::begin(Some((&scale.stream).into()));
        let synced = scale.stream.synchronize();
        wait.end(synced.is_ok());
        Ok(synced?)
    };
    for (_, added) in stdout::latencies(Digest::default(), unlogged, wrapped)? {
        sample("own-wait", added);
    }
    Ok(process::close(&logger)?)
}

/// Loads the module, and runs one of its `scale` kernels.
pub fn launch_once(logger: &Logger, kernel: &str, threads: u32) -> Result<Module> {
    let (scale, module) = (Scale::new(threads)?, logger.load_ptx(images::KERNELS, &[])?);
    scale.launch(&module.get_function(kernel)?)?;
    logger.sync(&scale.stream)?;
    Ok(module)
}

/// For a profiler, whose replays may disturb the ring: nothing is checked or formatted.
pub fn once(memory: &str, kernel: &str) -> Result<()> {
    const KERNELS: [(&str, u32); 7] = [
        ("scale", THREADS),
        ("scale_print", THREADS),
        ("scale_debug", THREADS),
        ("scale_lane", THREADS),
        ("scale_sparse", THREADS),
        ("scale_arguments", 1 << 20),
        ("scale_slice", 1 << 17),
    ];
    let Some(&(_, threads)) = KERNELS.iter().find(|known| known.0 == kernel) else {
        bail!("choose a kernel of {:?}", KERNELS.map(|known| known.0));
    };
    let builder = Logger::builder().memory(memory.parse()?);
    let logger = builder.ring_size(LARGE_RING).dump("/dev/null").build()?;
    launch_once(&logger, kernel, threads).map(drop)
}
