//! The macros that inspect variables and memory.

use gprint_device::compat::{kernel, shared_array, thread};
use gprint_device::{Complex, View, gdbg, gdisp, gfprintf, gprintln, gsave};
use half::f16;

use crate::index;

/// Each thread shows its own 4×4 tile of a matrix with 4 rows.
#[kernel]
pub unsafe fn tiles(x: &[f32]) {
    let matrix = View::row_major(x, [4, x.len() / 4]);
    gdisp!(matrix.tile([0, 4 * index() as usize], [4, 4]));
}

/// `gdisp!` of each kind of argument.
#[kernel]
pub unsafe fn disp_kinds(x: &[f64]) {
    let one = index() as i32 + 1;
    gdisp!(one);
    gdisp!("text");
    gdisp!([[one, 2], [3, -40]]);
    gdisp!(long: View::col_major(x, [2, 2]));
    gdisp!([one == 1, false]);
    gdisp!([f16::from_bits(0x3E00), f16::NAN]);
    gdisp!(Complex {
        re: 1.5f32,
        im: -2.0
    });
    // SAFETY: `x` has four elements, and the view runs back from the last.
    gdisp!(unsafe { View::from_raw(x.as_ptr().add(3), [4], [-1]) });
}

/// Needs a block of 16. Shows a tile in shared memory after the barrier.
#[kernel]
pub unsafe fn shared_tile() {
    let (tile, t) = (shared_array![i32; 16], thread::thread_idx_x());
    // SAFETY: each thread writes its own element, and the barrier comes before the read.
    unsafe {
        tile.add(t as usize).write(index() as i32);
        thread::sync_threads();
        if t == 0 {
            gdisp!(View::from_raw(tile.cast_const(), [4, 4], [4, 1]));
        }
    }
}

/// MATLAB's rules, and a format from CUDA C.
#[kernel]
pub unsafe fn fprintf_kinds(x: &[f64]) {
    let one = index() as i32 + 1;
    gfprintf!("%d %d;\n", [[one, 2], [3, 4]]);
    gfprintf!("%6.2f|%-6.1f|\n", x);
    gfprintf!("%s=%d %d %c\n", "n", u64::MAX, 1.5f32, 'z');
    gfprintf!("%lld %zu %#x\n", -i64::from(one), 7usize, 255u32);
}

/// The line of the first call in [`dbg_kinds`].
pub const DBG_LINE: u32 = line!() + 5;

/// `gdbg!` of an expression, of two, of nothing, and of a long local array.
#[kernel]
pub unsafe fn dbg_kinds() {
    let doubled = gdbg!(index() + 2) * 2;
    let (a, b) = gdbg!(doubled, Some(1u8));
    gdbg!();
    gprintln!("{a} {b:?}");
    let mut local = [0i32; 4096];
    for (k, slot) in local.iter_mut().enumerate().take(15) {
        *slot = (k as u32 + index() + 1) as i32;
    }
    gdbg!(&local);
}

/// Each thread saves `x`, with this many rows.
#[kernel]
pub unsafe fn save(x: &[f32], rows: usize) {
    gsave!("x", View::row_major(x, [rows, x.len() / rows]));
}
