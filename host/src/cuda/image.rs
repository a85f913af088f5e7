//! Finds the descriptors in a module's PTX or cubin.

use gprint_decode::{BadDescriptor, Site};
use gprint_wire::descriptor::{MAGIC, MAX_BYTES, PREAMBLE_BYTES, hash};
use gprint_wire::ring;
use memchr::memmem;

use crate::model::Error;

const ELF: &[u8] = b"\x7FELF";
const FATBIN: [u8; 4] = 0xBA55_ED50u32.to_le_bytes();

pub(crate) fn sites(image: &[u8]) -> Result<Vec<Site>, Error> {
    if let Some(found) = ring_versions(image).find(|&version| version != ring::VERSION) {
        return Err(Error::RingVersion { found });
    }
    let unreadable = |reason| Err(Error::Image { reason });
    if image.starts_with(ELF) {
        in_binary(image)
    } else if image.starts_with(&FATBIN) {
        let sites = in_binary(image)?;
        if sites.is_empty() {
            unreadable("it is a fatbin, and may be compressed; pass the PTX or cubin that is in it")
        } else {
            Ok(sites)
        }
    } else if memmem::find(image, b".target").is_some() {
        in_ptx(&String::from_utf8_lossy(image))
    } else {
        unreadable(
            "it is neither PTX nor a cubin; pass the contents that the module was loaded from, not a path",
        )
    }
}

/// The version of the ring's protocol in each mention of a handle's name.
fn ring_versions(image: &[u8]) -> impl Iterator<Item = u16> {
    memmem::find_iter(image, ring::HANDLE_PREFIX).filter_map(|start| {
        let rest = &image[start + ring::HANDLE_PREFIX.len()..];
        let digits = rest.split(|byte| !byte.is_ascii_digit()).next()?;
        str::from_utf8(digits).ok()?.parse().ok()
    })
}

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

pub(crate) fn in_binary(image: &[u8]) -> Result<Vec<Site>, Error> {
    memmem::find_iter(image, &MAGIC)
        .map(|start| &image[start..])
        .filter(|bytes| has_sound_hash(bytes))
        .filter_map(|bytes| keep(Site::parse(bytes)))
        .collect()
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

/// Finds the descriptors in PTX, where each is the initialiser of a byte array:
/// `name[256] = {213, 103, ...};`.
fn in_ptx(ptx: &str) -> Result<Vec<Site>, Error> {
    let site = |after_brace: &str| {
        let numbers = after_brace.split([',', '}']).take(MAX_BYTES);
        let mut bytes: Vec<u8> = numbers
            .map_while(|number| number.trim().parse().ok())
            .collect();
        if !bytes.starts_with(&MAGIC) {
            return None;
        }
        // Restore the trailing zeros that the compiler leaves out: the id that ends a descriptor may
        // have some.
        bytes.extend([0; 8]);
        keep(Site::parse(&bytes))
    };
    ptx.split('{').filter_map(site).collect()
}

/// Names among which are those of the image's kernels: PTX's entries, or a cubin's sections of code.
#[cfg(feature = "cudarc")]
pub(crate) fn kernel_names(image: &[u8]) -> impl Iterator<Item = &str> {
    let after = |start: &'static str| {
        memmem::find_iter(image, start).map(move |at| image[at + start.len()..].trim_ascii_start())
    };
    after(".entry").chain(after(".text.")).filter_map(|rest| {
        let name = rest
            .split(|byte| !byte.is_ascii_alphanumeric() && !b"_$".contains(byte))
            .next()?;
        str::from_utf8(name).ok()
    })
}

#[cfg(test)]
mod tests {
    use gprint_wire::descriptor::{Kind, Place};
    use gprint_wire::types::Type;

    use super::*;

    fn descriptor() -> Vec<u8> {
        let place = Place {
            kind: Kind::Println,
            level: 0,
            line: 7,
            column: 5,
            module: "m",
            target: "m",
            file: "a.rs",
            format: "hi",
            names: &[],
        };
        let mut bytes = vec![0; place.descriptor_len(&Type::Neither)];
        place.describe(&Type::Neither, bytes.len(), &mut bytes);
        bytes
    }

    fn ptx(bytes: &[u8]) -> String {
        let end = bytes.iter().rposition(|&byte| byte != 0).unwrap() + 1;
        let list = format!("{:?}", &bytes[..end])
            .replace('[', "{")
            .replace(']', "}");
        format!(
            ".version 7.0\r\n.target sm_75\r\n.global .b8 other[2] = {{1, 2}};\r\n.global .align 1 .b8 x[256] = {list};\r\n.entry k() {{ ret; }}"
        )
    }

    #[test]
    fn finds_a_site_in_ptx_and_in_a_cubin() {
        for image in [
            ptx(&descriptor()).into_bytes(),
            [ELF, &MAGIC, &[0xFF; 9], &descriptor(), b"more"].concat(),
            [ELF, &MAGIC, &[8, 0, 0, 0, 0, 0], &descriptor()].concat(),
        ] {
            let found: Vec<_> = sites(&image).unwrap().iter().map(Site::to_string).collect();
            assert_eq!(found, ["a.rs:7"]);
        }
        assert!(sites(ptx(&[1]).as_bytes()).unwrap().is_empty());
    }

    #[test]
    fn a_sound_descriptor_of_an_unknown_kind_is_an_error_at_its_line() {
        let mut bytes = descriptor();
        bytes[gprint_wire::descriptor::PREAMBLE_BYTES] = 200;
        let (hashed, id) = bytes.split_last_chunk_mut().unwrap();
        *id = gprint_wire::descriptor::hash(hashed).to_le_bytes();
        for image in [ptx(&bytes).into_bytes(), [ELF, &bytes].concat()] {
            assert!(
                sites(&image)
                    .unwrap_err()
                    .to_string()
                    .contains("the log call at a.rs:7")
            );
        }
    }

    #[test]
    fn names_what_it_cannot_read() {
        let mut newer = descriptor();
        newer[MAGIC.len()] = 2;
        assert!(matches!(
            sites(ptx(&newer).as_bytes()),
            Err(Error::WireVersion { found: 2 })
        ));
        assert!(
            sites(b"kernels.ptx")
                .unwrap_err()
                .to_string()
                .contains("not a path")
        );
        let other_ring = sites(b".target sm_75 .b64 GPRINT_HANDLE_V900[3];");
        assert!(matches!(other_ring, Err(Error::RingVersion { found: 900 })));
        assert!(sites(&FATBIN).unwrap_err().to_string().contains("fatbin"));
    }
}
