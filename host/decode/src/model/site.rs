//! A call site, parsed from its descriptor.

use std::fmt;
use std::sync::Arc;

use gprint_wire::cformat::{self, Dialect};
use gprint_wire::descriptor::{self, MAGIC, MAX_BYTES, PREAMBLE_BYTES};
use gprint_wire::format;

use super::{Kind, Properties};
use crate::text::{DispFormat, Template, array, fprintf, printf, stdformat};
use crate::util::ByteReader;
use crate::value::{Type, list, values_per_byte};

/// A record is large if it may decode to more values than this.
const LARGE_VALUES: usize = 1 << 20;

/// How a record's values become its message.
pub(crate) enum Recipe {
    Template(Template),
    /// With no format of its own, it takes the one that is set.
    Disp(Option<DispFormat>),
    Fprintf(fprintf::Program),
    Printf(printf::Program),
    /// The format is the first value.
    PrintfDynamic,
    StdFormat(stdformat::Program),
    Dbg,
    CppDbg,
    Save,
    /// A tile's name and matrix.
    Matrix(DispFormat),
}

/// A macro call in a kernel's source. It displays as `file:line`.
pub struct Site {
    pub(crate) id: u64,

    pub(crate) place: u64,
    pub(crate) descriptor: Box<[u8]>,
    pub(crate) types: Vec<Type>,
    pub(crate) recipe: Recipe,
    /// The least length in words of a record that may decode to [`LARGE_VALUES`].
    pub(crate) large_words: usize,
    kind: Kind,
    is_drop_in: bool,
    properties: &'static Properties,
    level: Option<log::Level>,
    line: u32,
    column: u32,
    module: String,
    target: String,
    file: String,
    format: String,
    names: Vec<String>,
}

/// Why bytes are not a descriptor that can be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BadDescriptor {
    /// It has this version, which is not ours.
    Version(u16),
    /// Its hash is right, but this release can't parse it. The file and line are given if they could be
    /// read.
    Unknown(Option<(String, u32)>),
    /// It is no descriptor, or its hash is wrong.
    Damaged,
}

/// The level that a descriptor writes as `byte`.
pub fn level_from_byte(byte: u8) -> Option<log::Level> {
    log::Level::iter().find(|level| *level as u8 == byte)
}

impl Site {
    /// Reads the descriptor at the start of `bytes`.
    pub fn parse(bytes: &[u8]) -> Result<Self, BadDescriptor> {
        let mut preamble =
            ByteReader::new(bytes.strip_prefix(&MAGIC).ok_or(BadDescriptor::Damaged)?);
        let (version, len) = preamble
            .u16()
            .zip(preamble.u32())
            .ok_or(BadDescriptor::Damaged)?;
        let whole = bytes
            .get(..len as usize)
            .filter(|whole| whole.len() <= MAX_BYTES);
        let whole = whole.ok_or(BadDescriptor::Damaged)?;
        if version != descriptor::VERSION {
            return Err(BadDescriptor::Version(version));
        }
        let (hashed, id) = whole.split_last_chunk().ok_or(BadDescriptor::Damaged)?;
        let id = u64::from_le_bytes(*id);
        if id != descriptor::hash(hashed) {
            return Err(BadDescriptor::Damaged);
        }
        let mut origin = None;
        Self::parse_sound(whole, id, &mut origin).ok_or(BadDescriptor::Unknown(origin))
    }

    /// Reads a descriptor whose hash holds. Sets `origin` to its file and line, once it has them.
    fn parse_sound(whole: &[u8], id: u64, origin: &mut Option<(String, u32)>) -> Option<Self> {
        let body = whole.get(PREAMBLE_BYTES..whole.len() - size_of_val(&id))?;
        let mut bytes = ByteReader::new(body);
        let kind_byte = bytes.u8()?;
        let level = level_from_byte(bytes.u8()?);
        let (line, column) = (bytes.u32()?, bytes.u32()?);
        let text = |bytes: &mut ByteReader<'_>| bytes.text();
        let (module, target) = (text(&mut bytes)?, text(&mut bytes)?);
        let (file, mut format) = (text(&mut bytes)?, text(&mut bytes)?);
        *origin = Some((file.clone(), line));
        let names = list(&mut bytes, text)?;
        let place = descriptor::hash(&body[..body.len() - bytes.rest().len()]);
        let types = names
            .iter()
            .map(|_| Type::parse(&mut bytes))
            .collect::<Option<Vec<_>>>()?;

        let call = descriptor::Kind::from_byte(kind_byte)?;
        match call {
            descriptor::Kind::CppAssert => format = stdformat::assert_report(&format, None),
            descriptor::Kind::CppAssertCompare => {
                format = stdformat::assert_report(&format, Some(types.len().checked_sub(2)?));
            }
            _ => {}
        }
        let template = || Template::compile(&format, &types).map(Recipe::Template);
        let std_format = || stdformat::Program::compile(&format, &types).map(Recipe::StdFormat);
        let disp = |format| (Kind::Disp, Recipe::Disp(Some(format)));
        let (kind, recipe) = match call {
            descriptor::Kind::Print => (Kind::Print, template()?),
            descriptor::Kind::Println => (Kind::Println, template()?),
            descriptor::Kind::Eprintln => (Kind::Eprintln, template()?),
            descriptor::Kind::Log => (Kind::Log, template()?),
            descriptor::Kind::Assert => (Kind::Assert, template()?),
            descriptor::Kind::Panic => (Kind::Panic, template()?),
            descriptor::Kind::Disp => (Kind::Disp, Recipe::Disp(None)),
            descriptor::Kind::DispShort => disp(DispFormat::Short),
            descriptor::Kind::DispLong => disp(DispFormat::Long),
            descriptor::Kind::DispShortG => disp(DispFormat::ShortG),
            descriptor::Kind::DispLongG => disp(DispFormat::LongG),
            descriptor::Kind::DispShortE => disp(DispFormat::ShortE),
            descriptor::Kind::DispLongE => disp(DispFormat::LongE),
            descriptor::Kind::Fprintf => (
                Kind::Fprintf,
                Recipe::Fprintf(fprintf::Program::compile(&format, &types)?),
            ),
            descriptor::Kind::Tile if format.is_empty() && !types.is_empty() => {
                (Kind::Tile, Recipe::Matrix(DispFormat::default()))
            }
            descriptor::Kind::Tile => (Kind::Tile, template()?),
            descriptor::Kind::Dbg => (Kind::Dbg, Recipe::Dbg),
            descriptor::Kind::Save => (Kind::Save, Recipe::Save),
            descriptor::Kind::CppPrintf | descriptor::Kind::CppPrintfLiteral => (
                Kind::Fprintf,
                Recipe::Printf(printf::Program::compile(&format, &types)),
            ),
            descriptor::Kind::CppPrintfDynamic => (Kind::Fprintf, Recipe::PrintfDynamic),
            descriptor::Kind::CppPrint => (Kind::Print, std_format()?),
            descriptor::Kind::CppPrintln => (Kind::Println, std_format()?),
            descriptor::Kind::CppLog => (Kind::Log, std_format()?),
            descriptor::Kind::CppAssert | descriptor::Kind::CppAssertCompare => {
                (Kind::Assert, std_format()?)
            }
            descriptor::Kind::CppDbg => (Kind::Dbg, Recipe::CppDbg),
        };
        let descriptor = whole.into();
        let large_words =
            values_per_byte(&types).map_or(0, |values| LARGE_VALUES / 8 / values.max(1));
        Some(Self {
            id,
            place,
            descriptor,
            types,
            recipe,
            kind,
            is_drop_in: matches!(
                call,
                descriptor::Kind::CppPrintfLiteral | descriptor::Kind::CppPrintfDynamic
            ),
            properties: kind.properties(),
            large_words,
            level,
            line,
            column,
            module,
            target,
            file,
            format,
            names,
        })
    }

    /// The same site with its array in this format, if it is a tile, or a `gdisp!` that names none.
    pub(crate) fn with_disp(self: Arc<Self>, format: DispFormat) -> Arc<Self> {
        let recipe = match self.recipe {
            _ if format == DispFormat::default() => return self,
            Recipe::Disp(None) => Recipe::Disp(Some(format)),
            Recipe::Matrix(_) => Recipe::Matrix(format),
            _ => return self,
        };
        Self::parse(&self.descriptor).map_or(self, |site| Arc::new(Self { recipe, ..site }))
    }

    /// Appends the message for `payload`. If that is damaged it returns `None`, and may have appended a
    /// part.
    #[inline]
    pub(crate) fn render(&self, payload: &[u8], out: &mut String) -> Option<()> {
        match &self.recipe {
            Recipe::Template(template) => template.render(&self.types, payload, out),
            Recipe::Disp(format) => array::render_disp(
                self.types.first()?,
                payload,
                format.unwrap_or_default(),
                out,
            ),
            Recipe::Fprintf(program) => program.render(&self.types, payload, out),
            Recipe::Printf(program) => program.render(&self.format, &self.types, payload, out),
            Recipe::PrintfDynamic => printf::render_dynamic(&self.types, payload, out),
            Recipe::StdFormat(program) => program.render(&self.types, payload, out),
            Recipe::CppDbg => match (&self.names[..], &self.types[..]) {
                ([name], [ty]) => {
                    out.extend([name, " = "]);
                    stdformat::dbg(ty, payload, out)
                }
                _ => Some(()),
            },
            Recipe::Matrix(format) => {
                out.extend([self.names.first()?, " =\n"]);
                array::render_disp(self.types.first()?, payload, *format, out)?;
                // The sink ends the last line.
                out.pop().map(drop)
            }
            Recipe::Save => array::render_save(&self.types, payload, out),
            Recipe::Dbg => {
                for (name, value) in self
                    .names
                    .iter()
                    .zip(crate::value::decode(&self.types, payload)?)
                {
                    out.extend([name, " = "]);
                    crate::text::template::dbg(&value, out);
                }
                Some(())
            }
        }
    }

    /// The format in Rust's grammar, or the fast path of one in `std::format`'s.
    pub(crate) fn template(&self) -> Option<&Template> {
        match &self.recipe {
            Recipe::Template(template) => Some(template),
            Recipe::StdFormat(program) => program.quick(),
            _ => None,
        }
    }

    /// Appends a whole line for each of a batch's records, if that can be done at once: see
    /// [`Template::render_lines`]. Otherwise it returns `None`, and leaves `out` as it was.
    pub(crate) fn render_lines(
        &self,
        columns: &[u64],
        lanes: usize,
        out: &mut String,
    ) -> Option<()> {
        let line = match (&self.recipe, self.kind) {
            (_, Kind::Println) => self.template()?,
            (Recipe::Printf(program), _) => program.quick_line()?,
            _ => return None,
        };
        line.render_lines(columns, lanes, out)
    }

    /// Which macro it is.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// How sinks treat its kind.
    #[inline]
    pub fn properties(&self) -> &'static Properties {
        self.properties
    }

    /// The hash of its descriptor, by which a batch names it.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// The id of its place, which the instantiations of a generic function share.
    pub fn place_id(&self) -> u64 {
        self.place
    }

    /// Whether equal words are equal values here and at `other`, which is of the same kind.
    pub fn has_same_types(&self, other: &Self) -> bool {
        self.types == other.types
    }

    /// Whether the kernel itself formats one of the arguments, as with `ViaDebug`.
    pub fn formats_in_kernel(&self) -> bool {
        self.types.iter().any(Type::is_formatted_in_kernel)
    }

    /// Whether it is the site of `panic_handler!(report)`.
    pub fn is_panic_handler(&self) -> bool {
        self.kind == Kind::Panic && self.line == 0
    }

    /// Whether it is a plain `printf`, which `printf.cuh` has sent through gprint.
    pub(crate) fn is_drop_in(&self) -> bool {
        self.is_drop_in
    }

    /// Whether its records have an [array](crate::Record::array).
    pub fn has_array(&self) -> bool {
        match (self.kind, &self.types[..]) {
            (Kind::Disp, [Type::Str | Type::CStr]) => false,
            (Kind::Disp | Kind::Save, _) | (Kind::Tile, [Type::Array(..)]) => true,
            _ => false,
        }
    }

    /// Whether it is a call in C++.
    pub fn is_cpp(&self) -> bool {
        self.column == 0 && self.line != 0
    }

    /// The level, for the level macros.
    pub fn level(&self) -> Option<log::Level> {
        self.level
    }

    /// The source file, as `file!()` gives it.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, from 1.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// The column, from 1. It is 0 for C++, whose macros don't know it.
    pub fn column(&self) -> u32 {
        self.column
    }

    /// The module's path.
    pub fn module(&self) -> &str {
        &self.module
    }

    /// The `log` target: the module's path, unless the call names another.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// The format. In Rust's grammar, each argument is given by its index in
    /// [`Record::values`](crate::Record::values). A format of C or C++ is as it was written.
    pub fn format(&self) -> &str {
        &self.format
    }

    /// The format without its specs: its text, with each argument's index between NULs. A malformed
    /// format is all text.
    pub fn wording(&self) -> String {
        let field = |argument: usize| format!("\0{argument}\0");
        let in_c = |dialect| {
            let pieces = cformat::parse(&self.format, dialect).map(|piece| match piece.ok()? {
                cformat::Piece::Text(text) => Some(text.to_owned()),
                cformat::Piece::Conversion(conversion) => Some(field(conversion.value)),
            });
            pieces.collect()
        };
        let in_rust = |piece: Result<_, _>| match piece.ok()? {
            format::Piece::Text(text) => Some(text.to_owned()),
            format::Piece::Placeholder(placeholder) => match placeholder.argument {
                format::Argument::Index(index) => Some(field(index)),
                _ => None,
            },
        };
        let wording = match &self.recipe {
            Recipe::Template(_) => format::parse(&self.format).map(in_rust).collect(),
            Recipe::Printf(_) => in_c(Dialect::Glibc),
            Recipe::Fprintf(_) => in_c(Dialect::Matlab),
            Recipe::StdFormat(program) => {
                let (fields, tail) = program.pieces();
                let fields = fields.map(|(text, argument)| text.to_owned() + &field(argument));
                Some(fields.collect::<String>() + tail)
            }
            _ => None,
        };
        wording.unwrap_or_else(|| self.format.clone())
    }

    /// As [`Site::argument_names`], but a saved array's name is `name`.
    pub fn argument_labels(&self) -> impl Iterator<Item = &str> {
        let name = self.properties.is_saved.then_some("name");
        let rest = self.argument_names().skip(name.iter().len());
        name.into_iter().chain(rest)
    }

    /// The name or expression of each of a record's values.
    pub fn argument_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }
}

/// Two sites are equal if they are the same call, with the same argument types.
impl PartialEq for Site {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.id == other.id && self.descriptor == other.descriptor
    }
}

impl Eq for Site {}

impl std::hash::Hash for Site {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl fmt::Debug for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Site({:?} at {self}, {:?})", self.kind, self.format)
    }
}
