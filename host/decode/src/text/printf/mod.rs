//! `GPRINTF` and `printf`: the bytes that glibc prints.
//!
//! A format that the compiler could not check may be wrong. Its record then says why, and shows the
//! format and the arguments.

mod conversion;
mod usual;

use std::fmt::Write;

use gprint_wire::cformat::{self, Conversion, Dialect, Piece};

use self::conversion::{Fault, Printer};
use super::template::{CUT_TEXT_MARK, MAX_TEXT_BYTES};
use super::{Template, leaf, stdformat};
use crate::util::ByteReader;
use crate::value::{CStr, Type};

/// A format that is known when its site is.
#[derive(Debug)]
pub(crate) struct Program {
    parsed: Result<Parsed, String>,
    /// The fast path for the format, less a newline that ends it.
    quick: Option<Template>,
    ends_line: bool,
}

impl Program {
    pub(crate) fn compile(format: &str, types: &[Type]) -> Self {
        let parsed = Parsed::new(format);
        let quick = parsed.as_ref().ok().and_then(|parsed| {
            let fields = (parsed.steps.iter())
                .map(|(text, conversion)| (&**text, usual::usual(conversion, types)));
            let tail = parsed.tail.strip_suffix('\n').unwrap_or(&parsed.tail);
            Template::of_usual(fields, tail, types)
        });
        Self {
            parsed,
            quick,
            ends_line: format.ends_with('\n'),
        }
    }

    /// The fast path without its newline, if the format ends a line.
    pub(crate) fn quick_line(&self) -> Option<&Template> {
        self.quick.as_ref().filter(|_| self.ends_line)
    }

    /// Appends a record's text. `None` if the payload is damaged. `format` and `types` are those that
    /// the program was compiled for.
    #[inline]
    pub(crate) fn render(
        &self,
        format: &str,
        types: &[Type],
        payload: &[u8],
        out: &mut String,
    ) -> Option<()> {
        if let Some(quick) = &self.quick
            && quick.render(types, payload, out).is_some()
        {
            out.extend(self.ends_line.then_some('\n'));
            return Some(());
        }
        render(format, &self.parsed, &leaf::locate(types, payload)?, out)
    }
}

/// Appends the text of a record whose first value is its format.
pub(crate) fn render_dynamic(types: &[Type], payload: &[u8], out: &mut String) -> Option<()> {
    let arguments = leaf::locate(types, payload)?;
    let (&(Type::CStr | Type::Str, mut bytes), arguments) = arguments.split_first()? else {
        return None;
    };
    let CStr::Bytes(format, missing) = CStr::read(&mut bytes)? else {
        return render(
            "",
            &Err("the format is a null pointer".into()),
            arguments,
            out,
        );
    };
    let format = String::from_utf8_lossy(format);
    let parsed = match missing {
        0 => Parsed::new(&format),
        _ => Err("the format is too long, and was cut".into()),
    };
    render(&format, &parsed, arguments, out)
}

fn render(
    format: &str,
    parsed: &Result<Parsed, String>,
    arguments: &[(&Type, ByteReader<'_>)],
    out: &mut String,
) -> Option<()> {
    let fault = match parsed.as_ref().map(|parsed| parsed.print(arguments, out)) {
        Ok(Ok(())) => return Some(()),
        Ok(Err(Fault::Damaged)) => return None,
        Ok(Err(fault)) => fault.to_string(),
        Err(fault) => fault.clone(),
    };
    write!(out, "<gprint: printf({format:?}").ok()?;
    for (ty, bytes) in arguments {
        out.push_str(", ");
        stdformat::dbg(ty, bytes.rest(), out)?;
    }
    writeln!(out, "): {fault}>").ok()
}

#[derive(Debug)]
struct Parsed {
    /// Each conversion, and the text before it.
    steps: Vec<(String, Conversion)>,
    tail: String,
}

impl Parsed {
    /// The error says what is wrong with the format.
    fn new(format: &str) -> Result<Self, String> {
        let (mut steps, mut tail) = (Vec::new(), String::new());
        for piece in cformat::parse(format, Dialect::Glibc) {
            match piece.map_err(|fault| fault.to_string())? {
                Piece::Text(text) => tail.push_str(text),
                Piece::Conversion(conversion) => {
                    steps.push((std::mem::take(&mut tail), conversion))
                }
            }
        }
        Ok(Self { steps, tail })
    }

    /// Appends the whole text, or nothing.
    fn print(&self, arguments: &[(&Type, ByteReader<'_>)], out: &mut String) -> Result<(), Fault> {
        let mut printer = Printer::new(arguments);
        let mut tail = &self.tail[..];
        for (text, conversion) in &self.steps {
            if printer.bytes.len() > MAX_TEXT_BYTES {
                tail = CUT_TEXT_MARK;
                break;
            }
            printer.bytes.extend(text.as_bytes());
            printer.convert(conversion)?;
        }
        printer.bytes.extend(tail.as_bytes());
        // Only now is it text: several `%c` may have made one character.
        out.push_str(&String::from_utf8_lossy(&printer.bytes));
        Ok(())
    }
}
