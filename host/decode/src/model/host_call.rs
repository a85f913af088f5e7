//! The text of a C++ call that ran on the host itself, and so has no ring, block or thread.

use super::{Kind, Line, Site};

impl Site {
    /// The text of a call here that the host itself made, with any newline that it is due. `None` if
    /// the values in `payload` can't be read.
    pub fn host_text(&self, payload: &[u8]) -> Option<String> {
        let mut message = String::new();
        self.render(payload, &mut message)?;
        let mut text = match (self.kind(), self.level()) {
            (_, Some(level)) => format!("[{level} {self} host] {message}"),
            (Kind::Dbg | Kind::Assert, _) => format!("[{self} host] {message}").trim_end().into(),
            (Kind::Save, _) => {
                format!("gprint: {self}: GSAVE saves nothing on the host; use Logger::save")
            }
            _ => message,
        };
        if self.properties().line != Line::Continues {
            text.push('\n');
        }
        Some(text)
    }
}
