//! Holds `printf` to glibc and `stdformat` to `std::format`, on the seeded calls that
//! `tests/cpp/formats/oracle.cc` makes. `GPRINT_TEST_CXX` names its compiler.

use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::{env, io, iter};

use super::{Template, printf, stdformat};
use crate::util::ByteReader;
use crate::value::Type;

struct Case {
    format: String,
    types: Vec<Type>,
    payload: Vec<u8>,
    text: String,
}

impl Case {
    fn parse(line: &str) -> Self {
        let byte = |pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap();
        let mut parts = line
            .split(' ')
            .map(|hex| Vec::from_iter(hex.as_bytes().chunks(2).map(byte)));
        let [format, types, payload, text] = [(); 4].map(|()| parts.next().unwrap());
        let mut types = ByteReader::new(&types);
        Self {
            format: String::from_utf8(format).unwrap(),
            types: iter::from_fn(|| Type::parse(&mut types)).collect(),
            payload,
            text: String::from_utf8_lossy(&text).into(),
        }
    }

    /// The line that a batch of this one record gives, if it is on that fast path.
    fn as_batch(&self, template: Option<&Template>) -> Option<String> {
        let (mut words, mut line) = (vec![0u64; self.payload.len().div_ceil(8)], String::new());
        bytemuck::cast_slice_mut(&mut words)[..self.payload.len()].copy_from_slice(&self.payload);
        template?.render_lines(&words, 1, &mut line).map(|()| line)
    }
}

/// Compares what `print` gives with the oracle's text. It also says if a batch's fast path was used.
fn compare(grammar: &str, oracle: &Path, print: fn(&Case) -> (String, bool)) {
    let output = Command::new(oracle)
        .args([grammar, "1", "1500"])
        .output()
        .unwrap();
    if output.status.code() == Some(77) {
        // This goes past the test harness, which hides what a passing test prints.
        let cure = "set GPRINT_TEST_CXX to g++ 15 or later";
        return writeln!(io::stderr(), "skipped the oracle for {grammar}; {cure}").unwrap();
    }
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let cases = Vec::from_iter(
        str::from_utf8(&output.stdout)
            .unwrap()
            .lines()
            .map(Case::parse),
    );
    let (mut wrong, mut batches) = (Vec::new(), 0);
    for case in &cases {
        let (text, was_batch) = print(case);
        batches += usize::from(was_batch);
        if text != case.text {
            let values = crate::value::decode(&case.types, &case.payload).unwrap();
            wrong.push(format!(
                "{:?} {values:?}: {text:?}, not {:?}",
                case.format, case.text
            ));
        }
    }
    let first = wrong[..wrong.len().min(40)].join("\n");
    assert!(
        wrong.is_empty(),
        "{} of {} differ:\n{first}",
        wrong.len(),
        cases.len()
    );
    assert!(
        cases.len() > 20_000 && batches > 300,
        "{} cases, {batches} fast",
        cases.len()
    );
}

#[test]
#[ignore = "needs a C++ compiler; `cargo xtask test cpp` runs it"]
fn text_is_that_of_snprintf_and_std_format() {
    let folder = tempfile::tempdir().unwrap();
    let oracle = folder.path().join("oracle");
    let compiled = Command::new(env::var_os("GPRINT_TEST_CXX").unwrap_or("c++".into()))
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
        .args("-std=gnu++2b -Icpp/include tests/cpp/formats/oracle.cc -o".split(' '))
        .arg(&oracle)
        .status();
    assert!(compiled.unwrap().success());
    compare("printf", &oracle, |case| {
        let (program, mut text) = (
            printf::Program::compile(&case.format, &case.types),
            String::new(),
        );
        program
            .render(&case.format, &case.types, &case.payload, &mut text)
            .unwrap();
        let line = case.as_batch(program.quick_line());
        let was_batch = line.inspect(|line| assert_eq!(*line, text)).is_some();
        (text, was_batch)
    });
    compare("format", &oracle, |case| {
        let (program, mut text) = (
            stdformat::Program::compile(&case.format, &case.types),
            String::new(),
        );
        let program = program.unwrap_or_else(|| panic!("{:?} is refused", case.format));
        program
            .render(&case.types, &case.payload, &mut text)
            .unwrap();
        let line = case.as_batch(program.quick());
        let was_batch = line
            .inspect(|line| assert_eq!(*line, format!("{text}\n")))
            .is_some();
        (text, was_batch)
    });
}
