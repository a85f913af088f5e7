//! The macros that have no format: `gdisp!`, `gsave!` and `gdbg!`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::ParseStream;
use syn::{Ident, Token, parse_quote};

use crate::message::is_wrapper;
use crate::site::{InKernel, Operand, Site, bracketed, local, written};

/// `[$crate] Kind check = expression, ...`
pub fn expand(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let mut site = Site::new(bracketed(input)?, &input.parse::<Ident>()?.to_string());
    while !input.is_empty() {
        let check: Ident = input.parse()?;
        input.parse::<Token![=]>()?;
        site.push(Operand::new(input.parse()?), &check.to_string());
        input.parse::<Option<Token![,]>>()?;
    }
    Ok(site.log())
}

/// `[$crate] expression`
pub fn expand_dbg(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let mut site = Site::new(bracketed(input)?, "Dbg");
    let Operand { name, expression } = written(input)?;
    let value = local("value");
    let field = site.push(
        Operand {
            name,
            expression: parse_quote!(#value),
        },
        "debug",
    );
    site.fields[field].in_kernel = is_wrapper(&expression).then(|| InKernel {
        format: "{:#?}".to_owned(),
        counts: Vec::new(),
    });
    let log = site.log();
    Ok(quote!(match #expression { #value => { #log #value } }))
}
