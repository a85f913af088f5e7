//! `gassert!`, `gassert_eq!`, `gassert_ne!`, `gpanic!` and `gindex!`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Expr, Ident, Token, parse_quote};

use crate::message::{self, escape, innermost};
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
        site.format = message::read(&mut site, input)?;
        site.format.prepend(": ".to_owned());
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

/// `[$crate] "message", arguments`
pub fn expand_panic(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let mut site = Site::new(bracketed(input)?, "Panic");
    site.format = message::read(&mut site, input)?;
    Ok(site.fail())
}

fn name_the_claim(site: &mut Site, claim: &str) {
    site.format
        .prepend(format!("assertion `{}` failed", escape(claim)));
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
    site.format.push_str(&format!(
        "\n  left: {{{left_field}:?}}\n right: {{{right_field}:?}}"
    ));
    let fail = site.fail();
    quote! {
        match (&(#left), &(#right)) {
            (#left_value, #right_value) => if !(*#left_value #operator *#right_value) #fail
        }
    }
}

/// `container[index]`, as a place. The device crate's `index` module explains the parts.
fn checked_index(mut site: Site, container: &Operand, index: &Operand) -> TokenStream {
    // A range borrows the container before the index is evaluated, so `len` can't borrow it too.
    let is_range = matches!(innermost(&index.expression), Expr::Range(_));
    let access = escape(&format!("{}[{}]", container.name, index.name));
    let (container, index) = (&container.expression, &index.expression);
    site.format.prepend(format!(
        "`{access}` is out of bounds: the len is {{0}} but the index is {{1:?}}"
    ));
    let ((len, _), (at, _)) = (send_local(&mut site, "len"), send_local(&mut site, "index"));
    let (root, fail) = (&site.root, site.fail());
    let private = quote!(#root::__private);
    let traits =
        quote!(use #private::{AnyIndexed as _, AnyOperand as _, Container as _, Text as _};);
    let index = quote!(#traits let #at = #private::Operand(#index).gprint_index(););
    let checked = quote!(#private::CheckedIndex(#at, |#len, #at| #fail));
    if is_repeatable(container) && !is_range {
        quote!((#container)[{
            #index
            let #len: usize = (#container).len();
            if !#private::is_within(&#at, #len) #fail
            #at
        }])
    } else if let Some(container) = as_value(container) {
        let value = local("value");
        quote!((match #container {
            #value => {
                #traits
                let #len = #value.gprint_indexed().len_by(|#value| #value.len());
                #private::Operand(#value).gprint_innermost().gprint_measured(#len)
            }
        })[{ #index #checked }])
    } else {
        let kind = local("kind");
        // The first `else` only gives the container's type.
        quote!((#container)[{
            #index
            #[allow(unreachable_code)]
            let #kind = if true {
                #private::Indexed::TYPE
            } else {
                #private::trap();
                (#container).gprint_indexed()
            }
            .gprint_kind();
            #[allow(unreachable_code)]
            let #len = if #kind.needs_len() {
                #kind.before_len();
                (#container).len()
            } else {
                0
            };
            #kind.index(#checked, #len)
        }])
    }
}

/// The value that the expression makes or borrows. `None` if it may be a place, which can't be moved.
fn as_value(expression: &Expr) -> Option<&Expr> {
    match expression {
        Expr::Group(syn::ExprGroup { expr: inner, .. })
        | Expr::Paren(syn::ExprParen { expr: inner, .. })
        | Expr::Reference(syn::ExprReference { expr: inner, .. }) => as_value(inner),
        Expr::Path(_)
        | Expr::Field(_)
        | Expr::Index(_)
        | Expr::Macro(_)
        | Expr::Unary(syn::ExprUnary {
            op: syn::UnOp::Deref(_),
            ..
        }) => None,
        _ => Some(expression),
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
