#[doc(hidden)]
#[macro_export]
macro_rules! __log {
    ($level:tt target: $target:expr, $($format:tt)+) => {
        $crate::__private::message!([$crate] Log $level [$target] $($format)+)
    };
    ($level:tt $($format:tt)+) => {
        $crate::__private::message!([$crate] Log $level [::core::module_path!()] $($format)+)
    };
}

/// Logs at the error level, through the host's `log` facade. A `target:` must be a constant.
///
/// ```
/// gprint_device::gerror!("step {}", 3);
/// gprint_device::gerror!(target: "solver", "step {}", 3);
/// ```
#[macro_export]
macro_rules! gerror {
    ($($call:tt)+) => { $crate::__log!(1 $($call)+) };
}

/// Logs at the warn level, through the host's `log` facade. A `target:` must be a constant.
///
/// ```
/// gprint_device::gwarn!("step {}", 3);
/// gprint_device::gwarn!(target: "solver", "step {}", 3);
/// ```
#[macro_export]
macro_rules! gwarn {
    ($($call:tt)+) => { $crate::__log!(2 $($call)+) };
}

/// Logs at the info level, through the host's `log` facade. A `target:` must be a constant.
///
/// ```
/// gprint_device::ginfo!("step {}", 3);
/// gprint_device::ginfo!(target: "solver", "step {}", 3);
/// ```
#[macro_export]
macro_rules! ginfo {
    ($($call:tt)+) => { $crate::__log!(3 $($call)+) };
}

/// Logs at the debug level, through the host's `log` facade. A `target:` must be a constant.
///
/// ```
/// gprint_device::gdebug!("step {}", 3);
/// gprint_device::gdebug!(target: "solver", "step {}", 3);
/// ```
#[macro_export]
macro_rules! gdebug {
    ($($call:tt)+) => { $crate::__log!(4 $($call)+) };
}

/// Logs at the trace level, through the host's `log` facade. A `target:` must be a constant.
///
/// ```
/// gprint_device::gtrace!("step {}", 3);
/// gprint_device::gtrace!(target: "solver", "step {}", 3);
/// ```
#[macro_export]
macro_rules! gtrace {
    ($($call:tt)+) => { $crate::__log!(5 $($call)+) };
}
