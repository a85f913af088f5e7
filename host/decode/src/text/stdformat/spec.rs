//! The grammar of `std::format`'s replacement fields.
//!
//! The compiler has checked each field against its argument's type, so this only takes them apart.

use gprint_wire::cformat::MAX_COUNT;
use gprint_wire::format::Align;
use gprint_wire::scan::Scan;

use crate::value::Type;

/// A width or precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Count {
    Literal(usize),
    /// The index of the argument that gives it.
    Argument(usize),
}

/// What follows the colon of a field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Spec {
    pub(super) fill: char,
    pub(super) align: Option<Align>,
    /// What a number that is not negative starts with: nothing, `+` or a space.
    pub(super) sign: &'static str,
    pub(super) alternate: bool,
    pub(super) zero: bool,
    pub(super) width: Option<Count>,
    pub(super) precision: Option<Count>,
    /// `n`: a range or tuple has no brackets.
    pub(super) bare: bool,
    /// `?`: text is quoted and escaped.
    pub(super) debug: bool,
    pub(super) letter: Option<char>,
    /// What follows the next colon, for the elements of a range.
    pub(super) element: Option<Box<Spec>>,
}

/// `{}`.
pub(super) static PLAIN: Spec = Spec::new(false);
/// `{:?}`, which is how the parts of a value are shown.
pub(super) static DEBUG: Spec = Spec::new(true);

impl Spec {
    const fn new(debug: bool) -> Self {
        Self {
            fill: ' ',
            align: None,
            sign: "",
            alternate: false,
            zero: false,
            width: None,
            precision: None,
            bare: false,
            debug,
            letter: None,
            element: None,
        }
    }
}

/// A replacement field, and the text before it.
#[derive(Debug)]
pub(super) struct Field {
    pub(super) text: String,
    pub(super) argument: usize,
    pub(super) spec: Spec,
}

/// The fields of `format`, and the text after them. `None` if it is malformed.
pub(super) fn parse(format: &str, types: &[&Type]) -> Option<(Vec<Field>, String)> {
    let mut parser = Parser {
        rest: format,
        types,
        next: 0,
    };
    let (mut fields, mut text) = (Vec::new(), String::new());
    loop {
        text += parser.take_while(|c| c != '{' && c != '}');
        if parser.rest.is_empty() {
            return Some((fields, text));
        } else if parser.eat("{{") {
            text.push('{');
        } else if parser.eat("}}") {
            text.push('}');
        } else {
            parser.eat("{").then_some(())?;
            let argument = parser.argument()?;
            let spec = match parser.eat(":") {
                true => parser.spec(types[argument])?,
                false => PLAIN.clone(),
            };
            parser.eat("}").then_some(())?;
            fields.push(Field {
                text: std::mem::take(&mut text),
                argument,
                spec,
            });
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    types: &'a [&'a Type],
    /// The argument that the next field without a number takes.
    next: usize,
}

impl<'a> Scan<'a> for Parser<'a> {
    fn rest(&mut self) -> &mut &'a str {
        &mut self.rest
    }
}

fn alignment(sign: Option<char>) -> Option<Align> {
    match sign? {
        '<' => Some(Align::Left),
        '^' => Some(Align::Center),
        '>' => Some(Align::Right),
        _ => None,
    }
}

impl Parser<'_> {
    fn argument(&mut self) -> Option<usize> {
        let index = match self.take_while(|c| c.is_ascii_digit()) {
            "" => {
                self.next += 1;
                self.next - 1
            }
            digits => digits.parse().ok()?,
        };
        (index < self.types.len()).then_some(index)
    }

    fn count(&mut self) -> Option<Option<Count>> {
        if self.eat("{") {
            let index = self.argument()?;
            return self.eat("}").then_some(Some(Count::Argument(index)));
        }
        match self.take_while(|c| c.is_ascii_digit()) {
            "" => Some(None),
            digits => {
                let count: u16 = digits.parse().ok().filter(|count| *count <= MAX_COUNT)?;
                Some(Some(Count::Literal(count.into())))
            }
        }
    }

    fn spec(&mut self, ty: &Type) -> Option<Spec> {
        let element = match ty {
            Type::Array(_, element) | Type::Slice(element) => Some(element),
            _ => None,
        };
        let mut spec = PLAIN.clone();
        let mut chars = self.rest.chars();
        let first = chars.next()?;
        let may_fill =
            first != '}' && (first != ':' || element.is_none() && !matches!(ty, Type::Tuple(_)));
        if let Some(align) = alignment(chars.next()).filter(|_| may_fill) {
            (spec.fill, spec.align, self.rest) = (first, Some(align), chars.as_str());
        } else if let Some(align) = alignment(Some(first)) {
            (spec.align, self.rest) = (Some(align), &self.rest[1..]);
        }
        let sign = ["+", " ", "-"].into_iter().find(|sign| self.eat(sign));
        spec.sign = sign.filter(|sign| *sign != "-").unwrap_or("");
        (spec.alternate, spec.zero) = (self.eat("#"), self.eat("0"));
        spec.width = self.count()?;
        if self.eat(".") {
            spec.precision = Some(self.count()??);
        }
        // `L` asks for the locale's separators, and C's default locale has none.
        self.eat("L");
        (spec.bare, spec.debug) = (self.eat("n"), self.eat("?"));
        spec.letter = self.rest.chars().next().filter(char::is_ascii_alphabetic);
        self.rest = &self.rest[usize::from(spec.letter.is_some())..];
        if let Some(element) = element.filter(|_| self.eat(":")) {
            spec.element = Some(self.spec(element)?.into());
        }
        Some(spec)
    }
}
