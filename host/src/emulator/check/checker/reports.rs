//! Puts what the checker finds into words.

use std::ops::Range;

use gprint_decode::{Counted, Finding};

use super::{Access, Checker, Shared, Verdict};
use crate::emulator::check::findings::{Deed, Mistake, Site, in_kernel};
use crate::emulator::check::shadow::Region;
use crate::emulator::check::stamp::Stamp;
use crate::util::lock;

impl Checker {
    pub(super) fn add(&self, mistake: Mistake) {
        lock(&self.check.findings).mistakes.push(mistake);
    }

    fn deed(&self, stamp: Stamp) -> Deed {
        Deed {
            origin: self.check.origin(stamp),
            manner: stamp.manner(),
            site: self.check.site(stamp),
        }
    }

    fn describe(&self, address: usize, shared: Shared<'_>) -> String {
        self.shadow
            .region(address, 0, &shared.borrow())
            .describe(address)
    }

    pub(super) fn add_race(&mut self, stamps: [Stamp; 2], address: usize, shared: Shared<'_>) {
        self.known.insert(stamps.map(Stamp::site));
        self.add(Mistake::Race {
            place: self.describe(address, shared),
            deeds: stamps.map(|stamp| self.deed(stamp)),
            distance: self.clocks.ticks.distance(stamps[0], stamps[1]),
        });
    }

    #[cold]
    pub(super) fn add_unwritten(&mut self, access: Access, site: u16, shared: Shared<'_>) {
        if self.known.insert([site, u16::MAX]) {
            let deed = self.deed(self.me.doing(access.manner, 0, site));
            let hint = match self.shadow.at_hand(access.address).is_shared {
                true => ". If another thread is to write it first, a barrier is missing",
                false => "",
            };
            self.add(Mistake::Unwritten {
                place: self.describe(access.address, shared) + hint,
                deed,
            });
        }
    }

    pub(super) fn stop(&self, finding: Finding, did: &str, site: Site, detail: &str) -> Verdict {
        let report = format!(
            "{} {did}, at {}{detail}",
            self.check.origin(self.me),
            site.line()
        );
        Verdict::Stops(Box::new((
            finding,
            in_kernel(self.check.kernel.as_deref(), &report),
        )))
    }

    /// `address` is the first of the access that is outside the region.
    pub(super) fn missed(&self, region: &Region, address: usize, access: Access) -> Verdict {
        let side = |bytes: &Range<usize>| {
            if address < bytes.start {
                "before the start"
            } else {
                "past the end"
            }
        };
        let (finding, place, cure) = match region {
            Region::Shared(bytes, _) => (
                Finding::SharedMemory,
                format!("{} of shared memory", side(bytes)),
                "",
            ),
            Region::Buffer(buffer) => (
                Finding::Illegal,
                format!("{} of a buffer", side(&buffer.bytes)),
                "",
            ),
            _ => (
                Finding::Illegal,
                "outside the device's memory".into(),
                ". That is the host's, or has been freed, or an index or pointer is wrong",
            ),
        };
        let did = format!(
            "{} {} {place}",
            access.manner.verb(),
            Counted(access.len as u64, "byte")
        );
        self.stop(
            finding,
            &did,
            access.site,
            &format!(": {}{cure}", region.describe(address)),
        )
    }

    /// The access's length is the alignment that it needs.
    pub(super) fn misaligned(&self, access: Access, shared: Shared<'_>) -> Verdict {
        let did = format!(
            "used a misaligned address for a type that needs a multiple of {}",
            access.len
        );
        self.stop(
            Finding::Illegal,
            &did,
            access.site,
            &format!(": {}", self.describe(access.address, shared)),
        )
    }
}
