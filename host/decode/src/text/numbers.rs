//! Counts and indices, as gprint's own messages write them.

use std::fmt;

use super::template::decimal;

/// A count and its noun, with thousands set apart.
pub struct Counted<'a>(pub u64, pub &'a str);

impl fmt::Display for Counted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = self.0.to_string();
        for (index, digit) in digits.char_indices() {
            let comma = index > 0 && (digits.len() - index).is_multiple_of(3);
            write!(f, "{}{digit}", if comma { "," } else { "" })?;
        }
        match self {
            Self(_, "") => Ok(()),
            Self(1, noun) => write!(f, " {noun}"),
            Self(_, noun) => write!(f, " {noun}s"),
        }
    }
}

/// An index, shown as one number where the others are zero.
pub struct Coordinates(pub [u32; 3]);

impl Coordinates {
    /// Appends what `Display` writes, several times faster.
    #[inline]
    pub fn push_to(&self, out: &mut String) {
        if let [x, 0, 0] = self.0 {
            return decimal(x, out);
        }
        for (before, index) in ['(', ',', ','].into_iter().zip(self.0) {
            out.push(before);
            decimal(index, out);
        }
        out.push(')');
    }
}

impl fmt::Display for Coordinates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [x, 0, 0] => write!(f, "{x}"),
            [x, y, z] => write!(f, "({x},{y},{z})"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn coordinates_are_pushed_as_they_are_displayed() {
        for index in [[0, 0, 0], [u32::MAX, 0, 0], [0, 10, 0], [99, 0, 65535]] {
            let mut text = String::new();
            Coordinates(index).push_to(&mut text);
            assert_eq!(text, Coordinates(index).to_string());
        }
    }
}
