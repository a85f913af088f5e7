//! Turns CUDA's own syntax into C++ for cpp/emulator/gprint_emulator/unedited.cuh. Every token keeps its line.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::functions::{Body, Space, bodies};
use crate::tokens::Tokens;

const OURS: &str = "::gprint::detail::emulator";
/// As in qualifiers.hpp.
const SHARED: &str = "__attribute__((aligned(8192))) thread_local";

struct Translation<'a> {
    tokens: &'a Tokens<'a>,
    edits: Vec<(Range<usize>, Vec<u8>)>,
}

pub fn translate(tokens: &Tokens<'_>) -> Result<Vec<u8>> {
    let (mut translation, bodies) = (
        Translation {
            tokens,
            edits: Vec::new(),
        },
        bodies(tokens),
    );
    for (index, token) in tokens.all.iter().enumerate() {
        let body = || {
            bodies
                .get(bodies.partition_point(|body| body.tokens.end <= index))
                .filter(|body| body.tokens.start <= index)
        };
        match token.text {
            b"__host__" | b"__device__" | b"__global__" => {
                translation.replace(index..index + 1, "")
            }
            b"__shared__" => translation.shared(index, body()),
            b"asm" | b"__asm" | b"__asm__"
                if body().is_some_and(|body| body.space != Space::Host) =>
            {
                translation.assembly(index)
            }
            b"cudaLaunchKernel" | b"cudaLaunchCooperativeKernel" => {
                let casts = [
                    "( void * )",
                    "( const void * )",
                    "reinterpret_cast < void * >",
                    "reinterpret_cast < const void * >",
                ];
                if let Some(cast) = casts.into_iter().find(|cast| tokens.are(index + 2, cast)) {
                    translation.replace(index + 2..index + 2 + cast.split(' ').count(), "");
                }
            }
            b"<" if tokens.are(index, "< < <")
                && !tokens.are(index.wrapping_sub(1), "operator") =>
            {
                translation
                    .launch(index)
                    .ok_or_else(|| Error::Launch(token.place()))?;
            }
            _ => {}
        }
    }
    Ok(tokens.edited(translation.edits))
}

impl Translation<'_> {
    /// Puts the text in place of the first token, and removes the others.
    fn replace(&mut self, range: Range<usize>, mut text: &str) {
        for token in &self.tokens.all[range] {
            // The spaces keep the columns of the compiler's errors.
            let new = format!("{:1$}", std::mem::take(&mut text), token.text.len());
            self.edits.push((token.start..token.end(), new.into()));
        }
    }

    fn insert(&mut self, before: usize, text: &str) {
        let at = self.tokens.all[before].start;
        self.edits.push((at..at, text.into()));
    }

    fn shared(&mut self, index: usize, body: Option<&Body>) {
        let tokens = self.tokens;
        let is_end = |at: &usize| matches!(tokens.at(*at), b";" | b"{" | b"}");
        let start = (0..index).rfind(is_end).map_or(0, |end| end + 1);
        let end = (index..tokens.all.len()).find(is_end).unwrap_or(index);
        let names = Vec::from_iter((start..end).filter(|&at| tokens.are(at + 1, "[ ]")));
        let Some(keyword) = (start..end)
            .find(|&at| tokens.are(at, "extern"))
            .filter(|_| !names.is_empty())
        else {
            // C++ takes no `alignas` after these specifiers, whose own alignment is greater.
            for at in (index..end).filter(|&at| tokens.are(at, "alignas (")) {
                if let Some(close) = tokens.partner(at + 1) {
                    self.replace(at..close + 1, "");
                }
            }
            return self.replace(index..index + 1, SHARED);
        };
        self.replace(
            index..index + 1,
            if body.is_some() { "" } else { "__thread" },
        );
        for name in names {
            let after = (name..end)
                .find(|&at| tokens.are(at, "]") && !tokens.are(at + 1, "["))
                .unwrap_or(name);
            if body.is_some() {
                self.insert(name, "(&");
                self.insert(name + 1, ")");
                let next = (after..end)
                    .find(|&at| tokens.are(at, "] ,"))
                    .map_or(end, |at| at + 1);
                self.insert(next, &format!(" = {OURS}::DynamicShared()"));
            } else {
                self.insert(after + 1, " __asm__(\"gprint_detail_dynamic_shared\")");
            }
        }
        match body {
            Some(_) => self.replace(keyword..keyword + 1, ""),
            // The array is only defined in a file that uses it by its own name.
            None => self.insert(end + 1, &format!("[[gnu::used]] static void* gprint_detail_uses_{index}() {{ return gprint_detail_dynamic_shared; }}")),
        }
    }

    /// It is an error only in a function that the program uses.
    fn assembly(&mut self, index: usize) {
        let tokens = self.tokens;
        let Some(open) = (index..index + 4).find(|&at| tokens.are(at, "(")) else {
            return;
        };
        let is_for_cpu = [r#""""#, r#""int3; nop""#, r#""brk #0xF000""#]
            .iter()
            .any(|text| tokens.at(open + 1) == text.as_bytes());
        if let Some(close) = tokens.partner(open).filter(|_| !is_for_cpu) {
            self.replace(index..close + 1, &format!("{OURS}::inline_ptx()"));
        }
    }

    /// `open` is the first `<` of `<<<`.
    fn launch(&mut self, open: usize) -> Option<()> {
        let (tokens, start) = (self.tokens, kernel_start(self.tokens, open)?);
        let mut close = open + 3;
        while !tokens.are(close, "> > > (") {
            close = match tokens.at(close) {
                b"(" | b"[" | b"{" => tokens.partner(close)?,
                b"" | b";" => return None,
                _ => close,
            } + 1;
        }
        let mut kernel = String::new();
        for at in start..open {
            // Punctuation that was apart, as in `> >`, may come together.
            let is_apart = at > start
                && [at - 1, at].iter().all(|&at| {
                    tokens.at(at)[0].is_ascii_alphanumeric() || tokens.all[at].is_word()
                });
            kernel += if is_apart { " " } else { "" };
            kernel += &String::from_utf8_lossy(tokens.at(at));
        }
        let name = kernel.trim_start_matches('(').trim_end_matches(')');
        self.insert(start, &format!(" {OURS}::chevrons([&](auto gprint_take) -> decltype(gprint_take({kernel})) {{ return gprint_take({kernel}); }}, [&](auto&... gprint_values) {{ "));
        self.replace(
            open..open + 3,
            &format!("(gprint_values...); }}, {OURS}::Shape({name:?}, "),
        );
        self.replace(close..close + 3, "))");
        // NULL would lose its meaning on its way through a template.
        let nulls = (close + 4..tokens.partner(close + 3)?).filter(|&at| tokens.are(at, "__null"));
        Vec::from_iter(nulls)
            .into_iter()
            .for_each(|at| self.replace(at..at + 1, "nullptr"));
        Some(())
    }
}

/// The first token of the expression that ends before `end`, such as `ns::step<T>`, `table[i]` or `(*pointer)`.
fn kernel_start(tokens: &Tokens<'_>, end: usize) -> Option<usize> {
    let is_name = |at: usize| {
        let is_keyword = matches!(
            tokens.at(at),
            b"return" | b"else" | b"do" | b"if" | b"constexpr" | b"for" | b"while" | b"switch"
        );
        tokens.all.get(at).is_some_and(|token| token.is_word()) && !is_keyword
    };
    let mut at = end.checked_sub(1)?;
    loop {
        match tokens.at(at) {
            b")" | b"]" => {
                at = tokens.partner(at)?;
                if !is_name(at - 1) && !matches!(tokens.at(at - 1), b"]" | b">") {
                    return Some(at);
                }
            }
            b">" => {
                let mut depth = 1;
                while depth > 0 {
                    at = at.checked_sub(1)?;
                    match tokens.at(at) {
                        b")" | b"]" | b"}" => at = tokens.partner(at)?,
                        b">" if !tokens.are(at - 1, "-") => depth += 1,
                        b"<" => depth -= 1,
                        b";" => return None,
                        _ => {}
                    }
                }
            }
            _ if !is_name(at) => return None,
            _ => {
                at -= usize::from(tokens.are(at - 1, "template"));
                if tokens.are(at - 2, ": :") && !is_name(at - 3) && !tokens.are(at - 3, ">") {
                    return Some(at - 2);
                } else if tokens.are(at - 2, ": :") || tokens.are(at - 2, "- >") {
                    at -= 2;
                } else if tokens.are(at - 1, ".") {
                    at -= 1;
                } else {
                    return Some(at);
                }
            }
        }
        at = at.checked_sub(1)?;
    }
}
