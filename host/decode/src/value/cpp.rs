//! The types that only C++ sends: C strings and enums.

use std::borrow::Cow;
use std::sync::Arc;

use gprint_wire::types::UNREAD;

use super::lengths::string;
use super::{CEnum, Struct, Value, Variant};
use crate::util::ByteReader;

/// A C string in a record.
#[derive(Clone, Copy)]
pub(crate) enum CStr<'a> {
    /// The bytes that were sent, and how many more there were.
    Bytes(&'a [u8], u64),
    /// The address of a string that is null, or that its format doesn't read.
    Unread(u64),
}

impl<'a> CStr<'a> {
    /// What a null string prints as.
    pub(crate) const NULL: &'static str = "(null)";

    pub(crate) fn read(bytes: &mut ByteReader<'a>) -> Option<Self> {
        if bytes.rest().starts_with(&UNREAD.to_le_bytes()) {
            bytes.u64()?;
            return Some(Self::Unread(bytes.u64()?));
        }
        string(bytes).map(|(text, missing)| Self::Bytes(text, missing))
    }
}

/// Reads a string of either language that was sent whole.
pub(crate) fn decode_text<'a>(bytes: &mut ByteReader<'a>) -> Option<Cow<'a, str>> {
    match CStr::read(bytes)? {
        CStr::Bytes(text, 0) => Some(String::from_utf8_lossy(text)),
        CStr::Unread(0) => Some(CStr::NULL.into()),
        _ => None,
    }
}

impl CEnum {
    /// The first enumerator that equals `number`.
    pub(crate) fn enumerator(&self, number: &Value) -> Option<&Arc<Variant>> {
        let bits = match *number {
            Value::Bool(flag) => flag.into(),
            Value::Char(code) => code.into(),
            _ => number.as_i128()? as u64,
        };
        // Only the integer's own bytes count, as the sign of a `char` differs between platforms.
        let unused = 64 - 8 * self.integer.size().min(8);
        let mut enumerators = self.enumerators.iter();
        enumerators.find_map(|(variant, value)| ((value ^ bits) << unused == 0).then_some(variant))
    }

    /// An enumerator is a variant with no fields, as in Rust. Any other value stays a number.
    pub(super) fn value(&self, number: Value) -> Value {
        match self.enumerator(&number) {
            Some(variant) => Value::Struct(Struct {
                variant: variant.clone(),
                values: [].into(),
                foreign: None,
            }),
            None => number,
        }
    }
}
