//! The types of `core` whose `Debug` is not a derived one. They are rebuilt here, and std prints them.

use std::alloc::Layout;
use std::ffi::CString;
use std::fmt::{self, Debug, Formatter};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddrV4, SocketAddrV6};
use std::time::Duration;

use gprint_wire::format::Foreign;

use super::{Missing, Struct, Value};

/// `None` if the struct is of no such type, or its fields are not that type's.
pub(super) fn debug(value: &Struct, f: &mut Formatter<'_>) -> Option<fmt::Result> {
    use Value::{U16, U32, U64, U128};
    Some(match (value.foreign?, value.values()) {
        (Foreign::PaddedName, []) => f.pad(value.name()),
        (Foreign::Duration, &[U64(nanos)]) => Duration::from_nanos(nanos).fmt(f),
        (Foreign::Duration, &[U64(secs), U32(nanos @ ..1_000_000_000)]) => {
            Duration::new(secs, nanos).fmt(f)
        }
        (Foreign::Layout, &[U64(size), U64(align)]) => {
            let layout = Layout::from_size_align(size.try_into().ok()?, align.try_into().ok()?);
            layout.ok()?.fmt(f)
        }
        (Foreign::NetAddress, &[U32(ip)]) => Ipv4Addr::from_bits(ip).fmt(f),
        (Foreign::NetAddress, &[U128(ip)]) => Ipv6Addr::from_bits(ip).fmt(f),
        (Foreign::NetAddress, &[U32(ip), U16(port)]) => SocketAddrV4::new(ip.into(), port).fmt(f),
        (Foreign::NetAddress, &[U128(ip), U16(port), U32(scope)]) => {
            SocketAddrV6::new(ip.into(), port, 0, scope).fmt(f)
        }
        (Foreign::CStr, [bytes]) => {
            let byte = |byte: &Value| u8::try_from(byte.as_u64()?).ok();
            let kept: Option<Vec<u8>> = bytes.as_slice()?.iter().map(byte).collect();
            CString::new(kept?).ok()?.fmt(f).and_then(|()| match bytes {
                Value::Cut { missing, .. } => Missing(*missing, "byte").fmt(f),
                _ => Ok(()),
            })
        }
        _ => return None,
    })
}
