//! Tests that take a dump apart. Those that need only the public interface are in tests/dumps.rs.

mod damage;
mod fixture;

use std::io::Cursor;

use super::frame::{self, ChunkHeader};
use super::scan::Scanner;
use super::{Damage, Reader};
use crate::model::{Entry, Notice};

/// Written by the first release, and never to be written again.
const VERSION_1: &[u8] = include_bytes!("../../../tests/fixtures/v1.gplog");

#[derive(Clone)]
struct Chunk {
    offset: usize,
    kind: u32,
    payload: Vec<u8>,
}

impl Chunk {
    fn end(&self) -> usize {
        self.offset + frame::HEADER_BYTES + self.payload.len()
    }
}

fn chunks(dump: &[u8]) -> Vec<Chunk> {
    let (mut scanner, _) = Scanner::new(Box::new(Cursor::new(dump.to_vec())), false).unwrap();
    std::iter::from_fn(|| {
        let (offset, header, payload) = scanner.next().unwrap()?;
        Some(Chunk {
            offset: offset as usize,
            kind: header.kind,
            payload: payload.to_vec(),
        })
    })
    .collect()
}

/// A dump of these chunks, with sound checksums whatever they hold.
fn assemble(chunks: &[Chunk]) -> Vec<u8> {
    let mut dump = frame::file_header(frame::VERSION).to_vec();
    for (chunk, sequence) in chunks.iter().zip(0..) {
        dump.extend(ChunkHeader::of(chunk.kind, sequence, &[&chunk.payload]).to_bytes());
        dump.extend(&chunk.payload);
    }
    dump
}

fn reader(dump: &[u8]) -> Reader {
    Reader::new(Cursor::new(dump.to_vec())).unwrap()
}

/// The messages, and the damage.
fn read(dump: &[u8]) -> (Vec<String>, Vec<Damage>) {
    let (mut messages, mut damage) = (Vec::new(), Vec::new());
    for entry in reader(dump) {
        match entry.unwrap() {
            Entry::Record(record) => messages.push(record.to_string()),
            Entry::Notice(Notice::Damage(found)) => damage.push(found),
            _ => {}
        }
    }
    (messages, damage)
}
