//! The real macros, writer, ring and decoder, held to std's `format!`.

/// Asserts that `gprintln!` prints what `format!` gives for the same tokens.
macro_rules! same {
    ($($tokens:tt)*) => {
        assert_eq!(
            crate::printed(|| gprint_device::gprintln!($($tokens)*)),
            format!($($tokens)*) + "\n",
            "for {}",
            stringify!($($tokens)*),
        )
    };
}

/// Compares each value's `Debug`, plain and with options that must reach its parts.
macro_rules! same_debug {
    ($($value:expr),* $(,)?) => {$(
        same!("{0:?} {0:#?} {0:*^+7.1?} {0:#06X?}", $value);
    )*};
}

mod core_types;
mod derive;
mod evaluation;
mod failures;
mod foreign;
mod grammar;
mod index;
mod own_text;
mod types;
mod values;

use gprint::emulator::capture;

/// What one thread prints.
fn printed(kernel: impl Fn()) -> String {
    // SAFETY: a single thread has nothing to race with.
    let output = unsafe { capture(1, 1, kernel) };
    output.unwrap().text().to_owned()
}
