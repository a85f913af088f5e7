//! Holds the C headers to the Rust. Each exported signature is translated to C and declared again after
//! the headers, so that the C compiler refuses any difference.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

fn here(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The files under `folder` that have one of these extensions.
fn files(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let found = |path: PathBuf| match path.extension() {
        _ if path.is_dir() => files(&path, extensions),
        Some(extension) if extensions.iter().any(|wanted| extension == *wanted) => vec![path],
        _ => Vec::new(),
    };
    let entries = fs::read_dir(folder).unwrap();
    entries
        .flat_map(|entry| found(entry.unwrap().path()))
        .collect()
}

fn text_of(files: &[PathBuf]) -> String {
    files
        .iter()
        .map(|file| fs::read_to_string(file).unwrap())
        .collect()
}

/// `LineCallback` as `gprint_line_callback`.
fn c_name(rust: &str) -> String {
    let letter = |c: char| match c.is_uppercase() {
        true => format!("_{}", c.to_lowercase()),
        false => c.to_string(),
    };
    format!("gprint{}", String::from_iter(rust.chars().map(letter)))
}

fn c_type(rust: &str) -> String {
    let rust = rust.trim();
    if let Some(target) = rust.strip_prefix("*const ") {
        return format!("{} const*", c_type(target));
    } else if let Some(target) = rust.strip_prefix("*mut ") {
        return format!("{}*", c_type(target));
    } else if let Some(function) = rust.strip_prefix("Option<") {
        return c_type(function.trim_end_matches('>'));
    }
    match rust {
        "" | "!" | "c_void" => "void".into(),
        "c_char" | "c_int" => rust[2..].into(),
        "bool" => "_Bool".into(),
        "usize" => "size_t".into(),
        "isize" => "ptrdiff_t".into(),
        "u8" | "u16" | "u32" | "u64" => format!("uint{}_t", &rust[1..]),
        "i8" | "i16" | "i32" | "i64" => format!("int{}_t", &rust[1..]),
        "Stream" => "struct CUstream_st".into(),
        "Module" => "struct CUmod_st".into(),
        name => c_name(name),
    }
}

/// The C declaration of `declarator`, given the Rust that follows a function's `(`.
fn declaration(declarator: &str, rust: &str) -> String {
    let (parameters, rest) = rust.split_once(')').unwrap();
    let result = rest.split(['{', ';']).next().unwrap().replace("->", "");
    let parameters = parameters
        .split(',')
        .filter_map(|parameter| parameter.split_once(':'));
    let types = Vec::from_iter(parameters.map(|(_, rust)| c_type(rust))).join(", ");
    let types = if types.is_empty() { "void" } else { &types };
    format!("{} {declarator}({types});\n", c_type(&result))
}

/// Each name that starts with `gprint_` and is followed by `(`.
fn functions_in(text: &str) -> BTreeSet<&str> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let before_parentheses = text
        .split_inclusive('(')
        .filter_map(|part| part.strip_suffix('('));
    let names = before_parentheses.filter_map(|before| before.rsplit(|c| !is_in_name(c)).next());
    names.filter(|name| name.starts_with("gprint_")).collect()
}

fn exports(rust: &str) -> impl Iterator<Item = (&str, &str)> {
    let functions = rust.split("#[unsafe(no_mangle)]").skip(1);
    let all = functions.map(|item| item.split_once(" fn ").unwrap().1.split_once('(').unwrap());
    // No header has Python's.
    all.filter(|(name, _)| !name.starts_with("gprint_python_"))
}

#[test]
fn the_headers_name_just_the_functions_that_are_exported() {
    let rust = text_of(&files(&here("src"), &["rs"]));
    let exported: BTreeSet<_> = exports(&rust).map(|(name, _)| name).collect();
    let headers = text_of(&files(&here("../../cpp"), &["h", "hpp", "cuh"]));
    // The functions that the headers define themselves, that a program may lack, or that are CUDA's.
    let signs = ["GPRINT_DETAIL_SHARED", "static void", "((weak))", "__asm__"];
    let inline = headers
        .lines()
        .filter(|line| signs.iter().any(|sign| line.contains(sign)));
    let inline = inline.flat_map(functions_in).collect();
    assert_eq!(&functions_in(&headers) - &inline, exported);
}

#[test]
fn the_c_headers_have_the_signatures_and_codes_of_the_rust() {
    let rust = text_of(&files(&here("src"), &["rs"]));
    let headers = files(&here("../../cpp/include"), &["h"]);
    let declared = text_of(&headers);
    let mut source = String::from_iter(headers.iter().map(|path| format!("#include {path:?}\n")));
    for (name, rest) in exports(&rust).filter(|(name, _)| functions_in(&declared).contains(name)) {
        source += &declaration(name, rest);
    }
    for (name, rest) in rust
        .split("type ")
        .filter_map(|alias| alias.split_once(" ="))
    {
        if let Some(rest) = rest.trim_start().strip_prefix("unsafe extern \"C\" fn(")
            && declared.contains(&c_name(name))
        {
            source += &format!(
                "typedef {}",
                declaration(&format!("(*{})", c_name(name)), rest)
            );
        }
    }
    let statuses = rust
        .split_once("enum Status {")
        .unwrap()
        .1
        .split('}')
        .next()
        .unwrap();
    for (name, code) in statuses
        .split(',')
        .filter_map(|variant| variant.split_once('='))
    {
        let name = c_name(name.trim()).to_uppercase();
        source += &format!("_Static_assert({name} == {code}, \"{name}\");\n");
    }
    for part in [
        "gprint_open(",
        "(*gprint_line_callback)(",
        "GPRINT_ERROR_OTHER ==",
    ] {
        assert!(source.contains(part), "{part} was not found in the Rust");
    }

    let mut compiler = Command::new("cc")
        .args("-std=c11 -pedantic -Wall -Wextra -Werror -fsyntax-only -xc -".split(' '))
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    compiler
        .stdin
        .take()
        .unwrap()
        .write_all(source.as_bytes())
        .unwrap();
    assert!(compiler.wait().unwrap().success(), "cc refused:\n{source}");
}
