/// Stops the launch unless the condition holds. The host's `sync` returns the expression, message,
/// place and thread as an error. No filter, feature or full ring hides it.
///
/// ```
/// let (i, n) = (3, 8);
/// gprint_device::gassert!(i < n, "{i} is past {n}");
/// ```
#[macro_export]
macro_rules! gassert {
    ($condition:expr $(, $($message:tt)*)?) => {
        $crate::__private::assertion!([$crate] holds ($condition) $($($message)*)?)
    };
}

/// As [`gassert!`], for `left == right`. The report shows both values.
///
/// ```
/// gprint_device::gassert_eq!(2 + 2, 4);
/// ```
#[macro_export]
macro_rules! gassert_eq {
    ($left:expr, $right:expr $(, $($message:tt)*)?) => {
        $crate::__private::assertion!([$crate] eq ($left, $right) $($($message)*)?)
    };
}

/// As [`gassert!`], for `left != right`. The report shows both values.
///
/// ```
/// gprint_device::gassert_ne!(2 + 2, 5, "in step {}", 1);
/// ```
#[macro_export]
macro_rules! gassert_ne {
    ($left:expr, $right:expr $(, $($message:tt)*)?) => {
        $crate::__private::assertion!([$crate] ne ($left, $right) $($($message)*)?)
    };
}

/// As [`gassert!`], if the kernel's crate is compiled with debug assertions. Otherwise its
/// arguments are checked by the compiler, but not evaluated.
///
/// ```
/// gprint_device::gdebug_assert!(2 < 3);
/// ```
#[macro_export]
macro_rules! gdebug_assert {
    ($($call:tt)+) => {
        if ::core::cfg!(debug_assertions) {
            $crate::gassert!($($call)+)
        }
    };
}

/// As [`gassert_eq!`], if the kernel's crate is compiled with debug assertions. Otherwise its
/// arguments are checked by the compiler, but not evaluated.
///
/// ```
/// gprint_device::gdebug_assert_eq!(2 + 2, 4);
/// ```
#[macro_export]
macro_rules! gdebug_assert_eq {
    ($($call:tt)+) => {
        if ::core::cfg!(debug_assertions) {
            $crate::gassert_eq!($($call)+)
        }
    };
}

/// As [`gassert_ne!`], if the kernel's crate is compiled with debug assertions. Otherwise its
/// arguments are checked by the compiler, but not evaluated.
///
/// ```
/// gprint_device::gdebug_assert_ne!(2 + 2, 5);
/// ```
#[macro_export]
macro_rules! gdebug_assert_ne {
    ($($call:tt)+) => {
        if ::core::cfg!(debug_assertions) {
            $crate::gassert_ne!($($call)+)
        }
    };
}

/// Stops the launch, as `panic!` does. But the message reaches the host under every compiler, and the
/// kernel does no formatting. No filter, feature or full ring hides it.
///
/// ```
/// let kind = 1;
/// let weight = match kind {
///     0 | 1 => 0.5,
///     _ => gprint_device::gpanic!("no kind {kind}"),
/// };
/// ```
#[macro_export]
macro_rules! gpanic {
    () => { $crate::gpanic!("explicit panic") };
    ($($message:tt)+) => { $crate::__private::panic!([$crate] $($message)+) };
}

/// `gindex!(x, i)` is `x[i]`, but out of bounds it reports the index, the length and the thread.
/// Use it under rust-cuda, where a panic is a trap with no message.
///
/// It can be read, borrowed or assigned to. `x` is anything with a `len` and an index, and `i` is a
/// `usize` or a range. Each is evaluated once, with one exception: if `x` is no slice, array or `Vec`,
/// and is a field, element or `*` of something that has a call in it, as in `queues[next()]`, it is
/// evaluated twice. Borrow it into a variable first.
///
/// ```
/// # use gprint_device::gindex;
/// let mut x = [1, 2, 3];
/// gindex!(x, 0) = gindex!(x, 2);
/// assert_eq!(gindex!(x, ..2), [3, 2]);
/// ```
#[macro_export]
macro_rules! gindex {
    ($slice:expr, $index:expr $(,)?) => {
        $crate::__private::assertion!([$crate] index ($slice, $index))
    };
}

/// Defines the panic handler of a kernel crate that upstream rustc compiles. For the emulator, and
/// with the feature `cuda_std`, which has its own, it defines nothing.
///
/// With `report`, a panic reaches the host as a failed assert does, at a cost in registers. With
/// `trap` it is a bare trap.
///
/// ```
/// gprint_device::panic_handler!(report);
/// ```
#[macro_export]
macro_rules! panic_handler {
    (report) => {
        $crate::__panic_handler!($crate::__private::report_panic);
    };
    (trap) => {
        $crate::__panic_handler!(|_| $crate::__private::trap());
    };
}

#[cfg(all(target_os = "cuda", not(feature = "cuda_std")))]
#[doc(hidden)]
#[macro_export]
macro_rules! __panic_handler {
    ($handler:expr) => {
        #[panic_handler]
        fn gprint_panic_handler(info: &::core::panic::PanicInfo<'_>) -> ! {
            ($handler)(info)
        }
    };
}

#[cfg(not(all(target_os = "cuda", not(feature = "cuda_std"))))]
#[doc(hidden)]
#[macro_export]
macro_rules! __panic_handler {
    ($handler:expr) => {};
}
