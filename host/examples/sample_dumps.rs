//! Writes small dumps that hold every kind of call, type, loss and fault that the emulator can
//! give, in the current folder. Each release keeps its own in host/decode/tests/fixtures.

use std::cell::{Cell, RefCell};
use std::cmp::{Ordering, Reverse};
use std::marker::PhantomData;
use std::net::{Ipv6Addr, SocketAddr};
use std::num::{NonZeroU8, Wrapping};
use std::ops::Bound;
use std::ptr::NonNull;
use std::sync::atomic::AtomicI32;
use std::time::Duration;

use gprint::{Builder, Dim, Error, Logger, Memory, Overflow};
use gprint_device::compat::thread;
use gprint_device::{
    Complex, Format, ViaDebug, ViaDisplay, View, gassert, gassert_eq, gassert_ne, gdbg, gdebug,
    gdisp, geprintln, gerror, gfprintf, gindex, ginfo, gpanic, gprint, gprintln, gsave, gtrace,
    gwarn,
};
use half::{bf16, f16};

fn main() -> Result<(), Error> {
    let logger = dump("calls").build()?;
    launch(&logger, "lines", (1, 2), (1, 1, 2), lines)?;
    launch(&logger, "levels", 1, 1, levels)?;
    launch(&logger, "arrays", 1, 1, arrays)?;
    launch(&logger, "größer \"named\"", 2, 33, some_lanes)?;
    launch(&logger, "fragments", 1, 2, fragments)?;

    let logger = dump("types").build()?;
    launch(&logger, "scalars", 1, 2, scalars)?;
    launch(&logger, "composites", 1, 4, composites)?;
    launch(&logger, "libraries", 1, 1, libraries)?;

    let logger = dump("kernels").build()?;
    launch(&logger, "step", 1, 1, core_types)?;
    launch(&logger, "step", 1, 1, || {})?;
    launch(&logger, "step", 1, 1, own_text)?;
    launch(&logger, "formats", 1, 1, disp_formats)?;

    let logger = dump("cut").build()?;
    launch(&logger, "long slice", 1, 1, || {
        gdbg!(&[0u8; 65_540][..]);
    })?;

    losses()?;
    faults()
}

fn dump(name: &str) -> Builder {
    let builder = Logger::builder().ignore_environment();
    builder.dump(format!("{name}.gplog"))
}

fn launch(
    logger: &Logger,
    name: &str,
    grid: impl Into<Dim>,
    block: impl Into<Dim>,
    kernel: impl Fn() + Sync,
) -> Result<(), Error> {
    // SAFETY: the kernel is `Sync`, so it has no data race.
    unsafe { logger.emulate_named(name, grid, block, kernel) }
}

fn lines() {
    let i = thread::index();
    gprint!("{i}:");
    gprint!(" in pieces");
    gprintln!();
    gprintln!("two\nlines, and \x1b[1m stays text");
    gprint!("never ended {i}");
}

fn levels() {
    gerror!("error {}", 1);
    gwarn!("warn {}", 2);
    ginfo!("info");
    gdebug!(target: "solver", "debug");
    gtrace!("trace");
    gdbg!();
    gdbg!(2 + 3, Some("two"));
}

fn arrays() {
    let x = [0.5f64, -1.25, 1e-3, f64::NAN, 4.0, 1500.0];
    gdisp!(7);
    gdisp!("text");
    gdisp!([[1, 2], [3, -40]]);
    gdisp!([true, false]);
    gdisp!([[[1u8, 2], [3, 4]], [[5, 6], [7, 8]]]);
    gdisp!([f16::from_f32(1.5), f16::INFINITY]);
    gdisp!(Complex { re: 1.5, im: -2.0 });
    gdisp!(View::row_major(&x, [2, 3]));
    gdisp!(long: View::col_major(&x, [2, 3]).tile([0, 0], [2, 2]));
    gdisp!(View::row_major(&x, [4, 4]));
    gfprintf!("%d %d;\n", [[1, 2], [3, 4]]);
    gfprintf!("%6.2f|%-8.1e|%g\n", &x[..]);
    gfprintf!("%s=%lld %#x %c %*d\n", "n", i64::MIN, 255u32, 'z', 4, 2);
    gsave!("x", View::col_major(&x, [3, 2]));
    gsave!("flags", [true, false]);
}

fn some_lanes() {
    let i = thread::index();
    if i.is_multiple_of(8) {
        gprintln!("{i}");
    }
}

/// Records that are longer than one batch, and of another length in each lane.
fn fragments() {
    let squares: [u64; 150] = std::array::from_fn(|n| (n * n) as u64);
    gprintln!("{:?}", &squares[..70 + 80 * thread::index() as usize]);
}

fn scalars() {
    let n = u128::MAX / 3 * u128::from(thread::index() + 1);
    let (a, b, c, d) = (n as u8, n as u16, n as u32, n as u64);
    gprintln!("{a} {b} {c} {d} {n} {}", d as usize);
    gprintln!("{} {} {}", a as i8, b as i16, c as i32);
    gprintln!("{} {} {}", d as i64, n as i128, d as isize);
    gprintln!("{a:#010b} {b:#o} {c:X} {d:#x} {c:e} {d:E} {b:x?} {b:#X?}");
    let (x, y) = (f32::from(a) / 7.0, f64::from(c) * 1e30);
    gprintln!("{x} {x:?} {x:e} {y} {y:.3E} {x:+012.4} {}", f32::NAN);
    gprintln!("{0} {0:x} {1} {1:?}", f16::from_f32(x), bf16::from_f32(x));
    gprintln!("{} {1} {1:?} {2} {2:?}", a > 99, 'é', "tab\t\"größer\"");
    let (width, digits) = (9, 2);
    gprintln!("{x:<12}|{:*^7}|{x:>width$.digits$}|{:.*}|{{}}", "ab", 1, x);
    let pointer = std::ptr::without_provenance::<u8>(0x7f00);
    let slice = std::ptr::slice_from_raw_parts(pointer, 3);
    gprintln!("{pointer:p} {slice:?} {:?}", NonNull::<u64>::dangling());
}

#[derive(Format)]
struct Unit;

#[derive(Format)]
struct Tagged<T>(T, #[gprint(skip)] PhantomData<T>);

#[derive(Format)]
struct Particle {
    position: [f32; 2],
    #[gprint(with = Duration::as_secs, as = u64)]
    age: Duration,
    #[gprint(skip)]
    _scratch: u8,
}

#[derive(Format)]
enum Shape<'a> {
    Empty,
    Circle(f32),
    Square { side: u8, open: bool },
    Path(&'a [u16]),
}

fn composites() {
    let i = thread::index();
    let shape = match i {
        0 => Shape::Empty,
        1 => Shape::Circle(0.5),
        2 => Shape::Square {
            side: 3,
            open: true,
        },
        _ => Shape::Path(&[1, 2, 3]),
    };
    let result = if i < 2 { Ok(i as u8) } else { Err((-1, 'e')) };
    gprintln!("{shape:?} {result:?} {:?}", (i > 0).then_some(i));
    if i > 0 {
        return;
    }
    let mut spent = 1..=1;
    spent.next();
    gprintln!("{:?}", (0..4, 1..=4, spent, 4.., ..4, ..=4, ..));
    gprintln!("{:?}", ((), (1,), [[1u8, 2], [3, 4]], [0u8; 0], ["a", "b"]));
    let particle = Particle {
        position: [0.5, 1.0],
        age: Duration::from_secs(3),
        _scratch: 0,
    };
    gprintln!("{:?} {particle:#.2?}", (Unit, Tagged(7u8, PhantomData)));
    let view = View::col_major(&[1, 2, 3, 4], [2, 2]);
    gprintln!("{view:?} {:?}", Complex { re: 1f32, im: 2.0 });
}

fn libraries() {
    macro_rules! show {
        ($($value:expr),* $(,)?) => { $(gprintln!("{0} | {0:.1} | {0:?}", $value);)* };
    }
    show!(
        glam::Vec3::new(0.25, 1.0, -2.0),
        glam::IVec2::new(1, -2),
        glam::BVec2::new(true, false),
        glam::BVec4A::new(true, false, false, true),
        glam::Quat::IDENTITY,
        glam::Mat2::from_cols_array(&[1.0, 2.0, 3.0, 4.0]),
        glam::Affine2::IDENTITY,
        vek::Vec2::new(1.25, -2.0),
        vek::Extent2::new(640, 480),
        vek::Rgb::new(1u8, 2, 3),
        vek::Rgba::new(1u8, 2, 3, 4),
        vek::Uv::new(0.5, 1.0),
        vek::mat::row_major::Mat2::new(1, 2, 3, 4),
        vek::mat::column_major::Mat2::new(1, 2, 3, 4),
    );
    gprintln!("{:?}", vek::Quaternion::from_xyzw(1.0, 2.5, 3.0, -4.0));
}

fn core_types() {
    gprintln!("{0} {0:#x} {1:?}", Wrapping(255u8), NonZeroU8::new(3));
    gprintln!("{0:?} {0:.1?}", Duration::from_micros(1_250));
    gprintln!("{:?}", (Ordering::Less, Reverse(1), Bound::Included(2)));
    gprintln!("{:?}", (Cell::new(1), RefCell::new(2), AtomicI32::new(-3)));
    gprintln!("{:?} {:?}", PhantomData::<u8>, c"text\xff");
    gprintln!("{0} {0:?}", SocketAddr::from((Ipv6Addr::LOCALHOST, 80)));
    if let Err(error) = "x".parse::<u8>() {
        gprintln!("{error} {error:?}");
    }
}

#[derive(Debug, Format)]
#[gprint(format = "{degrees:.1} °C")]
struct Temperature {
    degrees: f32,
}

fn own_text() {
    let heat = Temperature { degrees: 21.25 };
    gprintln!("{heat} {:#?} {:>6}", ViaDebug(&heat), ViaDisplay(&1.5));
    geprintln!("{} to stderr", format_args!("{:02}", 7));
}

fn disp_formats() {
    let mask = [0.25, -1.5, -1e30, 3.0];
    gdisp!(short g: mask);
    gdisp!(long g: mask);
    gdisp!(short e: mask);
    gdisp!(long e: mask);
}

fn losses() -> Result<(), Error> {
    let logger = dump("limit").limit(2).build()?;
    launch(&logger, "limit", 1, 40, || {
        ginfo!("{}", thread::index());
        gerror!("{}", thread::index());
    })?;

    // Each record fills two fifths of the ring, and prints as one letter.
    let text = "x".repeat(26_000);
    let flood = || (0..4).for_each(|n| gprintln!("{n} {:.1}", text.as_str()));
    for (name, memory, overflow) in [
        ("keep-last", Memory::Mapped, Overflow::KeepLast),
        ("device-ring", Memory::Device, Overflow::Wait),
    ] {
        let builder = dump(name).ring_size(64 << 10);
        let logger = builder.memory(memory).overflow(overflow).build()?;
        launch(&logger, name, 1, 1, flood)?;
    }
    Ok(())
}

fn faults() -> Result<(), Error> {
    let logger = dump("faults").early_return(false).build()?;
    let (x, long) = ([1u8, 2, 3], [0u8; 1030]);
    let failures: [&(dyn Fn(usize) + Sync); 9] = [
        &|i| gassert!(i < 1, "{i} is too large for {x:?}"),
        &|i| gassert_eq!(&long[..], &x[i..]),
        &|i| gassert_ne!(i, 1, "in step {}", 7),
        &|i| gprintln!("{}", gindex!(x, i + 2)),
        &|i| gprintln!("{}", x[i + 2]),
        &|i| panic!("bad {i}"),
        &|_| thread::sync_threads(),
        &|i| gpanic!("bad {i}"),
        &|i| gprintln!("{:?}", gindex!(x, i..5)),
    ];
    for fail in failures {
        let outcome = launch(&logger, "fault", 1, 2, || {
            gprintln!("before the fault");
            if thread::index() == 1 {
                fail(1);
            }
        });
        outcome.expect_err("thread 1 fails");
    }

    let logger = dump("hang").timeout(Duration::from_secs(1)).build()?;
    let outcome = launch(&logger, "hang", 1, 3, || {
        gprintln!("started");
        if thread::index() == 2 {
            gprintln!("spinning");
        }
        loop {
            thread::sync_threads();
        }
    });
    outcome.expect_err("the kernel never ends");
    Ok(())
}
