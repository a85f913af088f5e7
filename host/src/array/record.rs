//! The arrays in records.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use super::borrowed::ArrayRef;
use super::render::decode_save;
use super::{Array, Saver};
use crate::cursor::Cursor;
use crate::{Kind, Record};

impl Record {
    /// The array of a `gsave!` or `gdisp!` record, whole.
    pub fn array(&self) -> Option<Array> {
        match (self.site.kind(), &self.site.types[..]) {
            (Kind::Disp, [ty]) => Array::decode(ty, &mut Cursor::new(self.payload())),
            _ => Some(self.saved()?.1.to_array()),
        }
    }

    /// The name of a `gsave!` record's array, as the kernel gave it.
    pub fn saved_name(&self) -> Option<&str> {
        Some(self.saved()?.0)
    }

    fn saved(&self) -> Option<(&str, ArrayRef<'_>)> {
        (self.site.kind() == Kind::Save).then(|| decode_save(&self.site.types, self.payload()))?
    }
}

impl Saver {
    /// Writes the array of a `gsave!` record, and returns the file's path, such as
    /// `y_launch0_block2_thread5-1-0_1.npy`. The last number counts from 1, past the files that are
    /// already there.
    ///
    /// An array that a `.mat` file can't hold is written as `.npy`, and the error names that file.
    pub fn save(&mut self, record: &Record) -> io::Result<PathBuf> {
        let (name, array) = record.saved().ok_or_else(|| {
            let message = format!(
                "the record from {} holds no array of `gsave!`",
                record.site()
            );
            io::Error::new(ErrorKind::InvalidInput, message)
        })?;
        let [block, thread] = [record.block(), record.thread()].map(|index| match index {
            [x, 0, 0] => x.to_string(),
            [x, y, z] => format!("{x}-{y}-{z}"),
        });
        self.save_as(
            name,
            &format!("launch{}_block{block}_thread{thread}", record.launch()),
            &array,
        )
    }
}
