//! What the checker has found in a launch, and its report.

use std::collections::BTreeSet;
use std::ffi::c_void;
use std::path::Path;
use std::sync::Mutex;

use gprint_decode::{Counted, FaultCause, Finding, Origin};
use gprint_device::__private::emulation::{self, SourceLine};

use super::stamp::{Distance, Manner};
use crate::emulator::names::Names;
use crate::util::lock;

/// How many mistakes a report describes.
const MAX_DESCRIBED: usize = 10;

/// The code that made an access.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Site {
    /// The address to which its hook returned.
    Code(usize),
    Source(SourceLine),
}

impl Site {
    /// The innermost line that is neither gprint's nor a standard library's.
    pub(super) fn line(self) -> String {
        let code = match self {
            Self::Source(at) => return format!("{}:{}", at.file, at.line),
            Self::Code(code) => code,
        };
        let device = Path::new(emulation::FILE)
            .ancestors()
            .nth(2)
            .and_then(Path::to_str);
        let foreign = [
            "/include/gprint/",
            "/include/c++/",
            "/library/",
            device.unwrap_or("/library/"),
        ];
        let (mut lines, here) = (Vec::new(), std::env::current_dir().unwrap_or_default());
        backtrace::resolve(code as *mut c_void, |symbol| {
            if let (Some(file), Some(line @ 1..)) = (symbol.filename(), symbol.lineno()) {
                lines.push(format!(
                    "{}:{line}",
                    file.strip_prefix(&here).unwrap_or(file).display()
                ));
            }
        });
        let own = lines
            .iter()
            .find(|line| !foreign.iter().any(|part| format!("/{line}").contains(part)));
        own.or(lines.last())
            .cloned()
            .unwrap_or_else(|| "an unknown line".into())
    }
}

/// The name of the static variable that has this address.
pub(super) fn variable_at(address: usize) -> Option<String> {
    let mut name = None;
    // It takes the address for one that a call returns to, and looks at the byte before.
    backtrace::resolve((address + 1) as *mut c_void, |symbol| {
        name = symbol.name().map(|name| format!("`{name:#}`"))
    });
    name
}

/// One thread's part in a mistake.
#[derive(Clone, Copy)]
pub(super) struct Deed {
    pub(super) origin: Origin,
    pub(super) manner: Manner,
    pub(super) site: Site,
}

/// A mistake after which the launch goes on.
pub(super) enum Mistake {
    Race {
        place: String,
        deeds: [Deed; 2],
        distance: Distance,
    },
    Unwritten {
        place: String,
        deed: Deed,
    },
    /// An operation whose result may not be the same on a GPU.
    Undefined {
        origin: Origin,
        site: Site,
        did: &'static str,
    },
    /// A block ran out of ticks.
    TooLong,
}

#[derive(Default)]
pub(super) struct Findings {
    pub(super) mistakes: Vec<Mistake>,
    /// Plain reads that a thread made ahead of its own atomic operation, as a loop with `atomicCAS` does.
    pub(super) peeks: Vec<Site>,
}

impl Findings {
    /// The report. `is_once` leaves out the lines that any earlier such report had.
    pub(super) fn report(
        self,
        kernel: Option<&str>,
        names: &Names,
        is_once: bool,
    ) -> Option<FaultCause> {
        static TOLD: Mutex<BTreeSet<[String; 2]>> = Mutex::new(BTreeSet::new());
        let is_peek = |[a, b]: [&Deed; 2]| b.manner.is_atomic() && self.peeks.contains(&a.site);
        let (mut races, mut others) = (Vec::new(), Vec::new());
        for mistake in &self.mistakes {
            match mistake {
                Mistake::Race { deeds: [a, b], .. } if is_peek([a, b]) || is_peek([b, a]) => {}
                Mistake::Race { place, deeds, distance } => {
                    let mut lines = deeds.map(|deed| deed.site.line());
                    let [a, b] = [0, 1].map(|n| format!("{} {} it at {}", deeds[n].origin, deeds[n].manner.verb(), lines[n]));
                    let cure = cure(*distance, lines[0] == lines[1], names);
                    lines.sort();
                    races.push((lines, format!("a race on {place}:\n  {a}\n  {b}\n  Nothing orders the two. {cure}")));
                }
                Mistake::Unwritten { place, deed } => {
                    let line = deed.site.line();
                    let text = format!("{} read memory that was never written, at {line}: {place}", deed.origin);
                    others.push(([line, "unwritten".into()], text));
                }
                Mistake::Undefined { origin, site, did } => {
                    let line = site.line();
                    others.push(([line.clone(), did.to_string()], format!("{origin} at {line} {did}")));
                }
                Mistake::TooLong => others.push((
                    Default::default(),
                    "a block passed too many barriers, warp operations and fences for its later races to be seen; try a smaller grid".into(),
                )),
            }
        }
        // A read that comes too early is a race, and needs no second report.
        others.retain(|([line, kind], _)| {
            kind != "unwritten" || !races.iter().any(|race| race.0.contains(line))
        });
        let (mut own, mut all) = (BTreeSet::new(), lock(&TOLD));
        let told = if is_once { &mut *all } else { &mut own };
        races.retain(|race| told.insert(race.0.clone()));
        others.retain(|other| told.insert(other.0.clone()));
        let finding = if races.is_empty() {
            Finding::Undefined
        } else {
            Finding::Race
        };
        let mut texts = Vec::from_iter(
            races
                .into_iter()
                .chain(others)
                .map(|mistake| in_kernel(kernel, &mistake.1)),
        );
        if texts.len() > MAX_DESCRIBED {
            let rest = texts.split_off(MAX_DESCRIBED).len() as u64;
            texts.push(format!("and {}", Counted(rest, "more mistake")));
        }
        (!texts.is_empty()).then(|| FaultCause::Emulator(finding, texts.join("\n")))
    }
}

pub(super) fn in_kernel(kernel: Option<&str>, text: &str) -> String {
    kernel.map_or(text.into(), |kernel| format!("in {kernel}, {text}"))
}

fn cure(distance: Distance, is_one_line: bool, names: &Names) -> String {
    let apart = match distance {
        Distance::None | Distance::Lanes => format!(
            "put `{}` or `{}` between them",
            names.warp_barrier, names.barrier
        ),
        Distance::Warps => format!("put `{}` between them", names.barrier),
        Distance::Blocks => format!("use two launches, or `{}` and an atomic flag", names.fence),
    };
    match is_one_line {
        true => format!("If both are to change it, use an atomic; else {apart}."),
        false => format!("To do that, {apart}."),
    }
}
