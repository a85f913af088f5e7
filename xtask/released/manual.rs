//! The Rust names that the releases' manuals show, used as they show them. This is compiled against
//! today's crates, and never run. Add to it with each release, and take nothing away.
#![allow(unused)]

use std::ffi::c_void;
use std::io;
use std::time::Duration;

use cust::launch;
use cust::memory::DeviceBuffer;
use cust::stream::Stream;
use gprint::dump::Reader;
use gprint::emulator::{ScheduleError, capture, compare_schedules, compare_schedules_with};
use gprint::sink::{Capture, JsonLines};
use gprint::{
    Array, DispFormat, Entry, Error, FaultKind, Layout, Logger, Memory, Notice, Order, Overflow,
    Record, SaveFormat, Saver, Sink, StreamRef, Value,
};
use gprint_device::compat::atomic::{intrinsics, mid};
use gprint_device::compat::shared::dynamic_shared_mem;
use gprint_device::compat::thread::{
    block_dim_x, block_idx, block_idx_y, grid_dim_z, grid_fence, index_1d, index_2d, index_3d,
    nanosleep, sync_threads, sync_threads_count, thread_idx_x,
};
use gprint_device::compat::warp::{activemask, lane_id, sync_warp, warp_reduce, warp_shuffle_up};
use gprint_device::compat::{
    GpuFloat, address_space, bf16, f16, glam, half, kernel, prelude, shared_array,
};
use gprint_device::spec::{Display, Exp, Radix};
use gprint_device::{
    Complex, Format, ViaDebug, ViaDisplay, View, gassert, gassert_eq, gassert_ne, gbreak, gdbg,
    gdebug, gdebug_assert, gdebug_assert_eq, gdebug_assert_ne, gdisp, geprintln, gerror, gfprintf,
    gindex, ginfo, gpanic, gprint, gprintln, gsave, gtrace, gwarn,
};
use gprint_examples::{PTX, Result};
use log::LevelFilter;

gprint_device::panic_handler!(trap);

#[derive(Format)]
#[gprint(format = "#{id}")]
struct Particle {
    id: u32,
    #[gprint(with = |flags: &u8| flags.count_ones(), as = u32)]
    flags: u8,
    #[gprint(skip)]
    scratch: [u8; 64],
}

#[kernel]
unsafe fn inspect(x: &[f32]) {
    gdebug!(target: "solver", "{:#?} {:.2}", ViaDebug(&1), ViaDisplay(&gindex!(x, 0)));
    gdisp!(short g: View::row_major(x, [4, 4]).tile([0, 0], [2, 2]));
    gfprintf!("%8.3f\n", View::col_major(x, [4, 4]));
    gsave!("x", unsafe { View::from_raw(x.as_ptr(), [4], [1]) });
}

fn build_script() -> std::result::Result<(), gprint_build::Error> {
    let builder = gprint_build::Builder::new("kernels").arch("sm_80");
    let builder = builder
        .features(["a"])
        .default_features(false)
        .line_info(true);
    builder.output("k.ptx").target_dir("target").build()?;
    Ok(())
}

struct Yours;

impl Sink for Yours {
    fn record(&mut self, _: &Record) -> io::Result<()> {
        Ok(())
    }
}

fn settings(time: Duration) -> Result<Logger> {
    Ok(Logger::builder()
        .ring_size(1 << 20)
        .memory(Memory::Device)
        .overflow(Overflow::KeepFirst)
        .overflow(Overflow::KeepLast)
        .overflow(Overflow::Wait)
        .order(Order::Thread)
        .prefix(true)
        .disp(DispFormat::ShortG)
        .level(LevelFilter::Info)
        .focus("block=0".parse()?)
        .sites("lib.rs".parse()?)
        .limit(10)
        .timeout(time)
        .patience(time)
        .breakpoints(true)
        .save_dir(".")
        .save_format(SaveFormat::Mat)
        .threads(2)
        .schedule(gprint::emulator::Schedule::Reverse)
        .early_return(true)
        .ignore_environment()
        .stdout()
        .stderr()
        .writer(io::sink())
        .log()
        .dump("run.gplog")
        .sink(crossbeam_channel::unbounded::<Record>().0)
        .sink(crossbeam_channel::unbounded::<Entry>().0)
        .sink(Capture::new().clone())
        .sink(JsonLines::new(io::sink()))
        .sink(Yours)
        .build()?)
}

unsafe fn on_a_gpu(stream: Stream, raw: *mut c_void) -> Result {
    let mut logger = Logger::new()?;
    let module = logger.load_ptx(PTX, &[])?;
    let function = module.get_function("step")?;
    unsafe {
        logger.attach_raw(raw, PTX)?;
        logger.sync(StreamRef::from_raw(raw))?;
        gprint::launch!(logger, module.step<<<1, 4, 0, stream>>>(1))?;
        gprint::launch!(logger, function<<<1, 4, 0, stream>>>(1))?;
        logger.launch_kernel(
            &stream,
            "step",
            || launch!(module.step<<<1, 4, 0, stream>>>(1)),
        )?;
    }
    logger.mark(&stream, "name")?;
    logger.set_level(LevelFilter::Off)?;
    logger.set_focus("block=0".parse()?)?;
    logger.set_sites("lib.rs".parse()?)?;
    logger.set_limit(Some(10))?;
    logger.set_ring_size(1 << 20)?;
    logger.sync_timeout(&stream, Duration::from_secs(5))?;
    if let Err(Error::Fault(fault)) = logger.sync(&stream) {
        use FaultKind::{Assert, Barrier, Panic, SharedMemory, Signal, Warp};
        let _: FaultKind = fault.kind();
    }
    if let Err(Error::Capturing | Error::SinkStuck { .. }) = logger.flush() {}
    Ok(logger.close()?)
}

unsafe fn on_the_emulator(logger: &Logger) -> Result {
    unsafe {
        logger.emulate((2, 2), (8, 8, 1), || inspect(&[]))?;
        logger.emulate_named("inspect", 2, 8, || inspect(&[]))?;
        logger.emulate_shared(4, 256, 1024, || inspect(&[]))?;
        capture(4, 64, || inspect(&[]))?.text().starts_with("x");
    }
    let _: u32 = compare_schedules_with(|builder| builder.early_return(true), |_| Ok(1))?;
    let error: ScheduleError = compare_schedules(|_| Ok(1)).unwrap_err();
    let _ = (error.schedule(), error.record());
    Ok(())
}

fn dumps() -> Result {
    let _ = (
        Reader::new(io::empty())?,
        Reader::follow("run.gplog")?.disp(DispFormat::ShortG),
    );
    for entry in Reader::open("run.gplog")?.order(Order::Thread) {
        match entry? {
            Entry::Record(record) => records(&record)?,
            Entry::Notice(notice @ Notice::Damage(_)) => eprintln!("{notice}"),
            _ => {}
        }
    }
    Ok(())
}

fn records(record: &Record) -> Result {
    println!("{record} {}: {:?}", record.origin(), record.values());
    let _ = (
        record.site(),
        record.level(),
        record.device(),
        record.time(),
    );
    let _ = (
        record.block(),
        record.thread(),
        record.array(),
        record.saved_name(),
    );
    let _: (u64, Option<&str>) = (record.launch(), record.launch_name());
    let _: (Option<&str>, Option<u64>) = (record.kernel(), record.kernel_launch());
    if let value @ (Value::U8(_) | Value::Struct(_) | Value::Formatted(_)) = &record.values()[0] {
        let _ = (
            value.as_u64(),
            value.as_i64(),
            value.as_i128(),
            value.as_f64(),
        );
    }
    Saver::new(".", SaveFormat::Npy).save(record)?;
    Ok(())
}

fn arrays(buffer: DeviceBuffer<f32>) -> Result {
    let y = Array::from_device(&buffer)?.reshape([32, 32], Layout::RowMajor)?;
    print!("{} {}", y.tile([8, 8], [4, 4])?.disp().long(), y.summary());
    print!(
        "{}",
        y.disp().format(DispFormat::ShortG).width(80).limit(100)
    );
    let _: Option<&[f32]> = y.as_slice();
    Ok(Array::from_slice(&[1.0]).save("y.mat")?)
}

fn main() {}
