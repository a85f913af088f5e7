//! Rewrites what C, C++ and Python programmers type in `--where` as Rust has it.

use proc_macro2::{Delimiter, Group, Ident, Literal, Punct, Spacing, TokenStream, TokenTree};

/// A number such as `.5`, `1.f` or `5UL` as Rust writes it. Any other word stays as it is.
fn number(word: &str) -> String {
    let is_hex = word.starts_with("0x");
    let digits = word.trim_end_matches(|c| "uUlL".contains(c) || !is_hex && "fF".contains(c));
    match digits.parse::<f64>() {
        Ok(float) if digits.contains(['.', 'e', 'E']) || word.ends_with(['f', 'F']) => {
            match float.is_finite() {
                true => format!("{float:?}"),
                false => word.to_owned(),
            }
        }
        _ if digits.ends_with(|c: char| c.is_ascii_hexdigit()) => digits.to_owned(),
        _ => word.to_owned(),
    }
}

/// Rewrites the numbers in a text, and its strings in single quotes.
pub fn with_rust_numbers(mut text: &str) -> String {
    let mut out = String::new();
    let in_name = |c: char| c.is_alphanumeric() || "_.)]".contains(c);
    while let Some(first) = text.chars().next() {
        let is_number = (text.strip_prefix('.').unwrap_or(text))
            .starts_with(|c: char| c.is_ascii_digit())
            && !out.ends_with(in_name);
        let mut last = ' ';
        let len = if is_number {
            text.find(|c: char| {
                let goes_on = c.is_alphanumeric()
                    || "_.".contains(c)
                    || "+-".contains(c) && "eE".contains(last) && !text.starts_with("0x");
                last = c;
                !goes_on
            })
        } else if "\"'".contains(first) {
            let closing = text[1..].find(|c: char| {
                let is_escaped = std::mem::replace(&mut last, c) == '\\';
                last = if is_escaped { ' ' } else { c };
                c == first && !is_escaped
            });
            closing.map(|at| at + 2)
        } else {
            Some(first.len_utf8())
        };
        let word;
        (word, text) = text.split_at(len.unwrap_or(text.len()));
        out += &match word
            .strip_prefix('\'')
            .and_then(|rest| rest.strip_suffix('\''))
        {
            _ if is_number => number(word),
            Some(text) if text.chars().count() != 1 && !text.contains('\\') => format!("{text:?}"),
            _ => word.to_owned(),
        };
    }
    out
}

fn twice(mark: char) -> [TokenTree; 2] {
    [Spacing::Joint, Spacing::Alone].map(|spacing| Punct::new(mark, spacing).into())
}

/// Rewrites `and`, `or`, `not`, `True`, `False` and a null pointer in one level of brackets.
pub fn with_rust_logic(tokens: Vec<TokenTree>) -> Vec<TokenTree> {
    let is = |token: &TokenTree, words: &[&str]| matches!(token, TokenTree::Ident(word) if words.iter().any(|known| word == known));
    let mut rewritten = Vec::new();
    for part in tokens.split_inclusive(|token| is(token, &["and", "or"])) {
        let joiner = part.last().filter(|last| is(last, &["and", "or"]));
        let part = &part[..part.len() - joiner.iter().len()];
        // Python's `not` takes all up to the next `and` or `or`.
        let nots = part.iter().take_while(|token| is(token, &["not"])).count();
        let operand = part[nots..]
            .iter()
            .map(|token| match is(token, &["True", "False"]) {
                _ if is(token, &["NULL", "nullptr"]) => Literal::u8_unsuffixed(0).into(),
                true => Ident::new(&token.to_string().to_lowercase(), token.span()).into(),
                false => token.clone(),
            });
        rewritten.extend((0..nots).map(|_| TokenTree::from(Punct::new('!', Spacing::Alone))));
        match nots {
            0 => rewritten.extend(operand),
            _ => rewritten
                .push(Group::new(Delimiter::Parenthesis, TokenStream::from_iter(operand)).into()),
        }
        rewritten.extend(
            joiner
                .into_iter()
                .flat_map(|word| twice(if is(word, &["and"]) { '&' } else { '|' })),
        );
    }
    rewritten
}

/// The function that a name means, in lower case and without `_` or the module of C++, Python or NumPy.
pub fn function(name: &str) -> String {
    let name = name.to_lowercase().replace(['_', ' '], "");
    let modules = [
        "std::",
        "cuda::std::",
        "::",
        "math.",
        "np.",
        "numpy.",
        "torch.",
    ];
    let bare = modules.iter().find_map(|module| name.strip_prefix(module));
    match bare.unwrap_or(&name) {
        "fabs" | "fabsf" | "labs" | "llabs" => "abs".into(),
        bare => bare.into(),
    }
}
