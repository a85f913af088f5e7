//! Each way to declare shared memory. Every kernel needs blocks of 64.

use core::mem::MaybeUninit;

use gprint_device::compat as cuda_std;

use cuda_std::shared::dynamic_shared_mem;
use cuda_std::{address_space, kernel, shared_array, thread};

use crate::Checks;

#[address_space(shared)]
static mut OUTSIDE: [MaybeUninit<u32>; 64] = [MaybeUninit::uninit(); 64];

/// The thread's place in its block, its mirror image's, and a number that is its block's own.
#[inline(always)]
fn places() -> (usize, usize, u32) {
    let t = thread::thread_idx_x() as usize;
    (t, 63 - t, thread::block_idx_x() * 1000)
}

/// Statics inside and outside the kernel, used in each way that a place can be.
#[kernel]
pub unsafe fn shared_statics(counts: *mut u32) {
    #[address_space(shared)]
    static mut TILE: [[MaybeUninit<u32>; 8]; 8] = [[MaybeUninit::uninit(); 8]; 8];
    #[address_space(shared)]
    static mut BY_POINTER: MaybeUninit<[u64; 64]> = MaybeUninit::uninit();
    #[address_space(shared)]
    static mut SINGLE: MaybeUninit<u32> = MaybeUninit::uninit();

    let (t, mirror, base) = places();
    let by_pointer = (&raw mut BY_POINTER).cast::<u64>();
    // SAFETY: each thread writes its own elements, and reads after the barrier.
    unsafe {
        TILE[t / 8][t % 8].write(base + t as u32);
        OUTSIDE[t].write(base + 100 + t as u32);
        *by_pointer.add(t) = u64::from(base) + 200 + t as u64;
        if t == 5 {
            SINGLE = MaybeUninit::new(base + 300);
        }
        thread::sync_threads();
        let (checks, n) = (Checks::new(counts), base + mirror as u32);
        check!(checks, TILE[mirror / 8][mirror % 8].assume_init(), n);
        check!(checks, OUTSIDE[mirror].assume_init(), n + 100);
        check!(
            checks,
            *core::ptr::addr_of!(BY_POINTER).cast::<u64>().add(mirror),
            n + 200
        );
        check!(checks, SINGLE.assume_init(), base + 300);
    }
}

/// Needs 512 bytes of dynamic shared memory, which a static array must not overlap.
#[kernel]
pub unsafe fn shared_dynamic(counts: *mut u32) {
    let (t, mirror, base) = places();
    let (dynamic, fixed) = (dynamic_shared_mem::<u64>(), shared_array![u8; 65]);
    // SAFETY: each thread writes its own elements, and reads after the barrier.
    unsafe {
        *dynamic.add(t) = u64::from(base) + t as u64;
        *fixed.add(t) = t as u8;
        thread::sync_threads();
        let checks = Checks::new(counts);
        check!(checks, dynamic as usize % 16, 0);
        check!(
            checks,
            *dynamic_shared_mem::<u32>().add(2 * mirror),
            base + mirror as u32
        );
        check!(checks, *fixed.add(mirror), mirror);
    }
}

/// One declaration at two types of one size. Under rust-cuda it would be a generic static.
#[cfg(not(all(target_os = "cuda", feature = "cuda_std")))]
#[kernel]
pub unsafe fn shared_generic(counts: *mut u32) {
    fn tile<T>() -> *mut T {
        shared_array![T; 64]
    }
    let (t, mirror, _) = places();
    // SAFETY: each thread writes its own elements, and reads after the barrier.
    unsafe {
        *tile::<f32>().add(t) = t as f32;
        *tile::<u32>().add(t) = 100 + t as u32;
        thread::sync_threads();
        let checks = Checks::new(counts);
        check!(checks, *tile::<f32>().add(mirror), mirror);
        check!(checks, *tile::<u32>().add(mirror), 100 + mirror);
    }
}
