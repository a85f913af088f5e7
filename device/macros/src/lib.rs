//! The procedural macros behind `gprint-device`. Use them through that crate.

mod address_space;
mod assertion;
mod derive;
mod display;
mod fprintf;
mod kernel;
mod literal;
mod message;
mod site;
mod values;

use proc_macro::TokenStream;
use syn::parse::{ParseStream, Parser};

/// The path of `gprint-device`, by the name that the user's manifest gives it. A derive or an attribute
/// has no `$crate` to tell it that.
fn device_crate() -> proc_macro2::TokenStream {
    let name = match proc_macro_crate::crate_name("gprint-device") {
        Ok(proc_macro_crate::FoundCrate::Name(name)) => name,
        _ => "gprint_device".to_owned(),
    };
    let name = quote::format_ident!("{name}");
    quote::quote!(::#name)
}

fn expand(
    input: TokenStream,
    parser: fn(ParseStream<'_>) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    // The braces make a list of errors valid where an expression is expected.
    let in_block = |error: syn::Error| {
        let errors = error.into_compile_error();
        quote::quote!({ #errors })
    };
    parser.parse(input).unwrap_or_else(in_block).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn message(input: TokenStream) -> TokenStream {
    expand(input, message::expand)
}

#[doc(hidden)]
#[proc_macro]
pub fn assertion(input: TokenStream) -> TokenStream {
    expand(input, assertion::expand)
}

#[doc(hidden)]
#[proc_macro]
pub fn panic(input: TokenStream) -> TokenStream {
    expand(input, assertion::expand_panic)
}

#[doc(hidden)]
#[proc_macro]
pub fn fprintf(input: TokenStream) -> TokenStream {
    expand(input, fprintf::expand)
}

#[doc(hidden)]
#[proc_macro]
pub fn values(input: TokenStream) -> TokenStream {
    expand(input, values::expand)
}

#[doc(hidden)]
#[proc_macro]
pub fn dbg(input: TokenStream) -> TokenStream {
    expand(input, values::expand_dbg)
}

/// Lets a kernel log this struct or enum with `{:?}`, which prints what `#[derive(Debug)]` would.
///
/// On a field, `#[gprint(skip)]` leaves it out, and `#[gprint(with = function, as = Type)]` logs
/// `function(&field)`, which is a `Type`, in its place.
///
/// `#[gprint(format = "({x}, {y:.2})")]`, on a struct or on an enum's variants, lets it be logged
/// with `{}` too. The format names fields, and the host does the formatting.
#[proc_macro_derive(Format, attributes(gprint))]
pub fn derive_format(input: TokenStream) -> TokenStream {
    syn::parse(input)
        .and_then(derive::expand)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Marks an `unsafe fn` as a kernel. For the emulator it stays a plain function.
///
/// As under rust-cuda, a parameter written `&[T]` or `&str` is launched as a pointer and a length.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    syn::parse::<syn::parse::Nothing>(options)
        .and_then(|_| syn::parse(item))
        .and_then(kernel::expand)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// `#[address_space(shared)]` gives each block its own copy of a static, with no initial value.
/// With `global` or `constant`, the static stays an ordinary one.
///
/// Outside the kernel that declares it, a shared static can be indexed and have methods called on
/// it, as in `TILE.as_mut_ptr()`, but can't be assigned to whole or have its address taken.
#[proc_macro_attribute]
pub fn address_space(space: TokenStream, item: TokenStream) -> TokenStream {
    syn::parse(space)
        .and_then(|space| address_space::expand(&space, &syn::parse(item)?))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
