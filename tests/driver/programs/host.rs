//! Runs a made-up program, and keeps all that the oracle needs.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use gprint::{Builder, Entry, Error, Logger, Memory, Order, Overflow, dump};

use super::endings::Last;
use super::program::{BackEnd, CONTEXTS, Program, Thing, Trouble, Wait};
use super::script::{Call, Script};
use super::sinks::{Misbehaving, Shared};
use super::{PATIENCE, Verdict, ensure, entries};
use crate::fake::{Context, Flag, Gpu, Module, Stream};

/// A time-out that a spinning kernel outlasts.
const TIME_OUT: Duration = Duration::from_millis(10);

/// All that a program did and gave.
pub struct Run {
    pub program: Program,
    pub script: Arc<Script>,
    pub waits: Vec<Waited>,
    pub sink: Vec<Entry>,
    pub dump: Vec<Entry>,
    /// What a sink of text was given.
    pub text: String,
}

/// A call of gprint's that promises to deliver, and what it returned.
pub struct Waited {
    pub function: &'static str,
    /// The launches that it waited for, or that had ended before it. If it waited for none, the range
    /// is empty, and starts at its stream's first.
    pub launches: Range<usize>,
    /// The log calls that it has to account for, if it succeeds or times out.
    pub due: Vec<usize>,
    /// For each log call, whether it had returned when this began, and had begun when this returned.
    pub returned_before: Vec<bool>,
    pub begun_by_end: Vec<bool>,
    /// Whether a sink had failed before it began.
    pub sink_had_failed: bool,
    pub outcome: Result<(), Error>,
    /// How many entries the sink had when it returned.
    pub entries: usize,
}

/// What a program's host threads share.
struct Host<'a> {
    program: &'a Program,
    script: Arc<Script>,
    sink: Shared<Entry>,
    text: Shared<u8>,
    sink_has_failed: Flag,
    waits: Shared<Waited>,
}

/// What a program holds of the fake driver. The fields are dropped in this order.
#[derive(Default)]
struct Cuda {
    /// One of each for every host thread.
    streams: Vec<Stream>,
    modules: Vec<Module>,
    contexts: [Option<Context>; CONTEXTS],
    gpus: Vec<Gpu>,
}

pub fn run(program: &Program) -> Result<Run, String> {
    let (host, folder) = (Host::new(program), tempfile::tempdir().unwrap());
    let path = folder.path().join("run.gplog");
    host.main(host.builder(&path).build().unwrap(), None)?;
    host.finish(&path)
}

/// Runs the program until it would drop its logger, and calls `end`, which ends the process. `judge` is
/// called as the logger closes.
pub fn run_until(program: &Program, end: &dyn Fn(), judge: fn(Result<Run, String>)) -> ! {
    let host = &*Box::leak(Box::new(Host::new(Box::leak(Box::new(program.clone())))));
    let path = std::env::temp_dir().join("run.gplog");
    let builder = host
        .builder(&path)
        .sink(Last(Some(Box::new(move || judge(host.finish(&path))))));
    panic!(
        "the process went on: {:?}",
        host.main(builder.build().unwrap(), Some(end))
    );
}

impl<'a> Host<'a> {
    fn new(program: &'a Program) -> Self {
        Self {
            program,
            script: Arc::new(Script::new(program)),
            sink: Shared::new(),
            text: Shared::new(),
            sink_has_failed: Flag::default(),
            waits: Shared::new(),
        }
    }

    fn finish(&self, dump: &Path) -> Result<Run, String> {
        let dump: Result<_, _> = dump::Reader::open(dump).and_then(Iterator::collect);
        Ok(Run {
            program: self.program.clone(),
            waits: self.waits.take(),
            sink: self.sink.take(),
            dump: dump.map_err(|error| error.to_string())?,
            text: String::from_utf8(self.text.take()).unwrap(),
            script: Arc::clone(&self.script),
        })
    }

    fn builder(&self, dump: &Path) -> Builder {
        let settings = self.program.settings;
        let mut builder = Logger::builder()
            .ignore_environment()
            .patience(PATIENCE)
            .ring_size(settings.ring_bytes)
            .memory(settings.memory)
            .overflow(settings.overflow)
            .order(settings.order)
            .level(settings.level)
            .threads(settings.format_threads);
        if let Some(limit) = settings.limit {
            builder = builder.limit(limit);
        }
        if settings.times_out {
            builder = builder.timeout(TIME_OUT);
        }
        if let Some(how) = settings.bad_sink {
            let has_failed = self.sink_has_failed.clone();
            builder = builder.sink(Misbehaving {
                how,
                records: 0,
                has_failed,
            });
        }
        builder
            .sink(self.sink.clone())
            .writer(self.text.clone())
            .dump(dump)
    }

    fn main(&self, mut logger: Logger, end: Option<&dyn Fn()>) -> Verdict {
        let mut cuda = Cuda::default();
        if self.program.back_end == BackEnd::FakeDriver {
            self.set_up(&mut cuda, &logger);
        }
        let (mut host_threads, mut launches, mut verdict) = (0, 0, Ok(()));
        for round in &self.program.rounds {
            if let Some(bytes) = round.ring_bytes {
                self.wait("set_ring_size", 0..launches, || logger.set_ring_size(bytes));
            }
            verdict = verdict.and(thread::scope(|scope| {
                let mut running = Vec::new();
                for plan in &round.host_threads {
                    let (own, logger) = (launches..launches + plan.launches.len(), &logger);
                    let stream = cuda
                        .streams
                        .get(host_threads)
                        .zip(cuda.modules.get(host_threads));
                    (host_threads, launches) = (host_threads + 1, own.end);
                    running.push(scope.spawn(move || {
                        own.clone().try_for_each(|launch| match stream {
                            Some((stream, module)) => {
                                self.launch(logger, stream, module, own.start..launch + 1)
                            }
                            None => self.emulate(logger, launch),
                        })
                    }));
                }
                running
                    .into_iter()
                    .try_for_each(|thread| thread.join().unwrap())
            }));
        }
        let mut logger = Some(logger);
        for thing in &self.program.drops {
            match *thing {
                Thing::Logger if end.is_some() && verdict.is_ok() => {
                    // A signal gives kernels only a second, which a busy machine may not.
                    poll(|| cuda.streams.iter().all(Stream::is_idle));
                    end.iter().for_each(|end| end());
                }
                Thing::Logger => drop(logger.take()),
                Thing::Streams => cuda.streams.clear(),
                Thing::Modules => cuda.modules.clear(),
                Thing::Context(index) => cuda.contexts[index] = None,
            }
        }
        verdict
    }

    fn set_up(&self, cuda: &mut Cuda, logger: &Logger) {
        for plan in self
            .program
            .rounds
            .iter()
            .flat_map(|round| &round.host_threads)
        {
            let context = cuda.contexts[plan.context].get_or_insert_with(|| {
                let gpu = Gpu::new();
                if self.program.faults_fail_lookups {
                    gpu.let_faults_fail_lookups();
                }
                let context = gpu.context();
                cuda.gpus.push(gpu);
                context
            });
            context.make_current();
            let module = context.module();
            module.attach(logger).unwrap();
            cuda.modules.push(module);
            cuda.streams.push(context.stream());
        }
    }

    fn emulate(&self, logger: &Logger, launch: usize) -> Verdict {
        let (script, plan) = (&self.script, &self.script.launches[launch].plan);
        let emulate = || {
            let kernel = || script.kernel(launch);
            // SAFETY: the kernel's threads share only atomics.
            unsafe {
                if plan.is_named {
                    logger.emulate_named(&launch.to_string(), plan.blocks, plan.threads, kernel)
                } else {
                    logger.emulate(plan.blocks, plan.threads, kernel)
                }
            }
        };
        thread::scope(|scope| {
            let emulation = scope.spawn(|| self.wait("emulate", launch..launch + 1, emulate));
            self.watch_spin(
                launch,
                || emulation.is_finished(),
                || {
                    if self.program.settings.times_out {
                        thread::sleep(2 * TIME_OUT);
                    }
                },
            )
        })
    }

    /// Starts the last of this stream's `launches`, and waits for it as its plan says.
    fn launch(
        &self,
        logger: &Logger,
        stream: &Stream,
        module: &Module,
        launches: Range<usize>,
    ) -> Verdict {
        let launch = launches.end - 1;
        let (script, plan) = (Arc::clone(&self.script), &self.script.launches[launch].plan);
        if plan.is_named {
            // It fails only after a crash, which the waits report.
            drop(logger.mark(stream, &launch.to_string()));
        }
        stream.launch(module, plan.blocks, plan.threads, move || {
            script.kernel(launch)
        });
        let flush_meanwhile = || self.wait_meanwhile("flush", launches.clone(), || logger.flush());
        let verdict = self.watch_spin(
            launch,
            || stream.is_idle(),
            || match plan.wait {
                Wait::SyncTimeout => {
                    self.wait_meanwhile("sync_timeout", launches.clone(), || {
                        logger.sync_timeout(stream, TIME_OUT)
                    });
                }
                Wait::Flush => flush_meanwhile(),
                _ => {}
            },
        );
        let flush = |is_wanted: bool| {
            if is_wanted {
                self.wait("flush", launches.clone(), || logger.flush());
            }
        };
        match plan.wait {
            Wait::Sync => self.wait("sync", launches.clone(), || logger.sync(stream)),
            Wait::SyncTimeout => self.wait("sync", launches.clone(), || {
                logger.sync_timeout(stream, 2 * PATIENCE)
            }),
            // The program's own waits fail after a crash, and it goes on regardless.
            Wait::Stream { then_flush } => flush((stream.synchronize(), then_flush).1),
            Wait::CopyBack { then_flush } => flush((stream.copy_back(), then_flush).1),
            Wait::Flush => flush_meanwhile(),
            Wait::None => {}
        }
        verdict
    }

    /// Makes a call that is due to deliver all of these launches.
    fn wait(
        &self,
        function: &'static str,
        launches: Range<usize>,
        call: impl FnOnce() -> Result<(), Error>,
    ) {
        let due = self
            .calls_of(launches.clone())
            .map(|call| call.id)
            .collect();
        self.note(function, launches, due, call);
    }

    /// Makes a call that is due to deliver what these launches have logged so far.
    fn wait_meanwhile(
        &self,
        function: &'static str,
        launches: Range<usize>,
        call: impl FnOnce() -> Result<(), Error>,
    ) {
        let returned = self
            .calls_of(launches.clone())
            .filter(|call| call.has_returned());
        self.note(
            function,
            launches.start..launches.start,
            returned.map(|call| call.id).collect(),
            call,
        );
    }

    fn note(
        &self,
        function: &'static str,
        launches: Range<usize>,
        due: Vec<usize>,
        call: impl FnOnce() -> Result<(), Error>,
    ) {
        let sink_had_failed = self.sink_has_failed.is_raised();
        let returned_before = self.script.calls.iter().map(Call::has_returned).collect();
        let outcome = call();
        let entries = self.sink.lock().len();
        self.waits.lock().push(Waited {
            function,
            launches,
            due,
            returned_before,
            begun_by_end: self.script.calls.iter().map(Call::has_begun).collect(),
            sink_had_failed,
            outcome,
            entries,
        });
    }

    fn calls_of(&self, launches: Range<usize>) -> impl Iterator<Item = &Call> {
        launches.flat_map(|launch| self.script.calls_of(launch))
    }

    /// If the launch comes to spin: sees that its lines so far arrive by themselves, calls
    /// `meanwhile`, and lets it go on.
    fn watch_spin(
        &self,
        launch: usize,
        has_ended: impl Fn() -> bool,
        meanwhile: impl FnOnce(),
    ) -> Verdict {
        let script = &self.script.launches[launch];
        if !matches!(script.plan.trouble, Some((_, _, Trouble::Spin))) {
            return Ok(());
        }
        let spins = poll(|| script.in_trouble.is_raised() || has_ended());
        let verdict = if script.in_trouble.is_raised() {
            let verdict = self.await_lines(launch, has_ended);
            meanwhile();
            verdict
        } else {
            spins
                .then_some(())
                .ok_or(format!("launch {launch} never came to its spin"))
        };
        script.go_on.raise();
        verdict
    }

    fn await_lines(&self, launch: usize, has_ended: impl Fn() -> bool) -> Verdict {
        let settings = self.program.settings;
        if (settings.memory, settings.overflow, settings.order)
            != (Memory::Mapped, Overflow::Wait, Order::Arrival)
        {
            return Ok(());
        }
        let logged = self
            .script
            .calls_of(launch)
            .iter()
            .filter(|call| self.script.has_values(call));
        let (mut awaited, mut seen): (BTreeSet<usize>, _) =
            (logged.map(|call| call.id).collect(), 0);
        let came = poll(|| {
            let sink = self.sink.lock();
            for record in entries::records(&sink[std::mem::replace(&mut seen, sink.len())..]) {
                entries::id_in(&record.to_string()).map(|id| awaited.remove(&id));
            }
            // A crash of the context, or the emulator's time-out, ends the spin.
            awaited.is_empty() || has_ended() || self.has_timed_out(&sink)
        });
        ensure!(
            came,
            "while launch {launch} spun, these lines never came: {awaited:?}"
        );
        Ok(())
    }

    fn has_timed_out(&self, sink: &[Entry]) -> bool {
        self.program.settings.times_out && entries::faults(sink).any(entries::is_time_out)
    }
}

/// Whether the condition came to hold within [`PATIENCE`].
fn poll(mut holds: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !holds() {
        if start.elapsed() > PATIENCE {
            return false;
        }
        thread::sleep(Duration::from_micros(500));
    }
    true
}
