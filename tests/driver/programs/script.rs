//! A program's launches, spelled out as what each thread does, and the kernel that does it.
//!
//! Every log call has an id, which its message starts with and from which its whole text follows.
//! The kernel notes how far each call got, without gprint's help.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering};

use gprint_device::compat::thread;
use gprint_device::{Format, gassert, gdebug, gerror, ginfo, gprint, gprintln, gtrace, gwarn};
use log::Level;

use super::program::{BackEnd, Launch, Message, NESTED_WORDS, Program, Step, Trouble};
use crate::fake::{Code, Flag, kernel};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Line,
    Piece,
    Level(Level),
    /// A line with a slice of so many words.
    Long(u32),
    /// A long line, in the middle of which the call before it is made.
    Outer,
    /// A line from a destructor, which a GPU would not run after a failure.
    Guard,
}

/// One log call of one thread.
#[derive(Debug)]
pub struct Call {
    pub id: usize,
    /// An index into [`Script::launches`].
    pub launch: usize,
    pub block: u32,
    pub thread: u32,
    pub form: Form,
    /// The bits below. Release and acquire, so that a host that sees a call return sees its batch.
    progress: AtomicU8,
}

const BEGUN: u8 = 1;
const REACHED: u8 = 2;
const RETURNED: u8 = 4;

impl Call {
    /// Whether the thread came to the macro.
    pub fn has_begun(&self) -> bool {
        self.progress.load(Ordering::Acquire) & BEGUN != 0
    }

    /// Whether it passed the filters, and so evaluated its arguments.
    pub fn was_reached(&self) -> bool {
        self.progress.load(Ordering::Acquire) & REACHED != 0
    }

    pub fn has_returned(&self) -> bool {
        self.progress.load(Ordering::Acquire) & RETURNED != 0
    }

    fn note(&self, bit: u8) -> usize {
        self.progress.fetch_or(bit, Ordering::Release);
        self.id
    }

    fn words(&self, len: u32) -> Vec<u64> {
        (0..len.into())
            .map(|index: u64| (self.id as u64 + index * index) % 1000)
            .collect()
    }

    /// The message, as std formats it.
    pub fn text(&self) -> String {
        match self.form {
            Form::Long(len) => format!("{}:{:?};", self.id, self.words(len)),
            Form::Outer => {
                let (words, inner) = (self.words(NESTED_WORDS), self.id - 1);
                format!("{}:Outer {{ words: {words:?}, inner: {inner} }};", self.id)
            }
            _ => format!("{}:;", self.id),
        }
    }

    /// More than the call can take of a ring, even with a batch to itself.
    pub fn most_ring_bytes(&self) -> u64 {
        match self.form {
            Form::Long(len) => 256 + 11 * u64::from(len),
            Form::Outer => 1024,
            _ => 128,
        }
    }

    /// `calls` are the script's.
    fn make(&self, calls: &[Self]) {
        self.note(BEGUN);
        match self.form {
            Form::Line | Form::Guard => gprintln!("{}:;", self.note(REACHED)),
            Form::Piece => gprint!("{}:;", self.note(REACHED)),
            Form::Level(Level::Error) => gerror!("{}:;", self.note(REACHED)),
            Form::Level(Level::Warn) => gwarn!("{}:;", self.note(REACHED)),
            Form::Level(Level::Info) => ginfo!("{}:;", self.note(REACHED)),
            Form::Level(Level::Debug) => gdebug!("{}:;", self.note(REACHED)),
            Form::Level(Level::Trace) => gtrace!("{}:;", self.note(REACHED)),
            Form::Long(len) => {
                gprintln!("{}:{:?};", self.note(REACHED), self.words(len).as_slice())
            }
            Form::Outer => gprintln!(
                "{}:{:?};",
                self.note(REACHED),
                Outer {
                    words: &self.words(NESTED_WORDS),
                    inner: &calls[self.id - 1]
                }
            ),
        }
        self.note(RETURNED);
    }
}

#[derive(Format)]
struct Outer<'a> {
    words: &'a [u64],
    #[gprint(with = make_inner, as = usize)]
    inner: &'a Call,
}

fn make_inner(call: &&Call) -> usize {
    call.make(&[]);
    call.id
}

#[derive(Clone, Copy)]
enum Action {
    Log(usize),
    Barrier,
    Trouble(Trouble),
}

struct Thread {
    actions: Vec<Action>,
    guard: Option<usize>,
}

pub struct LaunchScript {
    pub plan: Launch,
    /// Which context it runs in, on the fake driver.
    pub context: usize,
    pub calls: Range<usize>,
    threads: Vec<Thread>,
    /// Raised by the first thread that comes to the launch's trouble.
    pub in_trouble: Flag,
    /// Ends a spin.
    pub go_on: Flag,
}

impl LaunchScript {
    /// The trouble that a thread has come to.
    pub fn trouble(&self) -> Option<Trouble> {
        self.plan
            .trouble
            .filter(|_| self.in_trouble.is_raised())
            .map(|trouble| trouble.2)
    }

    pub fn has_crashed(&self) -> bool {
        self.trouble()
            .is_some_and(|trouble| trouble != Trouble::Spin)
    }
}

pub struct Script {
    back_end: BackEnd,
    /// By id. A thread's calls have rising ids.
    pub calls: Vec<Call>,
    /// In the order of the program's rounds and host threads.
    pub launches: Vec<LaunchScript>,
}

impl Script {
    pub fn new(program: &Program) -> Self {
        let mut script = Self {
            back_end: program.back_end,
            calls: Vec::new(),
            launches: Vec::new(),
        };
        for host_thread in program.rounds.iter().flat_map(|round| &round.host_threads) {
            for plan in &host_thread.launches {
                let first_call = script.calls.len();
                let indices = 0..plan.blocks * plan.threads;
                let threads = indices
                    .map(|index| script.add_thread(plan, index))
                    .collect();
                script.launches.push(LaunchScript {
                    plan: plan.clone(),
                    context: host_thread.context,
                    calls: first_call..script.calls.len(),
                    threads,
                    in_trouble: Flag::default(),
                    go_on: Flag::default(),
                });
            }
        }
        script
    }

    fn add_thread(&mut self, plan: &Launch, index: u32) -> Thread {
        let mut add_call = |form| {
            let id = self.calls.len();
            self.calls.push(Call {
                id,
                launch: self.launches.len(),
                block: index / plan.threads,
                thread: index % plan.threads,
                form,
                progress: AtomicU8::new(0),
            });
            id
        };
        let mut steps: Vec<Vec<Action>> = Vec::new();
        for &step in &plan.steps {
            steps.push(match step {
                Step::Barrier => vec![Action::Barrier],
                Step::Log(who, message, times) if who.includes(index, plan) => {
                    let forms = forms(message, index).repeat(times as usize);
                    forms
                        .into_iter()
                        .map(&mut add_call)
                        .map(Action::Log)
                        .collect()
                }
                Step::Log(..) => Vec::new(),
            });
        }
        if let Some((after, who, trouble)) = plan.trouble
            && who.includes(index, plan)
        {
            steps.insert(after.min(steps.len()), vec![Action::Trouble(trouble)]);
        }
        Thread {
            actions: steps.concat(),
            guard: plan.has_guard.then(|| add_call(Form::Guard)),
        }
    }

    pub fn calls_of(&self, launch: usize) -> &[Call] {
        &self.calls[self.launches[launch].calls.clone()]
    }

    /// One thread of the launch with this index.
    pub fn kernel(&self, launch: usize) {
        struct Guard<'a>(&'a Call);
        impl Drop for Guard<'_> {
            fn drop(&mut self) {
                self.0.make(&[]);
            }
        }
        let thread = &self.launches[launch].threads[thread::index_1d() as usize];
        let _guard = thread.guard.map(|id| Guard(&self.calls[id]));
        for &action in &thread.actions {
            match action {
                Action::Log(id) if self.is_inner(id) => {}
                Action::Log(id) => self.calls[id].make(&self.calls),
                Action::Barrier => thread::sync_threads(),
                Action::Trouble(trouble) => self.get_into(trouble, launch),
            }
        }
    }

    /// Whether the call is made by the next one's `with` function.
    fn is_inner(&self, id: usize) -> bool {
        self.calls
            .get(id + 1)
            .is_some_and(|next| next.form == Form::Outer)
    }

    /// Whether the call has passed the filters and has all its values. An outer call lacks one until
    /// its `with` function returns.
    pub fn has_values(&self, call: &Call) -> bool {
        call.was_reached() && (call.form != Form::Outer || self.calls[call.id - 1].has_returned())
    }

    fn get_into(&self, trouble: Trouble, launch: usize) {
        let (in_trouble, index) = (self.launches[launch].in_trouble.clone(), thread::index_1d());
        if trouble == Trouble::CrashInCall {
            return kernel::interrupt_next_call(move || {
                in_trouble.raise();
                kernel::crash(Code::ILLEGAL_ADDRESS)
            });
        }
        in_trouble.raise();
        match (trouble, self.back_end) {
            (Trouble::Spin, _) => self.launches[launch].go_on.wait(),
            (Trouble::Assert, _) => gassert!(false, "launch {launch} thread {index} failed"),
            (Trouble::Panic, BackEnd::Emulator) => panic!("launch {launch} thread {index} failed"),
            (Trouble::Panic, BackEnd::FakeDriver) => {
                kernel::report_panic(format_args!("launch {launch} thread {index} failed"))
            }
            (Trouble::IllegalAddress | Trouble::CrashInCall, _) => {
                kernel::crash(Code::ILLEGAL_ADDRESS)
            }
        }
    }
}

/// The calls that make one message in the thread with this index.
fn forms(message: Message, index: u32) -> Vec<Form> {
    match message {
        Message::Short => vec![Form::Line],
        Message::Nested => vec![Form::Long(NESTED_WORDS), Form::Outer],
        Message::Level(level) => vec![Form::Level(level)],
        Message::Pieces(pieces) => [vec![Form::Piece; pieces as usize], vec![Form::Line]].concat(),
        Message::Long { words, spread } => vec![Form::Long(words + index % 4 * spread)],
    }
}
