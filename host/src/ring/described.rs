//! The sites that writers have described in the mailbox, each before its first batch.
//!
//! Mostly the host has been given a list of a module's calls, and has put their places in the device's
//! table. It learns of any other, an *unlisted* one, only here. The device can't mute that, so the host
//! drops its records if `GPRINT_SITES` hides it.

use std::sync::Arc;

use gprint_decode::{Site, Sites};
use gprint_wire::batch::Header;
use gprint_wire::ring::control::UNLISTED_PLACES;
use rustc_hash::FxHashSet;

use super::mailbox::Mailbox;
use crate::model::sites_in;
use crate::pipeline::Outlet;

#[derive(Default)]
pub(super) struct Described {
    /// How many words of the mailbox's descriptors have been read.
    words_read: usize,
    /// The places that are in the device's table.
    listed: FxHashSet<u64>,
    unlisted: Vec<Arc<Site>>,
    wanted: Sites,
    /// The unlisted sites that `wanted` hides.
    hidden: FxHashSet<u64>,
}

impl Described {
    pub(super) fn note_listed(&mut self, place: u64) {
        self.listed.insert(place);
    }

    pub(super) fn set_wanted(&mut self, sites: &Sites) {
        self.wanted.clone_from(sites);
        let is_hidden = |site: &&Arc<Site>| !sites.picks(site.file(), site.line());
        self.hidden = (self.unlisted.iter().filter(is_hidden).map(|site| site.id())).collect();
    }

    /// Tells the decoder of the sites that are new.
    pub(super) fn learn(&mut self, mailbox: &Mailbox, outlet: &Outlet) {
        let words = mailbox.descriptors_after(self.words_read);
        self.words_read += words.len();
        for site in sites_in(bytemuck::cast_slice(&words)) {
            // The records of a site that can't be read are reported as undecodable.
            match site.and_then(|site| outlet.register(site)) {
                Ok(site) if self.listed.contains(&site.place_id()) => {}
                Ok(site) => {
                    if !self.wanted.picks(site.file(), site.line()) {
                        self.hidden.insert(site.id());
                    }
                    self.unlisted.push(site);
                }
                Err(error) => crate::util::warn(error),
            }
        }
    }

    /// Takes the hidden sites' batches out of `batches`, and says whether there may have been any.
    pub(super) fn hide(&self, batches: &mut Vec<u64>) -> bool {
        if self.hidden.is_empty() {
            return false;
        }
        let (mut kept, mut at) = (0, 0);
        while let Some(header) = Header::read(&batches[at..]) {
            let end = at + header.batch_words();
            if !self.hidden.contains(&header.site()) {
                batches.copy_within(at..end, kept);
                kept += end - at;
            }
            at = end;
        }
        batches.truncate(kept);
        true
    }

    /// Whether there are unlisted sites, and if so whether all are hidden.
    pub(super) fn are_all_hidden(&self) -> Option<bool> {
        (!self.unlisted.is_empty()).then_some(self.hidden.len() == self.unlisted.len())
    }

    /// For each of the device's indices for unlisted places, the id of the one that has it, or else zero.
    pub(super) fn place_ids(&self) -> [u64; UNLISTED_PLACES] {
        let mut ids = [None; UNLISTED_PLACES];
        for place in self.unlisted.iter().map(|site| site.place_id()) {
            let id = &mut ids[place as usize % UNLISTED_PLACES];
            *id = Some(id.filter(|other| *other != place).map_or(place, |_| 0));
        }
        ids.map(Option::unwrap_or_default)
    }
}
