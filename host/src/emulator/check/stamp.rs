//! What the checker remembers of one access, in one word.

/// How many bits hold a stamp's moment.
pub(super) const MOMENT_BITS: u32 = 34;
const THREAD_AT: u32 = MOMENT_BITS;
const BYTES_AT: u32 = THREAD_AT + 10;
const MANNER_AT: u32 = BYTES_AT + 4;
const SITE_AT: u32 = MANNER_AT + 3;
/// How many sites a launch can tell apart.
pub(super) const SITES: usize = 1 << (64 - SITE_AT);

/// How memory is accessed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Manner(u8);

impl Manner {
    pub(super) const READ: Self = Self(0);
    pub(super) const WRITE: Self = Self(1);
    pub(super) const VOLATILE_READ: Self = Self(2);
    pub(super) const VOLATILE_WRITE: Self = Self(3);
    pub(super) const ATOMIC_LOAD: Self = Self(4);
    pub(super) const ATOMIC_STORE: Self = Self(5);
    pub(super) const ATOMIC_UPDATE: Self = Self(7);

    pub(super) fn writes(self) -> bool {
        self.0 & 1 != 0
    }

    pub(super) fn reads(self) -> bool {
        !self.writes() || self == Self::ATOMIC_UPDATE
    }

    pub(super) fn is_plain(self) -> bool {
        self.0 < 2
    }

    pub(super) fn is_atomic(self) -> bool {
        self.0 >= 4
    }

    pub(super) fn verb(self) -> &'static str {
        match (self.writes(), self.is_atomic()) {
            (false, _) => "read",
            (true, false) => "wrote",
            (true, true) => "atomically wrote",
        }
    }
}

/// An access to some of a cell's bytes. Zero is none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp(pub(super) u64);

impl Stamp {
    /// A thread of a block at a [moment](Self::moment), with no access yet.
    pub(super) fn of(moment: u64, thread: u32) -> Self {
        Self(moment | u64::from(thread) << THREAD_AT)
    }

    /// Adds an access, to the bytes in this mask.
    pub(super) fn doing(self, manner: Manner, bytes: u32, site: u16) -> Self {
        let access = u64::from(bytes) << BYTES_AT | u64::from(manner.0) << MANNER_AT;
        Self(self.0 | access | u64::from(site) << SITE_AT)
    }

    /// The block's linear index, and below it the tick of the thread's warp.
    pub(super) fn moment(self) -> u64 {
        self.0 % (1 << MOMENT_BITS)
    }

    /// The linear index within the block.
    pub(super) fn thread(self) -> u32 {
        (self.0 >> THREAD_AT) as u32 % 1024
    }

    pub(super) fn bytes(self) -> u32 {
        (self.0 >> BYTES_AT) as u32 % 16
    }

    pub(super) fn manner(self) -> Manner {
        Manner((self.0 >> MANNER_AT) as u8 % 8)
    }

    pub(super) fn site(self) -> u16 {
        (self.0 >> SITE_AT) as u16
    }
}

/// How far apart two threads are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Distance {
    None,
    Lanes,
    Warps,
    Blocks,
}

/// How a launch divides a moment's bits: the more blocks it has, the fewer ticks each gets.
#[derive(Clone, Copy)]
pub(super) struct Ticks {
    pub(super) bits: u32,
}

impl Ticks {
    pub(super) fn for_blocks(blocks: u64) -> Self {
        let bits = MOMENT_BITS.saturating_sub(blocks.next_power_of_two().ilog2());
        Self { bits: bits.min(31) }
    }

    pub(super) fn last(self) -> u32 {
        (1 << self.bits) - 1
    }

    pub(super) fn block(self, stamp: Stamp) -> u64 {
        stamp.moment() >> self.bits
    }

    pub(super) fn tick(self, stamp: Stamp) -> u32 {
        stamp.0 as u32 & self.last()
    }

    pub(super) fn distance(self, a: Stamp, b: Stamp) -> Distance {
        let both = Stamp(a.0 ^ b.0);
        match both.thread() {
            _ if self.block(both) != 0 => Distance::Blocks,
            32.. => Distance::Warps,
            1.. => Distance::Lanes,
            0 => Distance::None,
        }
    }
}
