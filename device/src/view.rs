//! Numeric arrays, for `gdisp!`, `gfprintf!` and `gsave!`.

use core::marker::PhantomData;

use gprint_wire::Complex;
use gprint_wire::types::{Type, ViewOrder};

use crate::Format;
use crate::format::check::Checked;
use crate::format::{Encoder, Output};

mod sealed {
    pub trait Sealed {}
}

/// What an array can be made of: an integer, a float, `bool`, or a [`Complex`] of floats.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number, a bool or a `gprint_device::Complex`"
)]
pub trait Element: Format + Copy + sealed::Sealed {}

impl<T: Format> Format for Complex<T> {
    const TYPE: &'static Type = &Type::Complex(T::TYPE);

    #[inline(always)]
    fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
        (&self.re, &self.im).encode(out);
    }
}

/// A shape laid over global, shared or local memory.
///
/// A shape that reaches past its data never stops the kernel: the host prints a message in place of
/// the elements.
///
/// ```
/// use gprint_device::{View, gdisp};
///
/// let data = [0.5f32; 64];
/// gdisp!(View::row_major(&data, [8, 8]).tile([2, 2], [4, 4]));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct View<'a, T, const RANK: usize> {
    first: *const T,
    shape: [usize; RANK],
    strides: [isize; RANK],
    /// If set, every index within the shape is readable.
    in_bounds: bool,
    data: PhantomData<&'a T>,
}

impl<'a, T: Element, const RANK: usize> View<'a, T, RANK> {
    /// The start of `data` with the last index running fastest, as in C and Rust.
    #[inline(always)]
    pub fn row_major(data: &'a [T], shape: [usize; RANK]) -> Self {
        Self::dense(data, shape, (0..RANK).rev())
    }

    /// The start of `data` with the first index running fastest, as in MATLAB and Fortran.
    #[inline(always)]
    pub fn col_major(data: &'a [T], shape: [usize; RANK]) -> Self {
        Self::dense(data, shape, 0..RANK)
    }

    /// The element at an index is at `first` plus the sum of index × stride, in elements.
    ///
    /// # Safety
    /// Every element within `shape` is initialised, and readable for as long as the view is used.
    #[inline(always)]
    pub unsafe fn from_raw(first: *const T, shape: [usize; RANK], strides: [isize; RANK]) -> Self {
        const { assert!(RANK <= 32, "gprint: a view has at most 32 dimensions") };
        Self {
            first,
            shape,
            strides,
            in_bounds: true,
            data: PhantomData,
        }
    }

    /// The part of this view that has `shape` and starts at index `origin`.
    #[inline(always)]
    #[must_use]
    pub fn tile(mut self, origin: [usize; RANK], shape: [usize; RANK]) -> Self {
        for axis in 0..RANK {
            self.in_bounds &= origin[axis]
                .checked_add(shape[axis])
                .is_some_and(|end| end <= self.shape[axis]);
            self.first = self
                .first
                .wrapping_offset((origin[axis] as isize).wrapping_mul(self.strides[axis]));
        }
        Self { shape, ..self }
    }

    #[inline(always)]
    fn dense(
        data: &'a [T],
        shape: [usize; RANK],
        fastest_first: impl Iterator<Item = usize>,
    ) -> Self {
        let mut strides = [0; RANK];
        let mut len = 1usize;
        for axis in fastest_first {
            strides[axis] = len as isize;
            len = len.saturating_mul(shape[axis]);
        }
        Self {
            in_bounds: len <= data.len(),
            // SAFETY: the view is only read if `data` is long enough for it.
            ..unsafe { Self::from_raw(data.as_ptr(), shape, strides) }
        }
    }
}

impl<T: Element, const RANK: usize> Format for View<'_, T, RANK> {
    const TYPE: &'static Type = &Type::View(RANK as u8, T::TYPE);

    #[inline(always)]
    fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
        self.shape.encode(out);
        if !self.in_bounds {
            return (ViewOrder::OutOfBounds as u8).encode(out);
        }
        // Read in the order of the memory, which is several times faster for one thread.
        let (mut shape, mut strides) = (self.shape, self.strides);
        let step = |axis: usize| strides.get(axis).map(|stride| stride.unsigned_abs());
        let by_rows = step(RANK.wrapping_sub(1)) < step(0);
        if by_rows {
            shape.reverse();
            strides.reverse();
        }
        (if by_rows {
            ViewOrder::RowMajor
        } else {
            ViewOrder::ColumnMajor
        } as u8)
            .encode(out);
        if shape.contains(&0) {
            return;
        }
        let (mut index, mut element) = ([0; RANK], self.first);
        'elements: loop {
            // SAFETY: `index` is within the shape, and the view is in bounds.
            unsafe { element.read() }.encode(out);
            for axis in 0..RANK {
                index[axis] += 1;
                element = element.wrapping_offset(strides[axis]);
                if index[axis] < shape[axis] {
                    continue 'elements;
                }
                index[axis] = 0;
                element = element.wrapping_offset(
                    strides[axis]
                        .wrapping_mul(shape[axis] as isize)
                        .wrapping_neg(),
                );
            }
            return;
        }
    }
}

#[diagnostic::on_unimplemented(
    message = "a `{Self}` is not a numeric array",
    note = "pass a number, an array or slice of numbers, or a `gprint_device::View`; `gdbg!` shows other types"
)]
pub trait Array: Format {}

#[diagnostic::on_unimplemented(
    message = "`gdisp!` can't show a `{Self}`",
    note = "pass a number, a string, an array or slice of numbers, or a `gprint_device::View`; `gdbg!` shows other types"
)]
pub trait DispArgument: Format {}

#[diagnostic::on_unimplemented(
    message = "`gfprintf!` can't print a `{Self}`",
    note = "it takes numbers, strings, pointers, numeric arrays and views; `gprintln!` prints other types"
)]
pub trait FprintfArgument: Format {}

/// An element, or nested arrays of them: every row has the same shape.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` can't be an element or a row of a numeric array"
)]
pub trait Row: Format {}

/// The same for `gfprintf!`, whose arrays may also hold characters and pointers.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` can't be an element or a row of an array that `gfprintf!` prints"
)]
pub trait FprintfRow: Format {}

macro_rules! elements {
    ($($element:ty),*) => {$(
        impl sealed::Sealed for $element {}
        impl Element for $element {}
        impl Array for $element {}
        #[diagnostic::do_not_recommend]
        impl DispArgument for $element {}
        impl FprintfArgument for $element {}
        impl Row for $element {}
        impl FprintfRow for $element {}
    )*};
}

elements!(
    u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize
);
elements!(f32, f64, bool, Complex<f32>, Complex<f64>);
#[cfg(feature = "half")]
elements!(
    half::f16,
    half::bf16,
    Complex<half::f16>,
    Complex<half::bf16>
);

impl<T: Row, const N: usize> Row for [T; N] {}
impl<T: FprintfRow, const N: usize> FprintfRow for [T; N] {}

macro_rules! containers {
    ($($marker:ident of $row:ident),*) => {$(
        impl<T: $row, const N: usize> $marker for [T; N] {}
        impl<T: $row> $marker for [T] {}
        impl<T: Element, const RANK: usize> $marker for View<'_, T, RANK> {}
        impl<T: $marker + ?Sized> $marker for &T {}
        impl<T: $marker + ?Sized> $marker for &mut T {}
    )*};
}

containers!(Array of Row, DispArgument of Row, FprintfArgument of FprintfRow);

impl DispArgument for str {}
impl FprintfArgument for str {}
impl FprintfArgument for char {}
impl FprintfRow for char {}
impl<T> FprintfArgument for *const T {}
impl<T> FprintfRow for *const T {}
impl<T> FprintfArgument for *mut T {}
impl<T> FprintfRow for *mut T {}

/// Checks `gsave!`'s array.
#[inline(always)]
pub fn array<T: Array + ?Sized>(value: &T) -> Checked<'_, T> {
    Checked(value)
}

/// Checks `gdisp!`'s argument.
#[inline(always)]
pub fn disp_argument<T: DispArgument + ?Sized>(value: &T) -> Checked<'_, T> {
    Checked(value)
}

/// Checks each of `gfprintf!`'s arguments.
#[inline(always)]
pub fn fprintf_argument<T: FprintfArgument + ?Sized>(value: &T) -> Checked<'_, T> {
    Checked(value)
}
