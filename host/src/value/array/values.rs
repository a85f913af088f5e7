//! An array's elements as values, whatever their class.

use bytemuck::pod_read_unaligned as read;

use super::{Array, Class, Layout};
use crate::value::Value;

fn value(class: Class, bytes: &[u8]) -> Value {
    match class {
        Class::U8 => Value::U8(read(bytes)),
        Class::U16 => Value::U16(read(bytes)),
        Class::U32 => Value::U32(read(bytes)),
        Class::U64 => Value::U64(read(bytes)),
        Class::U128 => Value::U128(read(bytes)),
        Class::I8 => Value::I8(read(bytes)),
        Class::I16 => Value::I16(read(bytes)),
        Class::I32 => Value::I32(read(bytes)),
        Class::I64 => Value::I64(read(bytes)),
        Class::I128 => Value::I128(read(bytes)),
        Class::F16 => Value::F16(read(bytes)),
        Class::Bf16 => Value::Bf16(read(bytes)),
        Class::F32 => Value::F32(read(bytes)),
        Class::F64 => Value::F64(read(bytes)),
        Class::Bool => Value::Bool(bytes != [0]),
    }
}

impl Array {
    /// The elements in the order `layout`, each exactly and with its own type.
    pub fn values(&self, layout: Layout) -> impl Iterator<Item = Value> {
        let (array, class) = (self.borrowed(), self.class());
        array.positions(layout).map(move |position| {
            match array.element(position).split_at(class.size()) {
                (real, []) => value(class, real),
                (real, imaginary) => {
                    Value::Complex([value(class, real), value(class, imaginary)].into())
                }
            }
        })
    }
}
