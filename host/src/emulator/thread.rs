//! One GPU thread: a coroutine, and what it is waiting for.

use std::ops::Range;

use corosensei::stack::{DefaultStack, Stack};
use corosensei::{Coroutine, CoroutineResult};
use gprint_device::__private::emulation::Position;

use super::desk::STACK_BYTES;
use super::machine::{Core, Wait};
use super::panics;
use super::running::Ending;
use crate::model::Error;

/// What a block's threads run, and run on.
pub(super) struct Context<'a> {
    pub(super) core: &'a Core,
    pub(super) kernel: &'a dyn Fn(),
    pub(super) spare_stacks: &'a mut Vec<DefaultStack>,
}

pub(super) struct Thread {
    pub(super) index: [u32; 3],
    pub(super) wait: Wait,
    /// What it gets when it is next resumed.
    pub(super) answer: u64,
    /// Its index within the block, as one number.
    pub(super) linear: u32,
    stack: Range<usize>,
    /// Only while it has started and is not done.
    coroutine: Option<Coroutine<Option<u64>, Wait, (), DefaultStack>>,
}

impl Thread {
    pub(super) fn new(index: [u32; 3], linear: u32) -> Self {
        Self {
            index,
            wait: Wait::Done,
            answer: 0,
            linear,
            stack: 0..0,
            coroutine: None,
        }
    }

    /// Starts it or resumes it, until its next wait.
    ///
    /// # Safety
    /// It ends, or is stopped, before the context's core and kernel go.
    #[inline]
    pub(super) unsafe fn run(&mut self, context: &mut Context<'_>) {
        if self.coroutine.is_none() {
            // SAFETY: the caller's promise.
            unsafe { self.start(context) };
        }
        self.resume(context, Some(self.answer));
    }

    /// Ends it, if it has started and not ended. A Rust thread is unwound.
    pub(super) fn stop(&mut self, context: &mut Context<'_>) {
        self.discard(context);
        while self.coroutine.is_some() {
            self.resume(context, None);
        }
    }

    /// If it is a C++ thread, ends it as a GPU does: where it stands, with no destructor run. An unwinding would
    /// end the process at the first `noexcept` function or `catch (...)`.
    fn discard(&mut self, context: &mut Context<'_>) {
        if let Some(program) = &context.core.running.launch.cpp
            && let Some(mut coroutine) = self.coroutine.take()
        {
            // SAFETY: the Rust frames on its stack own nothing, and no parked call is left to point
            // into it. Only the kernel's other threads may, and the launch has ended for them too.
            unsafe { coroutine.force_reset() };
            let stack = coroutine.into_stack();
            program.forget_frames(stack.limit().get()..stack.base().get());
            context.spare_stacks.push(stack);
        }
    }

    /// # Safety
    /// As for [`Thread::run`].
    unsafe fn start(&mut self, context: &mut Context<'_>) {
        let (core, kernel) = (context.core, context.kernel);
        let spare = context.spare_stacks.pop();
        let stack = match spare.map_or_else(|| DefaultStack::new(STACK_BYTES), Ok) {
            Ok(stack) => stack,
            Err(cause) => {
                let error = Error::system("map a stack for an emulated thread")(cause);
                self.wait = Wait::Done;
                return core.running.end(Ending::Error(error));
            }
        };
        self.stack = stack.limit().get()..stack.base().get();
        // SAFETY: the caller's promise.
        self.coroutine = Some(unsafe {
            Coroutine::with_stack_unchecked(stack, move |suspender, _| {
                core.suspender.set(suspender);
                panics::run_reporting(kernel);
            })
        });
    }

    #[inline]
    fn resume(&mut self, context: &mut Context<'_>, answer: Option<u64>) {
        let (core, Some(coroutine)) = (context.core, &mut self.coroutine) else {
            return;
        };
        core.position.set(Position {
            thread: self.index,
            lane: self.linear % 32,
            ..core.position.get()
        });
        core.stack.set([self.stack.start, self.stack.end]);
        core.is_stopping.set(false);
        self.wait = match core.watch(self.linear, self.stack.clone(), || coroutine.resume(answer)) {
            CoroutineResult::Yield(Wait::Done) if core.running.launch.cpp.is_some() => {
                self.discard(context);
                Wait::Done
            }
            CoroutineResult::Yield(Wait::Done) => {
                // Its frames are live and can't be unwound, so their memory must stay.
                std::mem::forget(self.coroutine.take());
                Wait::Done
            }
            CoroutineResult::Yield(wait) => wait,
            CoroutineResult::Return(()) => {
                let stack = self.coroutine.take().map(Coroutine::into_stack);
                context.spare_stacks.extend(stack);
                Wait::Done
            }
        };
    }
}

/// The lanes of `among` whose wait `picks` picks.
pub(super) fn lanes_where(lanes: &[Thread], among: u32, picks: impl Fn(&Wait) -> bool) -> u32 {
    let picked = gprint_decode::lanes_of(among).filter(|&lane| picks(&lanes[lane as usize].wait));
    picked.fold(0, |mask, lane| mask | 1 << lane)
}

pub(super) fn answer(lanes: &mut [Thread], mask: u32, value: u64) {
    gprint_decode::lanes_of(mask).for_each(|lane| lanes[lane as usize].answer = value);
}
