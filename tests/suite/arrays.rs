//! `gdisp!`, `gfprintf!`, `gdbg!` and `gsave!`.

use gprint::{Array, Layout};
use suite_kernels::arrays::DBG_LINE;
use suite_kernels::scramble;

use crate::harness::*;

const X: [f64; 4] = [0.5, 1.25, -3.0, 10.0];

#[test]
fn two_threads_show_two_intact_tiles() {
    shared(|| {
        let x = pinned(&(0..32).map(|n| n as f32).collect::<Vec<_>>());
        let row = |first: u32| {
            (first..first + 4)
                .map(|n| format!("{n:6}"))
                .collect::<String>()
                + "\n"
        };
        let expected = [0, 8, 16, 24, 4, 12, 20, 28].map(row).concat();
        assert_text(&capture(1, 2, &kernel!(arrays::tiles(x))).text(), &expected);
    });
}

#[test]
fn disp_takes_each_kind_of_argument() {
    shared(|| {
        let expected = concat!(
            "   1\n",
            "text\n",
            "     1     2\n",
            "     3   -40\n",
            "   0.500000000000000  -3.000000000000000\n",
            "   1.250000000000000  10.000000000000000\n",
            "   1   0\n",
            "    1.5000       NaN\n",
            "   1.5000 - 2.0000i\n",
            "   10.0000   -3.0000    1.2500    0.5000\n",
        );
        assert_text(
            &capture(1, 1, &kernel!(arrays::disp_kinds(pinned(&X)))).text(),
            expected,
        );
    });
}

#[test]
fn disp_shows_shared_memory_after_the_barrier() {
    shared(|| {
        let records = capture(2, 16, &kernel!(arrays::shared_tile())).records();
        assert_eq!(records.len(), 2);
        for (first, record) in [0, 16].into_iter().zip(records) {
            let tile = record.array().unwrap();
            assert_eq!(tile.shape(), [4, 4]);
            let expected: Vec<_> = (first..first + 16).map(f64::from).collect();
            assert_eq!(
                tile.iter_f64(Layout::RowMajor).collect::<Vec<_>>(),
                expected
            );
        }
    });
}

#[test]
fn fprintf_follows_matlab_and_c() {
    shared(|| {
        let expected = "1 3;\n2 4;\n  0.50|1.2   |\n -3.00|10.0  |\nn=18446744073709551615 1.500000e+00 z\n-1 7 0xff\n";
        assert_text(
            &capture(1, 1, &kernel!(arrays::fprintf_kinds(pinned(&X)))).text(),
            expected,
        );
    });
}

#[test]
fn dbg_shows_returns_and_folds() {
    shared(|| {
        let out = capture(1, 1, &kernel!(arrays::dbg_kinds()));
        let file = out.records()[0].site().file().to_owned();
        let at = |line, column| format!("[{file}:{}:{column} block 0 thread 0]", DBG_LINE + line);
        let elements: String = (1..=15).map(|n| format!("    {n},\n")).collect();
        let expected = [
            format!("{} index() + 2 = 2\n", at(0, 19)),
            format!("{} doubled = 4\n", at(1, 18)),
            format!("{} Some(1u8) = Some(\n    1,\n)\n", at(1, 18)),
            format!("{}\n4 Some(1)\n", at(2, 5)),
            format!(
                "{} &local = [\n{elements}    0 <repeats 4081 times>,\n]\n",
                at(8, 5)
            ),
        ];
        assert_text(&out.text(), &expected.concat());
    });
}

#[test]
fn save_sends_an_array_larger_than_the_ring() {
    shared(|| {
        let x = pinned(
            &(0..200 * 300)
                .map(|n| scramble(n) as f32)
                .collect::<Vec<_>>(),
        );
        let folder = tempfile::tempdir().unwrap();
        let small = builder().ring_size(64 << 10).save_dir(folder.path());
        let records = capture_with(small, 1, 2, &kernel!(arrays::save(x, 200))).records();
        assert_eq!(records.len(), 2);
        for record in records {
            let array = record.array().unwrap();
            assert_eq!(
                (record.saved_name(), array.shape()),
                (Some("x"), &[200, 300][..])
            );
            assert_items(array.as_slice().unwrap(), x);
        }
        let from_host = folder.path().join("host.npy");
        Array::from_slice(x)
            .reshape([200, 300], Layout::RowMajor)
            .unwrap()
            .save(&from_host)
            .unwrap();
        for name in [
            "x_launch0_block0_thread0_1.npy",
            "x_launch0_block0_thread1_1.npy",
        ] {
            assert_items(
                &std::fs::read(folder.path().join(name)).unwrap(),
                &std::fs::read(&from_host).unwrap(),
            );
        }
    });
}
