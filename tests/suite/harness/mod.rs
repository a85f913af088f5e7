//! What lets one test run on both back ends.

#[cfg(not(feature = "gpu"))]
mod emulator;
#[cfg(feature = "gpu")]
pub mod gpu;
mod ledger;
mod process;
mod signals;

use std::fmt::Debug;

use gprint::sink::Capture;
use gprint::{Builder, Logger, Loss, Order};

#[cfg(not(feature = "gpu"))]
pub use emulator::{Rig, pinned_mut, shared};
#[cfg(feature = "gpu")]
pub use gpu::{Rig, pinned_mut, shared};
pub use ledger::Ledger;
pub use process::{Children, isolated};
pub use signals::{Flag, Gate, wait_until};

pub const GPU: bool = cfg!(feature = "gpu");

/// A heavy test's size: in full on a GPU, and on the emulator only if asked.
pub fn scaled(full: u32, emulated: u32) -> u32 {
    let asked = std::env::var_os("GPRINT_TEST_FULL").is_some_and(|value| value != "0");
    if GPU || asked { full } else { emulated }
}

/// A kernel of `suite_kernels` with its arguments.
pub struct Kernel {
    pub name: &'static str,
    /// Each launch parameter, in the low bytes of a word.
    #[cfg_attr(not(feature = "gpu"), expect(dead_code))]
    pub parameters: Vec<u64>,
    pub on_cpu: Box<dyn Fn()>,
}

/// `kernel!(module::name(arguments))` makes a [`Kernel`]. Slices and pointers come from [`pinned`].
macro_rules! kernel {
    ($module:ident::$name:ident($($argument:expr),*)) => {
        kernel!(@bind $module $name [] $($argument,)*)
    };
    (@bind $module:ident $name:ident [$($bound:ident)*] $first:expr, $($rest:expr,)*) => {{
        let argument = $first;
        kernel!(@bind $module $name [$($bound)* argument] $($rest,)*)
    }};
    (@bind $module:ident $name:ident [$($bound:ident)*]) => {
        $crate::harness::Kernel {
            // SAFETY: each test gives its kernel the memory and the launch that it asks for.
            on_cpu: Box::new(move || unsafe { suite_kernels::$module::$name($($bound),*) }),
            name: stringify!($name),
            parameters: <[Vec<u64>]>::concat(&[$($crate::harness::Argument::parameters($bound)),*]),
        }
    };
}

/// Stands in for tests that this back end can't run, so that the report names them.
#[cfg(not(all(cubin, feature = "gpu")))]
macro_rules! skipped {
    ($reason:literal: $($name:ident),+) => {$(
        #[test]
        #[ignore = $reason]
        fn $name() {
            panic!($reason);
        }
    )+};
}

pub trait Argument {
    fn parameters(self) -> Vec<u64>;
}

impl Argument for u32 {
    fn parameters(self) -> Vec<u64> {
        vec![self.into()]
    }
}

impl Argument for usize {
    fn parameters(self) -> Vec<u64> {
        vec![self as u64]
    }
}

impl<T> Argument for *mut T {
    fn parameters(self) -> Vec<u64> {
        vec![self.expose_provenance() as u64]
    }
}

impl<T> Argument for &[T] {
    fn parameters(self) -> Vec<u64> {
        vec![self.as_ptr().expose_provenance() as u64, self.len() as u64]
    }
}

/// A copy that kernels and the host both reach at one address. It is never freed.
pub fn pinned<T: Copy>(values: &[T]) -> &'static [T] {
    pinned_mut(values)
}

/// A grid or a block.
#[derive(Clone, Copy, Debug)]
pub struct Extent(pub (u32, u32, u32));

impl Extent {
    pub fn count(self) -> u32 {
        let (x, y, z) = self.0;
        x * y * z
    }
}

impl From<u32> for Extent {
    fn from(x: u32) -> Self {
        Self((x, 1, 1))
    }
}

impl From<(u32, u32, u32)> for Extent {
    fn from(extent: (u32, u32, u32)) -> Self {
        Self(extent)
    }
}

/// A builder that the `GPRINT_*` variables of whoever runs the tests don't reach.
pub fn builder() -> Builder {
    Logger::builder().ignore_environment()
}

impl Rig {
    /// A rig that logs to memory as well.
    pub fn capturing(builder: Builder) -> (Self, Capture) {
        let capture = Capture::new();
        (Self::new(builder.sink(capture.clone())), capture)
    }
}

/// What one launch logs, in thread order. It must succeed, and lose nothing.
#[track_caller]
pub fn capture(grid: impl Into<Extent>, block: impl Into<Extent>, kernel: &Kernel) -> Capture {
    capture_with(builder().order(Order::Thread), grid, block, kernel)
}

#[track_caller]
pub fn capture_with(
    builder: Builder,
    grid: impl Into<Extent>,
    block: impl Into<Extent>,
    kernel: &Kernel,
) -> Capture {
    let (rig, capture) = Rig::capturing(builder);
    rig.run(grid, block, kernel).unwrap();
    let notices: Vec<_> = capture.notices().iter().map(ToString::to_string).collect();
    assert!(
        notices.is_empty(),
        "after {} records: {notices:#?}",
        capture.records().len()
    );
    capture
}

/// Holds a kernel's `say!` calls to std's `format!`.
#[track_caller]
pub fn assert_agrees_with_std(grid: u32, block: u32, kernel: &Kernel) {
    let expected = suite_kernels::reference::text(grid * block, &kernel.on_cpu);
    assert!(!expected.is_empty());
    assert_text(&capture(grid, block, kernel).text(), &expected);
}

/// Compares long texts, and shows where they part.
#[track_caller]
pub fn assert_text(actual: &str, expected: &str) {
    let lines = |text| str::split_inclusive(text, '\n').collect::<Vec<_>>();
    assert_items(&lines(actual), &lines(expected));
}

/// Compares long lists, and shows where they part.
#[track_caller]
pub fn assert_items<T: PartialEq + Debug>(actual: &[T], expected: &[T]) {
    if actual == expected {
        return;
    }
    let same = actual
        .iter()
        .zip(expected)
        .take_while(|(a, b)| a == b)
        .count();
    let excerpt = |items: &[T]| -> String {
        let near = items
            .iter()
            .enumerate()
            .skip(same.saturating_sub(1))
            .take(4);
        near.map(|(index, item)| format!("  {index}: {:.300}\n", format!("{item:?}")))
            .collect()
    };
    panic!(
        "they part at item {same}\ngot {} items:\n{}expected {}:\n{}",
        actual.len(),
        excerpt(actual),
        expected.len(),
        excerpt(expected)
    );
}

#[track_caller]
pub fn assert_contains(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text:.3000}");
    }
}

/// How many records were reported lost. Each count must be exact.
#[track_caller]
pub fn lost(losses: &[Loss]) -> u64 {
    assert!(losses.iter().all(Loss::is_exact), "{}", list(losses));
    losses.iter().map(Loss::count).sum()
}

pub fn list(items: &[impl ToString]) -> String {
    items.iter().map(|item| item.to_string() + "\n").collect()
}

pub fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    lines
}

/// What `lines::tagged` prints on this many threads, in thread order.
pub fn tagged_text(tag: u32, threads: u32) -> String {
    (0..threads)
        .map(|i| format!("tag {tag} thread {i}\n"))
        .collect()
}
