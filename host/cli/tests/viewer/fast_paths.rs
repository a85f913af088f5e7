//! Neither the fast paths nor the number of threads changes a result, on sound, damaged or cut dumps.

use std::fs::{self, File};

use gprint_device::compat::thread;
use gprint_device::{Complex, gprint, gprintln, gwarn};
use parquet::file::reader::SerializedFileReader;

use crate::{Desk, launch};

/// Run 1 differs a little from run 0 in some values, and run 2 only in how its warps diverge.
fn kernel(run: u32, step: u32) {
    let y = thread::thread_idx_y();
    let i = thread::block_idx_x() * 96 + y * 48 + thread::thread_idx_x();
    let mut random = fastrand::Rng::with_seed((i + 1000 * step).into());
    let odd = [f32::NAN, f32::INFINITY, -0.0, 0.0, 1e-40, -3e38];
    let x = odd
        .get(random.usize(..300))
        .map_or(random.f32() - 0.5, |x| *x);
    let x = if run == 1 && i % 50 == 7 {
        x * 1.00001
    } else {
        x
    };
    let log = || gprintln!("i={i} x={x}");
    (run != 2 || i.is_multiple_of(2)).then(log);
    thread::sync_threads();
    (run == 2 && i % 2 == 1).then(log);
    if i.is_multiple_of(7) {
        let (small, wide, flag) = (random.i8(..), random.u64(..), random.bool());
        let z = Complex {
            re: f64::from(x),
            im: -1.0,
        };
        gwarn!("{small} {wide} {flag} {z:?} {:p}", &flag);
        gprintln!("{:?} {:?}", [small, 3, small], flag.then_some(step));
    }
    if i % 200 == 5 {
        gprint!("begun ");
    }
    if i.is_multiple_of(2) {
        // These make the dump long enough for several stretches, and are quick to decode.
        gprintln!("{:.4}", &"long".repeat(500)[..]);
    }
}

/// All that a command gives.
fn result(desk: &Desk, arguments: &str, threads: &str) -> (Option<i32>, [String; 2], Vec<String>) {
    let mut command = desk.command(arguments);
    let output = command.env("GPRINT_THREADS", threads).output().unwrap();
    let mut rows = Vec::new();
    if arguments.contains("parquet") {
        let reader = SerializedFileReader::new(File::open(desk.path("t.parquet")).unwrap());
        rows.extend((reader.unwrap().into_iter()).map(|row| format!("{:?}", row.unwrap())));
    }
    let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code(), texts, rows)
}

#[test]
fn every_way_of_reading_gives_the_same() {
    let desk = Desk::new();
    for (run, name) in (0..).zip(["a", "values", "diverged"]) {
        let logger = desk.builder(name).build().unwrap();
        (0..2).for_each(|step| launch(&logger, 8, (48, 2), || kernel(run, step)));
    }
    let mut dump = fs::read(desk.path("a")).unwrap();
    let middle = dump.len() / 2;
    fs::write(desk.path("cut"), &dump[..middle]).unwrap();
    dump[middle] ^= 1;
    fs::write(desk.path("damaged"), dump).unwrap();
    for (arguments, code) in [
        ("show a cut damaged", 0),
        ("show a --where x>0.25||flag --lane 3..", 0),
        ("show a --prefix --order thread --warp 1", 0),
        ("stats a cut damaged --json", 0),
        (
            "stats a --json --by-launch --order thread --where lane%3==0",
            0,
        ),
        ("export a damaged --force -o t.parquet", 0),
        ("export cut -f csv --block 1", 0),
        ("diff a values", 1),
        ("diff a values --rel 1e-4", 0),
        ("diff a diverged --strict-order", 0),
        ("diff diverged values", 1),
        ("diff a cut", 2),
        ("diff damaged damaged", 2),
    ] {
        let general = result(&desk, &format!("{arguments} --record-by-record"), "1");
        assert_eq!(general.0, Some(code), "{arguments}: {:?}", general.1[1]);
        for threads in ["1", "5"] {
            let is_same = result(&desk, arguments, threads) == general;
            assert!(is_same, "{arguments}, on {threads} threads");
        }
    }
}
