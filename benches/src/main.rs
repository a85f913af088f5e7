//! Times gprint beside its peers, and prints the table that benches/README.md explains.
//!
//! `rows` lists the table's rows, and names the measurement that gives each its samples. `host`,
//! `compiling`, `nvrtc` and `gpu` hold the measurements, which `child` runs in other processes.
//! `table` prints the samples.

mod child;
mod compiling;
#[cfg(feature = "gpu")]
mod gpu;
mod host;
mod machine;
mod nvrtc;
mod reduction;
mod rows;
mod table;
mod text;
mod viewer;
mod work;

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use child::Measurement;
use rows::{ROWS, Row};

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let outcome = match args.as_slice() {
        [child::FLAG, names @ ..] => child::serve(&measurements(), names),
        #[cfg(feature = "gpu")]
        ["--once", memory, kernel @ ..] if kernel.len() < 2 => {
            gpu::ours::once(memory, kernel.first().unwrap_or(&"scale_print"))
        }
        ["--help" | "-h"] => {
            println!("{}", usage());
            Ok(())
        }
        names => run(names),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn measurements() -> Vec<Measurement> {
    let mut all = Vec::new();
    #[cfg(feature = "gpu")]
    all.extend(gpu::measurements());
    all.extend(host::measurements());
    all.push(Measurement::new("reduction", reduction::emulated));
    all.extend(compiling::measurement());
    all.extend(nvrtc::measurement());
    all.extend(viewer::measurements());
    all
}

fn usage() -> String {
    let mut usage = "usage: bench [ROW]...                       the table, or these rows of it
       bench --once mapped|device [KERNEL]  one launch on a GPU, for a profiler
rows:"
        .to_owned();
    for row in ROWS {
        usage += &format!("\n  {:16}{}", row.name, row.label);
    }
    usage
}

/// Prints the named rows with their peers, or all rows. A measurement that fails is an error.
fn run(names: &[&str]) -> Result<()> {
    let find = |name: &&str| {
        ROWS.iter()
            .find(|row| row.name.eq_ignore_ascii_case(name))
            .with_context(|| format!("there is no row {name:?}\n{}", usage()))
    };
    let picked: Vec<&Row> = names.iter().map(find).collect::<Result<_>>()?;
    let is_wanted = |row: &&Row| {
        let needs = |picked: &&Row| picked.name == row.name || picked.peer == Some(row.name);
        picked.is_empty() || picked.iter().any(needs)
    };
    let rows: Vec<&Row> = ROWS.iter().filter(is_wanted).collect();

    #[cfg(feature = "gpu")]
    let card = format!(
        "{}; kernels by {}",
        gpu::card::describe()?,
        gpu::images::COMPILER
    );
    #[cfg(not(feature = "gpu"))]
    let card = "No GPU";
    println!("{card}; {}.\n", machine::describe());

    let mut measurements = measurements();
    measurements.retain(|measurement| rows.iter().any(|row| row.source == measurement.name));
    let outcomes = child::measure(&measurements)?;
    print!("{}", table::render(&rows, &outcomes));
    ensure!(
        outcomes.iter().all(|outcome| outcome.failure.is_none()),
        "a measurement failed"
    );
    Ok(())
}
