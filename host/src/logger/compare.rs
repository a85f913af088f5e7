//! Finds races, by running emulations in several orders and comparing what they log.

use std::collections::BTreeMap;
use std::fmt::{self, Debug};
use std::time::Duration;

use gprint_decode::Record;
use gprint_decode::compare::{self, Tolerance};
use gprint_decode::sink::Capture;

use super::builder::Builder;
use super::state::Logger;
use crate::model::{Error, Schedule};

const SEEDS: u64 = 6;
/// For each emulation, so that a deadlock fails a test and doesn't hang it.
const TIMEOUT: Duration = Duration::from_secs(120);
/// How much of a message or a result a report shows.
const SHOWN_CHARS: usize = 300;

/// Calls `run` under the forward schedule, the reverse one and six seeds, and fails at the first
/// schedule under which a thread logs another value, or `run` gives another result or an error.
///
/// `run` makes fresh inputs, emulates on the logger that it is given, and may return the outputs.
/// Those are compared by their `Debug` text, and the forward run's come back. Addresses are not
/// compared. No `GPRINT_*` variable affects it, and an emulation times out after two minutes.
///
/// ```
/// use gprint_device::compat::{shared_array, thread};
///
/// let racy = || unsafe {
///     let (tile, t) = (shared_array![usize; 64], thread::thread_idx_x() as usize);
///     *tile.add(t) = t;
///     // A barrier is missing here.
///     gprint_device::gprintln!("{}", *tile.add(t / 2));
/// };
/// // SAFETY: the kernel touches only shared memory.
/// let outcome = gprint::emulator::compare_schedules(|logger| unsafe { logger.emulate(1, 64, racy) });
/// assert_eq!(outcome.unwrap_err().record().unwrap().thread(), [1, 0, 0]);
/// ```
pub fn compare_schedules<T: Debug>(
    run: impl FnMut(&Logger) -> Result<T, Error>,
) -> Result<T, ScheduleError> {
    compare_schedules_with(|builder| builder, run)
}

/// As [`compare_schedules`], with other options for each logger, such as [`Builder::early_return`].
pub fn compare_schedules_with<T: Debug>(
    configure: impl Fn(Builder) -> Builder,
    mut run: impl FnMut(&Logger) -> Result<T, Error>,
) -> Result<T, ScheduleError> {
    let mut run_under = |schedule| {
        let builder = configure(Logger::builder().timeout(TIMEOUT)).ignore_environment();
        Run::new(builder.schedule(schedule), &mut run).map_err(|problem| problem.under(schedule))
    };
    let forward = run_under(Schedule::Forward)?;
    for schedule in [Schedule::Reverse]
        .into_iter()
        .chain((1..=SEEDS).map(Schedule::Seed))
    {
        if let Some(problem) = run_under(schedule)?.first_difference(&forward) {
            return Err(problem.under(schedule));
        }
    }
    if forward.threads.is_empty() && size_of::<T>() == 0 {
        return Err(Problem::NothingCompared.under(Schedule::Forward));
    }
    Ok(forward.result)
}

/// The launch's kernel and number, and then the block and the thread, with z first.
type ThreadId = (Option<String>, u64, [u32; 3], [u32; 3]);

struct Run<T> {
    /// Each thread's records, in the order in which it logged them.
    threads: BTreeMap<ThreadId, Vec<Record>>,
    result: T,
}

impl<T: Debug> Run<T> {
    fn new(
        builder: Builder,
        run: impl FnOnce(&Logger) -> Result<T, Error>,
    ) -> Result<Self, Problem> {
        let output = Capture::new();
        let logger = builder.sink(output.clone()).build();
        let result = logger
            .and_then(|logger| run(&logger))
            .map_err(Problem::Failed)?;
        if let Some(loss) = output.losses().first() {
            return Err(Problem::Incomplete(loss.to_string()));
        }
        let mut threads = BTreeMap::<_, Vec<_>>::new();
        for record in output.records() {
            if !compare::is_whole(&record) {
                return Err(Problem::Incomplete(format!(
                    "a value at {} is cut short or out of bounds; `gsave!` logs an array of any length whole",
                    record.site()
                )));
            }
            let z_first = |[x, y, z]: [u32; 3]| [z, y, x];
            let id = (
                record.kernel().map(String::from),
                record.launch(),
                z_first(record.block()),
                z_first(record.thread()),
            );
            threads.entry(id).or_default().push(record);
        }
        Ok(Self { threads, result })
    }

    fn record(&self, id: &ThreadId, index: usize) -> Option<&Record> {
        self.threads.get(id)?.get(index)
    }

    /// How this run differs from the forward one. It picks the differing record that comes earliest in
    /// its thread, as the nearest to the cause, and else compares the results.
    fn first_difference(&self, forward: &Self) -> Option<Problem> {
        let ids = forward.threads.keys().chain(self.threads.keys());
        let differences = ids.filter_map(|id| {
            let index = (0..)
                .map(|index| [forward.record(id, index), self.record(id, index)])
                .take_while(|pair| pair.iter().any(Option::is_some))
                .position(|pair| !matches!(pair, [Some(a), Some(b)] if is_same(a, b)))?;
            let record = forward.record(id, index).or(self.record(id, index))?;
            Some((record.which_launch().arrival(), index, id))
        });
        if let Some((_, index, id)) = differences.min() {
            let records = [forward, self].map(|run| run.record(id, index).cloned());
            return Some(Problem::Records(Box::new(records)));
        }
        let [a, b] = [forward, self].map(|run| without_addresses(&run.result));
        (a != b).then(|| Problem::Results(index_of_difference(&a, &b), where_they_part([&a, &b])))
    }
}

fn is_same(a: &Record, b: &Record) -> bool {
    a.site() == b.site() && !Tolerance::default().finds_different([a, b])
}

/// A result's `Debug` text, with `0x…` for each pointer that is not null: each run allocates its own inputs.
fn without_addresses(result: &impl Debug) -> String {
    // Under `+` a pointer gets a sign, which text that only looks like one doesn't.
    let (plain, signed) = (format!("{result:?}"), format!("{result:+?}"));
    if plain.contains("+0x") || plain.matches("0x").count() != signed.matches("0x").count() {
        return plain;
    }
    let are_pointers = signed.split("0x").map(|before| before.ends_with('+'));
    let mut parts = plain.split("0x");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for (part, is_pointer) in parts.zip(are_pointers) {
        match is_pointer && !part.starts_with('0') {
            true => text.extend([
                "0x…",
                part.trim_start_matches(|c: char| c.is_ascii_hexdigit()),
            ]),
            false => text.extend(["0x", part]),
        }
    }
    text
}

/// The indices, as in `[3][17]`, of the lists within which two `Debug` texts first differ.
fn index_of_difference(a: &str, b: &str) -> String {
    let mut open: Vec<(char, usize)> = Vec::new();
    for (same, _) in a.chars().zip(b.chars()).take_while(|(a, b)| a == b) {
        match (same, open.last_mut()) {
            ('[' | '(' | '{', _) => open.push((same, 0)),
            (']' | ')' | '}', _) => _ = open.pop(),
            (',', Some((_, index))) => *index += 1,
            _ => {}
        }
    }
    let lists = open.iter().filter(|(bracket, _)| *bracket == '[');
    lists.map(|(_, index)| format!("[{index}]")).collect()
}

/// Excerpts of two texts, from a little before their first difference.
fn where_they_part(texts: [&str; 2]) -> [String; 2] {
    let pairs = texts[0].chars().zip(texts[1].chars());
    let same = pairs.take_while(|(a, b)| a == b).count();
    let skipped = same.saturating_sub(SHOWN_CHARS / 3);
    texts.map(|text| {
        let shown: String = text.chars().skip(skipped).take(SHOWN_CHARS).collect();
        let dots = |is_cut| if is_cut { "..." } else { "" };
        let goes_on = text.chars().nth(skipped + SHOWN_CHARS).is_some();
        format!("{}{shown}{}", dots(skipped > 0), dots(goes_on))
    })
}

/// What a comparison found. In each pair, the forward run's item comes first.
enum Problem {
    Failed(Error),
    /// The notice of a loss, or the like.
    Incomplete(String),
    NothingCompared,
    /// The two records that differ. One is `None` if its thread logged no more.
    Records(Box<[Option<Record>; 2]>),
    /// The index at which they differ, and excerpts.
    Results(String, [String; 2]),
}

impl Problem {
    fn under(self, schedule: Schedule) -> ScheduleError {
        ScheduleError {
            schedule,
            problem: Box::new(self),
        }
    }
}

/// Why [`compare_schedules`] could not say that every schedule gives the same. `Debug` gives the
/// same text as `Display`, so that `unwrap` shows the report.
pub struct ScheduleError {
    schedule: Schedule,
    problem: Box<Problem>,
}

impl ScheduleError {
    /// The schedule under which the problem appeared. Run under it to see the problem again.
    pub fn schedule(&self) -> Schedule {
        self.schedule
    }

    /// The first record that depends on the order, if one does: as that schedule gave it, or as the
    /// forward one did if it gave none.
    pub fn record(&self) -> Option<&Record> {
        match &*self.problem {
            Problem::Records(records) => records[1].as_ref().or(records[0].as_ref()),
            _ => None,
        }
    }

    /// The error with which a run ended, if one did.
    pub fn error(&self) -> Option<&Error> {
        match &*self.problem {
            Problem::Failed(error) => Some(error),
            _ => None,
        }
    }
}

/// The two differing records as text. If their messages are the same, it shows their values.
fn describe(records: &[Option<Record>; 2]) -> [String; 2] {
    let texts = |text: fn(&Record) -> String| {
        records.each_ref().map(|record| match record {
            Some(record) => format!("{}: {}", record.site(), text(record).trim_end()),
            None => "nothing more".to_owned(),
        })
    };
    let [a, b] = match texts(Record::to_string) {
        [a, b] if a == b => texts(|record| format!("{:?}", record.values())),
        messages => messages,
    };
    where_they_part([&a, &b])
}

impl fmt::Display for ScheduleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let setting = format!("GPRINT_SCHEDULE={}", self.schedule);
        let [forward, other] = match &*self.problem {
            Problem::Failed(error) => {
                write!(f, "under {setting}, {error}")?;
                return f.write_str("\n`compare_schedules` reads no variable; give the builder's options to `compare_schedules_with`.");
            }
            Problem::Incomplete(loss) => {
                return write!(
                    f,
                    "under {setting}, not every record could be compared: {loss}"
                );
            }
            Problem::NothingCompared => {
                return f.write_str("nothing was compared; log the kernel's values, or return its results from the closure");
            }
            Problem::Records(records) => {
                if let Some(record) = self.record() {
                    let (origin, launch) = (record.origin(), record.which_launch());
                    write!(f, "what {origin} logs in {launch}")?;
                }
                describe(records)
            }
            Problem::Results(index, results) => {
                write!(f, "the result{index}")?;
                results.clone()
            }
        };
        write!(
            f,
            " depends on the order of threads, or on an undefined value; {setting} repeats it\n  forward: {forward}\n  {:>7}: {other}",
            self.schedule.to_string()
        )
    }
}

impl Debug for ScheduleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for ScheduleError {}
