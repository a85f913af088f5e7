//! A format: a string literal, or `concat!` and `stringify!` as wrapper macros use them.

use syn::punctuated::Punctuated;
use syn::{Expr, Lit, Token};

const NOT_A_LITERAL: &str =
    "the format must be a string literal; to log a value, write \"{}\" before it";

pub fn format_text(expression: &Expr) -> syn::Result<String> {
    text(expression, false)
}

fn text(expression: &Expr, in_concat: bool) -> syn::Result<String> {
    let is = |call: &syn::ExprMacro, name: &str| {
        call.mac
            .path
            .segments
            .last()
            .is_some_and(|last| last.ident == name)
    };
    match expression {
        Expr::Group(group) => text(&group.expr, in_concat),
        Expr::Lit(syn::ExprLit { lit, .. }) => match lit {
            Lit::Str(text) => Ok(text.value()),
            Lit::Char(character) if in_concat => Ok(character.value().to_string()),
            Lit::Int(number) if in_concat => Ok(number.base10_digits().to_owned()),
            Lit::Float(number) if in_concat => Ok(number.base10_digits().to_owned()),
            Lit::Bool(truth) if in_concat => Ok(truth.value.to_string()),
            _ => Err(syn::Error::new_spanned(lit, NOT_A_LITERAL)),
        },
        Expr::Unary(syn::ExprUnary {
            op: syn::UnOp::Neg(_),
            expr,
            ..
        }) if in_concat => Ok(format!("-{}", text(expr, true)?)),
        Expr::Macro(call) if is(call, "stringify") => Ok(call.mac.tokens.to_string()),
        Expr::Macro(call) if is(call, "concat") => {
            let parts = call
                .mac
                .parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?;
            parts.iter().map(|part| text(part, true)).collect()
        }
        _ => Err(syn::Error::new_spanned(expression, NOT_A_LITERAL)),
    }
}
