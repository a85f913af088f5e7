//! The file's header and each chunk's, as docs/dumps.md specifies them. These bytes never change.

use crate::util::ByteReader;

/// As in PNG, the high bit and the line ending show a file that was copied as text.
pub(super) const MAGIC: [u8; 8] = *b"\x89GPLOG\r\n";
pub(super) const VERSION: u32 = 1;
pub(super) const FILE_HEADER_BYTES: usize = 16;

/// What a reader searches for after damage.
pub(super) const MARKER: [u8; 8] = *b"\xC7gpchnk\xB1";
pub(super) const HEADER_BYTES: usize = 32;
pub(super) const MAX_PAYLOAD_BYTES: usize = 16 << 20;

pub(super) mod kind {
    pub(in crate::dump) const SITE: u32 = 1;
    pub(in crate::dump) const NAME: u32 = 2;
    pub(in crate::dump) const BATCHES: u32 = 3;
    pub(in crate::dump) const GAP: u32 = 4;
    pub(in crate::dump) const LOSS: u32 = 5;
    pub(in crate::dump) const SYNC: u32 = 6;
    pub(in crate::dump) const FAULT: u32 = 7;
    pub(in crate::dump) const END: u32 = 8;
    /// Set in a kind that a reader may skip without a word, so that later releases can add kinds.
    pub(in crate::dump) const OPTIONAL: u32 = 1 << 31;
    pub(in crate::dump) const FILTERS: u32 = OPTIONAL | 1;
    pub(in crate::dump) const KERNELS: u32 = OPTIONAL | 2;
    pub(in crate::dump) const FIRST_GRID: u32 = OPTIONAL | 3;
}

/// Joins `fields`, and ends them with their checksum.
fn sealed<const N: usize>(fields: &[&[u8]]) -> [u8; N] {
    let (mut bytes, mut end) = ([0; N], 0);
    for field in fields {
        bytes[end..][..field.len()].copy_from_slice(field);
        end += field.len();
    }
    let checksum = crc32fast::hash(&bytes[..end]);
    bytes[end..].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

pub(super) fn file_header(version: u32) -> [u8; FILE_HEADER_BYTES] {
    sealed(&[&MAGIC, &version.to_le_bytes()])
}

/// It has a checksum of its own, so that a damaged length is never believed.
#[derive(Clone, Copy, Debug)]
pub(super) struct ChunkHeader {
    pub(super) kind: u32,
    pub(super) len: usize,
    pub(super) sequence: u64,
    pub(super) checksum: u32,
}

impl ChunkHeader {
    /// The header of a payload that is `parts` joined.
    pub(super) fn of(kind: u32, sequence: u64, parts: &[&[u8]]) -> Self {
        let mut hasher = crc32fast::Hasher::new();
        parts.iter().for_each(|part| hasher.update(part));
        Self {
            kind,
            len: parts.iter().map(|part| part.len()).sum(),
            sequence,
            checksum: hasher.finalize(),
        }
    }

    pub(super) fn to_bytes(self) -> [u8; HEADER_BYTES] {
        sealed(&[
            &MARKER,
            &self.kind.to_le_bytes(),
            &(self.len as u32).to_le_bytes(),
            &self.sequence.to_le_bytes(),
            &self.checksum.to_le_bytes(),
        ])
    }

    /// The header at the start of `bytes`, if it is whole and sound.
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let mut fields = ByteReader::new(bytes.strip_prefix(&MARKER)?);
        let header = Self {
            kind: fields.u32()?,
            len: fields.u32()? as usize,
            sequence: fields.u64()?,
            checksum: fields.u32()?,
        };
        (header.len <= MAX_PAYLOAD_BYTES && bytes.starts_with(&header.to_bytes())).then_some(header)
    }
}
