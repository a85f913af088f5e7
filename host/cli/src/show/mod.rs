//! `gprint show`: the run's text.

mod ahead;
mod fold;
mod neighbours;
mod screen;
mod threads;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use clap::ColorChoice;
use clap::builder::RangedU64ValueParser;
use gprint_decode::sink::EachLine;
use gprint_decode::{DispFormat, Order, Sink};

use self::ahead::Ahead;
use self::fold::Fold;
use self::neighbours::{Neighbours, Window};
use self::screen::{Screen, Style, Who};
use crate::error::Result;
use crate::filter::Filter;
use crate::input::{Cursor, Dump, Pass, Seen, Taken, label_if_stdout_is_file};
use crate::workers::lock;

/// How often `--follow` writes out the lines that it has buffered.
const FOLLOW_FLUSH: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
pub struct Show {
    /// The dumps, or - for stdin; with several, each line starts with its file
    #[arg(required = true, value_name = "DUMP")]
    dumps: Vec<PathBuf>,
    /// `arrival`, or `thread`: by launch, block, thread and program order
    #[arg(long, default_value = "arrival")]
    order: Order,
    /// Start each line with file:line, kernel, block and thread
    #[arg(short, long)]
    prefix: bool,
    /// Keep reading while the program writes, until it ends
    #[arg(short, long)]
    follow: bool,
    /// Print the same line from many threads once, with their range
    #[arg(long)]
    fold: bool,
    /// Also show the N records that each match's thread logged before it
    #[arg(short = 'B', long, value_name = "N", value_parser = count(), conflicts_with_all = ["fold", "follow"])]
    before: Option<usize>,
    /// The same after it
    #[arg(short = 'A', long, value_name = "N", value_parser = count(), conflicts_with_all = ["fold", "follow"])]
    after: Option<usize>,
    /// When to colour levels and prefixes
    #[arg(long, value_name = "WHEN", default_value = "auto", ignore_case = true)]
    color: ColorChoice,
    /// Pass a kernel's control characters on instead of spelling them out
    #[arg(long)]
    raw: bool,
    /// The format of each gdisp! that names none: short, long, short g, long g, short e or long e
    #[arg(long, value_name = "FORMAT", default_value = "short")]
    disp: DispFormat,
    #[command(flatten)]
    filter: Filter,
}

fn count() -> RangedU64ValueParser<usize> {
    (0..=neighbours::MAX).into()
}

impl Show {
    pub fn execute(self) -> Result<()> {
        let dumps = Dump::open_all(&self.dumps, self.follow)?;
        let color = match self.color {
            ColorChoice::Auto => {
                io::stdout().is_terminal()
                    && !anstyle_query::no_color()
                    && anstyle_query::term_supports_color()
            }
            choice => choice == ColorChoice::Always,
        };
        let has_neighbours = self.before.or(self.after).is_some();
        let screen = Mutex::new(Screen::new(Style {
            prefix: self.prefix || has_neighbours,
            color,
            raw: self.raw,
        }));
        if self.follow {
            return self.follow_all(dumps, screen);
        }
        for mut dump in dumps {
            match has_neighbours {
                true => self.show_with_neighbours(&mut dump, &mut lock(&screen))?,
                false => self.show(&dump, &screen)?,
            }
        }
        self.filter.check()
    }

    fn show_with_neighbours(&self, dump: &mut Dump, screen: &mut Screen) -> Result<()> {
        dump.keep()?;
        let mut neighbours = Neighbours {
            screen,
            dump: (self.dumps.len() > 1).then_some(dump.name.as_str()),
            before: self.before.unwrap_or(0),
            after: self.after.unwrap_or(0),
            window: Window::default(),
        };
        let pass = Pass {
            order: Order::Thread,
            disp: self.disp,
            ..Pass::default()
        };
        dump.each_record(&self.filter, pass, |record, is_match| {
            neighbours.add(record, is_match)
        })?;
        screen.flush()?;
        // This tells of its losses and faults, and of filters that pass nothing.
        dump.read(&self.filter, Pass::default(), |_| Ok(()))
            .map(drop)
    }

    /// Follows each dump on a thread of its own, since a reader blocks until its file grows. This
    /// thread flushes their lines to stdout.
    fn follow_all(self, dumps: Vec<Dump>, screen: Mutex<Screen>) -> Result<()> {
        let (shared, (sender, outcomes)) = (Arc::new((self, screen)), mpsc::channel());
        for dump in dumps {
            let (shared, sender) = (Arc::clone(&shared), sender.clone());
            std::thread::spawn(move || sender.send(shared.0.show(&dump, &shared.1)));
        }
        drop(sender);
        loop {
            match outcomes.recv_timeout(FOLLOW_FLUSH) {
                Ok(outcome) => outcome?,
                Err(RecvTimeoutError::Timeout) => lock(&shared.1).flush()?,
                Err(RecvTimeoutError::Disconnected) => return shared.0.filter.check(),
            }
        }
    }

    fn show(&self, dump: &Dump, screen: &Mutex<Screen>) -> Result<()> {
        let mut filter = self.filter.clone();
        let text_filter = filter.take_text();
        let name = (self.dumps.len() > 1).then_some(dump.name.as_str());
        let fold = Mutex::new(Fold::default());
        let unfold = || {
            lock(&fold)
                .drain(|site, who, text| lock(screen).line(name, site, Who::Folded(who), text))
        };
        let mut lines = EachLine::new(|first, text| {
            if !text_filter.passes_text(text) {
                Ok(())
            } else if !self.fold {
                lock(screen).line(name, first.site(), Who::Thread(first), text)
            } else {
                let is_full = lock(&fold).add(first, text, self.prefix);
                if is_full { unfold() } else { Ok(()) }
            }
        });
        let pass = Pass {
            order: self.order,
            disp: self.disp,
            follow: self.follow,
            progress: label_if_stdout_is_file("reading").filter(|_| !self.follow),
            row_bytes: Some(if self.prefix { 64 } else { 0 }),
            ..Pass::default()
        };
        let style = lock(screen).style;
        let work = |cursor: &mut Cursor<'_>| {
            if self.fold || filter.record_by_record {
                return cursor.feed(&mut ()).map(|()| None);
            }
            let mut ahead = Ahead::new(style, name, &text_filter);
            cursor.feed(&mut ahead).map(|()| ahead.text)
        };
        let read = dump.scan(&filter, pass, work, |taken| match taken {
            Taken::Part(Some(text), _) if !lines.has_unfinished_lines() => {
                Ok(lock(screen).lines(&text)?)
            }
            Taken::Part(_, replay) => replay.visit(|seen| match seen {
                Seen::Record(record) => Ok(lines.record(record)?),
                Seen::Sync => Ok(lines.sync().and_then(|()| unfold())?),
            }),
            // The notice goes to stderr next, and belongs after the lines so far.
            Taken::Notice(..) => Ok(unfold().and_then(|()| lock(screen).flush())?),
        });
        let ended = lines.sync().and_then(|()| unfold());
        let flushed = ended.and_then(|()| lock(screen).flush());
        read.and(flushed.map_err(Into::into))
    }
}
