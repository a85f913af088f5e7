use std::fs;
use std::path::{Path, PathBuf};

use gprint::{Array, Layout, Logger, SaveFormat, Saver};
use gprint_device::compat::thread;
use gprint_device::{View, gdisp, gprintln, gsave};

use crate::{records, rows};

fn names(dir: &Path) -> Vec<String> {
    let entries = fs::read_dir(dir)
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = entries.map(|name| name.into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn records_give_their_arrays_typed() {
    let records = records(1, || {
        gsave!("a/b", View::col_major(&[1i16, 2, 3, 4, 5, 6], [2, 3]));
        gdisp!(long: [0.5f32, 1.5]);
        gprintln!("{:?}", [1, 2]);
    });
    let saved = records[0].array().unwrap();
    assert_eq!(
        (saved.shape(), saved.layout()),
        (&[2, 3][..], Layout::ColumnMajor)
    );
    assert_eq!(saved.as_slice::<i16>().unwrap(), [1, 2, 3, 4, 5, 6]);
    assert_eq!(records[0].saved_name(), Some("a/b"));
    assert_eq!(records[1].array(), Some(Array::from_slice(&[0.5f32, 1.5])));
    assert_eq!((records[1].saved_name(), records[2].array()), (None, None));
}

#[test]
fn files_are_named_by_origin_and_never_overwritten() {
    let dir = tempfile::tempdir().unwrap();
    // SAFETY: the kernel writes no memory.
    let out = unsafe {
        gprint::emulator::capture(2, (2, 2), || {
            if (
                thread::block_idx_x(),
                thread::thread_idx_x(),
                thread::thread_idx_y(),
            ) == (1, 0, 1)
            {
                (0..20u8).for_each(|step| gsave!("y", step));
            }
        })
    }
    .unwrap();
    let mut paths: Vec<PathBuf> = Vec::new();
    // The second saver stands for a later run.
    for _ in 0..2 {
        let mut saver = Saver::new(dir.path().join("new"), SaveFormat::Npy);
        paths.extend(
            out.records()
                .iter()
                .map(|record| saver.save(record).unwrap()),
        );
    }
    assert_eq!(paths.len(), 40);
    for (n, path) in paths.iter().enumerate() {
        assert!(
            path.ends_with(format!("new/y_launch0_block1_thread0-1-0_{}.npy", n + 1)),
            "{path:?}"
        );
        assert_eq!(fs::read(path).unwrap().last(), Some(&(n as u8 % 20)));
    }
}

#[test]
fn an_array_larger_than_the_ring_reaches_its_file() {
    let (dir, data) = (
        tempfile::tempdir().unwrap(),
        Vec::from_iter(0..1_000_003u32),
    );
    let builder = Logger::builder()
        .ignore_environment()
        .writer(std::io::sink());
    let logger = builder
        .ring_size(1 << 20)
        .save_dir(dir.path())
        .build()
        .unwrap();
    // SAFETY: the kernel only reads.
    unsafe { logger.emulate(1, 2, || gsave!("all", data[thread::index_1d() as usize..])) }.unwrap();
    for thread in 0..2 {
        let file = fs::read(
            dir.path()
                .join(format!("all_launch0_block0_thread{thread}_1.npy")),
        )
        .unwrap();
        assert!(file[128..] == *bytemuck::cast_slice::<_, u8>(&data[thread..]));
    }
}

#[test]
fn a_name_is_never_a_path() {
    let dir = tempfile::tempdir().unwrap();
    let long = "é".repeat(300);
    let mut saver = Saver::new(dir.path(), SaveFormat::Mat);
    for record in records(1, || {
        ["../up", "/a\\b\0\n", "", &long]
            .iter()
            .for_each(|name| gsave!(name, 1))
    }) {
        saver.save(&record).unwrap();
    }
    let stems = ["___up", "_a_b__", "array", &long[..100]];
    assert_eq!(
        names(dir.path()),
        stems.map(|stem| format!("{stem}_launch0_block0_thread0_1.mat"))
    );
}

#[test]
fn what_mat_cannot_hold_is_kept_as_npy() {
    let dir = tempfile::tempdir().unwrap();
    let record = &records(1, || gsave!("id", [1u128]))[0];
    let error = Saver::new(dir.path(), SaveFormat::Mat)
        .save(record)
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("no 128-bit integers") && error.contains("thread0_1.npy"),
        "{error}"
    );
    assert_eq!(names(dir.path()), ["id_launch0_block0_thread0_1.npy"]);
}

#[test]
fn a_view_out_of_bounds_makes_no_file() {
    let dir = tempfile::tempdir().unwrap();
    let record = &records(1, || gsave!("y", View::row_major(&[1u8; 3], [2, 2])))[0];
    let error = Saver::new(dir.path(), SaveFormat::Npy)
        .save(record)
        .unwrap_err();
    assert!(
        error
            .to_string()
            .contains("2x2 u8 view reaches past its data")
    );
    assert!(record.array().unwrap().is_out_of_bounds());
    assert!(names(dir.path()).is_empty());
}

#[test]
fn the_extension_picks_the_format() {
    let (dir, a) = (tempfile::tempdir().unwrap(), rows(&[1u8, 2, 3, 4], &[2, 2]));
    let saved = |name| {
        a.save(dir.path().join(name))
            .and_then(|()| fs::read(dir.path().join(name)))
    };

    let npy = saved("a.NPY").unwrap();
    assert!(npy.starts_with(
        b"\x93NUMPY\x01\x00\x76\x00{'descr': '|u1', 'fortran_order': False, 'shape': (2,2,)} "
    ));
    assert_eq!(npy[127..], [b'\n', 1, 2, 3, 4]);

    let mat = saved("a.mat").unwrap();
    let words = mat[124..]
        .chunks(4)
        .map(|word| u32::from_le_bytes(word.try_into().unwrap()));
    let (version, name, by_columns) = (0x4D49_0100, b'a'.into(), 0x0402_0301);
    let expected = [
        version, 14, 64, 6, 8, 9, 0, 5, 8, 2, 2, 1, 1, name, 0, 2, 4, by_columns, 0,
    ];
    assert_eq!(words.collect::<Vec<_>>(), expected);

    assert!(
        saved("a.csv")
            .unwrap_err()
            .to_string()
            .ends_with("end the name with .npy or .mat")
    );
    assert!(
        saved("absent/a.npy")
            .unwrap_err()
            .to_string()
            .contains("absent/a.npy")
    );
    assert_eq!(names(dir.path()), ["a.NPY", "a.mat"]);
}
