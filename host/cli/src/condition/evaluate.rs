//! What the operators of `--where` mean. Integers are exact, and an operation that can't be done gives
//! no answer and never a wrong one.

use std::cmp::Ordering;
use std::sync::Arc;

#[derive(Clone)]
pub enum Scalar {
    Integer(i128),
    Float(f64, Width),
    Bool(bool),
    Text(Arc<str>),
}

/// Where a float's precision comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Width {
    /// It was typed in the condition, and takes the precision of what it is compared with.
    Literal,
    /// An `f32`, or a half float, which prints as one.
    Single,
    Double,
}

/// Why there is no value.
#[derive(Clone, Copy, PartialEq)]
pub enum NoValue {
    /// The record has nothing of this name.
    Absent,
    /// It has the name, which holds `None` or an empty list.
    Empty,
    /// There may be a value, but it can't be had, for this reason.
    Undecided(&'static str),
}

pub type Outcome = Result<Scalar, NoValue>;

pub enum Node {
    Literal(Scalar),
    /// An index into the condition's names.
    Name(usize),
    /// Whether the name with this index has a value.
    Has(usize),
    Unary(Unary, Box<Node>),
    Binary(Binary, Box<[Node; 2]>),
}

#[derive(Clone, Copy)]
pub enum Unary {
    Not,
    Negate,
    Abs,
    /// A test of a number, such as `is_nan`.
    Is(fn(f64) -> bool),
}

#[derive(Clone, Copy)]
pub enum Binary {
    And,
    Or,
    /// Whether the comparison holds for an order, which is `None` if either side is NaN.
    Compare(fn(Option<Ordering>) -> bool),
    /// The operation on integers, and on floats if it takes them.
    Arithmetic(fn(i128, i128) -> Option<i128>, Option<fn(f64, f64) -> f64>),
}

pub const HAS_FIELDS: NoValue =
    NoValue::Undecided("a value with fields is used whole; name a field, as `stats` lists them");
const NOT_A_NUMBER: NoValue = NoValue::Undecided("text or a bool is used as a number");
const NO_INTEGER: NoValue = NoValue::Undecided("an integer is divided by zero, or passes 127 bits");

impl Node {
    /// `names` has the present value of each of the condition's names.
    fn value(&self, names: &[Outcome]) -> Outcome {
        match self {
            Self::Literal(scalar) => Ok(scalar.clone()),
            Self::Name(name) => names[*name].clone(),
            Self::Has(name) => match names[*name] {
                Err(NoValue::Absent | NoValue::Empty) => Ok(Scalar::Bool(false)),
                Err(HAS_FIELDS) | Ok(_) => Ok(Scalar::Bool(true)),
                Err(undecided) => Err(undecided),
            },
            Self::Unary(operator, operand) => unary(*operator, operand.value(names)?),
            Self::Binary(Binary::And, sides) => logic(false, sides, names),
            Self::Binary(Binary::Or, sides) => logic(true, sides, names),
            Self::Binary(Binary::Compare(holds), sides) => {
                let (a, b) = both(sides[0].value(names), sides[1].value(names))?;
                let (a, b) = (sides[0].beside(a.clone(), &b), sides[1].beside(b, &a));
                Ok(Scalar::Bool(holds(order(&a, &b)?)))
            }
            Self::Binary(Binary::Arithmetic(integers, floats), sides) => {
                match both(sides[0].value(names), sides[1].value(names))? {
                    (Scalar::Integer(a), Scalar::Integer(b)) => {
                        integers(a, b).map(Scalar::Integer).ok_or(NO_INTEGER)
                    }
                    (a, b) => {
                        let (a, b) = (float(&a)?, float(&b)?);
                        let bits = NoValue::Undecided("a float is used with &, |, ^, << or >>");
                        Ok(Scalar::Float(floats.ok_or(bits)?(a, b), Width::Double))
                    }
                }
            }
        }
    }

    /// This node's value as it is compared with `other`. A typed integer stands for the nearest `f32`
    /// beside one, as a typed float does.
    fn beside(&self, own: Scalar, other: &Scalar) -> Scalar {
        let typed = match self {
            Self::Unary(Unary::Negate, operand) => operand,
            node => node,
        };
        match (typed, own, other) {
            (Self::Literal(_), Scalar::Integer(integer), Scalar::Float(_, Width::Single)) => {
                Scalar::Float(integer as f64, Width::Literal)
            }
            (_, own, _) => own,
        }
    }

    pub fn holds(&self, names: &[Outcome]) -> Result<bool, NoValue> {
        match self.value(names)? {
            Scalar::Bool(flag) => Ok(flag),
            _ => Err(NoValue::Undecided(
                "a number or text is used as a condition; compare it with something",
            )),
        }
    }
}

/// Both operands. If one is missing, nothing that the other might be can change the outcome.
fn both(a: Outcome, b: Outcome) -> Result<(Scalar, Scalar), NoValue> {
    match (a, b) {
        (Err(NoValue::Undecided(_)), Err(missing)) => Err(missing),
        (a, b) => Ok((a?, b?)),
    }
}

/// `||` if `decisive` is true, and `&&` if it is false. Either side settles the outcome by having that
/// value, even if the other has none.
fn logic(decisive: bool, [a, b]: &[Node; 2], names: &[Outcome]) -> Outcome {
    let a = a.holds(names);
    if a == Ok(decisive) {
        return Ok(Scalar::Bool(decisive));
    }
    let outcome = match (a, b.holds(names)) {
        (_, Ok(b)) if b == decisive => Ok(b),
        (Err(NoValue::Undecided(_)), _) | (_, Ok(_)) => a,
        (_, b) => b,
    };
    outcome.map(Scalar::Bool)
}

fn float(scalar: &Scalar) -> Result<f64, NoValue> {
    match *scalar {
        Scalar::Integer(integer) => Ok(integer as f64),
        Scalar::Float(float, _) => Ok(float),
        _ => Err(NOT_A_NUMBER),
    }
}

fn unary(operator: Unary, operand: Scalar) -> Outcome {
    Ok(match (operator, operand) {
        (Unary::Is(test), number) => Scalar::Bool(test(float(&number)?)),
        (Unary::Not, Scalar::Bool(flag)) => Scalar::Bool(!flag),
        (Unary::Not, Scalar::Integer(bits)) => Scalar::Integer(!bits),
        (Unary::Not, _) => return Err(NoValue::Undecided("a float or text is used with !")),
        (Unary::Negate, Scalar::Integer(n)) => Scalar::Integer(n.checked_neg().ok_or(NO_INTEGER)?),
        (Unary::Abs, Scalar::Integer(n)) => Scalar::Integer(n.checked_abs().ok_or(NO_INTEGER)?),
        (Unary::Negate, Scalar::Float(x, width)) => Scalar::Float(-x, width),
        (Unary::Abs, Scalar::Float(x, width)) => Scalar::Float(x.abs(), width),
        _ => return Err(NOT_A_NUMBER),
    })
}

fn order(a: &Scalar, b: &Scalar) -> Result<Option<Ordering>, NoValue> {
    Ok(match (a, b) {
        (Scalar::Integer(a), Scalar::Integer(b)) => a.partial_cmp(b),
        (Scalar::Bool(a), Scalar::Bool(b)) => a.partial_cmp(b),
        (Scalar::Text(a), Scalar::Text(b)) => a.partial_cmp(b),
        // The integer's nearest float settles all but a tie, and then the float is a whole number.
        (Scalar::Integer(a), Scalar::Float(b, _)) => (*a as f64).partial_cmp(b).map(|order| {
            order.then_with(|| match *b < i128::MAX as f64 {
                true => a.cmp(&(*b as i128)),
                false => Ordering::Less,
            })
        }),
        // `x == 0.1` holds for the `f32` that prints as 0.1, as it would in the kernel.
        (Scalar::Float(a, Width::Single), Scalar::Float(b, Width::Literal)) => {
            let single = f64::from(*b as f32);
            let is_in_range = single.is_finite() && single != 0.0;
            a.partial_cmp(if is_in_range { &single } else { b })
        }
        (Scalar::Float(..), Scalar::Integer(_))
        | (Scalar::Float(_, Width::Literal), Scalar::Float(_, Width::Single)) => {
            order(b, a)?.map(Ordering::reverse)
        }
        (Scalar::Float(a, _), Scalar::Float(b, _)) => a.partial_cmp(b),
        _ => {
            return Err(NoValue::Undecided(
                "a number, a bool or text is compared with one of the others",
            ));
        }
    })
}
