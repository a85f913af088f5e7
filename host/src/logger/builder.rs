//! A logger's options, from the program and from the environment.

use std::ffi::OsString;
use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use gprint_decode::sink::{Callers, Console, Facade, Text, logger_levels};
use gprint_decode::{
    Decoder, DispFormat, Focus, Order, ParseError, Route, SaveFormat, Saver, Sink, Sites, dump,
    parse,
};
use log::LevelFilter;

use super::ending;
use super::environment;
use super::on_line::{HeldLines, OnLine};
use super::state::{Attachments, Logger, Shared, State};
use crate::cuda::Units;
use crate::model::{Emulation, Error, Memory, Overflow, Schedule};
use crate::pipeline::{AnySink, Limits, Outlet};
use crate::ring::{self, Config, Filters};
use crate::util::{Relay, Relayed, system, warn};

const DEFAULT_PATIENCE: Duration = Duration::from_secs(10);
const DEFAULT_SPOOL_BYTES: u64 = 4 << 30;
const MAX_THREADS: usize = 256;

/// Makes a [`Logger`]. A `GPRINT_*` variable that is set overrides the method that names it.
///
/// With no sink chosen, printed lines go to stdout, `gdbg!` to stderr, the level macros to the
/// `log` facade, and `gsave!` to files. Choosing any sink replaces all of those.
///
/// ```
/// let logger = gprint::Logger::builder().order(gprint::Order::Thread).prefix(true).stderr().build()?;
/// # Ok::<(), gprint::Error>(())
/// ```
#[must_use]
pub struct Builder {
    ring_bytes: u64,
    memory: Memory,
    overflow: Overflow,
    order: Order,
    prefix: bool,
    disp: DispFormat,
    pub(super) filters: Filters,
    timeout: Option<Duration>,
    emulation: Emulation,
    patience: Option<Duration>,
    spool_bytes: u64,
    threads: Option<u64>,
    pub(super) reads_environment: bool,
    /// Whether the default sinks are used when no other is chosen.
    console: bool,
    terminals: Vec<Text>,
    writers: Vec<Text>,
    log: bool,
    sinks: Vec<Box<dyn Sink>>,
    dump: Option<PathBuf>,
    /// Whether the dump takes another name if its own is taken. A program that chose it may read it back.
    may_rename_dump: bool,
    save_dir: Option<PathBuf>,
    save_format: SaveFormat,
    units: Option<&'static Units>,
    lines: Option<HeldLines>,
    relay: Option<&'static Relay>,
}

impl Logger {
    /// A logger with the default options, and those that `GPRINT_*` variables set.
    pub fn new() -> Result<Self, Error> {
        Self::builder().build()
    }

    /// Starts choosing options.
    pub fn builder() -> Builder {
        Builder::new()
    }
}

impl Builder {
    fn new() -> Self {
        Self {
            ring_bytes: 16 << 20,
            memory: Memory::default(),
            overflow: Overflow::default(),
            order: Order::default(),
            prefix: false,
            disp: DispFormat::default(),
            filters: Filters::default(),
            timeout: None,
            emulation: Emulation::default(),
            patience: None,
            spool_bytes: DEFAULT_SPOOL_BYTES,
            threads: None,
            reads_environment: true,
            console: true,
            terminals: Vec::new(),
            writers: Vec::new(),
            log: false,
            sinks: Vec::new(),
            dump: None,
            may_rename_dump: false,
            save_dir: None,
            save_format: SaveFormat::Npy,
            units: None,
            lines: None,
            relay: None,
        }
    }

    /// The ring's size in bytes, from 64 KiB to 16 GiB, rounded up to a power of two. The default
    /// is 16 MiB. `GPRINT_RING`.
    pub fn ring_size(mut self, bytes: u64) -> Self {
        self.ring_bytes = bytes;
        self
    }

    /// Where the ring lives. `GPRINT_MEMORY`.
    pub fn memory(self, memory: Memory) -> Self {
        Self { memory, ..self }
    }

    /// What happens when the ring is full. `GPRINT_OVERFLOW`.
    pub fn overflow(self, overflow: Overflow) -> Self {
        Self { overflow, ..self }
    }

    /// The order of delivery. `GPRINT_ORDER`.
    pub fn order(self, order: Order) -> Self {
        Self { order, ..self }
    }

    /// Starts each line of text with its file, line, block and thread. `GPRINT_PREFIX`.
    pub fn prefix(self, prefix: bool) -> Self {
        Self { prefix, ..self }
    }

    /// The format of each `gdisp!` that names none; by default, `short`. `GPRINT_DISP`.
    pub fn disp(self, disp: DispFormat) -> Self {
        Self { disp, ..self }
    }

    /// Stops the level macros past `level`, on the device. `GPRINT_LEVEL`.
    pub fn level(mut self, level: LevelFilter) -> Self {
        self.filters.level = level;
        self
    }

    /// Lets only these blocks and threads log. `GPRINT_FOCUS`.
    pub fn focus(mut self, focus: Focus) -> Self {
        self.filters.focus = focus;
        self
    }

    /// Lets only these call sites log. `GPRINT_SITES`.
    pub fn sites(mut self, sites: Sites) -> Self {
        self.filters.sites = sites;
        self
    }

    /// Keeps the first `records` of each site in each launch, and counts the rest. `GPRINT_LIMIT`.
    pub fn limit(mut self, records: u64) -> Self {
        self.filters.limit = Some(records);
        self
    }

    /// Makes `gbreak!` stop. With no debugger there, that ends the launch, and on the emulator the
    /// process. `GPRINT_BREAK`.
    pub fn breakpoints(mut self, on: bool) -> Self {
        self.filters.breakpoints = on;
        self
    }

    /// Makes every sync and emulation give up after this long, and report where the threads last
    /// logged. `GPRINT_TIMEOUT`.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// How long syncs wait for sinks that take nothing at all, and kernels too once the
    /// [spool](Builder::spool) is full. The default is 10 s, but for ever for the reader of stdout or stderr,
    /// and 1 s for a kernel under a display's watchdog. `GPRINT_PATIENCE`.
    pub fn patience(self, patience: Duration) -> Self {
        Self {
            patience: Some(patience),
            ..self
        }
    }

    /// The most bytes of records that wait in a temporary file while the sinks take nothing. The default
    /// is 4 GiB. `GPRINT_SPOOL`.
    pub fn spool(mut self, bytes: u64) -> Self {
        self.spool_bytes = bytes;
        self
    }

    /// The most threads that format text, up to 256. The default is two fewer than the cores, up to
    /// 16. `GPRINT_THREADS`.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = Some(threads as u64);
        self
    }

    /// The order in which the emulator runs blocks, warps and lanes. `GPRINT_SCHEDULE`.
    pub fn schedule(mut self, schedule: Schedule) -> Self {
        self.emulation.schedule = schedule;
        self
    }

    /// Whether an emulated thread may return while others of its block go on to a barrier. By default it
    /// may, as on a GPU. `GPRINT_EARLY_RETURN`.
    pub fn early_return(mut self, allowed: bool) -> Self {
        self.emulation.early_return = allowed;
        self
    }

    /// Reads no `GPRINT_*` variable, as a test might want.
    pub fn ignore_environment(self) -> Self {
        Self {
            reads_environment: false,
            ..self
        }
    }

    /// Adds stdout as a sink. It takes the level macros too, unless [`Builder::log`] does.
    pub fn stdout(mut self) -> Self {
        self.terminals.push(Text::stdout());
        self
    }

    /// Adds stderr as a sink. It takes the level macros too, unless [`Builder::log`] does.
    pub fn stderr(mut self) -> Self {
        self.terminals.push(Text::stderr());
        self
    }

    /// Adds a sink that writes all records as text. Unlike a [`Text`] given to [`Builder::sink`],
    /// it is formatted on several threads.
    pub fn writer(mut self, writer: impl Write + Send + 'static) -> Self {
        self.writers.push(Text::new(writer));
        self
    }

    /// Adds the `log` facade as a sink. Without stdout or stderr beside it, it takes printed lines
    /// too, as `Info`.
    pub fn log(self) -> Self {
        Self { log: true, ..self }
    }

    /// Adds any sink, such as a [`Capture`](crate::sink::Capture) or a crossbeam `Sender<Record>`.
    pub fn sink(mut self, sink: impl Sink + 'static) -> Self {
        self.sinks.push(Box::new(sink));
        self
    }

    /// Adds a [dump] as a sink. `GPRINT_DUMP` does too, but keeps the default sinks, unless
    /// `GPRINT_CONSOLE=0`.
    pub fn dump(self, path: impl Into<PathBuf>) -> Self {
        Self {
            dump: Some(path.into()),
            console: false,
            ..self
        }
    }

    /// Where `gsave!` writes; by default, the current directory. It is needed if other sinks are
    /// chosen, and replaces none. `GPRINT_SAVE_DIR`.
    pub fn save_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.save_dir = Some(dir.into());
        self
    }

    /// What `gsave!` writes; by default, `.npy`. `GPRINT_SAVE_FORMAT`.
    pub fn save_format(self, save_format: SaveFormat) -> Self {
        Self {
            save_format,
            ..self
        }
    }

    /// Has the logger attach these C++ units by itself, in each context that it meets.
    /// [`process::open`](crate::process::open) gives it those of the program.
    pub fn units(mut self, units: &'static Units) -> Self {
        self.units = Some(units);
        self
    }

    /// Holds all text for `on_line`, in place of stdout and stderr.
    pub(crate) fn on_line(mut self, on_line: OnLine) -> Self {
        let text = self.lines.insert(HeldLines::new(on_line)).text.clone();
        self.save_dir.get_or_insert_with(|| ".".into());
        self.writer(text)
    }

    /// Has the default sinks write to an interpreter.
    pub(crate) fn relay(self, relay: &'static Relay) -> Self {
        let relay = Some(relay);
        Self { relay, ..self }
    }

    /// Makes the logger. It needs no GPU yet.
    pub fn build(self) -> Result<Logger, Error> {
        self.build_unattached().inspect(Logger::take_units)
    }

    /// Makes a logger that has yet to take its units.
    pub(crate) fn build_unattached(mut self) -> Result<Logger, Error> {
        if self.reads_environment {
            self.read_environment(&[])?;
        }
        let is_implicit = self.relay.is_some();
        self.start(is_implicit)
    }

    /// The same for the process's own logger. No caller can mend a variable, so a wrong one is ignored.
    pub(crate) fn build_for_process(units: &'static Units) -> Result<Logger, Error> {
        let mut ignored = Vec::new();
        loop {
            let mut builder = Self::new();
            builder.units = units.has_sites().then_some(units);
            let error = match builder
                .read_environment(&ignored)
                .and_then(|()| builder.start(true))
            {
                Ok(logger) => return Ok(logger),
                Err(error) => error,
            };
            let variable = match &error {
                Error::Variable { variable, .. } => variable,
                Error::RingSize { .. } => "GPRINT_RING",
                Error::Dump(_) => "GPRINT_DUMP",
                _ => return Err(error),
            };
            warn(format_args!("{error}. {variable} is ignored"));
            ignored.push(variable);
            // Without its dump, nothing else would show the lines.
            ignored.extend((variable == "GPRINT_DUMP").then_some("GPRINT_CONSOLE"));
        }
    }

    fn read_environment(&mut self, ignored: &[&str]) -> Result<(), Error> {
        let get = |name: &str| parse::variable(name).filter(|_| !ignored.contains(&name));
        self.may_rename_dump = get("GPRINT_DUMP").is_some();
        self.read_variables(get)
            .map(|known| environment::warn_of_unknown(&known))
    }

    fn create_dump(&self, pattern: &Path) -> Result<dump::Writer, dump::Error> {
        match self.may_rename_dump {
            true => dump::Writer::create_or_number(pattern),
            false => dump::Writer::create(pattern),
        }
    }

    fn start(mut self, is_implicit: bool) -> Result<Logger, Error> {
        system::fill_closed_streams();
        let config = Config {
            words: ring::words_for(self.ring_bytes)?,
            memory: self.memory,
            overflow: self.overflow,
            has_watchdog: self.patience.is_none(),
        };
        let dump = self
            .dump
            .as_deref()
            .map(|path| self.create_dump(path))
            .transpose()?;
        let callers = Arc::default();
        let sinks = self.take_sinks(&callers);
        let threads = self
            .threads
            .map_or_else(
                || crate::util::cores().saturating_sub(2).min(16),
                |threads| threads as usize,
            )
            .clamp(1, MAX_THREADS);
        let mut decoder = Decoder::new(self.order);

        decoder.disp = self.disp;
        let limits = Limits {
            patience: self.patience.unwrap_or(DEFAULT_PATIENCE),
            waits_for_reader: self.patience.is_none(),
            spool_bytes: self.spool_bytes,
        };
        let outlet = Outlet::start(sinks, dump, decoder, threads, limits, callers)?;
        outlet.note_filters(self.filters.narrowing());
        let shared = Arc::new(Shared {
            outlet: Arc::new(outlet),
            timeout: self.timeout,
            emulation: self.emulation,
            disp: self.disp,
            process: system::process_id(),
            state: Mutex::new(State {
                config,
                filters: self.filters,
                log_level: Some(logger_levels()),
                ..State::default()
            }),
            gpus: Mutex::default(),
            busy_emulators: Mutex::default(),
            last_source: 0.into(),
            units: self.units.map(|units| Attachments {
                units,
                attached: Mutex::default(),
                attaching: Mutex::default(),
            }),
            kept_error: Mutex::default(),
            lines: self.lines,
            is_implicit,
            is_closed: false.into(),
        });
        let logger = Logger {
            shared,
            is_owner: true,
        };
        ending::enter(&logger).map(|()| logger)
    }

    fn take_sinks(&mut self, callers: &Arc<Callers>) -> Vec<AnySink> {
        let prefixed = |text: Text| text.prefix(self.prefix);
        let no_others = self.writers.is_empty() && self.sinks.is_empty();
        let use_defaults = self.console && no_others && self.terminals.is_empty() && !self.log;
        // The facade can only veto a level that no other sink would take.
        self.filters.follows_log = no_others
            && self.dump.is_none()
            && self.relay.is_none()
            && (use_defaults || self.log && self.terminals.len() < 2);
        let facade = || {
            Facade::new(
                prefixed(Text::stderr()),
                Arc::clone(callers),
                self.filters.follows_log,
            )
        };
        let mut sinks = Vec::new();
        if let Some(relay) = self.relay.filter(|_| use_defaults) {
            let console = Console::new(prefixed(relay.text(Relayed::Stdout)))
                .diverting(Route::Stderr, relay.text(Relayed::Stderr));
            sinks.push(AnySink::Console(console.diverting(Route::Facade, relay)));
        } else if use_defaults {
            let console =
                Console::new(prefixed(Text::stdout())).diverting(Route::Stderr, Text::stderr());
            sinks.push(AnySink::Console(console.diverting(Route::Facade, facade())));
        }

        let mut facade = self.log.then(facade);
        for text in self.terminals.drain(..) {
            let console = Console::new(prefixed(text));
            sinks.push(AnySink::Console(
                facade.take().into_iter().fold(console, |console, facade| {
                    console.diverting(Route::Facade, facade)
                }),
            ));
        }
        sinks.extend(facade.map(|facade| AnySink::Other(Box::new(facade))));
        sinks.extend(
            self.writers
                .drain(..)
                .map(|text| AnySink::Console(Console::new(prefixed(text)))),
        );
        sinks.extend(self.sinks.drain(..).map(AnySink::Other));
        let save_dir = self.save_dir.take().or(use_defaults.then(|| ".".into()));
        sinks.extend(save_dir.map(|dir| AnySink::Saver(Saver::new(dir, self.save_format))));
        sinks
    }

    /// Takes the settings for whose variables `get` has a value, and returns the names of all.
    pub(super) fn read_variables(
        &mut self,
        get: impl Fn(&str) -> Option<OsString>,
    ) -> Result<Vec<&'static str>, Error> {
        let mut known = vec!["GPRINT_DUMP", "GPRINT_SAVE_DIR"];
        macro_rules! read {
            ($($variable:literal: $field:expr => $parse:expr,)*) => {$(
                known.push($variable);
                if let Some(value) = get($variable) {
                    let parsed = $parse(&value.to_string_lossy());
                    $field = parsed.map_err(|cause| Error::Variable { variable: $variable, cause })?.into();
                }
            )*};
        }
        read! {
            "GPRINT_RING": self.ring_bytes => parse::size,
            "GPRINT_MEMORY": self.memory => Memory::from_str,
            "GPRINT_OVERFLOW": self.overflow => Overflow::from_str,
            "GPRINT_ORDER": self.order => Order::from_str,
            "GPRINT_PREFIX": self.prefix => parse::switch,
            "GPRINT_DISP": self.disp => DispFormat::from_str,
            "GPRINT_LEVEL": self.filters.level => parse::level,
            "GPRINT_FOCUS": self.filters.focus => Focus::from_str,
            "GPRINT_SITES": self.filters.sites => Sites::from_str,
            "GPRINT_LIMIT": self.filters.limit => parse::optional(parse::count),
            "GPRINT_BREAK": self.filters.breakpoints => parse::switch,
            "GPRINT_TIMEOUT": self.timeout => parse::optional(parse::duration),
            "GPRINT_PATIENCE": self.patience => parse::duration,
            "GPRINT_SPOOL": self.spool_bytes => parse::size,
            "GPRINT_THREADS": self.threads => parse::count,
            "GPRINT_SCHEDULE": self.emulation.schedule => Schedule::from_str,
            "GPRINT_EARLY_RETURN": self.emulation.early_return => parse::switch,
            "GPRINT_CONSOLE": self.console => parse::switch,
            "GPRINT_SAVE_FORMAT": self.save_format => SaveFormat::parse,
        }
        self.filters.level_is_asked_for |= get("GPRINT_LEVEL").is_some();
        if let Some(value) = get("GPRINT_DUMP") {
            if value == "-" {
                let cause = ParseError::new(
                    "-",
                    "a file or a folder; for standard output, give /dev/stdout and set GPRINT_CONSOLE=0",
                );
                return Err(Error::Variable {
                    variable: "GPRINT_DUMP",
                    cause,
                });
            }
            self.dump = parse::dump_path(value);
        }
        if let Some(value) = get("GPRINT_SAVE_DIR") {
            self.save_dir = Some(parse::path(value));
        }
        Ok(known)
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").finish_non_exhaustive()
    }
}
