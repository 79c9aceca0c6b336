//! The methods of vectors. Their operators are built in.

impl<T> Vec2<T> {
    pub fn new(x: T, y: T) -> Self {
        Self { x, y }
    }
    pub fn extend(self, z: T) -> Vec3<T> {
        vec3(self.x, self.y, z)
    }
}

impl<T> Vec3<T> {
    pub fn new(x: T, y: T, z: T) -> Self {
        Self { x, y, z }
    }
    pub fn extend(self, w: T) -> Vec4<T> {
        vec4(self.x, self.y, self.z, w)
    }
    pub fn truncate(self) -> Vec2<T> {
        vec2(self.x, self.y)
    }

    pub fn cross(self, other: Self) -> Self {
        vec3(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }
}

impl<T> Vec4<T> {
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
    pub fn length(self) -> T {
        self.dot(self).sqrt()
    }
    pub fn distance(self, other: Self) -> T {
        (self - other).length()
    }
    pub fn normalize(self) -> Self {
        self / self.length()
    }
    pub fn lerp(self, other: Self, amount: T) -> Self {
        self + (other - self) * amount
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
    pub fn min(mut self, other: Self) -> Self {
        for i in 0..N {
            self[i] = self[i].min(other[i]);
        }
        self
    }
    pub fn max(mut self, other: Self) -> Self {
        for i in 0..N {
            self[i] = self[i].max(other[i]);
        }
        self
    }
    pub fn clamp(mut self, min: Self, max: Self) -> Self {
        for i in 0..N {
            self[i] = self[i].clamp(min[i], max[i]);
        }
        self
    }
    pub fn mul_add(mut self, a: Self, b: Self) -> Self {
        for i in 0..N {
            self[i] = self[i].mul_add(a[i], b[i]);
        }
        self
    }
    pub fn abs(mut self) -> Self {
        for i in 0..N {
            self[i] = self[i].abs();
        }
        self
    }
    pub fn floor(mut self) -> Self {
        for i in 0..N {
            self[i] = self[i].floor();
        }
        self
    }
    pub fn ceil(mut self) -> Self {
        for i in 0..N {
            self[i] = self[i].ceil();
        }
        self
    }
    pub fn round(mut self) -> Self {
        for i in 0..N {
            self[i] = self[i].round();
        }
        self
    }
    pub fn fract(mut self) -> Self {
        for i in 0..N {
            self[i] = self[i].fract();
        }
        self
    }
    pub fn sqrt(mut self) -> Self {
        for i in 0..N {
            self[i] = self[i].sqrt();
        }
        self
    }
}
