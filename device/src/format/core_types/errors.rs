//! Errors, with their messages. Where an error's kind is private, it is found by comparing the error
//! with one of each kind.

use core::{alloc, array, cell, char, ffi, fmt, net, num, slice, str, time};

use gprint_wire::types::Type;

use crate::Format;
use crate::format::{Encoder, Output, Styled};

/// Mirrors an error that has one message, which takes options as a string does.
macro_rules! with_one_message {
    ($($module:ident::$name:ident $(($unit:tt))? = $message:literal;)*) => {$(
        #[derive(Format)]
        #[gprint(format = $message)]
        struct $name $(($unit))?;

        mirrors!([] $module::$name => styled!(PaddedDisplay, $name), |_| Styled($name $(($unit))?), + Display;);
    )*};
}

with_one_message! {
    array::TryFromSliceError(()) = "could not convert slice to array";
    cell::BorrowError = "RefCell already mutably borrowed";
    cell::BorrowMutError = "RefCell already borrowed";
    char::CharTryFromError(()) = "converted integer out of range for `char`";
    char::TryFromCharError(()) = "unicode code point out of range";
    fmt::Error = "an error occurred when formatting an argument";
    str::ParseBoolError = "provided string was not `true` or `false`";
}

/// Mirrors an error whose message depends on its field `kind`. The last kind is for all others.
macro_rules! with_kinds {
    ($($module:ident::$name:ident, |$error:ident| {
        $(if $test:expr => $kind:ident: $message:literal,)* _ => $last:ident: $last_message:literal
    })*) => {$(
        const _: () = {
            #[derive(Format)]
            enum Kind {
                $(#[gprint(format = $message)] $kind,)*
                #[gprint(format = $last_message)]
                $last,
            }

            #[derive(Format)]
            #[gprint(format = "{kind}")]
            struct $name {
                kind: Kind,
            }

            mirrors!([] $module::$name => styled!(PaddedDisplay, $name), |$error| Styled($name {
                kind: $(if $test { Kind::$kind } else)* { Kind::$last },
            }), + Display;);
        };
    )*};
}

#[inline(always)]
fn is<T, E: PartialEq>(error: &E, result: Result<T, E>) -> bool {
    result.is_err_and(|other| other == *error)
}

with_kinds! {
    num::ParseFloatError, |error| {
        if is(error, "".parse::<f32>()) => Empty: "cannot parse float from empty string",
        _ => Invalid: "invalid float literal"
    }
    char::ParseCharError, |error| {
        if is(error, "".parse::<char>()) => EmptyString: "cannot parse char from empty string",
        _ => TooManyChars: "too many characters in string"
    }
    time::TryFromFloatSecsError, |error| {
        if is(error, time::Duration::try_from_secs_f32(-1.0)) => Negative: "cannot convert float seconds to Duration: value is negative",
        _ => OverflowOrNan: "cannot convert float seconds to Duration: value is either too big or NaN"
    }
}

#[derive(Format)]
enum IntErrorKind {
    #[gprint(format = "cannot parse integer from empty string")]
    Empty,
    #[gprint(format = "invalid digit found in string")]
    InvalidDigit,
    #[gprint(format = "number too large to fit in target type")]
    PosOverflow,
    #[gprint(format = "number too small to fit in target type")]
    NegOverflow,
    #[gprint(format = "number would be zero for non-zero type")]
    Zero,
    /// A kind that a later Rust has added.
    Unknown,
}

#[inline(always)]
fn int_error_kind(kind: &num::IntErrorKind) -> IntErrorKind {
    match kind {
        num::IntErrorKind::Empty => IntErrorKind::Empty,
        num::IntErrorKind::InvalidDigit => IntErrorKind::InvalidDigit,
        num::IntErrorKind::PosOverflow => IntErrorKind::PosOverflow,
        num::IntErrorKind::NegOverflow => IntErrorKind::NegOverflow,
        num::IntErrorKind::Zero => IntErrorKind::Zero,
        _ => IntErrorKind::Unknown,
    }
}

#[derive(Format)]
#[gprint(format = "{kind}")]
struct ParseIntError {
    kind: IntErrorKind,
}

#[derive(Format)]
#[gprint(format = "out of range integral type conversion attempted")]
struct TryFromIntError<Kind>(Kind);

/// It holds `()` up to Rust 1.96, and a kind in later versions.
impl Format for num::TryFromIntError {
    const TYPE: &'static Type = match size_of::<Self>() {
        0 => <styled!(PaddedDisplay, TryFromIntError<()>)>::TYPE,
        _ => <styled!(PaddedDisplay, TryFromIntError<IntErrorKind>)>::TYPE,
    };

    #[inline(always)]
    fn encode<W: Output>(&self, out: &mut Encoder<'_, W>) {
        let kind = match () {
            _ if size_of::<Self>() == 0 => return TryFromIntError(()).encode(out),
            _ if is(self, u8::try_from(256)) => IntErrorKind::PosOverflow,
            _ if is(self, u8::try_from(-1)) => IntErrorKind::NegOverflow,
            _ if is(self, num::NonZero::<u8>::try_from(0)) => IntErrorKind::Zero,
            _ => IntErrorKind::Unknown,
        };
        TryFromIntError(kind).encode(out);
    }
}

impl crate::spec::sealed::Sealed for num::TryFromIntError {}
#[diagnostic::do_not_recommend]
impl crate::spec::Display for num::TryFromIntError {}

#[derive(Format)]
enum AddrKind {
    #[gprint(format = "IP")]
    Ip,
    #[gprint(format = "IPv4")]
    Ipv4,
    #[gprint(format = "IPv6")]
    Ipv6,
    #[gprint(format = "socket")]
    Socket,
    #[gprint(format = "IPv4 socket")]
    SocketV4,
    #[gprint(format = "IPv6 socket")]
    SocketV6,
}

#[derive(Format)]
#[gprint(format = "invalid {0} address syntax")]
struct AddrParseError(AddrKind);

#[derive(Format)]
enum GetDisjointMutError {
    #[gprint(format = "an index is out of bounds")]
    IndexOutOfBounds,
    #[gprint(format = "there were overlapping indices")]
    OverlappingIndices,
}

#[derive(Format)]
#[gprint(format = "invalid parameters to Layout::from_size_align")]
struct LayoutError;

#[derive(Format)]
#[gprint(format = "unpaired surrogate found: {code:x}")]
struct DecodeUtf16Error {
    code: u16,
}

#[derive(Format)]
enum ErrorLen {
    #[gprint(format = "incomplete utf-8 byte sequence")]
    None,
    #[gprint(format = "invalid utf-8 sequence of {0} bytes")]
    Some(u8),
}

#[derive(Format)]
#[gprint(format = "{error_len} from index {valid_up_to}")]
struct Utf8Error {
    valid_up_to: usize,
    error_len: ErrorLen,
}

#[derive(Format)]
enum FromBytesWithNulError {
    #[gprint(format = "data provided contains an interior nul byte at byte position {position}")]
    InteriorNul { position: usize },
    #[gprint(format = "data provided is not nul terminated")]
    NotNulTerminated,
}

#[derive(Format)]
#[gprint(format = "data provided does not contain a nul")]
struct FromBytesUntilNulError(());

mirrors! {
    [] num::IntErrorKind => IntErrorKind, |kind| int_error_kind(kind);
    [] num::ParseIntError => styled!(PaddedDisplay, ParseIntError), |error| Styled(ParseIntError { kind: int_error_kind(error.kind()) }), + Display;
    [] net::AddrParseError => styled!(PaddedDisplay, AddrParseError), |error| Styled(AddrParseError(match () {
        _ if is(error, "".parse::<net::IpAddr>()) => AddrKind::Ip,
        _ if is(error, "".parse::<net::Ipv4Addr>()) => AddrKind::Ipv4,
        _ if is(error, "".parse::<net::Ipv6Addr>()) => AddrKind::Ipv6,
        _ if is(error, "".parse::<net::SocketAddr>()) => AddrKind::Socket,
        _ if is(error, "".parse::<net::SocketAddrV4>()) => AddrKind::SocketV4,
        _ => AddrKind::SocketV6,
    })), + Display;
    [] slice::GetDisjointMutError => styled!(PaddedDisplay, GetDisjointMutError), |error| Styled(match error {
        Self::IndexOutOfBounds => GetDisjointMutError::IndexOutOfBounds,
        Self::OverlappingIndices => GetDisjointMutError::OverlappingIndices,
    }), + Display;
    [] alloc::LayoutError => LayoutError, |_| LayoutError, + Display;
    [] char::DecodeUtf16Error => DecodeUtf16Error, |error| DecodeUtf16Error { code: error.unpaired_surrogate() }, + Display;
    [] str::Utf8Error => Utf8Error, |error| Utf8Error {
        valid_up_to: error.valid_up_to(),
        error_len: error.error_len().map_or(ErrorLen::None, |len| ErrorLen::Some(len as u8)),
    }, + Display;
    [] ffi::FromBytesWithNulError => FromBytesWithNulError, |error| match *error {
        Self::InteriorNul { position } => FromBytesWithNulError::InteriorNul { position },
        Self::NotNulTerminated => FromBytesWithNulError::NotNulTerminated,
    }, + Display;
    [] ffi::FromBytesUntilNulError => FromBytesUntilNulError, |_| FromBytesUntilNulError(()), + Display;
}
