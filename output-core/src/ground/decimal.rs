//! A number as it is compared: exactly, and with no trailing zeros.

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Decimal {
    digits: u128,
    exponent: i32,
    negative: bool,
}

impl Decimal {
    /// `None` if it is no number, or has more significant digits than any of Rust's numbers.
    pub fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let value = Self::from_parts([whole], fraction)?.shifted(exponent.parse().ok()?)?;
        let value = if mantissa.starts_with('-') { value.negated() } else { value };
        (whole.len() + fraction.len() > 0).then_some(value)
    }

    /// From the groups of digits before the decimal mark, and the digits after it.
    pub fn from_parts<'a>(
        whole: impl IntoIterator<Item = &'a str>,
        fraction: &'a str,
    ) -> Option<Self> {
        let (mut digits, mut zeros) = (0u128, 0u32);
        for digit in whole.into_iter().chain([fraction]).flat_map(str::chars) {
            match digit.to_digit(10)? {
                0 => zeros = zeros.checked_add((digits > 0).into())?,
                digit => {
                    let scale = 10u128.checked_pow(std::mem::take(&mut zeros).checked_add(1)?)?;
                    digits = digits.checked_mul(scale)?.checked_add(digit.into())?;
                }
            }
        }
        let exponent = i32::try_from(zeros).ok()? - i32::try_from(fraction.len()).ok()?;
        Some(if digits == 0 { Self::default() } else { Self { digits, exponent, negative: false } })
    }

    /// `digits` times ten to the power of `exponent`.
    pub fn new(mut digits: u128, mut exponent: i32) -> Option<Self> {
        if digits == 0 {
            return Some(Self::default());
        }
        while digits.is_multiple_of(10) {
            (digits, exponent) = (digits / 10, exponent.checked_add(1)?);
        }
        Some(Self { digits, exponent, negative: false })
    }

    pub fn shifted(self, places: i32) -> Option<Self> {
        self.times(Self::new(1, places)?)
    }

    /// The product of the two magnitudes.
    pub fn times(self, other: Self) -> Option<Self> {
        Self::new(
            self.digits.checked_mul(other.digits)?,
            self.exponent.checked_add(other.exponent)?,
        )
    }

    pub fn negated(self) -> Self {
        Self { negative: self.digits > 0, ..self }
    }
}
