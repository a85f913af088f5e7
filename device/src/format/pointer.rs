//! Addresses: raw and function pointers, and references under `{:p}`.

use core::mem;
use core::ops::Deref;
use core::pin::Pin;
use core::ptr::{self, NonNull};

use gprint_wire::format::Foreign;
use gprint_wire::types::{Form, Scalar, Type, Variant};

use super::{Encoder, Format, Output};

const THIN: &Type = &Type::Scalar(Scalar::Pointer);

const TO_TRAIT_OBJECT: &Type = &Type::Styled(
    Foreign::DynPointer as u8,
    &Type::Struct(Variant {
        name: "Pointer",
        form: Form::Named,
        fields: &[
            ("addr", THIN),
            (
                "metadata",
                &Type::Struct(Variant {
                    name: "DynMetadata",
                    form: Form::Tuple,
                    fields: &[("", THIN)],
                }),
            ),
        ],
    }),
);

impl<T: ?Sized> Format for *const T {
    // Stable Rust tells a length from a vtable in one way only: a vtable's address is never null,
    // which leaves `Option` room for `None`.
    const TYPE: &'static Type = if size_of::<Self>() == size_of::<usize>() {
        THIN
    } else if size_of::<Option<Self>>() == size_of::<Self>() {
        TO_TRAIT_OBJECT
    } else {
        &Type::Scalar(Scalar::SlicePointer)
    };

    #[inline(always)]
    fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
        self.addr().encode(out);
        if const { size_of::<Self>() == size_of::<[usize; 2]>() } {
            // SAFETY: the pointer is two words, its address and its length or vtable.
            let [first, second]: [usize; 2] = unsafe { mem::transmute_copy(self) };
            // This leaves the word that is not the address, in whichever order they lie.
            (first ^ second ^ self.addr()).encode(out);
        }
    }
}

#[diagnostic::on_unimplemented(
    message = "`{{:p}}` needs a pointer or a reference, not a `{Self}`",
    note = "for a function pointer that gprint doesn't know, log `function as *const ()`"
)]
pub trait Pointer {
    type Target: ?Sized;

    fn address(&self) -> *const Self::Target;
}

macro_rules! pointers {
    ($([$($bounds:tt)*] $pointer:ty => $target:ty, |$this:ident| $address:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($bounds)*> Pointer for $pointer {
            type Target = $target;

            #[inline(always)]
            fn address(&self) -> *const $target {
                let $this = self;
                $address
            }
        }
    )*};
}

pointers! {
    [T: ?Sized] *const T => T, |this| *this;
    [T: ?Sized] &T => T, |this| *this;
    [T: ?Sized] &mut T => T, |this| &raw const **this;
    [P: Deref] Pin<P> => P::Target, |this| ptr::from_ref(&**this);
}

/// For pointers whose `Debug` is their address too.
macro_rules! addresses {
    ($([$($bounds:tt)*] $pointer:ty => $target:ty, |$this:ident| $address:expr;)*) => {$(
        pointers!([$($bounds)*] $pointer => $target, |$this| $address;);

        #[diagnostic::do_not_recommend]
        impl<$($bounds)*> Format for $pointer {
            const TYPE: &'static Type = <*const $target>::TYPE;

            #[inline(always)]
            fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
                self.address().encode(out);
            }
        }
    )*};
}

addresses! {
    [T: ?Sized] *mut T => T, |this| *this;
    [T: ?Sized] NonNull<T> => T, |this| this.as_ptr();
}

macro_rules! functions {
    ([$($bounds:tt)*] $($parameter:ty,)*) => {
        addresses! {
            [R, $($bounds)*] fn($($parameter),*) -> R => (), |this| *this as *const ();
            [R, $($bounds)*] unsafe fn($($parameter),*) -> R => (), |this| *this as *const ();
            [R, $($bounds)*] extern "C" fn($($parameter),*) -> R => (), |this| *this as *const ();
            [R, $($bounds)*] unsafe extern "C" fn($($parameter),*) -> R => (), |this| *this as *const ();
        }
    };
}

macro_rules! functions_of_values {
    ($a:ident $b:ident $c:ident) => {};
    ($first:ident $($rest:ident)*) => {
        functions!([$first, $($rest),*] $first, $($rest,)*);
        functions_of_values!($($rest)*);
    };
}

functions_of_values!(A B C D E F G H I J K L);

/// To the compiler, `fn(&T)` is no `fn(A)`, as it takes any lifetime. So each way to pass up to three
/// parameters has an implementation of its own.
macro_rules! functions_of_references {
    ([$($bounds:tt)*] [$($chosen:tt)*] $($next:ident $($rest:ident)*)?) => {
        functions!([$($bounds)*] $($chosen)*);
        functions_of_references!(@more [$($bounds)*] [$($chosen)*] $($next $($rest)*)?);
    };
    (@more $bounds:tt $chosen:tt) => {};
    (@more [$($bounds:tt)*] [$($chosen:tt)*] $next:ident $($rest:ident)*) => {
        functions_of_references!([$($bounds)* $next,] [$($chosen)* $next,] $($rest)*);
        functions_of_references!([$($bounds)* $next: ?Sized,] [$($chosen)* &$next,] $($rest)*);
        functions_of_references!([$($bounds)* $next: ?Sized,] [$($chosen)* &mut $next,] $($rest)*);
    };
}

#[allow(coherence_leak_check, reason = "they differ only in their lifetimes")]
const _: () = {
    functions_of_references!([] [] A B C);
};
