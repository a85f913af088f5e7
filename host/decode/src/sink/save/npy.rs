//! NumPy's `.npy` format, version 1.0.

use std::io::{self, Write};

use crate::value::{ArrayRef, Class, Layout};

const MAGIC_AND_VERSION: &[u8] = b"\x93NUMPY\x01\x00";
/// The data starts at a multiple of this.
const ALIGNMENT: usize = 64;

/// The `dtype` of real elements, as a Python literal.
fn dtype(class: Class) -> &'static str {
    match class {
        Class::U8 => "'|u1'",
        Class::U16 => "'<u2'",
        Class::U32 => "'<u4'",
        Class::U64 => "'<u8'",
        Class::U128 => "[('low', '<u8'), ('high', '<u8')]",
        Class::I8 => "'|i1'",
        Class::I16 => "'<i2'",
        Class::I32 => "'<i4'",
        Class::I64 => "'<i8'",
        Class::I128 => "[('low', '<u8'), ('high', '<i8')]",
        Class::F16 => "'<f2'",
        Class::F8E4M3 | Class::F8E5M2 | Class::F8E8M0 | Class::F4E2M1 => "'<f4'",
        Class::Bf16 | Class::F32 => "'<f4'",
        Class::F64 => "'<f8'",
        Class::Bool => "'|b1'",
    }
}

pub(super) fn write(array: &ArrayRef<'_>, out: &mut impl Write) -> io::Result<()> {
    let (class, complex) = (array.outline.class, array.outline.complex);
    let descr = match class {
        _ if !complex => dtype(class).to_owned(),
        Class::F64 => "'<c16'".to_owned(),
        _ if class.is_float() => "'<c8'".to_owned(),
        _ => format!("[('re', {0}), ('im', {0})]", dtype(class)),
    };
    let fortran = if array.outline.layout == Layout::ColumnMajor {
        "True"
    } else {
        "False"
    };
    let shape: String = array
        .outline
        .shape
        .iter()
        .map(|extent| format!("{extent},"))
        .collect();
    let header = format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': ({shape})}}");

    let before = MAGIC_AND_VERSION.len() + size_of::<u16>();
    let len = (before + header.len() + 1).next_multiple_of(ALIGNMENT) - before;
    out.write_all(MAGIC_AND_VERSION)?;
    // The limit on dimensions keeps this under 6 KiB.
    out.write_all(&(len as u16).to_le_bytes())?;
    writeln!(out, "{header:0$}", len - 1)?;

    if class.is_narrow_float() && (class != Class::F16 || complex) {
        let mut parts = array.bytes.chunks_exact(class.size());
        return parts.try_for_each(|part| out.write_all(&class.as_single(part)));
    }
    out.write_all(array.bytes)
}
