//! The table of routes, which tells `writer.cu` how to make a record of a call's arguments.

use std::fmt::Write;

use gprint_wire::cformat::{self, Count, Dialect, Length, Piece};
use gprint_wire::descriptor::{Kind, MAGIC, MAX_BYTES, PREAMBLE_BYTES, VERSION, hash};
use gprint_wire::tile::{MAX_ELEMENTS, Part};
use gprint_wire::types::{Scalar, Tag};
use serde::Deserialize;

/// What a framework knows of a call. It stands behind the format's NUL, as JSON, where CUDA's own printf
/// doesn't look.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Note {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The kernel or function.
    pub function: String,
    /// The arguments' expressions.
    pub names: Vec<String>,
    pub tile: Option<Tile>,
}

/// A value that Triton prints: after the program's three indices, each call has an element's indices and
/// then the element, promoted as C would.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tile {
    label: String,
    /// A Rust type's name, or `pointer`. With none, only the label is printed.
    element: Option<String>,
    shape: Vec<u32>,
    is_hex: bool,
    /// How many calls each thread makes for one tile.
    calls: u32,
    warps: u32,
}

/// `Action` in `writer.cu`.
#[derive(Clone, Copy)]
enum Action {
    CopyFour,
    CopyEight,
    ToSingle,
    ToHalf,
    ToBfloat,
    String,
    StringWithPrecision,
    Index,
}

const ELEMENTS: [(&str, Scalar, Action); 16] = [
    ("bool", Scalar::Bool, Action::CopyFour),
    ("u8", Scalar::U8, Action::CopyFour),
    ("u16", Scalar::U16, Action::CopyFour),
    ("u32", Scalar::U32, Action::CopyFour),
    ("u64", Scalar::U64, Action::CopyEight),
    ("i8", Scalar::I8, Action::CopyFour),
    ("i16", Scalar::I16, Action::CopyFour),
    ("i32", Scalar::I32, Action::CopyFour),
    ("i64", Scalar::I64, Action::CopyEight),
    ("f8e4m3", Scalar::F8E4M3, Action::CopyFour),
    ("f8e5m2", Scalar::F8E5M2, Action::CopyFour),
    ("f16", Scalar::F16, Action::ToHalf),
    ("bf16", Scalar::Bf16, Action::ToBfloat),
    ("f32", Scalar::F32, Action::ToSingle),
    ("f64", Scalar::F64, Action::CopyEight),
    ("pointer", Scalar::Pointer, Action::CopyEight),
];

/// The steps through a buffer of arguments, in which each lies at a multiple of its size.
#[derive(Default)]
struct Steps {
    /// Three for each step.
    words: Vec<u64>,
    end: u64,
}

impl Steps {
    fn push(&mut self, action: Action, extra: u64) {
        let size = match action {
            Action::CopyFour | Action::Index => 4,
            _ => 8,
        };
        let offset = self.end.next_multiple_of(size);
        self.words.extend([action as u64, offset, extra]);
        self.end = offset + size;
    }
}

/// A row of the table.
pub struct Route {
    line: u32,
    calls: u32,
    part: u64,
    steps: Steps,
    /// See [`gprint_wire::call::card`].
    card: Vec<u8>,
}

/// A format in which this text stands for itself, in std's grammar or `std::format`'s.
fn literal(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

impl Route {
    /// `types` has each argument's description. `None` if the descriptor would be too long.
    fn new(kind: Kind, note: &Note, format: &str, types: &[Vec<u8>]) -> Option<Self> {
        let text = |text: &str| [&(text.len() as u16).to_le_bytes(), text.as_bytes()].concat();
        let mut place = vec![kind as u8, 0];
        place.extend([note.line, note.column].map(u32::to_le_bytes).concat());
        place.extend(
            [&note.function, &note.function, &note.file, format]
                .map(text)
                .concat(),
        );
        place.extend((types.len() as u16).to_le_bytes());
        for index in 0..types.len() {
            place.extend(text(note.names.get(index).unwrap_or(&index.to_string())));
        }
        let types = types.concat();
        let len =
            Some(PREAMBLE_BYTES + place.len() + types.len() + 8).filter(|len| *len <= MAX_BYTES)?;
        let (version, len) = (VERSION.to_le_bytes(), (len as u32).to_le_bytes());
        let mut descriptor = [&MAGIC[..], &version, &len, &place, &types].concat();
        let site = hash(&descriptor);
        descriptor.extend(site.to_le_bytes());
        descriptor.resize(descriptor.len().next_multiple_of(8), 0);
        Some(Self {
            line: 0,
            calls: 0,
            part: 0,
            steps: Steps::default(),
            card: [
                &hash(&place).to_le_bytes()[..],
                &site.to_le_bytes(),
                &descriptor,
            ]
            .concat(),
        })
    }

    pub fn of_assert(claim: &str, note: &Note) -> Option<Self> {
        let report = format!("assertion `{}` failed", literal(claim));
        let route = Self::new(Kind::CppAssert, note, &report, &[])?;
        let line = Some(note.line).filter(|line| *line != 0)?;
        Some(Self { line, ..route })
    }

    /// `None` if CUDA's printf would not know the format either.
    pub fn of_printf(format: &str, note: &Note) -> Option<Self> {
        let (mut steps, mut types) = (Steps::default(), Vec::new());
        for piece in cformat::parse(format, Dialect::Glibc) {
            let Piece::Conversion(conversion) = piece.ok()? else {
                continue;
            };
            for count in [conversion.width, conversion.precision] {
                if let Some(Count::Value(index)) = count {
                    (index == types.len()).then_some(())?;
                    steps.push(Action::CopyFour, 0);
                    types.push(vec![Scalar::I32 as u8]);
                }
            }
            (conversion.value == types.len()).then_some(())?;
            let is_long = matches!(
                conversion.length,
                Length::Long | Length::PtrdiffOrSingleBits
            );
            let number = |scalar: Scalar| match scalar.size() {
                4 => (scalar as u8, Action::CopyFour, 0),
                _ => (scalar as u8, Action::CopyEight, 0),
            };
            let (ty, action, extra) = match (conversion.letter, conversion.precision) {
                ('s', None) => (Tag::CStr as u8, Action::String, u64::MAX),
                ('s', Some(Count::Literal(most))) => (Tag::CStr as u8, Action::String, most.into()),
                ('s', _) => (Tag::CStr as u8, Action::StringWithPrecision, steps.end - 4),
                ('p', _) => number(Scalar::Pointer),
                ('d' | 'i', _) if is_long => number(Scalar::I64),
                ('d' | 'i' | 'c', _) => number(Scalar::I32),
                ('u' | 'o' | 'x' | 'X', _) if is_long => number(Scalar::U64),
                ('u' | 'o' | 'x' | 'X', _) => number(Scalar::U32),
                ('b' | 'B', _) => return None,
                _ => number(Scalar::F64),
            };
            steps.push(action, extra);
            types.push(vec![ty]);
        }
        let route = Self::new(Kind::CppPrintfLiteral, note, format, &types)?;
        Some(Self { steps, ..route })
    }

    pub fn of_tile(tile: &Tile, note: &Note) -> Option<Self> {
        let elements =
            (tile.shape.iter()).try_fold(1u32, |all, extent| all.checked_mul(*extent))?;
        let counts_fit =
            tile.calls.is_power_of_two() && tile.calls <= 1 << 16 && tile.warps.is_power_of_two();
        (counts_fit && (1..=MAX_ELEMENTS).contains(&elements)).then_some(())?;
        let (mut steps, mut ty) = (Steps::default(), Vec::new());
        steps.end = 3 * 4;
        for extent in &tile.shape {
            steps.push(Action::Index, (*extent).into());
            ty.push(Tag::Array as u8);
            ty.extend(u64::from(*extent).to_le_bytes());
        }
        let (label, is_scalar) = (literal(&tile.label), tile.shape.is_empty());
        let (format, types) = match &tile.element {
            None => (label, vec![]),
            Some(element) => {
                let &(_, mut scalar, action) = ELEMENTS.iter().find(|known| known.0 == element)?;
                steps.push(action, 0);
                let format = if tile.is_hex || scalar == Scalar::Pointer && !is_scalar {
                    let digits = 2 * scalar.size();
                    scalar = [Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64]
                        [scalar.size().ilog2() as usize];
                    match is_scalar {
                        true => format!("{label} = 0x{{0:0{digits}x}}"),
                        false => format!("{label} = {{0:0{digits}x?}}"),
                    }
                } else if is_scalar {
                    format!("{label} = {{0:?}}")
                } else {
                    String::new()
                };
                ty.push(scalar as u8);
                (format, vec![ty])
            }
        };
        let part = Part {
            index: 0,
            parts_of_warp: tile.calls * if is_scalar { 1 } else { 32 },
            warps: tile.warps,
            turn: 0,
        };
        Some(Self {
            calls: tile.calls,
            part: part.word(),
            steps,
            ..Self::new(Kind::Tile, note, &format, &types)?
        })
    }

    pub fn is_tile(&self) -> bool {
        self.calls != 0
    }
}

fn listed(items: &[impl ToString]) -> String {
    Vec::from_iter(items.iter().map(ToString::to_string)).join(", ")
}

/// The PTX that defines `gprint_routes`. Each route comes with the symbol of its text.
pub fn define(routes: &[(&str, Route)]) -> String {
    let (mut ptx, mut rows) = (String::from("\n"), Vec::new());
    for (index, (symbol, route)) in routes.iter().enumerate() {
        let (card, steps) = (&route.card, [&route.steps.words[..], &[0]].concat());
        // Writing to a `String` can't fail.
        let _ = write!(
            ptx,
            ".global .align 8 .b8 gprint_site_{index}[{}] = {{{}}};\n\
             .global .align 8 .u64 gprint_steps_{index}[{}] = {{{}}};\n",
            card.len(),
            listed(card),
            steps.len(),
            listed(&steps),
        );
        rows.push(format!(
            "generic({symbol}), {}, generic(gprint_site_{index}), {}, {}, generic(gprint_steps_{index}), {}, ",
            route.line,
            route.calls,
            route.part,
            steps.len() / 3,
        ));
    }
    let words = 7 * routes.len() + 1;
    ptx + &format!(
        ".global .align 8 .u64 gprint_routes[{words}] = {{{}0}};\n",
        rows.concat()
    )
}
