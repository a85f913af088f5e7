//! What the two languages call things, for reports.

/// The words for things that the two languages name differently.
pub(super) struct Names {
    pub(super) barrier: &'static str,
    pub(super) breakpoint: &'static str,
    /// Follows "set GPRINT_EARLY_RETURN=1".
    pub(super) early_return: &'static str,
}

pub(super) const RUST: Names = Names {
    barrier: "sync_threads",
    breakpoint: "gbreak!",
    early_return: " or call `Builder::early_return`",
};

pub(super) const CPP: Names = Names {
    barrier: "__syncthreads",
    breakpoint: "GBREAK",
    early_return: "",
};
