//! What a signal's handler asks of the loggers, and how long each side waits.
#![cfg_attr(not(unix), allow(dead_code))]

use std::time::Duration;

/// How long the kernels that are running get to end, once a signal has come.
pub(crate) const KERNEL_WAIT: Duration = Duration::from_secs(1);
/// How long the handler of an interrupt holds its thread.
pub(crate) const INTERRUPT_WAIT: Duration = Duration::from_millis(1300);
/// How long the loggers get for a plea.
pub(crate) const ANSWER_WAIT: Duration = Duration::from_secs(5);
/// How long the handler of a crash holds its thread, should the answer never come.
pub(crate) const CRASH_WAIT: Duration = Duration::from_secs(6);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Plea {
    /// The program's own handler runs next, and may end the process or not.
    Deliver,
    /// The process ends once this is answered.
    Interrupt,
    /// The process ends once this is answered, or after [`CRASH_WAIT`].
    Crash,
}
