//! From samples to Markdown.

use crate::child::Outcome;
use crate::rows::Row;

struct Figure<'a> {
    sorted: Vec<f64>,
    outcome: &'a Outcome,
}

impl<'a> Figure<'a> {
    /// Of several settings the one with the highest median counts, and one that failed only if all
    /// did.
    fn of(row: &str, outcomes: &'a [Outcome]) -> Option<Self> {
        let figures = outcomes.iter().filter_map(|outcome| {
            let mut sorted = outcome.samples.get(row)?.clone();
            sorted.sort_by(f64::total_cmp);
            Some(Self { sorted, outcome })
        });
        figures.max_by(|a, b| {
            (a.is_sound().cmp(&b.is_sound())).then(a.median().total_cmp(&b.median()))
        })
    }

    fn is_sound(&self) -> bool {
        self.outcome.failure.is_none()
    }

    fn median(&self) -> f64 {
        let len = self.sorted.len();
        (self.sorted[(len - 1) / 2] + self.sorted[len / 2]) / 2.0
    }

    /// Leaves out the lowest and the highest tenth.
    fn spread(&self) -> String {
        let len = self.sorted.len();
        let (low, high) = (self.sorted[len / 10], self.sorted[len - 1 - len / 10]);
        match len {
            1 => String::new(),
            _ => format!("{} to {}", number(low), number(high)),
        }
    }
}

/// About three digits, with thousands set apart.
fn number(value: f64) -> String {
    match value.abs() {
        size if size >= 999.5 => {
            let whole = value.round() as i64;
            format!(
                "{},{:03}",
                number((whole / 1000) as f64),
                whole.abs() % 1000
            )
        }
        size if size >= 100.0 || value.fract() == 0.0 => format!("{value:.0}"),
        size if size >= 10.0 => format!("{value:.1}"),
        _ => format!("{value:.2}"),
    }
}

fn cells(row: &Row, outcomes: &[Outcome]) -> [String; 6] {
    let (name, mut label) = (format!("`{}`", row.name), row.label.to_owned());
    let Some(figure) = Figure::of(row.name, outcomes) else {
        let ran = outcomes.iter().any(|outcome| outcome.name == row.source);
        let why = match row.source {
            _ if ran => "FAILED",
            "cpp-compile" => "skipped: needs nvcc and the checkout",
            "nvrtc" => "skipped: needs NVRTC and the checkout",
            _ => "skipped: no GPU",
        };
        return [&name, &label, why, "", "", ""].map(str::to_owned);
    };
    if !figure.outcome.setting.is_empty() {
        label += &format!(" ({})", figure.outcome.setting);
    }
    let peer = row.peer.and_then(|peer| Figure::of(peer, outcomes));
    let against = peer
        .filter(Figure::is_sound)
        .map(|peer| row.against(figure.median(), peer.median()));
    let mut median = format!("{} {}", number(figure.median()), row.unit);
    if !figure.is_sound() {
        median += ", FAILED";
    }
    [
        name,
        label,
        median,
        figure.spread(),
        figure.sorted.len().to_string(),
        against.map_or(String::new(), |by| {
            format!("{} {}", number(by), row.unit_against())
        }),
    ]
}

/// A line for each of the ordinary kernels that was measured. The samples of `gelu` are its time
/// added, `gelu-bare` its registers with no call, and `gelu-registers` those with the calls.
fn ordinary_kernels(outcomes: &[Outcome]) -> String {
    let median = |row: String| Some(number(Figure::of(&row, outcomes)?.median()));
    let line = |kernel: &str| {
        let cell = |prefix| {
            let of = |part| median(format!("{prefix}{kernel}{part}"));
            let (time, bare, with_calls) = (of("")?, of("-bare")?, of("-registers")?);
            Some(format!("{time} % | {bare} to {with_calls}"))
        };
        let cells =
            ["printf-", "cpp-", ""].map(|prefix| cell(prefix).unwrap_or("FAILED | ".into()));
        format!("| {kernel} | {} |\n", cells.join(" | "))
    };
    let rows = outcomes.iter().flat_map(|outcome| outcome.samples.keys());
    let kernels = rows.filter_map(|row| row.strip_prefix("printf-")?.strip_suffix("-bare"));
    let lines: String = kernels.map(line).collect();
    if lines.is_empty() {
        return lines;
    }
    "\n| Kernel | printf adds | Registers | C++ adds | Registers | Rust adds | Registers |\n\
     |---|--:|--:|--:|--:|--:|--:|\n"
        .to_owned()
        + &lines
}

pub fn render(rows: &[&Row], outcomes: &[Outcome]) -> String {
    let mut text = "| Row | Measure | Median | Spread | Samples | Against CUDA |\n\
                    |---|---|--:|--:|--:|--:|\n"
        .to_owned();
    for row in rows {
        text += &format!("| {} |\n", cells(row, outcomes).join(" | "));
    }
    text += &ordinary_kernels(outcomes);
    let mut remarks = String::new();
    for outcome in outcomes {
        let id = format!("`{}` {}", outcome.name, outcome.setting);
        let failure = outcome.failure.iter().map(|why| format!("FAILED: {why}"));
        for remark in outcome.notes.iter().cloned().chain(failure) {
            remarks += &format!("- {}: {remark}\n", id.trim());
        }
    }
    if !remarks.is_empty() {
        text = text + "\n" + &remarks;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rows::ROWS;

    fn outcome(name: &'static str, samples: &[f64], failed: bool) -> Outcome {
        Outcome {
            name,
            samples: [(name.to_owned(), samples.to_vec())].into(),
            failure: failed.then(|| "lost a line".to_owned()),
            ..Outcome::default()
        }
    }

    #[test]
    fn a_percentage_is_compared_by_its_distance_from_the_peer() {
        let guard = ROWS.iter().find(|row| row.name == "guard").unwrap();
        let outcomes = [
            outcome("cuda-guard", &[2.0], false),
            outcome("guard", &[6.5], false),
        ];
        assert_eq!(cells(guard, &outcomes)[5], "4.50 points");
    }

    #[test]
    fn an_ordinary_kernel_has_a_line_of_its_own() {
        let outcomes = [
            outcome("printf-gelu", &[1.5], false),
            outcome("printf-gelu-bare", &[14.0], false),
            outcome("printf-gelu-registers", &[29.0], false),
        ];
        let line = "|\n| gelu | 1.50 % | 14 to 29 | FAILED |  | FAILED |  |\n";
        assert!(ordinary_kernels(&outcomes).ends_with(line));
        assert_eq!(ordinary_kernels(&outcomes[..1]), "");
    }

    #[test]
    fn a_rate_is_compared_with_the_best_sound_peer() {
        let mapped = ROWS.iter().find(|row| row.name == "mapped").unwrap();
        let figures = |samples: &[f64], failed| {
            let outcomes = [
                outcome("printf", &[2.0], false),
                outcome("printf", &[4.0], false),
                outcome("printf", &[8.0], true),
                outcome("mapped", samples, failed),
            ];
            cells(mapped, &outcomes)[2..].join("|")
        };
        assert_eq!(
            figures(&[9000.0, 10.5, 4020.0], false),
            "4,020 M records/s|10.5 to 9,000|3|1,005 ×"
        );
        assert!(figures(&[4020.0], true).starts_with("4,020 M records/s, FAILED|"));
    }
}
