//! Dumps that are read as one, by another program. Nothing is printed.

use std::path::PathBuf;

use gprint_decode::{Notice, Order, Record};

use crate::error::{Error, Result};
use crate::export::{Call, Group, Survey, fill_group};
use crate::filter::Filter;
use crate::input::{Cursor, Dump, Pass, Seen, Taken};
use crate::workers;

/// Some dumps, with what one pass over them found. Each method reads them again, in bounded memory.
pub struct Runs {
    /// Each with its last bytes, by which it is known again.
    dumps: Vec<(Dump, Vec<u8>)>,
    /// Whether a run's own filters kept records out of its dump.
    pub is_filtered: bool,
    /// The calls that have records, in the order of the source.
    pub calls: Vec<Call>,
    /// The losses, faults and damage, each with its dump's name.
    pub notices: Vec<(String, Notice)>,
}

fn silent() -> Pass<'static> {
    Pass {
        silent: true,
        ..Pass::default()
    }
}

impl Runs {
    /// Each dump has a path, and a name for its records' `source`.
    pub fn open(named: Vec<(PathBuf, String)>) -> Result<Self> {
        let open = |(path, name): (PathBuf, String)| {
            let mut dump = Dump::open(&path, false)?;
            dump.name = name;
            dump.keep()?;
            dump.last_bytes().map(|last| (dump, last))
        };
        let dumps = named.into_iter().map(open).collect::<Result<Vec<_>>>()?;
        let (mut survey, mut notices, mut is_filtered) = (Survey::of_calls(), Vec::new(), false);
        workers::with_own(|| {
            dumps.iter().try_for_each(|(dump, _)| {
                let note = |notice: &Notice| notices.push((dump.name.clone(), notice.clone()));
                is_filtered |= survey
                    .add(dump, &Filter::default(), silent(), note)?
                    .run_was_filtered;
                Ok(())
            })
        })?;
        Ok(Self {
            calls: Call::all(&survey)?,
            dumps,
            notices,
            is_filtered,
        })
    }

    /// The dumps, unless one has been replaced. It would give another run's values.
    fn unchanged(&self) -> Result<impl Iterator<Item = &Dump>> {
        for (dump, last) in &self.dumps {
            if dump.last_bytes()? != *last {
                return Err(Error::Replaced(dump.name.clone()));
            }
        }
        Ok(self.dumps.iter().map(|(dump, _)| dump))
    }

    /// Gives `visit` the records of these calls, or of all if none is given, each with its dump's name. They
    /// come by dump, launch, block and thread. `None` stands for a sync.
    pub fn each_record(
        &self,
        calls: &[&Call],
        mut visit: impl FnMut(&str, Option<&Record>) -> Result<()> + Send,
    ) -> Result<()> {
        let filter = Filter::default().only(calls.iter().flat_map(|call| &call.sites));
        let pass = Pass {
            order: Order::Thread,
            ..silent()
        };
        workers::with_own(move || {
            for dump in self.unchanged()? {
                dump.read(&filter, pass, |seen| match seen {
                    Seen::Record(record) => visit(&dump.name, Some(record)),
                    Seen::Sync => visit(&dump.name, None),
                })?;
                visit(&dump.name, None)?;
            }
            Ok(())
        })
    }

    /// Has workers `convert` the call's table, a group of rows at a time, and gives `take` the results in
    /// the order of arrival.
    pub fn table<T: Send>(
        &self,
        call: &Call,
        convert: impl Fn(Group) -> T + Sync,
        mut take: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let filter = call.narrow(&Filter::default());
        workers::with_own(|| {
            for dump in self.unchanged()? {
                let work = |cursor: &mut Cursor<'_>| {
                    let group = fill_group(cursor, &call.schema, dump)?;
                    Ok((!group.is_empty()).then(|| convert(group)))
                };
                dump.scan(&filter, silent(), work, |taken| match taken {
                    Taken::Part(Some(part), _) => take(part),
                    _ => Ok(()),
                })?;
            }
            Ok(())
        })
    }
}
