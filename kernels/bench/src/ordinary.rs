//! Eight ordinary kernels. Each is here with no call, and as `NAME_debug` with three `gdebug!`.
//!
//! They take `(x, y, n)`, where `x` and `y` are apart and have `n` elements, which is [`LEN`].

// On the emulator the float methods are std's, and the import would be unused.
#[cfg(target_os = "cuda")]
use gprint_device::compat::GpuFloat;
use gprint_device::compat::{kernel, shared_array, thread, warp};
use gprint_device::gdebug;

/// The elements of `x`, and of `y`.
pub const LEN: u32 = 1 << 26;

/// How a kernel is launched.
pub struct Launch {
    /// The name of the twin with no call.
    pub kernel: &'static str,
    /// The blocks of the grid.
    pub blocks: u32,
    /// The threads of a block.
    pub threads: u32,
    /// It writes no element of `y` from this one on.
    pub outputs: u32,
}

const fn launch(kernel: &'static str, blocks: u32, threads: u32, outputs: u32) -> Launch {
    Launch {
        kernel,
        blocks,
        threads,
        outputs,
    }
}

/// The one launch that each kernel is made for.
pub const LAUNCHES: [Launch; 8] = [
    launch("gelu", LEN / 256, 256, LEN),
    launch("softmax", 8192, 256, LEN),
    launch("layernorm", 8192, 256, LEN),
    launch("stencil", 1024, 256, LEN),
    launch("reduce", 264, 1024, 264),
    launch("gemm", 256, 256, 1 << 22),
    launch("attention", 2048, 256, 1 << 23),
    launch("gather", 8192, 256, 1 << 21),
];

const WARP: usize = 32;

/// Combines the values of a whole warp, and gives every lane the result.
///
/// # Safety
/// All 32 lanes call it.
#[inline(always)]
unsafe fn across_warp(mut value: f32, combine: impl Fn(f32, f32) -> f32) -> f32 {
    for distance in [16, 8, 4, 2, 1] {
        // SAFETY: the caller's promise.
        let (theirs, _) = unsafe { warp::warp_shuffle_xor(u32::MAX, value, distance, 32) };
        value = combine(value, theirs);
    }
    value
}

/// # Safety
/// As for [`across_warp`].
#[inline(always)]
unsafe fn warp_sum(value: f32) -> f32 {
    // SAFETY: the caller's promise.
    unsafe { across_warp(value, |a, b| a + b) }
}

/// The warp's number in the launch, and the thread's lane.
#[inline(always)]
fn warp_and_lane() -> (u32, u32) {
    let i = thread::index_1d();
    (i / WARP as u32, i % WARP as u32)
}

/// A loop over `0..8`, written out. An array stays in registers only if its loops are unrolled, and
/// Rust has no `#pragma unroll`.
macro_rules! eight_times {
    (|$index:ident| $body:block) => {
        eight_times!($index $body 0 1 2 3 4 5 6 7)
    };
    ($index:ident $body:block $($value:literal)*) => {$({
        let $index: usize = $value;
        $body
    })*};
}

/// Defines the eight under these names, with `$log!` for their calls.
macro_rules! kernels {
    ($log:ident: $gelu:ident $softmax:ident $layernorm:ident $stencil:ident $reduce:ident $gemm:ident $attention:ident $gather:ident) => {
        /// A thread for each element.
        ///
        /// # Safety
        /// It has the module's arguments, and its launch in [`LAUNCHES`].
        #[kernel]
        pub unsafe fn $gelu(x: *const f32, y: *mut f32, n: u32) {
            let i = thread::index_1d();
            if i >= n {
                return;
            }
            // SAFETY: `i` is below `n`.
            let value = unsafe { *x.add(i as usize) };
            $log!("in {i} {value}");
            let gate = (0.797_884_6 * (value + 0.044_715 * value * value * value)).tanh();
            $log!("tanh {gate}");
            // SAFETY: the same, and no other thread has this index.
            unsafe { *y.add(i as usize) = 0.5 * value * (1.0 + gate) };
            $log!("out {i} {value} {gate}");
        }

        /// A warp for each row of 1,024, which it keeps in registers. One call has a string.
        ///
        /// # Safety
        /// As for [`gelu`].
        #[kernel]
        #[allow(unused_variables, reason = "only a call reads `n`")]
        pub unsafe fn $softmax(x: *const f32, y: *mut f32, n: u32) {
            const WIDTH: usize = 1024;
            let (row, lane) = warp_and_lane();
            let at = |i, j| row as usize * WIDTH + (4 * i + j) * WARP + lane as usize;
            let (mut values, mut greatest, mut sum) = ([[0.0; 4]; 8], f32::NEG_INFINITY, 0.0);
            eight_times!(|i| {
                for (j, value) in values[i].iter_mut().enumerate() {
                    // SAFETY: the launch has a warp for each row of `x`.
                    *value = unsafe { *x.add(at(i, j)) };
                    greatest = greatest.max(*value);
                }
            });
            // SAFETY: every lane comes here.
            let greatest = unsafe { across_warp(greatest, f32::max) };
            $log!("row {row} max {greatest}");
            eight_times!(|i| {
                for value in &mut values[i] {
                    *value = (*value - greatest).exp();
                    sum += *value;
                }
            });
            // SAFETY: every lane comes here.
            let sum = unsafe { warp_sum(sum) };
            $log!("row {row} sum {sum} of {}", if n & 1 == 1 { "odd" } else { "even" });
            eight_times!(|i| {
                for (j, value) in values[i].iter().enumerate() {
                    // SAFETY: as for `x`, and each lane has its own elements of the row.
                    unsafe { *y.add(at(i, j)) = value / sum };
                }
            });
            $log!("row {row} done");
        }

        /// A warp for each of 2^16 rows, which it reads three times.
        ///
        /// # Safety
        /// As for [`gelu`].
        #[kernel]
        pub unsafe fn $layernorm(x: *const f32, y: *mut f32, n: u32) {
            let ((row, lane), width) = (warp_and_lane(), n >> 16);
            let columns = || (0..width / WARP as u32).map(|k| k * WARP as u32 + lane);
            let at = |k: u32| (row * width + k) as usize;
            // SAFETY: the launch has a warp for each row, and each `k` is below `width`.
            let input = |k| unsafe { *x.add(at(k)) };
            // SAFETY: every lane makes both calls of this.
            let mean_of = |sum| unsafe { warp_sum(sum) } / width as f32;
            let mean = mean_of(columns().map(input).sum());
            $log!("row {row} mean {mean}");
            let squares = columns().map(|k| (input(k) - mean) * (input(k) - mean));
            let scale = 1.0 / (mean_of(squares.sum()) + 1e-5).sqrt();
            $log!("row {row} scale {scale}");
            for k in columns() {
                let out = (input(k) - mean) * scale;
                $log!("y[{row}][{k}] {out}");
                // SAFETY: as for `input`, and each lane has its own columns.
                unsafe { *y.add(at(k)) = out };
            }
        }

        /// The mean of six neighbours. A thread for each column, which runs through planes of 512
        /// by 512.
        ///
        /// # Safety
        /// As for [`gelu`].
        #[kernel]
        pub unsafe fn $stencil(x: *const f32, y: *mut f32, n: u32) {
            const SIDE: usize = 512;
            const PLANE: usize = SIDE * SIDE;
            let (i, depth) = (thread::index_1d(), n / PLANE as u32);
            let column = i as usize;
            if !(SIDE..PLANE - SIDE).contains(&column) {
                return;
            }
            // SAFETY: the outer rows and planes are passed over, so every neighbour is in `x`.
            let input = |at: usize| unsafe { *x.add(at) };
            let (mut below, mut here) = (input(column), input(column + PLANE));
            $log!("column {i} starts at {here}");
            for z in 1..depth.saturating_sub(1) {
                let at = column + z as usize * PLANE;
                let above = input(at + PLANE);
                let beside = input(at - 1) + input(at + 1) + input(at - SIDE) + input(at + SIDE);
                let mean = (below + above + beside) / 6.0;
                $log!("{i} {z}: {here} to {mean}");
                // SAFETY: as for `input`, and no other thread has this column.
                unsafe { *y.add(at) = mean };
                (below, here) = (here, above);
            }
            $log!("column {i} ends at {here}");
        }

        /// A sum for each block of 1,024 threads, which stride over the input.
        ///
        /// # Safety
        /// As for [`gelu`].
        #[kernel]
        pub unsafe fn $reduce(x: *const f32, y: *mut f32, n: u32) {
            let of_warps = shared_array![f32; WARP];
            let (t, block) = (thread::thread_idx_x() as usize, thread::block_idx_x());
            let (mut i, mut sum) = (thread::index_1d(), 0.0f32);
            while i < n {
                // SAFETY: `i` is below `n`.
                sum += unsafe { *x.add(i as usize) };
                i += thread::grid_dim_x() * thread::block_dim_x();
            }
            $log!("own {sum}");
            // SAFETY: every lane comes here.
            let sum = unsafe { warp_sum(sum) };
            $log!("warp {sum}");
            if t.is_multiple_of(WARP) {
                // SAFETY: each of the block's 32 warps has its own element.
                unsafe { *of_warps.add(t / WARP) = sum };
            }
            thread::sync_threads();
            if t >= WARP {
                return;
            }
            // SAFETY: the whole first warp comes here, and the writes were before the barrier.
            let sum = unsafe { warp_sum(*of_warps.add(t)) };
            $log!("block {block} {sum}");
            if t == 0 {
                // SAFETY: each block has its own element.
                unsafe { *y.add(block as usize) = sum };
            }
        }

        /// The product of the first two matrices in `x`. A block of 256 threads makes a tile, and
        /// each thread a patch of that.
        ///
        /// # Safety
        /// As for [`gelu`].
        #[kernel]
        pub unsafe fn $gemm(x: *const f32, y: *mut f32, _n: u32) {
            const SIDE: u32 = 2048;
            const TILE: u32 = 128;
            const PATCH: u32 = 8;
            const STEP: u32 = 8;
            const THREADS: u32 = 256;
            let a = shared_array![f32; (STEP * TILE) as usize];
            let b = shared_array![f32; (STEP * TILE) as usize];
            let (t, block) = (thread::thread_idx_x(), thread::block_idx_x());
            let (top, left) = (block / (SIDE / TILE) * TILE, block % (SIDE / TILE) * TILE);
            let (row, column) = (t / (TILE / PATCH) * PATCH, t % (TILE / PATCH) * PATCH);
            let at = |row: u32, column: u32, width: u32| (row * width + column) as usize;
            let mut c = [[0.0f32; PATCH as usize]; PATCH as usize];
            $log!("tile {top} {left}");
            for start in (0..SIDE / STEP).map(|step| step * STEP) {
                for e in (0..STEP * TILE / THREADS).map(|round| round * THREADS + t) {
                    let of_a = at(top + e / STEP, start + e % STEP, SIDE);
                    let of_b = at(SIDE + start + e / TILE, left + e % TILE, SIDE);
                    // SAFETY: both are within their matrices. Each `e` is one thread's, and has
                    // its own element of `a` and of `b`.
                    unsafe {
                        *a.add(at(e % STEP, e / STEP, TILE)) = *x.add(of_a);
                        *b.add(e as usize) = *x.add(of_b);
                    }
                }
                thread::sync_threads();
                for k in 0..STEP {
                    let (of_a, of_b) = (at(k, row, TILE), at(k, column, TILE));
                    eight_times!(|i| {
                        for (j, sum) in c[i].iter_mut().enumerate() {
                            // SAFETY: the patch is within the tile, and barriers part these reads
                            // from the writes.
                            *sum = unsafe { (*a.add(of_a + i)).mul_add(*b.add(of_b + j), *sum) };
                        }
                    });
                }
                $log!("k {start} c {}", c[0][0]);
                thread::sync_threads();
            }
            $log!("corner {} {}", c[0][0], c[7][7]);
            eight_times!(|i| {
                let first = at(top + row + i as u32, left + column, SIDE);
                for (j, sum) in c[i].iter().enumerate() {
                    // SAFETY: the patch is within the product, and is this thread's.
                    unsafe { *y.add(first + j) = *sum };
                }
            });
        }

        /// A thread for each query, with a running softmax over 512 keys. Each key's value follows
        /// it.
        ///
        /// # Safety
        /// As for [`gelu`].
        #[kernel]
        pub unsafe fn $attention(x: *const f32, y: *mut f32, n: u32) {
            const HEAD: usize = 16;
            let (query, keys) = (thread::index_1d(), n >> 17);
            // SAFETY: `x` has more vectors than there are queries, or keys and values.
            let vector = |index: u32| unsafe { *x.cast::<[f32; HEAD]>().add(index as usize) };
            let (q, mut out) = (vector(query), [0.0f32; HEAD]);
            let (mut greatest, mut sum) = (f32::NEG_INFINITY, 0.0f32);
            $log!("query {query} {}", q[0]);
            for key in 0..keys {
                let mut score = 0.0f32;
                for (q, k) in q.iter().zip(&vector(2 * key)) {
                    score = q.mul_add(*k, score);
                }
                let next = greatest.max(score);
                let (kept, weight) = ((greatest - next).exp(), (score - next).exp());
                $log!("{query} {key} score {score} max {next}");
                (sum, greatest) = (sum.mul_add(kept, weight), next);
                for (out, value) in out.iter_mut().zip(&vector(2 * key + 1)) {
                    *out = out.mul_add(kept, weight * value);
                }
            }
            $log!("query {query} sum {sum}");
            for (d, out) in out.iter().enumerate() {
                // SAFETY: as for `x`, and no other thread has this query.
                unsafe { *y.add(query as usize * HEAD + d) = out / sum };
            }
        }

        /// Each thread makes 16 scattered loads, and each load gives the place of the next.
        ///
        /// # Safety
        /// As for [`gelu`].
        #[kernel]
        pub unsafe fn $gather(x: *const f32, y: *mut f32, n: u32) {
            const TABLE: u32 = 1 << 22;
            let (i, loads) = (thread::index_1d(), n >> 22);
            let (mut at, mut sum) = (i.wrapping_mul(2_654_435_761), 0.0f32);
            $log!("{i} starts");
            for _ in 0..loads {
                // SAFETY: `x` is longer than the table.
                let value = unsafe { *x.add((at % TABLE) as usize) };
                $log!("{i} reads {at}: {value}");
                sum += value;
                at = at.wrapping_mul(1_664_525).wrapping_add(value.to_bits());
            }
            $log!("{i} sum {sum}");
            // SAFETY: each thread has its own element.
            unsafe { *y.add(i as usize) = sum };
        }
    };
}

macro_rules! no_call {
    ($($call:tt)*) => {};
}

kernels! { no_call: gelu softmax layernorm stencil reduce gemm attention gather }
kernels! {
    gdebug: gelu_debug softmax_debug layernorm_debug stencil_debug reduce_debug gemm_debug
    attention_debug gather_debug
}
