//! Pairs the launches of two runs. A launch is known here by its arrival.
//!
//! A named launch has the same kernel and number as its partner. An unnamed one's number depends on all
//! else that was launched, so it is paired by what it logs, and the numbers are compared afterwards.

use std::sync::Arc;

use gprint_decode::Record;
use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::hash;
use crate::leaves::slot;

/// How many of a run's launches are paired so. A later one's partner has the same number.
const MAX_LAUNCHES: u64 = 1 << 19;

/// A launch that has a record. Names are hashes.
#[derive(Clone, Copy)]
struct Launch {
    /// One of its sites, as an index into `Launches::parents`.
    site: u32,
    label: Option<u32>,
    kernel: Option<u64>,
    gpu: Option<u32>,
    number: u64,
    replay: u32,
    waits: Option<u32>,
    /// Whether `--launch` picks it.
    is_picked: bool,
}

impl Launch {
    fn of(record: &Record, site: u32, is_picked: bool) -> Self {
        let launch = record.which_launch();
        Self {
            site,
            label: record.launch_name().map(|label| hash(label) as u32),
            kernel: (launch.kernel())
                .map(|name| hash(Vec::from_iter(name.bytes().filter(|byte| *byte != b' ')))),
            gpu: launch.device(),
            number: launch.number(),
            replay: launch.replay() as u32,
            waits: launch.waits().map(|waits| waits as u32),
            is_picked,
        }
    }

    /// A hash of all that it is called. The GPU counts only if `gpus_count`.
    fn identity(self, gpus_count: bool) -> u64 {
        let gpu = self.gpu.filter(|_| gpus_count);
        hash((gpu, self.kernel, self.number, self.replay))
    }
}

/// How two partners compare in when they were launched.
#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    Same,
    /// Their numbers differ.
    Moved,
    /// Their numbers differ, but the runs don't count launches alike.
    Uncounted,
    /// They have one number, as all the replays of a graph's kernel do, but follow different syncs.
    MaybeReplayed,
}

#[derive(Default)]
pub struct Launches {
    /// Each run's launches.
    runs: [Vec<Option<Launch>>; 2],
    /// By a site's wording, its index in `parents`.
    sites: FxHashMap<u64, u32>,
    /// Sites that log in one launch are of one family, which stands for a kernel that is not known. This
    /// is a union-find forest of them.
    parents: Vec<u32>,
}

/// Where each of a run's launches goes in the order of comparison. Partners have the same place.
pub struct Places {
    launches: Vec<Option<Launch>>,
    places: Vec<u64>,
    partners: Vec<Option<u32>>,
    gpus_count: bool,
    /// If this run has more than [`MAX_LAUNCHES`]: by identity, the places of the other's that are single.
    singles_of_other: FxHashMap<u64, u64>,
}

/// The place of the first run's launch. Those that only the second run has fit between two of these.
fn place(launch: u64) -> u64 {
    (launch + 1) * 2 * MAX_LAUNCHES
}

impl Places {
    pub fn knows(&self, launch: u64) -> bool {
        launch < self.places.len() as u64
    }

    /// The place of the record's launch.
    pub fn of(&self, record: &Record) -> u64 {
        if let Some(place) = self.places.get(record.which_launch().arrival() as usize) {
            return *place;
        }
        let launch = Launch::of(record, 0, false);
        let identity = launch.identity(self.gpus_count);
        // These come last, and mostly by number.
        let late = 1 << 63 | launch.number << 32 | identity >> 32;
        self.singles_of_other
            .get(&identity)
            .map_or(late, |place| *place)
    }

    /// The place after those of all the launches that came before this one.
    pub fn after_synced(&self, first_unsynced: u64) -> u64 {
        let synced = self.places.iter().take(first_unsynced as usize);
        synced.max().map_or(0, |place| place + 1)
    }

    /// The least place that a fault may have cut short, if no sync had seen this launch and later ones end.
    pub fn first_cut(&self, first_unsynced: u64) -> u64 {
        let unsynced = self.places.iter().skip(first_unsynced as usize);
        unsynced.fold(self.after_synced(first_unsynced), |least, place| {
            least.min(*place)
        })
    }

    /// How a launch of this run compares with its partner in the other.
    pub fn timing(&self, other: &Self, [own, partner]: [u64; 2]) -> Timing {
        let launches = self.launches[own as usize].zip(other.launches[partner as usize]);
        let Some((a, b)) = launches.filter(|(a, b)| a.kernel.and(b.kernel).is_none()) else {
            return Timing::Same;
        };
        let kind = |launch: Launch| (launch.kernel.is_some(), launch.gpu.is_some());
        let count_alike = kind(a) == kind(b) && a.waits.and(b.waits).is_some();
        match ((a.number, a.replay) == (b.number, b.replay), count_alike) {
            (false, true) => Timing::Moved,
            (false, false) => Timing::Uncounted,
            (true, true) if a.gpu.is_some() && a.waits != b.waits => Timing::MaybeReplayed,
            (true, _) => Timing::Same,
        }
    }

    /// For each launch: whether `--launch` picks its partner in the other run, if it has one.
    pub fn picked_partners(&self, other: &Self) -> Arc<[Option<bool>]> {
        let is_picked =
            |partner: &Option<u32>| Some(other.launches[(*partner)? as usize]?.is_picked);
        self.partners.iter().map(is_picked).collect()
    }

    /// Each launch that has a partner, and that partner.
    pub fn pairs(&self) -> impl Iterator<Item = [u64; 2]> + Clone {
        let partners = self.partners.iter().zip(0..);
        partners.filter_map(|(partner, launch)| Some([launch, u64::from((*partner)?)]))
    }

    fn singles(&self) -> FxHashMap<u64, u64> {
        let launches = self.launches.iter().zip(&self.partners).zip(&self.places);
        let singles = launches.filter(|((_, partner), _)| partner.is_none());
        singles
            .filter_map(|((launch, _), place)| Some(((*launch)?.identity(self.gpus_count), *place)))
            .collect()
    }
}

/// The pairing so far.
struct Pairing<'a> {
    runs: &'a [Vec<Option<Launch>>; 2],
    partners: [Vec<Option<u32>>; 2],
}

impl Pairing<'_> {
    /// The launches of one run that have no partner yet and have a key, sorted by key and arrival.
    fn single(
        &self,
        side: usize,
        key: impl Fn(usize, Launch) -> Option<[u64; 2]>,
    ) -> Vec<([u64; 2], u32)> {
        let launches = self.runs[side].iter().zip(&self.partners[side]).zip(0..);
        let single = launches.filter(|((_, partner), _)| partner.is_none());
        let keyed =
            single.filter_map(|((launch, _), arrival)| Some((key(side, (*launch)?)?, arrival)));
        let mut keyed: Vec<_> = keyed.collect();
        keyed.sort_unstable();
        keyed
    }

    /// Pairs the n-th single launch that has a key with the other run's n-th. Returns the keys.
    fn by(&mut self, key: impl Fn(usize, Launch) -> Option<[u64; 2]>) -> Vec<[u64; 2]> {
        let mut others = self.single(1, &key).into_iter().peekable();
        let mut keys = Vec::new();
        for (key, a) in self.single(0, &key) {
            while others.next_if(|other| other.0 < key).is_some() {}
            if let Some((_, b)) = others.next_if(|other| other.0 == key) {
                self.partners[0][a as usize] = Some(b);
                self.partners[1][b as usize] = Some(a);
                keys.push(key);
            }
        }
        keys
    }

    /// Pairs the launches within each family.
    fn by_family(&mut self, family: impl Fn(usize, Launch) -> Option<u64>) {
        let labelled = self.by(|side, launch| Some([family(side, launch)?, launch.label?.into()]));
        // Labels count only in a family where the runs have one in common.
        let labelled: FxHashSet<_> = labelled.into_iter().map(|[family, _]| family).collect();
        let family = |side: usize, launch: Launch| {
            family(side, launch)
                .filter(|family| launch.label.is_none() || !labelled.contains(family))
        };
        // Where a filter hid some of a family's launches, one run has only some of the other's numbers.
        let numbered = |side: usize, launch: Launch| {
            Some([family(side, launch)?, hash((launch.number, launch.replay))])
        };
        let keys = [0, 1].map(|side| self.single(side, numbered));
        let has_own_numbers = [0, 1].map(|side| {
            let is_shared = |key| {
                keys[1 - side]
                    .binary_search_by_key(key, |other| other.0)
                    .is_ok()
            };
            let own = keys[side].iter().filter(|(key, _)| !is_shared(key));
            own.map(|([family, _], _)| *family)
                .collect::<FxHashSet<_>>()
        });
        self.by(|side, launch| {
            numbered(side, launch)
                .filter(|[family, _]| !has_own_numbers.iter().all(|run| run.contains(family)))
        });
        self.by(|side, launch| Some([family(side, launch)?, 0]));
    }
}

impl Launches {
    fn family(&mut self, mut site: u32) -> u32 {
        while let parent = self.parents[site as usize]
            && parent != site
        {
            self.parents[site as usize] = self.parents[parent as usize];
            site = parent;
        }
        site
    }

    /// Notes that the record's launch logs at a site with this wording.
    pub fn add(&mut self, side: usize, record: &Record, wording: u64, is_picked: bool) {
        let arrival = record.which_launch().arrival();
        if arrival >= MAX_LAUNCHES {
            return;
        }
        let site = *self.sites.entry(wording).or_insert_with(|| {
            self.parents.push(self.parents.len() as u32);
            self.parents.len() as u32 - 1
        });
        let launch = slot(&mut self.runs[side], arrival as usize);
        let launch = *launch.get_or_insert_with(|| Launch::of(record, site, is_picked));
        let (one, other) = (self.family(site), self.family(launch.site));
        self.parents[one as usize] = other;
    }

    /// Removes the later parts of each named launch that ran on through another stream's sync, and gives
    /// each one's first.
    fn join_parts(&mut self, side: usize) -> FxHashMap<usize, usize> {
        let (mut firsts, mut first_parts) = (FxHashMap::default(), FxHashMap::default());
        for (arrival, launch) in self.runs[side].iter_mut().enumerate() {
            if let Some(named) = launch.filter(|launch| launch.kernel.is_some())
                && let first = *firsts.entry(named.identity(true)).or_insert(arrival)
                && first != arrival
            {
                first_parts.insert(arrival, first);
                *launch = None;
            }
        }
        first_parts
    }

    /// With `gpus_count`, partners are on the same GPU.
    pub fn pair(mut self, gpus_count: bool) -> [Places; 2] {
        let families = Vec::from_iter((0..self.parents.len() as u32).map(|site| self.family(site)));
        let first_parts = [0, 1].map(|side| self.join_parts(side));
        let runs = &self.runs;
        let partners = runs.each_ref().map(|launches| vec![None; launches.len()]);
        let mut pairing = Pairing { runs, partners };
        pairing.by(|_, launch| Some([launch.kernel?, launch.identity(gpus_count)]));
        let kernels = runs.each_ref().map(|launches| {
            FxHashSet::from_iter(launches.iter().filter_map(|launch| (*launch)?.kernel))
        });
        // A kernel that only one run names may be among the other's unnamed launches.
        for naming in [None, Some(0), Some(1)] {
            pairing.by_family(|side, launch| {
                let is_in = match launch.kernel {
                    Some(kernel) => naming == Some(side) && !kernels[1 - side].contains(&kernel),
                    None => naming != Some(side),
                };
                let gpu = launch.gpu.filter(|_| gpus_count);
                is_in.then(|| hash((gpu, families[launch.site as usize])))
            });
        }
        let mut partners = pairing.partners;
        let mut all = [0, 1].map(|side| {
            let partners = std::mem::take(&mut partners[side]);
            let (mut places, mut latest) = (Vec::new(), 0);
            for (arrival, partner) in partners.iter().enumerate() {
                let own = match (first_parts[side].get(&arrival), *partner) {
                    (Some(first), _) => places[*first],
                    _ if side == 0 => place(arrival as u64),
                    (_, Some(partner)) => place(partner.into()),
                    (_, None) => latest + 1,
                };
                latest = latest.max(own);
                places.push(own);
            }
            Places {
                launches: std::mem::take(&mut self.runs[side]),
                places,
                partners,
                gpus_count,
                singles_of_other: FxHashMap::default(),
            }
        });
        for side in [0, 1] {
            if all[side].knows(MAX_LAUNCHES - 1) {
                all[side].singles_of_other = all[1 - side].singles();
            }
        }
        all
    }
}
