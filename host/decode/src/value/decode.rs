//! From a record's bytes to its values.

use std::sync::Arc;

use gprint_wire::format::Foreign;
use gprint_wire::types::{RangeKind, Scalar, tag_size};
use half::{bf16, f16};

use super::{
    Array, ArrayRef, CStr, Range, Struct, TinyFloat, Type, Value, Variant, length, string,
};
use crate::util::ByteReader;

/// How many values are decoded from one record before its lists are cut. The record's length is no
/// bound on that, as nesting takes no bytes, and neither do some types.
const MAX_VALUES: usize = 1 << 21;
/// How many values are decoded from one record before it is refused. It is needed because lists whose
/// elements vary in size can't be cut.
const HARD_MAX: usize = MAX_VALUES + (1 << 20);
/// How many values the cutting of a list counts as towards those limits, since it walks the element's
/// type.
const COST_OF_CUT: usize = 1 << 8;
/// How many more values a zero-sized element counts as, so that a tiny record stays cheap to decode.
const COST_OF_EMPTY: usize = 1 << 5;

/// One value of each type, or `None` if the payload is damaged. Bytes left over are padding.
pub(crate) fn decode(types: &[Type], payload: &[u8]) -> Option<Vec<Value>> {
    Decoder::new(ByteReader::new(payload)).values(types.iter())
}

/// The same, but each U+FFFD in a C string is followed by the bytes that it stands for, so that strings
/// which differ stay different.
pub(crate) fn decode_exact(types: &[Type], payload: &[u8]) -> Option<Vec<Value>> {
    let mut decoder = Decoder::new(ByteReader::new(payload));
    decoder.text = |bytes| {
        let chunks = bytes.utf8_chunks().map(|chunk| match chunk.invalid() {
            [] => chunk.valid().to_owned(),
            invalid => format!("{}\u{FFFD}{invalid:02x?}", chunk.valid()),
        });
        chunks.collect()
    };
    decoder.values(types.iter())
}

/// Decodes the next value, of any type.
pub(crate) fn decode_one(ty: &Type, bytes: &mut ByteReader<'_>) -> Option<Value> {
    let mut decoder = Decoder::new(*bytes);
    let value = decoder.value(ty)?;
    *bytes = decoder.bytes;
    Some(value)
}

/// Decodes a scalar or a string.
pub(crate) fn decode_leaf(ty: &Type, bytes: &mut ByteReader<'_>) -> Option<Value> {
    if let Type::Scalar(ty) = ty {
        return scalar(*ty, bytes);
    }
    let (text, missing) = string(bytes)?;
    Some(marked(
        Value::Str(String::from_utf8_lossy(text).into()),
        missing,
    ))
}

fn scalar(scalar: Scalar, bytes: &mut ByteReader<'_>) -> Option<Value> {
    Some(match scalar {
        Scalar::U8 => Value::U8(bytes.u8()?),
        Scalar::U16 => Value::U16(bytes.u16()?),
        Scalar::U32 => Value::U32(bytes.u32()?),
        Scalar::U64 => Value::U64(bytes.u64()?),
        Scalar::U128 => Value::U128(u128::from_le_bytes(bytes.array()?)),
        Scalar::I8 => Value::I8(bytes.u8()?.cast_signed()),
        Scalar::I16 => Value::I16(bytes.u16()?.cast_signed()),
        Scalar::I32 => Value::I32(bytes.u32()?.cast_signed()),
        Scalar::I64 => Value::I64(bytes.u64()?.cast_signed()),
        Scalar::I128 => Value::I128(i128::from_le_bytes(bytes.array()?)),
        Scalar::F8E4M3 => Value::F8E4M3(TinyFloat(bytes.u8()?)),
        Scalar::F8E5M2 => Value::F8E5M2(TinyFloat(bytes.u8()?)),
        Scalar::F8E8M0 => Value::F8E8M0(TinyFloat(bytes.u8()?)),
        Scalar::F4E2M1 => Value::F4E2M1(TinyFloat(bytes.u8()?)),
        Scalar::F16 => Value::F16(f16::from_bits(bytes.u16()?)),
        Scalar::Bf16 => Value::Bf16(bf16::from_bits(bytes.u16()?)),
        Scalar::F32 => Value::F32(f32::from_bits(bytes.u32()?)),
        Scalar::F64 => Value::F64(f64::from_bits(bytes.u64()?)),
        Scalar::Bool => Value::Bool(flag(bytes)?),
        Scalar::Char => {
            // A `wchar_t` or `char32_t` may hold any number.
            let code = bytes.u32()?;
            char::from_u32(code).map_or(Value::U32(code), Value::Char)
        }
        Scalar::CChar => Value::Char(bytes.u8()?.into()),
        Scalar::Pointer => Value::Pointer(bytes.u64()?),
        Scalar::SlicePointer => Value::SlicePointer {
            address: bytes.u64()?,
            len: bytes.u64()?,
        },
    })
}

fn flag(bytes: &mut ByteReader<'_>) -> Option<bool> {
    bytes.u8().filter(|byte| *byte <= 1).map(|byte| byte == 1)
}

fn marked(kept: Value, missing: u64) -> Value {
    match missing {
        0 => kept,
        _ => Value::Cut {
            kept: kept.into(),
            missing,
        },
    }
}

fn styled(style: Option<Foreign>, value: Value) -> Value {
    match (style, value) {
        (Some(Foreign::Text), Value::Str(text)) => Value::Formatted(text),
        (Some(Foreign::Name), Value::Str(name)) => Value::Struct(Struct {
            variant: Variant::unit(name).into(),
            values: Box::default(),
            foreign: None,
        }),
        (Some(Foreign::Text | Foreign::Name), Value::Cut { kept, missing }) => {
            marked(styled(Some(Foreign::Text), *kept), missing)
        }
        (foreign, Value::Struct(value)) => Value::Struct(Struct { foreign, ..value }),
        (_, value) => value,
    }
}

struct Decoder<'a> {
    bytes: ByteReader<'a>,
    /// How many values have been made.
    made: usize,
    /// Makes text of a C string.
    text: fn(&[u8]) -> String,
}

impl<'a> Decoder<'a> {
    fn new(bytes: ByteReader<'a>) -> Self {
        Self {
            bytes,
            made: 0,
            text: |bytes| String::from_utf8_lossy(bytes).into(),
        }
    }

    fn values<'t>(&mut self, types: impl ExactSizeIterator<Item = &'t Type>) -> Option<Vec<Value>> {
        let mut values = Vec::with_capacity(types.len());
        for ty in types {
            values.push(self.value(ty)?);
        }
        Some(values)
    }

    fn repeated(&mut self, element: &Type, count: usize) -> Option<Vec<Value>> {
        self.values(std::iter::repeat_n(element, count))
    }

    fn value(&mut self, ty: &Type) -> Option<Value> {
        self.made = Some(self.made + 1).filter(|made| *made <= HARD_MAX)?;
        Some(match ty {
            Type::Scalar(_) | Type::Str => decode_leaf(ty, &mut self.bytes)?,
            Type::CStr => match CStr::read(&mut self.bytes)? {
                CStr::Unread(address) => Value::Pointer(address),
                CStr::Bytes(text, missing) => marked(Value::Str((self.text)(text)), missing),
            },
            Type::CEnum(named) => named.value(scalar(named.integer, &mut self.bytes)?),
            Type::Array(len, element) => self.list(element, *len, 0)?,
            Type::Slice(element) => {
                let (sent, missing) = length(&mut self.bytes)?;
                self.list(element, sent, missing)?
            }
            Type::Tuple(members) => Value::Tuple(self.values(members.iter())?),
            Type::Struct(variant) => Value::Struct(self.fields(variant)?),
            Type::Enum(variants) => {
                let index = match tag_size(variants.len()) {
                    1 => self.bytes.u8()?.into(),
                    _ => self.bytes.u16()?,
                };
                Value::Struct(self.fields(variants.get(usize::from(index))?)?)
            }
            Type::Range(kind, element) => Value::Range(Range {
                kind: *kind,
                bounds: self.repeated(element, kind.bounds())?.into(),
                exhausted: *kind == RangeKind::Inclusive && flag(&mut self.bytes)?,
            }),
            Type::Complex(part) => Value::Complex(self.repeated(part, 2)?.try_into().ok()?),
            Type::View(rank, element) => {
                Value::Array(Array::decode_view(*rank, element, &mut self.bytes)?)
            }
            Type::Styled(style, inner) => styled(Foreign::from_byte(*style), self.value(inner)?),
        })
    }

    fn list(&mut self, element: &Type, sent: u64, missing: u64) -> Option<Value> {
        let mut items = Vec::with_capacity(sent.min(1 << 10) as usize);
        let mut left = sent;
        while left > 0 && self.made < MAX_VALUES {
            let before = self.bytes.rest().len();
            items.push(self.value(element)?);
            left -= 1;
            if self.bytes.rest().len() == before {
                self.made += COST_OF_EMPTY;
            }
        }
        if left > 0 {
            self.made += COST_OF_CUT;
            if let Some(size) = element.size() {
                self.bytes.bytes(size.checked_mul(left.try_into().ok()?)?)?;
            } else {
                for _ in 0..std::mem::take(&mut left) {
                    items.push(self.value(element)?);
                }
            }
        }
        Some(marked(Value::List(items), missing + left))
    }

    fn fields(&mut self, variant: &Arc<Variant>) -> Option<Struct> {
        let values = self.values(variant.fields.iter().map(|(_, ty)| ty))?;
        self.bytes.bytes(variant.padding)?;
        Some(Struct {
            variant: variant.clone(),
            values: values.into(),
            foreign: None,
        })
    }
}

/// Reads a string that was sent whole, as far as it is UTF-8.
fn decode_str<'a>(bytes: &mut ByteReader<'a>) -> Option<&'a str> {
    let len = bytes.u64()?.try_into().ok()?;
    let mut chunks = bytes.bytes(len)?.utf8_chunks();
    Some(chunks.next().map_or("", |chunk| chunk.valid()))
}

/// The name and the array of a `gsave!` record.
pub(crate) fn decode_save<'a>(
    types: &[Type],
    payload: &'a [u8],
) -> Option<(&'a str, ArrayRef<'a>)> {
    let [Type::Str | Type::CStr, ty] = types else {
        return None;
    };
    let mut bytes = ByteReader::new(payload);
    Some((decode_str(&mut bytes)?, ArrayRef::decode(ty, &mut bytes)?))
}
