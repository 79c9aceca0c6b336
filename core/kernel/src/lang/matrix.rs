//! Matrices of two to four columns and rows.

use super::pack::{Argument, Packer};
use super::{Float, Number, Vec2, Vec3, Vec4, vec2, vec4};
use bytemuck::{Pod, Zeroable};
use core::ops::*;
use half::f16;

/// The operators that work on each column, and their assigning forms.
macro_rules! operators {
    ($Mat:ident $axes:tt) => {
        operators!(@columns $Mat $axes Add add);
        operators!(@columns $Mat $axes Sub sub);
        operators!(@number $Mat $axes Mul mul);
        operators!(@number $Mat $axes Div div);
        operators!(@assign $Mat: Add add AddAssign add_assign, Sub sub SubAssign sub_assign,
            Mul mul MulAssign mul_assign, Div div DivAssign div_assign);
        operators!(@left $Mat: u8 i8 u16 i16 u32 i32 u64 i64 usize isize f16 f32 f64);
    };
    (@columns $Mat:ident [$($axis:ident)*] $Op:ident $op:ident) => {
        impl<T: Number> $Op for $Mat<T> {
            type Output = Self;
            #[inline]
            fn $op(self, other: Self) -> Self {
                Self { $($axis: self.$axis.$op(other.$axis)),* }
            }
        }
    };
    (@number $Mat:ident [$($axis:ident)*] $Op:ident $op:ident) => {
        impl<T: Number> $Op<T> for $Mat<T> {
            type Output = Self;
            #[inline]
            fn $op(self, other: T) -> Self {
                Self { $($axis: self.$axis.$op(other)),* }
            }
        }
    };
    (@assign $Mat:ident: $($Op:ident $op:ident $Assign:ident $assign:ident),*) => {$(
        impl<T: Copy, Other> $Assign<Other> for $Mat<T>
        where
            Self: $Op<Other, Output = Self>,
        {
            #[inline]
            fn $assign(&mut self, other: Other) {
                *self = self.$op(other);
            }
        }
    )*};
    (@left $Mat:ident: $($ty:ty)*) => {$(
        impl Mul<$Mat<$ty>> for $ty {
            type Output = $Mat<$ty>;
            #[inline]
            fn mul(self, other: $Mat<$ty>) -> $Mat<$ty> {
                other * self
            }
        }
    )*};
}

macro_rules! matrix {
    (
        $Mat:ident, $columns:literal $Column:ident, $rows:literal $Row:ident, $Transpose:ident:
        $($axis:ident $field:ident $nth:literal),*
    ) => {
        #[doc = concat!("A matrix of ", $columns, " columns and ", $rows, " rows, laid out like ")]
        #[doc = concat!("`[[T; ", $rows, "]; ", $columns, "]`. Indexing gives a column.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[repr(C)]
        pub struct $Mat<T> {
            $(#[doc = concat!("Column ", $nth, ".")] pub $axis: $Column<T>,)*
        }

        // SAFETY: it is `repr(C)` and its fields have one type, so it is that type's array.
        unsafe impl<T: Zeroable> Zeroable for $Mat<T> {}
        // SAFETY: as for `Zeroable`.
        unsafe impl<T: Pod> Pod for $Mat<T> {}

        impl<T: Argument> Argument for $Mat<T> {
            const WORDS: usize = $columns * $rows * T::WORDS;
            #[inline(always)]
            fn pack(&self, words: &mut Packer<'_>) {
                $(self.$axis.pack(words);)*
            }
        }

        impl<T: Copy> $Mat<T> {
            /// The matrix of these columns.
            #[inline]
            pub const fn from_cols($($axis: $Column<T>),*) -> Self {
                Self { $($axis),* }
            }

            /// The matrix of an array of columns.
            #[inline]
            pub const fn from_cols_array_2d(columns: &[[T; $rows]; $columns]) -> Self {
                Self { $($axis: $Column::from_array(columns[$nth])),* }
            }

            /// The columns as arrays.
            #[inline]
            pub const fn to_cols_array_2d(self) -> [[T; $rows]; $columns] {
                [$(self.$axis.to_array()),*]
            }

            /// The matrix of these elements, a column after another.
            #[inline]
            pub const fn from_cols_array(elements: &[T; $columns * $rows]) -> Self {
                let columns = elements.as_chunks().0;
                Self { $($axis: $Column::from_array(columns[$nth])),* }
            }

            /// The elements, a column after another.
            #[inline]
            pub fn to_cols_array(self) -> [T; $columns * $rows] {
                core::array::from_fn(|nth| self[nth / $rows][nth % $rows])
            }

            /// A column, as indexing gives it.
            #[inline]
            pub fn col(self, index: usize) -> $Column<T> {
                self[index]
            }

            /// A row.
            #[inline]
            pub fn row(self, index: usize) -> $Row<T> {
                $Row { $($field: self.$axis[index]),* }
            }

            /// The matrix whose columns are these rows.
            #[inline]
            pub fn transpose(self) -> $Transpose<T> {
                $Transpose::from_cols_array_2d(&core::array::from_fn(|nth| self.row(nth).into()))
            }
        }

        impl<T: Number> $Mat<T> {
            /// Zero in every element.
            pub const ZERO: Self = Self { $($axis: $Column::ZERO),* };

            /// `as U` on each element.
            #[inline]
            pub fn cast<U: Number>(self) -> $Mat<U> {
                $Mat { $($axis: self.$axis.cast()),* }
            }
        }

        impl<T> Index<usize> for $Mat<T> {
            type Output = $Column<T>;
            #[inline]
            fn index(&self, index: usize) -> &$Column<T> {
                [$(&self.$axis),*][index]
            }
        }

        impl<T> IndexMut<usize> for $Mat<T> {
            #[inline]
            fn index_mut(&mut self, index: usize) -> &mut $Column<T> {
                [$(&mut self.$axis),*].into_iter().nth(index).expect("the index is in bounds")
            }
        }

        impl<T: Neg<Output = T>> Neg for $Mat<T> {
            type Output = Self;
            #[inline]
            fn neg(self) -> Self {
                Self { $($axis: -self.$axis),* }
            }
        }

        impl<T: Number> Mul<$Row<T>> for $Mat<T> {
            type Output = $Column<T>;
            #[inline]
            fn mul(self, vector: $Row<T>) -> $Column<T> {
                sum!($(self.$axis * vector.$field),*)
            }
        }

        impl<T: Number> Mul<$Mat<T>> for $Column<T> {
            type Output = $Row<T>;
            #[inline]
            fn mul(self, matrix: $Mat<T>) -> $Row<T> {
                $Row { $($field: self.dot(matrix.$axis)),* }
            }
        }

        operators!($Mat [$($axis)*]);
    };
}

macro_rules! sum {
    ($first:expr $(, $rest:expr)*) => { $first $(+ $rest)* };
}

/// The matrices of one width, and every product that has one of them on the right.
macro_rules! matrices {
    (
        $columns:literal $Row:ident $axes:tt:
        $Two:ident $Three:ident $Four:ident, transposed $T2:ident $T3:ident $T4:ident
    ) => {
        matrices!(@one $Two, $columns Vec2, 2 $Row, $T2 $axes);
        matrices!(@one $Three, $columns Vec3, 3 $Row, $T3 $axes);
        matrices!(@one $Four, $columns Vec4, 4 $Row, $T4 $axes);
        matrices!(@products $axes $Two: Mat2x2 $Two, Mat2x3 $Three, Mat2x4 $Four);
        matrices!(@products $axes $Three: Mat3x2 $Two, Mat3x3 $Three, Mat3x4 $Four);
        matrices!(@products $axes $Four: Mat4x2 $Two, Mat4x3 $Three, Mat4x4 $Four);
        matrices!(@padding $axes $Three $Four);
    };
    (@one $Mat:ident, $c:literal $Column:ident, $r:literal $Row:ident, $T:ident [$($axes:tt)*]) => {
        matrix!($Mat, $c $Column, $r $Row, $T: $($axes)*);
    };
    (@products $axes:tt $Right:ident: $($Left:ident $Product:ident),*) => {
        $(matrices!(@product $axes $Left $Right $Product);)*
    };
    (@product [$($axis:ident $_field:tt $_nth:tt),*] $Left:ident $Right:ident $Product:ident) => {
        impl<T: Number> Mul<$Right<T>> for $Left<T> {
            type Output = $Product<T>;
            #[inline]
            fn mul(self, other: $Right<T>) -> $Product<T> {
                $Product { $($axis: self * other.$axis),* }
            }
        }
    };
    (@padding [$($axis:ident $_field:tt $_nth:tt),*] $Three:ident $Four:ident) => {
        impl<T: Number> $Three<T> {
            /// The matrix with a fourth row of zeros, which is how WGSL lays out this one.
            #[inline]
            pub const fn padded(self) -> $Four<T> {
                $Four { $($axis: self.$axis.padded()),* }
            }
        }

        impl<T: Copy> $Four<T> {
            /// The matrix without its fourth row.
            #[inline]
            pub const fn truncate(self) -> $Three<T> {
                $Three { $($axis: self.$axis.truncate()),* }
            }
        }
    };
}

matrices!(2 Vec2 [x_axis x 0, y_axis y 1]: Mat2x2 Mat2x3 Mat2x4, transposed Mat2x2 Mat3x2 Mat4x2);
matrices!(3 Vec3 [x_axis x 0, y_axis y 1, z_axis z 2]:
    Mat3x2 Mat3x3 Mat3x4, transposed Mat2x3 Mat3x3 Mat4x3);
matrices!(4 Vec4 [x_axis x 0, y_axis y 1, z_axis z 2, w_axis w 3]:
    Mat4x2 Mat4x3 Mat4x4, transposed Mat2x4 Mat3x4 Mat4x4);

macro_rules! square {
    ($Mat:ident $make:ident = $Full:ident of $Vec:ident: $($axis:ident $field:ident),*) => {
        #[doc = concat!("A [`", stringify!($Full), "`].")]
        pub type $Mat<T> = $Full<T>;

        #[doc = concat!("Makes a [`", stringify!($Mat), "`] of its columns.")]
        #[inline]
        pub const fn $make<T>($($axis: $Vec<T>),*) -> $Mat<T> {
            $Mat { $($axis),* }
        }

        impl<T: Number> $Mat<T> {
            /// One on the diagonal, and zero elsewhere.
            pub const IDENTITY: Self = Self::from_diagonal($Vec::ONE);

            /// These on the diagonal, and zero elsewhere.
            #[inline]
            pub const fn from_diagonal(diagonal: $Vec<T>) -> Self {
                Self { $($axis: $Vec { $field: diagonal.$field, ..$Vec::ZERO }),* }
            }
        }

        impl<T: Float> $Mat<T> {
            /// The inverse. It is not finite if the determinant is zero.
            #[inline]
            pub fn inverse(self) -> Self {
                self.cofactors().transpose() * self.determinant().recip()
            }
        }
    };
}

square!(Mat2 mat2 = Mat2x2 of Vec2: x_axis x, y_axis y);
square!(Mat3 mat3 = Mat3x3 of Vec3: x_axis x, y_axis y, z_axis z);
square!(Mat4 mat4 = Mat4x4 of Vec4: x_axis x, y_axis y, z_axis z, w_axis w);

impl<T: Number> Mat2<T> {
    /// The determinant.
    #[inline]
    pub fn determinant(self) -> T {
        self.x_axis.x * self.y_axis.y - self.x_axis.y * self.y_axis.x
    }
}

impl<T: Float> Mat2<T> {
    #[inline]
    fn cofactors(self) -> Self {
        let Self { x_axis: a, y_axis: b } = self;
        mat2(vec2(b.y, -b.x), vec2(-a.y, a.x))
    }
}

impl<T: Number> Mat3<T> {
    /// The determinant.
    #[inline]
    pub fn determinant(self) -> T {
        self.x_axis.dot(self.y_axis.cross(self.z_axis))
    }

    #[inline]
    fn cofactors(self) -> Self {
        let Self { x_axis: a, y_axis: b, z_axis: c } = self;
        mat3(b.cross(c), c.cross(a), a.cross(b))
    }
}

impl<T: Number> Mat4<T> {
    /// The determinant.
    #[inline]
    pub fn determinant(self) -> T {
        self.x_axis.dot(cross4(self.y_axis, self.z_axis, self.w_axis))
    }

    #[inline]
    fn cofactors(self) -> Self {
        let Self { x_axis: a, y_axis: b, z_axis: c, w_axis: d } = self;
        mat4(cross4(b, c, d), cross4(a, d, c), cross4(d, a, b), cross4(c, b, a))
    }
}

/// The vector whose dot product with `v` is the determinant of the columns `v`, `a`, `b` and `c`.
#[inline]
fn cross4<T: Number>(a: Vec4<T>, b: Vec4<T>, c: Vec4<T>) -> Vec4<T> {
    vec4(
        a.yzw().dot(b.yzw().cross(c.yzw())),
        a.xzw().dot(c.xzw().cross(b.xzw())),
        a.xyw().dot(b.xyw().cross(c.xyw())),
        a.xyz().dot(c.xyz().cross(b.xyz())),
    )
}
