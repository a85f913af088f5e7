//! Types that print a name and no value.

use core::any::{self, Any, type_name};
use core::marker::{self, PhantomData};
use core::{convert, ffi, hash, mem};

use gprint_wire::types::Type;

use crate::format::{Encoder, Output, Styled};
use crate::{Format, ViaDebug};

/// Prints the name of `T`, without the path of `T` itself.
struct NameOf<T: ?Sized>(PhantomData<T>);

/// Makes `PhantomData<a::B>` of `core::marker::PhantomData<a::B>`.
const fn without_path(name: &str) -> &str {
    let (bytes, mut start, mut at) = (name.as_bytes(), 0, 0);
    while at < bytes.len() && bytes[at] != b'<' {
        at += 1;
        if bytes[at - 1] == b':' {
            start = at;
        }
    }
    name.split_at(start).1
}

/// The name is in the descriptor, so a record has no bytes for it.
#[cfg(target_os = "cuda")]
impl<T: ?Sized> Format for NameOf<T> {
    const TYPE: &'static Type = &super::unit(without_path(type_name::<T>()));

    #[inline(always)]
    fn encode<W: Output>(&self, _: &mut Encoder<'_, W>) {}
}

/// Stable Rust has no type's name as a constant, so each record has it. The host makes the same value.
#[cfg(not(target_os = "cuda"))]
impl<T: ?Sized> Format for NameOf<T> {
    const TYPE: &'static Type = <styled!(Name, &str)>::TYPE;

    fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
        without_path(type_name::<T>()).encode(out);
    }
}

#[derive(Format)]
struct PhantomPinned;

#[derive(Format)]
struct BuildHasherDefault;

#[derive(Format)]
#[allow(non_camel_case_types)]
struct c_void;

mod erased {
    #[derive(crate::Format)]
    pub(super) struct Any {
        #[gprint(skip)]
        pub(super) _value: (),
    }
}

mirrors! {
    [T: ?Sized] PhantomData<T> => NameOf<Self>, |_| NameOf(PhantomData);
    [T] mem::MaybeUninit<T> => styled!(PaddedName, NameOf<Self>), |_| Styled(NameOf(PhantomData));
    [] marker::PhantomPinned => PhantomPinned, |_| PhantomPinned;
    [H] hash::BuildHasherDefault<H> => BuildHasherDefault, |_| BuildHasherDefault;
    [] ffi::c_void => c_void, |_| c_void;
    [] dyn Any => erased::Any, |_| erased::Any { _value: () };
    [] dyn Any + Send => erased::Any, |_| erased::Any { _value: () };
    [] dyn Any + Send + Sync => erased::Any, |_| erased::Any { _value: () };
    // Nothing but its `Debug` gives away all of its bits.
    [] any::TypeId => ViaDebug<'_, Self>, |id| ViaDebug(id);
}

impl Format for convert::Infallible {
    const TYPE: &'static Type = &Type::Enum(&[]);

    #[inline(always)]
    fn encode<W: Output>(&self, _: &mut Encoder<'_, W>) {
        match *self {}
    }
}

impl crate::spec::sealed::Sealed for convert::Infallible {}
#[diagnostic::do_not_recommend]
impl crate::spec::Display for convert::Infallible {}
