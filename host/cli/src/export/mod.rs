//! `gprint export`: records as tables, and saved arrays as files.

mod arrays;
mod calls;
mod csv;
mod heat_map;
mod interrupt;
mod json;
mod output;
mod parquet;
mod rows;
mod survey;
mod table;

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::ValueEnum;
use gprint_decode::{Counted, DispFormat, Order};

use self::arrays::Arrays;
pub use self::calls::Call;
pub use self::heat_map::HeatMap;
use self::output::{Format, Output, list};
pub use self::parquet::{Cells, Group, fill_group};
pub use self::survey::Survey;
pub use self::table::Column;
use self::table::Schema;
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::input::{Dump, Pass, label_if_stdout_is_file};

#[derive(clap::Args)]
pub struct Export {
    /// The dumps, or - for stdin
    #[arg(required = true, value_name = "DUMP")]
    dumps: Vec<PathBuf>,
    /// The file to write, or for arrays and --each-call a folder [default: stdout, or this folder]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// [default: by the extension of --output, or jsonl]
    #[arg(short, long, ignore_case = true)]
    format: Option<Format>,
    /// `arrival`, or `thread`: by launch, block, thread and program order
    #[arg(long, default_value = "arrival")]
    order: Order,
    /// Only the arrays that `gsave!` gave this name
    #[arg(long)]
    name: Option<String>,
    /// Write a table for each call, with only its own arguments, into the folder --output
    #[arg(long)]
    each_call: bool,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
    /// In CSV on stdout, pass a kernel's control characters on instead of spelling them out
    #[arg(long)]
    raw: bool,
    /// The format of each gdisp! that names none: short, long, short g, long g, short e or long e
    #[arg(long, value_name = "FORMAT", default_value = "short")]
    disp: DispFormat,
    #[command(flatten)]
    filter: Filter,
}

impl Export {
    pub fn execute(mut self) -> Result<()> {
        self.output.take_if(|path| path.as_os_str() == "-");
        self.filter.saved_name = self.name.take();
        if self.each_call {
            return self.calls();
        }
        let format = match (self.format.or(self.format_of_output()), &self.output) {
            (Some(Format::Parquet), None) => return Err(Error::ParquetNeedsFile),
            (None, Some(path)) => return Err(Error::UnknownFormat(path.clone())),
            (format, _) => format.unwrap_or(Format::Jsonl),
        };
        let mut dumps = Dump::open_all(&self.dumps, false)?;
        interrupt::watch()?;
        if let Format::Npy | Format::Mat | Format::Png = format {
            let arrays = Arrays {
                dumps: &dumps,
                filter: &self.filter,
                order: self.order,
                format,
            };
            let target = self.output.clone().unwrap_or_default();
            return match self.format_of_output() == Some(format) && !target.is_dir() {
                true => arrays.write_one(&target, self.force),
                false => arrays.write_all(&target),
            };
        }
        let Some(path) = self.output.clone() else {
            return self.records(&mut dumps, format, io::stdout());
        };
        let output = Output::new(&path, self.force, &dumps)?;
        write_whole(output, |file| self.records(&mut dumps, format, file))
    }

    /// Writes a file for each call, and lists them on stdout.
    fn calls(&self) -> Result<()> {
        let (format, extension) = match self.format.unwrap_or(Format::Parquet) {
            Format::Parquet => (Format::Parquet, "parquet"),
            Format::Csv => (Format::Csv, "csv"),
            _ => return Err(Error::CallsNeedTables),
        };
        let mut dumps = Dump::open_all(&self.dumps, false)?;
        interrupt::watch()?;
        dumps.iter_mut().try_for_each(Dump::keep)?;
        let calls = Call::all(&Survey::of_calls().of(&dumps, &self.filter, false)?)?;
        self.filter.check()?;
        let pass = Pass {
            silent: true,
            progress: Some("writing"),
            ..self.pass()
        };
        let mut taken = HashSet::new();
        for call in &calls {
            let name = format!("{}.{extension}", call.free_stem(&mut taken));
            let path = self.output.clone().unwrap_or_default().join(name);
            let (filter, schema) = (&call.narrow(&self.filter), &call.schema);
            write_whole(
                Output::new(&path, self.force, &dumps)?,
                |file| match format {
                    Format::Csv => csv::write(&dumps, (filter, pass), (schema, false), file),
                    _ => parquet::write(&dumps, (filter, pass), schema, file),
                },
            )?;
            list(&path, Counted(call.records, "record"))?;
        }
        Ok(())
    }

    fn format_of_output(&self) -> Option<Format> {
        let extension = self.output.as_ref()?.extension()?.to_str()?;
        Format::from_str(extension, true).ok()
    }

    fn pass(&self) -> Pass<'static> {
        Pass {
            order: self.order,
            disp: self.disp,
            progress: match self.output {
                Some(_) => Some("writing"),
                None => label_if_stdout_is_file("writing"),
            },
            ..Pass::default()
        }
    }

    fn records(
        &self,
        dumps: &mut [Dump],
        format: Format,
        mut out: impl Write + Send,
    ) -> Result<()> {
        let (filter, pass) = (&self.filter, self.pass());
        if format == Format::Jsonl {
            (dumps.iter()).try_for_each(|dump| json::write(dump, filter, pass, &mut out))?;
            return filter.check();
        }
        dumps.iter_mut().try_for_each(Dump::keep)?;
        let schema = Schema::of_all(Survey::default().of(dumps, filter, true)?.used_paths())?;
        filter.check()?;
        let escapes = self.output.is_none() && !self.raw;
        match format {
            Format::Csv => csv::write(dumps, (filter, pass), (&schema, escapes), out),
            _ => parquet::write(dumps, (filter, pass), &schema, out),
        }
    }
}

/// Has `write` fill the file, which only gets its name if that succeeds.
fn write_whole(output: Output, write: impl FnOnce(File) -> Result<()>) -> Result<()> {
    match write(output.create()?) {
        Ok(()) => output.finish(),
        Err(Error::Output(cause)) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(output.error(cause))
        }
        failed => failed,
    }
}
