//! signals.rs, for a system without Unix's signals: no crash is seen, and no page is guarded.

pub(super) type Observer<'a> = dyn Fn(&'static str, Option<usize>) -> bool + 'a;

pub(super) fn install_handlers() {}

pub(super) fn with_handler_stack(body: impl FnOnce()) {
    body();
}

pub(super) fn observe<R>(_observer: &Observer<'_>, body: impl FnOnce() -> R) -> R {
    body()
}

pub(super) fn page_bytes() -> usize {
    4 << 10
}

pub(super) unsafe fn guard(_start: *mut u8, _bytes: usize, _is_on: bool) -> std::io::Result<()> {
    Ok(())
}
