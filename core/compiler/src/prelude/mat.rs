//! The methods of matrices, which compute as those of `kernlet::lang` do. Operators are built in.

pub fn mat2<T>(x_axis: Vec2<T>, y_axis: Vec2<T>) -> Mat2<T> {
    Mat2 { x_axis, y_axis }
}
pub fn mat3<T>(x_axis: Vec3<T>, y_axis: Vec3<T>, z_axis: Vec3<T>) -> Mat3<T> {
    Mat3 { x_axis, y_axis, z_axis }
}
pub fn mat4<T>(x_axis: Vec4<T>, y_axis: Vec4<T>, z_axis: Vec4<T>, w_axis: Vec4<T>) -> Mat4<T> {
    Mat4 { x_axis, y_axis, z_axis, w_axis }
}

impl<T, const R: usize> Columns2<Vector<T, R>> {
    pub fn from_cols(x_axis: Vector<T, R>, y_axis: Vector<T, R>) -> Self {
        Self { x_axis, y_axis }
    }
}

impl<T, const R: usize> Columns3<Vector<T, R>> {
    pub fn from_cols(x_axis: Vector<T, R>, y_axis: Vector<T, R>, z_axis: Vector<T, R>) -> Self {
        Self { x_axis, y_axis, z_axis }
    }
}

impl<T, const R: usize> Columns4<Vector<T, R>> {
    pub fn from_cols(
        x_axis: Vector<T, R>,
        y_axis: Vector<T, R>,
        z_axis: Vector<T, R>,
        w_axis: Vector<T, R>,
    ) -> Self {
        Self { x_axis, y_axis, z_axis, w_axis }
    }
}

impl<T, const C: usize, const R: usize> Columns<Vector<T, R>, C> {
    pub const ZERO: Self = Self::default();

    pub fn from_cols_array_2d(columns: &[[T; R]; C]) -> Self {
        Self::from(*columns)
    }
    pub fn to_cols_array_2d(self) -> [[T; R]; C] {
        builtin!(convert)
    }
    pub fn cast<U>(self) -> Columns<Vector<U, R>, C> {
        builtin!(convert)
    }

    pub fn from_cols_array(elements: &[T; C * R]) -> Self {
        let mut result = Self::default();
        for nth in 0..C * R {
            result[nth / R][nth % R] = elements[nth];
        }
        result
    }
    pub fn to_cols_array(self) -> [T; C * R] {
        let mut elements = [T::default(); C * R];
        for nth in 0..C * R {
            elements[nth] = self[nth / R][nth % R];
        }
        elements
    }

    pub fn col(self, index: usize) -> Vector<T, R> {
        self[index]
    }
    pub fn row(self, index: usize) -> Vector<T, C> {
        let mut row = Vector::<T, C>::default();
        for nth in 0..C {
            row[nth] = self[nth][index];
        }
        row
    }
    pub fn transpose(self) -> Columns<Vector<T, C>, R> {
        let mut result = Columns::<Vector<T, C>, R>::default();
        for nth in 0..R {
            result[nth] = self.row(nth);
        }
        result
    }
}

impl<T, const C: usize> Columns<Vec3<T>, C> {
    pub fn padded(self) -> Columns<Vec4<T>, C> {
        let mut result = Columns::<Vec4<T>, C>::default();
        for nth in 0..C {
            result[nth] = self[nth].padded();
        }
        result
    }
}

impl<T, const C: usize> Columns<Vec4<T>, C> {
    pub fn truncate(self) -> Columns<Vec3<T>, C> {
        let mut result = Columns::<Vec3<T>, C>::default();
        for nth in 0..C {
            result[nth] = self[nth].truncate();
        }
        result
    }
}

impl<T, const N: usize> Columns<Vector<T, N>, N> {
    pub const IDENTITY: Self = Self::from_diagonal(Vector::<T, N>::ONE);

    pub fn from_diagonal(diagonal: Vector<T, N>) -> Self {
        let mut result = Self::default();
        for nth in 0..N {
            result[nth][nth] = diagonal[nth];
        }
        result
    }
}

impl<T> Mat2<T> {
    pub fn determinant(self) -> T {
        self.x_axis.x * self.y_axis.y - self.x_axis.y * self.y_axis.x
    }
    pub fn inverse(self) -> Self {
        let Self { x_axis: a, y_axis: b } = self;
        inverse(self, mat2(vec2(b.y, -b.x), vec2(-a.y, a.x)))
    }
}

impl<T> Mat3<T> {
    pub fn determinant(self) -> T {
        self.x_axis.dot(self.y_axis.cross(self.z_axis))
    }
    pub fn inverse(self) -> Self {
        let Self { x_axis: a, y_axis: b, z_axis: c } = self;
        inverse(self, mat3(b.cross(c), c.cross(a), a.cross(b)))
    }
}

impl<T> Mat4<T> {
    pub fn determinant(self) -> T {
        self.x_axis.dot(cross4(self.y_axis, self.z_axis, self.w_axis))
    }
    pub fn inverse(self) -> Self {
        let Self { x_axis: a, y_axis: b, z_axis: c, w_axis: d } = self;
        inverse(self, mat4(cross4(b, c, d), cross4(a, d, c), cross4(d, a, b), cross4(c, b, a)))
    }
}

fn inverse<M>(matrix: M, cofactors: M) -> M {
    cofactors.transpose() * matrix.determinant().recip()
}

/// The vector whose dot product with `v` is the determinant of the columns `v`, `a`, `b` and `c`.
fn cross4<T>(a: Vec4<T>, b: Vec4<T>, c: Vec4<T>) -> Vec4<T> {
    vec4(
        a.yzw().dot(b.yzw().cross(c.yzw())),
        a.xzw().dot(c.xzw().cross(b.xzw())),
        a.xyw().dot(b.xyw().cross(c.xyw())),
        a.xyz().dot(c.xyz().cross(b.xyz())),
    )
}
