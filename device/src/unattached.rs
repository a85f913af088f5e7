//! What a kernel says if no logger has attached its module. It has no ring then, so CUDA's own printf
//! carries the line.

use gprint_wire::call::answer;

use crate::arch;

/// The address of a constant text that ends in a NUL. `then_cure` follows it with how to attach a module.
#[cfg(not(all(not(target_os = "cuda"), feature = "cuda-oxide")))]
macro_rules! c_string {
    ($text:literal then_cure) => {
        concat!(
            $text,
            " with `gprint::logger().load_ptx`, or keep alive the logger that attached it\n\0"
        )
        .as_ptr()
    };
    ($text:expr) => {
        $text.as_ptr()
    };
}

#[cfg(all(not(target_os = "cuda"), feature = "cuda-oxide"))]
macro_rules! c_string {
    ($text:literal then_cure) => {
        c_string!(concat!(
            $text,
            " and pass it to `gprint::attach_oxide!`, or keep alive the logger that attached it\n\0"
        ))
    };
    ($text:expr) => {
        const { &arch::in_array($text) }.as_ptr()
    };
}

/// The address of a call's `file:line`, as a C string.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Position(pub(crate) u64);

impl Position {
    #[inline(always)]
    pub(crate) fn of<S: crate::site::Site>() -> Self {
        Self(c_string!(S::POSITION) as u64)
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
        let format = c_string!("gprint: the call at %s is lost, as no logger has attached its module; load it" then_cure);
        arch::print_through_cuda::<0>(format, self.0);
    }

    /// Ends the launch for an assert that failed or a thread that panicked here.
    #[cold]
    #[inline(never)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub(crate) fn trap(self) -> ! {
        self.say_if_failure_is_lost();
        arch::trap()
    }

    #[inline(always)]
    pub(crate) fn say_if_failure_is_lost(self) {
        let format =
            c_string!("gprint: a kernel failed at %s; to learn how, load its module" then_cure);
        if arch::control_address() == 0 && !arch::print_through_cuda::<1>(format, self.0) {
            // The thread that says it traps afterwards, which ends this wait.
            (0..crate::writer::MAX_PAUSES).for_each(|_| arch::pause());
        }
    }
}
