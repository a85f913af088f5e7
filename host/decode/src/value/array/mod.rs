//! Numeric arrays, from kernels' records and from the host's own data.

mod borrowed;
mod debug;
#[cfg(feature = "cust")]
mod device;
mod element;

pub use borrowed::Layout;
pub(crate) use borrowed::{ArrayRef, OutOfBounds, Outline};
pub(crate) use element::Number;
pub use element::{Class, Element};

use crate::util::ByteReader;
use crate::value::{Type, Value};

/// Why an [`Array`] or a [`SaveFormat`](crate::SaveFormat) could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ArrayError {
    /// The extents do not multiply to the number of elements.
    #[error(
        "the shape {shape:?} does not hold exactly {len} elements; change it, or pass a slice of the data"
    )]
    #[non_exhaustive]
    Shape {
        /// The shape that was asked for.
        shape: Vec<usize>,
        /// The number of elements.
        len: usize,
    },
    /// The shape has more than 255 dimensions.
    #[error("an array has at most {MAX_RANK} dimensions; merge some of them")]
    Rank,
    /// The tile does not lie within the array.
    #[error(
        "a tile of shape {shape:?} at {origin:?} does not lie within an array of shape {within:?}"
    )]
    #[non_exhaustive]
    Tile {
        /// The index of the tile's first element.
        origin: Vec<usize>,
        /// The tile's shape.
        shape: Vec<usize>,
        /// The array's shape.
        within: Vec<usize>,
    },
    /// The text names no [`SaveFormat`](crate::SaveFormat).
    #[error("{0:?} is no format for arrays; use `npy` or `mat`")]
    Format(String),
}

/// The most dimensions of an array. The wire format gives a view's rank one byte.
const MAX_RANK: usize = u8::MAX as usize;

/// An array of numbers with any number of dimensions: one that a kernel sent, or a copy of the
/// host's own data.
///
/// `{:?}` prints nested lists. Two arrays are equal if their shapes, classes and elements are,
/// whatever their layouts.
///
/// ```
/// use gprint::{Array, Layout};
///
/// let a = Array::from_slice(&[1, 2, 3, 4, 5, 6]).reshape([2, 3], Layout::ColumnMajor)?;
/// assert_eq!(a.get::<i32>([0, 1]), Some(3));
/// assert_eq!(format!("{a:?}"), "[[1, 3, 5], [2, 4, 6]]");
/// # Ok::<(), gprint::ArrayError>(())
/// ```
#[derive(Clone)]
pub struct Array {
    outline: Outline,
    /// The elements' bytes, aligned for any class.
    words: Vec<u128>,
    byte_len: usize,
}

impl ArrayRef<'_> {
    pub(crate) fn to_array(&self) -> Array {
        Array::filled(self.outline.clone(), self.bytes.len(), |bytes| {
            bytes.copy_from_slice(self.bytes);
        })
    }
}

impl Array {
    fn filled(outline: Outline, byte_len: usize, fill: impl FnOnce(&mut [u8])) -> Self {
        let mut words = vec![0; byte_len.div_ceil(size_of::<u128>())];
        fill(&mut bytemuck::cast_slice_mut(&mut words)[..byte_len]);
        Self {
            outline,
            words,
            byte_len,
        }
    }

    fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.byte_len]
    }

    pub(crate) fn borrowed(&self) -> ArrayRef<'_> {
        ArrayRef {
            outline: self.outline.clone(),
            bytes: self.bytes(),
        }
    }

    /// Reads whatever `gdisp!` and `gsave!` accept.
    pub(crate) fn decode(ty: &Type, bytes: &mut ByteReader<'_>) -> Option<Self> {
        Some(ArrayRef::decode(ty, bytes)?.to_array())
    }

    pub(crate) fn decode_view(
        rank: u8,
        element: &Type,
        bytes: &mut ByteReader<'_>,
    ) -> Option<Self> {
        Some(ArrayRef::decode_view(rank, element, bytes, Class::of)?.to_array())
    }

    /// Copies `elements` into an array of one dimension.
    pub fn from_slice<T: Element>(elements: &[T]) -> Self {
        let outline = Outline {
            shape: vec![elements.len()],
            layout: Layout::RowMajor,
            class: T::CLASS,
            complex: T::COMPLEX,
            out_of_bounds: false,
        };
        ArrayRef {
            outline,
            bytes: bytemuck::cast_slice(elements),
        }
        .to_array()
    }

    /// Reads the stored elements as an array of this shape and layout. None of them moves.
    pub fn reshape(
        mut self,
        shape: impl AsRef<[usize]>,
        layout: Layout,
    ) -> Result<Self, ArrayError> {
        let (shape, len) = (shape.as_ref().to_vec(), self.borrowed().len());
        if shape.len() > MAX_RANK {
            return Err(ArrayError::Rank);
        }
        if borrowed::count(&shape) != Some(len) {
            return Err(ArrayError::Shape { shape, len });
        }
        (self.outline.shape, self.outline.layout) = (shape, layout);
        Ok(self)
    }

    /// Copies the part of this shape whose first element has the index `origin`.
    pub fn tile(
        &self,
        origin: impl AsRef<[usize]>,
        shape: impl AsRef<[usize]>,
    ) -> Result<Self, ArrayError> {
        let (origin, shape, within) = (origin.as_ref(), shape.as_ref().to_vec(), self.shape());
        let fits = |n: usize| origin[n] <= within[n] && shape[n] <= within[n] - origin[n];
        let rank = within.len();
        if origin.len() != rank || shape.len() != rank || !(0..rank).all(fits) {
            let (origin, within) = (origin.to_vec(), within.to_vec());
            return Err(ArrayError::Tile {
                origin,
                shape,
                within,
            });
        }
        let outline = Outline {
            shape,
            ..self.outline.clone()
        };
        let Some(first) = self.position(origin) else {
            return Ok(Self::filled(outline, 0, |_| {}));
        };
        let (source, size) = (self.borrowed(), outline.element_size());
        let len = outline.shape.iter().product();
        let positions = outline.walk(&self.outline.strides(), outline.layout, len);
        Ok(Self::filled(outline, len * size, |bytes| {
            for (element, position) in bytes.chunks_exact_mut(size).zip(positions) {
                element.copy_from_slice(source.element(first + position));
            }
        }))
    }

    /// The extent of each dimension. A scalar has none.
    pub fn shape(&self) -> &[usize] {
        &self.outline.shape
    }

    /// The order of [`Self::as_slice`].
    pub fn layout(&self) -> Layout {
        self.outline.layout
    }

    /// The type of the elements, or of their parts if they are complex.
    pub fn class(&self) -> Class {
        self.outline.class
    }

    /// Whether each element is a real part followed by an imaginary one.
    pub fn is_complex(&self) -> bool {
        self.outline.complex
    }

    /// Whether the kernel's view reached past its data. Such an array has a shape but no elements.
    pub fn is_out_of_bounds(&self) -> bool {
        self.outline.out_of_bounds
    }

    /// The elements in the order of [`Self::layout`], or `None` if they are no `T`s or the view was
    /// out of bounds. A complex array also gives its parts, in turn, as their own type.
    pub fn as_slice<T: Element>(&self) -> Option<&[T]> {
        let matches = T::CLASS == self.class() && (self.is_complex() || !T::COMPLEX);
        (matches && !self.is_out_of_bounds()).then(|| bytemuck::checked::cast_slice(self.bytes()))
    }

    /// The element at `index`, counted from 0, or `None` if there is none or it is no `T`.
    pub fn get<T: Element>(&self, index: impl AsRef<[usize]>) -> Option<T> {
        let position = self.position(index.as_ref())?;
        ((T::CLASS, T::COMPLEX) == (self.class(), self.is_complex()))
            .then(|| bytemuck::checked::pod_read_unaligned(self.borrowed().element(position)))
    }

    /// The elements as `f64`s in the order `layout`; the magnitudes if they are complex. Integers
    /// beyond 2<sup>53</sup> are rounded.
    pub fn iter_f64(&self, layout: Layout) -> impl Iterator<Item = f64> {
        let array = self.borrowed();
        array
            .positions(layout)
            .map(move |position| match array.value(position) {
                (real, None) => real.to_f64(),
                (real, Some(imaginary)) => real.to_f64().hypot(imaginary.to_f64()),
            })
    }

    /// The elements in the order `layout`, each exactly and with its own type.
    pub fn values(&self, layout: Layout) -> impl Iterator<Item = Value> {
        let array = self.borrowed();
        (array.positions(layout)).map(move |position| array.exact_value(position))
    }

    fn position(&self, index: &[usize]) -> Option<usize> {
        let inside = index.len() == self.shape().len()
            && index
                .iter()
                .zip(self.shape())
                .all(|(at, extent)| at < extent);
        let steps = index.iter().zip(self.outline.strides());
        (inside && !self.is_out_of_bounds()).then(|| steps.map(|(at, stride)| at * stride).sum())
    }
}

impl PartialEq for Array {
    fn eq(&self, other: &Self) -> bool {
        let kind = |a: &Self| (a.class(), a.is_complex(), a.is_out_of_bounds());
        let (ours, theirs) = (self.borrowed(), other.borrowed());
        let mut pairs = theirs.positions(self.layout()).enumerate();
        kind(self) == kind(other)
            && self.shape() == other.shape()
            && pairs.all(|(here, there)| ours.value(here) == theirs.value(there))
    }
}
