//! Batches that an H100 wrote, put back into a ring and read again. If the layout or the checksum
//! drifts from what hardware writes, the emulator drifts with it, and only these notice.
//!
//! The files are dumps of the examples `demo` and `matrix`. A dump holds each batch as it was in
//! the ring, less the mask.

use std::sync::atomic::AtomicU64;

use gprint_wire::batch::Header;

use crate::decode::{Decoded, Decoder};
use crate::event::Event;
use crate::ring::scan;
use crate::{Order, Record, dump};

const DEMO: &[u8] = include_bytes!("../../../tests/fixtures/h100-demo.gplog");
const MATRIX: &[u8] = include_bytes!("../../../tests/fixtures/h100-matrix.gplog");

/// What the scanner finds in a ring that holds `words` where they were written.
fn through_a_ring(words: &[u64]) -> Vec<u64> {
    let (position, mut ring) = (Header::read(words).unwrap().position, vec![0; 1 << 13]);
    let mut at = 0;
    while let Some(header) = Header::read(&words[at..]) {
        // Spelled out, so that this holds the mask to version 1 too.
        let mask = header.position.wrapping_mul(0x2C1B_3C6D) << 32;
        (at..at + header.used_words()).for_each(|index| ring[index] = words[index] ^ mask);
        at += header.batch_words();
    }
    let offset = position as usize % ring.len();
    ring.rotate_right(offset);
    let (ring, mut found) = (
        ring.into_iter().map(AtomicU64::new).collect::<Vec<_>>(),
        Vec::new(),
    );
    scan::take_run(&ring, position, &mut found);
    found
}

fn records(file: &'static [u8]) -> Vec<Record> {
    let mut decoder = Decoder::new(Order::Thread);
    for mut event in dump::tests::events_of(file) {
        if let Event::Batches { words, .. } = &mut event {
            let mut damaged = words.clone();
            damaged[6] ^= 1;
            assert_eq!(through_a_ring(&damaged), []);
            *words = through_a_ring(words);
        }
        decoder.push(event);
    }
    let records = |decoded| match decoded {
        Decoded::Records(chunk) => chunk.into_records().collect(),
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
