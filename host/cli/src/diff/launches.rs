//! Pairs the launches of two runs by what they are, as their numbers depend on what else logged and on
//! how streams raced.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use gprint_decode::Record;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::leaves::slot;

/// How many of a run's launches are paired so. Later ones go by their numbers.
const MAX_LAUNCHES: u64 = 1 << 19;

/// A launch that has a record. Names are hashes.
#[derive(Clone, Copy)]
struct Launch {
    /// One of its sites, as an index into `Launches::parents`.
    site: usize,
    name: Option<u64>,
    /// Its kernel, and which of that kernel's launches it is.
    kernel: Option<[u64; 2]>,
}

#[derive(Default)]
pub struct Launches {
    /// Each run's launches, by number.
    runs: [Vec<Option<Launch>>; 2],
    /// Each site key's index in `parents`.
    sites: FxHashMap<u64, usize>,
    /// Sites that log in one launch are of one family, which stands for a kernel that is not known. This
    /// is a union-find forest of them.
    parents: Vec<usize>,
}

/// Where each of a run's launches goes in the order of comparison. Partners have the same place.
#[derive(Default)]
pub struct Places {
    places: Vec<u64>,
    /// By launch: its partner's number.
    partners: Vec<Option<u32>>,
    is_second: bool,
}

/// The place of the first run's launch. Those that only the second run has fit between two of these.
fn place(number: u64) -> u64 {
    (number + 1) * 2 * MAX_LAUNCHES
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

    /// The number that a launch goes by: the one that it or its partner has in the first run, if any.
    pub fn number(&self, launch: u64) -> u64 {
        let partner = self.partners.get(launch as usize).copied().flatten();
        partner.filter(|_| self.is_second).map_or(launch, u64::from)
    }

    pub fn numbers(&self) -> Arc<[u64]> {
        (0..self.places.len() as u64)
            .map(|launch| self.number(launch))
            .collect()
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
    /// The launches of one run that have no partner yet and have a key, sorted by key and number.
    fn single(
        &self,
        side: usize,
        key: impl Fn(usize, Launch) -> Option<[u64; 2]>,
    ) -> Vec<([u64; 2], u32)> {
        let launches = self.runs[side].iter().zip(&self.partners[side]).zip(0..);
        let single = launches.filter(|((_, partner), _)| partner.is_none());
        let keyed =
            single.filter_map(|((launch, _), number)| Some((key(side, (*launch)?)?, number)));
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
    pub fn add(&mut self, side: usize, record: &Record, site_key: u64) {
        if record.launch() >= MAX_LAUNCHES {
            return;
        }
        let site = *self.sites.entry(site_key).or_insert_with(|| {
            self.parents.push(self.parents.len());
            self.parents.len() - 1
        });
        let launch = slot(&mut self.runs[side], record.launch() as usize);
        let launch = *launch.get_or_insert_with(|| Launch {
            site,
            name: record.launch_name().map(hash),
            kernel: (record.kernel().zip(record.kernel_launch())).map(|(name, n)| [hash(name), n]),
        });
        let (one, other) = (self.family(site), self.family(launch.site));
        self.parents[one] = other;
    }

    pub fn pair(mut self) -> [Places; 2] {
        let families: Vec<_> = (0..self.parents.len())
            .map(|site| self.family(site) as u64)
            .collect();
        // A launch that ran on through another stream's sync has several numbers. All its parts get
        // the place of the first.
        let mut first_parts = [FxHashMap::default(), FxHashMap::default()];
        for (launches, first_parts) in self.runs.iter_mut().zip(&mut first_parts) {
            let mut firsts = FxHashMap::default();
            for (number, launch) in launches.iter_mut().enumerate() {
                if let Some(kernel) = launch.and_then(|launch| launch.kernel)
                    && let first = *firsts.entry(kernel).or_insert(number)
                    && first != number
                {
                    first_parts.insert(number, first);
                    *launch = None;
                }
            }
        }
        let runs = &self.runs;
        let partners = runs.each_ref().map(|launches| vec![None; launches.len()]);
        let mut pairing = Pairing { runs, partners };
        pairing.by(|_, launch| launch.kernel);
        // A kernel that both runs name is paired by its numbers alone. Others may have been renamed.
        let kernels = runs.each_ref().map(|launches| {
            let kernels = launches
                .iter()
                .filter_map(|launch| Some((*launch)?.kernel?[0]));
            kernels.collect::<FxHashSet<_>>()
        });
        let family = |side: usize, launch: Launch| {
            let is_known = |[kernel, _]: [u64; 2]| kernels[1 - side].contains(&kernel);
            (!launch.kernel.is_some_and(is_known)).then_some(families[launch.site])
        };
        let named = pairing.by(|side, launch| Some([family(side, launch)?, launch.name?]));
        // Likewise, names count only in a family where the runs have one in common.
        let named: FxHashSet<_> = named.into_iter().map(|[family, _]| family).collect();
        pairing.by(|side, launch| {
            let is_free = |family: &u64| launch.name.is_none() || !named.contains(family);
            Some([family(side, launch).filter(is_free)?, 0])
        });
        let mut all = pairing.partners.map(|partners| Places {
            partners,
            ..Places::default()
        });
        all[1].is_second = true;
        for (run, first_parts) in all.iter_mut().zip(first_parts) {
            let mut latest = 0;
            for number in 0..run.partners.len() {
                let own = match (first_parts.get(&number), run.partners[number]) {
                    (Some(first), _) => run.places[*first],
                    _ if !run.is_second => place(number as u64),
                    (_, Some(partner)) => place(partner.into()),
                    (_, None) => latest + 1,
                };
                latest = latest.max(own);
                run.places.push(own);
            }
        }
        all
    }
}
