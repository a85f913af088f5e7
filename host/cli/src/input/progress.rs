//! A bar for work that takes long.

use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// How long work goes on before a progress bar appears.
const LONG_WORK: Duration = Duration::from_millis(500);

/// A progress bar on stderr, if that is a terminal. Dropping it erases the bar.
pub struct Progress {
    pub bar: ProgressBar,
    /// When the work began, until the bar is shown.
    start: Option<Instant>,
}

impl Progress {
    /// Without a label there is never a bar.
    pub fn new(label: Option<&str>, len: Option<u64>) -> Self {
        let template = match len {
            Some(_) => "{msg} {wide_bar} {percent}%, {eta} left",
            None => "{msg} {bytes}",
        };
        let style = ProgressStyle::with_template(template).expect("both templates are valid");
        let bar = ProgressBar::with_draw_target(len, ProgressDrawTarget::hidden());
        Self {
            bar: bar
                .with_style(style)
                .with_message(label.unwrap_or_default().to_owned()),
            start: label.map(|_| Instant::now()),
        }
    }

    /// Moves the bar, and shows it if the work has gone on for `LONG_WORK`.
    pub fn advance_to(&mut self, position: u64) {
        if self
            .start
            .take_if(|start| start.elapsed() > LONG_WORK)
            .is_some()
        {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.set_position(position);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// The label for a progress bar if stdout is a file, and otherwise `None`: a bar would garble text
/// that goes to the terminal, or to a pager on it.
pub fn label_if_stdout_is_file(label: &str) -> Option<&str> {
    let is_file = Path::new("/dev/stdout").is_file();
    is_file.then_some(label)
}
