//! What a kernel says if no logger has attached its module. It has no ring then, so CUDA's own printf
//! carries the line.

use crate::arch;

/// The address of a call's `file:line`, as a C string.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Position(pub(crate) u64);

impl Position {
    #[inline(always)]
    pub(crate) fn of<S: crate::site::Site>() -> Self {
        Self(S::POSITION.as_ptr() as u64)
    }

    /// Says that this call is lost, unless another of the module's has said so. Later calls are switched off.
    #[inline(always)]
    pub(crate) fn say_call_is_lost(self) {
        if arch::note_missed_call() {
            let format = c"gprint: the call at %s is lost, as no logger has attached its module; load it with `gprint::logger().load_ptx`, or keep alive the logger that attached it\n";
            arch::print_through_cuda::<0>(format, self.0);
        }
    }

    /// Says that an assert failed or a thread panicked here. Returns false if another thread is saying so.
    #[inline(always)]
    pub(crate) fn say_failure(self) -> bool {
        let format = c"gprint: a kernel failed at %s; to learn how, load its module with `gprint::logger().load_ptx`, or keep alive the logger that attached it\n";
        arch::print_through_cuda::<1>(format, self.0)
    }
}
