//! MATLAB's formats for the numbers of an array.

/// How `gdisp!` and [`Array::disp`](crate::Array::disp) show floats: the choices of MATLAB's `format`.
/// It parses from its name in any spelling, such as `short g`, `shortG` or `short-g`.
///
/// Integers, and floats that are all whole and below 10⁹, look the same in every format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DispFormat {
    /// 4 decimals, with a common factor if the largest number needs one.
    #[default]
    Short,
    /// The same with 15 decimals for `f64`, and 7 for the other floats.
    Long,
    /// 5 digits. Each number takes an exponent if it needs one.
    ShortG,
    /// The same with 15 digits for `f64`, and 7 for the other floats.
    LongG,
    /// 4 decimals and an exponent.
    ShortE,
    /// The same with 15 decimals for `f64`, and 7 for the other floats.
    LongE,
}

impl DispFormat {
    pub(super) fn is_long(self) -> bool {
        matches!(self, Self::Long | Self::LongG | Self::LongE)
    }
}
