//! What the emulator needs of the running program: the `__shared__` variables of it and of the
//! libraries that it has loaded, and its sanitizer.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::fs::File;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::slice;
use std::sync::{Arc, Mutex};

use memmap2::Mmap;

use super::symbols::{self, ALIGNMENT, MARGIN_BYTES, Symbol};
use crate::emulator::margins::Placed;
use crate::util::{lock, warn};

/// How much of a file's start must equal what was loaded. That covers its headers and its build id.
const COMPARED_BYTES: usize = 1024;

unsafe extern "C" {
    /// Takes a module's id and an offset in its thread-local segment. It gives this thread's address
    /// of that, and allocates the segment if need be.
    fn __tls_get_addr(module_and_offset: *const [usize; 2]) -> *mut u8;
}

/// A program or library that has `__shared__` variables.
struct Module {
    /// The loader's id for its thread-local segment. A library that is loaded later may get it too.
    id: usize,
    /// The start of its file.
    head: Vec<u8>,
    /// `None` if they can't be read.
    symbols: Option<Vec<Symbol>>,
}

/// The program, as one launch finds it.
pub(crate) struct Program {
    modules: Vec<Arc<Module>>,
    dynamic_bytes: usize,
}

/// What a walk over the loaded modules has, and what it has found.
struct Walk<'a> {
    known: &'a [Arc<Module>],
    found: Vec<Arc<Module>>,
}

impl Program {
    /// Reads the symbols of each module only once.
    pub(crate) fn find(dynamic_bytes: usize) -> Self {
        static KNOWN: Mutex<Vec<Arc<Module>>> = Mutex::new(Vec::new());
        let mut known = lock(&KNOWN);
        let mut walk = Walk {
            known: &known,
            found: Vec::new(),
        };
        // SAFETY: `visit` takes a `Walk`.
        unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut walk).cast()) };
        *known = walk.found;
        Self {
            modules: known.clone(),
            dynamic_bytes,
        }
    }
}

unsafe extern "C" fn visit(info: *mut libc::dl_phdr_info, _: usize, walk: *mut c_void) -> c_int {
    // SAFETY: the loader describes a module that stays loaded meanwhile, and `find` passes a `Walk`.
    let (info, walk) = unsafe { (&*info, &mut *walk.cast::<Walk<'_>>()) };
    // SAFETY: as above.
    let headers = unsafe { slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) };
    let find = |kind| headers.iter().find(|header| header.p_type == kind);
    if let (Some(segment), Some(first)) = (find(libc::PT_TLS), find(libc::PT_LOAD))
        && segment.p_align as usize >= ALIGNMENT
    {
        let start = std::ptr::with_exposed_provenance((info.dlpi_addr + first.p_vaddr) as usize);
        let len = COMPARED_BYTES.min(first.p_filesz as usize);
        // SAFETY: the first segment is mapped and readable, and the name is a C string.
        let (head, name) = unsafe {
            (
                slice::from_raw_parts(start, len),
                CStr::from_ptr(info.dlpi_name),
            )
        };
        let id = info.dlpi_tls_modid;
        let known = walk
            .known
            .iter()
            .find(|known| known.id == id && known.head == head);
        let read = || Arc::new(Module::read(id, head, name, segment.p_memsz as usize));
        walk.found.push(known.cloned().unwrap_or_else(read));
    }
    0
}

impl Module {
    fn read(id: usize, head: &[u8], name: &CStr, segment_bytes: usize) -> Self {
        let (path, name) = match name.to_bytes() {
            [] => (Path::new("/proc/self/exe"), "the program".into()),
            path => (Path::new(OsStr::from_bytes(path)), name.to_string_lossy()),
        };
        // SAFETY: the process runs this file's code, so it already relies on the file not changing.
        let file = File::open(path).and_then(|file| unsafe { Mmap::map(&file) });
        let file = file.ok().filter(|file| file.starts_with(head));
        let symbols = file.and_then(|file| symbols::read(&file, segment_bytes));
        if symbols.is_none() {
            warn(format_args!(
                "{name} is stripped, or its file has changed, so the emulator can't find its __shared__ variables. \
                 It won't check them, and a block that waits for another may hang. Build it with its symbols."
            ));
        }
        let head = head.to_vec();
        Self { id, head, symbols }
    }
}

impl Program {
    /// Where the calling OS thread has each `__shared__` variable, with its name. Dynamic shared memory
    /// has none.
    ///
    /// Only kernels use them, and each has its own half of the padding on each side. They last as long
    /// as the thread, unless the program unloads a library of kernels during an emulation, which the
    /// manual rules out.
    pub(super) fn shared_variables(&self) -> Vec<(Option<Arc<str>>, Placed)> {
        let mut all = Vec::new();
        for module in &self.modules {
            // SAFETY: the id is that of a loaded module.
            let base = unsafe { __tls_get_addr(&[module.id, 0]) };
            for Symbol {
                name,
                bytes,
                extent,
            } in module.symbols.iter().flatten()
            {
                let end = match name {
                    Some(_) => bytes.end,
                    None => bytes.end.min(bytes.start + self.dynamic_bytes),
                };
                let (array, extent) = (
                    bytes.start..end,
                    extent.start..extent.end.min(end + MARGIN_BYTES),
                );
                all.push((
                    name.clone(),
                    Placed {
                        base,
                        array,
                        extent,
                    },
                ));
            }
        }
        all
    }

    /// False if the program may have other variables. Blocks then can't take turns on an OS thread.
    pub(crate) fn are_all_known(&self) -> bool {
        self.modules.iter().all(|module| module.symbols.is_some())
    }

    /// Notes that the frames at these addresses will never return. AddressSanitizer would still guard
    /// their arrays, and report the next use of that memory.
    pub(crate) fn forget_frames(&self, stack: Range<usize>) {
        type Unpoison = unsafe extern "C" fn(*const c_void, usize);
        // SAFETY: the sanitizer's function has this type, and takes any mapped range.
        unsafe {
            let found = libc::dlsym(
                libc::RTLD_DEFAULT,
                c"__asan_unpoison_memory_region".as_ptr(),
            );
            if let Some(unpoison) = std::mem::transmute::<*mut c_void, Option<Unpoison>>(found) {
                unpoison(std::ptr::with_exposed_provenance(stack.start), stack.len());
            }
        }
    }
}
