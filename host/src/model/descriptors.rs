//! Finds descriptors among other bytes.

use gprint_decode::{BadDescriptor, Site};
use gprint_wire::descriptor::{MAGIC, MAX_BYTES, PREAMBLE_BYTES, hash};
use memchr::memmem;

use super::Error;

/// Keeps a site, makes an error of another version's descriptor, and skips a damaged one. A user's data
/// may hold the magic bytes by chance, but then the hash won't match.
fn keep(found: Result<Site, BadDescriptor>) -> Option<Result<Site, Error>> {
    match found {
        Ok(site) => Some(Ok(site)),
        Err(BadDescriptor::Version(found)) => Some(Err(Error::WireVersion { found })),
        Err(BadDescriptor::Unknown(origin)) => {
            let (file, line) = origin.unwrap_or(("an unknown file".into(), 0));
            Some(Err(Error::UnknownCall { file, line }))
        }
        Err(BadDescriptor::Damaged) => None,
    }
}

/// The sites whose descriptors are among these bytes.
pub(crate) fn sites_in(image: &[u8]) -> impl Iterator<Item = Result<Site, Error>> {
    memmem::find_iter(image, &MAGIC)
        .map(|start| &image[start..])
        .filter(|bytes| has_sound_hash(bytes))
        .filter_map(|bytes| keep(Site::parse(bytes)))
}

/// Whether `bytes` start with a descriptor of any version. A cubin can hold the magic bytes alone, as
/// NVRTC's does the headers' constant, and what follows them is then no version.
fn has_sound_hash(bytes: &[u8]) -> bool {
    let check = || {
        let length = u32::from_le_bytes(*bytes.get(..PREAMBLE_BYTES)?.last_chunk()?) as usize;
        let whole = bytes.get(..length).filter(|_| length <= MAX_BYTES)?;
        let (hashed, id) = whole.split_last_chunk()?;
        Some(hash(hashed) == u64::from_le_bytes(*id))
    };
    check().unwrap_or(false)
}
