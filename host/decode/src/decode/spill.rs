//! Temporary files for the starts of unfinished long records.
//!
//! A record's pieces form a chain: each starts with the address of the one before it and its own
//! length. So a record takes the same few bytes of memory however many pieces it has.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};

/// The part of one record that is in the files.
#[derive(Clone, Copy, Default)]
pub(super) struct Spilled {
    /// The last piece: its file's number in the high half, and its offset in words in the low.
    last: u64,
    words: u64,
    first_file: u32,
}

#[derive(Default)]
pub(super) struct Files {
    files: VecDeque<File>,
    /// The number of the first of `files`.
    first: u32,
}

impl Files {
    /// Moves each record's words to a new file, and closes the files that none of them needs. After
    /// an error the records are as they were.
    pub(super) fn spill(
        &mut self,
        mut records: Vec<(&mut Spilled, &mut Vec<u64>)>,
    ) -> io::Result<()> {
        let number = self.first + self.files.len() as u32;
        let in_files = records.iter().filter(|record| record.0.words > 0);
        let needed = in_files
            .map(|record| record.0.first_file)
            .min()
            .unwrap_or(number);
        self.files.drain(..(needed - self.first) as usize);
        self.first = needed;
        records.retain(|record| !record.1.is_empty());

        let mut file = BufWriter::new(tempfile::tempfile()?);
        for (spilled, words) in &records {
            file.write_all(bytemuck::bytes_of(&[spilled.last, words.len() as u64]))?;
            file.write_all(bytemuck::cast_slice(words))?;
        }
        self.files.push_back(file.into_inner()?);
        let mut address = u64::from(number) << 32;
        for (spilled, words) in records {
            if spilled.words == 0 {
                spilled.first_file = number;
            }
            let len = std::mem::take(words).len() as u64;
            (spilled.last, spilled.words) = (address, spilled.words + len);
            address += 2 + len;
        }
        Ok(())
    }

    /// Appends what a record has in the files.
    pub(super) fn read(
        &self,
        Spilled {
            mut last, words, ..
        }: Spilled,
        out: &mut Vec<u64>,
    ) -> io::Result<()> {
        let start = out.len();
        out.resize(start + words as usize, 0);
        let mut rest = &mut out[start..];
        while !rest.is_empty() {
            let (mut file, mut link) = (
                &self.files[((last >> 32) as u32 - self.first) as usize],
                [0u64; 2],
            );
            file.seek(SeekFrom::Start(u64::from(last as u32) * 8))?;
            file.read_exact(bytemuck::bytes_of_mut(&mut link))?;
            let piece = rest.split_off_mut(rest.len().saturating_sub(link[1] as usize)..);
            file.read_exact(bytemuck::cast_slice_mut(piece.unwrap_or_default()))?;
            last = link[0];
        }
        Ok(())
    }
}
