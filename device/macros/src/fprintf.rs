//! `gfprintf!`.

use proc_macro2::TokenStream;
use syn::parse::ParseStream;
use syn::{Expr, Token};

use crate::literal::format_text;
use crate::site::{Operand, Site, bracketed};

/// `[$crate] "format", arguments`
pub fn expand(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let mut site = Site::new(bracketed(input)?, "Fprintf");
    site.format = format_text(&input.parse::<Expr>()?)?;
    while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
        site.push(Operand::new(input.parse()?), "fprintf_argument");
    }
    Ok(site.log())
}
