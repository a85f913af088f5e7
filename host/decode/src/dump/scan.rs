//! Finds the chunks whose checksums hold in a stream of bytes, in one pass and bounded memory.

use std::io::{self, ErrorKind, Read};
use std::time::Duration;

use super::Error;
use super::frame::{self, ChunkHeader, FILE_HEADER_BYTES, HEADER_BYTES, MAGIC, MARKER};

const READ_BYTES: usize = 256 << 10;
const FOLLOW_INTERVAL: Duration = Duration::from_millis(20);

pub(super) struct Scanner {
    input: Box<dyn Read + Send>,
    /// Wait at the end of the input for more.
    follow: bool,
    buffer: Vec<u8>,
    /// The part of the buffer that has been read and not yet taken.
    start: usize,
    end: usize,
    /// Where `start` is in the file.
    offset: u64,
}

impl Scanner {
    /// Reads the file's header. The flag says whether its checksum held.
    pub(super) fn new(input: Box<dyn Read + Send>, follow: bool) -> Result<(Self, bool), Error> {
        let mut scanner = Self {
            input,
            follow,
            buffer: vec![0; READ_BYTES],
            start: 0,
            end: 0,
            offset: 0,
        };
        for len in 1..=FILE_HEADER_BYTES {
            if !scanner.fill(len)? {
                return Err(Error::Empty);
            }
            if !MAGIC.starts_with(&scanner.unread()[..len.min(MAGIC.len())]) {
                return Err(Error::NotADump);
            }
        }
        let header = scanner.take(FILE_HEADER_BYTES);
        let found: u32 = u32::from_le(bytemuck::pod_read_unaligned(&header[MAGIC.len()..][..4]));
        let sound = header == frame::file_header(found);
        if sound && found > frame::VERSION {
            return Err(Error::Newer {
                format: "format",
                found,
                known: frame::VERSION,
            });
        }
        Ok((scanner, sound))
    }

    pub(super) fn offset(&self) -> u64 {
        self.offset
    }

    fn unread(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    fn take(&mut self, len: usize) -> &[u8] {
        self.start += len;
        self.offset += len as u64;
        &self.buffer[self.start - len..self.start]
    }

    /// Reads until `len` bytes are unread. Returns false if the input ends first.
    fn fill(&mut self, len: usize) -> io::Result<bool> {
        if self.start + len > self.buffer.len() {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
            self.buffer
                .resize(self.buffer.len().max(len + READ_BYTES), 0);
        }
        while self.unread().len() < len {
            match self.input.read(&mut self.buffer[self.end..]) {
                Ok(0) if self.follow => std::thread::sleep(FOLLOW_INTERVAL),
                Ok(0) => return Ok(false),
                Ok(count) => self.end += count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(true)
    }

    /// The next sound chunk: where it starts, its header and its payload. `None` at the end of the
    /// input, all of which has then been taken.
    pub(super) fn next(&mut self) -> io::Result<Option<(u64, ChunkHeader, &[u8])>> {
        while let Some(header) = self.find_header()? {
            let offset = self.offset;
            if self.check_chunk(header)? {
                return Ok(Some((offset, header, self.take_payload(header))));
            }
        }
        Ok(None)
    }

    /// Skips to the next sound header, and leaves it unread.
    pub(super) fn find_header(&mut self) -> io::Result<Option<ChunkHeader>> {
        while self.fill(HEADER_BYTES)? {
            if let Some(header) = ChunkHeader::parse(self.unread()) {
                return Ok(Some(header));
            }
            // The buffer may end with the start of a marker.
            let marker = memchr::memmem::find(&self.unread()[1..], &MARKER);
            self.take(1 + marker.unwrap_or(self.unread().len() - MARKER.len()));
        }
        self.take(self.unread().len());
        Ok(None)
    }

    /// Reads the chunk whose header was just found, and says whether it is sound. If not, it is skipped
    /// whole: searching a bad payload for markers would let nested headers take quadratic time.
    pub(super) fn check_chunk(&mut self, header: ChunkHeader) -> io::Result<bool> {
        let len = HEADER_BYTES + header.len;
        if !self.fill(len)? {
            // The input has ended. What a writer adds later would be read from the middle of a chunk.
            self.jump(
                self.offset + self.unread().len() as u64,
                Box::new(io::empty()),
            );
            return Ok(false);
        }
        let is_sound = crc32fast::hash(&self.unread()[HEADER_BYTES..len]) == header.checksum;
        if !is_sound {
            self.take(len);
        }
        Ok(is_sound)
    }

    /// Takes the chunk that was just found sound.
    pub(super) fn take_payload(&mut self, header: ChunkHeader) -> &[u8] {
        &self.take(HEADER_BYTES + header.len)[HEADER_BYTES..]
    }

    /// Goes on from `offset` in the file, which is where `input` starts.
    pub(super) fn jump(&mut self, offset: u64, input: Box<dyn Read + Send>) {
        (self.input, self.offset, self.start, self.end) = (input, offset, 0, 0);
    }

    /// Counts the bytes that are left, without waiting for more.
    pub(super) fn count_rest(&mut self) -> io::Result<u64> {
        Ok(self.unread().len() as u64 + io::copy(&mut self.input, &mut io::sink())?)
    }
}
