//! An array that borrows its bytes, so that showing or saving a record copies nothing.

use std::fmt;

use gprint_wire::types::{Scalar, ViewOrder};

use super::element::{Class, Number};

use crate::util::ByteReader;
use crate::value::{Type, Value};

/// The order in which an array's elements are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// The last index runs fastest, as in C, NumPy and Rust's nested arrays.
    RowMajor,
    /// The first index runs fastest, as in MATLAB, Fortran and cuBLAS.
    ColumnMajor,
}

/// An array's shape, layout and element type: all but its elements.
#[derive(Clone, Debug)]
pub(crate) struct Outline {
    pub(crate) shape: Vec<usize>,
    pub(crate) layout: Layout,
    pub(crate) class: Class,
    pub(crate) complex: bool,
    /// The kernel's view reached past its data, so there are no elements whatever the shape.
    pub(crate) out_of_bounds: bool,
}

/// The product of the extents, or `None` if it overflows.
pub(crate) fn count(shape: &[usize]) -> Option<usize> {
    if shape.contains(&0) {
        return Some(0);
    }
    shape
        .iter()
        .try_fold(1usize, |n, &extent| n.checked_mul(extent))
}

impl Outline {
    pub(crate) fn element_size(&self) -> usize {
        self.class.size() << usize::from(self.complex)
    }

    /// The dimensions, from the one whose index runs fastest in `layout`.
    fn dimensions(&self, layout: Layout) -> impl Iterator<Item = usize> + use<> {
        let rank = self.shape.len();
        (0..rank).map(move |n| match layout {
            Layout::ColumnMajor => n,
            Layout::RowMajor => rank - 1 - n,
        })
    }

    /// The distance between neighbours in each dimension, in elements.
    pub(crate) fn strides(&self) -> Vec<usize> {
        let mut strides = vec![0; self.shape.len()];
        let mut stride = 1usize;
        for dimension in self.dimensions(self.layout) {
            strides[dimension] = stride;
            // Only an empty array's strides can overflow, and those are never used.
            stride = stride.saturating_mul(self.shape[dimension]);
        }
        strides
    }

    /// The index of the element that is stored at `position`.
    pub(crate) fn index(&self, position: usize) -> Vec<usize> {
        let places = self.strides().into_iter().zip(&self.shape);
        places
            .map(|(stride, extent)| position / stride % extent)
            .collect()
    }

    /// Where the first `len` elements in the order `layout` are stored, given these strides.
    pub(crate) fn walk(
        &self,
        strides: &[usize],
        layout: Layout,
        len: usize,
    ) -> impl Iterator<Item = usize> + use<> {
        // An odometer: each wheel is an index, an extent and a stride.
        let mut wheels: Vec<_> = self
            .dimensions(layout)
            .map(|dimension| (0, self.shape[dimension], strides[dimension]))
            .filter(|wheel| wheel.1 > 1)
            .collect();
        let mut next = 0;
        (0..len).map(move |_| {
            let position = next;
            for (index, extent, stride) in &mut wheels {
                if *index + 1 < *extent {
                    *index += 1;
                    next += *stride;
                    break;
                }
                next -= *index * *stride;
                *index = 0;
            }
            position
        })
    }
}

/// Such as `32x32 f32` or `8-element complex f64`.
impl fmt::Display for Outline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.shape.as_slice() {
            [] => f.write_str("scalar")?,
            [len] => write!(f, "{len}-element")?,
            [first, rest @ ..] => {
                write!(f, "{first}")?;
                rest.iter().try_for_each(|extent| write!(f, "x{extent}"))?;
            }
        }
        let complex = if self.complex { "complex " } else { "" };
        write!(f, " {complex}{}", self.class)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct ArrayRef<'a> {
    pub(crate) outline: Outline,
    /// Exactly the elements, with no alignment.
    pub(crate) bytes: &'a [u8],
}

type ClassOf = fn(Scalar) -> Option<Class>;

impl<'a> ArrayRef<'a> {
    /// Reads a number, a view, or a slice or array of numbers or of arrays.
    pub(crate) fn decode(ty: &Type, bytes: &mut ByteReader<'a>) -> Option<Self> {
        Self::decode_as(ty, bytes, Class::of)
    }

    /// The same, with another choice of the class that stands for each scalar.
    pub(crate) fn decode_as(
        ty: &Type,
        bytes: &mut ByteReader<'a>,
        class_of: ClassOf,
    ) -> Option<Self> {
        let (mut shape, mut element) = match ty {
            Type::View(rank, element) => return Self::decode_view(*rank, element, bytes, class_of),
            // A length marked as cut is more than any payload holds, so it is refused below.
            Type::Slice(element) => (vec![usize::try_from(bytes.u64()?).ok()?], &**element),
            _ => (Vec::new(), ty),
        };
        while let Type::Array(len, inner) = element {
            shape.push(usize::try_from(*len).ok()?);
            element = inner;
        }
        Self::decode_elements(shape, ViewOrder::RowMajor, element, bytes, class_of)
    }

    pub(crate) fn decode_view(
        rank: u8,
        element: &Type,
        bytes: &mut ByteReader<'a>,
        class_of: ClassOf,
    ) -> Option<Self> {
        let shape = (0..rank).map(|_| usize::try_from(bytes.u64()?).ok());
        let shape = shape.collect::<Option<_>>()?;
        let order = ViewOrder::from_byte(bytes.u8()?)?;
        Self::decode_elements(shape, order, element, bytes, class_of)
    }

    fn decode_elements(
        shape: Vec<usize>,
        order: ViewOrder,
        element: &Type,
        bytes: &mut ByteReader<'a>,
        class_of: ClassOf,
    ) -> Option<Self> {
        let (part, complex) = match element {
            Type::Complex(part) => (&**part, true),
            _ => (element, false),
        };
        let Type::Scalar(scalar) = part else {
            return None;
        };
        let outline = Outline {
            shape,
            layout: match order {
                ViewOrder::ColumnMajor => Layout::ColumnMajor,
                ViewOrder::RowMajor | ViewOrder::OutOfBounds => Layout::RowMajor,
            },
            class: class_of(*scalar)?,
            complex,
            out_of_bounds: order == ViewOrder::OutOfBounds,
        };
        let len = if outline.out_of_bounds {
            0
        } else {
            count(&outline.shape)?
        };
        let bytes = bytes.bytes(len.checked_mul(outline.element_size())?)?;
        let valid = outline.class != Class::Bool || !complex && bytes.iter().all(|&byte| byte <= 1);
        valid.then_some(Self { outline, bytes })
    }

    pub(crate) fn len(&self) -> usize {
        self.bytes.len() / self.outline.element_size()
    }

    /// Where each element is stored, taking them in the order `layout`.
    pub(crate) fn positions(&self, layout: Layout) -> impl Iterator<Item = usize> + use<> {
        self.outline
            .walk(&self.outline.strides(), layout, self.len())
    }

    #[inline]
    pub(crate) fn element(&self, position: usize) -> &'a [u8] {
        let size = self.outline.element_size();
        &self.bytes[position * size..][..size]
    }

    /// The element with its own type.
    pub(crate) fn exact_value(&self, position: usize) -> Value {
        let class = self.outline.class;
        match self.element(position).split_at(class.size()) {
            (real, []) => class.value(real),
            (re, im) => Value::Complex([class.value(re), class.value(im)].into()),
        }
    }

    /// The real part, and the imaginary one if there is one.
    #[inline]
    pub(crate) fn value(&self, position: usize) -> (Number, Option<Number>) {
        let class = self.outline.class;
        let (real, imaginary) = self.element(position).split_at(class.size());
        (
            class.read(real),
            self.outline.complex.then(|| class.read(imaginary)),
        )
    }
}

/// The message that is shown in place of the elements of a view that reached past its data.
pub(crate) struct OutOfBounds<'a>(pub(crate) &'a Outline);

impl fmt::Display for OutOfBounds<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "<{} view reaches past its data: check its shape and origin>",
            self.0
        )
    }
}
