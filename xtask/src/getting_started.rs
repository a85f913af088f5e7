//! Does what docs/getting-started.md says.
//!
//! A block of `sh` has a command on each line, and the one block of `text` is what each section's last
//! command prints. Any other block is a file, which the comment on its first line names.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};

use crate::process::{Run, outside_xtask};
use crate::workspace::Workspace;
use crate::{cpp, driver};

const PAGE: &str = "docs/getting-started.md";
/// The compute capability that the page builds for.
const CAPABILITY: u32 = 75;

pub struct Page<'a> {
    workspace: &'a Workspace,
    /// Those that have commands: Rust and then C++, each on the emulator and then on a GPU.
    pub sections: [Section; 4],
    pub prints: String,
}

#[derive(Default)]
pub struct Section {
    heading: String,
    /// Each file's name and text.
    files: Vec<(String, String)>,
    commands: Vec<String>,
}

impl<'a> Page<'a> {
    pub fn read(workspace: &'a Workspace) -> Result<Self> {
        let (mut sections, mut prints) = (Vec::new(), None);
        for text in fs::read_to_string(PAGE)?.split("\n## ") {
            let mut section = Section {
                heading: text.lines().take(1).collect(),
                ..Section::default()
            };
            let blocks = text.split("```").skip(1).step_by(2);
            for (language, text) in blocks.filter_map(|block| block.split_once('\n')) {
                match language {
                    "text" => prints = Some(text.to_owned()),
                    "sh" => section.commands.extend(text.lines().map(String::from)),
                    _ => {
                        let name = text.split_whitespace().nth(1).context("an empty block")?;
                        section.files.push((name.into(), text.into()));
                    }
                }
            }
            sections.extend((!section.commands.is_empty()).then_some(section));
        }
        let other_sections = |_| anyhow!("{PAGE} should have four sections with commands");
        Ok(Self {
            workspace,
            sections: sections.try_into().map_err(other_sections)?,
            prints: prints.with_context(|| format!("{PAGE} shows no output"))?,
        })
    }

    /// Writes a section's files in `folder`, runs its commands there, and checks what the last prints.
    /// If it needs a GPU and there is none, its program is only built.
    ///
    /// `source`, such as `git = "URL"`, stands in for the paths to gprint's crates.
    pub fn follow(&self, section: &Section, folder: &Path, source: Option<&str>) -> Result<()> {
        for (name, text) in &section.files {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(
                path,
                source.map_or(text.clone(), |source| with_source(text, source)),
            )?;
        }
        let runs = !section.heading.contains("GPU")
            || driver::find().is_some_and(|driver| driver.capability >= CAPABILITY);
        for (index, line) in section.commands.iter().enumerate() {
            if let Some((_, prefix)) = line.split_once("cargo xtask dist ") {
                // The command's own release build would take minutes.
                cpp::install_for_tests(self.workspace, folder.join(prefix.trim_end_matches(')')))?;
            } else if index + 1 < section.commands.len() {
                self.shell(line, folder)?.run()?;
            } else if runs {
                let (printed, heading) = (self.shell(line, folder)?.read()?, &section.heading);
                ensure!(
                    printed == self.prints,
                    "\"{heading}\" of {PAGE} printed {printed:?}"
                );
            } else if let Some(flags) = line.strip_prefix("cargo run") {
                self.shell(&format!("cargo build{flags}"), folder)?.run()?;
            }
        }
        Ok(())
    }

    fn shell(&self, line: &str, folder: &Path) -> Result<Command> {
        let mut sh = Command::new("sh");
        outside_xtask(&mut sh)
            .args(["-c", line])
            .current_dir(folder)
            .env("CARGO_TARGET_DIR", self.workspace.outside_target()?)
            .env("CMAKE_GENERATOR", "Ninja");
        Ok(sh)
    }
}

/// Puts `source` in place of each `path = "../.."`.
fn with_source(manifest: &str, source: &str) -> String {
    let mut parts = manifest.split("path = \"../");
    let start = parts.next().unwrap_or_default().to_owned();
    parts
        .filter_map(|part| part.split_once('"'))
        .fold(start, |text, (_, rest)| text + source + rest)
}
