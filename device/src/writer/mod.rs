//! Turns a call's arguments into batches.
//!
//! Arguments are first encoded into the thread's own registers or stack. So no user code, and no
//! load that could fault, comes between reserving room in the ring and publishing it.
//!
//! Only the encoding is compiled into the user's code. The rest is in functions that all the calls
//! in a kernel share. Their registers come on top of those that the kernel holds across a call, and
//! each level of calls adds more. So the writer is one flat function, in two copies: for a record
//! in registers, and for one on the stack.

mod batch;
mod header;
mod publish;
mod room;
mod short;
mod stacked;
mod tripwire;

use gprint_wire::descriptor::Kind;
use gprint_wire::types::MAX_SLICE;

pub(crate) use batch::{Batch, Lanes};
use stacked::{Fragments, Stacked};

use crate::control::Control;
use crate::format::{Held, fixed_words};
use crate::site::{Descriptor, Site};
use crate::{Format, arch, gate};

/// A record of a fixed length up to this is encoded in registers, and sent in one piece.
const HELD_WORDS: usize = 16;

/// Writes one record if the filters let it through. It is for a call whose arguments are all plain
/// variables, which can be borrowed before the filters run.
#[inline(always)]
pub fn log_variables<S: Site, A: Format>(arguments: &A) {
    #[cfg(not(target_os = "cuda"))]
    if crate::plain::is_running() {
        if gate::admits::<S>() {
            write::<S, A>(arguments);
        }
        return;
    }
    // Scalars in variables can be encoded ahead of the test, as that runs no user code and reads no
    // memory. The call then needs no branch, and ptxas moves the encoding behind the test.
    if const { short::fits::<A>() && A::REFERENCES <= 1 } {
        let level = gate::level_bit::<S>();
        // On a CPU, announcing takes time, and needs the emulator.
        if cfg!(target_os = "cuda") || level != 0 {
            arch::announce_place(S::PLACE_ID, S::PLACE);
            short::send_if::<S, A>(level, S::PLACE_ID | short::UNFILTERED, arguments);
        }
    } else if gate::admits::<S>() {
        write::<S, A>(arguments);
    }
}

/// Writes one record, which the filters have let through.
#[inline(always)]
pub fn write<S: Site, A: Format>(arguments: &A) {
    #[cfg(not(target_os = "cuda"))]
    if crate::plain::is_running() {
        return crate::plain::print::<S, A>(arguments);
    }
    if const { short::fits::<A>() } {
        return short::send_if::<S, A>(1, S::PLACE_ID, arguments);
    }
    // All of a record must go to one ring, so the module's handle is read once.
    let Some(control) = Control::attached() else {
        return;
    };
    let batch = Batch {
        control,
        site_and_words: Descriptor::<S, A>::announce(),
        place: S::PLACE_ID,
        fragment: 0,
    };
    if let Some(words @ ..=HELD_WORDS) = const { fixed_words(A::TYPE) } {
        Stacked::<HELD_WORDS>::send_whole(batch, Held::encode(arguments), words);
    } else {
        let max_slice = const {
            match S::PLACE.kind {
                Kind::Disp
                | Kind::DispShort
                | Kind::DispLong
                | Kind::DispShortG
                | Kind::DispLongG
                | Kind::DispShortE
                | Kind::DispLongE
                | Kind::Fprintf
                | Kind::Save => usize::MAX,
                _ => MAX_SLICE,
            }
        };
        Fragments::send(batch, max_slice, arguments);
    }
}
