//! Writes a few short pieces to the end of a string, with one check of its capacity.

use std::mem::MaybeUninit;

/// Holds short text, a sign, the longest number and the excess of the last [`Spare::put`].
pub(super) const SIZE: usize = 80;

/// The spare capacity of a string. Its first `len` bytes have been written.
pub(super) struct Spare<'a> {
    bytes: &'a mut [MaybeUninit<u8>],
    len: usize,
}

impl Spare<'_> {
    /// Appends what `write` puts, unless it returns `None`.
    ///
    /// # Safety
    ///
    /// The bytes that `write` puts, taken together, must be UTF-8.
    #[inline(always)]
    pub(super) unsafe fn append<T>(
        out: &mut String,
        write: impl FnOnce(&mut Spare<'_>) -> Option<T>,
    ) -> Option<T> {
        // SAFETY: the caller's promise.
        unsafe { Self::append_up_to(SIZE, out, write) }
    }

    /// As [`Spare::append`], with room for `size` bytes.
    ///
    /// # Safety
    ///
    /// As for [`Spare::append`].
    #[inline(always)]
    pub(super) unsafe fn append_up_to<T>(
        size: usize,
        out: &mut String,
        write: impl FnOnce(&mut Spare<'_>) -> Option<T>,
    ) -> Option<T> {
        // SAFETY: the string's own bytes stay as they are, and the caller adds only UTF-8.
        let out = unsafe { out.as_mut_vec() };
        out.reserve(size);
        let start = out.len();
        let bytes = &mut out.spare_capacity_mut()[..size];
        let mut spare = Spare { bytes, len: 0 };
        let result = write(&mut spare)?;
        let end = start + spare.len;
        // SAFETY: `put` counts only bytes that it wrote, with no gap, within the spare capacity.
        unsafe { out.set_len(end) };
        Some(result)
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Appends the first `len` bytes. Copying a fixed number is one move, and needs no `memcpy`.
    #[inline(always)]
    pub(super) fn put<const N: usize>(&mut self, bytes: [u8; N], len: usize) {
        self.bytes[self.len..self.len + N].copy_from_slice(&bytes.map(MaybeUninit::new));
        self.len += len.min(N);
    }
}
