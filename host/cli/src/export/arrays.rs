//! The arrays of `gsave!`, each to a file.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use gprint::__private::{properties, saved_file_stem};
use gprint::{Array, Entry, Record, SaveFormat, Saver};

use super::heat_map::HeatMap;
use super::output::{check_free, naming};
use super::{Export, Format};
use crate::error::{Error, Result};
use crate::input::{Dump, Pass};
use crate::terminal::{self, whence};

/// For how many file stems the last number used is remembered. Without it, the search for a free
/// name starts at 1.
const KNOWN_SERIES: usize = 1 << 16;

impl Export {
    /// Writes the arrays, and lists each file on stdout with its min and max, which a heat map needs
    /// as its legend.
    pub(super) fn arrays(&mut self, dumps: &[Dump], format: Format) -> Result<()> {
        let target = self.output.clone().unwrap_or_default();
        if self.format_of_output() == Some(format) && !target.is_dir() {
            return self.one_array(dumps, format, &target);
        }
        let (mut written, mut skipped, mut series) = (0, 0, HashMap::new());
        for dump in dumps {
            let folder = match dumps {
                [_] => target.clone(),
                _ => target.join(dump.path.file_stem().unwrap_or_default()),
            };
            self.each_saved(dump, |record, array| {
                let saved = match format {
                    Format::Png => numbered_picture(record, &array, &folder, &mut series),
                    Format::Mat => Saver::new(&folder, SaveFormat::Mat).save(record),
                    _ => Saver::new(&folder, SaveFormat::Npy).save(record),
                };
                match saved {
                    Ok(path) => {
                        written += 1;
                        list(&path, &array)?;
                    }
                    // This array does not suit the format. The others still may.
                    Err(error) if error.kind() == io::ErrorKind::InvalidInput => {
                        skipped += 1;
                        terminal::warn(format_args!("{}: {}: {error}", dump.name, whence(record)));
                    }
                    Err(error) => return Err(error.into()),
                }
                Ok(())
            })?;
        }
        match (written, skipped) {
            (0, 0) => Err(Error::NoArray),
            (_, 0) => Ok(()),
            _ => Err(Error::ArraysSkipped(skipped)),
        }
    }

    fn one_array(&mut self, dumps: &[Dump], format: Format, path: &Path) -> Result<()> {
        check_free(path, self.force, dumps)?;
        let mut found = None;
        for dump in dumps {
            self.each_saved(dump, |_, array| match found.replace(array) {
                Some(_) => Err(Error::SeveralArrays),
                None => Ok(()),
            })?;
        }
        let array = found.ok_or(Error::NoArray)?;
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .map_err(naming(path))?;
        match format {
            Format::Png => HeatMap::new(&array)
                .and_then(|map| map.write(File::create(path)?))
                .map_err(naming(path))?,
            _ => array.save(path)?,
        }
        list(path, &array)
    }

    fn each_saved(
        &mut self,
        dump: &Dump,
        mut visit: impl FnMut(&Record, Array) -> Result<()>,
    ) -> Result<()> {
        let pass = Pass {
            order: self.order,
            progress: Some("reading"),
            ..Pass::default()
        };
        dump.read(&mut self.filter, pass, |entry| match entry {
            Entry::Record(record) if properties(record.site().kind()).is_saved => {
                match record.array() {
                    Some(array) => visit(record, array),
                    None => {
                        terminal::warn(format_args!("{}: {record}", dump.name));
                        Ok(())
                    }
                }
            }
            _ => Ok(()),
        })
    }
}

/// Prints a file's name and its array's summary. A closed pipe is ignored, so that `| head` does not
/// stop the files from being written.
fn list(path: &Path, array: &Array) -> Result<()> {
    match terminal::print(&format!("{}: {}\n", path.display(), array.summary())) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Names the picture as `Saver` names an array, and like it never overwrites.
fn numbered_picture(
    record: &Record,
    array: &Array,
    folder: &Path,
    series: &mut HashMap<PathBuf, u64>,
) -> io::Result<PathBuf> {
    let map = HeatMap::new(array)?;
    let stem = saved_file_stem(record);
    if series.len() == KNOWN_SERIES {
        series.clear();
    }
    let number = series.entry(folder.join(&stem)).or_default();
    fs::create_dir_all(folder)?;
    loop {
        *number += 1;
        let path = folder.join(format!("{stem}_{number}.png"));
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            file => return map.write(file?).map(|()| path),
        }
    }
}
