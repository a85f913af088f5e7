//! The memory through which kernels and the host share a ring. Offsets and positions are in
//! 64-bit words.

/// The version of the protocol in this module. Nothing of it is stored, so any release may raise it.
pub const VERSION: u16 = 3;
/// What the name of a module's [`handle`] starts with. The protocol's version follows, in decimal.
pub const HANDLE_PREFIX: &str = "GPRINT_HANDLE_V";
/// The name of the `.global` array that holds the [`handle`].
pub const HANDLE_SYMBOL: &core::ffi::CStr = c"GPRINT_HANDLE_V3";

/// The smallest ring: four of the largest batches.
pub const MIN_RING_BYTES: u64 = 64 << 10;
/// The largest ring: offsets within it have 32 bits.
pub const MAX_RING_BYTES: u64 = 16 << 30;

/// How many launches a ring tells apart by name. A launch's slot is its grid id modulo this.
pub const LAUNCH_SLOTS: usize = 1 << 16;

/// A launch's entry in [`control::PICKED`] if the focus picks it.
pub const fn picked_entry(grid: u32) -> u64 {
    1 << 32 | grid as u64
}

/// The array in each module through which its kernels find a ring. All zeros means that no logger
/// is attached. The host may rewrite it while kernels run, so each word is safe to use whatever the
/// others hold.
pub mod handle {
    /// The bits of [`super::gate`].
    pub const GATE: usize = 0;
    /// The address of the [`super::control`] block, or zero.
    pub const CONTROL: usize = 1;
    /// A random number, by which the host knows that this memory is still the handle that it wrote.
    pub const TOKEN: usize = 2;
    /// The handle's length.
    pub const WORDS: usize = 3;
    /// The word that follows a handle which can't have its name, as under cuda-oxide. Its low 16 bits are
    /// the protocol's version.
    pub const SIGNATURE: u64 = u64::from_be_bytes(*b"gprint\0\0") | super::VERSION as u64;
}

/// The switches in a handle. Bit 0 lets unlevelled records through, bits 1 to 5 each level.
pub mod gate {
    /// Test the thread against the focus.
    pub const FOCUS: u32 = 1 << 8;
    /// Look the place up, to see whether it is muted.
    pub const PLACES: u32 = 1 << 9;
    /// Enforce the budget. Needs [`PLACES`].
    pub const BUDGET: u32 = 1 << 10;
    /// Test whether the focus has picked the launch. Needs [`FOCUS`].
    pub const LAUNCHES: u32 = 1 << 11;
    /// `gbreak!` stops.
    pub const BREAK: u32 = 1 << 13;
    /// What a handle holds while no logger is attached. It sends every call to the filters,
    /// which find no control block, and change this to [`MISSED`].
    pub const FRESH: u32 = 1 << 30 | FOCUS | 0x3F;
    /// A call was made meanwhile, and so was not recorded.
    /// [`FOCUS`] still stops the calls of threads that had loaded [`FRESH`].
    pub const MISSED: u32 = 1 << 31 | FOCUS;
}

/// The control block: a ring's settings and counters. It is in device memory, and is the only place
/// that atomics touch.
pub mod control {
    /// The next free position. Writers add to it. It starts at the ring's length.
    pub const CURSOR: usize = 0;
    /// Set in the cursor while the ring is closed: such a reservation is void.
    pub const CURSOR_CLOSED: u64 = 1 << 63;

    /// The ring's address. It and the shape, the mailbox and the patience never change once a
    /// handle names the block. The four words that every call reads make one cache sector.
    pub const RING: usize = 16;
    /// In the low half, the ring's length less one; the length is a power of two. In the high half,
    /// [`MAPPED`] and [`KEEP_LAST`].
    pub const SHAPE: usize = 17;
    /// Set in the shape if the ring is in host memory, so that a writer fences after each record.
    pub const MAPPED: u64 = 1 << 32;
    /// Set in the shape if new batches overwrite old ones.
    pub const KEEP_LAST: u64 = 1 << 33;
    /// The header's `epoch` and `name`, as one word. Marks write it.
    pub const MARK: usize = 18;
    /// A position that the host sets, each time higher, or zero. A writer whose record ends in a batch
    /// that starts there or later, or is dropped, sets the mailbox's `TRIPPED`, and then clears this.
    pub const TRIPWIRE: usize = 19;
    /// The address of the [`super::mailbox`].
    pub const MAILBOX: usize = 20;
    /// As [`SHAPE`], for the mailbox: no position in it wraps.
    pub const MAILBOX_SHAPE: usize = 21;
    /// How many nanoseconds a writer waits for a host that makes no progress.
    pub const PATIENCE: usize = 22;

    /// The position up to which batches may be written. Only the writer whose reservation holds it
    /// moves it, or the host while the ring is closed. It has a cache line to itself.
    pub const BOUND: usize = 32;
    /// Set in the bound while the ring is closed.
    pub const BOUND_CLOSED: u64 = 1;

    /// How many threads have failed an assert or panicked.
    pub const FAILURES_BEGUN: usize = 48;
    /// How many of them have finished their report, or have none to make.
    pub const FAILURES_DONE: usize = 49;

    /// How many words of the mailbox's descriptors are in use, shifted left by one.
    pub const DESCRIBED: usize = 50;
    /// Set in that word while a writer is adding a descriptor.
    pub const DESCRIBING: u64 = 1;

    /// The grid ids that the focus picks among the launches with no tag, as one range of [`FOCUS`].
    pub const UNTAGGED: usize = 51;
    /// How many records a place may write in one launch; `u64::MAX` for any number.
    pub const BUDGET: usize = 52;
    /// Eleven ranges (x, y and z of the block, thread and global index; the warp; the lane): the first
    /// value in the low half, and the last less the first in the high half.
    pub const FOCUS: usize = BUDGET + 1;

    /// An open-addressed table that the host writes, probed upward from `id % PLACE_SLOTS`. An
    /// entry is `id << 16 | muted << 15 | index`; zero is empty.
    pub const PLACES: usize = 64;
    /// The table's length: twice [`MAX_PLACES`].
    pub const PLACE_SLOTS: usize = 1 << 16;
    /// How many indices there are.
    pub const MAX_PLACES: usize = 1 << 15;
    /// The indices below this are for the places that are not in the table: each has its id modulo this.
    pub const UNLISTED_PLACES: usize = 1 << 8;
    /// Set in an entry whose place is switched off.
    pub const MUTED: u64 = 1 << 15;

    /// [`PLACE_COUNTERS`] words for each index.
    pub const COUNTERS: usize = PLACES + PLACE_SLOTS;
    /// How many counters a place has: [`DROPPED`], [`WRITTEN`] and [`HELD`].
    pub const PLACE_COUNTERS: usize = 3;
    /// Records that found no room.
    pub const DROPPED: usize = 0;
    /// Records that were written. They are only counted under [`KEEP_LAST`].
    pub const WRITTEN: usize = 1;
    /// Records past the budget.
    pub const HELD: usize = 2;

    /// [`BUDGET_WAYS`] words for each index, chosen by grid id: a 24-bit stamp of the launch above a
    /// 40-bit count.
    pub const BUDGETS: usize = COUNTERS + PLACE_COUNTERS * MAX_PLACES;
    /// How many launches can spend one place's budget at once.
    pub const BUDGET_WAYS: usize = 8;

    /// A word for each launch slot, which a tag writes: [`super::picked_entry`] if the focus picks
    /// the launch, and else a word without its high half.
    pub const PICKED: usize = BUDGETS + BUDGET_WAYS * MAX_PLACES;

    /// The ids of the sites whose descriptors are in the mailbox: an open-addressed table that writers
    /// fill, probed upward from `id % SITE_SLOTS`. Zero is empty.
    pub const SITES: usize = PICKED + super::LAUNCH_SLOTS;
    /// The table's length. The mailbox is full before it is.
    pub const SITE_SLOTS: usize = 1 << 16;

    /// The whole length.
    pub const WORDS: usize = SITES + SITE_SLOTS;
}

/// Host memory that the device maps, whatever the ring's placement. It outlives a fault.
pub mod mailbox {
    use super::control::{MAX_PLACES, PLACE_COUNTERS};

    /// The position below which the host has read everything. The host writes it.
    pub const TAIL: usize = 0;
    /// A count that goes up while the host is making progress, even if the tail is not.
    pub const HEARTBEAT: usize = 1;
    /// The tail that a departing host leaves, so that no writer waits for it.
    pub const TAIL_GONE: u64 = 0;
    /// Where the last range of dropped reservations starts. The writer that closes the ring writes it.
    pub const DROPPED_START: usize = 16;
    /// Where that range ends, and the ring reopens. Written after [`DROPPED_START`].
    pub const DROPPED_END: usize = 17;
    /// The wire that a writer has tripped, or zero. The host clears it before it lays another.
    pub const TRIPPED: usize = 24;
    /// How many words of [`DESCRIPTORS`] are in use.
    pub const DESCRIBED: usize = 25;
    /// Laid out as the control block's counters: values that they have reached, which are the "at
    /// least" after a fault. Those of `HELD` stay zero.
    pub const COUNTERS: usize = 32;
    /// [`FAILURE_SLOTS`] slots, each for one thread's report: single-lane batches, whose positions are
    /// their offsets in the mailbox.
    pub const FAILURES: usize = COUNTERS + PLACE_COUNTERS * MAX_PLACES;
    /// How many failing threads report.
    pub const FAILURE_SLOTS: usize = 4;
    /// The length of a slot.
    pub const SLOT_WORDS: usize = 2 * FAILURE_WORDS;
    /// The most words of a report that the host keeps, as one batch.
    pub const FAILURE_WORDS: usize = 4096;
    /// A word for each launch slot, which a tag writes: the low half of the launch's grid id, and above
    /// it the host's ticket for the launch.
    pub const TICKETS: usize = FAILURES + FAILURE_SLOTS * SLOT_WORDS;
    /// The descriptor of each site that has written, padded to a whole word.
    pub const DESCRIPTORS: usize = TICKETS + super::LAUNCH_SLOTS;
    /// The room for them: 2 MiB. None is shorter than 5 words.
    pub const DESCRIPTOR_WORDS: usize = 1 << 18;
    /// The whole length.
    pub const WORDS: usize = DESCRIPTORS + DESCRIPTOR_WORDS;
}
