//! The writer still writes version 1.

use std::collections::HashSet;
use std::sync::Arc;

use super::{VERSION_1, chunks};
use crate::dump::frame::kind;
use crate::dump::{Writer, events};
use crate::model::{Event, Site};

#[test]
fn holds_every_kind_of_chunk_as_the_writer_would_write_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("again.gplog");
    let mut writer = Writer::create(&path).unwrap();
    let mut kinds = HashSet::new();
    for chunk in chunks(VERSION_1) {
        kinds.insert(chunk.kind);
        let event = match chunk.kind {
            kind::END => break,
            kind::SITE => Event::Site(Arc::new(Site::parse(&chunk.payload).unwrap())),
            kind => events::decode(kind, &chunk.payload).unwrap(),
        };
        writer.write(&event).unwrap();
    }
    writer.finish().unwrap();
    assert_eq!(kinds, (kind::SITE..=kind::END).collect());
    assert!(std::fs::read(path).unwrap() == VERSION_1);
}
