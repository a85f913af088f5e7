//! One column of a row group, and its pages.
//!
//! The `parquet` crate's column writer looks at every cell, and most of ours are the same for a whole
//! batch. So the pages are encoded here from runs of equal cells, and the crate frames them.

use bytes::Bytes;
use parquet::basic::{Compression, Encoding, Type as Physical};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;
use rustc_hash::FxHashMap;

use super::statistics::statistics;

/// Small numbers, each with how often it repeats.
#[derive(Default)]
struct Runs(Vec<(u32, u32)>);

impl Runs {
    #[inline]
    fn push(&mut self, number: u32, times: usize) {
        match self.0.last_mut() {
            Some(last) if last.0 == number => last.1 += times as u32,
            _ => self.0.push((number, times as u32)),
        }
    }

    fn append(&mut self, other: &Self) {
        (other.0.iter()).for_each(|&(number, times)| self.push(number, times as usize));
    }

    fn count(&self, picks: impl Fn(u32) -> bool) -> u64 {
        let picked = self.0.iter().filter(|run| picks(run.0));
        picked.map(|run| u64::from(run.1)).sum()
    }

    /// Parquet's RLE encoding: for each run, twice its length as a varint, and its number.
    fn encode(&self, number_bytes: usize, out: &mut Vec<u8>) {
        for &(number, times) in &self.0 {
            let mut header = u64::from(times) << 1;
            while header >= 0x80 {
                out.push(header as u8 | 0x80);
                header >>= 7;
            }
            out.push(header as u8);
            out.extend(&number.to_le_bytes()[..number_bytes]);
        }
    }

    /// As levels, which have their length in front.
    fn encode_levels(&self, out: &mut Vec<u8>) {
        let start = out.len();
        out.extend([0; 4]);
        self.encode(1, out);
        let len = (out.len() - start - 4) as u32;
        out[start..start + 4].copy_from_slice(&len.to_le_bytes());
    }
}

pub struct Cells {
    pub physical: Physical,
    is_list: bool,
    /// How many rows have a cell. Nulls are added when a later row gets a value, or at the end.
    rows: usize,
    /// Parquet's levels: 0 for a null, else 1, or 2 for a list's element.
    definitions: Runs,
    /// For a list: 0 where a row starts, else 1.
    repetitions: Runs,
    /// The values in Parquet's plain encoding, but with a byte for each `bool`.
    values: Vec<u8>,
    /// In a column that gets a dictionary, a run of equal values is in `values` once. This has its
    /// length in bytes and how often it repeats.
    repeats: Option<Vec<(usize, usize)>>,
}

impl Cells {
    pub fn new(physical: Physical, is_list: bool, has_dictionary: bool) -> Self {
        Self {
            physical,
            is_list,
            rows: 0,
            definitions: Runs::default(),
            repetitions: Runs::default(),
            values: Vec::new(),
            repeats: has_dictionary.then(Vec::new),
        }
    }

    #[inline]
    fn pad_to(&mut self, rows: usize) {
        if rows > self.rows {
            self.definitions.push(0, rows - self.rows);
            if self.is_list {
                self.repetitions.push(0, rows - self.rows);
            }
            self.rows = rows;
        }
    }

    /// Gives a value to each of `rows` rows from `first` on; the values follow. A list takes one row at
    /// a time, and the same row again for each further element.
    #[inline]
    pub fn fill(&mut self, first: usize, rows: usize) {
        self.pad_to(first);
        self.definitions.push(1 << u8::from(self.is_list), rows);
        if self.is_list {
            self.repetitions.push((self.rows > first).into(), 1);
        }
        self.rows = first + rows;
    }

    /// Adds a value, which is `head` and then `tail`. Returns about how much memory that took.
    #[inline(always)]
    pub fn push<const N: usize>(&mut self, head: [u8; N], tail: &[u8], times: usize) -> usize {
        let len = N + tail.len();
        let copies = match &mut self.repeats {
            Some(repeats) => {
                if let Some((last_len, last_times)) = repeats.last_mut()
                    && *last_len == len
                    && let Some(last) = self.values[self.values.len() - len..].strip_prefix(&head)
                    && (tail.is_empty() || last == tail)
                {
                    *last_times += times;
                    return 0;
                }
                repeats.push((len, times));
                1
            }
            None => times,
        };
        for _ in 0..copies {
            self.values.extend_from_slice(&head);
            self.values.extend_from_slice(tail);
        }
        copies * len
            + self
                .repeats
                .as_ref()
                .map_or(0, |_| size_of::<(usize, usize)>())
    }

    /// Adds values of `N` bytes to a column that has no dictionary. Returns how much memory that took.
    #[inline]
    pub fn extend<const N: usize>(&mut self, cells: &[u64]) -> usize {
        let start = self.values.len();
        self.values.resize(start + N * cells.len(), 0);
        for (value, cell) in self.values[start..].chunks_exact_mut(N).zip(cells) {
            value.copy_from_slice(&cell.to_le_bytes()[..N]);
        }
        N * cells.len()
    }

    /// Adds another group's cells, after `rows` rows.
    pub fn append(&mut self, rows: usize, other: Self) {
        self.pad_to(rows);
        self.rows += other.rows;
        self.definitions.append(&other.definitions);
        self.repetitions.append(&other.repetitions);
        self.values.extend(other.values);
        if let Some((repeats, more)) = self.repeats.as_mut().zip(other.repeats) {
            repeats.extend(more);
        }
    }

    /// Appends the values' indices in a dictionary to `page`. Returns the dictionary, and how many
    /// entries it has.
    fn index(&self, repeats: &[(usize, usize)], page: &mut Vec<u8>) -> (Vec<u8>, u32) {
        let (mut known, mut dictionary) = (FxHashMap::default(), Vec::new());
        let (mut indices, mut rest, mut entries) = (Runs::default(), &self.values[..], 0u32);
        for &(len, times) in repeats {
            let value;
            (value, rest) = rest.split_at(len);
            let index = *known.entry(value).or_insert_with(|| {
                dictionary.extend_from_slice(value);
                entries += 1;
                entries - 1
            });
            indices.push(index, times);
        }
        let bits = entries.ilog2() + 1;
        page.push(bits as u8);
        indices.encode(bits.div_ceil(8) as usize, page);
        (dictionary, entries)
    }

    /// The column chunk's bytes, and its description: a dictionary if it has one, and one data page.
    pub fn encode(
        mut self,
        rows: usize,
        column: ColumnDescPtr,
    ) -> Result<(Bytes, ColumnCloseResult)> {
        if i32::try_from(self.values.len()).is_err() {
            let name = &column.path().parts()[0];
            let cure = "export large arrays with --format npy, and leave them out with --site";
            return Err(ParquetError::General(format!(
                "a cell of {name} has 2 GiB; {cure}"
            )));
        }
        self.pad_to(rows);
        let (mut page, levels) = (Vec::new(), self.definitions.count(|_| true));
        if self.is_list {
            self.repetitions.encode_levels(&mut page);
        }
        self.definitions.encode_levels(&mut page);
        let mut dictionary = None;
        match &self.repeats {
            Some(repeats) if !repeats.is_empty() => {
                dictionary = Some(self.index(repeats, &mut page))
            }
            _ if self.physical == Physical::BOOLEAN => {
                let pack = |flags: &[u8]| flags.iter().rfold(0, |byte, flag| byte << 1 | flag);
                page.extend(self.values.chunks(8).map(pack));
            }
            _ => page.extend_from_slice(&self.values),
        }
        let distinct = match (&dictionary, self.physical) {
            (Some((entries, _)), _) => &entries[..],
            // Nobody picks row groups by the alphabetical order of their messages.
            (None, Physical::BYTE_ARRAY) => &[],
            (None, _) => &self.values,
        };
        let nulls = self.definitions.count(|level| level == 0);
        let metadata = ColumnChunkMetaData::builder(column.clone())
            .set_compression(Compression::SNAPPY)
            .set_num_values(levels as i64)
            .set_statistics(statistics(&column, distinct, nulls));

        let mut chunk = TrackedWrite::new(Vec::new());
        let (mut writer, mut snappy) = (
            SerializedPageWriter::new(&mut chunk),
            snap::raw::Encoder::new(),
        );
        let mut uncompressed = 0;
        let mut write = |bytes: &[u8], frame: &dyn Fn(Bytes) -> Page| {
            let page = frame(snappy.compress_vec(bytes)?.into());
            let written = writer.write_page(CompressedPage::new(page, bytes.len()))?;
            uncompressed += written.uncompressed_size as i64;
            Ok::<_, ParquetError>(written.offset as i64)
        };
        let mut encodings = vec![Encoding::RLE, Encoding::PLAIN];
        let dictionary_offset = dictionary.map(|(entries, num_values)| {
            encodings.push(Encoding::RLE_DICTIONARY);
            write(&entries, &|buf| Page::DictionaryPage {
                buf,
                num_values,
                encoding: Encoding::PLAIN,
                is_sorted: false,
            })
        });
        let data_offset = write(&page, &|buf| Page::DataPage {
            buf,
            num_values: levels as u32,
            encoding: encodings[encodings.len() - 1],
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        });
        let bytes = Bytes::from(chunk.into_inner()?);
        let metadata = metadata
            .set_dictionary_page_offset(dictionary_offset.transpose()?)
            .set_data_page_offset(data_offset?)
            .set_encodings(encodings)
            .set_total_uncompressed_size(uncompressed)
            .set_total_compressed_size(bytes.len() as i64);
        let description = ColumnCloseResult {
            bytes_written: bytes.len() as u64,
            rows_written: rows as u64,
            metadata: metadata.build()?,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        };
        Ok((bytes, description))
    }
}
