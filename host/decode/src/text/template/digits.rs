//! Exact digits of integers and floats, in integer arithmetic. All that is written is ASCII.

use super::spare::Spare;

/// The most decimals whose value fits 64 bits.
pub(super) const MAX_DECIMALS: usize = 19;

/// The most significant digits of `%e` and `%g` that are written here.
pub(super) const MAX_DIGITS: usize = 15;

const POWERS_OF_TEN: [u64; MAX_DECIMALS + 1] = {
    let (mut powers, mut index) = ([1; MAX_DECIMALS + 1], 1);
    while index < powers.len() {
        powers[index] = 10 * powers[index - 1];
        index += 1;
    }
    powers
};
const ZEROS: u64 = u64::from_ne_bytes([b'0'; 8]);

/// The eight digits of a number below 10^8, one in each byte, the first in the lowest.
#[inline(always)]
fn spread(number: u32) -> u64 {
    // Each round splits every lane in two. The products and shifts divide by 100 and by 10,
    // exactly for lanes below 10,000 and below 100.
    let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let high = (fours * 5243) >> 19 & 0x0000_007F_0000_007F;
    let twos = high | (fours - high * 100) << 16;
    let high = (twos * 103) >> 10 & 0x000F_000F_000F_000F;
    high | (twos - high * 10) << 8
}

/// Appends the last `count` of eight spread digits, and at least one.
#[inline(always)]
fn put_last(digits: u64, count: usize, spare: &mut Spare<'_>) {
    spare.put(((digits | ZEROS) >> (64 - 8 * count)).to_le_bytes(), count);
}

#[inline(always)]
pub(super) fn decimal(number: u64, spare: &mut Spare<'_>) {
    if number < 10 {
        spare.put([b'0' + number as u8], 1);
    } else {
        // 1233 / 4096 is log10(2), so this is the count of digits or one less. The count decides
        // where the next text goes, and comes sooner this way than from the digits or `ilog10`.
        let about = ((number.ilog2() as usize + 1) * 1233) >> 12;
        zero_padded(
            number,
            about + usize::from(number >= POWERS_OF_TEN[about]),
            spare,
        );
    }
}

/// Appends a number of at most `count` digits, with zeros before it to make up that many: 1 to 24.
#[inline(always)]
fn zero_padded(mut number: u64, mut count: usize, spare: &mut Spare<'_>) {
    for lower in [16, 8] {
        if count > lower {
            let high = number / POWERS_OF_TEN[lower];
            put_last(spread(high as u32), count - lower, spare);
            (number, count) = (number % POWERS_OF_TEN[lower], lower);
        }
    }
    put_last(spread(number as u32), count, spare);
}

#[inline(always)]
pub(super) fn hex(number: u64, upper: bool, spare: &mut Spare<'_>) {
    let letters = if upper {
        b"0123456789ABCDEF"
    } else {
        b"0123456789abcdef"
    };
    for place in (0..(number | 1).ilog2() / 4 + 1).rev() {
        spare.put([letters[(number >> (4 * place) & 15) as usize]], 1);
    }
}

/// A float's magnitude in decimal.
pub(super) struct Decimal {
    whole: u64,
    fraction: u64,
    decimals: usize,
}

impl Decimal {
    #[inline(always)]
    pub(super) fn put(&self, spare: &mut Spare<'_>) {
        decimal(self.whole, spare);
        if self.decimals > 0 {
            spare.put(*b".", 1);
            zero_padded(self.fraction, self.decimals, spare);
        }
    }
}

/// The magnitude as a 53-bit mantissa over 2^shift, if the shift is positive. Zero and subnormals
/// come out as some number below 2^-1022.
#[inline(always)]
fn split(value: f64) -> Option<(u64, u32)> {
    let bits = value.abs().to_bits();
    let shift = 1075u32.saturating_sub((bits >> 52) as u32);
    (shift > 0).then_some((bits & ((1 << 52) - 1) | 1 << 52, shift))
}

/// The magnitude to this many decimals, a tie going to the even digit as in std. `None` from 2^52
/// up, and for NaN.
#[inline(always)]
pub(super) fn rounded(value: f64, decimals: usize) -> Option<Decimal> {
    let (mantissa, shift) = split(value)?;
    let scale = POWERS_OF_TEN[decimals];
    // The fraction times the scale: its whole part, and the first 64 bits of the rest.
    let (mut whole, scaled) = if shift < 64 {
        let fraction = mantissa << (64 - shift);
        (mantissa >> shift, u128::from(fraction) * u128::from(scale))
    } else {
        let product = u128::from(mantissa) * u128::from(scale);
        let excess = (shift - 64).min(127);
        // The lowest bit stands for all that are dropped, so that only a true tie looks like one.
        (
            0,
            product >> excess | u128::from(product.trailing_zeros() < excess),
        )
    };
    let (mut fraction, rest) = ((scaled >> 64) as u64, scaled as u64);
    let odd = if decimals == 0 { whole } else { fraction } & 1;
    fraction += u64::from(rest > (1 << 63) - odd);
    if fraction == scale {
        (whole, fraction) = (whole + 1, 0);
    }
    Some(Decimal {
        whole,
        fraction,
        decimals,
    })
}

/// Which of two shortest numbers is taken, when a float lies halfway between them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ties {
    /// As in Rust.
    Up,
    /// As in C++.
    ToEven,
}

/// The fewest decimals that read back as this float of `bits` significant bits; with `point`, at
/// least one. `None` where `Debug` may use an exponent, where floats have no fraction, and for NaN.
#[inline(never)]
pub(super) fn shortest(value: f64, bits: u32, point: bool, ties: Ties) -> Option<Decimal> {
    let mut found = Decimal {
        whole: 0,
        fraction: 0,
        decimals: point.into(),
    };
    if value == 0.0 {
        return Some(found);
    }
    let (mantissa, shift) = split(value).filter(|_| value.abs() > 1.1e-4)?;
    let unused = f64::MANTISSA_DIGITS - bits;
    if shift <= unused {
        return None;
    }
    if bits == f32::MANTISSA_DIGITS && !mantissa.is_power_of_two() {
        let (mantissa, shift) = (mantissa >> unused, shift - unused);
        return Some(shortest_single(mantissa, shift, found, ties));
    }
    // Numbers below have `POINT` bits after the binary point, which leaves room for a digit.
    const POINT: u32 = 96;
    const ONE: u128 = 1 << POINT;
    found.whole = mantissa.checked_shr(shift).unwrap_or(0);
    let mut rest = (u128::from(mantissa) << (POINT - shift)) % ONE;
    if rest == 0 {
        return Some(found);
    }
    // Whatever lies less than halfway to a neighbour reads back as this float. The neighbour below
    // a power of two is nearer. Halfway itself takes more decimals than the float, so is never met.
    let mut above = 1 << (POINT - shift + unused - 1);
    let nearer = u32::from(mantissa.is_power_of_two());
    found.decimals = 0;
    // No whole number is that near, so rounding up never carries out of the fraction.
    loop {
        (rest, above) = (rest * 10, above * 10);
        found.fraction = found.fraction * 10 + (rest >> POINT) as u64;
        found.decimals += 1;
        rest %= ONE;
        let (down, up) = (rest < above >> nearer, rest + above > ONE);
        if down || up {
            let stays = ties == Ties::ToEven && found.fraction.is_multiple_of(2);
            found.fraction += u64::from(up && (!down || rest >= ONE / 2 + u128::from(stays)));
            return Some(found);
        }
    }
}

/// As [`shortest`], without its loop, for a 24-bit mantissa over 2^shift whose neighbours are equally
/// far. The shift is 1 to 37, so every product fits 64 bits. `whole` has the decimals of a whole number.
#[inline(always)]
fn shortest_single(mantissa: u64, shift: u32, whole: Decimal, ties: Ties) -> Decimal {
    let (one, mut found) = (1 << shift, whole);
    let part = mantissa % one;
    found.whole = mantissa >> shift;
    if part == 0 {
        return found;
    }
    // With this many decimals, numbers lie further apart than floats, so at most one reads back as this
    // float. With one more they lie closer, so the nearest does.
    let coarse = (shift as usize * 1233) >> 12;
    let (scale, scaled) = (POWERS_OF_TEN[coarse], part * POWERS_OF_TEN[coarse]);
    let rest = scaled % one;
    let is_enough = 2 * rest.min(one - rest) < scale;
    found.decimals = coarse + usize::from(!is_enough);
    let scaled = scaled * if is_enough { 1 } else { 10 };
    let stays = ties == Ties::ToEven && (scaled >> shift).is_multiple_of(2);
    found.fraction = (scaled + one / 2 - u64::from(stays)) >> shift;
    while found.fraction.is_multiple_of(10) {
        (found.fraction, found.decimals) = (found.fraction / 10, found.decimals - 1);
    }
    found
}

/// What `std::to_chars` writes. `None` where an exponent may make that shorter, as in `2e-04` and
/// `1e+05`.
pub(super) fn cpp_shortest(value: f64, bits: u32) -> Option<Decimal> {
    let found = shortest(value, bits, false, Ties::ToEven)?;
    let is_round = found.decimals == 0 && found.whole.is_multiple_of(100_000);
    (value == 0.0 || value.abs() >= 1e-3 && !is_round).then_some(found)
}

/// The power of ten of the first digit, from -4 up. Within a rounding error of a negative power it
/// may be one too high, which [`MAX_DIGITS`] digits can't show.
fn exponent(value: f64) -> Option<isize> {
    match value.abs() {
        0.0 => Some(0),
        large @ 1.0.. => Some((large as u64).ilog10() as isize),
        small => Some(
            -1 - [1e-1, 1e-2, 1e-3, 1e-4]
                .iter()
                .position(|&power| small >= power)? as isize,
        ),
    }
}

/// `%g` with `count` digits. `None` where it has an exponent.
pub(super) fn general(value: f64, count: usize) -> Option<Decimal> {
    let mut found = rounded(value, (count - 1).checked_add_signed(-exponent(value)?)?)?;
    while found.decimals > 0 && found.fraction.is_multiple_of(10) {
        found.fraction /= 10;
        found.decimals -= 1;
    }
    (found.whole < POWERS_OF_TEN[count]).then_some(found)
}

/// Appends `%e`, unless the value is below 1e-4 or has more whole digits than are shown.
pub(super) fn scientific(value: f64, decimals: usize, spare: &mut Spare<'_>) -> Option<()> {
    let mut power = exponent(value)?;
    let found = rounded(value, decimals.checked_add_signed(-power)?)?;
    let mut digits = found.whole * POWERS_OF_TEN[found.decimals] + found.fraction;
    if digits == POWERS_OF_TEN[decimals + 1] {
        (digits, power) = (digits / 10, power + 1);
    }
    let scale = POWERS_OF_TEN[decimals];
    let (whole, fraction) = (digits / scale, digits % scale);
    Decimal {
        whole,
        fraction,
        decimals,
    }
    .put(spare);
    spare.put(if power < 0 { *b"e-" } else { *b"e+" }, 2);
    zero_padded(power.unsigned_abs() as u64, 2, spare);
    Some(())
}
