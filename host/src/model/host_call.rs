//! The text of a C++ call that ran on the host itself, and so has no ring, block or thread.

use super::{Kind, Line, Site};

/// The call's site, and its text with any newline that it is due. `None` if either part can't be read.
pub fn host_call_text(descriptor: &[u8], payload: &[u8]) -> Option<(Site, String)> {
    let (site, mut message) = (Site::parse(descriptor).ok()?, String::new());
    site.render(payload, &mut message)?;
    let mut text = match (site.kind(), site.level()) {
        (_, Some(level)) => format!("[{level} {site} host] {message}"),
        (Kind::Dbg | Kind::Assert, _) => format!("[{site} host] {message}").trim_end().into(),
        (Kind::Save, _) => {
            format!("gprint: {site}: GSAVE saves nothing on the host; use Logger::save")
        }
        _ => message,
    };
    if site.properties().line != Line::Continues {
        text.push('\n');
    }
    Some((site, text))
}
