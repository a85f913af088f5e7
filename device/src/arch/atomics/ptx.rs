//! On a GPU. PTX has no sequentially consistent access: that is `fence.sc` and then the access.

use core::arch::asm;
use core::sync::atomic::Ordering;

use super::{Scope, Update, Word};

/// `asm!` of `$before`, the scope's qualifier and `$after`.
macro_rules! scoped {
    ($scope:expr, [$($before:literal),*], [$($after:literal),*] $($operands:tt)*) => {
        match $scope {
            Scope::Block => asm!(concat!($($before,)* ".cta", $($after),*) $($operands)*, options(nostack)),
            Scope::Device => asm!(concat!($($before,)* ".gpu", $($after),*) $($operands)*, options(nostack)),
            Scope::System => asm!(concat!($($before,)* ".sys", $($after),*) $($operands)*, options(nostack)),
        }
    };
}

/// An `atom` instruction with the order's qualifier.
macro_rules! atom {
    ($order:expr, $scope:expr, $($rest:tt)*) => {
        match $order {
            Ordering::Relaxed => scoped!($scope, ["atom.relaxed"], $($rest)*),
            Ordering::Acquire => scoped!($scope, ["atom.acquire"], $($rest)*),
            Ordering::Release => scoped!($scope, ["atom.release"], $($rest)*),
            _ => scoped!($scope, ["atom.acq_rel"], $($rest)*),
        }
    };
}

#[inline(always)]
pub fn fence(order: Ordering, scope: Scope) {
    // SAFETY: touches no memory.
    unsafe {
        match order {
            Ordering::Relaxed => {}
            Ordering::SeqCst => scoped!(scope, ["fence.sc"], [";"]),
            _ => scoped!(scope, ["fence.acq_rel"], [";"]),
        }
    }
}

#[inline(always)]
fn fence_if_sequential(order: Ordering, scope: Scope) {
    if order == Ordering::SeqCst {
        fence(order, scope);
    }
}

macro_rules! words {
    ($($word:ty, $bits:literal, $register:ident;)*) => {$(
        impl Word for $word {
            #[inline(always)]
            unsafe fn load(word: *mut Self, order: Ordering, scope: Scope) -> Self {
                let value;
                fence_if_sequential(order, scope);
                // SAFETY: the caller's promise.
                unsafe {
                    match order {
                        Ordering::Relaxed => scoped!(scope, ["ld.relaxed"], [".b", $bits, " {}, [{}];"], out($register) value, in(reg64) word),
                        Ordering::Acquire | Ordering::SeqCst => scoped!(scope, ["ld.acquire"], [".b", $bits, " {}, [{}];"], out($register) value, in(reg64) word),
                        _ => panic!("there is no such thing as a release load"),
                    }
                }
                value
            }

            #[inline(always)]
            unsafe fn store(word: *mut Self, value: Self, order: Ordering, scope: Scope) {
                fence_if_sequential(order, scope);
                // SAFETY: the caller's promise.
                unsafe {
                    match order {
                        Ordering::Relaxed | Ordering::SeqCst => scoped!(scope, ["st.relaxed"], [".b", $bits, " [{}], {};"], in(reg64) word, in($register) value),
                        Ordering::Release => scoped!(scope, ["st.release"], [".b", $bits, " [{}], {};"], in(reg64) word, in($register) value),
                        _ => panic!("there is no such thing as an acquire store"),
                    }
                }
            }

            #[inline(always)]
            unsafe fn update(word: *mut Self, update: Update<Self>, operand: Self, order: Ordering, scope: Scope) -> Self {
                let old;
                macro_rules! with_operand {
                    ($operation:literal) => {
                        atom!(order, scope, [$operation, $bits, " {}, [{}], {};"], out($register) old, in(reg64) word, in($register) operand)
                    };
                }
                fence_if_sequential(order, scope);
                // SAFETY: the caller's promise.
                unsafe {
                    match update {
                        Update::And => with_operand!(".and.b"),
                        Update::Or => with_operand!(".or.b"),
                        Update::Xor => with_operand!(".xor.b"),
                        Update::Exchange => with_operand!(".exch.b"),
                        Update::Add => with_operand!(".add.u"),
                        Update::AddFloat => with_operand!(".add.f"),
                        Update::Min => with_operand!(".min.u"),
                        Update::MinSigned => with_operand!(".min.s"),
                        Update::Max => with_operand!(".max.u"),
                        Update::MaxSigned => with_operand!(".max.s"),
                        Update::ExchangeIf(expected) => atom!(
                            order, scope, [".cas.b", $bits, " {}, [{}], {}, {};"],
                            out($register) old, in(reg64) word, in($register) expected, in($register) operand
                        ),
                    }
                }
                old
            }
        }
    )*};
}

words! {
    u32, "32", reg32;
    u64, "64", reg64;
}
