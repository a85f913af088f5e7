//! Every atomic function once, and some under contention.

use core::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

use gprint_device::compat as cuda_std;
use pastey::paste;

use cuda_std::atomic::intrinsics::*;
use cuda_std::atomic::mid::*;
use cuda_std::atomic::*;
use cuda_std::{kernel, shared_array, thread};

use crate::Checks;

/// A value as the low bits of a word.
trait Bits: Copy {
    fn bits(self) -> u64;
}

macro_rules! bits {
    ($($type:ident as $bits:ident),*) => {$(
        impl Bits for $type {
            #[inline(always)]
            fn bits(self) -> u64 {
                $bits::from_ne_bytes(self.to_ne_bytes()).into()
            }
        }
    )*};
}

bits!(u32 as u32, i32 as u32, f32 as u32);
bits!(u64 as u64, i64 as u64, f64 as u64);

/// A word of global memory that one thread has to itself.
struct Cell(Checks, *mut u64);

impl Cell {
    /// `operation` must give `old`, and leave `new`.
    #[inline(always)]
    fn test<T: Bits>(&self, name: &str, old: T, new: u64, operation: impl FnOnce(*mut T) -> T) {
        // SAFETY: see the type.
        unsafe { self.1.write_volatile(old.bits()) };
        let given = operation(self.1.cast());
        self.verify(name, given.bits(), old.bits(), new);
    }

    #[inline(never)]
    fn verify(&self, name: &str, given: u64, old: u64, new: u64) {
        self.0.compare(name, given, old);
        // SAFETY: see the type.
        self.0.compare(name, unsafe { self.1.read_volatile() }, new);
    }
}

/// Tests one function, under its own name.
macro_rules! test {
    ($cell:ident, $old:expr => $new:expr, $function:ident($($argument:expr),*)) => {
        // SAFETY: the cell is this thread's own.
        $cell.test(stringify!($function), $old, $new, |word| unsafe { $function(word, $($argument),*) })
    };
}

/// An update in every scope and ordering.
macro_rules! update {
    ($cell:ident, $type:ident, $name:ident $old:expr, $operand:expr => $new:expr) => {
        update!($cell, $type, $name $old, $operand => $new; block device system)
    };
    ($cell:ident, $type:ident, $name:ident $old:expr, $operand:expr => $new:expr; $($scope:ident)*) => {paste! {$(
        test!($cell, $old => $new, [<atomic_fetch_ $name _ $type _ $scope>](SeqCst, $operand));
        test!($cell, $old => $new, [<atomic_fetch_ $name _relaxed_ $type _ $scope>]($operand));
        test!($cell, $old => $new, [<atomic_fetch_ $name _volatile_ $type _ $scope>]($operand));
        test!($cell, $old => $new, [<atomic_fetch_ $name _acquire_ $type _ $scope>]($operand));
        test!($cell, $old => $new, [<atomic_fetch_ $name _release_ $type _ $scope>]($operand));
        test!($cell, $old => $new, [<atomic_fetch_ $name _acqrel_ $type _ $scope>]($operand));
    )*}};
}

/// Swaps that succeed and that fail.
macro_rules! swaps {
    ($cell:ident, $type:ident, $a:ident, $b:ident; $($scope:ident)*) => {paste! {$(
        test!($cell, $a => $b.bits(), [<atomic_compare_and_swap_ $type _ $scope>]($a, $b, SeqCst));
        test!($cell, $a => $a.bits(), [<atomic_compare_and_swap_ $type _ $scope>]($b, $b, Relaxed));
        test!($cell, $a => $b.bits(), [<atomic_fetch_cas_relaxed_ $type _ $scope>]($a, $b));
        test!($cell, $a => $b.bits(), [<atomic_fetch_cas_volatile_ $type _ $scope>]($a, $b));
        test!($cell, $a => $b.bits(), [<atomic_fetch_cas_acquire_ $type _ $scope>]($a, $b));
        test!($cell, $a => $b.bits(), [<atomic_fetch_cas_release_ $type _ $scope>]($a, $b));
        test!($cell, $a => $b.bits(), [<atomic_fetch_cas_acqrel_ $type _ $scope>]($a, $b));
    )*}};
}

/// The values' top bits differ, which tells a signed comparison from an unsigned one.
macro_rules! types {
    ($($type:ident: $a:expr, $b:expr $(, $extreme:ident)*;)*) => {paste! {
        $(
            #[inline(never)]
            fn [<updates_of_ $type>](cell: &Cell) {
                let (a, b): ($type, $type) = ($a, $b);
                update!(cell, $type, and a, b => a.bits() & b.bits());
                update!(cell, $type, or a, b => a.bits() | b.bits());
                update!(cell, $type, xor a, b => a.bits() ^ b.bits());
                update!(cell, $type, exch a, b => b.bits());
                update!(cell, $type, add a, b => (a + b).bits());
                update!(cell, $type, sub a, b => (a - b).bits());
                $(update!(cell, $type, $extreme a, b => a.$extreme(b).bits());)*
                swaps!(cell, $type, a, b; block device system);
            }
        )*

        /// Needs one thread.
        #[kernel]
        pub unsafe fn atomic_updates(counts: *mut u32, word: *mut u64) {
            // SAFETY: the caller's promise.
            let cell = Cell(unsafe { Checks::new(counts) }, word);
            $([<updates_of_ $type>](&cell);)*
        }
    }};
}

types! {
    u32: 0x9000_0006, 0x1000_0003, min, max;
    u64: 0x9000_0000_0000_0006, 0x1000_0000_FFFF_FFFD, min, max;
    i32: -6, 3, min, max;
    i64: -6 << 33, 3, min, max;
    f32: -1.5, 0.3;
    f64: -1.5, 0.3;
}

/// Loads, stores, fences and the float types. Needs one thread.
#[kernel]
pub unsafe fn atomic_accesses(counts: *mut u32, word: *mut u64) {
    // SAFETY: the caller's promise.
    let cell = Cell(unsafe { Checks::new(counts) }, word);
    macro_rules! store {
        ($a:ident, $b:ident, $function:ident($($order:expr)?)) => {
            cell.test(stringify!($function), $a, $b.bits(), |word| {
                // SAFETY: the cell is this thread's own.
                unsafe { $function(word, $($order,)? $b) };
                $a
            })
        };
    }
    macro_rules! accesses {
        ($bits:literal, $a:expr, $b:expr; $($scope:ident)*) => {paste! {$(
            let (a, b) = ($a, $b);
            test!(cell, a => a.bits(), [<atomic_load_ $bits _ $scope>](SeqCst));
            test!(cell, a => a.bits(), [<atomic_load_relaxed_ $bits _ $scope>]());
            test!(cell, a => a.bits(), [<atomic_load_volatile_ $bits _ $scope>]());
            test!(cell, a => a.bits(), [<atomic_load_acquire_ $bits _ $scope>]());
            store!(a, b, [<atomic_store_ $bits _ $scope>](SeqCst));
            store!(a, b, [<atomic_store_relaxed_ $bits _ $scope>]());
            store!(a, b, [<atomic_store_volatile_ $bits _ $scope>]());
            store!(a, b, [<atomic_store_release_ $bits _ $scope>]());
            // SAFETY: fences touch no memory.
            unsafe { ([<membar_ $scope>](), [<fence_sc_ $scope>](), [<fence_acqrel_ $scope>]()) };
            [Relaxed, Acquire, Release, AcqRel, SeqCst].into_iter().for_each([<$scope _thread_fence>]);
        )*}};
    }
    accesses!(32, 0x9000_0006u32, 3u32; block device system);
    accesses!(64, 6u64 << 40, 3u64 << 50; block device system);

    macro_rules! floats {
        ($($name:ident $float:ident),*) => {$({
            let (a, b): ($float, $float) = (-1.5, 0.3);
            let test = |what, new: u64, operation: &dyn Fn(&$name, Ordering) -> $float| {
                // SAFETY: the type is its float, and the cell is this thread's own.
                cell.test(what, a, new, |word: *mut $float| operation(unsafe { &*word.cast() }, Relaxed));
            };
            #[allow(unused_unsafe, reason = "only a block's atomics are unsafe")]
            // SAFETY: one thread uses it.
            unsafe {
                test(stringify!($name add), (a + b).bits(), &|x, order| x.fetch_add(b, order));
                test(stringify!($name sub), (a - b).bits(), &|x, order| x.fetch_sub(b, order));
                test(stringify!($name and), a.bits() & b.bits(), &|x, order| x.fetch_and(b, order));
                test(stringify!($name or), a.bits() | b.bits(), &|x, order| x.fetch_or(b, order));
                test(stringify!($name xor), a.bits() ^ b.bits(), &|x, order| x.fetch_xor(b, order));
                test(stringify!($name load and store), b.bits(), &|x, order| (x.load(order), x.store(b, order)).0);
            }
            check!(cell.0, $name::new(b).into_inner().bits(), b.bits());
        })*};
    }
    floats!(AtomicF32 f32, BlockAtomicF32 f32, SystemAtomicF32 f32);
    floats!(AtomicF64 f64, BlockAtomicF64 f64, SystemAtomicF64 f64);
}

/// Each block sums its threads' indices in shared memory, and adds that to `total`.
#[kernel]
pub unsafe fn atomic_sum(total: *mut f64) {
    let t = thread::thread_idx_x();
    // SAFETY: both are live, and only touched atomically.
    unsafe {
        let partial = &*shared_array![BlockAtomicF32; 1];
        if t == 0 {
            partial.store(0.0, Relaxed);
        }
        thread::sync_threads();
        partial.fetch_add(t as f32, Relaxed);
        thread::sync_threads();
        if t == 0 {
            (*total.cast::<AtomicF64>()).fetch_add(partial.load(Relaxed).into(), Relaxed);
        }
    }
}

/// Bounds a spin, so that a fault in it fails a test and hangs no GPU.
const MAX_TURNS: u32 = 1 << 22;

/// The threads take turns from the last to the first, in a block and across the grid. In its turn
/// each hashes its index into `state[1]`, with plain accesses. `state[0]` counts the turns.
#[kernel]
pub unsafe fn take_turns(state: *mut u32) {
    let threads = thread::grid_dim_x() * thread::block_dim_x();
    let turn = threads - 1 - thread::index_1d();
    // SAFETY: the fences and the counter give each thread `state[1]` to itself.
    unsafe {
        for _ in 0..MAX_TURNS {
            if atomic_load_relaxed_32_device(state) == turn {
                thread::device_fence();
                let hash = state.add(1);
                hash.write_volatile(hash.read_volatile().wrapping_mul(31) ^ thread::index_1d());
                thread::grid_fence();
                thread::system_fence();
                return atomic_store_relaxed_32_device(state, turn + 1);
            }
            thread::nanosleep(20);
        }
    }
}

/// Each thread adds 1 to `state[1]` while it holds the lock in `state[0]`.
#[kernel]
pub unsafe fn spin_lock(state: *mut u32) {
    // SAFETY: the lock gives each thread `state[1]` to itself.
    unsafe {
        for _ in 0..MAX_TURNS {
            if atomic_compare_and_swap_u32_device(state, 0, 1, Acquire) == 0 {
                let count = state.add(1).read_volatile();
                thread::nanosleep(20);
                state.add(1).write_volatile(count + 1);
                return atomic_store_32_device(state, Release, 0);
            }
        }
    }
}
