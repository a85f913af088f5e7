//! How often the macros evaluate their arguments.

use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use gprint::Logger;
use gprint::sink::Capture;
use gprint_device::{
    Format, gassert, gassert_eq, gassert_ne, gdbg, gdebug, gdisp, gfprintf, gindex, gprint,
    gprintln, gwarn,
};
use log::LevelFilter;

use crate::printed;

#[test]
fn each_macro_evaluates_each_argument_once() {
    let calls = AtomicU32::new(0);
    let next = || calls.fetch_add(1, Relaxed);
    let text = printed(|| {
        gprint!("{0} {0:x} ", next());
        gprintln!("{:1$}", next(), next() as usize);
        gfprintf!("%d\n", next());
        gdisp!(next());
        gwarn!("{}", next());
        gassert!(next() == 6, "{}", next());
        gassert_eq!(next(), 7);
        gassert_ne!(next(), 0);
        assert_eq!(gdbg!(next()), 9);
        assert_eq!(gindex!([next(), 0], next() as usize - 11), 10);
    });
    assert!(text.starts_with("0 0  1\n3\n"), "{text}");
    assert_eq!(calls.into_inner(), 12);
}

/// These arguments look like plain variables, which are borrowed before the filters run.
#[test]
fn a_filtered_call_runs_no_destructor_conversion_or_deref() {
    static EFFECTS: AtomicU32 = AtomicU32::new(0);
    fn effect<T>(value: T) -> T {
        EFFECTS.fetch_add(1, Relaxed);
        value
    }
    #[derive(Format)]
    struct Noisy(#[gprint(with = |n: &u8| effect(*n), as = u8)] u8);
    impl Drop for Noisy {
        fn drop(&mut self) {
            effect(());
        }
    }
    struct Pair;
    impl Deref for Pair {
        type Target = (u8, u8);
        fn deref(&self) -> &(u8, u8) {
            effect(&(1, 2))
        }
    }
    const NOISY: Noisy = Noisy(1);

    let (noisy, pair) = (Noisy(2), Pair);
    for (level, focus, effects) in [
        (LevelFilter::Info, "thread=0", 0),
        (LevelFilter::Debug, "thread=1", 0),
        (LevelFilter::Debug, "thread=0", 4),
    ] {
        let builder = Logger::builder().ignore_environment().level(level);
        let builder = builder.focus(focus.parse().unwrap());
        let logger = builder.sink(Capture::new()).build().unwrap();
        let kernel = || {
            gdebug!("{NOISY:?}");
            gdebug!("{noisy:?}");
            gdebug!("{}", pair.0);
        };
        // SAFETY: a single thread has nothing to race with.
        unsafe { logger.emulate(1, 1, kernel) }.unwrap();
        assert_eq!(EFFECTS.swap(0, Relaxed), effects, "{level}, {focus}");
    }
}
