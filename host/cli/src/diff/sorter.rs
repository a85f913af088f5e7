//! Sorts any number of records in bounded memory, through one temporary file.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Cursor, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::rc::Rc;

pub const KEY_WORDS: usize = 5;
pub type Key = [u64; KEY_WORDS];

/// How many bytes the merge reads from each sorted run at a time.
const RUN_BUFFER_BYTES: usize = 16 << 10;

pub struct Sorter {
    /// A run is sorted and written out once it takes this many bytes.
    run_bytes: usize,
    keys: Vec<(Key, Range<usize>)>,
    payloads: Vec<u8>,
    file: Option<Rc<File>>,
    runs: Vec<Range<u64>>,
}

impl Sorter {
    pub fn new(run_bytes: usize) -> Self {
        Self {
            run_bytes,
            keys: Vec::new(),
            payloads: Vec::new(),
            file: None,
            runs: Vec::new(),
        }
    }

    pub fn push(&mut self, key: Key, payload: &[u8]) -> io::Result<()> {
        let start = self.payloads.len();
        self.payloads.extend(payload);
        self.keys.push((key, start..self.payloads.len()));
        if size_of_val(self.keys.as_slice()) + self.payloads.len() >= self.run_bytes {
            self.spill()?;
        }
        Ok(())
    }

    fn write_run(&mut self, out: &mut impl Write) -> io::Result<()> {
        self.keys.sort_unstable_by_key(|entry| entry.0);
        for (key, payload) in self.keys.drain(..) {
            for word in key.into_iter().chain([payload.len() as u64]) {
                out.write_all(&word.to_le_bytes())?;
            }
            out.write_all(&self.payloads[payload])?;
        }
        self.payloads.clear();
        out.flush()
    }

    fn spill(&mut self) -> io::Result<()> {
        let file = match self.file.take() {
            Some(file) => file,
            None => Rc::new(tempfile::tempfile()?),
        };
        let start = (&*file).stream_position()?;
        self.write_run(&mut BufWriter::with_capacity(256 << 10, &*file))?;
        self.runs.push(start..(&*file).stream_position()?);
        self.file = Some(file);
        Ok(())
    }

    /// Forgets the records, and keeps the memory for more.
    pub fn clear(&mut self) {
        self.keys.clear();
        self.payloads.clear();
        self.runs.clear();
        self.file = None;
    }

    /// Gives the records in order. Call `clear` before pushing more.
    pub fn finish(&mut self) -> io::Result<Sorted> {
        let mut last = Vec::new();
        match self.file {
            Some(_) => self.spill()?,
            None => self.write_run(&mut last)?,
        }
        let mut runs: Vec<Box<dyn Read>> = vec![Box::new(Cursor::new(last))];
        for (range, file) in self.runs.drain(..).zip(self.file.iter().cycle()) {
            let part = Part(Rc::clone(file), range);
            runs.push(Box::new(BufReader::with_capacity(RUN_BUFFER_BYTES, part)));
        }
        let mut sorted = Sorted {
            runs,
            heads: BinaryHeap::new(),
        };
        (0..sorted.runs.len()).try_for_each(|run| sorted.read_head(run))?;
        Ok(sorted)
    }
}

/// Reads one sorted run: the range of the temporary file that it has yet to give.
struct Part(Rc<File>, Range<u64>);

impl Read for Part {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(file, left) = self;
        (&**file).seek(SeekFrom::Start(left.start))?;
        let count = (&**file).take(left.end - left.start).read(buffer)?;
        left.start += count as u64;
        Ok(count)
    }
}

pub struct Sorted {
    runs: Vec<Box<dyn Read>>,
    /// The next key of each run, the run, and the length of the payload that it has yet to read.
    heads: BinaryHeap<Reverse<(Key, usize, u64)>>,
}

impl Sorted {
    fn read_head(&mut self, run: usize) -> io::Result<()> {
        let mut words = [[0; 8]; KEY_WORDS + 1];
        match self.runs[run].read_exact(words.as_flattened_mut()) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            read => read?,
        }
        let [key @ .., len] = words.map(u64::from_le_bytes);
        self.heads.push(Reverse((key, run, len)));
        Ok(())
    }

    pub fn peek(&self) -> Option<Key> {
        self.heads.peek().map(|head| head.0.0)
    }

    /// Takes the record that `peek` gave.
    pub fn pop(&mut self, payload: &mut Vec<u8>) -> io::Result<()> {
        let Some(Reverse((_, run, len))) = self.heads.pop() else {
            return Ok(());
        };
        payload.resize(len as usize, 0);
        self.runs[run].read_exact(payload)?;
        self.read_head(run)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorts_in_memory_and_across_runs() {
        for run_bytes in [1, 5000, usize::MAX] {
            let mut sorter = Sorter::new(run_bytes);
            let payload_of = |n: u64| vec![n as u8; n as usize % 7];
            for n in (0..1000).map(|n| n * 337 % 1000) {
                sorter.push([0, n / 10, 0, 0, n], &payload_of(n)).unwrap();
            }
            let (mut sorted, mut payload) = (sorter.finish().unwrap(), Vec::new());
            for n in 0..1000 {
                assert_eq!(sorted.peek(), Some([0, n / 10, 0, 0, n]));
                sorted.pop(&mut payload).unwrap();
                assert_eq!(payload, payload_of(n));
            }
            assert_eq!(sorted.peek(), None);
        }
    }
}
