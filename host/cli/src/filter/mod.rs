//! Which records a command looks at.

mod launches;

use std::sync::Arc;

use gprint_decode::batch::Batch;
use gprint_decode::{Focus, Record, Site, Sites, lanes_of, parse};
use log::Level;

use self::launches::Launches;
use crate::condition::{Condition, Observed};
use crate::error::Result;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct Filter {
    /// This level and the more severe; records without a level count as info
    #[arg(short, long, value_parser = level)]
    level: Option<Level>,
    /// Call sites: `lib.rs:40`, `fft.rs:10-60,util.rs`, `!noisy.rs`
    #[arg(short, long)]
    site: Vec<Sites>,
    /// Launches, by number or name: `3`, `0-4,7`, `10..`, `step#7`, `blur`
    #[arg(long, allow_negative_numbers = true)]
    launch: Vec<Launches>,
    /// Kernels, and which of their own launches: `step`, `step#7`, `step#5..8`
    #[arg(short, long, value_parser = kernel)]
    kernel: Vec<Focus>,
    /// Blocks, with up to three coordinates: `0`, `0..4`, `1,2`, `*,0`
    #[arg(short, long, allow_negative_numbers = true)]
    #[arg(value_parser = |text: &str| coordinates("block", text))]
    block: Vec<Focus>,
    /// Threads, in the same form as blocks
    #[arg(short, long, allow_negative_numbers = true)]
    #[arg(value_parser = |text: &str| coordinates("thread", text))]
    thread: Vec<Focus>,
    /// Warps, by their index in the block: `0`, `2..4`
    #[arg(long, allow_negative_numbers = true, value_parser = |text: &str| indices("warp", text))]
    warp: Vec<Focus>,
    /// Lanes, from 0 to 31: `0`, `16..`
    #[arg(long, allow_negative_numbers = true, value_parser = |text: &str| indices("lane", text))]
    lane: Vec<Focus>,
    /// As GPRINT_FOCUS: `block=0 thread=0..4`, `global=412,300`, `kernel=step launch=5..8 lane=0`
    #[arg(long)]
    focus: Vec<Focus>,
    /// Messages that contain this text, exactly as typed
    #[arg(short = 'e', long, allow_hyphen_values = true)]
    text: Vec<String>,
    /// Match --text in any letter case
    #[arg(short, long, requires = "text")]
    ignore_case: bool,
    /// A condition on arguments, fields and the thread's place: `bin >= 16 && !is_finite(x)`, `lane == 0`
    #[arg(
        short = 'w',
        long = "where",
        value_name = "CONDITION",
        allow_hyphen_values = true
    )]
    pub conditions: Vec<Condition>,
    /// `export --name`: passes only the `gsave!` records with this name.
    #[arg(skip)]
    pub saved_name: Option<String>,
    /// Passes only the sites with these ids, if there are any.
    #[arg(skip)]
    site_ids: Vec<u64>,
    /// For `diff`'s second run, by arrival: whether `--launch` picks the launch's partner, if it has one.
    #[arg(skip)]
    pub picked_partners: Arc<[Option<bool>]>,
    /// For `diff`, which must pair records before it leaves any out for their values: those that fail
    /// only `--where` or `--text` are picked too, as not passing.
    #[arg(skip)]
    pub picks_any_value: bool,
    /// Turns every fast path off, so that tests can hold them to the general ones. It is no part of the
    /// public interface.
    #[arg(long, hide = true)]
    pub record_by_record: bool,
}

/// An option that is not given passes everything; one that is repeated passes any of its values.
fn any<T>(choices: &[T], test: impl FnMut(&T) -> bool) -> bool {
    choices.is_empty() || choices.iter().any(test)
}

impl Filter {
    /// Narrows it to these sites, if there are any.
    pub fn only<'a>(self, sites: impl IntoIterator<Item = &'a Arc<Site>>) -> Self {
        let site_ids = sites.into_iter().map(|site| site.id()).collect();
        Self { site_ids, ..self }
    }

    /// Takes what a sieve has seen of the conditions. It must come in the dump's order.
    pub fn absorb(&self, observed: Vec<Observed>) {
        for (condition, observed) in self.conditions.iter().zip(observed) {
            condition.absorb(observed);
        }
    }

    /// Fails if `--where` has shown itself to be a mistake. Call it once every dump has been read, as
    /// only then are all the names known.
    pub fn check(&self) -> Result<()> {
        self.conditions.iter().try_for_each(Condition::check)
    }

    pub fn passes_site(&self, site: &Site) -> bool {
        (self.level).is_none_or(|level| site.level().unwrap_or(Level::Info) <= level)
            && any(&self.site, |sites| sites.contains(site))
            && any(&self.site_ids, |id| *id == site.id())
    }

    /// Whether `--launch` picks the record's launch.
    pub fn picks_launch(&self, record: &Record) -> bool {
        let partner = (self.picked_partners).get(record.which_launch().arrival() as usize);
        (partner.copied().flatten())
            .unwrap_or_else(|| any(&self.launch, |launches| launches.contains(record)))
    }

    /// The lanes whose launch, block and thread pass.
    pub fn pick_places(&self, batch: Batch<'_>, reused: &mut Option<Record>) -> u32 {
        let mut lanes = batch.lanes();
        if !self.launch.is_empty()
            && !self.picks_launch(batch.origin(lanes.trailing_zeros(), reused))
        {
            return 0;
        }
        for focuses in self.focuses() {
            if focuses.is_empty() || lanes == 0 {
                continue;
            }
            let mut is_picked = |&lane: &u32| {
                let record = batch.origin(lane, reused);
                focuses.iter().any(|focus| focus.contains(record))
            };
            if self.record_by_record || !focuses.iter().all(Focus::picks_whole_warps) {
                lanes = lanes_of(lanes)
                    .filter(is_picked)
                    .map(|lane| 1u32 << lane)
                    .sum();
            } else if !is_picked(&lanes.trailing_zeros()) {
                return 0;
            }
        }
        lanes
    }

    pub fn tests_values(&self) -> bool {
        self.saved_name.is_some() || self.has_text() || !self.conditions.is_empty()
    }

    pub fn has_text(&self) -> bool {
        !self.text.is_empty()
    }

    pub fn passes_text(&self, message: &str) -> bool {
        any(&self.text, |text| match self.ignore_case {
            true => message.to_lowercase().contains(&text.to_lowercase()),
            false => message.contains(text),
        })
    }

    /// What the user may have misunderstood, if nothing passes.
    pub fn hint(&self) -> &'static str {
        if !self.block.is_empty() || !self.thread.is_empty() {
            " (in --block and --thread, `1,3` is x,y; for a list, repeat the option)"
        } else if !self.kernel.is_empty() || !self.launch.is_empty() {
            " (`stats --by-launch` lists the launches that logged values; one that logs nothing takes a number too)"
        } else {
            ""
        }
    }

    /// Whether a failed assert or a panic passes by its site and its thread. Its values are not tested.
    pub fn passes_failure(&self, record: &Record) -> bool {
        self.passes_site(record.site())
            && self.picks_launch(record)
            && (self.focuses().iter()).all(|focuses| any(focuses, |focus| focus.contains(record)))
    }

    fn focuses(&self) -> [&[Focus]; 6] {
        [
            &self.kernel,
            &self.block,
            &self.warp,
            &self.lane,
            &self.thread,
            &self.focus,
        ]
    }

    /// The part that picks launches, blocks and threads.
    pub fn places(&self) -> Self {
        Self {
            level: None,
            site: Vec::new(),
            text: Vec::new(),
            conditions: Vec::new(),
            ..self.clone()
        }
    }

    /// The part that picks calls and values.
    pub fn contents(&self) -> Self {
        Self {
            level: self.level,
            site: self.site.clone(),
            text: self.text.clone(),
            ignore_case: self.ignore_case,
            conditions: self.conditions.clone(),
            ..Self::default()
        }
    }

    /// Moves `--text` to a filter of its own. `show` applies that to whole lines, which may be made
    /// of several records.
    pub fn take_text(&mut self) -> Self {
        Self {
            text: std::mem::take(&mut self.text),
            ignore_case: self.ignore_case,
            ..Self::default()
        }
    }
}

fn level(text: &str) -> Result<Level, &'static str> {
    let level = parse::level(text).ok().and_then(|filter| filter.to_level());
    level.ok_or("expected error, warn, info, debug or trace")
}

fn kernel(text: &str) -> Result<Focus, &'static str> {
    format!("kernel={text}").parse().map_err(|_| {
        "expected a kernel's name, and after a `#` perhaps a number or a range, such as `step`, \
         `step#7` or `step#5..8`; for several, repeat the option"
    })
}

fn indices(key: &str, text: &str) -> Result<Focus, &'static str> {
    format!("{key}={text}").parse().map_err(|_| {
        "expected a number or a range, such as `3`, `0..4` or `0-3`, and lanes end at 31; for \
         several, repeat the option"
    })
}

fn coordinates(key: &str, text: &str) -> Result<Focus, &'static str> {
    let is_thousands =
        |part: &str| part.len() == 3 && part.starts_with('0') && part.parse::<u32>().is_ok();
    if text.split(',').skip(1).any(is_thousands) {
        return Err("expected a number without separators, as a comma parts x from y");
    }
    format!("{key}={text}").parse().map_err(|_| {
        "expected up to three coordinates (x,y,z), each a number, a range or `*`, such as `5`, \
         `0..4`, `0-3` or `1,2`; for several, repeat the option"
    })
}
