//! The text of a call that the host itself makes.

use super::{Kind, Line, Site};

impl Site {
    /// The message of a call here that the host itself made. `None` if the values in `payload` can't be
    /// read.
    pub(crate) fn host_message(&self, payload: &[u8]) -> Option<String> {
        let mut message = String::new();
        self.render(payload, &mut message).map(|()| message)
    }

    /// That message as it is printed, with any prefix and newline that it is due.
    pub fn host_text(&self, message: &str) -> String {
        let mut text = match (self.kind(), self.level()) {
            (_, Some(level)) => format!("[{level} {self} host] {message}"),
            (Kind::Dbg | Kind::Assert, _) => format!("[{self} host] {message}").trim_end().into(),
            (Kind::Save, _) if self.is_cpp() => {
                format!("gprint: {self}: GSAVE saves nothing on the host; use Logger::save")
            }
            (Kind::Save, _) => {
                format!("gprint: {self}: gsave! saves nothing on the host; use Array::save")
            }
            _ => message.to_owned(),
        };
        if self.properties().line != Line::Continues {
            text.push('\n');
        }
        text
    }
}
