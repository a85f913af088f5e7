//! Records as events of `tracing`, each within the span that was current at its launch.

use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::FxHashMap;
use tracing::callsite::{Callsite, Identifier};
use tracing::field::{self, FieldSet};
use tracing::level_filters::{LevelFilter, STATIC_MAX_LEVEL};
use tracing::metadata::Kind;
use tracing::subscriber::{Interest, NoSubscriber};
use tracing::{Dispatch, Event, Level, Metadata, Span, dispatcher};

use crate::model::{KernelLaunch, Record, Site};
use crate::text::Coordinates;
use crate::value::Value;

/// The fields of every event, before the call's arguments.
const FIELDS: [&str; 6] = ["message", "device", "kernel", "launch", "block", "thread"];
const MAX_FIELDS: usize = 64;
/// How many launches keep their spans until a sync. The oldest then lose theirs.
const MAX_LAUNCHES: usize = 1 << 15;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// This thread's subscriber, if it has one.
fn subscriber() -> Option<Dispatch> {
    dispatcher::get_default(|current| (!current.is::<NoSubscriber>()).then(|| current.clone()))
}

/// What `tracing`'s macros would define at a call. It lives for ever, as theirs do.
struct Call(OnceLock<Metadata<'static>>);

impl Callsite for Call {
    fn set_interest(&self, _: Interest) {}

    fn metadata(&self) -> &Metadata<'_> {
        self.0.wait()
    }
}

fn metadata(level: log::Level, target: &str, site: Option<&Site>) -> &'static Metadata<'static> {
    type Calls = FxHashMap<(log::Level, String, Option<u64>), &'static Metadata<'static>>;
    static CALLS: LazyLock<Mutex<Calls>> = LazyLock::new(Mutex::default);
    let key = (level, target.to_owned(), site.map(Site::id));
    if let Some(known) = lock(&CALLS).get(&key) {
        return known;
    }
    let leak = |text: &str| &*text.to_owned().leak();
    let argument = |name: &str| match FIELDS.contains(&name) {
        true => leak(&format!("arg.{name}")),
        false => leak(name),
    };
    let arguments = site
        .into_iter()
        .flat_map(Site::argument_labels)
        .map(argument);
    let names = Vec::from_iter(FIELDS.into_iter().chain(arguments).take(MAX_FIELDS)).leak();
    let call = &*Box::leak(Box::new(Call(OnceLock::new())));
    let metadata = call.0.get_or_init(|| {
        Metadata::new(
            "kernel event",
            leak(target),
            [
                Level::ERROR,
                Level::WARN,
                Level::INFO,
                Level::DEBUG,
                Level::TRACE,
            ][level as usize - 1],
            site.map(|site| leak(site.file())),
            site.map(Site::line),
            site.map(|site| leak(site.module())),
            FieldSet::new(names, Identifier(call)),
            Kind::EVENT,
        )
    });
    tracing::callsite::register(call);
    lock(&CALLS).entry(key).or_insert(metadata)
}

/// Whether this thread's subscriber may take such events, in some span. `None` if it has no subscriber.
pub(super) fn subscriber_takes(level: log::Level, target: &str) -> Option<bool> {
    let (subscriber, metadata) = (subscriber()?, metadata(level, target, None));
    let most = LevelFilter::current().min(STATIC_MAX_LEVEL);
    Some(*metadata.level() <= most && !subscriber.register_callsite(metadata).is_never())
}

/// A number that changes when the subscribers' most verbose level does.
pub(super) fn subscribers_level() -> usize {
    let levels = [
        Level::ERROR,
        Level::WARN,
        Level::INFO,
        Level::DEBUG,
        Level::TRACE,
    ];
    levels
        .iter()
        .filter(|level| **level <= LevelFilter::current())
        .count()
}

/// A source, and one of its named launches or all the others.
type Launches = (u32, Option<(std::sync::Arc<str>, u64)>);

#[derive(Clone)]
struct Caller {
    subscriber: Dispatch,
    span: Span,
}

/// The subscriber and the span of each launch's thread.
#[derive(Default)]
pub struct Spans(Mutex<Known>);

#[derive(Default)]
struct Known {
    callers: FxHashMap<Launches, Caller>,
    /// The launches that keep a span open, by a rising number, each with its stream.
    open: BTreeMap<u64, (Launches, usize)>,
    launches: u64,
}

impl Spans {
    /// Notes this thread's subscriber for the source's launches that gprint doesn't see.
    pub fn note_thread(&self, source: u32) {
        let caller = subscriber().map(|subscriber| Caller {
            subscriber,
            span: Span::none(),
        });
        let _replaced = match caller {
            Some(caller) => lock(&self.0).callers.insert((source, None), caller),
            None => lock(&self.0).callers.remove(&(source, None)),
        };
    }

    /// Notes the current span for a launch on this stream. Without a name, it is the source's only launch.
    pub fn note_launch(&self, source: u32, name: Option<&KernelLaunch>, stream: usize) {
        let Some(subscriber) = subscriber() else {
            return;
        };
        let launch = (source, name.map(|name| (name.kernel.clone(), name.number)));
        let (span, mut known) = (Span::current(), lock(&self.0));
        known.launches += 1;
        let number = known.launches;
        known.open.insert(number, (launch.clone(), stream));
        let replaced = known.callers.insert(launch, Caller { subscriber, span });
        let oldest = (known.open.len() > MAX_LAUNCHES)
            .then(|| known.open.pop_first())
            .flatten();
        let oldest = oldest.and_then(|(_, (launch, _))| known.callers.remove(&launch));
        // A span that closes calls its subscriber.
        drop((known, replaced, oldest));
    }

    /// Calls `wait`, which delivers the source's launches on that stream or on all. If it succeeds, their
    /// spans may close.
    pub fn around_wait<E>(
        &self,
        source: u32,
        stream: Option<usize>,
        wait: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        let latest = lock(&self.0).launches;
        wait()?;
        let (mut known, mut ended) = (lock(&self.0), Vec::new());
        let Known { callers, open, .. } = &mut *known;
        open.retain(|number, (launch, on)| {
            let has_ended = *number <= latest
                && launch.0 == source
                && stream.is_none_or(|stream| stream == *on);
            ended.extend(has_ended.then(|| callers.remove(launch)));
            !has_ended
        });
        drop((known, ended));
        Ok(())
    }

    /// Lets all spans close.
    pub fn clear(&self) {
        let _known = std::mem::take(&mut *lock(&self.0));
    }

    fn caller(&self, record: &Record) -> Option<Caller> {
        let (launch, known) = (&record.launch, lock(&self.0));
        let name = launch.kernel.clone().map(|kernel| (kernel, launch.number));
        let caller = [name, None]
            .into_iter()
            .find_map(|name| known.callers.get(&(launch.source(), name)));
        caller.cloned().or_else(|| {
            Some(Caller {
                subscriber: subscriber()?,
                span: Span::none(),
            })
        })
    }

    /// Whether the record's launch has a subscriber.
    pub(super) fn has_subscriber(&self, record: &Record) -> bool {
        self.caller(record).is_some()
    }

    /// Gives the line to its launch's subscriber. Returns false if that has none.
    pub(super) fn emit(&self, record: &Record, text: &str) -> bool {
        let Some(Caller { subscriber, span }) = self.caller(record) else {
            return false;
        };
        let level = record.level().unwrap_or(log::Level::Info);
        let metadata = metadata(level, record.site.target(), Some(&record.site));
        // A filter may look at the spans that the thread is in.
        dispatcher::with_default(&subscriber, || {
            let _entered = span.enter();
            if *metadata.level() <= STATIC_MAX_LEVEL
                && !subscriber.register_callsite(metadata).is_never()
                && subscriber.enabled(metadata)
            {
                send(metadata, record, text.strip_suffix('\n').unwrap_or(text));
            }
        });
        true
    }
}

fn typed(value: &Value) -> Box<dyn field::Value + '_> {
    match (
        value.as_i64(),
        value.as_u64(),
        value.as_float(),
        value.as_bool(),
        value.as_str(),
    ) {
        (Some(integer), ..) => Box::new(integer),
        (_, Some(integer), ..) => Box::new(integer),
        (_, _, Some(float), ..) => Box::new(float),
        (.., Some(flag), _) => Box::new(flag),
        (.., Some(text)) => Box::new(text),
        _ => Box::new(field::debug(value)),
    }
}

fn send(metadata: &'static Metadata<'static>, record: &Record, text: &str) {
    let common: [&dyn field::Value; FIELDS.len()] = [
        &field::display(text),
        &record.device(),
        &record.kernel(),
        &record.launch(),
        &field::display(Coordinates(record.block())),
        &field::display(Coordinates(record.thread())),
    ];
    let arguments = record.arguments();
    let arguments = Vec::from_iter(arguments.iter().map(typed));
    let values = common
        .into_iter()
        .chain(arguments.iter().map(|value| &**value));
    let fields = Vec::from_iter(metadata.fields().iter().zip(values));
    // A set of values has a fixed length, and skips those that are `None`.
    let entries: [_; MAX_FIELDS] = std::array::from_fn(|index| match fields.get(index) {
        Some((field, value)) => (field, Some(*value)),
        None => (&fields[0].0, None),
    });
    Event::dispatch(metadata, &metadata.fields().value_set(&entries));
}
