//! Which operations each type has.

/// Calls `$define!(scope Scope, ...)` for each scope.
macro_rules! for_each_scope {
    ($define:ident $($rest:tt)*) => {
        $define!(block Block $($rest)*);
        $define!(device Device $($rest)*);
        $define!(system System $($rest)*);
    };
}

/// Calls `$define!` in each scope, for each operation on each type: with the operation's name, the
/// type, its bits' type, the `Update`, and what makes the operand of the caller's value.
macro_rules! for_each_update {
    ($define:ident) => {
        for_each_update!($define u32 u32, Add wrapping_neg, min Min, max Max);
        for_each_update!($define u64 u64, Add wrapping_neg, min Min, max Max);
        for_each_update!($define i32 u32, Add wrapping_neg, min MinSigned, max MaxSigned);
        for_each_update!($define i64 u64, Add wrapping_neg, min MinSigned, max MaxSigned);
        for_each_update!($define f32 u32, AddFloat neg);
        for_each_update!($define f64 u64, AddFloat neg);
    };
    ($define:ident $type:ident $bits:ident, $add:ident $negate:ident $(, $name:ident $update:ident)*) => {
        for_each_scope!($define and $type $bits And);
        for_each_scope!($define or $type $bits Or);
        for_each_scope!($define xor $type $bits Xor);
        for_each_scope!($define exch $type $bits Exchange);
        for_each_scope!($define add $type $bits $add);
        for_each_scope!($define sub $type $bits $add $negate);
        $(for_each_scope!($define $name $type $bits $update);)*
    };
}

/// Calls `$define!` in each scope, with each type and its bits' type.
macro_rules! for_each_type {
    ($define:ident) => {
        for_each_scope!($define u32 u32);
        for_each_scope!($define u64 u64);
        for_each_scope!($define i32 u32);
        for_each_scope!($define i64 u64);
        for_each_scope!($define f32 u32);
        for_each_scope!($define f64 u64);
    };
}
