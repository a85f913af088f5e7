//! What a kernel says if no logger has attached its module. It has no ring then, so CUDA's own printf
//! carries the line.

#[cfg(target_os = "cuda")]
use {crate::arch, crate::writer::MAX_PAUSES, gprint_wire::call::request};

/// The address of a call's `file:line`, as a C string.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Position(pub(crate) u64);

impl Position {
    /// For a request of which nothing is to be said.
    pub(crate) const NONE: Self = Self(0);

    #[inline(always)]
    pub(crate) fn of<S: crate::site::Site>() -> Self {
        Self(S::POSITION.as_ptr() as u64)
    }

    /// Says that a kernel failed here, or that this call is lost, unless another thread has said so. Later
    /// calls are switched off.
    #[cfg(target_os = "cuda")]
    #[inline(always)]
    pub(crate) fn say_unattached(self, asked: u32) {
        if asked & request::FAIL != 0 {
            let format = c"gprint: a kernel failed at %s; to learn how, load its module with `gprint::logger().load_ptx`, or keep alive the logger that attached it\n";
            if !arch::print_through_cuda::<1>(format, self.0) {
                // The thread that says it traps afterwards, which ends this wait.
                let mut pauses = 0;
                while pauses < MAX_PAUSES {
                    arch::pause();
                    pauses = arch::opaque(pauses + 1);
                }
            }
        } else if asked & request::FILTER != 0
            && self.0 != 0
            && arch::note_missed_call(arch::handle_address())
        {
            let format = c"gprint: the call at %s is lost, as no logger has attached its module; load it with `gprint::logger().load_ptx`, or keep alive the logger that attached it\n";
            arch::print_through_cuda::<0>(format, self.0);
        }
    }
}
