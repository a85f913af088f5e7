//! Writes the values that have parts: ranges and tuples as C++23 does, and structs, vectors and
//! complex numbers, for which it has no form.

use gprint_wire::format::Align;
use gprint_wire::types::{CUDA_VECTOR, Scalar};

use super::spec::{self, DEBUG, PLAIN, Spec};
use super::writer::{Stop, Writer, Written};
use crate::text::leaf::{self, Leaf};
use crate::util::ByteReader;
use crate::value::{ArrayRef, Class, Layout, OutOfBounds, Type, Variant, length};

/// How the parts of a value are written.
#[derive(Clone, Copy)]
enum Parts<'s> {
    /// All by this spec.
    By(&'s Spec),
    /// Each number that this spec suits by it, at any depth, and the rest as `{:?}`.
    Numbers(&'s Spec),
}

impl Writer<'_> {
    /// Writes the value that `bytes` start with, and moves past it.
    pub(super) fn value<'v>(
        &mut self,
        ty: &'v Type,
        bytes: &mut ByteReader<'v>,
        spec: &Spec,
    ) -> Written {
        self.part(ty, bytes, Parts::By(spec))
    }

    fn part<'v>(&mut self, ty: &'v Type, bytes: &mut ByteReader<'v>, how: Parts<'_>) -> Written {
        self.check_length()?;
        let (Parts::By(spec) | Parts::Numbers(spec)) = how;
        if Leaf::is_one(ty) {
            let leaf = Leaf::read(ty, bytes).ok_or(Stop::Damaged)?;
            let applies = matches!(how, Parts::By(_)) || suits(spec, leaf);
            return self.leaf(leaf, if applies { spec } else { &DEBUG });
        }
        let numbers = Parts::Numbers(spec);
        // A range or tuple takes a spec for itself, unless that is a struct's for its numbers.
        let (own, parts) = match how {
            Parts::By(_) => (spec, Parts::By(spec.element.as_deref().unwrap_or(&DEBUG))),
            Parts::Numbers(_) => (&PLAIN, numbers),
        };
        match ty {
            Type::Array(len, element) => self.range(element, (*len, 0), bytes, own, parts),
            Type::Slice(element) => {
                let len = length(bytes).ok_or(Stop::Damaged)?;
                self.range(element, len, bytes, own, parts)
            }
            Type::Tuple(members) => self.tuple(members.iter(), bytes, own, parts),
            Type::Styled(CUDA_VECTOR, inner) => match &**inner {
                Type::Struct(vector) => self.tuple(
                    vector.fields.iter().map(|field| &field.1),
                    bytes,
                    &PLAIN,
                    numbers,
                ),
                _ => Err(Stop::Damaged),
            },
            Type::Complex(part) => {
                self.push("(");
                self.part(part, bytes, numbers)?;
                self.part(
                    part,
                    bytes,
                    Parts::Numbers(&Spec {
                        sign: "+",
                        ..spec.clone()
                    }),
                )?;
                self.push("i)");
                Ok(())
            }
            Type::Struct(variant) if variant.cpp_format.is_some() => {
                self.by_own_format(variant, bytes, numbers)
            }
            Type::Struct(variant) => {
                self.push(&variant.name);
                for (index, (name, ty)) in variant.fields.iter().enumerate() {
                    for text in [if index == 0 { " { " } else { ", " }, name, ": "] {
                        self.push(text);
                    }
                    self.part(ty, bytes, numbers)?;
                }
                self.push(if variant.fields.is_empty() { "" } else { " }" });
                Ok(())
            }
            // An `optional`, as {fmt} has it.
            Type::Enum(variants) if variants.len() == 2 => {
                let index = bytes.u8().ok_or(Stop::Damaged)?;
                let variant = variants.get(usize::from(index)).ok_or(Stop::Damaged)?;
                match &variant.fields[..] {
                    [(_, ty)] => self.bracketed(["optional(", ")"], &PLAIN, |writer| {
                        writer.part(ty, bytes, numbers)
                    })?,
                    _ => self.push("none"),
                }
                bytes.bytes(variant.padding).map(drop).ok_or(Stop::Damaged)
            }
            Type::View(rank, element) => self.view(*rank, element, bytes, numbers),
            _ => Err(Stop::Damaged),
        }
    }

    /// Writes a struct by its own format. A field that has no spec there is written as `numbers` says,
    /// unless it is text.
    fn by_own_format<'v>(
        &mut self,
        variant: &'v Variant,
        bytes: &mut ByteReader<'v>,
        numbers: Parts<'_>,
    ) -> Written {
        let types = Vec::from_iter(variant.fields.iter().map(|field| &field.1));
        let format = variant.cpp_format.as_deref().unwrap_or_default();
        let (fields, tail) = spec::parse(format, &types).ok_or(Stop::Damaged)?;
        let arguments = leaf::locate_in(types, bytes).ok_or(Stop::Damaged)?;
        let mut writer = Writer::new(&arguments, std::mem::take(&mut self.bytes));
        let written = fields.iter().try_for_each(|field| {
            writer.push(&field.text);
            let (ty, mut bytes) = arguments[field.argument];
            let is_text = matches!(ty, Type::CStr | Type::Scalar(Scalar::CChar | Scalar::Char));
            match field.spec == PLAIN && !is_text {
                true => writer.part(ty, &mut bytes, numbers),
                false => writer.value(ty, &mut bytes, &field.spec),
            }
        });
        self.bytes = writer.bytes;
        written.map(|()| self.push(&tail))
    }

    /// Writes a range of which `sent` elements follow, and `missing` more were cut.
    fn range<'v>(
        &mut self,
        element: &'v Type,
        (sent, missing): (u64, u64),
        bytes: &mut ByteReader<'v>,
        spec: &Spec,
        parts: Parts<'_>,
    ) -> Written {
        if spec.letter == Some('s') && *element == Type::Scalar(Scalar::CChar) {
            let text = bytes.bytes(sent as usize).ok_or(Stop::Damaged)?;
            return self.text(text, missing, spec.debug.then_some('"'), spec);
        }
        let is_map = spec.letter == Some('m');
        let pairs = Spec {
            letter: Some('m'),
            ..PLAIN.clone()
        };
        let (brackets, parts) = match is_map {
            true => (["{", "}"], Parts::By(&pairs)),
            false => (["[", "]"], parts),
        };
        self.bracketed(brackets, spec, |writer| {
            for index in 0..sent {
                writer.push(if index > 0 { ", " } else { "" });
                writer.part(element, bytes, parts)?;
            }
            writer.push(if missing > 0 && sent > 0 { ", " } else { "" });
            writer.mark_cut(missing, "element");
            Ok(())
        })
    }

    fn tuple<'v>(
        &mut self,
        members: impl Iterator<Item = &'v Type>,
        bytes: &mut ByteReader<'v>,
        spec: &Spec,
        parts: Parts<'_>,
    ) -> Written {
        let (brackets, separator) = match spec.letter {
            Some('m') => (["", ""], ": "),
            _ => (["(", ")"], ", "),
        };
        self.bracketed(brackets, spec, |writer| {
            members.enumerate().try_for_each(|(index, member)| {
                writer.push(if index > 0 { separator } else { "" });
                writer.part(member, bytes, parts)
            })
        })
    }

    /// Writes a view as nested ranges, the first index outermost.
    fn view<'v>(
        &mut self,
        rank: u8,
        element: &Type,
        bytes: &mut ByteReader<'v>,
        parts: Parts<'_>,
    ) -> Written {
        let array = ArrayRef::decode_view(rank, element, bytes, Class::of).ok_or(Stop::Damaged)?;
        if array.outline.out_of_bounds {
            self.push(&OutOfBounds(&array.outline).to_string());
            return Ok(());
        }
        let nest = |inner, extent: &usize| Type::Array(*extent as u64, Box::new(inner));
        let nested = array.outline.shape.iter().rfold(element.clone(), nest);
        let by_rows = array
            .positions(Layout::RowMajor)
            .flat_map(|position| array.element(position));
        self.part(
            &nested,
            &mut ByteReader::new(&Vec::from_iter(by_rows.copied())),
            parts,
        )
    }

    /// Writes what `inside` does between brackets, and pads the whole.
    fn bracketed(
        &mut self,
        brackets: [&str; 2],
        spec: &Spec,
        inside: impl FnOnce(&mut Self) -> Written,
    ) -> Written {
        let [open, close] = if spec.bare { [""; 2] } else { brackets };
        let (width, start) = (self.width(spec)?, self.bytes.len());
        self.push(open);
        inside(self)?;
        self.push(close);
        self.pad(start, width, spec, Align::Left);
        Ok(())
    }
}

/// Whether `leaf` is a number that `spec` could be given for.
fn suits(spec: &Spec, leaf: Leaf<'_>) -> bool {
    let has_letter_of = |letters: &str| spec.letter.is_none_or(|letter| letters.contains(letter));
    match leaf {
        Leaf::Integer(_) => spec.precision.is_none() && has_letter_of("bBcdoxX"),
        Leaf::Single(_) | Leaf::Double(_) => has_letter_of("aAeEfFgG"),
        _ => false,
    }
}
