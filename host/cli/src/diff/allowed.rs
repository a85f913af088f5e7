//! The options that say how far two floats may lie apart.

use gprint_decode::compare::Tolerance;

/// Two floats are the same if they are within any of these.
#[derive(Clone, Copy, Default, clap::Args)]
#[command(next_help_heading = "Float tolerance (none by default; within any is the same)")]
pub struct Allowed {
    /// Both --abs and --rel
    #[arg(long, value_name = "X", value_parser = amount, allow_hyphen_values = true)]
    tolerance: Option<f64>,
    /// |a - b| up to X
    #[arg(long, value_name = "X", value_parser = amount, allow_hyphen_values = true)]
    abs: Option<f64>,
    /// |a - b| up to X times the larger magnitude: `1e-5`, `0.1%`
    #[arg(long, value_name = "X", value_parser = amount, allow_hyphen_values = true)]
    rel: Option<f64>,
    /// Up to N units in the last place of the larger, in the narrower type
    #[arg(long, value_name = "N", value_parser = amount, allow_hyphen_values = true)]
    ulps: Option<f64>,
}

fn amount(text: &str) -> Result<f64, &'static str> {
    let bare = text.trim().replace('_', "");
    let (number, divisor) = bare
        .strip_suffix('%')
        .map_or((&*bare, 1.0), |number| (number, 100.0));
    let number = number.trim().parse::<f64>().ok();
    let amount = number.filter(|number| number.is_finite() && *number >= 0.0);
    (amount.map(|amount| amount / divisor))
        .ok_or("expected a number that is not negative, such as `1e-6`, `0.001` or `0.1%`")
}

impl From<Allowed> for Tolerance {
    fn from(allowed: Allowed) -> Self {
        Self {
            absolute: allowed.abs.or(allowed.tolerance),
            relative: allowed.rel.or(allowed.tolerance),
            ulps: allowed.ulps,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_as_people_type_them() {
        for text in [
            "1e-3", "1E-3", " .001 ", "0.1%", "0.1 %", "+0.001", "0.001_0",
        ] {
            assert_eq!(amount(text), Ok(0.001), "{text}");
        }
        for text in ["", "0,001", "-1", "nan", "inf", "1e", "%"] {
            assert!(amount(text).is_err(), "{text}");
        }
    }
}
