//! Compares texts whose lines may come in any order, without keeping them.

use std::hash::{BuildHasher, Hasher};
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Digest {
    pub lines: u64,
    pub bytes: u64,
    /// The sum of the lines' hashes.
    hash: u64,
}

impl Digest {
    /// The digest of what `threads` threads should log, as `lines` writes it for each.
    pub fn expected(threads: u32, lines: impl Fn(u32, &mut String) + Sync) -> Self {
        let cores = crate::machine::cores();
        let part = |first: usize| {
            let (mut digest, mut text) = (Self::default(), String::new());
            for thread in (first as u32..threads).step_by(cores) {
                text.clear();
                lines(thread, &mut text);
                digest.add(text.as_bytes());
            }
            digest
        };
        std::thread::scope(|scope| {
            let parts: Vec<_> = (0..cores)
                .map(|first| scope.spawn(move || part(first)))
                .collect();
            let parts = parts.into_iter().map(|part| part.join().unwrap());
            parts.fold(Self::default(), Self::plus)
        })
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            lines: self.lines + other.lines,
            bytes: self.bytes + other.bytes,
            hash: self.hash.wrapping_add(other.hash),
        }
    }

    /// Takes whole lines. A line in two parts gives another digest, as a torn one should.
    pub fn add(&mut self, text: &[u8]) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text) {
            let mut hasher = rustc_hash::FxBuildHasher.build_hasher();
            hasher.write(&text[start..end]);
            self.hash = self.hash.wrapping_add(hasher.finish());
            (self.lines, start) = (self.lines + 1, end + 1);
        }
        self.bytes += text.len() as u64;
    }

    pub fn check(self, expected: Self) -> Result<()> {
        ensure!(
            self == expected,
            "the text is wrong: it is {self:?}, and should be {expected:?}"
        );
        Ok(())
    }
}

/// A writer that keeps only the digest.
#[derive(Clone, Default)]
pub struct Digester(Arc<Mutex<Digest>>);

impl Digester {
    /// Of all that was written since the last call.
    pub fn take(&self) -> Digest {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

impl Write for Digester {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().add(text);
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_order_of_lines_is_ignored() {
        let expected = Digest::expected(3, |i, out| *out += &format!("i={i} x={}\n", i + 4));
        let matches = |text: &str| {
            let mut digest = Digest::default();
            digest.add(text.as_bytes());
            digest.check(expected).is_ok()
        };
        assert!(matches("i=2 x=6\ni=0 x=4\ni=1 x=5\n"));
        assert!(!matches("i=2 x=6\ni=0 x=5\ni=1 x=4\n"));
        assert!(!matches("i=1 x=5\ni=1 x=5\ni=1 x=5\n"));
        assert!(!matches("i=0 x=4\ni=1 x=5\n"));
    }
}
