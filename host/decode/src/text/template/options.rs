//! Makes one of std's formatters with options that are known only at run time.
//!
//! Stable Rust sets flags only through a literal format, so there is a literal for each combination.

use std::fmt::{self, Debug, Display, Formatter, Write};

use gprint_wire::format::{Align, Count, Placeholder, Style};

/// The fill in the literals, which [`Refill`] replaces. It can't be confused with a kernel's text:
/// std writes fill by `write_char`, but writes text by `write_str` when there is a width, and
/// `Debug` escapes this character.
const STAND_IN: char = '\0';

/// A placeholder's options, with its counts resolved.
#[derive(Clone, Copy, Debug)]
pub(super) struct Options {
    pub(super) fill: char,
    pub(super) align: Option<Align>,
    pub(super) plus: bool,
    pub(super) alternate: bool,
    pub(super) zero: bool,
    pub(super) width: Option<u16>,
    pub(super) precision: Option<u16>,
}

impl Options {
    /// The placeholder's options. A width or precision that an argument gives is left `None`.
    pub(super) fn new(placeholder: &Placeholder<'_>) -> Self {
        let literal = |count| match count {
            Some(Count::Literal(count)) => Some(count),
            _ => None,
        };
        Self {
            fill: placeholder.fill,
            align: placeholder.align,
            plus: placeholder.plus,
            alternate: placeholder.alternate,
            zero: placeholder.zero,
            width: literal(placeholder.width),
            precision: literal(placeholder.precision),
        }
    }

    /// Calls `body` with a formatter that has these options and writes to `out`. `style` matters
    /// only as `x?` or `X?`, which are flags of the formatter.
    pub(super) fn apply(
        &self,
        style: Style,
        out: &mut dyn Write,
        body: &dyn Fn(&mut Formatter<'_>) -> fmt::Result,
    ) -> fmt::Result {
        let fill = self.fill;
        let out: &mut dyn Write = match self.width {
            Some(_) => &mut Refill { out, fill },
            None => out,
        };
        let body = Body(body);
        let width = usize::from(self.width.unwrap_or(0));
        let precision = usize::from(self.precision.unwrap_or(0));

        // Each rule settles one option, and hands on the literal and the arguments so far.
        macro_rules! choose {
            (flags $text:tt $args:tt $($width:literal)?) => {
                match (self.plus, self.alternate) {
                    (false, false) => choose!(width $text "" $args $($width)?),
                    (false, true) => choose!(width $text "#" $args $($width)?),
                    (true, false) => choose!(width $text "+" $args $($width)?),
                    (true, true) => choose!(width $text "+#" $args $($width)?),
                }
            };
            (width $text:tt $flags:tt $args:tt) => { choose!(precision [$text $flags] $args) };
            (width $text:tt $flags:tt $args:tt $width:literal) => {
                match self.zero {
                    false => choose!(precision [$text $flags $width] $args),
                    true => choose!(precision [$text $flags "0" $width] $args),
                }
            };
            (precision [$($text:tt)*] [$($args:tt)*]) => {
                match self.precision {
                    None => choose!(style [$($text)*] [$($args)*]),
                    Some(_) => choose!(style [$($text)* ".p$"] [$($args)* p = precision,]),
                }
            };
            (style [$($text:tt)*] [$($args:tt)*]) => {
                match style {
                    Style::DebugLowerHex => write!(out, concat!("{:", $($text,)* "x?}"), body, $($args)*),
                    Style::DebugUpperHex => write!(out, concat!("{:", $($text,)* "X?}"), body, $($args)*),
                    _ => write!(out, concat!("{:", $($text,)* "}"), body, $($args)*),
                }
            };
            ($align:literal) => { choose!(flags $align [w = width,] "w$") };
        }
        // A newline as fill is passed to std as it is, with no stand-in, because `#?` indents after it.
        match (self.width, self.align, fill) {
            (None, ..) => choose!(flags "" []),
            (_, None, _) => choose!(""),
            (_, Some(Align::Left), '\n') => choose!("\n<"),
            (_, Some(Align::Center), '\n') => choose!("\n^"),
            (_, Some(Align::Right), '\n') => choose!("\n>"),
            (_, Some(Align::Left), _) => choose!("\0<"),
            (_, Some(Align::Center), _) => choose!("\0^"),
            (_, Some(Align::Right), _) => choose!("\0>"),
        }
    }
}

struct Body<'a>(&'a dyn Fn(&mut Formatter<'_>) -> fmt::Result);

impl Display for Body<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0(f)
    }
}

impl Debug for Body<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0(f)
    }
}

struct Refill<'a> {
    out: &'a mut dyn Write,
    fill: char,
}

impl Write for Refill<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.out.write_str(text)
    }

    fn write_char(&mut self, c: char) -> fmt::Result {
        (self.out).write_char(if c == STAND_IN { self.fill } else { c })
    }
}
