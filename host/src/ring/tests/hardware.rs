//! Rings that an H100 wrote, read again. If the layout, the mask or the checksum drifts from what
//! hardware writes, the emulator drifts with it, and only these notice.
//!
//! A `.ring` file is the start of the default ring, byte for byte, after the example `demo` or
//! `matrix`. The dump of the same run supplies the sites.

use std::sync::atomic::AtomicU64;

use gprint_decode::{Decoded, Decoder, Entry, Event, Order, Record, dump};

use crate::ring::scan;

const RING_WORDS: usize = (16 << 20) / 8;

/// A dump, and the ring.
type Recording = (&'static [u8], &'static [u8]);

const DEMO: Recording = (
    include_bytes!("../../../decode/tests/fixtures/h100-demo.gplog"),
    include_bytes!("../../../decode/tests/fixtures/h100-demo.ring"),
);
const MATRIX: Recording = (
    include_bytes!("../../../decode/tests/fixtures/h100-matrix.gplog"),
    include_bytes!("../../../decode/tests/fixtures/h100-matrix.ring"),
);

/// What the scanner finds in a new ring that starts with `bytes`.
fn scanned(bytes: &[u8]) -> Vec<u64> {
    let words = bytes.chunks(8).map(bytemuck::pod_read_unaligned);
    let ring = words.chain(std::iter::repeat(0)).take(RING_WORDS);
    let (ring, mut found) = (ring.map(AtomicU64::new).collect::<Vec<_>>(), Vec::new());
    scan::take_chunk(&ring, RING_WORDS as u64, &mut found);
    found
}

fn records((file, ring): Recording) -> Vec<Record> {
    let mut damaged = ring.to_vec();
    damaged[6 * 8] ^= 1;
    assert_eq!(scanned(&damaged), []);
    let (mut decoder, words) = (Decoder::new(Order::Thread), scanned(ring));
    assert_eq!(size_of_val(words.as_slice()), ring.len());
    for entry in dump::Reader::new(file).unwrap() {
        if let Entry::Record(record) = entry.unwrap() {
            decoder.push(Event::Site(record.site().clone()));
        }
    }
    let source = Default::default();
    decoder.push(Event::Batches { source, words });
    decoder.finish();
    let records = |decoded| match decoded {
        Decoded::Batches(batches) => batches.into_records().collect(),
        Decoded::Notice(notice) => panic!("{notice}"),
        Decoded::Sync => Vec::new(),
    };
    std::iter::from_fn(|| decoder.pop())
        .flat_map(records)
        .collect()
}

#[test]
fn part_filled_warps_and_a_struct() {
    let lines: Vec<_> = records(DEMO)
        .iter()
        .map(|record| format!("{}: {record}", record.origin()))
        .collect();
    assert_eq!(
        lines,
        [
            "block 0 thread 0: x[0] =    0.500",
            "block 0 thread 1: x[1] =   -1.250",
            "block 0 thread 2: x[2] =    2.000",
            "block 0 thread 3: x[3] =  100.000",
            "block 1 thread 0: x[4] =    0.001",
            "block 1 thread 1: x[5] =      NaN",
            "block 1 thread 1: not a number: Sample { index: 5, value: NaN }",
            "block 1 thread 2: x[6] =    7.000",
            "block 1 thread 3: x[7] =   42.125",
            "block 1 thread 3:     0.5000   -1.2500    2.0000  100.0000\n    0.0010       NaN    7.0000   42.1250\n",
        ]
    );
}

#[test]
fn arrays_in_fragments() {
    let records = records(MATRIX);
    let saved = |name| {
        records
            .iter()
            .find(|record| record.saved_name() == Some(name))
            .unwrap()
            .array()
            .unwrap()
    };
    let (x, y) = (saved("x"), saved("y"));
    assert_eq!(y.shape(), [32, 32]);
    assert_eq!(format!("{:.6}", y.get::<f64>([0, 1]).unwrap()), "0.212043");
    for (i, j) in (0..32).flat_map(|i| (0..32).map(move |j| (i, j))) {
        let x: f64 = x.get([i, j]).unwrap();
        assert_eq!(y.get([i, j]), Some(x * x / (i + j + 2) as f64));
    }
}
