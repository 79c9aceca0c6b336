//! Functions that run both in a kernel and, as rustc compiles them, on the host. They cover what
//! the front end has to work out for itself: types, places, patterns and constants.

#![allow(clippy::all, reason = "the point is to write things in every way that Rust allows")]

macro_rules! twins {
    ($($name:ident($x:ident) $body:block)*) => {$(
        #[test]
        fn $name() {
            #[renamed::kernels]
            mod twin {
                #[allow(unused_imports)]
                use crate::items::*;
                use renamed::lang::*;

                pub fn compute($x: u32) -> u32 $body

                #[kernel(group = 8, strict)]
                pub fn apply(values: &mut [u32]) {
                    values[global_id().x] = compute(values[global_id().x]);
                }
            }
            let inputs: [u32; 24] = std::array::from_fn(|nth| nth as u32);
            let mut values = inputs;
            twin::apply(&mut values).run(inputs.len()).unwrap();
            assert_eq!(values, inputs.map(twin::compute));
        }
    )*};
}

#[renamed::kernels]
mod items {
    use core::ops::{Add, AddAssign, Mul, Neg};
    use renamed::lang::*;

    pub type Row<T> = [T; SIDE + 1];
    pub const SIDE: usize = 3;
    pub static PRIMES: &[u32] = &[2, 3, 5, 7, 11];
    pub const CRC: [u32; 256] = crc_table();
    pub const CORNERS: [(i8, Complex); 2] = [(-1, Complex::I), (1, Complex { re: 2.0, im: 3.0 })];

    const fn crc_table() -> [u32; 256] {
        let (mut table, mut n) = ([0; 256], 0);
        while n < 256 {
            let (mut c, mut k) = (n as u32, 0);
            while k < 8 {
                c = if c & 1 == 1 { 0xedb8_8320 ^ (c >> 1) } else { c >> 1 };
                k += 1;
            }
            table[n] = c;
            n += 1;
        }
        table
    }

    pub const fn factorial(n: u32) -> u32 {
        if n == 0 { 1 } else { n * factorial(n - 1) }
    }

    #[derive(Clone, Copy, Default, PartialEq)]
    pub struct Complex {
        pub re: f32,
        pub im: f32,
    }

    impl Complex {
        pub const I: Self = Self { re: 0.0, im: 1.0 };
    }

    impl Add for Complex {
        type Output = Self;
        fn add(self, other: Self) -> Self::Output {
            Self { re: self.re + other.re, im: self.im + other.im }
        }
    }

    impl AddAssign for Complex {
        fn add_assign(&mut self, other: Self) {
            *self = *self + other;
        }
    }

    impl Mul for Complex {
        type Output = Self;
        fn mul(self, Self { re, im }: Self) -> Self {
            Self { re: self.re * re - self.im * im, im: self.re * im + self.im * re }
        }
    }

    impl Mul<f32> for Complex {
        type Output = Complex;
        fn mul(self, by: f32) -> Complex {
            self * Self::from(by)
        }
    }

    impl Neg for Complex {
        type Output = Self;
        fn neg(self) -> Self {
            self * -1.0
        }
    }

    impl From<f32> for Complex {
        fn from(re: f32) -> Self {
            Self { re, ..Default::default() }
        }
    }

    pub struct Stack<T, const N: usize> {
        items: [T; N],
        len: usize,
    }

    impl<T: Number, const N: usize> Stack<T, N> {
        pub fn new() -> Self {
            Self { items: [T::ZERO; N], len: 0 }
        }

        pub fn push(&mut self, item: T) -> &mut Self {
            self.items[self.len] = item;
            self.len += 1;
            self
        }

        pub fn filled(&self) -> &[T] {
            &self.items[..self.len]
        }
    }

    pub struct Cursor<'a> {
        pub data: &'a [u32],
        pub at: usize,
    }

    impl Cursor<'_> {
        pub fn read(&mut self) -> u32 {
            self.at += 1;
            self.data[self.at - 1]
        }
    }

    pub fn largest<T: Number>(items: &[T]) -> T {
        let mut best = T::MIN;
        for &item in items {
            best = best.max(item);
        }
        best
    }

    pub fn longer<'a>(a: &'a mut [u32], b: &'a mut [u32]) -> &'a mut [u32] {
        if a.len() > b.len() {
            return &mut a[1..];
        }
        b
    }

    pub fn digest(values: &[u32]) -> u32 {
        let mut hash = 0u32;
        for value in values {
            hash = hash.wrapping_mul(31).wrapping_add(*value);
        }
        hash
    }
}

twins! {
    literals_take_their_types_from_later_use(x) {
        let (mut small, mut sum, late);
        (small, sum) = (250, 0.1);
        late = x as u8;
        small ^= late;
        sum += x as f32;
        let fallback = 1 << 31;
        let halves = (1.0 / 3.0 * 3e9) as u32;
        u32::from(!small) ^ f32::to_bits(sum) ^ (fallback >> 31) as u32 ^ halves ^ 0xffff_fff0 as u32
    }

    patterns_bind_and_compare(x) {
        const NINE: u32 = 9;
        let [first, .., (_, last)] = [(x, 1), (2, 3), (4, x + 5)];
        let kind = match (x, x % 2 == 0) {
            (0 | 1, _) => 1,
            (n @ 2..=6, true) => n,
            (NINE, _) => 90,
            (n, false) if n > 20 => 7,
            (..12, _) => 8,
            _ => last,
        };
        let (3..10, rest) = (x, first.1) else { return kind };
        if let 4 | 5 = x && kind > 4 { 1000 } else { kind * 100 + rest + matches!(x, 7 | 8) as u32 }
    }

    a_long_match(x) {
        match x {
            0 => 5, 1 => 9, 2 => 1, 3 => 8, 4 => 4, 5 => 2, 6 => 66, 7 => 3, 8 => 0, 9 => 7, 10 => 12,
            11 => 15, 12 => 19, 13 => 11, 14 => 18, 15 => 14, 16 => return 40, 17 => 13, other => other,
        }
    }

    references_are_chosen_at_run_time(x) {
        let (mut a, mut b, mut c, mut d) = ([1; 6], [2; 20], 3, 4);
        let (from, to): (&[u32], &mut [u32]) = if x % 2 == 0 { (&a, &mut b) } else { (&b, &mut a) };
        to[x as usize % to.len()] = from.len() as u32 + from[1];
        longer(&mut a[x as usize % 4..], &mut b[..4])[2] += 50;
        *(if x > 9 { &mut c } else { &mut d }) *= x;
        core::mem::swap(&mut c, &mut a[0]);
        digest(&a) ^ digest(&b) ^ digest(&[c, d])
    }

    arrays_are_copied_by_value(x) {
        let mut grid: [Row<u32>; 6] = [[x, 1, 2, 3]; 6];
        let before = grid;
        grid[x as usize % 6] = [9; 4];
        grid.swap(0, 5);
        let mut pair = [x, 7];
        pair = [pair[1], pair[0]];
        let chosen = if x % 3 == 0 { before } else { grid };
        grid[1].reverse();
        digest(&chosen[0]) ^ digest(&grid[1]) ^ digest(&pair) ^ (before == grid) as u32
    }

    operands_are_evaluated_in_order(x) {
        let (mut n, mut a) = (x, [0, 0, 0]);
        let sum = n + { n += 10; n } * 2;
        n += { n *= 2; 1 };
        a[{ n += 1; n as usize % 3 }] = { n *= 3; n };
        (n, a[n as usize % 3]) = (x + 1, n);
        digest(&a) ^ sum ^ n
    }

    loops_count_as_rust_does(x) {
        let mut log = Stack::<u32, 80>::new();
        for i in (3..x).step_by(4).rev() { log.push(i); }
        for i in (3..=x).rev().step_by(5) { log.push(i); }
        for i in (u32::MAX - 2..=u32::MAX - x % 5).skip(1) { log.push(i); }
        for (n, i) in (-2..x as i8 - 20).enumerate() { log.push(n as u32).push(i as u32); }
        for i in (1u64 << 40..(1 << 40) + u64::from(x)).rev().take(3) { log.push(i as u32); }
        for (p, i) in PRIMES.iter().rev().zip(x..).skip(x as usize % 7) { log.push(p * i); }
        for w in PRIMES.windows(x as usize % 7 + 1) { log.push(w.iter().sum()); }
        for c in PRIMES.chunks(x as usize % 3 + 1) { log.push(c.iter().copied().product()); }
        for b in 254..=255u8 { log.push(b.into()); }
        digest(log.filled()) ^ largest(log.filled())
    }

    labels_carry_values(x) {
        let mut n = x;
        let found = 'search: loop {
            'rows: for row in 0..4 {
                for column in 0..4 {
                    if column > row { continue 'rows; }
                    if (row * column + n) % 11 == 10 { break 'search (row, column); }
                }
            }
            n += 3;
        };
        'sign: { if found.0 == found.1 { break 'sign n; } found.0 * 10 + found.1 }
    }

    constants_are_computed(x) {
        const BIG: u32 = factorial(6);
        fn local(byte: u8) -> u32 { CRC[usize::from(byte)] }
        let (sign, corner) = CORNERS[x as usize % 2];
        local(b"kernel"[x as usize % 6]) ^ BIG ^ (sign as f32 * corner.im * f32::consts::PI).to_bits()
    }

    operators_are_overloaded(x) {
        let mut z = Complex::from(x as f32) * Complex::I + Complex::default();
        z += -z * 0.25 * z;
        let same: Complex = z.re.into();
        (z.re + z.im).to_bits() ^ (same == z) as u32
    }

    structs_hold_references(x) {
        let mut cursor = Cursor { data: &CRC[x as usize..], at: 1 };
        let Cursor { at, .. } = &mut cursor;
        *at += 1;
        cursor.read() ^ cursor.read().rotate_left(x)
    }

    vectors_are_indexed_and_combined(x) {
        let mut v = vec3(1.0, 2.0, x as f32) * 2.0 - Vec3::ONE;
        v[x as usize % 3] += 0.5;
        v /= Vec3::from([1.0, 2.0, 4.0]);
        let w = (0.5 * v.cross(Vec3::splat(3.0))).normalize().extend(v.length());
        let [a, b, c, d]: [i32; 4] = (w * 100.0).cast::<i32>().abs().into();
        digest(&[a as u32, b as u32, c as u32, d as u32, v[(x as usize + 1) % 3].to_bits()])
    }
}

macro_rules! tripled {
    ($x:ident, $term:expr) => {
        twins!(a_macro_argument_keeps_its_precedence($x) { $term * 3 });
    };
}

tripled!(x, x + 1);

twins! {
    square_matrices(x) {
        const TURNS: [Mat2<f32>; 2] = [Mat2::IDENTITY, Mat2::from_cols(Vec2::Y, vec2(-1.0, 0.5))];
        let v = vec4(x as f32 + 0.3, 1.7, -2.1, 0.9);
        let mut m = mat4(v, v.yzwx() * v, v.wwxy(), Vec4::W) + Mat4::from_diagonal(v.zyxx());
        m[x as usize % 4].y -= 3.0;
        m /= 3.0;
        let Mat4 { x_axis, z_axis, .. } = m.inverse() * -m.transpose();
        let three = Mat3 { x_axis: x_axis.xyz(), y_axis: v.zwy(), z_axis: z_axis.wzx() };
        let two = TURNS[x as usize % 2] * Mat2x2::from_cols(v.xy(), v.wz());
        let sum = three.inverse().row(x as usize % 3).element_sum() + two.inverse().col(1).x;
        (sum + m.determinant() * three.determinant() + two.determinant()).to_bits()
    }

    float_formats(x) {
        let digits = [f16::DIGITS, f32::DIGITS, f64::DIGITS, f16::RADIX, f32::RADIX, f64::RADIX];
        let exponents = [
            f16::MIN_EXP, f16::MAX_EXP, f16::MIN_10_EXP, f16::MAX_10_EXP,
            f32::MIN_EXP, f32::MAX_EXP, f32::MIN_10_EXP, f32::MAX_10_EXP,
            f64::MIN_EXP, f64::MAX_EXP, f64::MIN_10_EXP, f64::MAX_10_EXP,
        ];
        if x < 12 { exponents[x as usize] as u32 } else { digits[x as usize % 6] }
    }

    other_matrices(x) {
        let n = x as i32 % 7 - 3;
        let a = Mat3x2::from_cols_array(&[n, 2, -3, 4, 5, n * n]);
        let mut b = Mat4x3::from_cols_array_2d(&[[1, n, 3], [4, 5, 6], [7, -n, 9], [n, 0, 2]]);
        b -= Mat4x3::<f32>::ZERO.cast() + b.padded().truncate() * 3;
        let mut row = vec2(n, 1) * a;
        row *= a.transpose() * a;
        let product: Mat4x2<i32> = a * b;
        let same = i32::from(product == Mat4x2::default()) + i32::from(a != a.clone());
        let picked = product.to_cols_array()[x as usize % 8] + b.to_cols_array_2d()[3][0];
        (picked + (row * b).dot(vec4(1, 3, 5, 7)) + (product * Vec4::ONE).y + same) as u32
    }

    vector_methods(x) {
        let a = vec3(x as f32 * 0.1 - 1.0, 0.6, -0.3);
        let b = Vec3::zxy(a).with_y(0.8).normalize();
        let mut v = a.reflect(b) + a.normalize().refract(b, 1.3) + (a - a).normalize_or_zero();
        v += a.step(b) + a.smoothstep(b, b + 2.0) + a.saturate() + a.copysign(b).recip();
        v += Vec3::select(a.cmplt(b) | !a.cmpne(b), a.trunc(), b.signum()).mul_add(a, b);
        v *= a.distance_squared(b) + b.element_product() + a.clamp(b, b + 1.0).fract().x;
        let votes = u32::from(a.cmpge(b).any()) + 2 * u32::from(a.cmple(b + 1.0).all());
        let rough = (a.sin() + a.exp() + a.abs().powf(1.5) + a.atan2(b)).element_sum() * 100.0;
        v.element_sum().to_bits() ^ votes ^ rough as u32
    }
}
