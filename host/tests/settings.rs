//! Settings as people mistype them.

use gprint::{Focus, Sites};

#[test]
fn mistakes_in_focus_show_the_right_form() {
    for text in [
        "5",
        "blok=0",
        "block=",
        "block=0 block=1",
        "thread=4..4",
        "thread=1,2,3,4",
        "block=-1",
        "block=1 2",
        "thread=x",
    ] {
        assert!(
            text.parse::<Focus>()
                .unwrap_err()
                .to_string()
                .contains("block=0 thread=0..4"),
            "{text}"
        );
    }
}

#[test]
fn mistakes_in_sites_show_the_right_form() {
    for text in [
        "40",
        "data",
        "data.rs:x",
        "data.rs 40",
        "data.rs:40,52",
        "a.rs b.rs",
    ] {
        assert!(
            text.parse::<Sites>()
                .unwrap_err()
                .to_string()
                .contains("lib.rs:40"),
            "{text}"
        );
    }
}
