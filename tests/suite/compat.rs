//! Holds every function of `compat` to the same results on the emulator and on a GPU. The kernels are
//! in kernels/compat.

mod floats;

// `kernel!` looks for kernels under this name.
use compat_kernels as suite_kernels;
use compat_kernels::threads::INDEX_WORDS;
use gprint::emulator::Schedule;
use gprint::sink::Capture;
use gprint::{Builder, Order};

use crate::harness::*;

/// A launch's grid, block, and bytes of dynamic shared memory.
#[derive(Clone, Copy)]
struct Shape(Extent, Extent, u32);

fn shape(grid: impl Into<Extent>, block: impl Into<Extent>) -> Shape {
    Shape(grid.into(), block.into(), 0)
}

#[cfg(feature = "gpu")]
const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/compat.ptx"));

/// The harness's `shared`. The driver takes most of a deadline to compile these kernels, so it does
/// that first, into its cache.
fn shared(test: impl FnOnce() + Send + 'static) {
    #[cfg(feature = "gpu")]
    let prepare = || {
        gpu::enter_context();
        drop(cust::module::Module::from_ptx(PTX, &[]));
    };
    #[cfg(feature = "gpu")]
    gpu::shared_after(prepare, test);
    #[cfg(not(feature = "gpu"))]
    crate::harness::shared(test);
}

#[cfg(not(feature = "gpu"))]
fn launch(builder: Builder, Shape(grid, block, bytes): Shape, kernel: &Kernel) {
    let logger = builder.build().unwrap();
    // SAFETY: each test gives its kernel the memory and the launch that it asks for.
    unsafe { logger.emulate_shared(grid.0, block.0, bytes, &kernel.on_cpu) }.unwrap();
}

#[cfg(feature = "gpu")]
fn launch(builder: Builder, Shape(grid, block, bytes): Shape, kernel: &Kernel) {
    let logger = builder.build().unwrap();
    let (module, stream) = (logger.load_ptx(PTX, &[]).unwrap(), gpu::new_stream());
    let function = module.get_function(kernel.name).expect(kernel.name);
    let pointer = |word: &u64| std::ptr::from_ref(word).cast_mut().cast();
    let parameters: Vec<_> = kernel.parameters.iter().map(pointer).collect();
    // SAFETY: `kernel!` has checked the arguments against the kernel's signature.
    unsafe { stream.launch(&function, grid.0, block.0, bytes, &parameters) }.expect(kernel.name);
    logger.sync(&stream).unwrap();
}

/// A builder for each order to try. A GPU has its own.
fn in_each_order() -> impl Iterator<Item = Builder> {
    let schedules = [Schedule::Forward, Schedule::Reverse, Schedule::Seed(5)];
    let tried = schedules.into_iter().take(if GPU { 1 } else { 3 });
    tried.map(|schedule| builder().schedule(schedule))
}

/// Runs a kernel that checks itself, and fails with all that it found wrong, once each.
#[track_caller]
fn assert_checks(comparisons: u32, shape: Shape, kernel: impl Fn(*mut u32) -> Kernel) {
    for builder in in_each_order() {
        let counts = pinned_mut(&vec![0; (shape.0.count() * shape.1.count()) as usize]);
        let out = Capture::new();
        let builder = builder.order(Order::Thread).sink(out.clone());
        launch(builder, shape, &kernel(counts.as_mut_ptr()));
        let mut seen = std::collections::HashSet::new();
        let mismatches: Vec<_> = (out.records().iter())
            .filter(|record| seen.insert(record.values()[0].as_str().map(str::to_owned)))
            .map(|record| format!("{}: {record}", record.origin()))
            .collect();
        assert!(mismatches.is_empty(), "{}", list(&mismatches));
        assert_eq!(counts.iter().sum::<u32>(), comparisons);
    }
}

#[test]
fn indices_in_three_dimensions() {
    shared(|| {
        let (grid, size) = ([2, 3, 2], [5, 4, 3]);
        let point = |n: u32, dim: [u32; 3]| [n % dim[0], n / dim[0] % dim[1], n / dim[0] / dim[1]];
        let words = |n: u32| {
            let (block, thread) = (point(n / 60, grid), point(n % 60, size));
            let [x, y, z] = [0, 1, 2].map(|axis| block[axis] * size[axis] + thread[axis]);
            let rest = [[x, x, y], [x, y, z], [(n == 0).into(), 32, n % 60 % 32]];
            let pairs = [thread, thread, block, block, size, size, grid, grid];
            [pairs.concat(), rest.concat()].concat()
        };
        let out = pinned_mut(&[[0; INDEX_WORDS]; 720]);
        let kernel = kernel!(threads::indices(out.as_mut_ptr()));
        launch(builder(), shape((2, 3, 2), (5, 4, 3)), &kernel);
        let got: Vec<_> = out.iter().map(|words| words.to_vec()).collect();
        assert_items(&got, &(0..720).map(words).collect::<Vec<_>>());
    });
}

#[test]
fn barriers_that_count() {
    shared(|| {
        assert_checks(140 * 6, shape(2, 70), |n| {
            kernel!(threads::counting_barriers(n))
        })
    });
}

#[test]
fn threads_that_return_before_a_barrier() {
    shared(|| assert_checks(2 * 40, shape(2, 100), |n| kernel!(threads::early_return(n))));
}

#[test]
fn shuffles_of_every_width() {
    shared(|| {
        assert_checks(32 * 6 * 32 * 8, shape(1, 32), |n| {
            kernel!(warps::shuffles(n))
        })
    });
}

#[test]
fn shuffles_of_every_type() {
    shared(|| assert_checks(64 * 14, shape(1, 64), |n| kernel!(warps::shuffled_types(n))));
}

#[test]
fn votes_matches_and_reductions() {
    shared(|| {
        for mask in [u32::MAX, 0x8421_F00D, 1 << 7] {
            println!("mask {mask:#x}");
            assert_checks(50 * 36, shape(1, 50), |n| {
                kernel!(warps::collectives(n, mask))
            });
        }
    });
}

#[test]
fn a_mask_may_name_lanes_that_have_returned() {
    shared(|| assert_checks(20 * 7, shape(1, 32), |n| kernel!(warps::exited_lanes(n))));
}

#[test]
fn shared_statics() {
    shared(|| {
        assert_checks(5 * 64 * 4, shape(5, 64), |n| {
            kernel!(shared::shared_statics(n))
        })
    });
}

#[test]
fn dynamic_shared_memory() {
    let shape = Shape(5.into(), 64.into(), 512);
    shared(move || assert_checks(5 * 64 * 3, shape, |n| kernel!(shared::shared_dynamic(n))));
}

#[test]
#[cfg_attr(rust_cuda, ignore = "rust-cuda has no generic shared array")]
fn a_generic_function_has_a_shared_array_for_each_type() {
    shared(|| assert_checks(64 * 2, shape(1, 64), |n| kernel!(shared::shared_generic(n))));
}

#[test]
fn every_atomic_update() {
    // Each scope has 44 updates in 6 forms, and 7 swaps of 6 types. A test compares twice.
    let comparisons = 3 * (44 * 6 + 7 * 6) * 2;
    shared(move || {
        let word = pinned_mut(&[0u64]).as_mut_ptr();
        assert_checks(comparisons, shape(1, 1), |n| {
            kernel!(atomics::atomic_updates(n, word))
        });
    });
}

#[test]
fn every_atomic_load_store_and_float() {
    let comparisons = 2 * 3 * 8 * 2 + 6 * 13;
    shared(move || {
        let word = pinned_mut(&[0u64]).as_mut_ptr();
        assert_checks(comparisons, shape(1, 1), |n| {
            kernel!(atomics::atomic_accesses(n, word))
        });
    });
}

#[test]
fn a_sum_by_float_atomics() {
    shared(|| {
        for builder in in_each_order() {
            let total = pinned_mut(&[0.0]);
            launch(
                builder,
                shape(9, 100),
                &kernel!(atomics::atomic_sum(total.as_mut_ptr())),
            );
            assert_eq!(total[0], 9.0 * 4950.0);
        }
    });
}

#[test]
fn threads_spin_on_later_lanes_warps_and_blocks() {
    shared(|| {
        for builder in in_each_order() {
            let state = pinned_mut(&[0, 0]);
            launch(
                builder,
                shape(3, 40),
                &kernel!(atomics::take_turns(state.as_mut_ptr())),
            );
            let hash = (0..120)
                .rev()
                .fold(0u32, |hash, i| hash.wrapping_mul(31) ^ i);
            assert_eq!(state, [120, hash]);
        }
    });
}

#[test]
fn threads_share_a_spin_lock() {
    shared(|| {
        for builder in in_each_order() {
            let state = pinned_mut(&[0, 0]);
            launch(
                builder,
                shape(2, 40),
                &kernel!(atomics::spin_lock(state.as_mut_ptr())),
            );
            assert_eq!(state, [0, 80]);
        }
    });
}
