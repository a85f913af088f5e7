//! Cut, damaged and crafted files.

use std::io::{self, Cursor};
use std::sync::Arc;

use gprint_wire::descriptor;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::{Chunk, VERSION_1, assemble, chunks, read, reader};
use crate::dump::frame::{ChunkHeader, FILE_HEADER_BYTES, kind};
use crate::dump::{Error, Reader, Writer, events, frame};

use crate::model::{Entry, Event, Order, Site};
use crate::sink::{JsonLines, Sink, Text};

/// Three launches of one site, which log 1, 2 and 3.
fn three_launches() -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.gplog");
    let logger = gprint::Logger::builder()
        .ignore_environment()
        .dump(&path)
        .build()
        .unwrap();
    for n in 1..=3 {
        // SAFETY: the kernel only reads.
        unsafe { logger.emulate(1, 1, || gprint_device::gprintln!("{n}")) }.unwrap();
    }
    drop(logger);
    std::fs::read(path).unwrap()
}

fn of_kind(dump: &[u8], kind: u32) -> Vec<Chunk> {
    chunks(dump)
        .into_iter()
        .filter(|chunk| chunk.kind == kind)
        .collect()
}

/// Mends a descriptor's id, and gives the old one and the new.
fn reseal(descriptor: &mut [u8]) -> Option<([u8; 8], [u8; 8])> {
    let (hashed, id) = descriptor.split_last_chunk_mut()?;
    let new = descriptor::hash(hashed).to_le_bytes();
    Some((std::mem::replace(id, new), new))
}

#[test]
fn any_bad_byte_costs_its_chunk_and_one_notice() {
    let dump = three_launches();
    let batches = of_kind(&dump, kind::BATCHES);
    assert_eq!(batches.len(), 3);
    for at in frame::MAGIC.len()..dump.len() {
        let mut damaged = dump.clone();
        damaged[at] ^= 0x10;
        let (messages, damage) = read(&damaged);
        let spared = (1..=3)
            .zip(&batches)
            .filter(|(_, chunk)| !(chunk.offset..chunk.end()).contains(&at));
        assert_eq!(
            messages,
            spared.map(|(n, _)| n.to_string()).collect::<Vec<_>>(),
            "byte {at}"
        );
        assert_eq!(damage.len(), 1, "byte {at}");
        assert!(damage[0].bytes().contains(&(at as u64)), "byte {at}");
    }
}

#[test]
fn a_cut_anywhere_gives_the_whole_chunks_and_says_so() {
    let dump = three_launches();
    let batches = of_kind(&dump, kind::BATCHES);
    for len in FILE_HEADER_BYTES..dump.len() {
        let (messages, damage) = read(&dump[..len]);
        let whole = batches.iter().filter(|chunk| chunk.end() <= len).count();
        assert_eq!(messages, ["1", "2", "3"][..whole], "{len} bytes");
        assert!(
            matches!(damage[..], [only] if only.is_cut_off()),
            "{len} bytes"
        );
    }
}

#[test]
fn missing_chunks_long_garbage_and_a_joined_file_are_reported() {
    let dump = three_launches();
    let second = &of_kind(&dump, kind::BATCHES)[1];
    let (before, after) = (&dump[..second.offset], &dump[second.end()..]);
    // The lengths put the next marker across the end of the reader's buffer.
    let garbage = (0..24).map(|less| (256 << 10) + 8 - second.offset - less);
    for len in garbage.chain([0, 1 << 20]) {
        let (messages, damage) = read(&[before, &vec![0; len], after].concat());
        assert_eq!((messages, damage.len()), (vec!["1".into(), "3".into()], 1));
    }
    let (messages, damage) = read(&dump.repeat(2));
    assert_eq!(messages, ["1", "2", "3"]);
    assert!(damage[0].to_string().contains("can't be joined"));
}

#[test]
fn an_unknown_chunk_is_reported_unless_it_is_optional() {
    for (kind, notices) in [(99, 1), (kind::OPTIONAL | 99, 0)] {
        let mut all = chunks(&three_launches());
        all.insert(
            2,
            Chunk {
                kind,
                ..all[0].clone()
            },
        );
        let (messages, damage) = read(&assemble(&all));
        assert_eq!((messages.len(), damage.len()), (3, notices));
    }
}

#[test]
fn other_files_and_later_versions_say_what_they_are() {
    let open = |bytes: &[u8]| Reader::new(Cursor::new(bytes.to_vec())).unwrap_err();
    assert!(matches!(open(b"x[0] = 1\n"), Error::NotADump));
    assert!(matches!(open(b""), Error::Empty) && matches!(open(&VERSION_1[..12]), Error::Empty));
    assert!(
        open(&frame::file_header(2))
            .to_string()
            .contains("format version 2")
    );

    let mut all = chunks(&three_launches());
    all[0].payload[descriptor::MAGIC.len()] += 1;
    reseal(&mut all[0].payload);
    let entries: Vec<_> = reader(&assemble(&all)).collect();
    assert!(matches!(
        entries[..],
        [Err(Error::Newer { format: "wire", .. })]
    ));
}

#[test]
fn a_long_run_of_batches_is_split_and_outlives_the_loss_of_the_files_start() {
    const COPIES: usize = 10_000;
    let dump = three_launches();
    let batch = events::decode(kind::BATCHES, &of_kind(&dump, kind::BATCHES)[0].payload);
    let Some(Event::Batches { source, words }) = batch else {
        unreachable!()
    };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("long.gplog");
    let mut writer = Writer::create(&path).unwrap();
    let site = Site::parse(&of_kind(&dump, kind::SITE)[0].payload).unwrap();
    writer.write(&Event::Site(Arc::new(site))).unwrap();
    let long = Event::Batches {
        source,
        words: words.repeat(COPIES),
    };
    (0..2).for_each(|_| writer.write(&long).unwrap());
    writer.finish().unwrap();

    let mut dump = std::fs::read(path).unwrap();
    assert!(
        chunks(&dump)
            .iter()
            .all(|chunk| chunk.payload.len() < 600 << 10)
    );
    assert_eq!(read(&dump), (vec!["1".to_owned(); 2 * COPIES], Vec::new()));
    dump[FILE_HEADER_BYTES..4096].fill(0);
    assert_eq!(read(&dump).0.len(), COPIES);
}

#[test]
fn headers_that_claim_each_other_take_one_pass() {
    let header = ChunkHeader::of(kind::BATCHES, 0, &[&vec![0; 4 << 20]]).to_bytes();
    let dump = [&frame::file_header(1)[..], &header.repeat(1 << 18)].concat();
    assert!(matches!(read(&dump).1[..], [only] if only.is_cut_off()));
}

/// Does all that a viewer does.
fn consume(dump: &[u8], order: Order) {
    let (mut text, mut json) = (
        Text::new(io::sink()).prefix(true),
        JsonLines::new(io::sink()),
    );
    for entry in reader(dump).order(order).flatten() {
        match entry {
            Entry::Record(record) => {
                text.record(&record).and(json.record(&record)).unwrap();
                record.array().map(|array| array.summary().to_string());
            }
            Entry::Notice(notice) => json.notice(&notice).unwrap(),
            Entry::Sync => text.sync().unwrap(),
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damage_is_never_silent_and_invents_nothing(
        start: Index,
        removed in 0..2000usize,
        inserted in prop::collection::vec(any::<u8>(), 0..100),
    ) {
        let start = FILE_HEADER_BYTES + start.index(VERSION_1.len() - FILE_HEADER_BYTES);
        let mut dump = VERSION_1.to_vec();
        dump.splice(start..dump.len().min(start + removed), inserted);
        let ((all, _), (messages, damage)) = (read(VERSION_1), read(&dump));
        prop_assert_eq!(damage.is_empty(), dump == VERSION_1);
        let mut all = all.iter();
        prop_assert!(messages.iter().all(|message| all.any(|known| known == message)));
    }

    #[test]
    fn garbage_under_sound_checksums_never_panics(
        edits in prop::collection::vec(
            (any::<[Index; 2]>(), prop_oneof![Just(0), Just(1), Just(0x80), Just(0xFF), any::<u8>()]),
            1..100,
        ),
        order in prop_oneof![Just(Order::Arrival), Just(Order::Thread)],
    ) {
        let mut all = chunks(VERSION_1);
        let bodies = all.len() - 1;
        for ([chunk, at], byte) in edits {
            let chunk = &mut all[chunk.index(bodies)];
            *at.get_mut(&mut chunk.payload) = byte;
            let is_site = chunk.kind == kind::SITE;
            // The batches must follow the site to its new id, or they never meet the new descriptor.
            if let Some((old, new)) = is_site.then(|| reseal(&mut chunk.payload)).flatten() {
                let batches = all.iter_mut().filter(|chunk| chunk.kind == kind::BATCHES);
                let words = batches.flat_map(|chunk| chunk.payload.chunks_exact_mut(8));
                for word in words.filter(|word| word[..6] == old[..6]) {
                    word[..6].copy_from_slice(&new[..6]);
                }
            }
        }
        consume(&assemble(&all), order);
    }
}
