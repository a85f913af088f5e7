//! Made-up pairs of runs: `diff` exits with 0 only if they print the same, and does if they are the same.
//!
//! The kernels vary in nothing that the manual says `diff` ignores, so any difference in the text
//! counts.

use gprint_device::compat::thread;
use gprint_device::{
    Complex, Format, View, gassert, gassert_eq, gdisp, gerror, gfprintf, gprint, gprintln, gwarn,
};

use crate::Desk;

const SEEDS: u64 = 150;
const THREADS: u32 = 3;

/// One call: which macro, the type of its value, a number in that value, and a mask of who makes it.
type Call = [u8; 4];
const CHOICES: Call = [9, 12, 3, 1 << THREADS];

#[derive(Format)]
enum Shape {
    Dot,
    Disc { radius: u8 },
    Line(u8),
}

fn log<T: Format>(which: u8, n: u8, value: T) {
    match which {
        0 => gprintln!("read {value:?}"),
        1 => gprintln!("write {value:?}"),
        2 => gwarn!("read {value:?}"),
        3 => gerror!("read {value:?}"),
        4 => gprint!("read {value:?}"),
        5 => gfprintf!("%d\n", [n, 1]),
        6 => gdisp!(View::row_major(
            &[1u8, 2][..],
            [[1, 2], [2, 1], [1, 1]][usize::from(n)]
        )),
        7 => gassert!(n == 0, "it is {value:?}"),
        _ if n == 0 => panic!("thread {}", thread::index_1d()),
        _ => gassert_eq!(n, 3),
    }
}

fn make([which, kind, n, _]: Call) {
    match kind {
        0 => log(which, n, n),
        1 => log(which, n, n > 0),
        2 => log(which, n, [0.0, -0.0, f32::NAN][usize::from(n)]),
        3 => log(which, n, ..n),
        4 => log(which, n, n..),
        5 => log(which, n, ..=n),
        6 => log(which, n, (n,)),
        7 => log(which, n, (1u8, n)),
        8 => log(which, n, Complex { re: 1u8, im: n }),
        9 => log(which, n, &[1u8, 1][..n.into()]),
        10 => log(which, n, ["Dot", "", "1"][usize::from(n)]),
        _ => {
            let shapes = [Shape::Dot, Shape::Disc { radius: 1 }, Shape::Line(1)];
            log(which, n, &shapes[usize::from(n)]);
        }
    }
}

/// Runs the launches, and returns what `show` prints of their records and faults.
fn run(desk: &Desk, name: &str, launches: &[Vec<Call>]) -> (String, Vec<String>) {
    let logger = desk.builder(name).build().unwrap();
    for calls in launches {
        let kernel = || {
            let mine = calls
                .iter()
                .filter(|call| call[3] >> thread::index_1d() & 1 == 1);
            mine.copied().for_each(make);
        };
        // SAFETY: the kernel only reads. Its faults are in the dump.
        let _ = unsafe { logger.emulate(1, THREADS, kernel) };
    }
    drop(logger);
    let shown = desk.run(&format!("show --order thread {name}"));
    // A fault lists the last lines in their order of arrival, which `diff` ignores.
    let prefix = format!("gprint: {name}: ");
    let reports = shown.stderr.split(&prefix);
    let reports = reports.map(|report| report.split("The last lines").next().unwrap().to_owned());
    (shown.stdout, reports.collect())
}

/// One or two launches of a few calls, and the same with one small edit.
fn pair(seed: u64) -> [Vec<Vec<Call>>; 2] {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut launches = vec![Vec::new(); random.usize(1..3)];
    for calls in &mut launches {
        calls.resize_with(random.usize(1..4), || {
            CHOICES.map(|count| random.u8(..count))
        });
    }
    let mut edited = launches.clone();
    let calls = &mut edited[random.usize(..launches.len())];
    let (at, len) = (random.usize(..calls.len()), calls.len());
    match random.usize(..6) {
        part @ ..4 => calls[at][part] = random.u8(..CHOICES[part]),
        4 => calls.swap(at, (at + 1) % len),
        _ => _ = calls.remove(at),
    }
    [launches, edited]
}

#[test]
fn runs_that_print_differently_are_never_the_same() {
    let (mut wrong, mut differing) = (Vec::new(), 0);
    for seed in 0..SEEDS {
        let (desk, [a, b]) = (Desk::new(), pair(seed));
        let shown = [run(&desk, "a", &a), run(&desk, "b", &b)];
        let expected = match (shown[0] != shown[1], a == b) {
            (true, _) => 1,
            (_, true) => 0,
            // Different calls may print alike, as `gprint!` pieces can.
            _ => continue,
        };
        differing += u64::from(expected == 1);
        let code = desk.run("diff a b --strict-order").code;
        // A fault may have kept other threads from logging what differs.
        let may_be_cut = expected == 1 && shown.iter().all(|shown| shown.1.len() > 1);
        if code != expected && !(code == 2 && may_be_cut) {
            wrong.push(format!("seed {seed} exits with {code}: {shown:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(differing > SEEDS / 2, "only {differing} pairs differ");
}
