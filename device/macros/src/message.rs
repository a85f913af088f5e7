//! Matches a format in std's grammar with its arguments, by std's rules.

use gprint_wire::format::{self, Argument, Count, Piece, Placeholder, Style};
use proc_macro2::{Span, TokenStream};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Expr, Ident, LitInt, Token};

use crate::literal::{Literal, last_name};
use crate::site::{Field, InKernel, Operand, Site, bracketed};

/// `[$crate] Kind level [target] "format", arguments`
pub fn expand(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let mut site = Site::new(bracketed(input)?, &input.parse::<Ident>()?.to_string());
    site.level = input.parse::<LitInt>()?.base10_parse()?;
    site.target = bracketed(input)?;
    site.format = read(&mut site, input)?;
    Ok(site.log())
}

/// Text that a format prints as it is.
pub fn escape(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

/// Reads `"format", arguments`. It adds the arguments to the site, and returns a format that gives
/// each by its index in the record.
pub fn read(site: &mut Site, input: ParseStream<'_>) -> syn::Result<Literal> {
    let written: Expr = input.parse()?;
    let literal = Literal::read(&written)?;
    let mut resolver = Resolver {
        site,
        span: innermost(&written).span(),
        arguments: Vec::new(),
        given: 0,
        next: 0,
    };
    resolver.read_arguments(input)?;
    let format = literal.rewritten(|text, out| {
        format::parse(text).try_for_each(|piece| {
            match piece.map_err(|error| resolver.error(format!("invalid format: {error}")))? {
                Piece::Text(text) => out.push_str(&escape(text)),
                Piece::Placeholder(placeholder) => resolver.resolve(placeholder, out)?,
            }
            Ok::<_, syn::Error>(())
        })
    })?;
    match resolver.arguments.iter().find(|given| !given.is_used) {
        Some(unused) => Err(syn::Error::new_spanned(
            &unused.expression,
            "this argument is never used; add `{}` to the format (for `%d` and its kin, use `gfprintf!`)",
        )),
        None => Ok(format),
    }
}

/// Takes an expression out of the invisible groups that `macro_rules!` puts around it. Only a
/// literal's own span sees the variables that it names.
pub fn innermost(expression: &Expr) -> &Expr {
    match expression {
        Expr::Group(group) => innermost(&group.expr),
        _ => expression,
    }
}

/// Whether it makes a `ViaDebug` or a `ViaDisplay`.
pub fn is_wrapper(expression: &Expr) -> bool {
    matches!(innermost(expression), Expr::Call(call)
        if matches!(innermost(&call.func), Expr::Path(function)
            if matches!(last_name(&function.path).as_str(), "ViaDebug" | "ViaDisplay")))
}

/// The function of `check` that a value of this style passes through.
pub fn check_of(style: Style) -> &'static str {
    match style {
        Style::Display => "display",
        Style::Debug | Style::DebugLowerHex | Style::DebugUpperHex => "debug",
        Style::LowerHex | Style::UpperHex | Style::Octal | Style::Binary => "radix",
        Style::LowerExp | Style::UpperExp => "exp",
        Style::Pointer => "pointer",
    }
}

/// The placeholder's precision and width, where arguments give them. `.*` takes its argument before
/// the value does.
pub fn counts<'a, 'b>(
    placeholder: &'b mut Placeholder<'a>,
) -> impl Iterator<Item = &'b mut Argument<'a>> {
    let counts = [&mut placeholder.precision, &mut placeholder.width];
    counts.into_iter().filter_map(|count| match count {
        Some(Count::Argument(argument)) => Some(argument),
        _ => None,
    })
}

/// An argument of one format.
struct Given {
    name: Option<String>,
    expression: Expr,
    meaning: Meaning,
    is_used: bool,
}

#[derive(Clone)]
enum Meaning {
    /// An index into the site's operands.
    Operand(usize),
    /// A `format_args!`. Its format takes the placeholder's place, so that the host formats it too.
    Nested(Literal),
}

struct Resolver<'a> {
    site: &'a mut Site,
    span: Span,
    /// The positional ones, the named ones, and from `given` on the captured ones.
    arguments: Vec<Given>,
    given: usize,
    /// What the next `{}` takes.
    next: usize,
}

impl Resolver<'_> {
    fn error(&self, message: String) -> syn::Error {
        syn::Error::new(self.span, message)
    }

    fn named(&self, name: &str) -> Option<usize> {
        (self.arguments.iter()).position(|given| given.name.as_deref() == Some(name))
    }

    fn read_arguments(&mut self, input: ParseStream<'_>) -> syn::Result<()> {
        while !input.is_empty() {
            input.parse::<Token![,]>()?;
            if input.peek(Ident::peek_any) && input.peek2(Token![=]) && !input.peek2(Token![==]) {
                let ident = Ident::parse_any(input)?;
                let name = ident.unraw().to_string();
                if self.named(&name).is_some() {
                    return Err(syn::Error::new(
                        ident.span(),
                        format!("two arguments are named `{name}`"),
                    ));
                }
                input.parse::<Token![=]>()?;
                self.add(Some(name), input.parse()?)?;
            } else if !input.is_empty() {
                let expression: Expr = input.parse()?;
                if (self.arguments.last()).is_some_and(|last| last.name.is_some()) {
                    return Err(syn::Error::new_spanned(
                        expression,
                        "put positional arguments before the named ones",
                    ));
                }
                self.add(None, expression)?;
            }
        }
        self.given = self.arguments.len();
        Ok(())
    }

    /// Returns the argument's index.
    fn add(&mut self, name: Option<String>, expression: Expr) -> syn::Result<usize> {
        let meaning = match innermost(&expression) {
            Expr::Macro(call) if last_name(&call.mac.path) == "format_args" => Meaning::Nested(
                (call.mac).parse_body_with(|input: ParseStream<'_>| read(self.site, input))?,
            ),
            _ => {
                let mut operand = Operand::new(expression.clone());
                operand.name = name.clone().unwrap_or(operand.name);
                self.site.operands.push(operand);
                Meaning::Operand(self.site.operands.len() - 1)
            }
        };
        self.arguments.push(Given {
            name,
            expression,
            meaning,
            is_used: false,
        });
        Ok(self.arguments.len() - 1)
    }

    fn resolve(&mut self, mut placeholder: Placeholder<'_>, out: &mut Literal) -> syn::Result<()> {
        let mut count_operands = Vec::new();
        for count in counts(&mut placeholder) {
            let Meaning::Operand(operand) = self.take(*count)? else {
                return Err(self.error("a width or precision must be a `usize`".to_owned()));
            };
            count_operands.push(operand);
        }
        let check = check_of(placeholder.style);
        let is_text = matches!(check, "display" | "debug");
        match self.take(placeholder.argument)? {
            Meaning::Operand(operand)
                if is_text && is_wrapper(&self.site.operands[operand].expression) =>
            {
                let field = self.format_in_kernel(operand, placeholder, count_operands);
                out.push_str(&format!("{{{field}}}"));
            }
            Meaning::Operand(operand) => {
                for (count, operand) in counts(&mut placeholder).zip(count_operands) {
                    *count = self.field(operand, "count");
                }
                placeholder.argument = self.field(operand, check);
                out.push_str(&placeholder.to_string());
            }
            // As in std, the options have no effect.
            Meaning::Nested(format) if is_text => {
                for operand in count_operands {
                    self.field(operand, "count");
                }
                out.append(format);
            }
            Meaning::Nested(_) => {
                return Err(self.error("`format_args!` takes only `{}` and `{:?}`".to_owned()));
            }
        }
        Ok(())
    }

    /// Adds a field for the text that the kernel makes of an operand, and returns its index.
    fn format_in_kernel(
        &mut self,
        operand: usize,
        mut placeholder: Placeholder<'_>,
        count_operands: Vec<usize>,
    ) -> usize {
        placeholder.argument = Argument::Index(0);
        for (count, index) in counts(&mut placeholder).zip(1..) {
            *count = Argument::Index(index);
        }
        self.site.fields.push(Field {
            operand,
            checks: vec!["debug".to_owned()],
            in_kernel: Some(InKernel {
                format: placeholder.to_string(),
                counts: count_operands,
            }),
        });
        self.site.fields.len() - 1
    }

    /// The record's field for an operand. An operand is sent once however often it is used, but its
    /// address is a field of its own.
    fn field(&mut self, operand: usize, check: &str) -> Argument<'static> {
        let fields = &mut self.site.fields;
        let same = |field: &Field| {
            field.operand == operand && (field.checks[0] == "pointer") == (check == "pointer")
        };
        let index = fields.iter().position(same).unwrap_or_else(|| {
            fields.push(Field {
                operand,
                checks: Vec::new(),
                in_kernel: None,
            });
            fields.len() - 1
        });
        if !fields[index].checks.iter().any(|known| known == check) {
            fields[index].checks.push(check.to_owned());
        }
        Argument::Index(index)
    }

    /// Finds an argument, and marks it as used.
    fn take(&mut self, argument: Argument<'_>) -> syn::Result<Meaning> {
        let index = match argument {
            Argument::Name(name) => self.named(name).map_or_else(|| self.capture(name), Ok)?,
            Argument::Index(index) => self.positional(index)?,
            Argument::Next => {
                self.next += 1;
                self.positional(self.next - 1)?
            }
        };
        self.arguments[index].is_used = true;
        Ok(self.arguments[index].meaning.clone())
    }

    fn positional(&self, index: usize) -> syn::Result<usize> {
        let given = self.given;
        if index >= given {
            return Err(self.error(format!(
                "the format needs at least {} argument(s), but has {given}",
                index + 1
            )));
        }
        Ok(index)
    }

    fn capture(&mut self, name: &str) -> syn::Result<usize> {
        let parsed = match name {
            "self" => Ok(Ident::new(name, self.span)),
            _ => syn::parse_str::<Ident>(name).or_else(|_| syn::parse_str(&format!("r#{name}"))),
        };
        let mut ident = parsed.map_err(|_| {
            self.error(format!("invalid format: `{name}` is not a variable's name"))
        })?;
        ident.set_span(self.span);
        self.add(Some(name.to_owned()), syn::parse_quote!(#ident))
    }
}
