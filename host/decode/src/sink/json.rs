//! Records and notices as JSON Lines.

use std::fmt::{self, Write as _};
use std::io::{self, Write};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Sink;
use crate::model::{FaultKind, Notice, Record, Site};
use crate::util::progress::Paced;
use crate::value::json::{Nullable, Quoted};

const BUFFER_BYTES: usize = 64 << 10;

/// Writes one JSON object on a line for each record and each notice.
///
/// ```json
/// {"type":"record","device":0,"launch":0,"launch_name":null,"block":[2,0,0],"thread":[5,0,0],
///  "time_ns":1712,"kind":"log","level":"WARN","module":"fft","target":"fft","file":"src/lib.rs",
///  "line":40,"column":9,"message":"x[69] = NaN","values":{"i":69,"v":"NaN"}}
/// ```
///
/// Each value is as [`Value::json`](crate::Value::json) gives it. A notice has the `type` `loss`,
/// `fault`, `damage` or `notice`, and a `message`.
pub struct JsonLines<W> {
    writer: Paced<W>,
    /// The text `"source":"name",` that goes in every line, or nothing.
    source: String,
    sites: FxHashMap<Arc<Site>, SiteText>,
    message: String,
    buffer: String,
}

/// What is the same in all of a site's records.
struct SiteText {
    members: String,
    keys: Vec<String>,
}

impl SiteText {
    fn new(site: &Site) -> Self {
        let kind = site.properties().name;
        let members = format!(
            r#""kind":"{kind}","level":{},"module":{},"target":{},"file":{},"line":{},"column":{}"#,
            Nullable(site.level().map(|level| Quoted(level.as_str()))),
            Quoted(site.module()),
            Quoted(site.target()),
            Quoted(site.file()),
            site.line(),
            site.column()
        );
        // A repeated name gets its index, as in `n#1`. Two arguments may be the same expression, and a
        // parser would keep only one.
        let mut seen = FxHashSet::default();
        let keys = site.argument_names().enumerate().map(|(index, name)| {
            if seen.insert(name) {
                Quoted(name).to_string()
            } else {
                Quoted(&format!("{name}#{index}")).to_string()
            }
        });
        Self {
            members,
            keys: keys.collect(),
        }
    }
}

/// A launch's kernel or else its replay, with a comma after it, or nothing if it has neither.
struct LaunchMembers<'a>(&'a Record);

impl fmt::Display for LaunchMembers<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (
            self.0.kernel().map(Quoted),
            self.0.launch(),
            self.0.launch.replay,
        ) {
            (Some(kernel), number, _) => {
                write!(f, r#""kernel":{kernel},"kernel_launch":{number},"#)
            }
            (None, _, 0) => Ok(()),
            (None, _, replay) => write!(f, r#""replay":{replay},"#),
        }
    }
}

impl<W: Write> JsonLines<W> {
    /// A sink that writes to `writer`. It buffers its output, so the writer need not.
    pub fn new(writer: W) -> Self {
        Self {
            writer: Paced::new(writer),
            source: String::new(),
            sites: FxHashMap::default(),
            message: String::new(),
            buffer: String::new(),
        }
    }

    /// Adds `"source": name` to every line, to tell apart the processes or runs in one table.
    #[must_use]
    pub fn source(mut self, name: &str) -> Self {
        self.source = format!("\"source\":{},", Quoted(name));
        self
    }

    fn push_record(&mut self, record: &Record) -> fmt::Result {
        if !self.sites.contains_key(&record.site) {
            (self.sites).insert(record.site.clone(), SiteText::new(&record.site));
        }
        let (site, out) = (&self.sites[&record.site], &mut self.buffer);
        let ([bx, by, bz], [tx, ty, tz]) = (record.block(), record.thread());
        self.message.clear();
        record.write_message(&mut self.message);
        write!(
            out,
            concat!(
                r#"{{"type":"record",{}"device":{},"launch":{},"launch_name":{},{}"#,
                r#""block":[{},{},{}],"thread":[{},{},{}],"time_ns":{},{},"message":{},"values":{{"#
            ),
            self.source,
            Nullable(record.device()),
            record.launch(),
            Nullable(record.launch_name().map(Quoted)),
            LaunchMembers(record),
            bx,
            by,
            bz,
            tx,
            ty,
            tz,
            record.time,
            site.members,
            Quoted(&self.message)
        )?;
        for (index, (key, value)) in site.keys.iter().zip(record.values()).enumerate() {
            out.extend([if index == 0 { "" } else { "," }, key, ":"]);
            write!(out, "{}", value.json())?;
        }
        out.write_str("}}\n")
    }

    fn push_notice(&mut self, notice: &Notice) -> fmt::Result {
        let (kind, members) = match notice {
            Notice::Loss(loss) => {
                let (cause, count, exact) = (loss.cause().name(), loss.count(), loss.is_exact());
                let members = format!(r#""cause":"{cause}","count":{count},"exact":{exact},"#);
                ("loss", members)
            }
            Notice::Fault(fault) => {
                let cause = match fault.kind() {
                    FaultKind::Assert => "assert",
                    FaultKind::Panic => "panic",
                    FaultKind::Cuda => "cuda",
                    FaultKind::Timeout => "timeout",
                    FaultKind::Barrier => "barrier",
                    FaultKind::Warp => "warp",
                    FaultKind::SharedMemory => "shared-memory",
                    FaultKind::Signal => "signal",
                    FaultKind::Race => "race",
                    FaultKind::Undefined => "undefined",
                    FaultKind::Illegal => "illegal",
                };
                let error = Nullable(fault.cuda_error().map(Quoted));
                (
                    "fault",
                    format!(r#""cause":"{cause}","cuda_error":{error},"#),
                )
            }
            Notice::Damage(damage) => ("damage", format!(r#""cut_off":{},"#, damage.is_cut_off())),
            _ => ("notice", String::new()),
        };
        writeln!(
            self.buffer,
            r#"{{"type":"{kind}",{}{members}"message":{}}}"#,
            self.source,
            Quoted(&notice.to_string())
        )
    }

    fn write_buffer(&mut self, at_least: usize) -> io::Result<()> {
        if self.buffer.len() < at_least {
            return Ok(());
        }
        let written = self.writer.write_all(self.buffer.as_bytes());
        self.buffer.clear();
        written
    }
}

impl<W: Write + Send> Sink for JsonLines<W> {
    fn record(&mut self, record: &Record) -> io::Result<()> {
        self.push_record(record).map_err(io::Error::other)?;
        self.write_buffer(BUFFER_BYTES)
    }

    fn notice(&mut self, notice: &Notice) -> io::Result<()> {
        self.push_notice(notice).map_err(io::Error::other)?;
        self.flush()
    }

    fn flush(&mut self) -> io::Result<()> {
        self.write_buffer(1)?;
        self.writer.flush()
    }
}

impl<W> fmt::Debug for JsonLines<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JsonLines").finish_non_exhaustive()
    }
}
