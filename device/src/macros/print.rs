/// Prints a line from a kernel, with the format grammar of [`core::format_args!`].
///
/// Arguments are not evaluated when the call is filtered out.
///
/// ```
/// # use gprint_device::gprintln;
/// let (i, x) = (3, 0.5f32);
/// gprintln!("x[{i}] = {x:8.3}, next {:?}", Some(i + 1));
/// ```
#[macro_export]
macro_rules! gprintln {
    () => { $crate::gprintln!("") };
    ($($format:tt)+) => {
        $crate::__private::message!([$crate] Println 0 [::core::module_path!()] $($format)+)
    };
}

/// As [`gprintln!`], but to the host's standard error, unless the host has chosen its own sinks.
///
/// ```
/// gprint_device::geprintln!("step {} diverged", 8);
/// ```
#[macro_export]
macro_rules! geprintln {
    () => { $crate::geprintln!("") };
    ($($format:tt)+) => {
        $crate::__private::message!([$crate] Eprintln 0 [::core::module_path!()] $($format)+)
    };
}

/// Prints part of a line. The host joins a thread's pieces, so other threads never cut in.
///
/// ```
/// # use gprint_device::{gprint, gprintln};
/// for k in 0..4 {
///     gprint!("{k} ");
/// }
/// gprintln!();
/// ```
#[macro_export]
macro_rules! gprint {
    ($($format:tt)+) => {
        $crate::__private::message!([$crate] Print 0 [::core::module_path!()] $($format)+)
    };
}
