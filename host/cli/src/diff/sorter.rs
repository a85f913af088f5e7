//! Sorts any number of items in bounded memory, through one temporary file. It sorts them in parts, and
//! merges those.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::mem::take;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Mutex;

use crate::workers::lock;

const KEY_WORDS: usize = 4;
pub type Key = [u64; KEY_WORDS];

/// How many bytes the merge reads from each sorted part at a time.
const READ_BYTES: usize = 16 << 10;

/// Items end to end. Each is its key, the length of its payload, and the payload.
#[derive(Default)]
pub struct Items(Vec<u64>);

impl Items {
    /// Adds an item whose payload is what `write` appends.
    #[inline]
    pub fn push(&mut self, key: Key, write: impl FnOnce(&mut Vec<u64>)) {
        self.0.extend(key);
        self.0.push(0);
        let start = self.0.len();
        write(&mut self.0);
        self.0[start - 1] = (self.0.len() - start) as u64;
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.0.as_slice())
    }

    fn iter(&self) -> impl Iterator<Item = &[u64]> {
        let mut rest = self.0.as_slice();
        std::iter::from_fn(move || rest.split_off(..KEY_WORDS + 1 + *rest.get(KEY_WORDS)? as usize))
    }
}

#[derive(Default)]
struct Held {
    items: Vec<Items>,
    bytes: usize,
}

#[derive(Default)]
struct Spilled {
    file: Option<File>,
    parts: Vec<Range<u64>>,
}

/// Many threads may push at once. No two items may have the same key, or their order would be chance.
pub struct Sorter {
    /// A part is sorted and written out once it takes this many bytes.
    part_bytes: usize,
    held: Mutex<Held>,
    spilled: Mutex<Spilled>,
}

fn sorted(items: &[Items]) -> Vec<&[u64]> {
    let mut sorted: Vec<_> = items.iter().flat_map(Items::iter).collect();
    sorted.sort_by_key(|item| item.first_chunk::<KEY_WORDS>());
    sorted
}

impl Sorter {
    pub fn new(part_bytes: usize) -> Self {
        Self {
            part_bytes,
            held: Mutex::default(),
            spilled: Mutex::default(),
        }
    }

    pub fn push(&self, mut items: Items) -> io::Result<()> {
        if items.0.is_empty() {
            return Ok(());
        }
        items.0.shrink_to_fit();
        let mut held = lock(&self.held);
        held.bytes += items.bytes() + 2 * size_of::<Items>();
        held.items.push(items);
        if held.bytes < self.part_bytes {
            return Ok(());
        }
        let full = take(&mut *held);
        drop(held);
        self.spill(&full.items)
    }

    fn spill(&self, items: &[Items]) -> io::Result<()> {
        let (items, spilled) = (sorted(items), &mut *lock(&self.spilled));
        let file = match &mut spilled.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        let mut out = BufWriter::with_capacity(256 << 10, &*file);
        (items.iter()).try_for_each(|item| out.write_all(bytemuck::cast_slice(item)))?;
        let start = spilled.parts.last().map_or(0, |part| part.end);
        spilled.parts.push(start..out.stream_position()?);
        Ok(())
    }

    /// Gives the items in order, and leaves the sorter empty.
    pub fn finish(&self) -> io::Result<Sorted> {
        let last = sorted(&take(&mut lock(&self.held).items)).concat();
        lock(&self.held).bytes = 0;
        let Spilled { file, parts } = take(&mut *lock(&self.spilled));
        let file = file.map(Rc::new);
        let unread = parts.into_iter().zip(file.iter().cycle());
        let unread = unread.map(|(range, file)| Unread(Rc::clone(file), range));
        let parts = unread.map(|file| Source::File(BufReader::with_capacity(READ_BYTES, file)));
        let mut sorted = Sorted {
            parts: parts.chain([Source::Memory(last, 0)]).collect(),
            heads: BinaryHeap::new(),
        };
        (0..sorted.parts.len()).try_for_each(|part| sorted.read_head(part))?;
        Ok(sorted)
    }
}

/// Reads one sorted part: the range of the temporary file that it has yet to give.
struct Unread(Rc<File>, Range<u64>);

impl Read for Unread {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(file, left) = self;
        (&**file).seek(SeekFrom::Start(left.start))?;
        let count = (&**file).take(left.end - left.start).read(buffer)?;
        left.start += count as u64;
        Ok(count)
    }
}

/// A sorted part.
enum Source {
    File(BufReader<Unread>),
    /// Its words, and how many have been read.
    Memory(Vec<u64>, usize),
}

impl Source {
    fn has_ended(&self) -> bool {
        match self {
            Self::File(reader) => reader.buffer().is_empty() && reader.get_ref().1.is_empty(),
            Self::Memory(words, read) => *read == words.len(),
        }
    }

    fn read(&mut self, out: &mut [u64]) -> io::Result<()> {
        match self {
            Self::File(reader) => reader.read_exact(bytemuck::cast_slice_mut(out))?,
            Self::Memory(words, read) => {
                out.copy_from_slice(&words[*read..][..out.len()]);
                *read += out.len();
            }
        }
        Ok(())
    }
}

pub struct Sorted {
    parts: Vec<Source>,
    /// The next key of each part, the part, and the length of the payload that it has yet to read.
    heads: BinaryHeap<Reverse<(Key, usize, u64)>>,
}

impl Sorted {
    fn read_head(&mut self, part: usize) -> io::Result<()> {
        if !self.parts[part].has_ended() {
            let mut words = [0; KEY_WORDS + 1];
            self.parts[part].read(&mut words)?;
            let [key @ .., len] = words;
            self.heads.push(Reverse((key, part, len)));
        }
        Ok(())
    }

    /// Takes the next item: returns its key, and replaces `payload` with its own.
    pub fn pop(&mut self, payload: &mut Vec<u64>) -> io::Result<Option<Key>> {
        let Some(Reverse((key, part, len))) = self.heads.pop() else {
            return Ok(None);
        };
        payload.resize(len as usize, 0);
        self.parts[part].read(payload)?;
        self.read_head(part).map(|()| Some(key))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorts_in_memory_and_across_parts() {
        for part_bytes in [1, 5000, usize::MAX] {
            let sorter = Sorter::new(part_bytes);
            let payload_of = |n: u64| vec![n; n as usize % 7];
            for n in (0..1000).map(|n| n * 337 % 1000) {
                let mut items = Items::default();
                items.push([0, n / 10, 0, n], |out| out.extend(payload_of(n)));
                sorter.push(items).unwrap();
            }
            let (mut sorted, mut payload) = (sorter.finish().unwrap(), Vec::new());
            for n in 0..1000 {
                assert_eq!(sorted.pop(&mut payload).unwrap(), Some([0, n / 10, 0, n]));
                assert_eq!(payload, payload_of(n));
            }
            assert_eq!(sorted.pop(&mut payload).unwrap(), None);
        }
    }
}
