//! Finds functions' bodies, and makes one text of nvcc's two passes.
//!
//! nvcc reads a file twice, and defines `__CUDA_ARCH__` only for the device. Here the device's text is the
//! basis, and each function that runs on the host gets its body from the host's.

use std::collections::HashMap;
use std::ops::Range;

use crate::tokens::Tokens;

/// Where a function runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Host,
    Device,
    Both,
}

pub struct Body {
    /// With both braces.
    pub tokens: Range<usize>,
    pub space: Space,
}

/// What has been seen of a declaration, outside brackets.
#[derive(Clone, Copy, Default)]
struct Head {
    is_host: bool,
    is_device: bool,
    is_namespace: bool,
    has_arrow: bool,
}

/// The outermost bodies, in their order.
pub fn bodies(tokens: &Tokens<'_>) -> Vec<Body> {
    let (mut bodies, mut outer, mut head, mut index) = (Vec::new(), Vec::new(), Head::default(), 0);
    while index < tokens.all.len() {
        match tokens.at(index) {
            b"__host__" => head.is_host = true,
            b"__device__" | b"__global__" => head.is_device = true,
            b"namespace" => head.is_namespace = true,
            b"-" => head.has_arrow |= tokens.are(index + 1, ">"),
            b";" => head = Head::default(),
            b"(" | b"[" => index = tokens.partner(index).unwrap_or(index),
            b"{" => {
                let before = tokens.at(index.wrapping_sub(1));
                let ends_signature = matches!(
                    before,
                    b")" | b"}"
                        | b"."
                        | b"&"
                        | b"const"
                        | b"volatile"
                        | b"noexcept"
                        | b"override"
                        | b"mutable"
                        | b"try"
                );
                match tokens
                    .partner(index)
                    .filter(|_| (ends_signature || head.has_arrow) && !head.is_namespace)
                {
                    Some(end) => {
                        let space = match (head.is_device, head.is_host) {
                            (false, _) => Space::Host,
                            (true, false) => Space::Device,
                            (true, true) => Space::Both,
                        };
                        bodies.push(Body {
                            tokens: index..end + 1,
                            space,
                        });
                        index = end;
                    }
                    None => outer.push(head),
                }
                head = Head::default();
            }
            // A constructor goes on after a member's braces.
            b"}" => {
                head = outer
                    .pop()
                    .filter(|_| matches!(tokens.at(index + 1), b"{" | b","))
                    .unwrap_or_default()
            }
            _ => {}
        }
        index += 1;
    }
    bodies
}

/// A body's file and line, and how many came before it there.
type Key<'a> = (&'a [u8], u32, usize);

fn keyed<'a>(tokens: &Tokens<'a>) -> impl Iterator<Item = (Key<'a>, Body)> {
    let mut counts = HashMap::new();
    bodies(tokens).into_iter().map(move |body| {
        let brace = &tokens.all[body.tokens.start];
        let count = counts
            .entry((brace.file, brace.line))
            .and_modify(|count| *count += 1)
            .or_insert(0);
        ((brace.file, brace.line, *count), body)
    })
}

pub fn merge(device: &Tokens<'_>, host: &Tokens<'_>) -> Vec<u8> {
    let on_host = HashMap::<_, _>::from_iter(keyed(host));
    let edits = keyed(device).filter_map(|(key, body)| {
        let other = on_host
            .get(&key)
            .filter(|_| body.space != Space::Device)?
            .tokens
            .clone();
        let (ours, theirs) = (&device.all[body.tokens.clone()], &host.all[other.clone()]);
        if ours
            .iter()
            .map(|token| token.text)
            .eq(theirs.iter().map(|token| token.text))
        {
            return None;
        }
        let bytes = device.span(body.tokens.clone());
        let for_host = [&theirs[0].marker(), &host.source[host.span(other)]].concat();
        let test: &[u8] = b"{ if (::gprint::detail::emulator::is_on_device()) ";
        let text = match body.space {
            Space::Both => [
                test,
                &device.source[bytes.clone()],
                b" else ",
                &for_host,
                b"}",
            ]
            .concat(),
            // It defines a lambda for the device.
            _ if ours.iter().any(|token| token.text == b"__device__") => return None,
            _ => for_host,
        };
        Some((bytes, [text, ours[ours.len() - 1].marker()].concat()))
    });
    device.edited(edits.collect())
}
