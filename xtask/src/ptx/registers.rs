//! Holds the registers of the benchmark's C++ kernels to those of their twins with CUDA's printf.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::{MEASURED, number_before, read_report, report_of};

/// How many more registers than its twin a kernel may use.
const MARGIN: u32 = 8;
/// With up to this many, a kernel can fill a multiprocessor. It must if its twin does.
const FULL_OCCUPANCY: u32 = 32;
/// The most for a kernel of one line under `-G`.
const DEBUG_BUDGET: u32 = 48;

/// The kernels that miss those budgets, and the counts at which they are held instead.
const MISSES: [(&str, Build, u32); 2] = [
    ("softmax_debug", Build::Optimised, 66),
    ("attention_debug", Build::Separable, 76),
];

/// A file that is in both benches/cpp and benches/peers.
struct Source {
    name: &'static str,
    builds: &'static [Build],
    kernels: &'static [&'static str],
}

const SOURCES: [Source; 2] = [
    Source {
        name: "ordinary",
        builds: &[Build::Optimised, Build::Separable],
        kernels: &[
            "gelu_debug",
            "softmax_debug",
            "layernorm_debug",
            "stencil_debug",
            "reduce_debug",
            "gemm_debug",
            "attention_debug",
            "gather_debug",
        ],
    },
    Source {
        name: "scale",
        builds: &[Build::Optimised, Build::Separable, Build::Debug],
        kernels: &["scale_print", "scale_string", "scale_slice", "scale_assert"],
    },
];

#[derive(Clone, Copy, PartialEq)]
enum Build {
    Optimised,
    Separable,
    Debug,
}

impl Build {
    fn flag(self) -> &'static str {
        match self {
            Self::Optimised => "-O3",
            Self::Separable => "-rdc=true",
            Self::Debug => "-G",
        }
    }

    fn budget(self, printf: u32) -> u32 {
        match self {
            Self::Debug => DEBUG_BUDGET,
            _ if printf <= FULL_OCCUPANCY => FULL_OCCUPANCY.min(printf + MARGIN),
            _ => printf + MARGIN,
        }
    }

    /// Each kernel's registers. Separable code has its final count only after the device link.
    fn registers(self, toolkit: &Path, source: &str) -> Result<BTreeMap<String, u32>> {
        let (folder, arch) = (tempfile::tempdir()?, format!("-arch={MEASURED}"));
        let cubin = folder.path().join("kernels.cubin");
        let compiled = report_of(
            Command::new(toolkit.join("bin/nvcc"))
                .args([
                    "--std=c++17",
                    "--cubin",
                    "-Xptxas=--verbose",
                    "-Icpp/include",
                ])
                .args([&arch, self.flag(), source, "-o"])
                .arg(&cubin),
        )?;
        if self != Self::Separable {
            let used = read_report(&compiled)?.into_iter();
            return Ok(used.map(|(name, used)| (name, used.registers)).collect());
        }
        let linked = report_of(
            Command::new(toolkit.join("bin/nvlink"))
                .args(["--verbose", &arch, "-o"])
                .args([&folder.path().join("linked.cubin"), &cubin]),
        )?;
        read_link_report(&linked)
    }
}

/// Prints a table, and gives a line for each budget that is missed.
pub fn check(toolkit: &Path) -> Result<Vec<String>> {
    let mut misses = Vec::new();
    for source in &SOURCES {
        let mut heading = String::new();
        let mut lines = vec![String::new(); source.kernels.len()];
        for &build in source.builds {
            let [ours, theirs] = ["cpp", "peers"].map(|folder| {
                build.registers(toolkit, &format!("benches/{folder}/{}.cu", source.name))
            });
            let (ours, theirs, flag) = (ours?, theirs?, build.flag());
            heading += &format!("{flag:>15} ");
            for (&kernel, line) in source.kernels.iter().zip(&mut lines) {
                let both = ours.get(kernel).zip(theirs.get(kernel));
                let (&used, &printf) =
                    both.with_context(|| format!("there is no kernel {kernel}"))?;
                let miss = MISSES
                    .iter()
                    .find(|miss| (miss.0, miss.1) == (kernel, build));
                let budget = miss.map_or(build.budget(printf), |miss| miss.2);
                let mark = if used > budget { '!' } else { ' ' };
                *line += &format!("{printf:7}{budget:4}{used:4}{mark}");
                if used > budget {
                    misses.push(format!(
                        "{kernel} of C++ uses {used} registers with {flag}, and may use {budget}"
                    ));
                }
            }
        }
        println!(
            "{}.cu's registers on {MEASURED}: printf's, the budget, gprint's\n{heading} kernel",
            source.name
        );
        for (line, kernel) in lines.iter().zip(source.kernels) {
            println!("{line} {kernel}");
        }
    }
    Ok(misses)
}

fn read_link_report(report: &str) -> Result<BTreeMap<String, u32>> {
    let kernel = |section: &str| {
        let (name, usage) = section.split_once('\'')?;
        Some((name.to_owned(), number_before(usage, " registers")?))
    };
    let sections = report.split("Function properties for '").skip(1);
    let kernels: Option<_> = sections.map(kernel).collect();
    kernels.with_context(|| format!("could not read nvlink's report:\n{report}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_margin_stops_at_full_occupancy() {
        let budgets = [20, 25, 32, 33].map(|printf| Build::Separable.budget(printf));
        assert_eq!(budgets, [28, 32, 32, 41]);
    }
}
