//! Finds the descriptors in a module's PTX or cubin.

use gprint_decode::Site;
use gprint_wire::call::card;
use gprint_wire::descriptor::{MAGIC, MAX_BYTES};
use gprint_wire::ring;
use memchr::memmem;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection};

use crate::model::{Error, sites_in};

pub(super) const ELF: &[u8] = b"\x7FELF";
const FATBIN: [u8; 4] = 0xBA55_ED50u32.to_le_bytes();

/// Whether [`sites`] finds all the calls of the module. A fatbin may be compressed.
pub(crate) fn shows_all_sites(image: &[u8]) -> bool {
    !image.is_empty() && !image.starts_with(&FATBIN)
}

pub(crate) fn sites(image: &[u8]) -> Result<Vec<Site>, Error> {
    if let Some(found) = ring_versions(image).find(|&version| version != ring::VERSION) {
        return Err(Error::RingVersion { found });
    }

    if image.is_empty() || image.starts_with(ELF) || image.starts_with(&FATBIN) {
        sites_in(image).collect()
    } else if memmem::find(image, b".target").is_some() {
        in_ptx(&String::from_utf8_lossy(image))
    } else {
        let reason = "it is neither PTX nor a cubin; pass the contents that the module was loaded from, not a path";
        Err(Error::Image { reason })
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

/// Finds the descriptors in PTX, where each is in the initialiser of a byte array, its card:
/// `name[272] = {8, 31, ...};`.
fn in_ptx(ptx: &str) -> Result<Vec<Site>, Error> {
    const START: usize = 8 * card::DESCRIPTOR;
    let mut cards = Vec::new();
    for after_brace in ptx.split('{') {
        let numbers = after_brace.split([',', '}']).take(START + MAX_BYTES);
        let bytes = Vec::from_iter(numbers.map_while(|number| number.trim().parse::<u8>().ok()));
        if bytes
            .get(START..)
            .is_some_and(|rest| rest.starts_with(&MAGIC))
        {
            // Restore the trailing zeros that the compiler leaves out: the id that ends a descriptor may
            // have some.
            cards.extend(bytes.into_iter().chain([0; 8]));
        }
    }
    sites_in(&cards).collect()
}

/// The bytes of the image's largest stack frame.
pub(crate) fn largest_frame(image: &[u8]) -> usize {
    largest_frame_in_cubin(image).unwrap_or_else(|| largest_frame_in_ptx(image))
}

/// A cubin's section `.nv.info` has a record for each function's frame: a tag, a symbol, and the bytes.
fn largest_frame_in_cubin(image: &[u8]) -> Option<usize> {
    const TAG: [u8; 4] = [4, 0x11, 8, 0];
    let cubin = ElfFile64::<LittleEndian>::parse(image).ok()?;
    let records = cubin.section_by_name(".nv.info")?.data().ok()?;
    let bytes = |at: usize| records.get(at + 8..)?.first_chunk().copied();
    let frames = memmem::find_iter(records, &TAG).filter_map(bytes);
    Some(frames.map(u32::from_le_bytes).max()? as usize)
}

/// It leaves out small frames outside kernels.
fn largest_frame_in_ptx(image: &[u8]) -> usize {
    /// gprint's own functions, and those of `core::fmt`, have none larger.
    const SMALL: usize = 512;
    let frame = |at: usize| {
        let size = image[at..].split(|byte| b"[]".contains(byte)).nth(1)?;
        let bytes = str::from_utf8(size).ok()?.parse().ok()?;
        let start = |directive| memmem::rfind(&image[..at], directive);
        (bytes > SMALL || start(b".entry") > start(b".func ")).then_some(bytes)
    };
    let declarations = memmem::find_iter(image, "__local_depot")
        .filter(|&at| image[..at].trim_ascii_end().ends_with(b".b8"));
    declarations.filter_map(frame).max().unwrap_or(0)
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
        let bytes = [&[7; 16], bytes].concat();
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
    fn the_largest_frame_is_a_kernels_or_a_large_one() {
        let frames = |in_function: usize, in_kernel: usize| {
            let body = |bytes| {
                format!(
                    "{{ .local .b8 \t__local_depot1[{bytes}]; mov %SPL, __local_depot1; ld [9999]; }}"
                )
            };
            let ptx = format!(
                ".func f() {} .entry k() {}",
                body(in_function),
                body(in_kernel)
            );
            largest_frame(ptx.as_bytes())
        };
        assert_eq!(
            [frames(400, 16), frames(600, 16), frames(600, 8192)],
            [16, 600, 8192]
        );
    }

    #[test]
    fn names_what_it_cannot_read() {
        let mut newer = descriptor();
        newer[MAGIC.len()] = 2;
        let (hashed, id) = newer.split_last_chunk_mut().unwrap();
        *id = gprint_wire::descriptor::hash(hashed).to_le_bytes();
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
    }
}
