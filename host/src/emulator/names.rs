//! What the two languages call things, for reports.

/// The words for things that the two languages name differently.
pub(super) struct Names {
    pub(super) barrier: &'static str,
    pub(super) breakpoint: &'static str,
    pub(super) warp_barrier: &'static str,
    pub(super) fence: &'static str,
}

pub(super) const RUST: Names = Names {
    barrier: "sync_threads",
    breakpoint: "gbreak!",
    warp_barrier: "sync_warp",
    fence: "device_fence",
};

pub(super) const CPP: Names = Names {
    barrier: "__syncthreads",
    breakpoint: "GBREAK",
    warp_barrier: "__syncwarp",
    fence: "__threadfence",
};
