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
    pub(super) room: Range<usize>,
}

/// The variables of an ELF file whose thread-local segment has `segment_bytes`. `None` if the file
/// has been stripped.
pub(super) fn read(file: &[u8], segment_bytes: usize) -> Option<Vec<Symbol>> {
    let file = object::File::parse(file).ok()?;
    file.symbol_table()?;
    let thread_local = |symbol: object::Symbol<'_, '_>| {
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        let (start, size) = (symbol.address() as usize, symbol.size() as usize);
        let has_value = section.kind() == SectionKind::Tls;
        Some((
            start..start + size,
            symbol.name().ok()?.to_owned(),
            has_value,
        ))
    };
    let symbols = file.symbols();
    let symbols = symbols.filter(|symbol| symbol.kind() == SymbolKind::Tls && symbol.size() != 0);
    let mut all: Vec<_> = symbols.filter_map(thread_local).collect();
    // Of the names for one address the first stays, and that is to be `DYNAMIC`, not an alias.
    all.sort_by_key(|(bytes, name, _)| (bytes.start, name != DYNAMIC));
    all.dedup_by_key(|(bytes, ..)| bytes.start);

    let shared = all
        .iter()
        .enumerate()
        .filter_map(|(index, (bytes, name, has_value))| {
            let before = bytes
                .start
                .saturating_sub(all[..index].last().map_or(0, |last| last.0.end));
            let next = all
                .get(index + 1)
                .map_or(segment_bytes, |next| next.0.start);
            let after = next.saturating_sub(bytes.end);
            // Any variable may lie at such an offset by chance. So it must follow padding, or be a
            // function's, or be the one that we name.
            let is_ours = before >= 64 || name.starts_with("_ZZ") || name == DYNAMIC;
            let is_shared = bytes.start.is_multiple_of(ALIGNMENT) && is_ours && !has_value;
            // Two neighbours each get half of the bytes between them.
            let margin = |unused: usize| (unused / 2).min(MARGIN_BYTES);
            (is_shared && bytes.end <= segment_bytes).then(|| Symbol {
                name: (name != DYNAMIC).then(|| demangled(name).into()),
                bytes: bytes.clone(),
                room: bytes.start - margin(before)..bytes.end + margin(after),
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
