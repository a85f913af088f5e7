//! `gfprintf!` takes a literal format, so each case becomes a line of source.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

fn main() {
    println!("cargo::rerun-if-env-changed=GPRINT_MATLAB_CASES");
    println!("cargo::rustc-check-cfg=cfg(has_cases)");
    let mut source = String::new();
    if let Some(folder) = env::var_os("GPRINT_MATLAB_CASES").filter(|folder| !folder.is_empty()) {
        println!("cargo::rustc-cfg=has_cases");
        // A build script runs in its package's folder, and people name paths from the workspace's.
        let folder = Path::new("../..").join(folder);
        source += &cases(&folder.join("matlab_disp.jsonl"), disp);
        source += &cases(&folder.join("matlab_fprintf.jsonl"), fprintf);
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap()).join("cases.rs");
    fs::write(out, format!("&[\n{source}]")).unwrap();
}

fn cases(file: &Path, call: fn(&Value) -> String) -> String {
    println!("cargo::rerun-if-changed={}", file.display());
    let text = fs::read_to_string(file).unwrap_or_else(|error| {
        panic!(
            "GPRINT_MATLAB_CASES must name the folder of {}: {error}",
            file.display()
        )
    });
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    let cases = lines.map(|line| {
        let case: Value = serde_json::from_str(line).unwrap();
        let [name, expected] = ["name", "expect"].map(|key| case[key].as_str().unwrap());
        let columns = case["width"].as_u64().unwrap_or(u16::MAX.into());
        format!(
            "({name:?}, {columns}, {expected:?}, || gprint_device::{}),\n",
            call(&case)
        )
    });
    cases.collect()
}

fn disp(case: &Value) -> String {
    let long = if case["format"] == "long" {
        "long: "
    } else {
        ""
    };
    format!("gdisp!({long}{})", view(case))
}

fn fprintf(case: &Value) -> String {
    let arguments = case["args"]
        .as_array()
        .unwrap()
        .iter()
        .map(|argument| match argument {
            Value::String(text) => format!("{text:?}"),
            Value::Object(_) => view(argument),
            number => literal(number, "f64"),
        });
    let arguments = arguments.collect::<Vec<_>>().join(", ");
    format!(
        "gfprintf!({:?}, {arguments})",
        case["format"].as_str().unwrap()
    )
}

fn view(array: &Value) -> String {
    let part = match array["class"].as_str().unwrap_or("double") {
        "double" => "f64".to_owned(),
        "single" => "f32".to_owned(),
        "logical" => "bool".to_owned(),
        integer => integer.replace("uint", "u").replace("int", "i"),
    };
    let literals = |key| {
        Some(
            array
                .get(key)?
                .as_array()?
                .iter()
                .map(|n| literal(n, &part)),
        )
    };
    let real = literals("data").unwrap();
    let (element, elements): (_, Vec<_>) = match literals("imag") {
        None => (part.clone(), real.collect()),
        Some(imaginary) => {
            let complex = |(re, im)| format!("gprint_device::Complex {{ re: {re}, im: {im} }}");
            (
                format!("gprint_device::Complex<{part}>"),
                real.zip(imaginary).map(complex).collect(),
            )
        }
    };
    let (elements, shape) = (elements.join(", "), &array["shape"]);
    let rank = shape.as_array().unwrap().len();
    format!("gprint_device::View::<{element}, {rank}>::col_major(&[{elements}], {shape})")
}

fn literal(number: &Value, ty: &str) -> String {
    // NaN and the infinities are strings.
    let float = || {
        number
            .as_f64()
            .unwrap_or_else(|| number.as_str().unwrap().parse().unwrap())
    };
    match ty {
        "f64" => format!("f64::from_bits({:#x})", float().to_bits()),
        "f32" => format!("f32::from_bits({:#x})", (float() as f32).to_bits()),
        "bool" => number
            .as_bool()
            .unwrap_or_else(|| float() != 0.0)
            .to_string(),
        _ => number.to_string(),
    }
}
