/// Shows a number, a string, an array, a slice or a [`View`](crate::View) as MATLAB's `disp` does.
/// One of its formats may come first: `short`, `long`, `short g`, `long g`, `short e` or `long e`.
/// Without one, the host's setting (`GPRINT_DISP`) holds, which is `short` by default.
///
/// ```
/// # use gprint_device::{View, gdisp};
/// gdisp!([[1.0, 2.5], [3.0, 4.0]]);
/// gdisp!(long: View::col_major(&[0.1f64; 6], [2, 3]));
/// gdisp!(short g: [0.25, -1.5, -1e30]);
/// ```
#[macro_export]
macro_rules! gdisp {
    (short: $value:expr $(,)?) => { $crate::__private::values!([$crate] DispShort disp_argument = $value) };
    (long: $value:expr $(,)?) => { $crate::__private::values!([$crate] DispLong disp_argument = $value) };
    (short g: $value:expr $(,)?) => { $crate::__private::values!([$crate] DispShortG disp_argument = $value) };
    (long g: $value:expr $(,)?) => { $crate::__private::values!([$crate] DispLongG disp_argument = $value) };
    (short e: $value:expr $(,)?) => { $crate::__private::values!([$crate] DispShortE disp_argument = $value) };
    (long e: $value:expr $(,)?) => { $crate::__private::values!([$crate] DispLongE disp_argument = $value) };
    ($format:ident $($letter:ident)?: $value:expr $(,)?) => {
        ::core::compile_error!("the formats of `gdisp!` are `short`, `long`, `short g`, `long g`, `short e` and `long e`")
    };
    ($value:expr $(,)?) => { $crate::__private::values!([$crate] Disp disp_argument = $value) };
}

/// Prints as MATLAB's `fprintf` does: C's conversions, with the format repeated over arrays in
/// column order.
///
/// ```
/// gprint_device::gfprintf!("%d: %8.3f\n", [1.0, 0.25, 2.0, 0.5]);
/// ```
#[macro_export]
macro_rules! gfprintf {
    ($($call:tt)+) => { $crate::__private::fprintf!([$crate] $($call)+) };
}

/// Sends an array of any size to the host, which saves it as a `.npy` or `.mat` file.
///
/// ```
/// # use gprint_device::{View, gsave};
/// gsave!("y", View::row_major(&[0.0f32; 1024], [32, 32]));
/// ```
#[macro_export]
macro_rules! gsave {
    ($name:expr, $value:expr $(,)?) => {
        $crate::__private::values!([$crate] Save text = $name, array = $value)
    };
}

/// std's `dbg!`, with the block and thread. It always evaluates its arguments, and returns them.
///
/// ```
/// let sum = gprint_device::gdbg!(2 + 3) * 2;
/// assert_eq!(sum, 10);
/// ```
#[macro_export]
macro_rules! gdbg {
    () => { $crate::__private::values!([$crate] Dbg) };
    ($value:expr $(,)?) => { $crate::__private::dbg!([$crate] $value) };
    ($($value:expr),+ $(,)?) => { ($($crate::gdbg!($value)),+) };
}

/// Stops in cuda-gdb, or on the emulator in the host's debugger. It does nothing unless the host
/// switches it on (`GPRINT_BREAK=1`) and the thread is in focus.
///
/// ```
/// # let x = 0.0f32;
/// if x.is_nan() {
///     gprint_device::gbreak!();
/// }
/// ```
#[macro_export]
#[collapse_debuginfo(yes)]
macro_rules! gbreak {
    () => {
        if $crate::__private::breaks() {
            $crate::__stop!($crate::__breakpoint!());
        }
    };
}

/// Runs the breakpoint of the target that is compiled for. Under cuda-oxide that may be either of two.
#[cfg(all(not(target_os = "cuda"), feature = "cuda-oxide"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __stop {
    ($on_cpus:expr) => {
        $crate::__private::breakpoint(|| $on_cpus)
    };
}

#[cfg(not(all(not(target_os = "cuda"), feature = "cuda-oxide")))]
#[doc(hidden)]
#[macro_export]
macro_rules! __stop {
    ($breakpoint:expr) => {
        $breakpoint
    };
}
