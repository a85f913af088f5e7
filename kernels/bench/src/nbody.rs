//! The pull of gravity in a plane, with and without a check in its inner loop. No check ever fails.

use gprint_device::compat::{kernel, thread};
use gprint_device::{gassert, gindex, gwarn};

/// Position and mass.
pub type Body = [f32; 3];

/// Added to each squared distance, so that a body can be its own neighbour.
pub const SOFTENING: f32 = 0.01;

/// Sums the pull of the bodies in `neighbours` on this thread's. Gets each from `body(j)`, and calls
/// `check(i, j, f)` with its strength.
///
/// # Safety
/// As for [`nbody`].
#[inline(always)]
unsafe fn attract(
    bodies: &[Body],
    neighbours: &[u32],
    pulls: *mut [f32; 2],
    body: impl Fn(usize) -> Body,
    check: impl Fn(u32, u32, f32),
) {
    let i = thread::index_1d();
    let Some(&[x, y, _]) = bodies.get(i as usize) else {
        return;
    };
    let mut pull = [0.0; 2];
    for &j in neighbours {
        let [other_x, other_y, mass] = body(j as usize);
        let (dx, dy) = (other_x - x, other_y - y);
        let f = mass / (dx * dx + dy * dy + SOFTENING);
        check(i, j, f);
        pull = [pull[0] + f * dx, pull[1] + f * dy];
    }
    // SAFETY: the caller's promise, and no other thread has this index.
    unsafe { pulls.add(i as usize).write(pull) };
}

macro_rules! nbody_kernels {
    ($($(#[$doc:meta])* $name:ident: $check:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// `neighbours` holds indices of `bodies`, and `pulls` has an element for each body.
        #[kernel]
        pub unsafe fn $name(bodies: &[Body], neighbours: &[u32], pulls: *mut [f32; 2]) {
            let check = $check;
            // SAFETY: the caller's promise.
            unsafe { attract(bodies, neighbours, pulls, |j| *bodies.get_unchecked(j), check) }
        }
    )*};
}

nbody_kernels! {
    /// With no check.
    nbody: |_, _, _| ();
    /// Warns of a pull that is not finite.
    nbody_guard: |i: u32, j: u32, f: f32| if !f.is_finite() { gwarn!("{j} pulls {i} by {f}") };
    /// Asserts that each pull is finite.
    nbody_assert: |_, _, f: f32| gassert!(f.is_finite());
}

/// Checks each neighbour's index.
///
/// # Safety
/// `pulls` has an element for each body.
#[kernel]
pub unsafe fn nbody_index(bodies: &[Body], neighbours: &[u32], pulls: *mut [f32; 2]) {
    let body = |j| gindex!(bodies, j);
    // SAFETY: the caller's promise, and every index is checked.
    unsafe { attract(bodies, neighbours, pulls, body, |_, _, _| ()) }
}
