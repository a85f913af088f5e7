//! `launch!` on the emulator.

use gprint::Logger;
use gprint::sink::Capture;
use gprint_device::compat::shared::dynamic_shared_mem;
use gprint_device::compat::thread;
use gprint_device::{Format, gprintln};

mod kernels {
    use super::*;

    pub unsafe fn swap(start: u32) {
        let (cells, i) = (dynamic_shared_mem::<u32>(), thread::index_1d());
        // SAFETY: the launch has a cell for each of its two threads, and a barrier parts the accesses.
        unsafe {
            cells.add(i as usize).write(start + i);
            thread::sync_threads();
            gprintln!("{}", cells.add(1 - i as usize).read());
        }
    }

    pub unsafe fn size<T: Format>() {
        gprintln!("{}", size_of::<T>());
    }
}

#[test]
fn a_launch_has_a_name_and_shared_bytes_and_evaluates_its_arguments_once() {
    let out = Capture::new();
    let builder = Logger::builder().ignore_environment().sink(out.clone());
    let logger = builder.order(gprint::Order::Thread).build().unwrap();
    let mut starts = [10, 20].into_iter();
    // SAFETY: the kernels touch only their shared memory.
    unsafe {
        gprint::launch!(logger, kernels::swap<<<1, 2, 8>>>(starts.next().unwrap())).unwrap();
        gprint::launch!(logger, kernels::size::<u16><<<(1, 1), 1>>>()).unwrap();
        gprint::launch!(logger, kernels::swap<<<1, 2, 4 * 2>>>(starts.next().unwrap(),)).unwrap();
    }
    let records = out.records();
    let lines = records.iter().map(|r| format!("{} {r}", r.which_launch()));
    assert_eq!(
        Vec::from_iter(lines),
        [
            "swap#0 11",
            "swap#0 10",
            "size#0 2",
            "swap#1 21",
            "swap#1 20"
        ]
    );
}
