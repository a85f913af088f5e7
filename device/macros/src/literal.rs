//! A format: a string literal, or `concat!` and the other built-in macros that make one.

use std::path::Path;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{Expr, Lit, Macro, Token};

const NOT_A_LITERAL: &str =
    "the format must be a string literal; to log a value, write \"{}\" before it";

/// The text of a format, which becomes a `&'static str`.
#[derive(Clone, Default)]
pub struct Literal {
    parts: Vec<Part>,
    /// The calls of `env!` and `include_str!` that gave some of the text. The compiler makes them
    /// too, so that it knows when to build again.
    inputs: Vec<Macro>,
}

#[derive(Clone)]
enum Part {
    Text(String),
    /// A call such as `line!()`, whose text only the compiler knows.
    Call(Macro),
}

impl Literal {
    pub fn read(expression: &Expr) -> syn::Result<Self> {
        let mut literal = Self::default();
        literal.push_expression(expression, false)?;
        Ok(literal)
    }

    pub fn push_str(&mut self, more: &str) {
        match self.parts.last_mut() {
            Some(Part::Text(text)) => text.push_str(more),
            _ => self.parts.push(Part::Text(more.to_owned())),
        }
    }

    pub fn prepend(&mut self, text: String) {
        self.parts.insert(0, Part::Text(text));
    }

    pub fn append(&mut self, other: Self) {
        self.parts.extend(other.parts);
        self.inputs.extend(other.inputs);
    }

    /// A copy in which `rewrite` has pushed what stands for each piece of known text.
    pub fn rewritten(
        &self,
        mut rewrite: impl FnMut(&str, &mut Self) -> syn::Result<()>,
    ) -> syn::Result<Self> {
        let mut copy = Self {
            parts: Vec::new(),
            inputs: self.inputs.clone(),
        };
        for part in &self.parts {
            match part {
                Part::Text(text) => rewrite(text, &mut copy)?,
                Part::Call(_) => copy.parts.push(part.clone()),
            }
        }
        Ok(copy)
    }

    /// The pieces of known text.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            Part::Text(text) => Some(text.as_str()),
            Part::Call(_) => None,
        })
    }

    fn push_expression(&mut self, expression: &Expr, in_concat: bool) -> syn::Result<()> {
        match expression {
            Expr::Group(group) => self.push_expression(&group.expr, in_concat)?,
            Expr::Lit(syn::ExprLit { lit, .. }) => self.push_str(&match lit {
                Lit::Str(text) => text.value(),
                Lit::Char(character) if in_concat => character.value().to_string(),
                Lit::Int(number) if in_concat => number.base10_digits().to_owned(),
                Lit::Float(number) if in_concat => number.base10_digits().to_owned(),
                Lit::Bool(truth) if in_concat => truth.value.to_string(),
                _ => return Err(syn::Error::new_spanned(lit, NOT_A_LITERAL)),
            }),
            Expr::Unary(syn::ExprUnary {
                op: syn::UnOp::Neg(_),
                expr,
                ..
            }) if in_concat => {
                self.push_str("-");
                self.push_expression(expr, true)?;
            }
            Expr::Macro(call) => self.push_call(&call.mac, in_concat)?,
            _ => return Err(syn::Error::new_spanned(expression, NOT_A_LITERAL)),
        }
        Ok(())
    }

    fn push_call(&mut self, call: &Macro, in_concat: bool) -> syn::Result<()> {
        let error = |message: String| syn::Error::new_spanned(call, message);
        let arguments = || call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        match last_name(&call.path).as_str() {
            "stringify" => self.push_str(&call.tokens.to_string()),
            "concat" => {
                for part in &arguments()? {
                    self.push_expression(part, true)?;
                }
            }
            "file" | "module_path" => self.parts.push(Part::Call(call.clone())),
            "line" | "column" | "cfg" if in_concat => self.parts.push(Part::Call(call.clone())),
            reader @ ("env" | "include_str") => {
                let name = arguments()?.first().map(Self::read).transpose()?;
                let Some([Part::Text(name)]) = name.as_ref().map(|name| &name.parts[..]) else {
                    return Err(error(format!("in a format, `{reader}!` needs a literal")));
                };
                let text = match reader {
                    "env" => std::env::var(name).map_err(|cause| cause.to_string()),
                    _ => {
                        let caller = call.bang_token.span.unwrap().local_file();
                        let folder = caller.as_deref().and_then(Path::parent);
                        std::fs::read_to_string(folder.unwrap_or(Path::new("")).join(name))
                            .map_err(|cause| cause.to_string())
                    }
                };
                self.push_str(&text.map_err(|cause| error(format!("`{name}`: {cause}")))?);
                self.inputs.push(call.clone());
            }
            "line" | "column" | "cfg" => return Err(error(NOT_A_LITERAL.to_owned())),
            _ => {
                return Err(error(
                    "only built-in macros such as `concat!` can make a format; to log this one's \
                     value, pass it as an argument for a \"{}\""
                        .to_owned(),
                ));
            }
        }
        Ok(())
    }
}

impl ToTokens for Literal {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let inputs = &self.inputs;
        let parts = self.parts.iter().map(|part| match part {
            Part::Text(text) => text.to_token_stream(),
            Part::Call(call) => call.to_token_stream(),
        });
        tokens.extend(quote!({
            #(const _: &str = #inputs;)*
            ::core::concat!(#(#parts),*)
        }));
    }
}

/// The name that a path ends in.
pub fn last_name(path: &syn::Path) -> String {
    let last = path.segments.last();
    last.map(|last| last.ident.to_string()).unwrap_or_default()
}
