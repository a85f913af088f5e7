//! The dump of the calls that the host itself makes. It stands beside the kernels', as a reference for them.

use std::ffi::c_int;
use std::io;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use gprint_wire::batch::{FRAGMENT_WORDS, HEADER_WORDS, Header, MORE, pack_site};

use super::{Writer, path};
use crate::model::{Event, Site, Source, parse};

const SOURCE: Source = Source {
    id: 1,
    device: None,
};

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
}

/// The dump and its process's id, or the error that has yet to be returned.
type State = io::Result<Option<(Writer, u32)>>;

/// Made at the host's first call.
static DUMP: OnceLock<Mutex<State>> = OnceLock::new();

fn create() -> State {
    let pattern = parse::variable("GPRINT_DUMP").and_then(parse::dump_path);
    // A device or a pipe can take only the kernels' dump.
    let Some(pattern) = pattern.filter(|path| !path.exists() || path.is_file()) else {
        return Ok(None);
    };
    let writer = Writer::create_or_number(&path::with_suffix(&pattern, "-host"))
        .map_err(io::Error::other)?;
    atexit(finish_host_dump);
    Ok(Some((writer, std::process::id())))
}

/// Ends the dump of the host's own calls, if there is one, as `exit` does. One that is in the middle of a
/// call stays cut off.
pub extern "C" fn finish_host_dump() {
    if let Some(Ok(mut state)) = DUMP.get().map(Mutex::try_lock)
        && let Ok(Some((writer, process))) = std::mem::replace(&mut *state, Ok(None))
        && process == std::process::id()
    {
        // A dump that lacks its end says so.
        let _ = writer.finish();
    }
}

/// Adds a call to the host's dump, if `GPRINT_DUMP` is set. After one error there is no dump.
pub fn record_host_call(site: &Arc<Site>, payload: &[u8]) -> io::Result<()> {
    let dump = DUMP.get_or_init(|| Mutex::new(create()));
    let mut state = dump.lock().unwrap_or_else(PoisonError::into_inner);
    let written = match &mut *state {
        Ok(Some((writer, process))) if *process == std::process::id() => (writer
            .write(&Event::Site(Arc::clone(site))))
        .and_then(|()| {
            writer.write(&Event::Batches {
                source: SOURCE,
                words: batches(site, payload),
            })
        })
        .and_then(|()| writer.flush()),
        Ok(_) => Ok(()),
        Err(error) => Err(io::Error::other(error.to_string())),
    };
    written.inspect_err(|_| *state = Ok(None))
}

/// The record as thread 0 of the emulator's first launch would write it.
fn batches(site: &Site, payload: &[u8]) -> Vec<u64> {
    const FRAGMENT_BYTES: usize = 8 * FRAGMENT_WORDS;
    let (mut words, mut rest) = (Vec::new(), payload);
    for fragment in 0.. {
        let bytes;
        (bytes, rest) = rest.split_at(rest.len().min(FRAGMENT_BYTES));
        let header = Header {
            site_and_words: pack_site(site.id(), bytes.len().div_ceil(8) as u64),
            lanes: 1,
            shape: if rest.is_empty() { 0 } else { MORE },
            grid: 1,
            fragment,
            ..Header::default()
        };
        let start = words.len();
        words.extend(bytemuck::cast::<_, [u64; HEADER_WORDS]>(header));
        words.resize(start + header.batch_words(), 0);
        bytemuck::cast_slice_mut(&mut words[start + HEADER_WORDS..])[..bytes.len()]
            .copy_from_slice(bytes);
        if rest.is_empty() {
            break;
        }
    }
    words
}
