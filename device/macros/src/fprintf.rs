//! `gfprintf!`.

use gprint_wire::cformat::{self, Dialect, Piece};
use proc_macro2::TokenStream;
use syn::parse::ParseStream;
use syn::{Expr, Token};

use crate::literal::Literal;
use crate::site::{Operand, Site, bracketed};

/// `[$crate] "format", arguments`
pub fn expand(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let mut site = Site::new(bracketed(input)?, "Fprintf");
    let literal: Expr = input.parse()?;
    site.format = Literal::read(&literal)?;
    let error = |message: &str| syn::Error::new_spanned(&literal, message);
    let mut converts = false;
    for piece in (site.format.texts()).flat_map(|text| cformat::parse(text, Dialect::Matlab)) {
        let piece = piece.map_err(|fault| error(&fault.to_string()))?;
        converts |= matches!(piece, Piece::Conversion(_));
    }
    while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
        site.push(Operand::new(input.parse()?), "fprintf_argument");
    }
    // MATLAB ignores the values of a format that has no conversion, which would hide this slip.
    if !converts && !site.operands.is_empty() && site.format.texts().any(|text| text.contains('{'))
    {
        return Err(error(
            "`gfprintf!` takes C's conversions, such as `%d`; for `{}`, use `gprint!`",
        ));
    }
    Ok(site.log())
}

#[cfg(test)]
mod tests {
    use quote::quote;
    use syn::parse::Parser;

    #[test]
    fn a_wrong_format_is_an_error_that_names_the_cure() {
        let error = |call| {
            super::expand
                .parse2(quote!([root] #call))
                .err()
                .map(|e| e.to_string())
        };
        assert!(error(quote!("50%", x)).unwrap().contains("write `%%`"));
        assert!(
            error(quote!("%d %y", x))
                .unwrap()
                .starts_with("unknown conversion `%y`")
        );
        assert!(
            error(quote!("x = {}", x))
                .unwrap()
                .ends_with("use `gprint!`")
        );
        assert_eq!(error(quote!("{%d}", x)), None);
        assert_eq!(error(quote!("{}")), None);
    }
}
