//! `compat::address_space`, where `cuda_std`'s is not in use.
//!
//! A static can't be one for each block, so a shared one becomes a unit struct of its name, which
//! dereferences to the block's memory. Indexing and methods then work anywhere, and `&raw mut NAME`
//! doesn't compile. In the kernel that declares it, `#[kernel]` makes the name a true place.

use std::mem::take;

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::{Attribute, Block, ItemStatic};

pub fn expand(space: &Ident, item: &ItemStatic) -> syn::Result<TokenStream> {
    if space == "global" || space == "constant" {
        return Ok(item.to_token_stream());
    }
    if space != "shared" {
        let message = "expected `shared`, `global` or `constant`";
        return Err(syn::Error::new_spanned(space, message));
    }
    let ItemStatic {
        attrs,
        vis,
        ident,
        ty,
        expr,
        ..
    } = item;
    let root = crate::device_crate();
    // The span gives the emulator's reports the static's line.
    let pointer = quote_spanned!(ident.span()=> #root::__private::shared_memory::<Self, #ty>());
    Ok(quote! {
        #(#attrs)*
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        #vis struct #ident;

        impl #ident {
            #[doc(hidden)]
            #[inline(always)]
            pub fn __gprint_pointer() -> *mut #ty {
                // Shared memory has no initial value. This keeps the expression checked.
                let _ = || -> #ty { #expr };
                #pointer
            }
        }

        impl ::core::ops::Deref for #ident {
            type Target = #ty;

            #[inline(always)]
            fn deref(&self) -> &#ty {
                // SAFETY: the memory lives as long as the block, and is used as the static would be.
                unsafe { &*Self::__gprint_pointer() }
            }
        }

        impl ::core::ops::DerefMut for #ident {
            #[inline(always)]
            fn deref_mut(&mut self) -> &mut #ty {
                // SAFETY: as above.
                unsafe { &mut *Self::__gprint_pointer() }
            }
        }
    })
}

/// The names of the shared statics that are declared anywhere in `body`, under no `cfg`.
pub fn declared_in(body: &Block) -> Vec<Ident> {
    struct Finder(Vec<Ident>);

    impl Visit<'_> for Finder {
        fn visit_item_static(&mut self, item: &ItemStatic) {
            let is_shared = |attribute: &Attribute| {
                let name = attribute.path().segments.last();
                name.is_some_and(|name| name.ident == "address_space")
                    && attribute
                        .parse_args::<Ident>()
                        .is_ok_and(|space| space == "shared")
            };
            let is_cfg = |attribute: &Attribute| attribute.path().is_ident("cfg");
            if item.attrs.iter().any(is_shared) && !item.attrs.iter().any(is_cfg) {
                self.0.push(item.ident.clone());
            }
        }
    }

    let mut finder = Finder(Vec::new());
    finder.visit_block(body);
    finder.0
}

/// Makes each use of the `shared` statics a place behind a pointer, which the block that declares the
/// static fetches once. `in_scope` are those with such a pointer already. It works on tokens, to
/// reach into macros.
pub fn make_places(tokens: TokenStream, shared: &[Ident], in_scope: &[Ident]) -> TokenStream {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let named = |index: usize| match &tokens[index] {
        TokenTree::Ident(name) if shared.contains(name) => Some((name, role(&tokens[..index]))),
        _ => None,
    };
    let declared: Vec<_> = (0..tokens.len())
        .filter_map(named)
        .filter_map(|(name, role)| (role == Role::Declaration).then(|| name.clone()))
        .collect();
    let in_scope = [in_scope, &declared].concat();
    let pointer =
        |name: &Ident| Ident::new(&format!("_gprint_shared_{}", name.unraw()), name.span());

    let pointers = declared.iter().map(pointer);
    let mut done =
        quote!(#(#[allow(non_snake_case)] let #pointers = #declared::__gprint_pointer();)*);
    let mut is_in_signature = false;
    for (index, token) in tokens.iter().enumerate() {
        done.extend([match (token, named(index)) {
            (_, Some((name, Role::Use))) if in_scope.contains(name) => {
                let pointer = pointer(name);
                // The span gives a panic or a debugger the line of the use.
                let place = quote_spanned!(name.span()=> *#pointer);
                let mut place = Group::new(Delimiter::Parenthesis, place);
                place.set_span(name.span());
                place.into()
            }
            (TokenTree::Group(group), _) => {
                // A nested function can't see the pointers.
                let is_body = group.delimiter() == Delimiter::Brace && take(&mut is_in_signature);
                let visible = if is_body { &[] } else { &in_scope[..] };
                let mut new = Group::new(
                    group.delimiter(),
                    make_places(group.stream(), shared, visible),
                );
                new.set_span(group.span());
                new.into()
            }
            (TokenTree::Ident(_), _) => {
                is_in_signature |= spelling(&tokens[..index], 0) == "fn";
                token.clone()
            }
            _ => token.clone(),
        }]);
    }
    done
}

#[derive(PartialEq)]
enum Role {
    Declaration,
    Use,
    /// A field, or the end of a path.
    Other,
}

/// What a name is, after these tokens.
fn role(before: &[TokenTree]) -> Role {
    match [1, 0]
        .map(|back| spelling(before, back))
        .each_ref()
        .map(String::as_str)
    {
        ["static", "mut"] | [_, "static"] => Role::Declaration,
        [".", "."] => Role::Use,
        [_, "."] | [":", ":"] => Role::Other,
        _ => Role::Use,
    }
}

/// The token that is `back` before the last, or nothing if that is a group.
fn spelling(tokens: &[TokenTree], back: usize) -> String {
    match tokens.iter().rev().nth(back) {
        None | Some(TokenTree::Group(_)) => String::new(),
        Some(token) => token.to_string(),
    }
}
