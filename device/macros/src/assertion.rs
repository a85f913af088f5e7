//! `gassert!`, `gassert_eq!`, `gassert_ne!` and `gindex!`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Expr, Ident, Token, parse_quote};

use crate::message::{self, escape};
use crate::site::{Operand, Site, bracketed, local, written};

/// `[$crate] form (expressions) "message", arguments`
pub fn expand(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let mut site = Site::new(bracketed(input)?, "Assert");
    let form: Ident = input.parse()?;
    let content;
    syn::parenthesized!(content in input);
    let expressions: Vec<_> = Punctuated::<_, Token![,]>::parse_terminated_with(&content, written)?
        .into_iter()
        .collect();
    if !input.is_empty() {
        site.format.push_str(": ");
        message::append(&mut site, input)?;
    }
    Ok(match (form.to_string().as_str(), expressions.as_slice()) {
        ("holds", [condition]) => {
            name_the_claim(&mut site, &condition.name);
            let (condition, fail) = (&condition.expression, site.fail());
            quote!(match #condition { true => {} false => #fail })
        }
        ("eq", [left, right]) => comparison(site, left, quote!(==), right),
        ("ne", [left, right]) => comparison(site, left, quote!(!=), right),
        ("index", [slice, index]) => checked_index(site, slice, index),
        _ => return Err(syn::Error::new(form.span(), "not an assertion")),
    })
}

fn name_the_claim(site: &mut Site, claim: &str) {
    site.format
        .insert_str(0, &format!("assertion `{}` failed", escape(claim)));
}

/// Sends the local variable `name`, and returns it with its index in the record.
fn send_local(site: &mut Site, name: &str) -> (Ident, usize) {
    let variable = local(name);
    let field = site.push(
        Operand {
            name: name.to_owned(),
            expression: parse_quote!(#variable),
        },
        "debug",
    );
    (variable, field)
}

fn comparison(
    mut site: Site,
    left: &Operand,
    operator: TokenStream,
    right: &Operand,
) -> TokenStream {
    name_the_claim(
        &mut site,
        &format!("{} {operator} {}", left.name, right.name),
    );
    let (left, right) = (&left.expression, &right.expression);
    let ((left_value, left_field), (right_value, right_field)) = (
        send_local(&mut site, "left"),
        send_local(&mut site, "right"),
    );
    site.format += &format!("\n  left: {{{left_field}:?}}\n right: {{{right_field}:?}}");
    let fail = site.fail();
    quote! {
        match (&(#left), &(#right)) {
            (#left_value, #right_value) => if !(*#left_value #operator *#right_value) #fail
        }
    }
}

/// `slice[index]`, as a place.
fn checked_index(mut site: Site, slice: &Operand, index: &Operand) -> TokenStream {
    let access = escape(&format!("{}[{}]", slice.name, index.name));
    let (slice, index) = (&slice.expression, &index.expression);
    site.format = format!("`{access}` is out of bounds: the len is {{0}} but the index is {{1}}");
    let ((len, _), (at, _)) = (send_local(&mut site, "len"), send_local(&mut site, "index"));
    let (root, fail) = (&site.root, site.fail());
    if is_repeatable(slice) {
        // This serves anything with a `len` and an index.
        quote!((#slice)[{
            let (#at, #len): (usize, usize) = (#index, (#slice).len());
            if #at >= #len #fail
            #at
        }])
    } else {
        quote!((#slice)[..][#root::__private::CheckedIndex(#index, |#len: usize, #at: usize| #fail)])
    }
}

/// Whether evaluating it a second time does nothing new: it calls and assigns nothing.
fn is_repeatable(expression: &Expr) -> bool {
    match expression {
        Expr::Path(_) | Expr::Lit(_) => true,
        Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Group(syn::ExprGroup { expr: inner, .. })
        | Expr::Paren(syn::ExprParen { expr: inner, .. })
        | Expr::Cast(syn::ExprCast { expr: inner, .. })
        | Expr::Unary(syn::ExprUnary { expr: inner, .. })
        | Expr::Reference(syn::ExprReference { expr: inner, .. }) => is_repeatable(inner),
        Expr::Index(element) => is_repeatable(&element.expr) && is_repeatable(&element.index),
        _ => false,
    }
}
