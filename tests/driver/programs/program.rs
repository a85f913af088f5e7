//! What a made-up program consists of, and how one is drawn. Simpler choices come first, since
//! shrinking moves toward them.

use gprint::{Memory, Order, Overflow};
use log::{Level, LevelFilter};
use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BackEnd {
    Emulator,
    FakeDriver,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub back_end: BackEnd,
    pub settings: Settings,
    /// They run one after another.
    pub rounds: Vec<Round>,
    /// On the fake driver, the order of the drops at the end.
    pub drops: Vec<Thing>,
    /// See [`crate::fake::Gpu::let_faults_fail_lookups`].
    pub faults_fail_lookups: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub ring_bytes: u64,
    pub memory: Memory,
    pub overflow: Overflow,
    pub order: Order,
    pub level: LevelFilter,
    pub limit: Option<u64>,
    pub format_threads: usize,
    /// A sink beside those that the oracle reads.
    pub bad_sink: Option<BadSink>,
    /// On the emulator, whether the logger has a time-out, which every spin outlasts.
    pub times_out: bool,
}

/// What a sink does at its record of this number.
#[derive(Clone, Copy, Debug)]
pub enum BadSink {
    /// And again after as many more, a few times.
    Dawdles(usize),
    Fails(usize),
    Panics(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thing {
    Logger,
    Streams,
    Modules,
    Context(usize),
}

/// How many contexts a program may use, each on a GPU of its own.
pub const CONTEXTS: usize = 2;

#[derive(Clone, Debug)]
pub struct Round {
    /// Given to `set_ring_size` first.
    pub ring_bytes: Option<u64>,
    /// They run at once.
    pub host_threads: Vec<HostThread>,
}

/// On the fake driver, it has a stream and a module of its own.
#[derive(Clone, Debug)]
pub struct HostThread {
    pub context: usize,
    pub launches: Vec<Launch>,
}

#[derive(Clone, Debug)]
pub struct Launch {
    pub blocks: u32,
    pub threads: u32,
    pub is_named: bool,
    pub steps: Vec<Step>,
    /// Comes after this many of the steps, or after all.
    pub trouble: Option<(usize, Who, Trouble)>,
    /// On the emulator, whether each thread holds a value whose `Drop` logs.
    pub has_guard: bool,
    /// The emulator always waits.
    pub wait: Wait,
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// These threads log so many times.
    Log(Who, Message, u32),
    /// Only on the emulator.
    Barrier,
}

/// Some threads of a launch, by their index in it.
#[derive(Clone, Copy, Debug)]
pub enum Who {
    All,
    /// The index wraps around at the launch's size.
    One(u32),
    /// A bit for each lane.
    Lanes(u32),
}

impl Who {
    pub fn includes(self, index: u32, launch: &Launch) -> bool {
        match self {
            Self::All => true,
            Self::One(one) => index == one % (launch.blocks * launch.threads),
            Self::Lanes(mask) => mask >> (index % launch.threads % 32) & 1 != 0,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Message {
    Short,
    Level(Level),
    /// A line of so many `gprint!` pieces, ended by a `gprintln!`.
    Pieces(u32),
    /// A slice of so many words, and `spread` more for each of four kinds of lane.
    Long {
        words: u32,
        spread: u32,
    },
    /// A long record, with a field whose `with` function logs another in the middle of it.
    Nested,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trouble {
    Assert,
    Panic,
    /// Waits for a flag, which the host raises once it has seen the lines so far.
    Spin,
    /// Only on the fake driver, as is the next.
    IllegalAddress,
    /// The context crashes while this thread is in the middle of its next log call.
    CrashInCall,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Sync,
    /// It runs out first if the kernel spins.
    SyncTimeout,
    Stream {
        then_flush: bool,
    },
    CopyBack {
        then_flush: bool,
    },
    /// Flushes while the kernel may still be running.
    Flush,
    None,
}

const RINGS: &[u64] = &[1 << 20, 128 << 10, 64 << 10, 64 << 10, 64 << 10];
/// A step's threads write at most about this many words or calls, which keeps a program quick.
const STEP_WORDS: u32 = 16 << 10;
const STEP_CALLS: u32 = 700;
/// The length of both slices of a [`Message::Nested`]: more than one batch holds.
pub const NESTED_WORDS: u32 = 70;

fn who() -> impl Strategy<Value = Who> {
    prop_oneof![
        (0..4u32).prop_map(Who::One),
        (0..200u32).prop_map(Who::One),
        Just(Who::All),
        any::<u32>().prop_map(Who::Lanes),
    ]
}

fn step() -> impl Strategy<Value = Step> {
    let message = prop_oneof![
        3 => Just(Message::Short),
        3 => select(Vec::from_iter(Level::iter())).prop_map(Message::Level),
        3 => (1..4u32).prop_map(Message::Pieces),
        3 => (0..400u32, select(&[0, 1, 40][..]))
            .prop_map(|(words, spread)| Message::Long { words, spread }),
        1 => Just(Message::Nested),
    ];
    let times = prop_oneof![12 => Just(1), 3 => 2..6u32, 1 => 6..STEP_CALLS];
    prop_oneof![
        9 => (who(), message, times).prop_map(|(who, message, times)| Step::Log(who, message, times)),
        1 => Just(Step::Barrier),
    ]
}

fn launch(back_end: BackEnd) -> impl Strategy<Value = Launch> {
    use Trouble::{Assert, CrashInCall, IllegalAddress, Panic, Spin};
    let is_emulated = back_end == BackEnd::Emulator;
    let troubles: &[Trouble] = match back_end {
        BackEnd::Emulator => &[Assert, Panic, Spin],
        BackEnd::FakeDriver => &[Assert, Panic, Spin, Spin, IllegalAddress, CrashInCall],
    };
    let wait = prop_oneof![
        2 => Just(Wait::Sync),
        2 => Just(Wait::SyncTimeout),
        2 => any::<bool>().prop_map(|then_flush| Wait::Stream { then_flush }),
        2 => any::<bool>().prop_map(|then_flush| Wait::CopyBack { then_flush }),
        1 => Just(Wait::Flush),
        2 => Just(Wait::None),
    ];
    let shape = (1..4u32, select(&[1, 2, 3, 8, 32, 33, 64][..]));
    let trouble = weighted(0.25, (0..5usize, who(), select(troubles)));
    let flags = (prop::bool::weighted(0.2), prop::bool::weighted(0.1));
    (shape, vec(step(), 1..5), trouble, flags, wait).prop_map(
        move |((blocks, threads), steps, trouble, (is_named, has_guard), wait)| {
            let mut launch = Launch {
                blocks,
                threads,
                is_named,
                steps: Vec::new(),
                trouble,
                has_guard: has_guard && is_emulated,
                wait: if is_emulated { Wait::Sync } else { wait },
            };
            let can_run = |step: &Step| is_emulated || !matches!(step, Step::Barrier);
            launch.steps = steps
                .into_iter()
                .filter(can_run)
                .map(|step| trimmed(step, &launch))
                .collect();
            launch
        },
    )
}

/// The step, within [`STEP_WORDS`] and [`STEP_CALLS`].
fn trimmed(step: Step, launch: &Launch) -> Step {
    let Step::Log(who, mut message, times) = step else {
        return step;
    };
    let threads = (0..launch.blocks * launch.threads).filter(|&index| who.includes(index, launch));
    let threads = threads.count().max(1) as u32;
    let most = match &mut message {
        Message::Long { words, spread } => {
            *words = (*words).min(STEP_WORDS / threads);
            STEP_WORDS / (*words + 2 * *spread + 32)
        }
        Message::Nested => STEP_WORDS / (3 * NESTED_WORDS),
        Message::Pieces(pieces) => STEP_CALLS / (*pieces + 1),
        Message::Short | Message::Level(_) => STEP_CALLS,
    };
    Step::Log(who, message, times.min(most / threads).max(1))
}

fn settings(back_end: BackEnd) -> impl Strategy<Value = Settings> {
    use Overflow::{KeepFirst, KeepLast, Wait};
    let bad_sink = prop_oneof![
        (1..40usize).prop_map(BadSink::Dawdles),
        (1..200usize).prop_map(BadSink::Fails),
        (1..200usize).prop_map(BadSink::Panics),
    ];
    let ring = (
        select(RINGS),
        select(
            &[
                Memory::Mapped,
                Memory::Mapped,
                Memory::Mapped,
                Memory::Device,
            ][..],
        ),
        select(&[Wait, Wait, KeepFirst, KeepLast][..]),
    );
    let filters = (
        select(
            &[
                LevelFilter::Trace,
                LevelFilter::Trace,
                LevelFilter::Warn,
                LevelFilter::Off,
            ][..],
        ),
        weighted(0.1, 0..50u64),
    );
    let output = (
        select(&[Order::Arrival, Order::Arrival, Order::Thread][..]),
        1..3usize,
        weighted(0.3, bad_sink),
    );
    (ring, filters, output, prop::bool::weighted(0.15)).prop_map(
        move |(
            (ring_bytes, memory, overflow),
            (level, limit),
            (order, format_threads, bad_sink),
            times_out,
        )| Settings {
            ring_bytes,
            memory,
            overflow,
            order,
            level,
            limit,
            format_threads,
            bad_sink,
            times_out: times_out && back_end == BackEnd::Emulator,
        },
    )
}

pub fn programs(back_end: BackEnd) -> impl Strategy<Value = Program> {
    let host_thread = move || {
        (select(&[0, 0, 0, 1][..]), vec(launch(back_end), 1..3))
            .prop_map(|(context, launches)| HostThread { context, launches })
    };
    let round = move || {
        let host_threads = prop_oneof![vec(host_thread(), 1), vec(host_thread(), 1..4)];
        (weighted(0.15, select(RINGS)), host_threads).prop_map(|(ring_bytes, host_threads)| Round {
            ring_bytes,
            host_threads,
        })
    };
    let things = [Thing::Logger, Thing::Streams, Thing::Modules];
    let drops = Vec::from_iter(things.into_iter().chain((0..CONTEXTS).map(Thing::Context)));
    let rounds = prop_oneof![3 => vec(round(), 1), 1 => vec(round(), 1..3)];
    (
        settings(back_end),
        rounds,
        Just(drops).prop_shuffle(),
        any::<bool>(),
    )
        .prop_map(move |(settings, mut rounds, drops, faults_fail_lookups)| {
            if back_end == BackEnd::FakeDriver {
                keep_one_crash_per_context(&mut rounds);
            }
            Program {
                back_end,
                settings,
                rounds,
                drops,
                faults_fail_lookups,
            }
        })
}

/// One crash may cut off another's report, and then the oracle could not say which is due.
fn keep_one_crash_per_context(rounds: &mut [Round]) {
    let mut crashes = [false; CONTEXTS];
    for host_thread in rounds.iter_mut().flat_map(|round| &mut round.host_threads) {
        for launch in &mut host_thread.launches {
            let has_crash = &mut crashes[host_thread.context];
            launch.trouble.take_if(|trouble| {
                trouble.2 != Trouble::Spin && std::mem::replace(has_crash, true)
            });
        }
    }
}
