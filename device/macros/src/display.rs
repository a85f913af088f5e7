//! `#[gprint(format = "..")]`, which gives a derived type its `{}` form.

use gprint_wire::format::{self, Argument, Piece, Style};
use syn::ext::IdentExt;
use syn::{Attribute, LitStr, Member};

use crate::message::{check_of, counts, escape};

/// The format of a struct or variant.
pub struct Display {
    /// It gives each field by its index among those that are sent.
    pub format: String,
    /// The index of each field that it uses, and the function of `check` that the field must pass.
    pub uses: Vec<(usize, &'static str)>,
}

/// The format among the attributes of a struct, an enum or a variant.
pub fn attribute(attributes: &[Attribute]) -> syn::Result<Option<LitStr>> {
    let mut found = None;
    for attribute in attributes.iter().filter(|a| a.path().is_ident("gprint")) {
        attribute.parse_nested_meta(|meta| {
            if !meta.path.is_ident("format") {
                return Err(meta.error(
                    "expected `#[gprint(format = \"..\")]`; `skip` and `with` belong on a field",
                ));
            }
            match found.replace(meta.value()?.parse()?) {
                Some(_) => Err(meta.error("there is a format already")),
                None => Ok(()),
            }
        })?;
    }
    Ok(found)
}

impl Display {
    /// `sent` are the fields that the format may name.
    pub fn new(literal: &LitStr, sent: &[&Member]) -> syn::Result<Self> {
        let error = |message: String| syn::Error::new(literal.span(), message);
        let names = Vec::from_iter(sent.iter().map(|member| match member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(number) => number.index.to_string(),
        }));
        let (mut uses, mut next) = (Vec::new(), 0);
        let mut resolve = |argument: &mut Argument<'_>, check| {
            if *argument == Argument::Next {
                (*argument, next) = (Argument::Index(next), next + 1);
            }
            let name = argument.to_string();
            let index = names.iter().position(|known| *known == name);
            let index = index.ok_or_else(|| {
                let known = names.join(", ");
                error(format!(
                    "`{name}` is none of the fields that are sent: [{known}]"
                ))
            })?;
            uses.push((index, check));
            *argument = Argument::Index(index);
            Ok::<_, syn::Error>(())
        };
        let mut format = String::new();
        for piece in format::parse(&literal.value()) {
            match piece.map_err(|fault| error(format!("invalid format: {fault}")))? {
                Piece::Text(text) => format += &escape(text),
                Piece::Placeholder(placeholder) if placeholder.style == Style::Pointer => {
                    let cure = "a field's address is not sent; a raw pointer prints with `{:?}`";
                    return Err(error(cure.to_owned()));
                }
                Piece::Placeholder(mut placeholder) => {
                    counts(&mut placeholder).try_for_each(|count| resolve(count, "count"))?;
                    resolve(&mut placeholder.argument, check_of(placeholder.style))?;
                    format += &placeholder.to_string();
                }
            }
        }
        Ok(Self { format, uses })
    }
}
