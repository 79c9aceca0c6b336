//! The methods of vectors. Their operators are built in, and `generated.rs` writes the rest.

impl<T> Vec2<T> {
    pub fn new(x: T, y: T) -> Self {
        Self { x, y }
    }
    pub fn extend(self, z: T) -> Vec3<T> {
        vec3(self.x, self.y, z)
    }
}

impl<T> Vec3<T> {
    pub const Z: Self = Self::ZERO.with_z(T::ONE);

    pub fn new(x: T, y: T, z: T) -> Self {
        Self { x, y, z }
    }
    pub fn extend(self, w: T) -> Vec4<T> {
        vec4(self.x, self.y, self.z, w)
    }
    pub fn padded(self) -> Vec4<T> {
        self.extend(T::ZERO)
    }
    pub fn truncate(self) -> Vec2<T> {
        vec2(self.x, self.y)
    }

    pub fn cross(self, other: Self) -> Self {
        self.yzx() * other.zxy() - self.zxy() * other.yzx()
    }
}

impl<T> Vec4<T> {
    pub const Z: Self = Self::ZERO.with_z(T::ONE);
    pub const W: Self = Self::ZERO.with_w(T::ONE);

    pub fn new(x: T, y: T, z: T, w: T) -> Self {
        Self { x, y, z, w }
    }
    pub fn truncate(self) -> Vec3<T> {
        vec3(self.x, self.y, self.z)
    }
}

impl<T, const N: usize> Vector<T, N> {
    pub const ZERO: Self = Self::splat(T::ZERO);
    pub const ONE: Self = Self::splat(T::ONE);
    pub const X: Self = Self::ZERO.with_x(T::ONE);
    pub const Y: Self = Self::ZERO.with_y(T::ONE);

    pub fn splat(value: T) -> Self {
        Self::from_array([value; N])
    }
    pub fn from(array: [T; N]) -> Self {
        builtin!(convert)
    }
    pub fn from_array(array: [T; N]) -> Self {
        builtin!(convert)
    }
    pub fn to_array(self) -> [T; N] {
        builtin!(convert)
    }
    pub fn cast<U>(self) -> Vector<U, N> {
        builtin!(convert)
    }

    pub fn dot(self, other: Self) -> T {
        (self * other).element_sum()
    }
    pub fn length_squared(self) -> T {
        self.dot(self)
    }
    pub fn distance_squared(self, other: Self) -> T {
        (self - other).length_squared()
    }

    pub fn element_sum(self) -> T {
        let mut result = self[0];
        for i in 1..N {
            result += self[i];
        }
        result
    }
    pub fn min_element(self) -> T {
        let mut result = self[0];
        for i in 1..N {
            result = result.min(self[i]);
        }
        result
    }
    pub fn max_element(self) -> T {
        let mut result = self[0];
        for i in 1..N {
            result = result.max(self[i]);
        }
        result
    }
    pub fn element_product(self) -> T {
        let mut result = self[0];
        for i in 1..N {
            result *= self[i];
        }
        result
    }
    pub fn select(mask: Vector<bool, N>, if_true: Self, mut if_false: Self) -> Self {
        for i in 0..N {
            if_false[i] = if mask[i] { if_true[i] } else { if_false[i] };
        }
        if_false
    }
}

impl<const N: usize> Vector<bool, N> {
    pub fn any(self) -> bool {
        self != Self::splat(false)
    }
    pub fn all(self) -> bool {
        self == Self::splat(true)
    }
}

impl<T: Float, const N: usize> Vector<T, N> {
    pub fn powf(mut self, exponent: T) -> Self {
        for i in 0..N {
            self[i] = self[i].powf(exponent);
        }
        self
    }
    pub fn saturate(self) -> Self {
        self.max(Self::ZERO).min(Self::ONE)
    }
    pub fn step(self, value: Self) -> Self {
        Self::select(value.cmplt(self), Self::ZERO, Self::ONE)
    }
    pub fn smoothstep(self, start: Self, end: Self) -> Self {
        let t = ((self - start) / (end - start)).saturate();
        t * t * (3 as T - (t + t))
    }
    pub fn lerp(self, other: Self, amount: T) -> Self {
        self + (other - self) * amount
    }

    pub fn length(self) -> T {
        self.dot(self).sqrt()
    }
    pub fn distance(self, other: Self) -> T {
        (self - other).length()
    }
    pub fn normalize(self) -> Self {
        self / self.length()
    }
    pub fn normalize_or_zero(self) -> Self {
        let length = self.length();
        if length > T::ZERO && length.is_finite() { self / length } else { Self::ZERO }
    }
    pub fn reflect(self, normal: Self) -> Self {
        let along = self.dot(normal);
        self - normal * (along + along)
    }
    pub fn refract(self, normal: Self, ratio: T) -> Self {
        let along = self.dot(normal);
        let square = T::ONE - ratio * ratio * (T::ONE - along * along);
        if square < T::ZERO {
            return Self::ZERO;
        }
        self * ratio - normal * (ratio * along + square.sqrt())
    }
}
