//! The arrays of `gsave!`, each to a file.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use gprint_decode::{Array, Order, Record, SaveFormat, Saver};

use super::heat_map::HeatMap;
use super::interrupt;
use super::output::{Format, Output, list};
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::input::{Dump, Pass, Seen};
use crate::terminal::{self, whence};

/// For how many file stems the last number used is remembered. Without it, the search for a free
/// name starts at 1.
const KNOWN_SERIES: usize = 1 << 16;

pub struct Arrays<'a> {
    pub dumps: &'a [Dump],
    pub filter: &'a Filter,
    pub order: Order,
    pub format: Format,
}

impl Arrays<'_> {
    /// Writes the arrays, and lists each file on stdout with its min and max, which a heat map needs
    /// as its legend.
    pub fn write_all(&self, target: &Path) -> Result<()> {
        let (mut written, mut unsuited, mut unreadable) = (0, 0, 0);
        let mut series = HashMap::new();
        for (dump, subfolder) in self.dumps.iter().zip(subfolders(self.dumps)) {
            let folder = match self.dumps {
                [_] => target.to_owned(),
                _ => target.join(subfolder),
            };
            unreadable += self.each_saved(dump, |record, array| {
                let uninterrupted = interrupt::hold();
                let saved = match self.format {
                    Format::Png => numbered_picture(record, &array, &folder, &mut series),
                    Format::Mat => Saver::new(&folder, SaveFormat::Mat).save(record),
                    _ => Saver::new(&folder, SaveFormat::Npy).save(record),
                };
                drop(uninterrupted);
                match saved {
                    Ok(path) => {
                        written += 1;
                        list(&path, array.summary())?;
                    }
                    // This array does not suit the format. The others still may.
                    Err(error) if error.kind() == io::ErrorKind::InvalidInput => {
                        unsuited += 1;
                        terminal::warn(format_args!("{}: {}: {error}", dump.name, whence(record)));
                    }
                    Err(error) => return Err(error.into()),
                }
                Ok(())
            })?;
        }
        self.filter.check()?;
        match (written, unsuited + unreadable) {
            (0, 0) => Err(Error::NoArray),
            (_, 0) => Ok(()),
            (_, skipped) => Err(Error::ArraysSkipped(skipped)),
        }
    }

    pub fn write_one(&self, path: &Path, force: bool) -> Result<()> {
        let output = Output::new(path, force, self.dumps)?;
        let (mut found, mut unreadable) = (None, 0);
        for dump in self.dumps {
            unreadable += self.each_saved(dump, |_, array| match found.replace(array) {
                Some(_) => Err(Error::SeveralArrays),
                None => Ok(()),
            })?;
        }
        self.filter.check()?;
        if unreadable > 0 {
            return Err(Error::ArraysSkipped(unreadable));
        }
        let array = found.ok_or(Error::NoArray)?;
        let draft = output.draft_path();
        let written = match self.format {
            Format::Png => HeatMap::new(&array).and_then(|map| map.write(File::create(draft)?)),
            _ => array.save(draft),
        };
        written.map_err(|cause| output.error(cause))?;
        output.finish()?;
        list(path, array.summary())
    }

    /// Visits the arrays of `gsave!` that pass the filter, and returns how many more can't be read.
    fn each_saved(
        &self,
        dump: &Dump,
        mut visit: impl FnMut(&Record, Array) -> Result<()>,
    ) -> Result<u64> {
        let pass = Pass {
            order: self.order,
            progress: Some("reading"),
            ..Pass::default()
        };
        let mut unreadable = 0;
        dump.read(self.filter, pass, |entry| match entry {
            Seen::Record(record) if record.site().properties().is_saved => match record.array() {
                Some(array) => visit(record, array),
                None => {
                    unreadable += 1;
                    terminal::warn(format_args!("{}: {record}", dump.name));
                    Ok(())
                }
            },
            _ => Ok(()),
        })?;
        Ok(unreadable)
    }
}

/// A different folder's name for each dump: its file's stem. Dumps that share a stem get the folders
/// that tell them apart in front, as in `a_run` and `b_run`, or failing that a number behind.
fn subfolders(dumps: &[Dump]) -> Vec<String> {
    let stem = |path: &Path| path.file_stem().unwrap_or_default().display().to_string();
    let folder = |path: &Path| {
        let path = std::path::absolute(path).unwrap_or_default();
        (path.parent().and_then(|folder| folder.canonicalize().ok())).unwrap_or_default()
    };
    let places: Vec<_> = (dumps.iter())
        .map(|dump| (folder(&dump.path), stem(&dump.path)))
        .collect();
    let mut taken = HashSet::new();
    let name = |(folder, stem): &(PathBuf, String)| {
        let namesakes = places.iter().filter(|place| place.1 == *stem);
        let is_shared = |above: &&Path| namesakes.clone().all(|place| place.0.starts_with(above));
        let shared = folder.ancestors().find(is_shared).unwrap_or(folder);
        let own = folder.iter().skip(shared.iter().count());
        let prefix: String = own.map(|part| format!("{}_", part.display())).collect();
        let (mut name, mut number) = (format!("{prefix}{stem}"), 1);
        // Some file systems ignore letter case.
        while !taken.insert(name.to_lowercase()) {
            number += 1;
            name = format!("{prefix}{stem}_{number}");
        }
        name
    };
    places.iter().map(name).collect()
}

/// Names the picture as `Saver` names an array, and like it never overwrites.
fn numbered_picture(
    record: &Record,
    array: &Array,
    folder: &Path,
    series: &mut HashMap<PathBuf, u64>,
) -> io::Result<PathBuf> {
    let map = HeatMap::new(array)?;
    let stem = Saver::stem(record);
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
            file => {
                // Half a picture would only fail later, in another program.
                let written = map.write(file?).inspect_err(|_| _ = fs::remove_file(&path));
                return written.map(|()| path);
            }
        }
    }
}
