//! Settings given as text, under the names of their variables, as a C program gives them.

use gprint_decode::parse;

use super::builder::Builder;
use super::state::Logger;
use crate::model::Error;

/// The one setting that has no variable.
const ENVIRONMENT: &str = "GPRINT_ENVIRONMENT";

/// The variable for a name such as `ring`, `save-dir` or `GPRINT_RING`.
fn variable(name: &str) -> String {
    let name = name.trim().to_uppercase().replace(['-', ' '], "_");
    format!("GPRINT_{}", name.trim_start_matches("GPRINT_"))
}

fn refusal(reason: String) -> Error {
    Error::Setting { reason }
}

impl Builder {
    /// Takes a setting as its variable would give it. The name may lack `GPRINT_`, as in `order`.
    pub fn set_by_name(mut self, name: &str, value: &str) -> Result<Self, Error> {
        let (wanted, value) = (variable(name), value.trim());
        if wanted == ENVIRONMENT {
            self.reads_environment =
                parse::switch(value).map_err(|why| refusal(format!("{name}: {why}")))?;
            return Ok(self);
        }
        let get = |variable: &str| (variable == wanted && !value.is_empty()).then(|| value.into());
        let known = self.read_variables(get).map_err(|error| match error {
            Error::Variable { cause, .. } => refusal(format!("{name}: {cause}")),
            error => error,
        })?;
        let distance = |known: &&str| strsim::damerau_levenshtein(known, &wanted);
        match known.into_iter().chain([ENVIRONMENT]).min_by_key(distance) {
            Some(nearest) if nearest != wanted => Err(refusal(format!(
                "`{name}` is not a setting; the nearest is `{}`",
                nearest.trim_start_matches("GPRINT_").to_lowercase()
            ))),
            _ => Ok(self),
        }
    }
}

impl Logger {
    /// Changes a filter, named as for [`Builder::set_by_name`]. An empty value is its default.
    pub fn set_by_name(&self, name: &str, value: &str) -> Result<(), Error> {
        let filters = Logger::builder().set_by_name(name, value)?.filters;
        match variable(name).as_str() {
            "GPRINT_LEVEL" => self.set_level(filters.level),
            "GPRINT_FOCUS" => self.set_focus(filters.focus),
            "GPRINT_SITES" => self.set_sites(filters.sites),
            "GPRINT_LIMIT" => self.set_limit(filters.limit),
            _ => Err(refusal(format!(
                "`{name}` can only be set when the logger is made; level, focus, sites and limit can be changed later"
            ))),
        }
    }
}
