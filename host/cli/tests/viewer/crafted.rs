//! Dumps that no emulated kernel can write, made from docs/dumps.md and docs/wire-format.md.

use gprint_wire::descriptor::{MAGIC, hash};

use crate::Desk;

const CHUNK_HEADER: usize = 32;
/// Source 0, on the emulator.
const SOURCE: [u32; 2] = [0, u32::MAX];

/// A descriptor of `gprintln!("{:?}", v)` at this line of k.rs, where `v` has this type.
fn descriptor(line: u32, ty: &[u8]) -> Vec<u8> {
    let text = |text: &str| [&(text.len() as u16).to_le_bytes(), text.as_bytes()].concat();
    let texts = ["k", "k", "k.rs", "{0:?}"].map(text).concat();
    let position = [line, 1].map(u32::to_le_bytes).concat();
    let body = [&[2, 0], &position[..], &texts, &[1, 0], &text("v"), ty].concat();
    let len = (MAGIC.len() + 6 + body.len() + 8) as u32;
    let mut whole = [&MAGIC[..], &[1, 0], &len.to_le_bytes(), &body].concat();
    whole.extend(hash(&whole).to_le_bytes());
    whole
}

impl Desk {
    /// Copies a dump, with more chunks before its end. Each is a kind and a payload.
    fn extend(&self, from: &str, to: &str, chunks: impl IntoIterator<Item = (u32, Vec<u8>)>) {
        let mut dump = std::fs::read(self.path(from)).unwrap();
        let end = dump.split_off(dump.len() - CHUNK_HEADER);
        let sequence = u64::from_le_bytes(end[16..24].try_into().unwrap());
        let chunks = chunks.into_iter().chain([(8, Vec::new())]);
        for ((kind, payload), sequence) in chunks.zip(sequence..) {
            let start = dump.len();
            dump.extend(&end[..8]);
            dump.extend([kind, payload.len() as u32].map(u32::to_le_bytes).concat());
            dump.extend(sequence.to_le_bytes());
            dump.extend(crc32fast::hash(&payload).to_le_bytes());
            dump.extend(crc32fast::hash(&dump[start..]).to_le_bytes());
            dump.extend(payload);
        }
        std::fs::write(self.path(to), dump).unwrap();
    }

    /// Copies a dump, with one more fault at its end.
    pub fn add_fault(&self, from: &str, to: &str, cause: u32, flags: u32, text: &str) {
        let fields = [SOURCE, [cause, flags], [1000, 0], [text.len() as u32, 0]];
        let fields = fields.as_flattened().iter().flat_map(|n| n.to_le_bytes());
        self.extend(from, to, [(7, fields.chain(text.bytes()).collect())]);
    }

    /// A dump with one record, of at most eight words, whose argument has this type.
    pub fn crafted_record(&self, name: &str, ty: &[u8], words: &[u64]) {
        self.dump(name, 1, 1, || {});
        let site = descriptor(1, ty);
        let id = u64::from_le_bytes(*site.last_chunk().unwrap());
        let mut batch = [
            &[0, id | (words.len() as u64) << 48, 1, 0, 1, 0, 0, 0],
            words,
        ]
        .concat();
        batch.resize(16, 0);
        let source = SOURCE.map(u32::to_le_bytes).concat();
        let batch = [&source, bytemuck::cast_slice(&batch)].concat();
        self.extend(name, name, [(1, site), (3, batch)]);
    }

    /// A dump with one record from each of these launches, which are kernels and their numbers.
    pub fn crafted_launches(&self, name: &str, launches: &[(&str, u64)]) {
        self.dump(name, 1, 1, || {});
        let site = descriptor(1, &[35, 0, 0]);
        let id = u64::from_le_bytes(*site.last_chunk().unwrap());
        let chunks = launches.chunks(1000).zip(0..).flat_map(|(launches, step)| {
            let source = SOURCE.map(u32::to_le_bytes).concat();
            let (mut kernels, mut batches) = (source.clone(), source.clone());
            for ((kernel, number), grid) in launches.iter().zip(1 + 1000 * step..) {
                kernels.extend([grid, kernel.len() as u32].map(u32::to_le_bytes).concat());
                kernels.extend(number.to_le_bytes().into_iter().chain(kernel.bytes()));
                let batch = [0, id, 1, 0, grid.into(), 0, 0, 0];
                batches.extend(batch.map(u64::to_le_bytes).concat());
            }
            [((1 << 31) + 2, kernels), (3, batches), (6, source)]
        });
        self.extend(name, name, [(1, site)].into_iter().chain(chunks));
    }

    /// A dump with one record from each of several sites, whose argument has a type that takes no bytes.
    pub fn crafted(&self, name: &str, sites: u32, ty: &[u8]) {
        self.dump(name, 1, 1, || {});
        let chunks = (1..=sites).flat_map(|line| {
            let site = descriptor(line, ty);
            let id = u64::from_le_bytes(*site.last_chunk().unwrap());
            let batch = [0, id, 1, 0, 0, 0, 0, 0].map(u64::to_le_bytes).concat();
            let source = SOURCE.map(u32::to_le_bytes).concat();
            [(1, site), (3, [source, batch].concat())]
        });
        self.extend(name, name, chunks);
    }
}
