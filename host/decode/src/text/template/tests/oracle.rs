//! What `format!` gives, from a real literal for each combination of options.

use std::fmt::{self, Debug, Display, Formatter};

/// A value with one of its formatting traits.
pub(super) struct Subject<'a>(pub(super) &'a dyn Fn(&mut Formatter<'_>) -> fmt::Result);

impl Display for Subject<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0(f)
    }
}

impl Debug for Subject<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0(f)
    }
}

/// Options as they stand in a format, with the width as `1$` and the precision as `2$`.
pub(super) struct Spec {
    pub(super) options: &'static str,
    /// Without a style, with `x?`, and with `X?`.
    formats: [fn(Subject<'_>, usize, usize) -> String; 3],
}

impl Spec {
    pub(super) fn format(&self, style: &str, subject: Subject<'_>, counts: [usize; 2]) -> String {
        let flags = ["x?", "X?"].iter().position(|hex| *hex == style);
        self.formats[flags.map_or(0, |index| index + 1)](subject, counts[0], counts[1])
    }
}

/// Pushes a [`Spec`] for each way to take one literal from every list.
macro_rules! product {
    ($specs:ident $chosen:tt [$($choice:literal)*] $($lists:tt)*) => {
        product!(@each $specs $chosen [$($choice)*] ($($lists)*))
    };
    (@each $specs:ident $chosen:tt [$($choice:literal)*] $lists:tt) => {{
        $(product!(@take $specs $chosen $choice $lists);)*
    }};
    (@take $specs:ident ($($chosen:literal)*) $choice:literal ($($lists:tt)*)) => {
        product!($specs ($($chosen)* $choice) $($lists)*)
    };
    ($specs:ident $chosen:tt) => {
        $specs.push(Spec {
            options: product!(@join $chosen),
            formats: [product!(@fn $chosen ""), product!(@fn $chosen "x?"), product!(@fn $chosen "X?")],
        })
    };
    (@join ($($chosen:literal)*)) => { concat!($($chosen),*) };
    // The empty string at the end uses both counts, whether the options do or not.
    (@fn ($($chosen:literal)*) $style:literal) => {
        |subject, width, precision| {
            format!(concat!("{0:", $($chosen,)* $style, "}{3:.1$}{3:.2$}"), subject, width, precision, "")
        }
    };
}

pub(super) fn specs() -> Vec<Spec> {
    let mut specs = Vec::new();
    product!(specs () ["" "<" "*^" "é>" "\n^"] ["" "+"] ["" "#"] ["" "0"] ["1$"] ["" ".2$"]);
    product!(specs () [""] ["" "+"] ["" "#"] ["" "0"] ["" ".2$"]);
    product!(specs () ["\0>" "}<" "0^" "->" "\n<" "\n>" "^-"] ["" "#"] ["1$"]);
    specs
}
