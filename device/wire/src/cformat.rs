//! C's format grammar, as glibc's `printf` and MATLAB's `fprintf` read it. `gfprintf!` checks a
//! format with it, and the host reads the same text.

use core::fmt;

use crate::scan::Scan;

/// The largest width, precision or value number.
pub const MAX_COUNT: u16 = 4096;

/// Whose additions to C's grammar a format may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// `%b` and `%B` for binary, the lengths `q` and `Z`, and the flag `I`.
    Glibc,
    /// `%bx` and its kin, for the bits of a double.
    Matlab,
}

/// A width or precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    /// Written in the format.
    Literal(u16),
    /// `*`: taken from a value. This is its index among the values that one pass over the format uses.
    Value(usize),
}

/// C's length modifier, such as the `ll` of `%lld`. Values carry their own types, so most modifiers
/// change nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// None.
    Int,
    /// `hh`.
    Char,
    /// `h`.
    Short,
    /// `l`, `ll`, `j`, `z`, `L`, `q` or `Z`.
    Long,
    /// `t`: C's `ptrdiff_t`, and MATLAB's bits of a single.
    PtrdiffOrSingleBits,
    /// `b`: MATLAB's bits of a double.
    DoubleBits,
}

const LENGTHS: [(&str, Length); 8] = [
    ("hh", Length::Char),
    ("h", Length::Short),
    ("ll", Length::Long),
    ("l", Length::Long),
    ("j", Length::Long),
    ("z", Length::Long),
    ("L", Length::Long),
    ("t", Length::PtrdiffOrSingleBits),
];

/// `-`, `+`, a space, `0` and `#`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Flags {
    pub left: bool,
    pub plus: bool,
    pub space: bool,
    pub zero: bool,
    pub alternate: bool,
}

/// One conversion, from its `%` to its letter, such as `%8.3f`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Conversion {
    /// The index of the value to print, in one pass over the format.
    pub value: usize,
    pub flags: Flags,
    pub width: Option<Count>,
    pub precision: Option<Count>,
    pub length: Length,
    /// One of `diuoxXfFeEgGaAcsp`, or glibc's `b` or `B`.
    pub letter: char,
}

/// A part of a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    /// Literal text, with `%%` resolved.
    Text(&'a str),
    /// A conversion.
    Conversion(Conversion),
}

/// Why a format is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error<'a> {
    /// The format ends inside this conversion.
    Unfinished(&'a str),
    /// A conversion that ends in an unknown letter. This is its text, up to that letter.
    Unknown(&'a str),
    /// A number above [`MAX_COUNT`].
    TooLarge(&'a str),
    /// `%0$d`.
    ValueZero,
    /// Both `%1$d` and `%d`.
    MixedNumbering,
}

impl fmt::Display for Error<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unfinished(text) => write!(
                f,
                "the format ends inside `{text}`; add a letter such as d, f or s, or write `%%` to \
                 print a percent sign"
            ),
            Self::Unknown(text) => write!(
                f,
                "unknown conversion `{}`; end it with one of d i u o x X f F e E g G a A c s p, or \
                 write `%%` to print a percent sign",
                text.escape_debug()
            ),
            Self::TooLarge(number) => write!(f, "`{number}` is above the limit of {MAX_COUNT}"),
            Self::ValueZero => f.write_str("values are numbered from 1, as in `%1$d`"),
            Self::MixedNumbering => f.write_str(
                "the format mixes numbered conversions (`%1$d`, `*2$`) with plain ones; number all \
                 or none",
            ),
        }
    }
}

/// The pieces of `format`. The first error is the last item.
pub fn parse(format: &str, dialect: Dialect) -> impl Iterator<Item = Result<Piece<'_>, Error<'_>>> {
    let mut parser = Parser {
        dialect,
        rest: format,
        taken: 0,
        numbered: false,
    };
    core::iter::from_fn(move || {
        let piece = (!parser.rest.is_empty()).then(|| parser.piece())?;
        if piece.is_err() {
            parser.rest = "";
        }
        Some(piece)
    })
}

struct Parser<'a> {
    dialect: Dialect,
    rest: &'a str,
    /// How many values the conversions without an `n$` have taken so far.
    taken: usize,
    numbered: bool,
}

impl<'a> Scan<'a> for Parser<'a> {
    fn rest(&mut self) -> &mut &'a str {
        &mut self.rest
    }
}

impl<'a> Parser<'a> {
    fn piece(&mut self) -> Result<Piece<'a>, Error<'a>> {
        let start = self.rest;
        if self.eat("%%") {
            Ok(Piece::Text("%"))
        } else if self.eat("%") {
            self.conversion(start).map(Piece::Conversion)
        } else {
            Ok(Piece::Text(self.take_while(|c| c != '%')))
        }
    }

    fn number(&mut self) -> Result<Option<u16>, Error<'a>> {
        let digits = self.take_while(|c| c.is_ascii_digit());
        match digits.parse() {
            Ok(number @ ..=MAX_COUNT) => Ok(Some(number)),
            _ if digits.is_empty() => Ok(None),
            _ => Err(Error::TooLarge(digits)),
        }
    }

    /// The index that a `3$` names, if one comes next.
    fn value_number(&mut self) -> Result<Option<usize>, Error<'a>> {
        let before = self.rest;
        match self.number()? {
            Some(number) if self.eat("$") => {
                let index = number.checked_sub(1).ok_or(Error::ValueZero)?;
                Ok(Some(index.into()))
            }
            _ => {
                self.rest = before;
                Ok(None)
            }
        }
    }

    fn value(&mut self, number: Option<usize>) -> Result<usize, Error<'a>> {
        let index = number.unwrap_or(self.taken);
        self.numbered |= number.is_some();
        self.taken += usize::from(number.is_none());
        if self.numbered && self.taken > 0 {
            return Err(Error::MixedNumbering);
        }
        Ok(index)
    }

    fn count(&mut self) -> Result<Option<Count>, Error<'a>> {
        if self.eat("*") {
            let number = self.value_number()?;
            return Ok(Some(Count::Value(self.value(number)?)));
        }
        Ok(self.number()?.map(Count::Literal))
    }

    fn conversion(&mut self, start: &'a str) -> Result<Conversion, Error<'a>> {
        let number = self.value_number()?;
        let glibc = self.dialect == Dialect::Glibc;
        // `'` and `I` ask for the locale's separators and digits, and C's default locale has none.
        let flags = self.take_while(|c| "-+ 0#'".contains(c) || glibc && c == 'I');
        let width = self.count()?;
        let precision = match self.eat(".") {
            true => Some(self.count()?.unwrap_or(Count::Literal(0))),
            false => None,
        };
        let added: &[_] = match self.dialect {
            Dialect::Glibc => &[("q", Length::Long), ("Z", Length::Long)],
            Dialect::Matlab => &[("b", Length::DoubleBits)],
        };
        let length = LENGTHS.iter().chain(added).find(|known| self.eat(known.0));
        let length = length.map_or(Length::Int, |known| known.1);
        let letter = self.rest.chars().next().ok_or(Error::Unfinished(start))?;
        self.rest = &self.rest[letter.len_utf8()..];
        let letters = if length == Length::DoubleBits {
            "uoxX"
        } else if glibc {
            "diuoxXfFeEgGaAcspbB"
        } else {
            "diuoxXfFeEgGaAcsp"
        };
        if !letters.contains(letter) {
            return Err(Error::Unknown(&start[..start.len() - self.rest.len()]));
        }
        Ok(Conversion {
            value: self.value(number)?,
            flags: Flags {
                left: flags.contains('-'),
                plus: flags.contains('+'),
                space: flags.contains(' '),
                zero: flags.contains('0'),
                alternate: flags.contains('#'),
            },
            width,
            precision,
            length,
            letter,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stars_take_their_values_before_the_conversion() {
        let Some(Ok(Piece::Conversion(found))) = parse("%-*.*lld", Dialect::Glibc).next() else {
            panic!("no conversion");
        };
        let counts = (Some(Count::Value(0)), Some(Count::Value(1)));
        assert_eq!((found.width, found.precision), counts);
        assert_eq!(
            (found.value, found.length, found.letter),
            (2, Length::Long, 'd')
        );
    }

    #[test]
    fn wrong_formats_name_their_fault() {
        for (format, error) in [
            ("100%", Error::Unfinished("%")),
            ("%5.2l", Error::Unfinished("%5.2l")),
            ("%d %n", Error::Unknown("%n")),
            ("%5é!", Error::Unknown("%5é")),
            ("%bd", Error::Unknown("%bd")),
            ("%4097d", Error::TooLarge("4097")),
            ("%.99999999999f", Error::TooLarge("99999999999")),
            ("%0$d", Error::ValueZero),
            ("%1$d %d", Error::MixedNumbering),
            ("%1$*d", Error::MixedNumbering),
        ] {
            assert_eq!(
                parse(format, Dialect::Matlab).last(),
                Some(Err(error)),
                "{format}"
            );
        }
    }
}
