//! From the text of `--where` to a tree. The grammar is that of Rust's expressions, which `syn` parses.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{BinOp, Expr, Lit, UnOp};

use super::evaluate::{Binary, Node, Scalar, Unary, Width};
use super::names::{Name, Step};
use super::spelling::{self, with_rust_logic, with_rust_numbers};

const MAX_BYTES: usize = 4096;
/// How deep operators and brackets may nest. Evaluation recurses that far.
const MAX_DEPTH: usize = 256;
/// The stack on which `syn` works. It has no bound of its own, and may recurse once for each byte.
const STACK_BYTES: usize = MAX_BYTES * (64 << 10);

#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error(
        "{0}; write it as in Rust, such as `bin >= 16 && !is_finite(x)` or `name == \"a\" || x < 0.5`"
    )]
    Syntax(String),
    #[error("a condition has at most {MAX_BYTES} bytes; repeat --where for more alternatives")]
    TooLong,
    #[error("a condition nests at most {MAX_DEPTH} deep; repeat --where for more alternatives")]
    TooDeep,
    #[error("expected an integer of up to 127 bits, a float, a bool or text, but found `{0}`")]
    Literal(String),
    #[error("nothing is equal to NaN, or less or greater; use `is_nan(x)`")]
    Nan,
    #[error("`{0}` takes {1}")]
    Operand(&'static str, &'static str),
    #[error("can't start a thread: {0}")]
    Thread(#[from] std::io::Error),
}

type Result<T> = std::result::Result<T, ParseError>;

/// The tree, and the names to which its `Node::Name`s are indices.
pub fn parse(text: &str) -> Result<(Node, Vec<Name>)> {
    if text.len() > MAX_BYTES {
        return Err(ParseError::TooLong);
    }
    let parse = || {
        let syntax = |message: &str| ParseError::Syntax(message.to_owned());
        let tokens: TokenStream = (with_rust_numbers(text).parse())
            .map_err(|_| syntax("a bracket, quote or character is out of place"))?;
        // Rust would drop the rest of the line, where Python divides.
        if text.matches("//").count() > tokens.to_string().matches("//").count() {
            return Err(syntax("`//` is no operator"));
        }
        let expression = syn::parse2(with_rust_indices(tokens));
        let expression = expression.map_err(|error| syntax(&error.to_string()))?;
        let mut names = Names(Vec::new());
        Ok((names.node(&expression, 0)?, names.0))
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let parsed = thread.spawn_scoped(scope, parse)?.join();
        parsed.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Rewrites indices as `stats` prints them: `tile[]` as `tile`, and `tile[1, 2]` as `tile[1][2]`.
/// It also rewrites Python's logic.
fn with_rust_indices(tokens: TokenStream) -> TokenStream {
    let is_comma = |token: &TokenTree| matches!(token, TokenTree::Punct(p) if p.as_char() == ',');
    let mut rewritten = Vec::new();
    for token in with_rust_logic(tokens.into_iter().collect()) {
        let TokenTree::Group(group) = token else {
            rewritten.push(token);
            continue;
        };
        let inside: Vec<_> = with_rust_indices(group.stream()).into_iter().collect();
        let regroup = |part: &[TokenTree]| {
            TokenTree::from(Group::new(
                group.delimiter(),
                part.iter().cloned().collect(),
            ))
        };
        // After an operator or a comma, brackets hold an array.
        let is_index = group.delimiter() == Delimiter::Bracket
            && !matches!(rewritten.last(), None | Some(TokenTree::Punct(_)));
        match is_index {
            true if inside.is_empty() => {}
            true => rewritten.extend(inside.split(is_comma).map(regroup)),
            false => rewritten.push(regroup(&inside)),
        }
    }
    rewritten.into_iter().collect()
}

fn spelling(syntax: &impl ToTokens) -> String {
    syntax.to_token_stream().to_string()
}

fn literal(literal: &Lit) -> Result<Scalar> {
    // A suffix such as the `k` of `10k` must not be dropped in silence.
    const SUFFIXES: &str = "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 f u";
    let suffix = literal.suffix();
    let float = |digits: &str| Some(Scalar::Float(digits.parse().ok()?, Width::Literal));
    let scalar = match literal {
        _ if !suffix.is_empty() && !SUFFIXES.split(' ').any(|known| known == suffix) => None,
        Lit::Int(number) if suffix.starts_with('f') => float(number.base10_digits()),
        Lit::Int(number) => number.base10_parse().ok().map(Scalar::Integer),
        Lit::Float(number) => float(number.base10_digits()),
        Lit::Bool(flag) => Some(Scalar::Bool(flag.value)),
        Lit::Str(text) => Some(Scalar::Text(text.value().into())),
        Lit::Char(c) => Some(Scalar::Text(c.value().to_string().into())),
        _ => None,
    };
    scalar.ok_or_else(|| ParseError::Literal(spelling(literal)))
}

fn binary(operator: &BinOp) -> Result<Binary> {
    Ok(match operator {
        BinOp::And(_) => Binary::And,
        BinOp::Or(_) => Binary::Or,
        BinOp::Eq(_) => Binary::Compare(|order| order.is_some_and(|order| order.is_eq())),
        BinOp::Ne(_) => Binary::Compare(|order| order.is_none_or(|order| order.is_ne())),
        BinOp::Lt(_) => Binary::Compare(|order| order.is_some_and(|order| order.is_lt())),
        BinOp::Le(_) => Binary::Compare(|order| order.is_some_and(|order| order.is_le())),
        BinOp::Gt(_) => Binary::Compare(|order| order.is_some_and(|order| order.is_gt())),
        BinOp::Ge(_) => Binary::Compare(|order| order.is_some_and(|order| order.is_ge())),
        BinOp::Add(_) => Binary::Arithmetic(i128::checked_add, Some(|a, b| a + b)),
        BinOp::Sub(_) => Binary::Arithmetic(i128::checked_sub, Some(|a, b| a - b)),
        BinOp::Mul(_) => Binary::Arithmetic(i128::checked_mul, Some(|a, b| a * b)),
        BinOp::Div(_) => Binary::Arithmetic(i128::checked_div, Some(|a, b| a / b)),
        BinOp::Rem(_) => Binary::Arithmetic(i128::checked_rem, Some(|a, b| a % b)),
        BinOp::BitAnd(_) => Binary::Arithmetic(|a, b| Some(a & b), None),
        BinOp::BitOr(_) => Binary::Arithmetic(|a, b| Some(a | b), None),
        BinOp::BitXor(_) => Binary::Arithmetic(|a, b| Some(a ^ b), None),
        BinOp::Shr(_) => Binary::Arithmetic(|a, b| a.checked_shr(b.try_into().ok()?), None),
        BinOp::Shl(_) => Binary::Arithmetic(
            |a, b| a.checked_mul(2i128.checked_pow(b.try_into().ok()?)?),
            None,
        ),
        _ => {
            let message = format!("`{}` is no operator", spelling(operator));
            return Err(ParseError::Syntax(message));
        }
    })
}

/// A call with one operand, written as `f(x)` or as `x.f()`. The function's name is as
/// [`spelling::function`] gives it, so that `isnan` and `std::isnan` are `is_nan`.
fn call(expression: &Expr) -> Option<(String, &Expr)> {
    let (function, operand) = match expression {
        Expr::Call(call) if call.args.len() == 1 => (spelling(&call.func), &call.args[0]),
        Expr::MethodCall(call) if call.args.is_empty() => {
            (call.method.to_string(), &*call.receiver)
        }
        Expr::MethodCall(call) if call.args.len() == 1 => (
            format!("{}.{}", spelling(&call.receiver), call.method),
            &call.args[0],
        ),
        _ => return None,
    };
    Some((spelling::function(&function), operand))
}

/// Reads an expression that is no operation as a name. What is not a field, a constant index or
/// `len()`, such as `y[i]` or `thread::index()`, can only be an argument that was written that way.
fn name(expression: &Expr) -> Result<Name> {
    let (base, step) = match (expression, call(expression)) {
        (Expr::Field(field), _) => (&*field.base, Step::Field(spelling(&field.member))),
        (Expr::Index(index), _) => match spelling(&index.index).parse() {
            Ok(at) => (&*index.expr, Step::Index(at)),
            Err(_) => return Ok(Name::new(&spelling(expression))),
        },
        (_, Some((function, operand))) if function == "len" => (operand, Step::Len),
        (_, Some((function, operand))) if function == "arg" => {
            return match operand {
                Expr::Lit(syn::ExprLit {
                    lit: Lit::Str(text),
                    ..
                }) => Ok(Name::new(&text.value())),
                _ => Err(ParseError::Operand("arg", "a name in double quotes")),
            };
        }
        _ => return Ok(Name::new(&spelling(expression))),
    };
    Ok(name(base)?.then(step))
}

struct Names(Vec<Name>);

impl Names {
    fn index(&mut self, name: Name) -> usize {
        let known = self.0.iter().position(|known| *known == name);
        known.unwrap_or_else(|| {
            self.0.push(name);
            self.0.len() - 1
        })
    }

    fn node(&mut self, expression: &Expr, depth: usize) -> Result<Node> {
        if depth > MAX_DEPTH {
            return Err(ParseError::TooDeep);
        }
        let called = call(expression);
        let called = (called.as_ref()).map(|(function, operand)| (function.as_str(), *operand));
        let (operator, operand) = match (expression, called) {
            (Expr::Lit(found), _) => return Ok(Node::Literal(literal(&found.lit)?)),
            (Expr::Assign(_), _) => return Err(ParseError::Syntax("`=` is no comparison".into())),
            (Expr::Paren(inner), _) => return self.node(&inner.expr, depth + 1),
            (Expr::Binary(both), _) => {
                let left = self.node(&both.left, depth + 1)?;
                let right = self.node(&both.right, depth + 1)?;
                return Ok(Node::Binary(binary(&both.op)?, Box::new([left, right])));
            }
            (Expr::Unary(one), _) if matches!(one.op, UnOp::Not(_)) => (Unary::Not, &*one.expr),
            (Expr::Unary(one), _) if matches!(one.op, UnOp::Neg(_)) => (Unary::Negate, &*one.expr),
            (_, Some(("abs", operand))) => (Unary::Abs, operand),
            (_, Some(("isnan", operand))) => (Unary::Is(f64::is_nan), operand),
            (_, Some(("isfinite", operand))) => (Unary::Is(f64::is_finite), operand),
            (_, Some(("isinf" | "isinfinite", operand))) => (Unary::Is(f64::is_infinite), operand),
            (_, Some(("has", operand))) => return Ok(Node::Has(self.index(name(operand)?))),
            (Expr::Path(path), _) if ["NaN", "NAN"].iter().any(|nan| path.path.is_ident(nan)) => {
                return Err(ParseError::Nan);
            }
            _ => return Ok(Node::Name(self.index(name(expression)?))),
        };
        Ok(Node::Unary(operator, self.node(operand, depth + 1)?.into()))
    }
}
