//! The constants and methods of integers. None uses a wider type than its own, or 32 bits.
//!
//! Operators wrap, and a test of `T::BITS` or `T::SIGNED` costs nothing.

/// The high half of the product of two 32-bit integers.
fn high_half<T>(a: T, b: T) -> T {
    builtin!(primitive)
}

impl<T: Integer> T {
    const SIGNED: bool = !T::ZERO < 0;
    pub const BITS: u32 = T::ZERO.count_zeros();
    pub const MIN: T = if T::SIGNED { 1 << (T::BITS - 1) } else { 0 };
    pub const MAX: T = !T::MIN;

    pub fn cast_signed(self) -> T::Signed {
        builtin!(cast)
    }
    pub fn cast_unsigned(self) -> T::Unsigned {
        builtin!(cast)
    }

    pub fn is_negative(self) -> bool {
        T::SIGNED && self < 0
    }
    pub fn is_positive(self) -> bool {
        self > 0
    }
    pub fn signum(self) -> T {
        (self > 0) as T - self.is_negative() as T
    }
    pub fn abs(self) -> T {
        if T::SIGNED { self.max(-self) } else { self }
    }
    pub fn unsigned_abs(self) -> T::Unsigned {
        self.abs().cast_unsigned()
    }
    pub fn abs_diff(self, other: T) -> T::Unsigned {
        (self.max(other) - self.min(other)).cast_unsigned()
    }

    pub fn clamp(self, min: T, max: T) -> T {
        assert!(min <= max, "`clamp` was given a minimum above its maximum");
        self.max(min).min(max)
    }

    pub fn midpoint(self, other: T) -> T {
        let down = (self & other) + ((self ^ other) >> 1);
        down + (down.is_negative() as T & (self ^ other))
    }

    pub fn count_ones(self) -> u32 {
        builtin!(primitive)
    }
    pub fn count_zeros(self) -> u32 {
        (!self).count_ones()
    }
    pub fn leading_zeros(self) -> u32 {
        builtin!(primitive)
    }
    pub fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }
    pub fn trailing_zeros(self) -> u32 {
        (!self & (self - 1)).count_ones()
    }
    pub fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }

    pub fn rotate_left(self, bits: u32) -> T {
        (self.cast_unsigned() << bits | self.cast_unsigned() >> -bits) as T
    }

    pub fn rotate_right(self, bits: u32) -> T {
        (self.cast_unsigned() >> bits | self.cast_unsigned() << -bits) as T
    }

    /// Exchanges neighbouring runs of `2 ^ level` bits, for each level from `LEAST` up.
    fn mirror<const LEAST: u32>(self) -> T {
        let mut bits = self.cast_unsigned();
        for level in LEAST..T::BITS.ilog2() {
            let run: u32 = 1 << level;
            let mask = (u64::MAX / ((1 << run) + 1)) as T::Unsigned;
            bits = (bits & mask) << run | (bits >> run) & mask;
        }
        bits as T
    }

    pub fn reverse_bits(self) -> T {
        self.mirror::<0>()
    }
    pub fn swap_bytes(self) -> T {
        self.mirror::<3>()
    }

    pub fn to_le_bytes(self) -> [u8; T::BITS as usize / 8] {
        let mut bytes = [0; T::BITS as usize / 8];
        for i in 0..bytes.len() {
            bytes[i] = (self >> (8 * i)) as u8;
        }
        bytes
    }

    pub fn from_le_bytes(bytes: [u8; T::BITS as usize / 8]) -> T {
        let mut value = T::ZERO;
        for i in 0..bytes.len() {
            value |= (bytes[i] as T) << (8 * i);
        }
        value
    }

    pub fn to_be_bytes(self) -> [u8; T::BITS as usize / 8] {
        self.swap_bytes().to_le_bytes()
    }
    pub fn from_be_bytes(bytes: [u8; T::BITS as usize / 8]) -> T {
        T::from_le_bytes(bytes).swap_bytes()
    }

    pub fn is_power_of_two(self) -> bool {
        self ^ (self - 1) > self - 1
    }

    pub fn next_power_of_two(self) -> T {
        if self <= 1 { 1 } else { (T::MAX >> (self - 1).leading_zeros()) + 1 }
    }

    pub fn ilog2(self) -> u32 {
        assert!(self > 0, "`ilog2` was given a number that is not positive");
        T::BITS - 1 - self.leading_zeros()
    }

    pub fn ilog10(self) -> u32 {
        assert!(self > 0, "`ilog10` was given a number that is not positive");
        let mut log = 0;
        for digits in 1..=(T::BITS - T::SIGNED as u32) * 1233 / 4096 {
            log += (self >= (10 as T).pow(digits)) as u32;
        }
        log
    }

    pub fn isqrt(self) -> T {
        assert!(!self.is_negative(), "`isqrt` was given a negative number");
        let (mut rest, mut root) = (self.cast_unsigned(), T::ZERO.cast_unsigned());
        for digit in (0..T::BITS / 2).rev() {
            let bit = T::ONE.cast_unsigned() << (2 * digit);
            let trial = root + bit;
            root >>= 1;
            if rest >= trial {
                rest -= trial;
                root += bit;
            }
        }
        root as T
    }

    pub fn pow(self, exponent: u32) -> T {
        let mut power = T::ONE;
        for bit in (0..32 - exponent.leading_zeros()).rev() {
            power *= power;
            if exponent >> bit & 1 == 1 {
                power *= self;
            }
        }
        power
    }

    pub fn rem_euclid(self, divisor: T) -> T {
        let rest = self % divisor;
        if rest.is_negative() { rest + divisor.abs() } else { rest }
    }

    pub fn div_euclid(self, divisor: T) -> T {
        let quotient = self / divisor;
        if (self % divisor).is_negative() { quotient - divisor.signum() } else { quotient }
    }

    pub fn div_ceil(self, divisor: T) -> T {
        self / divisor + (self % divisor != 0) as T
    }

    pub fn next_multiple_of(self, step: T) -> T {
        let rest = self % step;
        if rest == 0 { self } else { self + (step - rest) }
    }

    pub fn is_multiple_of(self, step: T) -> bool {
        if step == 0 { self == 0 } else { self % step == 0 }
    }

    pub fn mul_wide(self, other: T) -> T::Wide {
        self as T::Wide * other as T::Wide
    }

    pub fn mul_high(self, other: T) -> T {
        if T::BITS < 32 {
            (self.mul_wide(other) >> T::BITS) as T
        } else if T::BITS == 32 {
            high_half(self, other)
        } else {
            let (a, b) = (self as u64, other as u64);
            let (a_low, a_high, b_low, b_high) =
                (a & 0xffff_ffff, a >> 32, b & 0xffff_ffff, b >> 32);
            let first = a_high * b_low + (a_low * b_low >> 32);
            let second = a_low * b_high + (first & 0xffff_ffff);
            let high = (a_high * b_high + (first >> 32) + (second >> 32)) as T;
            high - self.is_negative() as T * other - other.is_negative() as T * self
        }
    }

    pub fn saturate_to<U>(self) -> U {
        let above = if U::MIN as i64 > T::MIN as i64 { self.max(U::MIN as T) } else { self };
        (if (U::MAX as u64) < T::MAX as u64 { above.min(U::MAX as T) } else { above }) as U
    }

    pub fn wrapping_add(self, other: T) -> T {
        self + other
    }
    pub fn wrapping_add_signed(self, other: T::Signed) -> T {
        self + other as T
    }
    pub fn wrapping_add_unsigned(self, other: T::Unsigned) -> T {
        self + other as T
    }
    pub fn wrapping_sub(self, other: T) -> T {
        self - other
    }
    pub fn wrapping_mul(self, other: T) -> T {
        self * other
    }
    pub fn wrapping_neg(self) -> T {
        -self
    }
    pub fn wrapping_abs(self) -> T {
        self.abs()
    }
    pub fn wrapping_shl(self, bits: u32) -> T {
        self << bits
    }
    pub fn wrapping_shr(self, bits: u32) -> T {
        self >> bits
    }
    pub fn wrapping_pow(self, exponent: u32) -> T {
        self.pow(exponent)
    }
    pub fn wrapping_div(self, divisor: T) -> T {
        self.overflowing_div(divisor).0
    }
    pub fn wrapping_rem(self, divisor: T) -> T {
        self.overflowing_rem(divisor).0
    }
    pub fn unbounded_shl(self, bits: u32) -> T {
        if bits < T::BITS { self << bits } else { 0 }
    }

    pub fn unbounded_shr(self, bits: u32) -> T {
        if bits < T::BITS { self >> bits } else { -(self.is_negative() as T) }
    }

    pub fn overflowing_add(self, other: T) -> (T, bool) {
        let sum = self + other;
        (sum, if T::SIGNED { (self ^ sum) & (other ^ sum) < 0 } else { sum < self })
    }

    pub fn overflowing_sub(self, other: T) -> (T, bool) {
        let rest = self - other;
        (rest, if T::SIGNED { (self ^ other) & (self ^ rest) < 0 } else { self < other })
    }

    pub fn overflowing_mul(self, other: T) -> (T, bool) {
        let low = self * other;
        (low, self.mul_high(other) != -(low.is_negative() as T))
    }

    pub fn overflowing_div(self, divisor: T) -> (T, bool) {
        let overflows = T::SIGNED & (self == T::MIN) & (divisor == -1);
        (self / if overflows { 1 } else { divisor }, overflows)
    }

    pub fn overflowing_rem(self, divisor: T) -> (T, bool) {
        let overflows = T::SIGNED & (self == T::MIN) & (divisor == -1);
        (self % if overflows { 1 } else { divisor }, overflows)
    }

    pub fn overflowing_pow(self, exponent: u32) -> (T, bool) {
        let (mut power, mut overflows) = (T::ONE, false);
        for bit in (0..32 - exponent.leading_zeros()).rev() {
            let (square, first) = power.overflowing_mul(power);
            let (next, second) =
                square.overflowing_mul(if exponent >> bit & 1 == 1 { self } else { 1 });
            (power, overflows) = (next, overflows | first | second);
        }
        (power, overflows)
    }

    pub fn overflowing_neg(self) -> (T, bool) {
        T::ZERO.overflowing_sub(self)
    }
    pub fn overflowing_abs(self) -> (T, bool) {
        (self.abs(), self == T::MIN)
    }
    pub fn overflowing_shl(self, bits: u32) -> (T, bool) {
        (self << bits, bits >= T::BITS)
    }
    pub fn overflowing_shr(self, bits: u32) -> (T, bool) {
        (self >> bits, bits >= T::BITS)
    }

    /// The result of an `overflowing_*` method, or the limit that it went past.
    fn saturated((value, overflows): (T, bool), downward: bool) -> T {
        if overflows { if downward { T::MIN } else { T::MAX } } else { value }
    }

    pub fn saturating_add(self, other: T) -> T {
        if T::BITS < 32 {
            (self as i32 + other as i32).saturate_to::<T>()
        } else {
            T::saturated(self.overflowing_add(other), other.is_negative())
        }
    }

    pub fn saturating_sub(self, other: T) -> T {
        if !T::SIGNED {
            self.max(other) - other
        } else if T::BITS < 32 {
            (self as i32 - other as i32).saturate_to::<T>()
        } else {
            T::saturated(self.overflowing_sub(other), other > 0)
        }
    }

    pub fn saturating_add_signed(self, other: T::Signed) -> T {
        let size = other.unsigned_abs() as T;
        if other < 0 { self.saturating_sub(size) } else { self.saturating_add(size) }
    }

    pub fn saturating_mul(self, other: T) -> T {
        T::saturated(self.overflowing_mul(other), (self ^ other).is_negative())
    }

    pub fn saturating_pow(self, exponent: u32) -> T {
        T::saturated(self.overflowing_pow(exponent), self.is_negative() & (exponent & 1 == 1))
    }

    pub fn saturating_div(self, divisor: T) -> T {
        T::saturated(self.overflowing_div(divisor), false)
    }
    pub fn saturating_neg(self) -> T {
        -self.max(-T::MAX)
    }
    pub fn saturating_abs(self) -> T {
        self.max(-T::MAX).abs()
    }
}
