//! Vectors of two to four numbers.

use super::Number;
use super::pack::{Argument, Packer};
use bytemuck::{Pod, Zeroable};
use core::ops::*;
use half::f16;

macro_rules! operators {
    ($Vec:ident $fields:tt: $($Op:ident $op:ident $Assign:ident $assign:ident),*) => {
        $(operators!(@one $Vec $fields $Op $op $Assign $assign);)*
    };
    (@one $Vec:ident [$($field:ident)*] $Op:ident $op:ident $Assign:ident $assign:ident) => {
        impl<T: $Op<Output = T>> $Op for $Vec<T> {
            type Output = Self;
            #[inline]
            fn $op(self, other: Self) -> Self {
                Self { $($field: self.$field.$op(other.$field)),* }
            }
        }

        impl<T: $Op<Output = T> + Copy> $Op<T> for $Vec<T> {
            type Output = Self;
            #[inline]
            fn $op(self, other: T) -> Self {
                self.$op(Self::splat(other))
            }
        }

        impl<T: Copy, Other> $Assign<Other> for $Vec<T>
        where
            Self: $Op<Other, Output = Self>,
        {
            #[inline]
            fn $assign(&mut self, other: Other) {
                *self = self.$op(other);
            }
        }
    };
}

/// The operators that have a number on the left.
macro_rules! scaling {
    ($Vec:ident: $($ty:ty)*) => {
        $(scaling!(@one $Vec $ty: Add add, Sub sub, Mul mul, Div div);)*
    };
    (@one $Vec:ident $ty:ty: $($Op:ident $op:ident),*) => {$(
        impl $Op<$Vec<$ty>> for $ty {
            type Output = $Vec<$ty>;
            #[inline]
            fn $op(self, other: $Vec<$ty>) -> $Vec<$ty> {
                $Vec::splat(self).$op(other)
            }
        }
    )*};
}

macro_rules! vector {
    ($Vec:ident $make:ident $len:literal: $($field:ident $nth:literal),*) => {
        #[doc = concat!("A vector of ", $len, " components, laid out like `[T; ", $len, "]`.")]
        /// Operators work on each component, with another vector or with one number.
        ///
        /// Any two to four of its components' names make a method, as in `v.yx()` or `v.xxyy()`.
        /// `v.with_x(number)` and `v.with_zx(vector)` give a copy with those components replaced.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[repr(C)]
        pub struct $Vec<T> {
            $(#[doc = concat!("Component ", $nth, ".")] pub $field: T,)*
        }

        #[doc = concat!("Makes a [`", stringify!($Vec), "`].")]
        #[inline]
        pub const fn $make<T>($($field: T),*) -> $Vec<T> {
            $Vec { $($field),* }
        }

        // SAFETY: it is `repr(C)` and its fields have one type, so it is that type's array.
        unsafe impl<T: Zeroable> Zeroable for $Vec<T> {}
        // SAFETY: as for `Zeroable`.
        unsafe impl<T: Pod> Pod for $Vec<T> {}

        impl<T: Argument> Argument for $Vec<T> {
            const WORDS: usize = [$(stringify!($field)),*].len() * T::WORDS;
            #[inline(always)]
            fn pack(&self, words: &mut Packer<'_>) {
                $(self.$field.pack(words);)*
            }
        }

        impl<T: Copy> $Vec<T> {
            /// The vector of these components.
            #[inline]
            pub const fn new($($field: T),*) -> Self {
                Self { $($field),* }
            }

            /// The vector with `value` in every component.
            #[inline]
            pub const fn splat(value: T) -> Self {
                Self { $($field: value),* }
            }

            /// The vector of an array's elements.
            #[inline]
            pub const fn from_array([$($field),*]: [T; $len]) -> Self {
                Self { $($field),* }
            }

            /// The components as an array.
            #[inline]
            pub const fn to_array(self) -> [T; $len] {
                [$(self.$field),*]
            }
        }

        impl<T: Number> $Vec<T> {
            /// Zero in every component.
            pub const ZERO: Self = Self::splat(T::ZERO);
            /// One in every component.
            pub const ONE: Self = Self::splat(T::ONE);

            /// `as U` on each component.
            #[inline]
            pub fn cast<U: Number>(self) -> $Vec<U> {
                $Vec { $($field: self.$field.cast()),* }
            }
        }

        impl<T: Copy> From<[T; $len]> for $Vec<T> {
            #[inline]
            fn from(array: [T; $len]) -> Self {
                Self::from_array(array)
            }
        }

        impl<T: Copy> From<$Vec<T>> for [T; $len] {
            #[inline]
            fn from(vector: $Vec<T>) -> Self {
                vector.to_array()
            }
        }

        impl<T> Index<usize> for $Vec<T> {
            type Output = T;
            #[inline]
            fn index(&self, index: usize) -> &T {
                [$(&self.$field),*][index]
            }
        }

        impl<T> IndexMut<usize> for $Vec<T> {
            #[inline]
            fn index_mut(&mut self, index: usize) -> &mut T {
                [$(&mut self.$field),*].into_iter().nth(index).expect("the index is in bounds")
            }
        }

        impl<T: Neg<Output = T>> Neg for $Vec<T> {
            type Output = Self;
            #[inline]
            fn neg(self) -> Self {
                Self { $($field: -self.$field),* }
            }
        }

        impl<T: Not<Output = T>> Not for $Vec<T> {
            type Output = Self;
            #[inline]
            fn not(self) -> Self {
                Self { $($field: !self.$field),* }
            }
        }

        operators!($Vec [$($field)*]:
            Add add AddAssign add_assign, Sub sub SubAssign sub_assign, Mul mul MulAssign mul_assign,
            Div div DivAssign div_assign, Rem rem RemAssign rem_assign, Shl shl ShlAssign shl_assign,
            Shr shr ShrAssign shr_assign, BitAnd bitand BitAndAssign bitand_assign,
            BitOr bitor BitOrAssign bitor_assign, BitXor bitxor BitXorAssign bitxor_assign);
        scaling!($Vec: u8 i8 u16 i16 u32 i32 u64 i64 usize isize f16 f32 f64);
    };
}

vector!(Vec2 vec2 2: x 0, y 1);
vector!(Vec3 vec3 3: x 0, y 1, z 2);
vector!(Vec4 vec4 4: x 0, y 1, z 2, w 3);
kernlet_macros::swizzles!();

impl<T: Copy> Vec2<T> {
    /// The vector with `z` after these components.
    #[inline]
    pub const fn extend(self, z: T) -> Vec3<T> {
        vec3(self.x, self.y, z)
    }
}

impl<T: Copy> Vec3<T> {
    /// The vector with `w` after these components.
    #[inline]
    pub const fn extend(self, w: T) -> Vec4<T> {
        vec4(self.x, self.y, self.z, w)
    }

    /// The vector without `z`.
    #[inline]
    pub const fn truncate(self) -> Vec2<T> {
        vec2(self.x, self.y)
    }
}

impl<T: Number> Vec3<T> {
    /// The vector with a `w` of zero, which is how WGSL lays out this one in an array.
    #[inline]
    pub const fn padded(self) -> Vec4<T> {
        self.extend(T::ZERO)
    }
}

impl<T: Copy> Vec4<T> {
    /// The vector without `w`.
    #[inline]
    pub const fn truncate(self) -> Vec3<T> {
        vec3(self.x, self.y, self.z)
    }
}
