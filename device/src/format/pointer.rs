//! Addresses: raw pointers, and references under `{:p}`.

use core::ptr::NonNull;

use gprint_wire::types::{Scalar, Type};

use super::{Encoder, Format, Words};

/// What a pointer that can be logged points to.
pub trait Pointee {
    const POINTER: Scalar;

    fn len(pointer: *const Self) -> Option<usize>;
}

impl<T> Pointee for T {
    const POINTER: Scalar = Scalar::Pointer;

    #[inline(always)]
    fn len(_: *const T) -> Option<usize> {
        None
    }
}

impl<T> Pointee for [T] {
    const POINTER: Scalar = Scalar::SlicePointer;

    #[inline(always)]
    fn len(pointer: *const [T]) -> Option<usize> {
        Some(pointer.len())
    }
}

impl Pointee for str {
    const POINTER: Scalar = Scalar::SlicePointer;

    #[inline(always)]
    fn len(pointer: *const str) -> Option<usize> {
        Some((pointer as *const [u8]).len())
    }
}

#[diagnostic::on_unimplemented(message = "`{{:p}}` needs a pointer or a reference, not a `{Self}`")]
pub trait Pointer {
    type Target: Pointee + ?Sized;

    fn address(&self) -> *const Self::Target;
}

macro_rules! pointers {
    ($($pointer:ty => |$this:ident| $address:expr;)*) => {$(
        impl<T: Pointee + ?Sized> Pointer for $pointer {
            type Target = T;

            #[inline(always)]
            fn address(&self) -> *const T {
                let $this = self;
                $address
            }
        }
    )*};
}

pointers! {
    *const T => |this| *this;
    *mut T => |this| *this;
    &T => |this| *this;
    &mut T => |this| &raw const **this;
    NonNull<T> => |this| this.as_ptr();
}

macro_rules! raw_pointers {
    ($($pointer:ty),*) => {$(
        impl<T: Pointee + ?Sized> Format for $pointer {
            const TYPE: &'static Type = &Type::Scalar(T::POINTER);

            #[inline(always)]
            fn encode<W: Words>(&self, out: &mut Encoder<'_, W>) {
                self.address().addr().encode(out);
                if let Some(len) = T::len(self.address()) {
                    len.encode(out);
                }
            }
        }
    )*};
}

raw_pointers!(*const T, *mut T, NonNull<T>);
