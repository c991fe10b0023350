//! Decimal numbers in their one form.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

const DIGITS: usize = 38;
const TOO_LARGE: u128 = 10u128.pow(DIGITS as u32);

const TOO_MANY_DIGITS: Error = Error::Usage("a decimal has at most 38 significant digits");
const OUT_OF_RANGE: Error = Error::Usage("a decimal's exponent is -32,768 to 32,767");
const NO_NUMBER: Error = Error::Usage("a decimal is a finite number, such as -12.5 or 1E+40");

/// A coefficient of at most 38 digits times a power of ten. It has no scale: 12.50 is 12.5.
///
/// ```
/// use sealwright::record::Decimal;
///
/// let price: Decimal = "-12.50".parse()?;
/// assert_eq!(price, Decimal::new(-1250, -2)?);
/// assert_eq!((price.coefficient(), price.exponent()), (-125, -1));
/// assert_eq!(price.to_string(), "-12.5");
/// # Ok::<(), sealwright::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Decimal {
    coefficient: i128,
    exponent: i16,
}

impl Decimal {
    const ZERO: Self = Self {
        coefficient: 0,
        exponent: 0,
    };

    /// `coefficient` · 10<sup>`exponent`</sup>.
    ///
    /// # Errors
    /// [`Error::Usage`] if, without its trailing zeros, the coefficient has more than 38 digits or
    /// the exponent is no `i16`.
    #[inline]
    pub fn new(mut coefficient: i128, exponent: i32) -> Result<Self> {
        if coefficient == 0 {
            return Ok(Self::ZERO);
        }
        let mut exponent = i64::from(exponent);
        while ends_in_zero(coefficient) {
            // The exact quotient by 5 is a product, where a division of 128 bits would be a call.
            const INVERSE_OF_5: i128 = 0xcccc_cccc_cccc_cccc_cccc_cccc_cccc_cccd_u128.cast_signed();
            coefficient = (coefficient >> 1).wrapping_mul(INVERSE_OF_5);
            exponent += 1;
        }
        if coefficient.unsigned_abs() >= TOO_LARGE {
            return Err(TOO_MANY_DIGITS);
        }
        let Ok(exponent) = exponent.try_into() else {
            return Err(OUT_OF_RANGE);
        };
        Ok(Self {
            coefficient,
            exponent,
        })
    }

    /// The decimal with just these parts, if they are in their one form.
    #[inline]
    pub(super) fn from_parts(coefficient: i128, exponent: i16) -> Option<Self> {
        let decimal = Self {
            coefficient,
            exponent,
        };
        let shortest = !ends_in_zero(coefficient) && coefficient.unsigned_abs() < TOO_LARGE;
        (shortest || decimal == Self::ZERO).then_some(decimal)
    }

    /// The digits, of which the last is not 0 unless the number is.
    #[inline]
    pub const fn coefficient(self) -> i128 {
        self.coefficient
    }

    /// The power of ten, which is 0 for the number 0.
    #[inline]
    pub const fn exponent(self) -> i16 {
        self.exponent
    }
}

#[inline]
fn ends_in_zero(number: i128) -> bool {
    match i64::try_from(number) {
        Ok(small) => small % 10 == 0,
        // 2^64 is 1 modulo 5.
        Err(_) => {
            let size = number.unsigned_abs();
            let (high, low) = ((size >> 64) as u64, size as u64);
            low.is_multiple_of(2) && (high % 5 + low % 5).is_multiple_of(5)
        }
    }
}

impl FromStr for Decimal {
    type Err = Error;

    /// Reads an optional sign, digits with an optional point, and an optional exponent after `E`.
    fn from_str(text: &str) -> Result<Self> {
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let (number, power) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = number.strip_prefix(['+', '-']).unwrap_or(number);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let power_digits = power.strip_prefix(['+', '-']).unwrap_or(power);
        if ![whole, fraction, power_digits].into_iter().all(is_digits)
            || whole.len() + fraction.len() == 0
            || power_digits.is_empty()
        {
            return Err(NO_NUMBER);
        }

        let digits = || whole.bytes().chain(fraction.bytes());
        let Some(first) = digits().position(|digit| digit != b'0') else {
            return Ok(Self::ZERO);
        };
        let zeros = digits().rev().take_while(|&digit| digit == b'0').count();
        let len = whole.len() + fraction.len() - first - zeros;
        if len > DIGITS {
            return Err(TOO_MANY_DIGITS);
        }
        let significant = digits().skip(first).take(len);
        let size = significant.fold(0, |size, digit| size * 10 + i128::from(digit - b'0'));
        let power: i64 = power.parse().map_err(|_| OUT_OF_RANGE)?;
        let exponent = i128::from(power) + zeros as i128 - fraction.len() as i128;
        let coefficient = if number.starts_with('-') { -size } else { size };
        Self::new(coefficient, exponent.try_into().map_err(|_| OUT_OF_RANGE)?)
    }
}

impl fmt::Display for Decimal {
    /// Writes plain digits, or the coefficient and an exponent if that is beyond ±38.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (coefficient, exponent) = (self.coefficient, self.exponent);
        let places = usize::from(exponent.unsigned_abs());
        if places > DIGITS {
            return write!(f, "{coefficient}E{exponent:+}");
        }
        if exponent >= 0 {
            return write!(f, "{coefficient}{:0<places$}", "");
        }
        let sign = if coefficient < 0 { "-" } else { "" };
        let (size, unit) = (coefficient.unsigned_abs(), 10u128.pow(places as u32));
        write!(f, "{sign}{}.{:0places$}", size / unit, size % unit)
    }
}
