//! The preprocessor's output, as tokens that know their lines.

use std::ops::Range;

pub struct Token<'a> {
    /// A word, a number, a literal, or one byte of punctuation.
    pub text: &'a [u8],
    pub start: usize,
    pub line: u32,
    /// In quotes, as the preprocessor wrote it.
    pub file: &'a [u8],
    pub is_system: bool,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_word(&self) -> bool {
        is_in_word(self.text[0]) && !self.text[0].is_ascii_digit()
    }

    /// A directive that makes the next text count as being on this token's line.
    pub fn marker(&self) -> Vec<u8> {
        let end: &[u8] = if self.is_system { b" 3\n" } else { b"\n" };
        [format!("\n# {} ", self.line).as_bytes(), self.file, end].concat()
    }

    pub fn place(&self) -> String {
        format!(
            "{}:{}",
            String::from_utf8_lossy(self.file).trim_matches('"'),
            self.line
        )
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// The length of the string or character at the start of `text`.
fn quoted_len(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != text[0] && text[at] != b'\n' {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + 1)
}

fn token_len(text: &[u8]) -> usize {
    let is_number = text[0].is_ascii_digit();
    let word = text
        .iter()
        .take_while(|&&byte| is_in_word(byte) || is_number && byte == b'\'')
        .count();
    match text.split_at(word) {
        (b"R" | b"LR" | b"uR" | b"UR" | b"u8R", [b'"', rest @ ..]) => {
            let end = [
                b")",
                rest.split(|&byte| byte == b'(').next().unwrap_or_default(),
                b"\"",
            ]
            .concat();
            rest.windows(end.len())
                .position(|part| part == end)
                .map_or(text.len(), |at| word + 1 + at + end.len())
        }
        ([], [b'"' | b'\'', ..]) => quoted_len(text),
        _ => word.max(1),
    }
}

pub struct Tokens<'a> {
    pub source: &'a [u8],
    pub all: Vec<Token<'a>>,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        let (mut all, mut start, mut line, mut file, mut is_system) =
            (Vec::new(), 0, 1, &b"\"\""[..], false);
        while let rest @ [first, ..] = &source[start..] {
            let text = match first {
                b'#' => rest.split(|&byte| byte == b'\n').next().unwrap_or(rest),
                _ => &rest[..token_len(rest)],
            };
            let mut fields = text.splitn(3, |&byte| byte == b' ').skip(1);
            if *first != b'#' && !first.is_ascii_whitespace() {
                all.push(Token {
                    text,
                    start,
                    line,
                    file,
                    is_system,
                });
            } else if let Some(Ok(number)) = fields
                .next()
                .map(|digits| String::from_utf8_lossy(digits).parse::<u32>())
                && let Some(named) = fields.next()
            {
                let flags;
                (file, flags) = named.split_at(quoted_len(named));
                (line, is_system) = (number.wrapping_sub(1), flags.contains(&b'3'));
            }
            line = line.wrapping_add(text.iter().filter(|&&byte| byte == b'\n').count() as u32);
            start += text.len();
        }
        Self { source, all }
    }

    /// The text of a token, which is empty past either end.
    pub fn at(&self, index: usize) -> &'a [u8] {
        self.all.get(index).map_or(b"", |token| token.text)
    }

    /// Whether the tokens from `index` on are these, which are given with spaces between them.
    pub fn are(&self, index: usize, texts: &str) -> bool {
        texts
            .split(' ')
            .zip(0..)
            .all(|(text, offset)| self.at(index.wrapping_add(offset)) == text.as_bytes())
    }

    /// The bracket that goes with this one, in either direction.
    pub fn partner(&self, index: usize) -> Option<usize> {
        let (step, mut depth, mut at) = (
            if b"([{".contains(self.at(index).first()?) {
                1
            } else {
                -1
            },
            0,
            index,
        );
        loop {
            depth += match self.all.get(at)?.text {
                b"(" | b"[" | b"{" => 1,
                b")" | b"]" | b"}" => -1,
                _ => 0,
            };
            if depth == 0 {
                return Some(at);
            }
            at = at.checked_add_signed(step)?;
        }
    }

    /// The bytes from the first of these tokens to the last.
    pub fn span(&self, tokens: Range<usize>) -> Range<usize> {
        self.all[tokens.start].start..self.all[tokens.end - 1].end()
    }

    /// The source with these parts, which don't overlap, replaced.
    pub fn edited(&self, mut edits: Vec<(Range<usize>, Vec<u8>)>) -> Vec<u8> {
        edits.sort_by_key(|edit| (edit.0.start, edit.0.end));
        let (mut text, mut done) = (Vec::new(), 0);
        for (bytes, new) in edits {
            text.extend([&self.source[done.min(bytes.start)..bytes.start], &new].concat());
            done = bytes.end.max(done);
        }
        [&text, &self.source[done..]].concat()
    }
}
