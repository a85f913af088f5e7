//! Each `NAME.gplog` in host/decode/tests/fixtures, against what the release that wrote it made of it:
//! `NAME.show` holds the stdout and stderr of `show --prefix`, and `NAME.jsonl` its export.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{fixtures, viewer};

fn dumps_in(folder: &Path) -> Vec<PathBuf> {
    let mut dumps = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            dumps.extend(dumps_in(&path));
        } else if path.extension().is_some_and(|ending| ending == "gplog") {
            dumps.push(path);
        }
    }
    dumps
}

#[test]
fn every_dump_shows_the_same_text() {
    let dumps = dumps_in(&fixtures());
    assert!(dumps.len() >= 14, "dumps are missing: {dumps:?}");
    for dump in dumps {
        let (mut pipe, writer) = io::pipe().unwrap();
        let mut child = viewer(dump.parent().unwrap())
            .args(["show", "--prefix"])
            .arg(dump.file_name().unwrap())
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .spawn()
            .unwrap();
        let mut shown = String::new();
        pipe.read_to_string(&mut shown).unwrap();
        assert!(child.wait().unwrap().success(), "{dump:?}: {shown}");
        let released = fs::read_to_string(dump.with_extension("show")).unwrap();
        for (now, then) in shown.lines().zip(released.lines()) {
            assert_eq!(now, then, "in {dump:?}");
        }
        assert_eq!(shown, released, "in {dump:?}");
    }
}

/// The export has what the text lacks: typed values, launches' names, devices and times. Its lines
/// may gain members. Dumps whose export is large have no `.jsonl`.
#[test]
fn every_dump_exports_the_same_values() {
    let mut dumps = dumps_in(&fixtures());
    dumps.retain(|dump| dump.with_extension("jsonl").exists());
    assert!(dumps.len() >= 10, "exports are missing: {dumps:?}");
    let parse = |text: &[u8]| -> Vec<Value> {
        let lines = serde_json::Deserializer::from_slice(text).into_iter();
        lines.map(Result::unwrap).collect()
    };
    for dump in dumps {
        let output = viewer(dump.parent().unwrap())
            .arg("export")
            .arg(dump.file_name().unwrap())
            .output()
            .unwrap();
        assert!(output.status.success(), "{dump:?}: {output:?}");
        let exported = parse(&output.stdout);
        let released = parse(&fs::read(dump.with_extension("jsonl")).unwrap());
        for (now, then) in exported.iter().zip(&released) {
            for (name, value) in then.as_object().unwrap() {
                assert_eq!(now.get(name), Some(value), "`{name}` of {then} in {dump:?}");
            }
        }
        assert_eq!(exported.len(), released.len(), "in {dump:?}");
    }
}
