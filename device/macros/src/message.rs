//! Matches a format in std's grammar with its arguments, by std's rules.

use gprint_wire::format::{self, Argument, Count, Piece, Placeholder, Style};
use proc_macro2::{Span, TokenStream};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Expr, Ident, LitInt, Token};

use crate::literal::format_text;
use crate::site::{Field, Operand, Site, bracketed};

/// `[$crate] Kind level [target] "format", arguments`
pub fn expand(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let mut site = Site::new(bracketed(input)?, &input.parse::<Ident>()?.to_string());
    site.level = input.parse::<LitInt>()?.base10_parse()?;
    site.target = bracketed(input)?;
    append(&mut site, input)?;
    Ok(site.log())
}

/// Text that a format prints as it is.
pub fn escape(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

/// Reads `"format", arguments` into a site that has no operands yet.
pub fn append(site: &mut Site, input: ParseStream<'_>) -> syn::Result<()> {
    let literal: Expr = input.parse()?;
    let text = format_text(&literal)?;
    let mut resolver = Resolver {
        site,
        span: innermost(&literal).span(),
        positional: 0,
        given: 0,
        next: 0,
    };
    resolver.read_arguments(input)?;
    for piece in format::parse(&text) {
        let piece = piece.map_err(|error| resolver.error(format!("invalid format: {error}")))?;
        let normal = match piece {
            Piece::Text(text) => escape(text),
            Piece::Placeholder(placeholder) => resolver.resolve(placeholder)?.to_string(),
        };
        resolver.site.format.push_str(&normal);
    }
    let is_unused = |index: &usize| site.fields.iter().all(|field| field.operand != *index);
    match (0..site.operands.len()).find(is_unused) {
        Some(index) => Err(syn::Error::new_spanned(
            &site.operands[index].expression,
            "this argument is never used; add `{}` to the format (for `%d` and its kin, use `gfprintf!`)",
        )),
        None => Ok(()),
    }
}

/// Takes a literal out of the invisible groups that `macro_rules!` puts around it. Only its own span
/// sees the variables that it names.
pub fn innermost(expression: &Expr) -> &Expr {
    match expression {
        Expr::Group(group) => innermost(&group.expr),
        _ => expression,
    }
}

struct Resolver<'a> {
    site: &'a mut Site,
    span: Span,
    /// The operands are the positional ones, the named ones, and from `given` on the captured ones.
    positional: usize,
    given: usize,
    /// What the next `{}` takes.
    next: usize,
}

impl Resolver<'_> {
    fn error(&self, message: String) -> syn::Error {
        syn::Error::new(self.span, message)
    }

    fn named(&self, name: &str) -> Option<usize> {
        (self.positional..self.site.operands.len())
            .find(|&index| self.site.operands[index].name == name)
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
                self.site.operands.push(Operand {
                    name,
                    expression: input.parse()?,
                });
            } else if !input.is_empty() {
                let expression: Expr = input.parse()?;
                if self.positional < self.site.operands.len() {
                    return Err(syn::Error::new_spanned(
                        expression,
                        "put positional arguments before the named ones",
                    ));
                }
                self.site.operands.push(Operand::new(expression));
                self.positional += 1;
            }
        }
        self.given = self.site.operands.len();
        Ok(())
    }

    fn resolve<'a>(&mut self, mut placeholder: Placeholder<'a>) -> syn::Result<Placeholder<'a>> {
        // `.*` takes its argument before the value does.
        for count in [&mut placeholder.precision, &mut placeholder.width] {
            if let Some(Count::Argument(argument)) = count {
                *argument = self.field(*argument, "count")?;
            }
        }
        let check = match placeholder.style {
            Style::Display => "display",
            Style::Debug | Style::DebugLowerHex | Style::DebugUpperHex => "debug",
            Style::LowerHex | Style::UpperHex | Style::Octal | Style::Binary => "radix",
            Style::LowerExp | Style::UpperExp => "exp",
            Style::Pointer => "pointer",
        };
        placeholder.argument = self.field(placeholder.argument, check)?;
        Ok(placeholder)
    }

    /// The record's field for an argument. An operand is sent once however often it is used, but its
    /// address is a field of its own.
    fn field(&mut self, argument: Argument<'_>, check: &str) -> syn::Result<Argument<'static>> {
        let operand = self.operand(argument)?;
        let fields = &mut self.site.fields;
        let same = |field: &Field| {
            field.operand == operand && (field.checks[0] == "pointer") == (check == "pointer")
        };
        let index = fields.iter().position(same).unwrap_or_else(|| {
            fields.push(Field {
                operand,
                checks: Vec::new(),
            });
            fields.len() - 1
        });
        if !fields[index].checks.iter().any(|known| known == check) {
            fields[index].checks.push(check.to_owned());
        }
        Ok(Argument::Index(index))
    }

    fn operand(&mut self, argument: Argument<'_>) -> syn::Result<usize> {
        let index = match argument {
            Argument::Name(name) => return self.named(name).map_or_else(|| self.capture(name), Ok),
            Argument::Index(index) => index,
            Argument::Next => {
                self.next += 1;
                self.next - 1
            }
        };
        if index >= self.given {
            let given = self.given;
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
        self.site.operands.push(Operand {
            name: name.to_owned(),
            expression: syn::parse_quote!(#ident),
        });
        Ok(self.site.operands.len() - 1)
    }
}
