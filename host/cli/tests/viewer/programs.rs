//! Made-up programs, and the dumps of their runs: on several GPUs, in both languages, with kernels that
//! share their calls, and with faults that cut a launch short.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use gprint_decode::dump::Writer;
use gprint_decode::{Event, FaultCause, KernelLaunch, Site, Source};
use gprint_wire::descriptor::{Kind, MAGIC, hash};

pub const THREADS: u32 = 3;
pub const KERNELS: [&str; 2] = ["advect", "diffuse"];
/// How many calls a thread can make. The one after them is an assert.
pub const CALLS: usize = 7;

/// What a launch's threads do, in order: each is a call, a mask of who makes it, and its value.
pub type Step = (usize, u32, u32);

#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    pub gpu: u32,
    pub kernel: usize,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub is_cpp: bool,
    pub names_launches: bool,
    pub gpus: u32,
    pub launches: Vec<Launch>,
    /// A launch that fails an assert, the thread that does so after all its steps, and the value.
    pub failure: Option<(usize, u32, u32)>,
}

/// What the formats, lines and file are like. It changes nothing that `diff` heeds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    Original,
    Reformatted,
}

/// For each GPU, launch and thread, the calls that it reaches and their values.
pub type Run = BTreeMap<(u32, String, u32), Vec<(usize, u32)>>;

fn has_value(call: usize) -> bool {
    ![3, 4].contains(&call)
}

impl Program {
    fn site(&self, call: usize, layout: Layout) -> Arc<Site> {
        let is_original = layout == Layout::Original;
        let (kind, level, formats) = match (call, self.is_cpp) {
            (0, true) => (Kind::CppPrintln, 0, ["a{}b", "a{:>4}b"]),
            (1, true) => (Kind::CppPrintln, 0, ["ab{}", "ab{0:#x}"]),
            (2, true) => (Kind::CppPrintf, 0, ["x %d\n", "x %5u\n"]),
            (3 | 4, true) => (Kind::CppDbg, 0, [""; 2]),
            (5 | 6, true) => (Kind::CppLog, 2, ["large {}"; 2]),
            (_, true) => (Kind::CppAssert, 0, ["x<1\0{}", "x < 1\0{}"]),
            (0, false) => (Kind::Println, 0, ["a{0}b", "a{0:>4}b"]),
            (1, false) => (Kind::Println, 0, ["ab{0}", "ab{0:#x}"]),
            (2, false) => (Kind::Fprintf, 0, ["x %d\n", "x %5u\n"]),
            (3 | 4, false) => (Kind::Dbg, 0, [""; 2]),
            (5 | 6, false) => (Kind::Log, 2, ["large {0}"; 2]),
            (_, false) => (Kind::Assert, 0, ["`x<1` {0}", "`x < 1` {0}"]),
        };
        let module = if is_original || !self.is_cpp {
            "step"
        } else {
            "step2"
        };
        let text = |text: &str| [&(text.len() as u16).to_le_bytes(), text.as_bytes()].concat();
        let file = format!("{module}.{}", if self.is_cpp { "cu" } else { "rs" });
        let texts = [module, module, &file, formats[usize::from(!is_original)]].map(text);
        let line = 10 + call as u32 * if is_original { 1 } else { 2 };
        let position = [line, u32::from(!self.is_cpp)]
            .map(u32::to_le_bytes)
            .concat();
        let arguments = match has_value(call) {
            true => [&[1, 0], &text("x")[..], &[3]].concat(),
            false => vec![0, 0],
        };
        let body = [
            &[kind as u8, level],
            &position[..],
            &texts.concat(),
            &arguments,
        ]
        .concat();
        let len = (MAGIC.len() + 6 + body.len() + 8) as u32;
        let mut whole = [&MAGIC[..], &[1, 0], &len.to_le_bytes(), &body].concat();
        whole.extend(hash(&whole).to_le_bytes());
        Site::parse(&whole).unwrap().into()
    }

    /// How many of the launches before this one are on its GPU, and how many of those run its kernel.
    fn numbers(&self, index: usize) -> [u32; 2] {
        let own = &self.launches[index];
        let earlier = || self.launches[..index].iter().filter(|it| it.gpu == own.gpu);
        [
            earlier().count(),
            earlier().filter(|it| it.kernel == own.kernel).count(),
        ]
        .map(|n| n as u32)
    }

    fn title(&self, index: usize) -> String {
        match (self.names_launches, self.numbers(index)) {
            (true, [_, number]) => format!("{}#{number}", KERNELS[self.launches[index].kernel]),
            (false, [number, _]) => format!("launch {number}"),
        }
    }

    /// What the launches before the failing one do, and then what the failing thread does.
    pub fn runs(&self) -> [Run; 2] {
        let mut runs = [Run::new(), Run::new()];
        for (index, launch) in self.launches.iter().enumerate() {
            for thread in 0..THREADS {
                let own = launch.steps.iter().filter(|step| step.1 >> thread & 1 != 0);
                let value = |call, value| if has_value(call) { value } else { 0 };
                let mut calls = Vec::from_iter(own.map(|step| (step.0, value(step.0, step.2))));
                // The order of different calls is no difference.
                calls.sort_by_key(|call| call.0);
                let run = match self.failure {
                    Some((at, failing, value)) if (at, failing) == (index, thread) => {
                        calls.push((CALLS, value));
                        &mut runs[1]
                    }
                    Some((at, ..)) if at <= index => continue,
                    _ => &mut runs[0],
                };
                if !calls.is_empty() {
                    run.insert((launch.gpu, self.title(index), thread), calls);
                }
            }
        }
        runs
    }

    /// Writes a run's dump. `chance` decides the order in which threads and GPUs arrive, and how far the
    /// other threads of a failing launch get.
    pub fn write(&self, path: &Path, layout: Layout, chance: &mut Rng) {
        let sites = Vec::from_iter((0..=CALLS).map(|call| self.site(call, layout)));
        let source = |gpu| Source {
            id: gpu + 1,
            device: Some(gpu),
        };
        let first_grid = chance.u32(1..100);
        let mut by_gpu = Vec::from_iter((0..self.gpus).map(|gpu| {
            let source = source(gpu);
            vec![
                Event::FirstGrid {
                    source,
                    grid: first_grid,
                },
                Event::Sync { source },
            ]
        }));
        let mut last = Vec::new();
        for (index, launch) in self.launches.iter().enumerate() {
            let ([count, number], source) = (self.numbers(index), source(launch.gpu));
            let grid = first_grid + count;
            let batch = |call: usize, thread: u32, value: u32| {
                let site = sites[call].id() | u64::from(has_value(call)) << 48;
                let lanes = 1 << thread | u64::from(THREADS - 1) << 32;
                let mut words = vec![0, site, lanes, 0, grid.into(), 0, 0, 0];
                words.extend(
                    has_value(call)
                        .then_some([u64::from(value); 8])
                        .into_iter()
                        .flatten(),
                );
                words
            };
            let failure = self.failure.filter(|failure| failure.0 == index);
            let threads = (0..THREADS).map(|thread| {
                let own = launch.steps.iter().filter(|step| step.1 >> thread & 1 != 0);
                let is_cut = failure.is_some_and(|failure| failure.1 != thread);
                let reached = if is_cut {
                    chance.usize(..4)
                } else {
                    usize::MAX
                };
                Vec::from_iter(own.take(reached).map(|step| batch(step.0, thread, step.2)))
            });
            let words = shuffled(threads.collect(), chance).concat();
            let events = if failure.is_some() {
                &mut last
            } else {
                &mut by_gpu[launch.gpu as usize]
            };
            if self.names_launches {
                let (kernel, number) = (KERNELS[launch.kernel].into(), number.into());
                let launches = vec![(grid, KernelLaunch { kernel, number })];
                events.push(Event::Kernels { source, launches });
            }
            events.extend((!words.is_empty()).then_some(Event::Batches { source, words }));
            let Some((_, thread, value)) = failure else {
                events.push(Event::Sync { source });
                continue;
            };
            events.push(Event::Fault {
                source,
                cause: FaultCause::Cuda("CUDA_ERROR_LAUNCH_FAILED".into()),
                ring_lost: false,
                failures: batch(CALLS, thread, value),
                filters: String::new(),
            });
            break;
        }
        let mut dump = Writer::create(path).unwrap();
        let events = sites
            .iter()
            .cloned()
            .map(Event::Site)
            .chain(shuffled(by_gpu, chance));
        (events.chain(last)).for_each(|event| dump.write(&event).unwrap());
        dump.finish().unwrap();
    }
}

/// Merges the lists at random, and keeps the order within each.
fn shuffled<T>(lists: Vec<Vec<T>>, chance: &mut Rng) -> Vec<T> {
    let mut turns = Vec::from_iter((0..lists.len()).flat_map(|list| vec![list; lists[list].len()]));
    chance.shuffle(&mut turns);
    let mut lists = Vec::from_iter(lists.into_iter().map(Vec::into_iter));
    turns
        .into_iter()
        .filter_map(|turn| lists[turn].next())
        .collect()
}
