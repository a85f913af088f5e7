//! Pairs the launches of two runs by what they are, as an unnamed one's number depends on what else was
//! launched and on how streams raced. A launch is known here by its arrival.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use gprint_decode::Record;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::leaves::slot;

/// How many of a run's launches are paired so. Later ones go by their arrival.
const MAX_LAUNCHES: u64 = 1 << 19;

/// A launch that has a record. Names are hashes.
#[derive(Clone, Copy)]
struct Launch {
    /// One of its sites, as an index into `Launches::parents`.
    site: usize,
    name: Option<u64>,
    kernel: Option<u64>,
    number: u64,
    replay: u32,
    /// Whether `--launch` picks it.
    is_picked: bool,
}

impl Launch {
    fn kernel_and_number(self) -> Option<[u64; 2]> {
        Some([self.kernel?, self.number])
    }

    fn number_and_replay(self) -> u64 {
        self.number << 32 | u64::from(self.replay)
    }
}

#[derive(Default)]
pub struct Launches {
    /// Each run's launches.
    runs: [Vec<Option<Launch>>; 2],
    /// Each site key's index in `parents`.
    sites: FxHashMap<u64, usize>,
    /// Sites that log in one launch are of one family, which stands for a kernel that is not known. This
    /// is a union-find forest of them.
    parents: Vec<usize>,
}

/// Where each of a run's launches goes in the order of comparison. Partners have the same place.
pub struct Places {
    launches: Vec<Option<Launch>>,
    places: Vec<u64>,
    partners: Vec<Option<u32>>,
}

/// The place of the first run's launch. Those that only the second run has fit between two of these.
fn place(launch: u64) -> u64 {
    (launch + 1) * 2 * MAX_LAUNCHES
}

fn hash(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}

impl Places {
    pub fn knows(&self, launch: u64) -> bool {
        launch < self.places.len() as u64
    }

    pub fn of(&self, launch: u64) -> u64 {
        (self.places.get(launch as usize)).map_or_else(|| place(launch), |known| *known)
    }

    /// The launch's number and replay, if its kernel is unknown.
    pub fn unnamed_number(&self, launch: u64) -> Option<u64> {
        let launch = self.launches[launch as usize]?;
        launch.kernel.is_none().then(|| launch.number_and_replay())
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
}

impl Launches {
    fn family(&mut self, mut site: usize) -> usize {
        while self.parents[site] != site {
            self.parents[site] = self.parents[self.parents[site]];
            site = self.parents[site];
        }
        site
    }

    /// Notes that the record's launch logs at the site with this key.
    pub fn add(&mut self, side: usize, record: &Record, site_key: u64, is_picked: bool) {
        let arrival = record.which_launch().arrival();
        if arrival >= MAX_LAUNCHES {
            return;
        }
        let site = *self.sites.entry(site_key).or_insert_with(|| {
            self.parents.push(self.parents.len());
            self.parents.len() - 1
        });
        let launch = slot(&mut self.runs[side], arrival as usize);
        let launch = *launch.get_or_insert_with(|| Launch {
            site,
            name: record.launch_name().map(hash),
            kernel: record.kernel().map(hash),
            number: record.launch(),
            replay: record.which_launch().replay() as u32,
            is_picked,
        });
        let (one, other) = (self.family(site), self.family(launch.site));
        self.parents[one] = other;
    }

    pub fn pair(mut self) -> [Places; 2] {
        let families: Vec<_> = (0..self.parents.len())
            .map(|site| self.family(site) as u64)
            .collect();
        // A launch that ran on through another stream's sync arrives in several parts. All its parts get
        // the place of the first.
        let mut first_parts = [FxHashMap::default(), FxHashMap::default()];
        for (launches, first_parts) in self.runs.iter_mut().zip(&mut first_parts) {
            let mut firsts = FxHashMap::default();
            for (arrival, launch) in launches.iter_mut().enumerate() {
                if let Some(kernel) = launch.and_then(Launch::kernel_and_number)
                    && let first = *firsts.entry(kernel).or_insert(arrival)
                    && first != arrival
                {
                    first_parts.insert(arrival, first);
                    *launch = None;
                }
            }
        }
        let runs = &self.runs;
        let partners = runs.each_ref().map(|launches| vec![None; launches.len()]);
        let mut pairing = Pairing { runs, partners };
        pairing.by(|_, launch| launch.kernel_and_number());
        // A kernel that both runs name is paired by its numbers alone. Others may have been renamed.
        let kernels = runs.each_ref().map(|launches| {
            let kernels = launches.iter().filter_map(|launch| (*launch)?.kernel);
            kernels.collect::<FxHashSet<_>>()
        });
        let family = |side: usize, launch: Launch| {
            let is_known = |kernel: u64| kernels[1 - side].contains(&kernel);
            (!launch.kernel.is_some_and(is_known)).then_some(families[launch.site])
        };
        let named = pairing.by(|side, launch| Some([family(side, launch)?, launch.name?]));
        // Likewise, names count only in a family where the runs have one in common.
        let named: FxHashSet<_> = named.into_iter().map(|[family, _]| family).collect();
        let free_family = |side: usize, launch: Launch| {
            family(side, launch).filter(|family| launch.name.is_none() || !named.contains(family))
        };
        // Where a filter hid some of a family's launches, one run has only some of the other's numbers.
        let numbered = |side: usize, launch: Launch| {
            Some([free_family(side, launch)?, launch.number_and_replay()])
        };
        let keys = [0, 1].map(|side| pairing.single(side, numbered));
        let has_own_numbers = [0, 1].map(|side| {
            let is_own = |key: &[u64; 2]| {
                keys[1 - side]
                    .binary_search_by_key(key, |other| other.0)
                    .is_err()
            };
            let own = keys[side].iter().filter(|(key, _)| is_own(key));
            own.map(|([family, _], _)| *family)
                .collect::<FxHashSet<_>>()
        });
        pairing.by(|side, launch| {
            numbered(side, launch)
                .filter(|[family, _]| !has_own_numbers.iter().all(|run| run.contains(family)))
        });
        pairing.by(|side, launch| Some([free_family(side, launch)?, 0]));
        let mut partners = pairing.partners;
        [0, 1].map(|side| {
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
            let launches = std::mem::take(&mut self.runs[side]);
            Places {
                launches,
                places,
                partners,
            }
        })
    }
}
