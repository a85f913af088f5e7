//! libgprint, the logger of C and C++ programs. It only converts arguments and errors for `gprint`.
//!
//! `cpp/include/gprint/gprint.h` documents its functions, and says what each asks of its caller;
//! `detail/hooks.h` beside it has those that only gprint's own headers call. `python` has those of the
//! Python package.

mod array;
mod emulator;
mod functions;
mod hooks;
mod python;
mod refusal;
mod status;
