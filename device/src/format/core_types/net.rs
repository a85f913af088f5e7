//! IP and socket addresses.

use core::net;

use super::Either;
use crate::Format;
use crate::format::Styled;

#[derive(Format)]
struct Ipv4Addr {
    bits: u32,
}

#[derive(Format)]
struct Ipv6Addr {
    bits: u128,
}

#[derive(Format)]
struct SocketAddrV4 {
    ip: u32,
    port: u16,
}

#[derive(Format)]
struct SocketAddrV6 {
    ip: u128,
    port: u16,
    scope_id: u32,
}

#[inline(always)]
fn socket_v4(address: &net::SocketAddrV4) -> SocketAddrV4 {
    SocketAddrV4 {
        ip: address.ip().to_bits(),
        port: address.port(),
    }
}

#[inline(always)]
fn socket_v6(address: &net::SocketAddrV6) -> SocketAddrV6 {
    SocketAddrV6 {
        ip: address.ip().to_bits(),
        port: address.port(),
        scope_id: address.scope_id(),
    }
}

mirrors! {
    [] net::Ipv4Addr => styled!(NetAddress, Ipv4Addr), |ip| Styled(Ipv4Addr { bits: ip.to_bits() }), + Display;
    [] net::Ipv6Addr => styled!(NetAddress, Ipv6Addr), |ip| Styled(Ipv6Addr { bits: ip.to_bits() }), + Display;
    [] net::IpAddr => styled!(NetAddress, Either<Ipv4Addr, Ipv6Addr>), |ip| Styled(match ip {
        Self::V4(ip) => Either::First(Ipv4Addr { bits: ip.to_bits() }),
        Self::V6(ip) => Either::Second(Ipv6Addr { bits: ip.to_bits() }),
    }), + Display;
    [] net::SocketAddrV4 => styled!(NetAddress, SocketAddrV4), |address| Styled(socket_v4(address)), + Display;
    [] net::SocketAddrV6 => styled!(NetAddress, SocketAddrV6), |address| Styled(socket_v6(address)), + Display;
    [] net::SocketAddr => styled!(NetAddress, Either<SocketAddrV4, SocketAddrV6>), |address| Styled(match address {
        Self::V4(address) => Either::First(socket_v4(address)),
        Self::V6(address) => Either::Second(socket_v6(address)),
    }), + Display;
}
