//! Checks that the folders of the two main crates import each other in one direction only.
//!
//! It reads Rust's tokens, so comments, rustdoc links and doc examples don't count. Nor do paths
//! that start with `$crate`, or code under `#[cfg(test)]`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::workspace::Workspace;

/// A crate's folders. Each may import only from the rows below its own.
type Rows = &'static [&'static [&'static str]];

const HOST: Rows = &[
    &["process"],
    &["logger"],
    &["cuda", "emulator"],
    &["ring"],
    &["pipeline"],
    &["model"],
    &["util"],
];
const DECODER: Rows = &[
    &["sink"],
    &["dump", "compare"],
    &["decode"],
    &["batch"],
    &["model"],
    &["text"],
    &["value"],
    &["util"],
];

/// The keywords that start a definition. lib.rs has none of them.
const DEFINITIONS: &str = "const enum fn impl macro_rules static struct trait type union";

pub fn check(workspace: &Workspace) -> Result<()> {
    for (package, rows) in [("gprint", HOST), ("gprint-decode", DECODER)] {
        let problems = problems_in(&workspace.package(package)?.folder().join("src"), rows)?;
        ensure!(
            problems.is_empty(),
            "{package} breaks the layout in docs/architecture.md:\n  {}",
            problems.join("\n  ")
        );
    }
    Ok(())
}

fn problems_in(src: &Path, rows: Rows) -> Result<Vec<String>> {
    let mut scan = Scan {
        src,
        rows,
        problems: Vec::new(),
    };
    for entry in fs::read_dir(src)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name != "lib.rs" && row_of(rows, &name).is_none() {
            let problem = format!("{name}: is none of the folders; move it into one");
            scan.problems.push(problem);
        }
    }
    scan.file("lib.rs", &[])?;
    Ok(scan.problems)
}

fn row_of(rows: Rows, folder: &str) -> Option<usize> {
    rows.iter().position(|row| row.contains(&folder))
}

struct Scan<'a> {
    src: &'a Path,
    rows: Rows,
    problems: Vec<String>,
}

impl Scan<'_> {
    /// Scans the file of `module`, and the files of the modules that it declares.
    fn file(&mut self, file: &str, module: &[String]) -> Result<()> {
        let text = fs::read_to_string(self.src.join(file))
            .with_context(|| format!("could not read {file}"))?;
        let tokens = text.parse().map_err(|error| anyhow!("{file}: {error}"))?;
        self.tokens(tokens, file, module)
    }

    fn tokens(&mut self, tokens: TokenStream, file: &str, module: &[String]) -> Result<()> {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let mut rest = tokens.as_slice();
        while let [first, after @ ..] = rest {
            rest = after;
            let mut report = |problem: String| {
                let line = first.span().start().line;
                self.problems.push(format!("{file}:{line}: {problem}"));
            };
            match (first, after) {
                (_, [_, after @ ..]) if is(first, "$") && is(&rest[0], "crate") => rest = after,
                (_, [attribute, after @ ..]) if is(first, "#") && is_for_tests(attribute) => {
                    rest = after_item(after);
                }
                (_, [name, body, after @ ..]) if is(first, "mod") && !is(name, "$") => {
                    rest = after;
                    self.module(body, file, &[module, &[name.to_string()]].concat())?;
                }
                (TokenTree::Group(group), _) => self.tokens(group.stream(), file, module)?,
                _ if file == "lib.rs" && is_definition(first) => {
                    report(format!("lib.rs only re-exports; move this `{first}`"));
                }
                _ if file != "lib.rs" && (is(first, "crate") || is(first, "super")) => {
                    let path = &tokens[tokens.len() - after.len() - 1..];
                    let names = names_in_root(path, module.len());
                    let wrong = |name: &String| wrong_import(self.rows, &module[0], name);
                    names.iter().filter_map(wrong).for_each(report);
                    while rest.first().is_some_and(|t| is(t, ":") || is(t, "super")) {
                        rest = &rest[1..];
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Scans a module. `body` is the token after its name: its braces, or a semicolon.
    fn module(&mut self, body: &TokenTree, file: &str, module: &[String]) -> Result<()> {
        if let TokenTree::Group(body) = body {
            return self.tokens(body.stream(), file, module);
        }
        let single_file = module.join("/") + ".rs";
        if self.src.join(&single_file).is_file() {
            self.file(&single_file, module)
        } else {
            self.file(&(module.join("/") + "/mod.rs"), module)
        }
    }
}

fn is(token: &TokenTree, text: &str) -> bool {
    match token {
        TokenTree::Ident(word) => word == text,
        TokenTree::Punct(mark) => text.chars().eq([mark.as_char()]),
        _ => false,
    }
}

fn is_definition(token: &TokenTree) -> bool {
    DEFINITIONS.split(' ').any(|keyword| is(token, keyword))
}

/// Whether these are the brackets of `#[cfg(test)]` or `#[cfg(all(test, ..))]`.
fn is_for_tests(attribute: &TokenTree) -> bool {
    let text = attribute.to_string().replace(' ', "");
    text == "[cfg(test)]" || text.starts_with("[cfg(all(test,")
}

/// The tokens that follow the first item, statement or field.
fn after_item(tokens: &[TokenTree]) -> &[TokenTree] {
    // A comma ends a field, but not a definition, which may have generic parameters.
    let mut in_definition = false;
    let end = tokens.iter().position(|token| {
        in_definition |= is_definition(token);
        matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
            || is(token, ";")
            || is(token, ",") && !in_definition
    });
    end.map_or(&[], |end| &tokens[end + 1..])
}

/// What a path names in the crate's root, if it passes through it: `a` and `B` for
/// `crate::{a::x, B}`. The path stands in a module that is `depth` levels below the root.
fn names_in_root(path: &[TokenTree], depth: usize) -> Vec<String> {
    let (first, rest) = match path {
        [first, a, b, rest @ ..] if is(a, ":") && is(b, ":") => (first, rest),
        [first, ..] if depth == 0 => return vec![first.to_string()],
        _ => return Vec::new(),
    };
    let depth = match first {
        _ if is(first, "crate") => 0,
        _ if depth == 0 => return vec![first.to_string()],
        _ if is(first, "super") => depth - 1,
        _ => return Vec::new(),
    };
    let Some(TokenTree::Group(list)) = rest.first() else {
        return names_in_root(rest, depth);
    };
    let list: Vec<_> = list.stream().into_iter().collect();
    let paths = list.split(|token| is(token, ","));
    paths.flat_map(|path| names_in_root(path, depth)).collect()
}

/// Why `folder` may not import `crate::name`, if it may not.
fn wrong_import(rows: Rows, folder: &str, name: &str) -> Option<String> {
    match row_of(rows, name) {
        None => Some(format!(
            "`crate::{name}` is a re-export, which hides the direction; name its folder"
        )),
        Some(row) if name != folder && Some(row) <= row_of(rows, folder) => Some(format!(
            "{folder} imports {name}, which is not in a row below it"
        )),
        Some(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The problems of a small sound crate, once `file` holds `text`.
    fn problems(file: &str, text: &str) -> Vec<String> {
        let src = tempfile::tempdir().unwrap();
        for (file, text) in [
            ("lib.rs", "pub mod sink; pub use crate::sink::Sink;"),
            ("sink/mod.rs", "mod text; #[cfg(test)] mod tests;"),
            ("sink/text.rs", ""),
            ("sink/tests.rs", "use crate::Logger;"),
            (file, text),
        ] {
            let path = src.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let rows: Rows = &[
            &["cuda"],
            &["ring"],
            &["pipeline"],
            &["sink", "dump"],
            &["decode"],
            &["model"],
            &["util"],
        ];
        problems_in(src.path(), rows).unwrap()
    }

    #[test]
    fn allows_imports_from_below_and_what_does_not_count() {
        for text in [
            "use crate::{model::{Error, ring}, sink::Sink, util}; use super::{Sink, ring};",
            "use super::super::decode::X; pub(crate) struct A; pub(in crate::sink) struct B;",
            "/// [`crate::Logger`]\nfn f() { \"crate::ring\"; } // crate::ring",
            "macro_rules! m { () => { $crate::Logger } }",
            "#[cfg(test)] impl<A, B> crate::ring::X for Y<A, B> { use crate::Error; }",
            "mod inner { use super::super::Sink; }",
        ] {
            assert_eq!(problems("sink/text.rs", text), [""; 0], "{text}");
        }
    }

    #[test]
    fn finds_each_wrong_import() {
        for (text, problem) in [
            ("\nuse crate::ring::Ring;", "text.rs:2: sink imports ring"),
            ("use crate::{model::A, dump::B};", "sink imports dump"),
            ("use crate::{model::A, Error};", "`crate::Error`"),
            ("use super::super::*;", "`crate::*`"),
            ("use super::super::pipeline;", "imports pipeline"),
            ("use super::{Sink, super::ring::A};", "imports ring"),
            ("fn f() { assert!(crate::cuda::g()) }", "imports cuda"),
            ("mod a { use super::super::super::ring; }", "imports ring"),
            ("#[cfg(test)] use a; use crate::ring;", "imports ring"),
            ("#[cfg(not(test))] use crate::ring;", "imports ring"),
            ("struct S { #[cfg(test)] a: A, b: crate::B }", "`crate::B`"),
        ] {
            let found = problems("sink/text.rs", text);
            assert!(
                matches!(&found[..], [only] if only.contains(problem)),
                "{text}: {found:?}"
            );
        }
    }

    #[test]
    fn finds_loose_files_and_code_in_the_root() {
        assert!(problems("loose.rs", "")[0].starts_with("loose.rs: is none"));
        assert!(problems("other/mod.rs", "")[0].starts_with("other: is none"));
        assert!(problems("lib.rs", "fn f() {}")[0].contains("only re-exports"));
    }
}
