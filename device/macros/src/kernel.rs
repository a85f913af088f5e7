//! `compat::kernel`, where `cuda_std`'s is not in use.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{FnArg, ItemFn, ReturnType, Type};

use crate::address_space;
use crate::site::local;

pub fn expand(mut function: ItemFn) -> syn::Result<TokenStream> {
    let shared = address_space::declared_in(&function.block);
    if !shared.is_empty() {
        let body = function.block.to_token_stream();
        function.block = syn::parse2(address_space::make_places(body, &shared, &[]))?;
        // Taking a static's address is safe, and its stand-in's is not.
        let allowed = syn::parse_quote!(#[allow(unsafe_op_in_unsafe_fn, unused_parens)]);
        function.attrs.push(allowed);
    }
    let ItemFn {
        attrs,
        vis,
        sig,
        block,
    } = &function;
    if sig.unsafety.is_none() {
        return Err(syn::Error::new_spanned(
            sig.fn_token,
            "a kernel must be an `unsafe fn`",
        ));
    }
    if let ReturnType::Type(_, returned) = &sig.output {
        return Err(syn::Error::new_spanned(
            returned,
            "a kernel returns nothing; write results through a pointer",
        ));
    }
    if sig.generics.type_params().next().is_some() || sig.generics.const_params().next().is_some() {
        return Err(syn::Error::new_spanned(
            &sig.generics,
            "a kernel can't be generic; call a generic function from it",
        ));
    }

    let (mut parameters, mut rebuilt) = (Vec::new(), Vec::new());
    for (index, input) in sig.inputs.iter().enumerate() {
        let FnArg::Typed(parameter) = input else {
            return Err(syn::Error::new_spanned(input, "a kernel can't be a method"));
        };
        let (pointer, len) = (
            local(&format!("pointer{index}")),
            local(&format!("len{index}")),
        );
        let slice = quote!(::core::ptr::slice_from_raw_parts_mut(#pointer, #len));
        let (element, value) = match referent(&parameter.ty) {
            Some((Type::Slice(slice_type), unique)) => {
                let element = &slice_type.elem;
                (
                    quote!(#element),
                    if unique {
                        quote!(&mut *#slice)
                    } else {
                        quote!(&*#slice)
                    },
                )
            }
            Some((Type::Path(path), false)) if path.path.is_ident("str") => (
                quote!(u8),
                quote!(::core::str::from_utf8_unchecked(&*#slice)),
            ),
            _ => {
                parameters.push(quote!(#parameter));
                continue;
            }
        };
        parameters.push(quote!(#pointer: *mut #element, #len: usize));
        // The host may pass a null pointer for an empty buffer, which a slice must not have.
        rebuilt.push(quote! {
            let #pointer = if #len == 0 { ::core::ptr::dangling_mut() } else { #pointer };
            let #parameter = unsafe { #value };
        });
    }

    let (name, generics, statements) = (&sig.ident, &sig.generics, &block.stmts);
    let (root, body) = (crate::device_crate(), quote!(#(#statements)*));
    let body = match verbose_levels_in_inner_loops(body.clone(), 0) {
        0 => body,
        // Even an inlined closure reorders the PTX, so there is none if the calls are compiled out.
        levels => quote! {
            if const { #levels & #root::__private::COMPILED_LEVELS == 0 } {
                #body
            } else {
                #root::__private::in_two_copies::<#levels>(#[inline(always)] || { #body })
            }
        },
    };
    Ok(quote! {
        #[cfg(not(target_os = "cuda"))]
        #function

        #[cfg(target_os = "cuda")]
        #root::__entry_point! {
            [#(#attrs)* #vis] #name #generics (#(#parameters),*) {
                #root::__private::load_switches();
                #(#rebuilt)*
                #body
            }
        }
    })
}

/// A bit for the level of each `gdebug!` and `gtrace!` that is within two loops or more. `depth`
/// loops are around the tokens.
fn verbose_levels_in_inner_loops(tokens: TokenStream, depth: u32) -> u32 {
    let (mut levels, mut body_follows) = (0, false);
    for token in tokens {
        match token {
            TokenTree::Ident(word) => match word.to_string().as_str() {
                "for" | "while" | "loop" => body_follows = true,
                "gdebug" if depth >= 2 => levels |= 1 << 4,
                "gtrace" if depth >= 2 => levels |= 1 << 5,
                _ => {}
            },
            TokenTree::Group(group) => {
                let is_body =
                    group.delimiter() == Delimiter::Brace && std::mem::take(&mut body_follows);
                levels |= verbose_levels_in_inner_loops(group.stream(), depth + u32::from(is_body));
            }
            _ => {}
        }
    }
    levels
}

/// What a reference points to, and whether it is `&mut`.
fn referent(parameter: &Type) -> Option<(&Type, bool)> {
    match parameter {
        Type::Group(group) => referent(&group.elem),
        Type::Reference(reference) => Some((&reference.elem, reference.mutability.is_some())),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use quote::quote;

    #[test]
    fn only_a_verbose_call_in_an_inner_loop_gives_a_kernel_two_copies() {
        let levels = |body| super::verbose_levels_in_inner_loops(body, 0);
        assert_eq!(
            levels(quote!(for i in a() {
                loop {
                    gdebug!("")
                }
            })),
            1 << 4
        );
        assert_eq!(
            levels(quote!(while a {
                for i in b {
                    if c {
                        log::gtrace!("")
                    }
                }
            })),
            1 << 5
        );
        assert_eq!(
            levels(quote!(for i in a {
                loop {}
                if b {
                    gdebug!("")
                }
            })),
            0
        );
        assert_eq!(
            levels(quote!(loop {
                loop {
                    gwarn!("")
                }
            })),
            0
        );
    }
}
