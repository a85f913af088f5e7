//! How a call in a kernel talks to the writer, in any language.
//!
//! The writer is one function. It takes a [`request`], a *value* and [`HELD_WORDS`] words, and gives an
//! [`answer`]. A record waits on the thread's stack, in a [`frame`], until it is sent.

/// How many words a call can hand over in registers.
pub const HELD_WORDS: usize = 4;
/// The longest record of a fixed length that a call encodes by itself, and sends with one request.
pub const FIXED_WORDS: usize = 16;
/// The room for a record of strings and numbers, or a failure's report. It is small because CUDA gives a
/// kernel that recurses only 1 KiB of stack.
pub const TEXT_WORDS: usize = 23;

/// How much stack a call lends the writer: a frame for [`HELD_WORDS`], and room for the filters.
pub const OWN_WORDS: usize = frame::PAYLOAD + HELD_WORDS + 6;

/// What a call asks for, as bits. The writer heeds them in this order.
pub mod request {
    /// The words are the whole record, and the writer keeps the frame. Without this, the first word is
    /// the address of the caller's frame, in the local state space.
    pub const HELD: u32 = 1;
    /// Begin a record. The value is the address of its site's [`super::card`].
    pub const BEGIN: u32 = 1 << 1;
    /// The record is a failure's report, which bypasses the ring. It goes with [`BEGIN`].
    pub const FAIL: u32 = 1 << 2;
    /// Apply the filters other than the level. Without [`BEGIN`], the value is the place's id.
    pub const FILTER: u32 = 1 << 3;
    /// With [`FILTER`]: apply only the focus.
    pub const ONLY_FOCUS: u32 = 1 << 4;
    /// With [`FILTER`]: the record is a whole block's, so the focus picks no threads.
    pub const OF_BLOCK: u32 = 1 << 5;
    /// Append the value's low bytes, of which there are at most 8. The rest of it is zero.
    ///
    /// Then copy from the frame's `SOURCE`, until none is `LEFT` or a fragment has been sent.
    pub const PUT: u32 = 1 << 6;
    /// Send the rest of the record. After a failure's report, wait for those of other threads.
    pub const END: u32 = 1 << 7;
    /// Where 6 bits say, with [`BEGIN`], how many words make a fragment.
    pub const ROOM_SHIFT: u32 = 10;
    /// Where 16 bits count the bytes to [`PUT`], or those that the record has at its [`BEGIN`].
    pub const BYTES_SHIFT: u32 = 16;
}

/// What the writer gives back.
pub mod answer {
    /// A filter hides the record, or it has been dropped.
    pub const NO: u32 = 0;
    /// The record is wanted.
    pub const YES: u32 = 1;
    /// No logger has attached the module, and this is the first call that is lost for it.
    pub const UNHEARD: u32 = 2;
}

/// The words that lead a site's descriptor in a module. Together they are the site's *card*.
pub mod card {
    /// The place's id.
    pub const PLACE: usize = 0;
    /// The site's id.
    pub const SITE: usize = 1;
    /// Where the descriptor starts. It is padded to a whole word.
    pub const DESCRIPTOR: usize = 2;
}

/// The words of a frame that a call may set. The others are the writer's.
pub mod frame {
    /// The address of the next byte to copy.
    pub const SOURCE: usize = 6;
    /// How many bytes are still to be copied.
    pub const LEFT: usize = 7;
    /// Where the record's words start. A frame has a fragment's words, and one more.
    pub const PAYLOAD: usize = 8;
}
