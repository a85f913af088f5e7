//! The code that every logging macro expands to.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Ident, Lit, LitByteStr};

use crate::literal::Literal;
use crate::message::innermost;

/// Reads `[tokens]`.
pub fn bracketed(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let content;
    syn::bracketed!(content in input);
    content.parse()
}

/// A local variable that the user's expressions can't see.
pub fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// A name for an argument whose spacing is lost: spaces stay only between words.
fn compact(expression: &Expr) -> String {
    let is_word = |c: char| c.is_alphanumeric() || "_\"'".contains(c);
    expression
        .to_token_stream()
        .to_string()
        .split_whitespace()
        .fold(String::new(), |name, part| {
            let gap = if name.ends_with(is_word) && part.starts_with(is_word) {
                " "
            } else {
                ""
            };
            name + gap + part
        })
}

/// Whether it is a name that has no capital letter. Naming a constant makes a value, which may have
/// a destructor, and naming a static reads memory.
fn is_variable(expression: &Expr) -> bool {
    match expression {
        Expr::Group(group) => is_variable(&group.expr),
        Expr::Path(path) => path
            .path
            .get_ident()
            .is_some_and(|name| !name.to_string().contains(char::is_uppercase)),
        _ => false,
    }
}

/// Reads what a macro has matched as `$e:expr`, and names it as `stringify!` would. Only the
/// original tokens keep their spacing: once parsed, `&x` would read `& x`.
pub fn written(input: ParseStream<'_>) -> syn::Result<Operand> {
    let tokens = input.cursor().token_tree().map(|(tokens, _)| tokens);
    Ok(Operand {
        expression: input.parse()?,
        name: tokens.map(|tokens| tokens.to_string()).unwrap_or_default(),
    })
}

/// A value that the call evaluates, once.
pub struct Operand {
    pub name: String,
    pub expression: Expr,
}

impl Operand {
    pub fn new(expression: Expr) -> Self {
        Self {
            name: compact(&expression),
            expression,
        }
    }

    /// The expression. cuda-oxide compiles no string literal, so for it one is made from its bytes.
    fn evaluated(&self) -> TokenStream {
        match innermost(&self.expression) {
            Expr::Lit(ExprLit {
                lit: Lit::Str(text),
                ..
            }) if cfg!(feature = "cuda-oxide") => {
                let bytes = LitByteStr::new(text.value().as_bytes(), text.span());
                quote!(unsafe { ::core::str::from_utf8_unchecked(#bytes) })
            }
            _ => self.expression.to_token_stream(),
        }
    }
}

/// A value in the record: an operand, and the functions of `check` that it passes through.
pub struct Field {
    pub operand: usize,
    pub checks: Vec<String>,
    pub in_kernel: Option<InKernel>,
}

/// How the kernel itself formats an operand, of which only the text is sent.
pub struct InKernel {
    /// One placeholder, for the operand as argument 0.
    pub format: String,
    /// The operands that are its other arguments.
    pub counts: Vec<usize>,
}

pub struct Site {
    /// `$crate`.
    pub root: TokenStream,
    pub kind: Ident,
    pub level: u8,
    pub target: TokenStream,
    pub format: Literal,
    pub operands: Vec<Operand>,
    pub fields: Vec<Field>,
}

impl Site {
    pub fn new(root: TokenStream, kind: &str) -> Self {
        Self {
            root,
            kind: format_ident!("{kind}"),
            level: 0,
            target: quote!(::core::module_path!()),
            format: Literal::default(),
            operands: Vec::new(),
            fields: Vec::new(),
        }
    }

    /// Adds an operand that is sent as it is, and returns its index in the record.
    pub fn push(&mut self, operand: Operand, check: &str) -> usize {
        self.fields.push(Field {
            operand: self.operands.len(),
            checks: vec![check.to_owned()],
            in_kernel: None,
        });
        self.operands.push(operand);
        self.fields.len() - 1
    }

    /// Evaluates the operands and writes a record, if the filters let it through.
    pub fn log(&self) -> TokenStream {
        let (root, definition, record) = (&self.root, self.definition(), local("record"));
        let mut operands = self.operands.iter();
        let body = if operands.all(|operand| is_variable(&operand.expression)) {
            // Borrowing a variable has no effect, so it may come before the filters.
            self.with_record(quote!(#root::__private::log_variables::<__GprintSite, _>(&#record)))
        } else {
            let write =
                self.with_record(quote!(#root::__private::write::<__GprintSite, _>(&#record)));
            quote!(if #root::__private::admits::<__GprintSite>() { #write })
        };
        quote!({
            #definition
            if <__GprintSite as #root::__private::Site>::COMPILED_IN {
                #body
            }
        })
    }

    /// Evaluates the operands, reports them as a failure, and ends the launch.
    pub fn fail(&self) -> TokenStream {
        let (root, definition, record) = (&self.root, self.definition(), local("record"));
        let fail = self.with_record(match cfg!(feature = "cuda-oxide") {
            true => quote!({ #root::__private::report::<__GprintSite, _>(#record); #root::__private::trap() }),
            false => quote!(#root::__private::fail::<__GprintSite, _>(#record)),
        });
        quote!({ #definition #fail })
    }

    fn definition(&self) -> TokenStream {
        let Self {
            root,
            kind,
            level,
            target,
            format,
            ..
        } = self;
        let names = self
            .fields
            .iter()
            .map(|field| &self.operands[field.operand].name);
        quote! {
            struct __GprintSite;
            impl #root::__private::Site for __GprintSite {
                const PLACE: &'static #root::__private::Place = &#root::__private::Place {
                    kind: #root::__private::Kind::#kind,
                    level: #level,
                    line: ::core::line!(),
                    column: ::core::column!(),
                    module: ::core::module_path!(),
                    target: #target,
                    file: ::core::file!(),
                    format: #format,
                    names: &[#(#names),*],
                };
                const POSITION: &'static str =
                    ::core::concat!(::core::file!(), ":", ::core::line!(), "\0");
            }
        }
    }

    /// Evaluates the operands, binds them as `record`, and runs `body`. The `match` keeps their
    /// temporaries alive.
    fn with_record(&self, body: TokenStream) -> TokenStream {
        // With the operand's own span, a wrong type is reported there. No user code sees the names.
        let binding = |index: usize| {
            let at = self.operands[index].expression.span();
            Ident::new(&format!("gprint_operand{index}"), at)
        };
        let bindings = (0..self.operands.len()).map(binding);
        let expressions = self.operands.iter().map(Operand::evaluated);
        let checked = self.fields.iter().map(|field| {
            let (root, value) = (&self.root, binding(field.operand));
            let at = value.span();
            let value = match &field.in_kernel {
                Some(InKernel { format, counts }) => {
                    let counts = counts.iter().map(|count| binding(*count));
                    quote!(&::core::format_args!(#format, #value, #(*#root::__private::check::count(#counts).sent()),*))
                }
                None => value.to_token_stream(),
            };
            let mut checks = field.checks.iter().map(|check| {
                let check = Ident::new(check, at);
                quote_spanned!(at=> #root::__private::check::#check(#value).sent())
            });
            match (checks.next(), checks.len()) {
                (first, 0) => quote!(#first),
                (first, _) => quote!((#first, #(#checks),*).0),
            }
        });
        let (record, tree) = (local("record"), self.tree(&checked.collect::<Vec<_>>()));
        quote! {
            match (#(&(#expressions),)*) {
                (#(#bindings,)*) => match (#tree,) {
                    (#record,) => #body
                }
            }
        }
    }

    fn tree(&self, fields: &[TokenStream]) -> TokenStream {
        let root = &self.root;
        match fields {
            [] => quote!(#root::__private::Neither),
            [only] => only.clone(),
            _ => {
                let (first, second) = fields.split_at(fields.len() / 2);
                let (first, second) = (self.tree(first), self.tree(second));
                quote!(#root::__private::Both(#first, #second))
            }
        }
    }
}
