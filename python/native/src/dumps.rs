//! Dumps as Python sees them. `gprint/_native.pyi` says what each method gives.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use arrow_array::RecordBatchIterator;
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_schema::ArrowError;
use gprint_cli::{Error, HeatMap, Runs};
use gprint_decode::sink::Text;
use gprint_decode::{Array, Notice, Record, Sink};
use pyo3::exceptions::{PyOSError, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::arrow;

/// File, line, function, kind, format, the arguments' names and the count of records.
type CallRow = (String, u32, String, &'static str, String, Vec<String>, u64);
/// Source, cause, count, whether that is exact, and message.
type LossRow = (String, &'static str, u64, bool, String);

struct Contents {
    runs: Runs,
    /// What keeps a temporary dump open.
    _owner: Py<PyAny>,
}

#[pyclass(frozen)]
pub struct Dumps(Arc<Contents>);

/// Does `work` on another thread, so that Ctrl-C can end the wait for it.
fn interruptibly<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    let (done, mut outcome) = mpsc::sync_channel(1);
    thread::Builder::new().spawn(move || done.send(work()).is_ok())?;
    loop {
        let received;
        (received, outcome) =
            py.detach(move || (outcome.recv_timeout(Duration::from_millis(50)), outcome));
        match received {
            Ok(result) => return result.map_err(|error| PyOSError::new_err(error.to_string())),
            Err(RecvTimeoutError::Timeout) => py.check_signals()?,
            Err(_) => return Err(PyRuntimeError::new_err("gprint panicked; see stderr")),
        }
    }
}

/// The error with which a visitor says that it has enough.
fn enough() -> Error {
    Error::Output(ErrorKind::BrokenPipe.into())
}

fn until_enough(outcome: Result<(), Error>) -> Result<(), Error> {
    outcome.or_else(|error| {
        if error.is_closed_pipe() {
            Ok(())
        } else {
            Err(error)
        }
    })
}

#[derive(Clone, Default)]
struct SharedText(Arc<Mutex<Vec<u8>>>);

impl SharedText {
    fn with<T>(&self, action: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        action(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Write for SharedText {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.with(|all| all.write(text))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn array_name(record: &Record) -> Option<&str> {
    record
        .saved_name()
        .or(record.site().argument_names().next())
}

impl Dumps {
    /// Folds the records that have an array, for as long as `visit` returns no error.
    fn fold_arrays<T: Default + Send + 'static>(
        &self,
        py: Python<'_>,
        visit: impl Fn(&mut T, &Record) -> Result<(), Error> + Send + Sync + 'static,
    ) -> PyResult<T> {
        let contents = Arc::clone(&self.0);
        interruptibly(py, move || {
            let (runs, mut folded) = (&contents.runs, T::default());
            let calls = Vec::from_iter(runs.calls.iter().filter(|call| call.sites[0].has_array()));
            if !calls.is_empty() {
                let each = |_: &str, record: Option<&Record>| {
                    record.map_or(Ok(()), |it| visit(&mut folded, it))
                };
                until_enough(runs.each_record(&calls, each))?;
            }
            Ok(folded)
        })
    }
}

#[pymethods]
impl Dumps {
    #[new]
    fn new(py: Python<'_>, named: Vec<(PathBuf, String)>, owner: Py<PyAny>) -> PyResult<Self> {
        let runs = interruptibly(py, || Runs::open(named))?;
        Ok(Self(Arc::new(Contents {
            runs,
            _owner: owner,
        })))
    }

    fn calls(&self) -> Vec<CallRow> {
        let rows = self.0.runs.calls.iter().map(|call| {
            let site = &call.sites[0];
            let (file, module, format) = (
                site.file().into(),
                site.module().into(),
                site.format().into(),
            );
            let others = site.argument_names().skip(call.saved_name.iter().len());
            let names = call
                .saved_name
                .iter()
                .cloned()
                .chain(others.map(str::to_owned))
                .collect();
            (
                file,
                site.line(),
                module,
                site.properties().name,
                format,
                names,
                call.records,
            )
        });
        rows.collect()
    }

    fn is_filtered(&self) -> bool {
        self.0.runs.is_filtered
    }

    fn losses(&self) -> Vec<LossRow> {
        let rows = self.0.runs.notices.iter().filter_map(|(source, notice)| {
            let (cause, count, is_exact) = match notice {
                Notice::Loss(loss) => (loss.cause().name(), loss.count(), loss.is_exact()),
                Notice::Damage(_) => ("damage", 0, false),
                _ => return None,
            };
            Some((source.clone(), cause, count, is_exact, notice.to_string()))
        });
        rows.collect()
    }

    fn faults(&self) -> Vec<(String, String)> {
        let faults =
            (self.0.runs.notices.iter()).filter(|(_, notice)| matches!(notice, Notice::Fault(_)));
        faults
            .map(|(source, fault)| (source.clone(), fault.to_string()))
            .collect()
    }

    fn text(&self, py: Python<'_>, has_headings: bool, enough_bytes: usize) -> PyResult<String> {
        let contents = Arc::clone(&self.0);
        interruptibly(py, move || {
            let mut all = SharedText::default();
            let (mut sink, mut last_source) = (Text::new(all.clone()), None);
            until_enough(contents.runs.each_record(&[], |source, record| {
                if has_headings && last_source.as_deref() != Some(source) {
                    writeln!(all, "==> {} <==", last_source.insert(source.to_owned()))?;
                }
                match record {
                    _ if all.with(|all| all.len() >= enough_bytes) => Err(enough()),
                    Some(record) => Ok(sink.record(record)?),
                    None => Ok(sink.sync()?),
                }
            }))?;
            String::from_utf8(all.with(std::mem::take))
                .map_err(|error| io::Error::other(error).into())
        })
    }

    fn array_names(&self, py: Python<'_>) -> PyResult<BTreeSet<String>> {
        self.fold_arrays(py, |names: &mut BTreeSet<String>, record| {
            names.extend(array_name(record).map(str::to_owned));
            Ok(())
        })
    }

    fn arrays(&self, py: Python<'_>, name: String) -> PyResult<Vec<Vec<u8>>> {
        self.fold_arrays(py, move |files: &mut Vec<Vec<u8>>, record| {
            if array_name(record) == Some(&name)
                && let Some(array) = record.array()
            {
                let mut file = Vec::new();
                array.write_npy(&mut file)?;
                files.push(file);
            }
            Ok(())
        })
    }

    fn heat_maps(&self, py: Python<'_>, most: usize) -> PyResult<Vec<(String, Vec<u8>)>> {
        self.fold_arrays(py, move |maps: &mut Vec<(String, Vec<u8>)>, record| {
            let drawn = |array: Array| Some((HeatMap::new(&array).ok()?, array));
            if let Some((map, array)) = record.array().and_then(drawn) {
                let (name, mut png) = (array_name(record).unwrap_or_default(), Vec::new());
                map.write(&mut png)?;
                let (launch, origin) = (record.which_launch(), record.origin());
                maps.push((
                    format!("{name}, {launch} {origin}: {}", array.summary()),
                    png,
                ));
            }
            if maps.len() < most {
                Ok(())
            } else {
                Err(enough())
            }
        })
    }

    fn columns(&self, call: usize) -> Vec<String> {
        let columns = self.0.runs.calls[call].columns().iter();
        columns.map(|column| column.name.clone()).collect()
    }

    fn stream<'py>(&self, py: Python<'py>, call: usize) -> PyResult<Bound<'py, PyCapsule>> {
        let schema = arrow::schema(self.0.runs.calls[call].columns()).map_err(io::Error::other)?;
        let (contents, own_schema) = (Arc::clone(&self.0), Arc::clone(&schema));
        let (made, batches) = mpsc::sync_channel(2);
        thread::Builder::new().spawn(move || {
            let call = &contents.runs.calls[call];
            let convert = |group| arrow::batch(&own_schema, call.columns(), group);
            let ended = (contents.runs).table(call, convert, |batch| {
                made.send(batch).map_err(|_| enough())
            });
            ended.or_else(|error| {
                made.send(Err(ArrowError::ExternalError(error.to_string().into())))
                    .map_err(drop)
            })
        })?;
        let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(batches, schema)));
        PyCapsule::new_with_value(py, stream, c"arrow_array_stream")
    }
}
