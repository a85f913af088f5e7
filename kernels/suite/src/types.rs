//! Every type and every part of the format grammar. Values depend on the thread, so that lanes
//! differ and nothing is folded at compile time.

use core::alloc::Layout;
use core::cell::{Cell, OnceCell, RefCell};
use core::cmp::Reverse;
use core::fmt;
use core::marker::PhantomData;
use core::mem::{MaybeUninit, discriminant};
use core::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use core::num::{NonZero, Saturating, Wrapping};
use core::ops::{Bound, ControlFlow};
use core::ptr::{self, NonNull};
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use core::time::Duration;

use gprint_device::compat::kernel;
use gprint_device::{Format, ViaDebug, ViaDisplay, gindex, gprintln};
use half::{bf16, f16};

use crate::{index, scramble};

/// All zeros, all ones, the top bit alone, and then noise.
fn bits() -> u128 {
    let noise = |k| u128::from(scramble(index() * 4 + k)) << (32 * k);
    match index() {
        0 => 0,
        1 => u128::MAX,
        2 => 1 << 127,
        _ => noise(0) | noise(1) | noise(2) | noise(3),
    }
}

/// Every integer type, at every alignment within a word.
#[kernel]
pub unsafe fn integers() {
    let n = bits();
    let (a, b, c, d) = (
        (n >> 120) as u8,
        (n >> 112) as u16,
        (n >> 96) as u32,
        (n >> 64) as u64,
    );
    say!("{a} {b} {c} {d} {n} {}", d as usize);
    say!(
        "{} {} {} {} {} {}",
        a as i8,
        n as i128,
        b as i16,
        d as i64,
        c as i32,
        d as isize
    );
    say!(
        "{a:#010b} {b:#o} {c:X} {d:#x} {n:x} {c:e} {:E} {:x} {b:x?}",
        d as i64,
        a as i8
    );
}

/// Floats of every width, from their bits.
#[kernel]
pub unsafe fn floats() {
    let n = bits();
    let (single, double) = (
        f32::from_bits((n >> 96) as u32),
        f64::from_bits((n >> 64) as u64),
    );
    say!("{single} {single:?} {single:e} {double:?} {double:.3E} {single:+12.4}");
    let (half, brain) = (
        f16::from_bits((n >> 112) as u16),
        bf16::from_bits((n >> 112) as u16),
    );
    say!("{half} {half:?} {half:e} {half:x} {brain} {brain:?}");
    say!(
        "{:?}",
        [
            f32::INFINITY,
            f32::MIN_POSITIVE,
            f32::MAX,
            -(index() as f32)
        ]
    );
}

/// Booleans, characters and strings, one of them made at run time.
#[kernel]
pub unsafe fn texts(utf8: &[u8]) {
    let i = index();
    let letter = ['a', '\n', 'é', '\'', '€', '🦀'][i as usize % 6];
    let word = ["", "tab\t\"quoted\"", "100%s {}", "größer"][i as usize % 4];
    // SAFETY: the host passes UTF-8.
    let given = unsafe { core::str::from_utf8_unchecked(utf8) };
    say!(
        "{} {letter:?} {letter:>3}| {word} {word:?} {given:-^20.4} {given}",
        i.is_multiple_of(2)
    );
}

/// Every way to name an argument, a width and a precision.
#[kernel]
pub unsafe fn grammar() {
    let (x, width, digits) = (
        index() as f32 / 8.0,
        index() as usize % 12,
        index() as usize % 4,
    );
    say!("{1} {0} {} {name} {x} {{}}", width, digits, name = -x);
    say!("{x:<8}|{x:^8}|{x:*>8}|{x:+08.2}|{width:#06x}");
    say!("{x:width$.digits$}|{:.*}|{:3$}|", digits, x, digits, width);
}

/// Pointers and references.
#[kernel]
pub unsafe fn pointers(x: &[u32]) {
    let element = &x[index() as usize % x.len()];
    let (pointer, mut local) = (ptr::from_ref(element), index());
    say!(
        "{pointer:p} {:?} {element:p} {element} {:p}",
        pointer.cast_mut(),
        NonNull::from(element)
    );
    let (unique, nested) = (&mut local, &&element);
    say!("{unique} {nested} {:?}", ptr::null::<u8>());
}

/// Core's composite types. Lanes hold different variants.
#[kernel]
pub unsafe fn composites(x: &[u32]) {
    let i = index();
    let option = (!i.is_multiple_of(3)).then_some(i);
    let result = if i.is_multiple_of(2) {
        Ok(i as u8)
    } else {
        Err((-1i64, 'e'))
    };
    say!("{option:?} {result:?} {:?} {:?}", Some(option), ());
    say!(
        "{:?} {:?} {:?}",
        (i,),
        (i as u8, 0.5f64, true),
        [[i as u16, 1], [2, 3]]
    );
    say!(
        "{:?} {:?} {:?} {:?} {:?} {:?}",
        0..i,
        1..=i,
        i..,
        ..i,
        ..=i,
        ..
    );
    say!(
        "{:02x?} {:?} {:#?}",
        &x[..i as usize % x.len()],
        [0u8; 0],
        (option, ["a", "bc"])
    );
    say!("{:?}", [u64::from(i); 40]);
}

/// Core's wrappers, cells and other plain data.
#[kernel]
pub unsafe fn core_types() {
    let (i, n) = (index(), bits());
    let (wrapping, odd) = (Wrapping(n as i16), NonZero::new(i | 1));
    say!(
        "{wrapping} {wrapping:#x} {:4} {odd:?} {:?}",
        Saturating(i),
        Reverse(i.cmp(&7))
    );
    let time = Duration::new((n >> 64) as u64 >> (i % 64), scramble(i) % 1_000_000_000);
    // Constants, as rust-cuda gets `Layout::from_size_align` wrong.
    const LAYOUTS: [Result<Layout, core::alloc::LayoutError>; 3] = [
        Layout::from_size_align(0, 1),
        Layout::from_size_align(24, 128),
        Layout::from_size_align(1, 3),
    ];
    say!("{time:?} {time:>12.2?} {:?}", LAYOUTS[i as usize % 3]);

    let (cell, once) = (RefCell::new(i), OnceCell::new());
    let _borrow = i.is_multiple_of(2).then(|| cell.borrow_mut());
    if i.is_multiple_of(3) {
        once.get_or_init(|| i);
    }
    say!("{:#x?} {cell:?} {once:?}", Cell::new(i));
    say!(
        "{:?}",
        (
            AtomicU32::new(i),
            AtomicU64::new(n as u64),
            AtomicBool::new(i == 1)
        )
    );

    let bound = [Bound::Included(i), Bound::Excluded(i), Bound::Unbounded][i as usize % 3];
    let (flow, class) = (
        ControlFlow::<u32>::Break(i),
        f32::from_bits(n as u32).classify(),
    );
    say!("{bound:?} {:?} {flow:?} {class:?}", discriminant(&bound));
    say!(
        "{:?} {:>20?} {:?}",
        (i, PhantomData::<[f32]>),
        MaybeUninit::new(i),
        c"a\n"
    );
    let socket = SocketAddr::from((Ipv4Addr::from(scramble(i)), i as u16));
    say!("{socket:>22} {:?}", Ipv6Addr::from(n));
}

/// Core's errors, with their messages.
#[kernel]
pub unsafe fn errors() {
    let i = index();
    let text = ["", "x", "5000000000", "é7"][i as usize % 4];
    if let Err(error) = text.parse::<u32>() {
        say!("{error:>40} {error:?}");
    }
    if let Err(error) = u8::try_from(i * 10) {
        say!("{error}");
    }
    // A constant, as rust-cuda compiles a call of `from_utf8` to a trap.
    #[expect(invalid_from_utf8)]
    const DECODED: [Result<&str, core::str::Utf8Error>; 2] = [
        core::str::from_utf8(b"a\xC0"),
        core::str::from_utf8(b"ab\xC3"),
    ];
    if let Err(error) = DECODED[i as usize % 2] {
        say!("{error} {error:?}");
    }
    say!(
        "{:?} {:?}",
        text.parse::<char>(),
        <[u8; 3]>::try_from(text.as_bytes())
    );
}

/// Logs a function's address as a number and as a pointer, and then a pointer to a trait object.
#[kernel]
pub unsafe fn other_pointers(x: &[u32]) {
    let function = [scramble, |n| n + 1][index() as usize % 2];
    gprintln!("{:#x} {function:p} {function:?}", function as usize);
    gprintln!("{:p}", &x[0] as &dyn Send);
}

#[derive(Debug, Format)]
enum Job {
    Idle,
    #[gprint(format = "{done:>3} of {all:#x}")]
    Busy {
        done: u32,
        all: u64,
    },
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Idle => write!(f, "Idle"),
            Self::Busy { done, all } => write!(f, "{done:>3} of {all:#x}"),
        }
    }
}

fn job() -> Job {
    match index() {
        done if done.is_multiple_of(2) => Job::Busy { done, all: 255 },
        _ => Job::Idle,
    }
}

/// A derived format, `format_args!`, built-in macros and ranges, none of which formats in the kernel.
#[kernel]
pub unsafe fn formats_on_the_host(x: &[u32]) {
    let (job, end) = (job(), index() as usize % x.len());
    say!(
        "{job} {}",
        format_args!("[{:.2} {job:?}]", index() as f32 / 8.0)
    );
    say!(
        concat!(module_path!(), ":", line!(), " {:?}"),
        &gindex!(x, ..=end)
    );
    say!("{}", gindex!(x.split_at(1).1, end / 2));
}

/// Text that `core::fmt` makes in the kernel.
#[kernel]
pub unsafe fn formats_in_the_kernel() {
    let (job, width) = (job(), index() as usize % 12);
    say!(
        "{} {:#?} {:width$}|",
        ViaDisplay(&job),
        ViaDebug(&job),
        ViaDisplay(&index())
    );
    let forward = |arguments: fmt::Arguments<'_>| say!("{arguments}");
    forward(format_args!("{job} at {width}"));
}

/// Formats, and then panics, with more on its stack than formatting is given. `at` is below 1,500.
#[kernel]
pub unsafe fn formats_above_a_large_frame(at: u32) {
    let mut squares = [0u32; 1500];
    for (root, square) in (0..).zip(&mut squares) {
        // SAFETY: it is a reference. The store is volatile so that the array stays.
        unsafe { core::ptr::write_volatile(square, root * root) };
    }
    let square = squares[at as usize % 1500];
    gprint_device::gprintln!("{}", ViaDebug(&Some(square)));
    assert!(square == 0, "{square} is no zero");
}

/// glam's and vek's types. glam lays some out differently on a GPU and on the host.
#[kernel]
pub unsafe fn vectors() {
    let (i, x) = (index(), index() as f32 / 4.0);
    let (vector, turn) = (
        glam::Vec3A::new(x, 1.0, -x),
        glam::Quat::from_xyzw(0.0, x, 0.5, 1.0),
    );
    let matrix = glam::Mat2::from_cols_array(&[x, 2.0, 3.0, 4.0]);
    say!(
        "{vector} {vector:?} {turn:.2} {matrix} {matrix:?} {}",
        glam::BVec2::new(i == 1, true)
    );
    let (colour, matrix) = (vek::Rgb::new(i as u8, 2, 3), vek::Mat2::new(i, 2, 3, 4));
    say!(
        "{} {colour} {colour:?} {matrix} {matrix:?}",
        vek::Vec3::new(x, 1.0, -x)
    );
}

#[derive(Debug, Format)]
struct Unit;

#[derive(Debug, Format)]
struct Pair<A, B>(A, B);

#[derive(Clone, Copy, Debug, Format)]
#[repr(C, packed)]
struct Packed {
    tag: u8,
    value: u32,
}

#[derive(Debug, Format)]
enum Shape<'a, T> {
    Empty,
    Circle(T),
    Box { corner: [T; 2], packed: Packed },
    Path(&'a [u32]),
}

#[derive(Clone, Copy)]
struct Foreign(u16);

#[derive(Format)]
struct Particle {
    id: u32,
    #[gprint(with = |age: &Foreign| u64::from(age.0), as = u64)]
    age: Foreign,
    #[gprint(skip)]
    _scratch: PhantomData<u8>,
}

impl fmt::Debug for Particle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Particle")
            .field("id", &self.id)
            .field("age", &self.age.0)
            .finish_non_exhaustive()
    }
}

/// Types with `#[derive(Format)]`.
#[kernel]
pub unsafe fn derived(x: &[u32]) {
    let i = index();
    let shape = match i % 4 {
        0 => Shape::Empty,
        1 => Shape::Circle(i as f32 / 2.0),
        2 => Shape::Box {
            corner: [1.0, -(i as f32)],
            packed: Packed {
                tag: 7,
                value: scramble(i),
            },
        },
        _ => Shape::Path(&x[..i as usize % x.len()]),
    };
    say!("{shape:.2?} {:?}", Pair(Unit, i));
    say!(
        "{:#?}",
        Pair(
            &shape,
            Particle {
                id: i,
                age: Foreign(i as u16 + 1),
                _scratch: PhantomData
            }
        )
    );
}

/// The numbers from `n` to `n + 39`, each an argument.
#[kernel]
#[rustfmt::skip]
pub unsafe fn forty_arguments() {
    let n = index();
    say!(
        "{} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {} \
         {} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {}",
        n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7, n + 8, n + 9,
        n + 10, n + 11, n + 12, n + 13, n + 14, n + 15, n + 16, n + 17, n + 18, n + 19,
        n + 20, n + 21, n + 22, n + 23, n + 24, n + 25, n + 26, n + 27, n + 28, n + 29,
        n + 30, n + 31, n + 32, n + 33, n + 34, n + 35, n + 36, n + 37, n + 38, n + 39,
    );
}

/// Values that other loggers are known to get wrong.
#[kernel]
pub unsafe fn pitfalls() {
    gprintln!("{} {} {} {}", 1usize, u64::MAX, i64::MIN, 4u8);
    gprintln!("{} {} {:.2}", 1.0f32, 0.1f32, 0.5f32);
    gprintln!("{} {}", f16::from_bits(0x3E00), bf16::from_bits(0x3FC0));
    let x = 255;
    gprintln!("{x} {x:#x}");
    gprintln!("{}", "100%s {}");
}

/// Logs the bytes as a slice, and as a string.
#[kernel]
pub unsafe fn long_values(ascii: &[u8]) {
    gprintln!("{ascii:?}");
    // SAFETY: the host passes ASCII.
    gprintln!("{}", unsafe { core::str::from_utf8_unchecked(ascii) });
}
