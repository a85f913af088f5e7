//! What the router reads in a module's PTX: its strings, functions and calls.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use regex_lite::Regex;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the router's patterns are valid")
}

/// An initialised array of bytes.
pub struct Bytes {
    /// The text before its first NUL, and the text after that.
    pub text: String,
    pub note: String,
    /// Where its definition ends.
    pub end: usize,
}

/// A call of `vprintf` or `__assertfail`.
pub struct Call {
    pub is_assert: bool,
    /// The whole statement.
    pub span: Range<usize>,
    /// Its predicate, or nothing.
    pub guard: String,
    /// The variables that take its result and hold its arguments.
    pub result: Option<String>,
    pub parameters: Vec<String>,
    /// For each argument, the symbols and constants that it may be.
    pub origins: Vec<BTreeSet<String>>,
    /// The file, line and column of the last `.loc` before it.
    pub place: Option<(String, u32, u32)>,
    /// Its function's name, and where that one's body starts.
    pub function: (String, usize),
}

pub struct Module {
    /// Without comments, and without its declarations of `vprintf` and `__assertfail`.
    pub text: String,
    /// Where its first directives end.
    pub header_end: usize,
    /// By name.
    pub arrays: BTreeMap<String, Bytes>,
    pub calls: Vec<Call>,
}

impl Module {
    /// `None` if it is not PTX with 64-bit addresses.
    pub fn read(ptx: &str) -> Option<Self> {
        let bare = pattern(r#"("[^"\n]*")|//[^\n]*"#).replace_all(ptx, "$1");
        let externs = pattern(r"\.extern\s+\.func[^;]*?\b(?:vprintf|__assertfail)\b[^;]*;");
        let text = externs.replace_all(&bare, "").into_owned();
        Some(Self {
            header_end: pattern(r"\.address_size\s+64").find(&text)?.end(),
            arrays: arrays(&text),
            calls: calls(&text),
            text,
        })
    }
}

fn arrays(text: &str) -> BTreeMap<String, Bytes> {
    let array = pattern(
        r"\.(?:global|const)\s+(?:\.align\s+\d+\s+)?\.b8\s+([\w$]+)\[\d+\]\s*=\s*\{([\d\s,]*)\}\s*;",
    );
    let read = |found: regex_lite::Captures<'_>| {
        let bytes = found[2].split(',').map(|byte| byte.trim().parse().ok());
        let bytes = bytes.collect::<Option<Vec<u8>>>()?;
        let mut texts = bytes.split(|byte| *byte == 0).map(String::from_utf8_lossy);
        let array = Bytes {
            text: texts.next()?.into(),
            note: texts.next().unwrap_or_default().into(),
            end: found.get(0)?.end(),
        };
        Some((found[1].to_owned(), array))
    };
    array.captures_iter(text).filter_map(read).collect()
}

fn calls(text: &str) -> Vec<Call> {
    let file = pattern(r#"\.file\s+(\d+)\s+"([^"]*)""#);
    let files = BTreeMap::from_iter(file.captures_iter(text).map(|found| {
        let (_, [number, name]) = found.extract();
        (number, name)
    }));
    let function = pattern(r"\.(?:entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)[^;{]*\{");
    let functions = Vec::from_iter(
        function
            .captures_iter(text)
            .filter_map(|found| Some((found[1].to_owned(), found.get(0)?.end()))),
    );
    let ends = functions
        .iter()
        .skip(1)
        .map(|next| next.1)
        .chain([text.len()]);
    let bodies = functions.iter().zip(ends);
    let calls =
        bodies.flat_map(|(function, end)| calls_in(&text[function.1..end], function, &files));
    calls.collect()
}

fn calls_in(body: &str, function: &(String, usize), files: &BTreeMap<&str, &str>) -> Vec<Call> {
    if !body.contains("vprintf") && !body.contains("__assertfail") {
        return Vec::new();
    }
    let statement = pattern(concat!(
        r"\.loc\s+(?<file>\d+)\s+(?<line>\d+)\s+(?<column>\d+)",
        r"|\b(?:mov|cvta|selp)\.[\w.]+\s+(?<copy>%\w+)\s*,(?<sources>[^;]*);",
        r"|\bst\.param\.\w+\s+\[(?<parameter>\w+)(?:\+0)?\]\s*,\s*(?<value>[^;\s]+)\s*;",
        r"|(?<guard>@!?%\w+\s+)?\bcall(?:\.uni)?\s*(?:\((?<result>\w+)\)\s*,\s*)?",
        r"(?<callee>vprintf|__assertfail)\s*,\s*\((?<parameters>[^)]*)\)\s*;",
    ));
    let (mut copies, mut stored) = (BTreeMap::<&str, Vec<&str>>::new(), BTreeMap::new());
    let (mut found_calls, mut place) = (Vec::new(), None);
    for found in statement.captures_iter(body) {
        let part = |name| found.name(name).map(|part| part.as_str());
        let list = |name| part(name).unwrap_or_default().split(',').map(str::trim);
        let number = |name| part(name).and_then(|digits| digits.parse().ok());
        if let Some(file) = part("file") {
            let name = files.get(file).map(|name| (*name).to_owned());
            place = name
                .zip(number("line"))
                .map(|(name, line)| (name, line, number("column").unwrap_or(0)));
        } else if let Some(copy) = part("copy") {
            copies.entry(copy).or_default().extend(list("sources"));
        } else if let Some((parameter, value)) = part("parameter").zip(part("value")) {
            stored.insert(parameter, value);
        } else if let Some(whole) = found.get(0) {
            let values = Vec::from_iter(
                list("parameters").map(|name| stored.get(name).map_or(name, |it| *it)),
            );
            let call = Call {
                is_assert: part("callee") == Some("__assertfail"),
                span: function.1 + whole.start()..function.1 + whole.end(),
                guard: part("guard").unwrap_or_default().to_owned(),
                result: part("result").map(str::to_owned),
                parameters: list("parameters").map(str::to_owned).collect(),
                origins: Vec::new(),
                place: place.clone(),
                function: function.clone(),
            };
            found_calls.push((call, values));
        }
    }
    // A register may be set further down, as in a loop, so it is only followed now.
    let follow = |(call, values): (Call, Vec<&str>)| Call {
        origins: values.iter().map(|value| origins(value, &copies)).collect(),
        ..call
    };
    found_calls.into_iter().map(follow).collect()
}

/// The symbols and constants that are copied into `value`, through any number of registers.
fn origins(value: &str, copies: &BTreeMap<&str, Vec<&str>>) -> BTreeSet<String> {
    let (mut seen, mut unseen) = (BTreeSet::new(), vec![value]);
    while let Some(next) = unseen.pop() {
        if seen.insert(next) {
            unseen.extend(copies.get(next).into_iter().flatten());
        }
    }
    let not_registers = seen.into_iter().filter(|name| !name.starts_with('%'));
    not_registers.map(str::to_owned).collect()
}
