//! Finds the `__shared__` variables in the symbol table of a program or library.
//!
//! They are the thread-local variables with the alignment that `qualifiers.hpp` gives them.

use std::ops::Range;
use std::sync::Arc;

use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

/// That of every `__shared__` variable, and so of the thread-local segment that has one.
pub(super) const ALIGNMENT: usize = 8192;
/// How many unused bytes on each side of a variable are watched.
pub(super) const MARGIN_BYTES: usize = 1024;
/// The symbol that `extern_shared.cuh` defines.
const DYNAMIC: &str = "gprint_detail_dynamic_shared";

/// A `__shared__` variable. The ranges are offsets in its module's thread-local segment.
pub(super) struct Symbol {
    /// `None` for dynamic shared memory.
    pub(super) name: Option<Arc<str>>,
    pub(super) bytes: Range<usize>,
    /// The variable and its margins.
    pub(super) extent: Range<usize>,
}

/// Any thread-local variable of a module, or a label.
struct ThreadLocal<'a> {
    name: &'a str,
    bytes: Range<usize>,
    has_initial_value: bool,
}

/// Those of an ELF file, in the order of their offsets. `None` if the file has been stripped.
fn thread_locals(file: &[u8]) -> Option<Vec<ThreadLocal<'_>>> {
    let file = object::File::parse(file).ok()?;
    file.symbol_table()?;
    let symbols = file
        .symbols()
        .filter(|symbol| symbol.kind() == SymbolKind::Tls);
    let defined = symbols.filter_map(|symbol| {
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        let start = symbol.address() as usize;
        Some(ThreadLocal {
            name: symbol.name().ok()?,
            bytes: start..start + symbol.size() as usize,
            has_initial_value: section.kind() == SectionKind::Tls,
        })
    });
    let mut all = Vec::from_iter(defined);
    // `DYNAMIC` comes before its aliases.
    all.sort_by_key(|local| (local.bytes.start, local.name != DYNAMIC));
    Some(all)
}

/// The variables of an ELF file whose thread-local segment has `segment_bytes`. `None` if the file
/// has been stripped.
pub(super) fn read(file: &[u8], segment_bytes: usize) -> Option<Vec<Symbol>> {
    let (labels, mut all): (Vec<_>, Vec<_>) =
        (thread_locals(file)?.into_iter()).partition(|local| local.bytes.is_empty());
    all.dedup_by_key(|local| local.bytes.start);
    let shared = all.iter().enumerate().filter_map(|(index, local)| {
        let (name, Range { start, end }) = (local.name, local.bytes.clone());
        let last_end = all[..index].last().map_or(0, |last| last.bytes.end);
        let next_start = all
            .get(index + 1)
            .map_or(segment_bytes, |next| next.bytes.start);
        let ends = labels.iter().map(|label| label.bytes.end).chain([last_end]);
        let padding = ends.filter_map(|end| start.checked_sub(end)).min()?;
        // Any variable may lie at such an offset by chance. So it must follow more padding than other
        // variables need, or be a function's, or be the one that we name.
        let is_ours = padding >= 64 || name.starts_with("_ZZ") || name == DYNAMIC;
        let is_shared = start.is_multiple_of(ALIGNMENT) && is_ours && !local.has_initial_value;
        // Two neighbours each get half of the bytes between them.
        let margin = |from: usize, to: usize| (to.saturating_sub(from) / 2).min(MARGIN_BYTES);
        (is_shared && end <= segment_bytes).then(|| Symbol {
            name: (name != DYNAMIC).then(|| demangled(name).into()),
            bytes: start..end,
            extent: start - margin(last_end, start)..end + margin(end, next_start),
        })
    });
    Some(shared.collect())
}

/// As in `reduce(float const*)::tile`.
fn demangled(name: &str) -> String {
    let symbol = cpp_demangle::Symbol::new(name)
        .ok()
        .filter(|_| name.starts_with("_Z"));
    let text = symbol.and_then(|symbol| symbol.demangle().ok());
    text.unwrap_or_else(|| name.to_owned())
}
