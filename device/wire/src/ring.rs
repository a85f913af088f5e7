//! The memory through which kernels and the host share a ring. Offsets and positions are in
//! 64-bit words.

/// The version of the protocol in this module. Nothing of it is stored, so any release may raise it.
pub const VERSION: u16 = 1;
/// What the name of a module's [`handle`] starts with. The protocol's version follows, in decimal.
pub const HANDLE_PREFIX: &str = "GPRINT_HANDLE_V";
/// The name of the `.const` array that holds the [`handle`].
pub const HANDLE_SYMBOL: &core::ffi::CStr = c"GPRINT_HANDLE_V1";

/// The smallest ring: four of the largest batches.
pub const MIN_RING_BYTES: u64 = 64 << 10;
/// The largest ring: offsets within it have 32 bits.
pub const MAX_RING_BYTES: u64 = 16 << 30;

/// The module's global. The host writes it; all zeros means that nothing is attached.
pub mod handle {
    /// The bits of [`super::gate`].
    pub const GATE: usize = 0;
    /// The ring's address.
    pub const RING: usize = 1;
    /// The ring's length less one. The length is a power of two.
    pub const RING_MASK: usize = 2;
    /// The address of [`super::control`].
    pub const CONTROL: usize = 3;
    /// The address of [`super::mailbox`].
    pub const MAILBOX: usize = 4;
    /// How long a writer waits for a silent host, in ticks of `1 << TICK_SHIFT` nanoseconds.
    pub const PATIENCE: usize = 5;
    /// How many records a place may write in one launch.
    pub const BUDGET: usize = 6;
    /// Tells the host that this memory is still the handle that it wrote.
    pub const TOKEN: usize = 7;
    /// Nine ranges (block, thread and global index; x, y, z): the first value in the low half, and
    /// the last less the first in the high half.
    pub const FOCUS: usize = 8;
    /// The handle's length.
    pub const WORDS: usize = FOCUS + 9;

    /// The most that [`PATIENCE`] may be: about nine hours.
    pub const MAX_PATIENCE: u64 = (1 << 25) - 1;
    /// A tick is about a millisecond.
    pub const TICK_SHIFT: u32 = 20;
}

/// The switches in a handle. Bit 0 lets unlevelled records through, bits 1 to 5 each level.
pub mod gate {
    /// Test the thread against the focus.
    pub const FOCUS: u32 = 1 << 8;
    /// Look the place up, to see whether it is muted.
    pub const PLACES: u32 = 1 << 9;
    /// Enforce the budget. Needs [`PLACES`].
    pub const BUDGET: u32 = 1 << 10;
    /// The ring is in host memory: fence after each record, and heed the tripwire.
    pub const FENCE: u32 = 1 << 11;
    /// Overwrite old batches, and count what is written instead of what is dropped.
    pub const KEEP_LAST: u32 = 1 << 12;
    /// `gbreak!` stops.
    pub const BREAK: u32 = 1 << 13;
}

/// Device memory: the only place that atomics touch.
pub mod control {
    /// The next free position. Writers add to it. It starts at the ring's length.
    pub const CURSOR: usize = 0;
    /// Set in the cursor while the ring is closed: such a reservation is void.
    pub const CURSOR_CLOSED: u64 = 1 << 63;
    /// Batches may be written up to this position. Only the writer whose reservation holds it
    /// moves it, or the host while the ring is closed. It is on another line than the cursor.
    pub const LIMIT: usize = 32;
    /// Set in the limit while the ring is closed.
    pub const LIMIT_CLOSED: u64 = 1;
    /// The header's `epoch` and `name`, as one word. Marks write it.
    pub const MARK: usize = 33;
    /// A batch that starts here or later, or is dropped, must set the mailbox's `TRIPPED`. The host
    /// lays the wire, each time higher; a writer that has tripped it sets it to zero, for none.
    pub const TRIPWIRE: usize = 34;
    /// How many threads have failed an assert or panicked.
    pub const FAILURES_BEGUN: usize = 48;
    /// How many of them have finished their report.
    pub const FAILURES_DONE: usize = 49;

    /// An open-addressed table that the host writes, probed upward from `id % PLACE_SLOTS`. An
    /// entry is `id << 16 | muted << 15 | index`; zero is empty.
    pub const PLACES: usize = 64;
    /// The table's length: twice [`MAX_PLACES`].
    pub const PLACE_SLOTS: usize = 1 << 16;
    /// Indices are below this. Index 0 stands for every place that is not in the table.
    pub const MAX_PLACES: usize = 1 << 15;
    /// Set in an entry whose place is switched off.
    pub const MUTED: u64 = 1 << 15;

    /// Two counters for each index: [`TALLY`] and [`HELD`].
    pub const COUNTERS: usize = PLACES + PLACE_SLOTS;
    /// Records dropped; under `KEEP_LAST`, records written.
    pub const TALLY: usize = 0;
    /// Records past the budget.
    pub const HELD: usize = 1;

    /// [`BUDGET_WAYS`] words for each index, chosen by grid id: a 24-bit tag of the launch above a
    /// 40-bit count.
    pub const BUDGETS: usize = COUNTERS + 2 * MAX_PLACES;
    /// How many launches can spend one place's budget at once.
    pub const BUDGET_WAYS: usize = 8;

    /// The whole length.
    pub const WORDS: usize = BUDGETS + BUDGET_WAYS * MAX_PLACES;
}

/// Host memory that the device maps, whatever the ring's placement. It outlives a fault.
pub mod mailbox {
    /// The host has read everything below this position. The host writes it.
    pub const TAIL: usize = 0;
    /// Counts up while the host is making progress, even if the tail is not. Writers compare its low
    /// seven bits.
    pub const HEARTBEAT: usize = 1;
    /// The tail that a departing host leaves, so that no writer waits for it.
    pub const TAIL_GONE: u64 = 0;
    /// Where the last run of dropped reservations starts. The writer that closes the ring writes it.
    pub const RUN_START: usize = 16;
    /// Where that run ends, and the ring reopens. Written after [`RUN_START`].
    pub const RUN_END: usize = 17;
    /// Not zero once a writer has tripped the wire. The host clears it before it lays another.
    pub const TRIPPED: usize = 24;
    /// For each index, a value that its `TALLY` has reached: the "at least" after a fault.
    pub const TALLIES: usize = 32;
    /// [`FAILURE_SLOTS`] slots, each for one single-lane batch of position 1.
    pub const FAILURES: usize = TALLIES + super::control::MAX_PLACES;
    /// How many failing threads report.
    pub const FAILURE_SLOTS: usize = 4;
    /// The length of a slot.
    pub const FAILURE_WORDS: usize = 4096;
    /// The whole length.
    pub const WORDS: usize = FAILURES + FAILURE_SLOTS * FAILURE_WORDS;
}
