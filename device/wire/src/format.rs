//! std's format grammar. The macros parse the user's format with it, and the host parses the rewritten
//! format that they put in the descriptor.

use core::fmt;

use crate::scan::Scan;

use crate::types::byte_enum;

byte_enum! {
    /// Which of glam's, vek's or core's ways of printing a type has: the byte of a
    /// [`Type::Styled`](crate::types::Type::Styled). Unless the variant says otherwise, the inner type
    /// is a struct or enum, and `Debug` prints as a derived one.
    Foreign {
        /// `[1, 2]`. Of the options, only a float's precision counts.
        Glam = 1,
        /// Displays as `Glam`. `Debug` prints each bool as a 32-bit mask in hex.
        GlamMask = 2,
        /// Displays as `Glam`, with the first field's columns in place of that field.
        GlamAffine = 3,
        /// `( 1, 2 )`, the options applied to each element.
        VekVector = 4,
        /// Displays as `VekVector`, after the struct's name in lower case.
        VekColor = 5,
        /// A line for each row. The only field is a vector of rows.
        VekRows = 6,
        /// A line for each row. The only field is a vector of columns.
        VekColumns = 7,
        /// The inner type is a string that the kernel formatted. It prints as it is, in every style.
        Text = 16,
        /// The inner type is a string, which is the name of a struct without fields.
        Name = 17,
        /// `Debug` applies the options to the struct's name, as to a string under `{}`.
        PaddedName = 18,
        /// The options are applied to what the inner type displays as, as to a string.
        PaddedDisplay = 19,
        /// A `Duration`: 64 bits of nanoseconds, or else the seconds and 32 bits of nanoseconds.
        Duration = 20,
        /// A `Layout`: the size and the alignment.
        Layout = 21,
        /// An IP address in 32 or 128 bits. A socket's port follows, and for version 6 its scope.
        NetAddress = 22,
        /// A `CStr`: a slice of its bytes, without the zero.
        CStr = 23,
        /// A pointer to a trait object. `{:p}` prints as `Debug` does.
        DynPointer = 24,
    }
}

/// Which argument a placeholder means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument<'a> {
    /// The next positional one: `{}`, or `.*`.
    Next,
    /// `{2}`.
    Index(usize),
    /// `{name}`.
    Name(&'a str),
}

/// A width or precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count<'a> {
    /// Written in the format.
    Literal(u16),
    /// Taken from an argument.
    Argument(Argument<'a>),
}

/// `<`, `^` or `>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Align {
    Left,
    Center,
    Right,
}

/// The formatting trait that a placeholder asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Style {
    Display,
    Debug,
    DebugLowerHex,
    DebugUpperHex,
    LowerHex,
    UpperHex,
    Octal,
    Binary,
    LowerExp,
    UpperExp,
    Pointer,
}

const STYLES: [(&str, Style); 11] = [
    ("", Style::Display),
    ("?", Style::Debug),
    ("x?", Style::DebugLowerHex),
    ("X?", Style::DebugUpperHex),
    ("x", Style::LowerHex),
    ("X", Style::UpperHex),
    ("o", Style::Octal),
    ("b", Style::Binary),
    ("e", Style::LowerExp),
    ("E", Style::UpperExp),
    ("p", Style::Pointer),
];

const ALIGNS: [(char, Align); 3] = [
    ('<', Align::Left),
    ('^', Align::Center),
    ('>', Align::Right),
];

/// All that stands between `{` and `}`. It displays as that text, braces included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Placeholder<'a> {
    pub argument: Argument<'a>,
    pub fill: char,
    pub align: Option<Align>,
    pub plus: bool,
    pub alternate: bool,
    pub zero: bool,
    pub width: Option<Count<'a>>,
    pub precision: Option<Count<'a>>,
    pub style: Style,
}

/// A part of a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    /// Literal text, with `{{` and `}}` resolved.
    Text(&'a str),
    /// A placeholder.
    Placeholder(Placeholder<'a>),
}

/// Why a format is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error<'a> {
    /// A `}` that closes nothing.
    UnmatchedClose,
    /// The format ends inside a placeholder.
    Unclosed,
    /// A character that has no place in a placeholder.
    Unexpected(char),
    /// A formatting trait that std doesn't have, such as the `d` of `{:d}`.
    UnknownStyle(&'a str),
    /// A number above 65,535.
    TooLarge(&'a str),
}

impl fmt::Display for Error<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnmatchedClose => f.write_str("unmatched `}`; write `}}` to print one"),
            Self::Unclosed => f.write_str("a `{` is never closed; write `{{` to print one"),
            Self::Unexpected(found) => write!(
                f,
                "expected `}}`, found `{found}`; a placeholder takes a name or an index, so pass \
                 an expression as an argument, or write `{{{{` to print a brace"
            ),
            Self::UnknownStyle(style) => write!(
                f,
                "unknown format trait `{style}`; use none, or one of ?, x, X, o, b, e, E, p, x?, X?"
            ),
            Self::TooLarge(number) => write!(f, "`{number}` is above the limit of 65535"),
        }
    }
}

/// The pieces of `format`. The first error is the last item.
pub fn parse(format: &str) -> impl Iterator<Item = Result<Piece<'_>, Error<'_>>> {
    let mut parser = Parser { rest: format };
    core::iter::from_fn(move || {
        let piece = (!parser.rest.is_empty()).then(|| parser.piece())?;
        if piece.is_err() {
            parser.rest = "";
        }
        Some(piece)
    })
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Scan<'a> for Parser<'a> {
    fn rest(&mut self) -> &mut &'a str {
        &mut self.rest
    }
}

impl<'a> Parser<'a> {
    fn piece(&mut self) -> Result<Piece<'a>, Error<'a>> {
        if self.eat("{{") {
            Ok(Piece::Text("{"))
        } else if self.eat("}}") {
            Ok(Piece::Text("}"))
        } else if self.eat("}") {
            Err(Error::UnmatchedClose)
        } else if self.eat("{") {
            self.placeholder().map(Piece::Placeholder)
        } else {
            Ok(Piece::Text(self.take_while(|c| c != '{' && c != '}')))
        }
    }

    fn argument(&mut self) -> Result<Argument<'a>, Error<'a>> {
        let digits = self.take_while(|c| c.is_ascii_digit());
        if !digits.is_empty() {
            let index: u16 = digits.parse().map_err(|_| Error::TooLarge(digits))?;
            return Ok(Argument::Index(index.into()));
        }
        Ok(match self.take_while(|c| c.is_alphanumeric() || c == '_') {
            "" => Argument::Next,
            name => Argument::Name(name),
        })
    }

    fn count(&mut self) -> Result<Option<Count<'a>>, Error<'a>> {
        let before = *self;
        Ok(match self.argument()? {
            Argument::Next => None,
            argument if self.eat("$") => Some(Count::Argument(argument)),
            Argument::Index(literal) => Some(Count::Literal(literal as u16)),
            // A name without `$` is the style.
            Argument::Name(_) => {
                *self = before;
                None
            }
        })
    }

    fn fill_and_align(&mut self) -> (char, Option<Align>) {
        let align = |c| {
            ALIGNS
                .iter()
                .find(|known| Some(known.0) == c)
                .map(|known| known.1)
        };
        let mut chars = self.rest.chars();
        let first = chars.next();
        let after_first = chars.as_str();
        if let (Some(fill), found @ Some(_)) = (first, align(chars.next())) {
            self.rest = chars.as_str();
            return (fill, found);
        }
        if align(first).is_some() {
            self.rest = after_first;
        }
        (' ', align(first))
    }

    fn placeholder(&mut self) -> Result<Placeholder<'a>, Error<'a>> {
        let mut found = Placeholder::plain(self.argument()?);
        self.take_while(char::is_whitespace);
        if self.eat(":") {
            (found.fill, found.align) = self.fill_and_align();
            found.plus = self.eat("+");
            // std accepts `-` and does nothing with it.
            let _ = found.plus || self.eat("-");
            found.alternate = self.eat("#");
            found.zero = !self.rest.starts_with("0$") && self.eat("0");
            found.width = self.count()?;
            if self.eat(".") {
                let star = self.eat("*");
                found.precision = if star {
                    Some(Count::Argument(Argument::Next))
                } else {
                    self.count()?
                };
            }
            let style = self.take_while(|c| c.is_alphanumeric() || c == '_' || c == '?');
            let known = STYLES.iter().find(|known| known.0 == style);
            found.style = known.ok_or(Error::UnknownStyle(style))?.1;
            self.take_while(char::is_whitespace);
        }
        if self.eat("}") {
            return Ok(found);
        }
        Err(self
            .rest
            .chars()
            .next()
            .map_or(Error::Unclosed, Error::Unexpected))
    }
}

impl<'a> Placeholder<'a> {
    /// `{argument}`, with no options.
    pub const fn plain(argument: Argument<'a>) -> Self {
        Self {
            argument,
            fill: ' ',
            align: None,
            plus: false,
            alternate: false,
            zero: false,
            width: None,
            precision: None,
            style: Style::Display,
        }
    }
}

impl fmt::Display for Argument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Next => Ok(()),
            Self::Index(index) => write!(f, "{index}"),
            Self::Name(name) => f.write_str(name),
        }
    }
}

impl fmt::Display for Count<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Literal(count) => write!(f, "{count}"),
            Self::Argument(Argument::Next) => f.write_str("*"),
            Self::Argument(argument) => write!(f, "{argument}$"),
        }
    }
}

impl fmt::Display for Placeholder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{{}", self.argument)?;
        if *self != Self::plain(self.argument) {
            f.write_str(":")?;
        }
        if let Some((sign, _)) = ALIGNS.iter().find(|known| Some(known.1) == self.align) {
            if self.fill != ' ' {
                write!(f, "{}", self.fill)?;
            }
            write!(f, "{sign}")?;
        }
        for (set, flag) in [(self.plus, "+"), (self.alternate, "#"), (self.zero, "0")] {
            f.write_str(if set { flag } else { "" })?;
        }
        if let Some(width) = self.width {
            write!(f, "{width}")?;
        }
        if let Some(precision) = self.precision {
            write!(f, ".{precision}")?;
        }
        let style = STYLES.iter().find(|known| known.1 == self.style);
        write!(f, "{}}}", style.map_or("", |known| known.0))
    }
}
