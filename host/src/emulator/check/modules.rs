//! What the loader knows: the program's static and thread-local memory, and its hooks for the checker.

use std::ops::Range;

use super::Watch;

/// A part of the program or of a library.
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub(super) enum Segment {
    Static,
    /// Constants, or this OS thread's variables with initial values, such as `threadIdx`.
    Unshared,
    /// Its other variables, among which are the `__shared__` ones.
    ThreadLocal,
}

#[cfg(not(target_os = "linux"))]
pub(super) fn segment_at(_: usize) -> Option<(Segment, Range<usize>)> {
    None
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn hooks_of_program() -> Option<Watch> {
    None
}

#[cfg(target_os = "linux")]
pub(super) fn segment_at(address: usize) -> Option<(Segment, Range<usize>)> {
    use std::ffi::{c_int, c_void};

    type Search = (usize, Option<(Segment, Range<usize>)>);
    unsafe extern "C" fn visit(
        info: *mut libc::dl_phdr_info,
        _: usize,
        search: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes a module that stays loaded meanwhile, and passes on a `Search`.
        let (info, (address, found)) = unsafe { (&*info, &mut *search.cast::<Search>()) };
        // SAFETY: as above.
        for header in unsafe { std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) }
        {
            let (start, rest) = match header.p_type {
                libc::PT_LOAD => ((info.dlpi_addr + header.p_vaddr) as usize, Segment::Static),
                libc::PT_TLS if !info.dlpi_tls_data.is_null() => {
                    (info.dlpi_tls_data.addr(), Segment::ThreadLocal)
                }
                _ => continue,
            };
            let is_writable = header.p_type == libc::PT_LOAD && header.p_flags & libc::PF_W != 0;
            let middle = start
                + if is_writable {
                    0
                } else {
                    header.p_filesz as usize
                };
            let parts = [
                (Segment::Unshared, start..middle),
                (rest, middle..start + header.p_memsz as usize),
            ];
            *found = found
                .take()
                .or(parts.into_iter().find(|part| part.1.contains(address)));
        }
        found.is_some().into()
    }
    let mut search: Search = (address, None);
    // SAFETY: `visit` takes a `Search`.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
    search.1
}

/// The hooks that `gprint-rustc` has linked into the program, if it built it.
#[cfg(target_os = "linux")]
pub(crate) fn hooks_of_program() -> Option<Watch> {
    static FOUND: std::sync::LazyLock<Option<Watch>> = std::sync::LazyLock::new(|| {
        // SAFETY: the function of this name has this type.
        unsafe {
            let found = libc::dlsym(libc::RTLD_DEFAULT, c"gprint_detail_watch".as_ptr());
            std::mem::transmute::<*mut std::ffi::c_void, Option<Watch>>(found)
        }
    });
    *FOUND
}
