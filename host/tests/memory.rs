//! A reader's or a logger's memory has one bound, however the records are spread over sources.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{Cursor, Read};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gprint::dump::Reader;
use gprint::{Entry, Logger, Notice};
use gprint_wire::batch::{HEADER_WORDS, Header, MORE, pack_shape};

struct Counting;

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

// SAFETY: it passes each call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(
            HELD.fetch_add(layout.size(), Relaxed) + layout.size(),
            Relaxed,
        );
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// A chunk, as docs/dumps.md specifies it.
fn chunk(kind: u32, sequence: u64, payload: &[u8]) -> Vec<u8> {
    let (len, checksum) = (payload.len() as u32, crc32fast::hash(payload));
    let fields: [&[u8]; 5] = [
        b"\xC7gpchnk\xB1",
        &kind.to_le_bytes(),
        &len.to_le_bytes(),
        &sequence.to_le_bytes(),
        &checksum.to_le_bytes(),
    ];
    let header = fields.concat();
    [
        &header[..],
        &crc32fast::hash(&header).to_le_bytes(),
        payload,
    ]
    .concat()
}

/// The start of a real dump, up to the end of its first site, and that site's id.
fn start_of_a_dump() -> (Vec<u8>, u64) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.gplog");
    let logger = Logger::builder()
        .ignore_environment()
        .dump(&path)
        .build()
        .unwrap();
    // SAFETY: the kernel touches no memory.
    unsafe { logger.emulate(1, 1, || gprint_device::gprintln!("{}", 1u64)) }.unwrap();
    let mut dump = std::fs::read(path).unwrap();
    dump.truncate(48 + u32::from_le_bytes(dump[28..32].try_into().unwrap()) as usize);
    let id = u64::from_le_bytes(*dump.last_chunk().unwrap());
    (dump, id)
}

/// Reads a dump in which each source has a batch of one word a lane in each block. Gives the number
/// of records, the number lost, and the most memory that it took in MiB.
fn read(sources: u32, blocks: u64, lanes: u32, more: u32) -> (u64, u64, usize) {
    let (start, site) = start_of_a_dump();
    let mut file = tempfile::tempfile().unwrap();
    for source in 1..=sources {
        let mut words = vec![u64::from(source)];
        for block in 0..blocks {
            let shape = pack_shape([1024, 1, 1], 0) | more;
            let header = Header {
                site_and_words: site | 1 << 48,
                lanes,
                shape,
                block,
                ..Header::default()
            };
            words.extend(bytemuck::cast::<_, [u64; HEADER_WORDS]>(header));
            words.resize(words.len() + header.batch_words() - HEADER_WORDS, 0);
        }
        std::io::Write::write_all(
            &mut file,
            &chunk(3, source.into(), bytemuck::cast_slice(&words)),
        )
        .unwrap();
    }
    std::io::Seek::rewind(&mut file).unwrap();
    PEAK.store(0, Relaxed);
    let (mut records, mut lost) = (0, 0);
    for entry in Reader::new(Cursor::new(start).chain(file)).unwrap() {
        match entry.unwrap() {
            Entry::Record(_) => records += 1,
            Entry::Notice(Notice::Loss(loss)) => lost += loss.count(),
            _ => {}
        }
    }
    (records, lost, PEAK.load(Relaxed) >> 20)
}

/// One test, since the allocator counts for the whole process.
#[test]
fn whereabouts_and_unfinished_records_share_one_bound_each() {
    // Remembered whole, where these threads last logged would take about 130 MiB.
    let (records, lost, mebibytes) = read(256, 2048, 1, 0);
    assert_eq!((records, lost), (256 * 2048, 0));
    assert!(mebibytes < 48, "{mebibytes} MiB");

    // Two million first fragments, in 21 MB.
    let (records, lost, mebibytes) = read(16, 4096, u32::MAX, MORE);
    assert!(records == 0 && lost > 400_000, "{lost} lost");
    assert!(mebibytes < 200, "{mebibytes} MiB");

    // Each failed emulation is a source of its own.
    let logger = Logger::builder().ignore_environment().dump("/dev/null");
    let logger = logger.build().unwrap();
    let kernel = || {
        gprint_device::gprintln!("here");
        gprint_device::gassert!(gprint_device::compat::thread::block_idx_x() < 32_000);
    };
    PEAK.store(0, Relaxed);
    for _ in 0..40 {
        // SAFETY: the kernel touches no memory.
        assert!(unsafe { logger.emulate(32_001, 1, kernel) }.is_err());
    }
    let mebibytes = PEAK.load(Relaxed) >> 20;
    assert!(mebibytes < 64, "{mebibytes} MiB");
}
