//! The generator, and the distributions that are made from its bits.

pub use philox::Random;

impl Random {
    /// The start of a seed's stream 0.
    pub const fn new(seed: u64) -> Self {
        Self { key: halves(seed), stream: [0; 2], offset: [0; 2] }
    }

    /// The same place in another of the seed's streams, which are independent.
    #[must_use]
    pub const fn stream(self, stream: u64) -> Self {
        Self { stream: halves(stream), ..self }
    }

    /// So many numbers further on. A stream starts again after 2⁶⁴.
    #[must_use]
    pub const fn skip(self, count: u64) -> Self {
        let offset = (self.offset[1] as u64) << 32 | self.offset[0] as u64;
        Self { offset: halves(offset.wrapping_add(count)), ..self }
    }
}

const fn halves(number: u64) -> [u32; 2] {
    [number as u32, (number >> 32) as u32]
}

/// Random numbers for kernels and for host code.
///
/// Floats are made with only sums and products, which every device rounds alike. So host code and
/// `strict` kernels get the same bits.
#[kernlet_kernel::kernels]
pub mod philox {
    use kernlet_kernel::lang::*;

    /// A place in a stream of random numbers. It never changes: each number has an index from there.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Random {
        /// Each has its low half first, since a GPU may have no `u64`.
        pub(super) key: [u32; 2],
        pub(super) stream: [u32; 2],
        pub(super) offset: [u32; 2],
    }

    impl Random {
        /// The 32 bits at `index`.
        pub fn bits(self, index: usize) -> u32 {
            let (first, second) = self.pair(index);
            if self.place(index).is_multiple_of(2) { first } else { second }
        }

        /// The number at `index`, [spread evenly](to_uniform) from `low` to below `high`.
        pub fn uniform(self, index: usize, low: f32, high: f32) -> f32 {
            to_uniform(self.bits(index), low, high)
        }

        /// The number at `index`, from the standard [normal distribution](to_normals).
        pub fn normal(self, index: usize) -> f32 {
            let (radius, angle) = self.pair(index);
            let (first, second) = to_normals(radius, angle);
            if self.place(index).is_multiple_of(2) { first } else { second }
        }

        /// The four words that are made together with the one at `index`, for the price of that one.
        pub fn block(self, index: usize) -> [u32; 4] {
            let (low, carry) = self.offset[0].overflowing_add(index as u32);
            // Only on the host can an index have a high half.
            let high = self.offset[1].wrapping_add((index >> 16 >> 16) as u32);
            let high = high.wrapping_add(carry as u32);
            philox4x32([low >> 2 | high << 30, high >> 2, self.stream[0], self.stream[1]], self.key)
        }

        /// Which of its [`block`](Self::block)'s words the one at `index` is.
        pub fn place(self, index: usize) -> usize {
            (self.offset[0] as usize).wrapping_add(index) % 4
        }

        fn pair(self, index: usize) -> (u32, u32) {
            let [a, b, c, d] = self.block(index);
            if self.place(index) < 2 { (a, b) } else { (c, d) }
        }
    }

    /// Philox4x32-10, by Salmon, Moraes, Dror and Shaw: 128 random bits for each counter and key.
    pub fn philox4x32(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
        const FIRST: u32 = 0xd251_1f53;
        const SECOND: u32 = 0xcd9e_8d57;
        let ([mut a, mut b, mut c, mut d], [mut low, mut high]) = (counter, key);
        for _ in 0..10 {
            (a, b, c, d) = (
                c.mul_high(SECOND) ^ b ^ low,
                c.wrapping_mul(SECOND),
                a.mul_high(FIRST) ^ d ^ high,
                a.wrapping_mul(FIRST),
            );
            (low, high) = (low.wrapping_add(0x9e37_79b9), high.wrapping_add(0xbb67_ae85));
        }
        [a, b, c, d]
    }

    /// 2⁻²⁴.
    const STEP: f32 = 1.0 / 16_777_216.0;

    /// One of 2²⁴ even steps from `low` to below `high`. `high - low` must be positive and finite.
    pub fn to_uniform(bits: u32, low: f32, high: f32) -> f32 {
        let value = low + (bits >> 8) as i32 as f32 * STEP * (high - low);
        // `low` lacks the share that would round up to it, and this is that share.
        if value < high { value } else { low }
    }

    /// Two independent standard normal numbers, by Box and Muller's method. Neither exceeds 6.77.
    pub fn to_normals(radius: u32, angle: u32) -> (f32, f32) {
        // Both halves convert exactly, and the low one lengthens the tails.
        let rest = ((radius & 0xff) as i32 as f32 + 0.5) * (STEP / 256.0);
        let length = root(2.0 * minus_ln((radius >> 8) as i32 as f32 * STEP + rest));
        let (sine, cosine) = sin_cos_of_turn(angle);
        (length * cosine, length * sine)
    }

    /// For a normal `x` up to 1, by the series of `2 atanh((m - 1) / (m + 1))`.
    fn minus_ln(x: f32) -> f32 {
        let exponent = (x.to_bits() as i32 - f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
        let m = f32::from_bits((x.to_bits() as i32 - (exponent << 23)) as u32);
        // Newton's method, from a line that is within 2% of the reciprocal.
        let (sum, mut inverse) = (m + 1.0, 0.7461 - 0.2391 * m);
        for _ in 0..2 {
            inverse += inverse * (1.0 - sum * inverse);
        }
        let s = (m - 1.0) * inverse;
        let z = s * s;
        let series = 2.0 + z * (2.0 / 3.0 + z * (2.0 / 5.0 + z * (2.0 / 7.0 + z * (2.0 / 9.0))));
        (-exponent) as f32 * f32::consts::LN_2 - s * series
    }

    /// The square root, by Newton's method for its reciprocal, from the exponent halved and negated.
    fn root(x: f32) -> f32 {
        let mut inverse = f32::from_bits(0x5f37_0000u32.wrapping_sub(x.to_bits() >> 1));
        for _ in 0..3 {
            inverse += inverse * (0.5 - 0.5 * x * inverse * inverse);
        }
        x * inverse
    }

    /// For an angle in 2³²ths of a turn, by Taylor's series from the nearest quarter.
    fn sin_cos_of_turn(angle: u32) -> (f32, f32) {
        let x = (((angle << 2) as i32 >> 8) as f32 + 0.5) * (f32::consts::FRAC_PI_2 * STEP);
        let z = x * x;
        let odd = -1.0 / 6.0 + z * (1.0 / 120.0 + z * (-1.0 / 5040.0 + z * (1.0 / 362_880.0)));
        let even = -0.5 + z * (1.0 / 24.0 + z * (-1.0 / 720.0 + z * (1.0 / 40_320.0)));
        let (sine, cosine) = (x + x * z * odd, 1.0 + z * even);
        let quarter = angle.wrapping_add(1 << 29) >> 30;
        let (sine, cosine) = if quarter & 1 == 1 { (cosine, -sine) } else { (sine, cosine) };
        if quarter >= 2 { (-sine, -cosine) } else { (sine, cosine) }
    }
}
