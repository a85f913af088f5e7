//! `#[derive(Format)]`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{
    Attribute, Data, DeriveInput, Expr, Fields, Generics, Ident, Member, Token, Type, TypePath,
    parse_quote,
};

use crate::display::{self, Display};
use crate::literal::last_name;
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
    display: Option<Display>,
}

pub fn expand(mut input: DeriveInput) -> syn::Result<TokenStream> {
    let root = &crate::device_crate();
    let private = quote!(#root::__private);
    let out = local("out");
    let is_packed = input.attrs.iter().any(|attribute| {
        attribute.path().is_ident("repr")
            && mentions(attribute.meta.to_token_stream(), &|word| word == "packed")
    });
    let (variants, description, body) = match &input.data {
        Data::Struct(data) => {
            let variant = Variant::new(quote!(Self), &input.ident, &input.attrs, &data.fields)?;
            let description = variant.describe(root);
            let encode = variant.fields.iter().map(|field| {
                let member = &field.member;
                // A packed struct's fields can only be copied out, as its `Debug` does.
                field.encode(
                    root,
                    if is_packed {
                        quote!(&{ self.#member })
                    } else {
                        quote!(&self.#member)
                    },
                )
            });
            let body = quote!(#(#encode)*);
            (vec![variant], quote!(Struct(#description)), body)
        }
        Data::Enum(data) => {
            if let Some(format) = display::attribute(&input.attrs)? {
                let message = "an enum's formats belong on its variants";
                return Err(syn::Error::new_spanned(format, message));
            }
            let variants = data.variants.iter().map(|variant| {
                let name = &variant.ident;
                Variant::new(quote!(Self::#name), name, &variant.attrs, &variant.fields)
            });
            let mut variants = variants.collect::<syn::Result<Vec<_>>>()?;
            if variants.iter().any(|variant| variant.display.is_some()) {
                for (variant, declared) in variants.iter_mut().zip(&data.variants) {
                    variant.display_name_by_default(declared)?;
                }
            }
            let descriptions = variants.iter().map(|variant| variant.describe(root));
            let description = quote!(Enum(&[#(#descriptions),*]));
            let arms = variants
                .iter()
                .enumerate()
                .map(|(index, variant)| variant.arm(root, index, variants.len()));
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

    let fields = variants.iter().flat_map(|variant| &variant.fields);
    for field in fields {
        add_bound(&mut input.generics, &field.sent_as, quote!(#root::Format));
    }
    let mut description = quote!(&#private::Type::#description);
    let displays = variants
        .iter()
        .filter_map(|variant| variant.display.as_ref());
    let formats = Vec::from_iter(displays.map(|display| &display.format));
    let display = (!formats.is_empty()).then(|| {
        description = quote!(&#private::Type::Displayed(&[#(#formats),*], #description));
        implement_display(root, &input, &variants)
    });
    let name = &input.ident;
    let (impl_generics, type_generics, where_clause) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #impl_generics #root::Format for #name #type_generics #where_clause {
            const TYPE: &'static #private::Type = #description;

            #[inline(always)]
            fn encode<__W: #private::Output>(&self, #out: &mut #private::Encoder<'_, __W>) {
                #body
            }
        }

        #display
    })
}

/// Marks the type as one that `{}` takes, and checks that its fields take their placeholders.
fn implement_display(root: &TokenStream, input: &DeriveInput, variants: &[Variant]) -> TokenStream {
    let (mut generics, mut checks) = (input.generics.clone(), Vec::new());
    for variant in variants {
        for &(index, check) in variant.display.iter().flat_map(|display| &display.uses) {
            let ty = &variant.fields[index].sent_as;
            match check {
                "display" => add_bound(&mut generics, ty, quote!(#root::spec::Display)),
                "radix" => add_bound(&mut generics, ty, quote!(#root::spec::Radix)),
                "exp" => add_bound(&mut generics, ty, quote!(#root::spec::Exp)),
                // A field that has no `Debug` form is an error already.
                "debug" => continue,
                _ => {}
            }
            let check = format_ident!("{check}");
            checks.push(quote_spanned! {ty.span()=>
                let _ = |field: &#ty| _ = #root::__private::check::#check(field);
            });
        }
    }
    let name = &input.ident;
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #impl_generics #root::__private::Sealed for #name #type_generics #where_clause {
            fn check_fields() {
                #(#checks)*
            }
        }

        #[automatically_derived]
        impl #impl_generics #root::spec::Display for #name #type_generics #where_clause {}
    }
}

/// Bounds a field's type, if it is generic. Bounding that, and not the parameters, asks nothing of a
/// skipped field's parameter.
fn add_bound(generics: &mut Generics, field: &Type, bound: TokenStream) {
    let parameters = Vec::from_iter(generics.type_params().map(|found| found.ident.clone()));
    let mut generic = GenericTypes {
        parameters: &parameters,
        found: Vec::new(),
    };
    generic.visit_type(field);
    let predicates = &mut generics.make_where_clause().predicates;
    for found in generic.found {
        predicates.push(parse_quote!(#found: #bound));
    }
}

/// Finds the largest parts of a type that mention a parameter and no lifetime. rustc can't choose
/// between two bounds that differ only in a lifetime.
struct GenericTypes<'a> {
    parameters: &'a [Ident],
    found: Vec<TokenStream>,
}

impl Visit<'_> for GenericTypes<'_> {
    fn visit_type(&mut self, ty: &Type) {
        // These are logged whatever their parameters are.
        if matches!(ty, Type::Ptr(_) | Type::BareFn(_))
            || matches!(ty, Type::Path(named) if last_name(&named.path) == "PhantomData")
        {
            return;
        }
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

fn mentions(tokens: TokenStream, is_sought: &dyn Fn(&Ident) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(word) => is_sought(&word),
        TokenTree::Group(group) => mentions(group.stream(), is_sought),
        _ => false,
    })
}

impl Variant {
    fn new(
        path: TokenStream,
        name: &Ident,
        attributes: &[Attribute],
        declared: &Fields,
    ) -> syn::Result<Self> {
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
        let sent = Vec::from_iter(fields.iter().map(|field| &field.member));
        let display = display::attribute(attributes)?.map(|format| Display::new(&format, &sent));
        Ok(Self {
            display: display.transpose()?,
            path,
            name: name.unraw().to_string(),
            form,
            fields,
        })
    }

    /// For an enum in which some variant has a format.
    fn display_name_by_default(&mut self, declared: &syn::Variant) -> syn::Result<()> {
        if self.display.is_none() && !declared.fields.is_empty() {
            let message = "another variant has a `#[gprint(format = \"..\")]`, so each one with fields needs one";
            return Err(syn::Error::new_spanned(&declared.ident, message));
        }
        self.display.get_or_insert_with(|| Display {
            format: self.name.clone(),
            uses: Vec::new(),
        });
        Ok(())
    }

    fn describe(&self, root: &TokenStream) -> TokenStream {
        let Self { name, form, .. } = self;
        let fields = self.fields.iter().map(
            |Field {
                 member, sent_as, ..
             }| {
                let name = match member {
                    Member::Named(name) => name.unraw().to_string(),
                    Member::Unnamed(_) => String::new(),
                };
                quote_spanned!(sent_as.span()=> (#name, <#sent_as as #root::Format>::TYPE))
            },
        );
        quote!(#root::__private::Variant {
            name: #name,
            form: #root::__private::Form::#form,
            fields: &[#(#fields),*],
        })
    }

    fn arm(&self, root: &TokenStream, index: usize, variants: usize) -> TokenStream {
        let (path, out) = (&self.path, local("out"));
        let members = self.fields.iter().map(|field| &field.member);
        let bindings: Vec<Ident> = (0..self.fields.len())
            .map(|field| local(&format!("field{field}")))
            .collect();
        let encode = self
            .fields
            .iter()
            .zip(&bindings)
            .map(|(field, binding)| field.encode(root, quote!(#binding)));
        quote! {
            #path { #(#members: ref #bindings,)* .. } => {
                #out.put(#index as u64, #root::__private::tag_size(#variants));
                #(#encode)*
                #out.pad(const { <Self as #root::Format>::TYPE.padding(#index) });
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

    fn encode(&self, root: &TokenStream, reference: TokenStream) -> TokenStream {
        let (sent_as, out) = (&self.sent_as, local("out"));
        let value = match &self.convert {
            // A closure that is called on the spot can't infer its parameter's type.
            Some(closure @ Expr::Closure(_)) => {
                quote!(&#root::__private::check::convert(#reference, #closure))
            }
            Some(convert) => quote!(&(#convert)(#reference)),
            None => reference,
        };
        quote!(<#sent_as as #root::Format>::encode(#value, #out);)
    }
}
