//! What cargo's JSON messages say about a kernel build.

use std::path::PathBuf;

use serde_json::Value;

use crate::Error;

#[derive(Default)]
pub(crate) struct Messages {
    /// The file that the build made.
    pub(crate) ptx: Option<PathBuf>,
    /// The manifests of the local crates that went into it.
    pub(crate) manifests: Vec<PathBuf>,
    /// rustc's warnings and errors, as it would print them.
    pub(crate) diagnostics: String,
    /// The first of rustc's errors for which [`Error`] has a clearer message.
    pub(crate) known_error: Option<Error>,
}

impl Messages {
    pub(crate) fn read(stdout: &str) -> Self {
        let mut messages = Self::default();
        // Skip lines that are not JSON: procedural macros may print their own.
        for message in stdout
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        {
            match text(&message["reason"]) {
                "compiler-artifact" => messages.artifact(&message),
                "compiler-message" => messages.diagnostic(&message),
                _ => {}
            }
        }
        messages
    }

    fn artifact(&mut self, message: &Value) {
        if text(&message["package_id"]).starts_with("path+") {
            self.manifests.push(text(&message["manifest_path"]).into());
        }
        let mut files = message["filenames"]
            .as_array()
            .into_iter()
            .flatten()
            .map(text);
        if let Some(ptx) = files.find(|file| file.ends_with(".ptx")) {
            self.ptx = Some(ptx.into());
        }
    }

    fn diagnostic(&mut self, message: &Value) {
        self.diagnostics
            .push_str(text(&message["message"]["rendered"]));
        if self.known_error.is_none() {
            self.known_error = match text(&message["message"]["message"]) {
                "can't find crate for `std`" | "can't find crate for `alloc`" => {
                    Some(Error::NeedsStd {
                        name: text(&message["target"]["name"]).to_owned(),
                    })
                }
                "`#[panic_handler]` function required, but not found" => {
                    Some(Error::NoPanicHandler)
                }
                _ => None,
            };
        }
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
