//! `#[derive(Format)]`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{
    Attribute, Data, DeriveInput, Expr, Fields, Ident, Member, Token, Type, TypePath, parse_quote,
};

use crate::site::local;

/// A field that is sent.
struct Field {
    member: Member,
    sent_as: Type,
    convert: Option<Expr>,
}

/// A struct, or a variant of an enum.
struct Variant {
    path: TokenStream,
    name: String,
    form: TokenStream,
    fields: Vec<Field>,
}

pub fn expand(mut input: DeriveInput) -> syn::Result<TokenStream> {
    refuse_attributes(&input.attrs)?;
    let private = quote!(::gprint_device::__private);
    let out = local("out");
    let is_packed = input.attrs.iter().any(|attribute| {
        attribute.path().is_ident("repr")
            && mentions(attribute.meta.to_token_stream(), &|word| word == "packed")
    });
    let (variants, description, body) = match &input.data {
        Data::Struct(data) => {
            let variant = Variant::new(quote!(Self), &input.ident, &data.fields)?;
            let description = variant.describe();
            let encode = variant.fields.iter().map(|field| {
                let member = &field.member;
                // A packed struct's fields can only be copied out, as its `Debug` does.
                field.encode(if is_packed {
                    quote!(&{ self.#member })
                } else {
                    quote!(&self.#member)
                })
            });
            let body = quote!(#(#encode)*);
            (vec![variant], quote!(Struct(#description)), body)
        }
        Data::Enum(data) => {
            let variants = data.variants.iter().map(
                |syn::Variant {
                     attrs,
                     ident,
                     fields,
                     ..
                 }| {
                    refuse_attributes(attrs)?;
                    Variant::new(quote!(Self::#ident), ident, fields)
                },
            );
            let variants = variants.collect::<syn::Result<Vec<_>>>()?;
            let descriptions = variants.iter().map(Variant::describe);
            let description = quote!(Enum(&[#(#descriptions),*]));
            let arms = variants
                .iter()
                .enumerate()
                .map(|(index, variant)| variant.arm(index, variants.len()));
            let body = quote!(match *self { #(#arms)* });
            (variants, description, body)
        }
        Data::Union(data) => {
            return Err(syn::Error::new_spanned(
                data.union_token,
                "a union can't be logged; log the field that is set",
            ));
        }
    };

    // Bounding the fields' types, not the parameters, asks nothing of a skipped field's parameter.
    let parameters: Vec<Ident> = (input.generics.type_params())
        .map(|parameter| parameter.ident.clone())
        .collect();
    let mut generic = GenericTypes {
        parameters: &parameters,
        found: Vec::new(),
    };
    for field in variants.iter().flat_map(|variant| &variant.fields) {
        generic.visit_type(&field.sent_as);
    }
    let predicates = &mut input.generics.make_where_clause().predicates;
    for found in generic.found {
        predicates.push(parse_quote!(#found: ::gprint_device::Format));
    }
    let name = &input.ident;
    let (impl_generics, type_generics, where_clause) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #impl_generics ::gprint_device::Format for #name #type_generics #where_clause {
            const TYPE: &'static #private::Type = &#private::Type::#description;

            #[inline(always)]
            fn encode<__W: #private::Words>(&self, #out: &mut #private::Encoder<'_, __W>) {
                #body
            }
        }
    })
}

/// Finds the largest parts of a type that mention a parameter and no lifetime. rustc can't choose
/// between two bounds that differ only in a lifetime.
struct GenericTypes<'a> {
    parameters: &'a [Ident],
    found: Vec<TokenStream>,
}

impl Visit<'_> for GenericTypes<'_> {
    fn visit_type(&mut self, ty: &Type) {
        let is_parameter = |word: &Ident| self.parameters.contains(word);
        let tokens = ty.to_token_stream();
        let is_projection = matches!(ty, Type::Path(TypePath { qself, path })
            if qself.is_some() || is_parameter(&path.segments[0].ident));
        if !is_projection && tokens.to_string().contains('\'') {
            visit::visit_type(self, ty);
        } else if mentions(tokens.clone(), &is_parameter) {
            self.found.push(tokens);
        }
    }
}

/// Refuses a `#[gprint]` attribute where it has no meaning, so that no one believes it has worked.
fn refuse_attributes(attributes: &[Attribute]) -> syn::Result<()> {
    match attributes
        .iter()
        .find(|found| found.path().is_ident("gprint"))
    {
        Some(found) => Err(syn::Error::new_spanned(
            found,
            "`#[gprint(..)]` belongs on a field",
        )),
        None => Ok(()),
    }
}

fn mentions(tokens: TokenStream, is_sought: &dyn Fn(&Ident) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(word) => is_sought(&word),
        TokenTree::Group(group) => mentions(group.stream(), is_sought),
        _ => false,
    })
}

impl Variant {
    fn new(path: TokenStream, name: &Ident, declared: &Fields) -> syn::Result<Self> {
        let mut fields = Vec::new();
        for (field, member) in declared.iter().zip(declared.members()) {
            fields.extend(Field::new(field, member)?);
        }
        let form = match (declared, fields.len() == declared.len()) {
            (Fields::Named(_), true) => quote!(Named),
            (Fields::Named(_), false) => quote!(NamedWithSkips),
            (_, true) => quote!(Tuple),
            (_, false) => quote!(TupleWithSkips),
        };
        Ok(Self {
            path,
            name: name.unraw().to_string(),
            form,
            fields,
        })
    }

    fn describe(&self) -> TokenStream {
        let Self { name, form, .. } = self;
        let fields = self.fields.iter().map(|Field { member, sent_as, .. }| {
            let name = match member {
                Member::Named(name) => name.unraw().to_string(),
                Member::Unnamed(_) => String::new(),
            };
            quote_spanned!(sent_as.span()=> (#name, <#sent_as as ::gprint_device::Format>::TYPE))
        });
        quote!(::gprint_device::__private::Variant {
            name: #name,
            form: ::gprint_device::__private::Form::#form,
            fields: &[#(#fields),*],
        })
    }

    fn arm(&self, index: usize, variants: usize) -> TokenStream {
        let (path, out) = (&self.path, local("out"));
        let members = self.fields.iter().map(|field| &field.member);
        let bindings: Vec<Ident> = (0..self.fields.len())
            .map(|field| local(&format!("field{field}")))
            .collect();
        let encode = self
            .fields
            .iter()
            .zip(&bindings)
            .map(|(field, binding)| field.encode(quote!(#binding)));
        quote! {
            #path { #(#members: ref #bindings,)* .. } => {
                #out.put(#index as u64, ::gprint_device::__private::tag_size(#variants));
                #(#encode)*
                #out.pad(const { <Self as ::gprint_device::Format>::TYPE.padding(#index) });
            }
        }
    }
}

impl Field {
    /// `None` if the field is skipped.
    fn new(field: &syn::Field, member: Member) -> syn::Result<Option<Self>> {
        const FORMS: &str = "expected `#[gprint(skip)]` or `#[gprint(with = function, as = Type)]`";
        let (mut skip, mut convert, mut sent_as) = (false, None, None);
        for attribute in field
            .attrs
            .iter()
            .filter(|attribute| attribute.path().is_ident("gprint"))
        {
            attribute.parse_args_with(|input: syn::parse::ParseStream<'_>| {
                while !input.is_empty() {
                    let key = Ident::parse_any(input)?;
                    match (
                        key.to_string().as_str(),
                        input.parse::<Option<Token![=]>>()?,
                    ) {
                        ("skip", None) => skip = true,
                        ("with", Some(_)) => convert = Some(input.parse()?),
                        ("as", Some(_)) => sent_as = Some(input.parse()?),
                        _ => return Err(syn::Error::new(key.span(), FORMS)),
                    }
                    input.parse::<Option<Token![,]>>()?;
                }
                Ok(())
            })?;
        }
        match (skip, convert, sent_as) {
            (true, None, None) => Ok(None),
            (false, None, None) => Ok(Some(Self {
                member,
                sent_as: field.ty.clone(),
                convert: None,
            })),
            (false, convert @ Some(_), Some(sent_as)) => Ok(Some(Self {
                member,
                sent_as,
                convert,
            })),
            _ => Err(syn::Error::new_spanned(field, FORMS)),
        }
    }

    fn encode(&self, reference: TokenStream) -> TokenStream {
        let (sent_as, out) = (&self.sent_as, local("out"));
        let value = match &self.convert {
            // A closure that is called on the spot can't infer its parameter's type.
            Some(closure @ Expr::Closure(_)) => {
                quote!(&::gprint_device::__private::check::convert(#reference, #closure))
            }
            Some(convert) => quote!(&(#convert)(#reference)),
            None => reference,
        };
        quote!(<#sent_as as ::gprint_device::Format>::encode(#value, #out);)
    }
}
