//! libgprint, the logger of C and C++ programs. `include/gprint/gprint.h` documents its functions, and
//! says what each asks of its caller; `include/gprint/detail/hooks.h` has those that only gprint's
//! own headers call.

mod array;
mod emulator;
mod functions;
mod hooks;
mod host_call;
mod lines;
mod logger;
mod process;
mod status;
