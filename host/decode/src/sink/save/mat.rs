//! MATLAB's level 5 MAT-file format, with one uncompressed variable.

use std::io::{self, Write};

use crate::value::{ArrayRef, Class, Layout};

const MI_INT8: u32 = 1;
const MI_INT32: u32 = 5;
const MI_UINT32: u32 = 6;
const MI_MATRIX: u32 = 14;
const COMPLEX: u32 = 1 << 11;
const LOGICAL: u32 = 1 << 9;

const TAG_BYTES: usize = 8;
/// MATLAB's limit on a variable in this format, in bytes and along any dimension.
const LIMIT: usize = i32::MAX as usize;
const MAX_NAME_CHARS: usize = 63;
const KEYWORDS: &str = "break case catch classdef continue else elseif end for function global if \
                        otherwise parfor persistent return spmd switch try while";

/// An array that is known to fit the format.
pub(super) struct Variable<'a> {
    array: &'a ArrayRef<'a>,
    flags: u32,
    extents: Vec<u8>,
    name: String,
    data_type: u32,
    /// The size of all the real parts. The imaginary parts, if any, take as much again.
    data_bytes: usize,
    total_bytes: usize,
}

/// What an element of this many bytes takes, with its tag and padding.
fn framed(bytes: usize) -> usize {
    TAG_BYTES + bytes.next_multiple_of(TAG_BYTES)
}

/// The nearest name that MATLAB takes for a variable.
fn variable_name(name: &str) -> String {
    let plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && !KEYWORDS.split(' ').any(|keyword| keyword == name);
    let chars = name
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
    (!plain)
        .then_some('x')
        .into_iter()
        .chain(chars)
        .take(MAX_NAME_CHARS)
        .collect()
}

impl<'a> Variable<'a> {
    /// Prepares the array as a variable called `name`, or says why the format can't hold it.
    pub(super) fn new(array: &'a ArrayRef<'a>, name: &str) -> Result<Self, &'static str> {
        let header = &array.outline;
        // The array's class, the type of its data, and the size of that.
        let (class, data_type, size) = match header.class {
            Class::F64 => (6, 9, 8),
            Class::F32 | Class::F16 | Class::Bf16 => (7, 7, 4),
            Class::F8E4M3 | Class::F8E5M2 | Class::F8E8M0 | Class::F4E2M1 => (7, 7, 4),
            Class::I8 => (8, 1, 1),
            Class::U8 => (9, 2, 1),
            Class::Bool => (9 | LOGICAL, 2, 1),
            Class::I16 => (10, 3, 2),
            Class::U16 => (11, 4, 2),
            Class::I32 => (12, 5, 4),
            Class::U32 => (13, 6, 4),
            Class::I64 => (14, 12, 8),
            Class::U64 => (15, 13, 8),
            Class::I128 | Class::U128 => return Err("a .mat file has no 128-bit integers"),
        };
        let mut shape = vec![1; 2usize.saturating_sub(header.shape.len())];
        shape.extend(&header.shape);
        let (name, data_bytes) = (variable_name(name), array.len() * size);
        let total_bytes = framed(8)
            + framed(4 * shape.len())
            + framed(name.len())
            + (framed(data_bytes) << usize::from(header.complex));
        if total_bytes > LIMIT || shape.iter().any(|&extent| extent > LIMIT) {
            return Err("a variable in a .mat file must be under 2 GiB");
        }
        Ok(Self {
            array,
            flags: class | if header.complex { COMPLEX } else { 0 },
            extents: shape
                .iter()
                .flat_map(|&extent| (extent as u32).to_le_bytes())
                .collect(),
            name,
            data_type,
            data_bytes,
            total_bytes,
        })
    }

    pub(super) fn write<W: Write>(&self, out: &mut W) -> io::Result<()> {
        write!(out, "{:116}", "MATLAB 5.0 MAT-file, written by gprint")?;
        // No subsystem data; version 0x0100; little-endian.
        out.write_all(b"\0\0\0\0\0\0\0\0\x00\x01IM")?;
        element(out, MI_MATRIX, self.total_bytes, |out| {
            for (data_type, bytes) in [
                (MI_UINT32, &u64::from(self.flags).to_le_bytes()[..]),
                (MI_INT32, &self.extents),
                (MI_INT8, self.name.as_bytes()),
            ] {
                element(out, data_type, bytes.len(), |out| out.write_all(bytes))?;
            }
            (0..=usize::from(self.array.outline.complex)).try_for_each(|part| {
                element(out, self.data_type, self.data_bytes, |out| {
                    self.write_part(part, out)
                })
            })
        })
    }

    /// The real (0) or imaginary (1) parts, in column order.
    fn write_part(&self, part: usize, out: &mut impl Write) -> io::Result<()> {
        let class = self.array.outline.class;
        self.array
            .positions(Layout::ColumnMajor)
            .try_for_each(|position| {
                let bytes = &self.array.element(position)[part * class.size()..][..class.size()];
                match class.is_narrow_float() {
                    true => out.write_all(&class.as_single(bytes)),
                    false => out.write_all(bytes),
                }
            })
    }
}

fn element<W: Write>(
    out: &mut W,
    data_type: u32,
    bytes: usize,
    body: impl FnOnce(&mut W) -> io::Result<()>,
) -> io::Result<()> {
    out.write_all(&data_type.to_le_bytes())?;
    out.write_all(&(bytes as u32).to_le_bytes())?;
    body(out)?;
    out.write_all(&[0; TAG_BYTES][..bytes.next_multiple_of(TAG_BYTES) - bytes])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::Array;

    #[test]
    fn any_name_becomes_a_variable_name() {
        for (name, variable) in [
            ("tile_2", "tile_2"),
            ("2nd pass", "x2nd_pass"),
            ("_y", "x_y"),
            ("end", "xend"),
            ("größe", "gr__e"),
            ("", "x"),
        ] {
            assert_eq!(variable_name(name), variable);
        }
        assert_eq!(variable_name(&"a".repeat(100)).len(), 63);
    }

    #[test]
    fn two_gibibytes_are_refused() {
        // Halves are saved as singles. These zeroed pages are never touched, so they cost no memory.
        let (empty, bytes) = (Array::from_slice::<half::f16>(&[]), vec![0; 1 << 30]);
        let fits = |len: usize| {
            let mut array = ArrayRef {
                bytes: &bytes[..2 * len],
                ..empty.borrowed()
            };
            array.outline.shape = vec![len];
            Variable::new(&array, "x").is_ok()
        };
        assert!(fits((1 << 29) - 64));
        assert!(!fits(1 << 29));
    }
}
