//! What `gindex!(container, index)` expands to.
//!
//! The expansion must be a place, and only its surroundings say whether it is read or assigned to.
//! So it stays an index expression, and can't put the container in a variable to ask for its length.
//! A container that has a call in it is measured in one of two ways:
//!
//! - A value, such as `rows.next().unwrap()`, is wrapped in a [`Measured`].
//! - A place, such as `grid[next()]`, can't be wrapped. [`Indexed`] tells whether it is a slice,
//!   which takes a [`CheckedIndex`]. Any other type is evaluated again.
//!
//! The choices between types are made by method lookup, in which a type's own method wins over the
//! trait's method of the same name.

use core::marker::PhantomData;
use core::ops::{Deref, DerefMut, Index, IndexMut};
use core::slice::{self, SliceIndex};
use core::{mem, ptr};

/// A `usize`, or a range of them.
pub trait Subscript: SliceIndex<[()]> + Clone {}

impl<I: SliceIndex<[()]> + Clone> Subscript for I {}

#[inline(always)]
pub fn is_within(index: &impl Subscript, len: usize) -> bool {
    // SAFETY: any number of `()` lie at any aligned address but null.
    let units = unsafe { slice::from_raw_parts(ptr::dangling::<()>(), len) };
    units.get(index.clone()).is_some()
}

/// What ends the launch, given the length and an index past it. It is no function pointer, and returns `()`:
/// cuda-oxide lacks the first, and would skip a call that never returns.
pub trait Report<I>: FnOnce(usize, I) {}

impl<I, F: FnOnce(usize, I)> Report<I> for F {}

/// An index, and its report.
pub struct CheckedIndex<I, F: Report<I> = fn(usize, I)>(pub I, pub F);

impl<I: Subscript, F: Report<I>> CheckedIndex<I, F> {
    #[inline(always)]
    fn within(self, len: usize) -> I {
        if !is_within(&self.0, len) {
            self.1(len, self.0);
            crate::arch::trap()
        }
        self.0
    }
}

macro_rules! take_checked_index {
    ($slice:ty) => {
        impl<T, I: Subscript + SliceIndex<[T]>, F: Report<I>> Index<CheckedIndex<I, F>> for $slice {
            type Output = <I as SliceIndex<[T]>>::Output;

            #[inline(always)]
            fn index(&self, index: CheckedIndex<I, F>) -> &Self::Output {
                &self[index.within(self.len())]
            }
        }

        impl<T, I: Subscript + SliceIndex<[T]>, F: Report<I>> IndexMut<CheckedIndex<I, F>>
            for $slice
        {
            #[inline(always)]
            fn index_mut(&mut self, index: CheckedIndex<I, F>) -> &mut Self::Output {
                let index = index.within(self.len());
                &mut self[index]
            }
        }
    };
}

take_checked_index!([T]);
#[cfg(any(not(target_os = "cuda"), feature = "cuda_std"))]
const _: () = {
    extern crate alloc;
    take_checked_index!(alloc::vec::Vec<T>);
};

/// Stands for the type `T` that takes the index, after any references and `Deref`s.
pub struct Indexed<T: ?Sized>(PhantomData<T>);

pub trait Container {
    #[inline(always)]
    fn gprint_indexed(&self) -> Indexed<Self> {
        Indexed::TYPE
    }
}

impl<T: Index<usize> + ?Sized> Container for T {}

/// As [`Container`], for the one that takes only ranges.
pub trait Text {
    #[inline(always)]
    fn gprint_indexed(&self) -> Indexed<Self> {
        Indexed::TYPE
    }
}

impl Text for str {}

impl<T: ?Sized> Indexed<T> {
    pub const TYPE: Self = Self(PhantomData);

    /// Gives the closure its parameter's type.
    #[inline(always)]
    pub fn len_by<L: Fn(&T) -> usize + Copy>(self, len: L) -> Len<L> {
        const { assert!(size_of::<L>() == 0) };
        let _ = len;
        Len(PhantomData)
    }
}

impl<T: Index<CheckedIndex<usize>> + ?Sized> Indexed<T> {
    #[inline(always)]
    pub fn gprint_kind(self) -> Slice {
        Slice
    }
}

pub trait AnyIndexed: Sized {
    #[inline(always)]
    fn gprint_kind(self) -> NoSlice {
        NoSlice
    }
}

impl<T: ?Sized> AnyIndexed for Indexed<T> {}

/// The kind of container that finds its own length while it is indexed.
pub struct Slice;

impl Slice {
    #[inline(always)]
    pub fn needs_len(&self) -> bool {
        false
    }

    /// As this never returns, the borrow checker ignores the second evaluation that follows it.
    #[inline(always)]
    pub fn before_len(&self) -> ! {
        crate::arch::trap()
    }

    #[inline(always)]
    pub fn index<I, F: Report<I>>(self, index: CheckedIndex<I, F>, _: usize) -> CheckedIndex<I, F> {
        index
    }
}

/// The kind of container that is evaluated a second time for its length.
pub struct NoSlice;

impl NoSlice {
    #[inline(always)]
    pub fn needs_len(&self) -> bool {
        true
    }

    #[inline(always)]
    pub fn before_len(&self) {}

    #[inline(always)]
    pub fn index<I: Subscript, F: Report<I>>(self, index: CheckedIndex<I, F>, len: usize) -> I {
        index.within(len)
    }
}

/// Proof that `L`, a function that gives a container's length, exists, is `Copy` and has no size.
pub struct Len<L>(PhantomData<L>);

/// A container that takes a [`CheckedIndex`]. It is only made from a [`Len<L>`].
#[repr(transparent)]
pub struct Measured<L, T: ?Sized>(Len<L>, T);

impl<L, T: ?Sized> Measured<L, T> {
    #[inline(always)]
    fn from_ref(container: &T) -> &Self {
        // SAFETY: `Self` is a transparent wrapper of `T`.
        unsafe { &*(ptr::from_ref(container) as *const Self) }
    }

    #[inline(always)]
    fn from_mut(container: &mut T) -> &mut Self {
        // SAFETY: `Self` is a transparent wrapper of `T`.
        unsafe { &mut *(ptr::from_mut(container) as *mut Self) }
    }
}

impl<L, T: Deref + ?Sized> Deref for Measured<L, T> {
    type Target = Measured<L, T::Target>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        Measured::from_ref(&*self.1)
    }
}

impl<L, T: DerefMut + ?Sized> DerefMut for Measured<L, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        Measured::from_mut(&mut *self.1)
    }
}

impl<L: Fn(&T) -> usize, T: ?Sized> Measured<L, T> {
    #[inline(always)]
    fn gprint_len(&self) -> usize {
        // SAFETY: by `Len<L>`, this is a copy of a value that exists and has no bytes.
        let len: L = unsafe { mem::zeroed() };
        len(&self.1)
    }
}

impl<L: Fn(&T) -> usize, T: Index<I> + ?Sized, I: Subscript, F: Report<I>> Index<CheckedIndex<I, F>>
    for Measured<L, T>
{
    type Output = T::Output;

    #[inline(always)]
    fn index(&self, index: CheckedIndex<I, F>) -> &T::Output {
        &self.1[index.within(self.gprint_len())]
    }
}

impl<L: Fn(&T) -> usize, T: IndexMut<I> + ?Sized, I: Subscript, F: Report<I>>
    IndexMut<CheckedIndex<I, F>> for Measured<L, T>
{
    #[inline(always)]
    fn index_mut(&mut self, index: CheckedIndex<I, F>) -> &mut T::Output {
        let index = index.within(self.gprint_len());
        &mut self.1[index]
    }
}

/// An operand of `gindex!`, on which a method is chosen by the operand's type.
pub struct Operand<T>(pub T);

impl Operand<usize> {
    /// An index whose type is still open, as that of `i.into()` is, becomes a `usize` here.
    #[inline(always)]
    pub fn gprint_index(self) -> usize {
        self.0
    }
}

impl<'a, T: ?Sized> Operand<&&'a T> {
    /// An element behind two references may be borrowed for as long as the inner one lasts.
    #[inline(always)]
    pub fn gprint_innermost(self) -> Operand<&'a T> {
        Operand(*self.0)
    }
}

impl<'a, T: ?Sized> Operand<&'a T> {
    /// A reference stays a reference, so that an element's borrow can outlive the statement.
    #[inline(always)]
    pub fn gprint_measured<L>(self, _: Len<L>) -> &'a Measured<L, T> {
        Measured::from_ref(self.0)
    }
}

impl<'a, T: ?Sized> Operand<&'a mut T> {
    #[inline(always)]
    pub fn gprint_measured<L>(self, _: Len<L>) -> &'a mut Measured<L, T> {
        Measured::from_mut(self.0)
    }
}

pub trait AnyOperand<T> {
    fn gprint_index(self) -> T;
    fn gprint_innermost(self) -> Self;
    fn gprint_measured<L>(self, len: Len<L>) -> Measured<L, T>;
}

impl<T> AnyOperand<T> for Operand<T> {
    #[inline(always)]
    fn gprint_index(self) -> T {
        self.0
    }

    #[inline(always)]
    fn gprint_innermost(self) -> Self {
        self
    }

    #[inline(always)]
    fn gprint_measured<L>(self, len: Len<L>) -> Measured<L, T> {
        Measured(len, self.0)
    }
}
