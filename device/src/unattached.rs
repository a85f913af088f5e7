//! What a kernel says if no logger has attached its module. It has no ring then, so CUDA's own printf
//! carries the line.

use gprint_wire::call::answer;

use crate::arch;

/// The address of a call's `file:line`, as a C string.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Position(pub(crate) u64);

impl Position {
    #[inline(always)]
    pub(crate) fn of<S: crate::site::Site>() -> Self {
        #[cfg(all(not(target_os = "cuda"), feature = "cuda-oxide"))]
        let text = const { &arch::in_array(S::POSITION) };
        #[cfg(not(all(not(target_os = "cuda"), feature = "cuda-oxide")))]
        let text = S::POSITION;
        Self(text.as_ptr() as u64)
    }

    /// Takes the writer's answer to the call here, and gives whether the record is wanted.
    #[inline(always)]
    pub(crate) fn heed(self, answer: u32) -> bool {
        if answer == answer::UNHEARD {
            self.say_call_is_lost();
        }
        answer == answer::YES
    }

    /// If the writer's own function called printf, every kernel would take more registers.
    #[cold]
    #[inline(never)]
    pub(crate) extern "C" fn say_call_is_lost(self) {
        let format = b"gprint: the call at %s is lost, as no logger has attached its module; load it with `gprint::logger().load_ptx`, or keep alive the logger that attached it\n\0";
        arch::print_through_cuda::<0>(format.as_ptr(), self.0);
    }

    /// Ends the launch for an assert that failed or a thread that panicked here.
    #[cold]
    #[inline(never)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub(crate) fn trap(self) -> ! {
        let format = b"gprint: a kernel failed at %s; to learn how, load its module with `gprint::logger().load_ptx`, or keep alive the logger that attached it\n\0";
        if arch::control_address() == 0 && !arch::print_through_cuda::<1>(format.as_ptr(), self.0) {
            // The thread that says it traps afterwards, which ends this wait.
            (0..crate::writer::MAX_PAUSES).for_each(|_| arch::pause());
        }
        arch::trap()
    }
}
