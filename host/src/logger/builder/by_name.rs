//! Settings given as text, under the names of their variables, as a C program gives them.

use super::Builder;
use crate::logger::Logger;
use crate::model::{Error, parse};

/// The one setting that has no variable.
const ENVIRONMENT: &str = "GPRINT_ENVIRONMENT";

/// The variable for a name such as `ring`, `save-dir` or `GPRINT_RING`.
fn variable(name: &str) -> String {
    let name = name.trim().to_uppercase().replace(['-', ' '], "_");
    format!("GPRINT_{}", name.trim_start_matches("GPRINT_"))
}

impl Builder {
    /// Takes a setting as its variable would give it. An error is a message for the user.
    #[doc(hidden)]
    pub fn set_by_name(mut self, name: &str, value: &str) -> Result<Self, String> {
        let (wanted, value) = (variable(name), value.trim());
        if wanted == ENVIRONMENT {
            self.reads_environment =
                parse::switch(value).map_err(|why| format!("{name}: {why}"))?;
            return Ok(self);
        }
        let get = |variable: &str| (variable == wanted && !value.is_empty()).then(|| value.into());
        let known = self.read_variables(get).map_err(|error| match error {
            Error::Variable { cause, .. } => format!("{name}: {cause}"),
            error => error.to_string(),
        })?;
        let distance = |known: &&str| strsim::damerau_levenshtein(known, &wanted);
        match known.into_iter().chain([ENVIRONMENT]).min_by_key(distance) {
            Some(nearest) if nearest != wanted => Err(format!(
                "`{name}` is not a setting; the nearest is `{}`",
                nearest.trim_start_matches("GPRINT_").to_lowercase()
            )),
            _ => Ok(self),
        }
    }
}

impl Logger {
    /// Changes a filter, named as for [`Builder::set_by_name`]. An empty value is its default. The outer
    /// error is a message about the name or the value.
    #[doc(hidden)]
    pub fn set_by_name(&self, name: &str, value: &str) -> Result<Result<(), Error>, String> {
        let filters = Builder::new().set_by_name(name, value)?.filters;
        match variable(name).as_str() {
            "GPRINT_LEVEL" => Ok(self.set_level(filters.level)),
            "GPRINT_FOCUS" => Ok(self.set_focus(filters.focus)),
            "GPRINT_SITES" => Ok(self.set_sites(filters.sites)),
            "GPRINT_LIMIT" => Ok(self.set_limit(filters.limit)),
            _ => Err(format!(
                "`{name}` can only be set when the logger is made; level, focus, sites and limit can be changed later"
            )),
        }
    }
}
