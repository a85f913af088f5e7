//! The plain-data types of `core`, with random values and counts, against `format!`.

use std::alloc::Layout;
use std::any::{Any, TypeId};
use std::cell::{Cell, OnceCell, RefCell, UnsafeCell};
use std::cmp::Reverse;
use std::ffi::{CStr, CString};
use std::fmt::{self, Debug, Display, Write};
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::marker::{PhantomData, PhantomPinned};
use std::mem::{ManuallyDrop, MaybeUninit, discriminant};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};
use std::num::{NonZero, Saturating, Wrapping};
use std::ops::{Bound, ControlFlow};
use std::panic::{AssertUnwindSafe, Location};
use std::pin::Pin;
use std::ptr::{self, NonNull};
use std::sync::atomic::{self, AtomicBool, AtomicI8, AtomicPtr, AtomicU64};
use std::task::Poll;
use std::time::Duration;

use gprint_device::{Format, gprintln, spec};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::printed;

/// One random case, and the text that `format!` has made of it so far.
struct Case {
    bits: u128,
    width: usize,
    precision: usize,
    expected: RefCell<String>,
}

macro_rules! say {
    ($case:ident, $($call:tt)*) => {{
        gprintln!($($call)*);
        writeln!($case.expected.borrow_mut(), $($call)*).unwrap();
    }};
}

impl Case {
    fn debug(&self, v: impl Format + Debug) {
        let (w, p) = (self.width, self.precision);
        say!(
            self,
            "{v:?} {v:#?} {v:x?} {v:#0w$X?} {v:w$.p$?} {v:*^+w$?} {v:é>#w$.p$?} {v:.p$?}"
        );
    }

    fn display(&self, v: impl spec::Display + Display + Debug) {
        let (w, p) = (self.width, self.precision);
        say!(self, "{v} {v:#} {v:w$} {v:.p$} {v:*^+w$.p$} {v:0w$}");
        self.debug(v);
    }

    fn error<T: Debug>(&self, result: Result<T, impl spec::Display + Display + Debug>) {
        self.display(result.unwrap_err());
    }

    fn pick<T: Copy>(&self, choices: &[T]) -> T {
        choices[(self.bits % choices.len() as u128) as usize]
    }
}

fn agrees_with_std(kernel: impl Fn(&Case)) {
    let config = Config {
        cases: 40,
        failure_persistence: None,
        ..Config::default()
    };
    let rng = TestRng::deterministic_rng(RngAlgorithm::XorShift);
    let bits = (any::<u128>(), 0..128).prop_map(|(bits, shift)| bits >> shift);
    let cases = (bits, 0..50usize, 0..12usize);
    let outcome = TestRunner::new_with_rng(config, rng).run(&cases, |(bits, width, precision)| {
        let case = Case {
            bits,
            width,
            precision,
            expected: RefCell::default(),
        };
        let (found, expected) = (printed(|| kernel(&case)), case.expected.take());
        let first_difference = found.lines().zip(expected.lines()).find(|(a, b)| a != b);
        prop_assert_eq!(first_difference, None);
        prop_assert_eq!(found, expected);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn wrapped_numbers() {
    agrees_with_std(|case| {
        let (wrapping, saturating) = (Wrapping(case.bits as i16), Saturating(case.bits));
        let odd = NonZero::new(case.bits as i32 | 1).unwrap();
        case.display(wrapping);
        case.display(saturating);
        case.display(odd);
        case.display(NonZero::new('é').unwrap());
        say!(case, "{wrapping:#x} {saturating:o} {odd:b} {odd:.2e}");
    });
}

#[test]
fn cells_and_atomics() {
    agrees_with_std(|case| {
        let (number, float) = (case.bits as u32, case.bits as i8 as f32 / 8.0);
        let (cell, once) = (RefCell::new(float), OnceCell::new());
        case.debug((Cell::new(float), UnsafeCell::new(number), &cell, &once));
        case.display(cell.borrow());
        case.error(
            cell.try_borrow()
                .map(|_shared| cell.try_borrow_mut())
                .unwrap(),
        );
        let unique = cell.borrow_mut();
        once.get_or_init(|| [number]);
        case.debug((&cell, &once, &RefCell::new([float]) as &RefCell<[f32]>));
        case.error(cell.try_borrow());
        case.display(unique);
        case.display(Pin::new(&float));
        case.debug((
            AtomicI8::new(number as i8),
            AtomicU64::new(case.bits as u64),
            AtomicBool::new(number & 1 == 1),
            AtomicPtr::<u8>::new(ptr::without_provenance_mut(number as usize)),
        ));
    });
}

#[test]
fn small_structs_and_enums() {
    use atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
    use fmt::Alignment::{Center, Left, Right};
    #[derive(Clone, Copy)]
    #[repr(i8)]
    enum Narrow {
        Low = -3,
        High = 100,
    }
    agrees_with_std(|case| {
        let number = case.bits as i32;
        let float = case.pick(&[0.0, 1e-40, 1.25, f32::INFINITY, f32::NAN]);
        case.debug((
            (number % 3).cmp(&1),
            case.pick(&[Relaxed, Release, Acquire, AcqRel, SeqCst]),
            case.pick(&[Left, Right, Center]),
            float.classify(),
            case.pick(&[
                Bound::Included(float),
                Bound::Excluded(float),
                Bound::Unbounded,
            ]),
            case.pick(&[ControlFlow::Continue(()), ControlFlow::Break(number)]),
            case.pick(&[Poll::Ready(number), Poll::Pending]),
            (
                Reverse(number),
                AssertUnwindSafe(float),
                ManuallyDrop::new(float),
            ),
            discriminant(&case.pick(&[None, Some(1)])),
            discriminant(&case.pick(&[Narrow::Low, Narrow::High])),
        ));
        case.debug(Layout::from_size_align(number as u16 as usize, 1 << case.precision).unwrap());
        case.display(Location::caller());
        let bytes = case.bits.to_le_bytes().map(|byte| byte.max(1));
        case.debug((&*CString::new(bytes).unwrap(), c"é\"'\n"));
    });
}

#[test]
fn durations() {
    agrees_with_std(|case| {
        let secs = (case.bits / 1_000_000_000) as u64;
        case.debug(Duration::new(secs, (case.bits % 1_000_000_000) as u32));
        case.debug(Duration::new(
            u64::MAX / 1_000_000_000 - secs % 2,
            999_999_999,
        ));
        case.debug(Duration::MAX);
    });
}

#[test]
fn types_that_print_only_a_name() {
    agrees_with_std(|case| {
        case.debug((
            PhantomData::<Option<&u8>>,
            PhantomData::<dyn Send>,
            PhantomData::<[Case]>,
            MaybeUninit::<Option<f32>>::uninit(),
            PhantomPinned,
            BuildHasherDefault::<DefaultHasher>::new(),
            &1 as &dyn Any,
            TypeId::of::<u8>(),
        ));
    });
}

#[test]
fn network_addresses() {
    agrees_with_std(|case| {
        let (v4, v6) = (Ipv4Addr::from(case.bits as u32), Ipv6Addr::from(case.bits));
        let (port, scope) = (case.bits as u16, case.pick(&[0, 7, 0]));
        let sockets = (
            SocketAddrV4::new(v4, port),
            SocketAddrV6::new(v6, port, 1, scope),
        );
        case.display(v4);
        case.display(v6);
        case.display(sockets.0);
        case.display(sockets.1);
        case.display(case.pick(&[IpAddr::V4(v4), IpAddr::V6(v6)]));
        case.display(case.pick(&[SocketAddr::V4(sockets.0), SocketAddr::V6(sockets.1)]));
    });
}

#[test]
fn errors() {
    agrees_with_std(|case| {
        let text = case.pick(&["", "xy"]);
        let integer = case
            .pick(&["", "x", "200", "-200", "0"])
            .parse::<NonZero<i8>>();
        case.debug(integer.as_ref().unwrap_err().kind());
        case.error(integer);
        case.error(text.parse::<f64>());
        case.error(text.parse::<char>());
        case.error(text.parse::<bool>());
        case.error(u8::try_from(case.pick(&[-1, 256])));
        case.error(NonZero::<u8>::try_from(0));
        case.debug(Ok::<_, std::convert::Infallible>(case.bits));
        case.error(char::try_from(0xD800u32));
        case.error(u8::try_from('€'));
        case.error(<[u8; 3]>::try_from(text.as_bytes()));
        case.error(Duration::try_from_secs_f64(case.pick(&[-2.0, f64::NAN])));
        case.error(Layout::from_size_align(1, 3));
        case.error(Err::<(), _>(fmt::Error));
        case.error(
            char::decode_utf16([0xDC00 | case.bits as u8 as u16])
                .next()
                .unwrap(),
        );
        case.error(str::from_utf8(case.pick(&[b"ab\xff", b"a\xe2\x82"])));
        case.error(CStr::from_bytes_with_nul(case.pick(&[b"a\0b", b"abc"])));
        case.error(CStr::from_bytes_until_nul(b"abc"));
        case.error([1, 2].get_disjoint_mut(case.pick(&[[0, 0], [0, 2]])));
        case.error(text.parse::<IpAddr>());
        case.error(text.parse::<Ipv4Addr>());
        case.error(text.parse::<Ipv6Addr>());
        case.error(text.parse::<SocketAddr>());
        case.error(text.parse::<SocketAddrV4>());
        case.error(text.parse::<SocketAddrV6>());
    });
}

#[test]
fn any_raw_or_function_pointer() {
    struct Tail<T: ?Sized>(u8, T);
    extern "C" fn foreign(_: u8) {}
    agrees_with_std(|case| {
        let (mut tail, w) = (Tail(1, [2u16; 3]), case.width);
        tail.1[0] = tail.0.into();
        let (object, slice): (&dyn Debug, &Tail<[u16]>) = (&case.bits, &tail);
        let functions = (
            f32::sqrt as fn(_) -> _,
            foreign as unsafe extern "C" fn(_),
            <[u8]>::copy_from_slice as fn(&mut [u8], &[u8]),
            (|_, _, _, _| ()) as fn(u8, u8, u8, u8),
        );
        case.debug((
            ptr::from_ref(object),
            NonNull::from(slice),
            ptr::from_ref(&tail as &Tail<dyn Send>).cast_mut(),
            ptr::from_ref(c"text"),
            functions,
        ));
        let (pinned, atomic) = (Pin::new(&w), AtomicPtr::new(ptr::dangling_mut::<u32>()));
        say!(
            case,
            "{object:p} {object:#w$p} {slice:p} {pinned:p} {atomic:p} {:#p}",
            functions.2
        );
    });
}

#[rustversion::any(since(1.96), stable(1.95))]
#[test]
#[allow(clippy::incompatible_msrv, reason = "only newer compilers see this")]
fn types_of_newer_rust() {
    agrees_with_std(|case| {
        let lazy = std::cell::LazyCell::new(|| case.bits);
        case.debug(&lazy);
        case.debug((
            *lazy,
            &lazy,
            core::range::RangeInclusive::from(1..=case.bits),
        ));
    });
}
