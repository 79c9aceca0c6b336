//! What vectors do to each component, their comparisons, and their geometry.

use super::{Float, Number, Vec2, Vec3, Vec4};

macro_rules! each {
    ($($name:ident($($arg:ident),*))*) => {$(
        #[doc = concat!("`", stringify!($name), "` of each component.")]
        #[inline]
        pub fn $name(self $(, $arg: Self)*) -> Self {
            Self::from_array(core::array::from_fn(|nth| self[nth].$name($($arg[nth]),*)))
        }
    )*};
}

macro_rules! comparisons {
    ($Vec:ident: $($name:ident $op:tt)*) => {$(
        #[doc = concat!("`", stringify!($op), "` of each pair of components.")]
        #[inline]
        pub fn $name(self, other: Self) -> $Vec<bool> {
            $Vec::from_array(core::array::from_fn(|nth| self[nth] $op other[nth]))
        }
    )*};
}

macro_rules! math {
    ($Vec:ident: $($field:ident $AXIS:ident),*) => {
        impl<T: Copy + PartialOrd> $Vec<T> {
            comparisons!($Vec: cmpeq == cmpne != cmplt < cmple <= cmpgt > cmpge >=);
        }

        impl<T: Copy> $Vec<T> {
            /// Each component from `if_true` or from `if_false`, as that of `mask` says.
            #[inline]
            pub fn select(mask: $Vec<bool>, if_true: Self, if_false: Self) -> Self {
                Self { $($field: if mask.$field { if_true.$field } else { if_false.$field }),* }
            }
        }

        impl $Vec<bool> {
            /// Whether some component is true.
            #[inline]
            pub fn any(self) -> bool {
                $(self.$field)||*
            }

            /// Whether every component is true.
            #[inline]
            pub fn all(self) -> bool {
                $(self.$field)&&*
            }
        }

        impl<T: Number> $Vec<T> {
            $(
                #[doc = concat!("One in `", stringify!($field), "`, and zero elsewhere.")]
                pub const $AXIS: Self = Self { $field: T::ONE, ..Self::ZERO };
            )*

            each!(abs() min(other) max(other) clamp(min, max));

            /// The dot product.
            #[inline]
            pub fn dot(self, other: Self) -> T {
                (self * other).element_sum()
            }

            /// The dot product with itself.
            #[inline]
            pub fn length_squared(self) -> T {
                self.dot(self)
            }

            /// The squared length of the difference.
            #[inline]
            pub fn distance_squared(self, other: Self) -> T {
                (self - other).length_squared()
            }

            /// The sum of the components, in order.
            #[inline]
            pub fn element_sum(self) -> T {
                self.reduce(T::add)
            }

            /// The product of the components, in order.
            #[inline]
            pub fn element_product(self) -> T {
                self.reduce(T::mul)
            }

            /// The least component.
            #[inline]
            pub fn min_element(self) -> T {
                self.reduce(T::min)
            }

            /// The greatest component.
            #[inline]
            pub fn max_element(self) -> T {
                self.reduce(T::max)
            }

            #[inline]
            fn reduce(self, combine: impl Fn(T, T) -> T) -> T {
                self.to_array().into_iter().skip(1).fold(self.x, combine)
            }
        }

        impl<T: Float> $Vec<T> {
            each!(floor() ceil() round() round_ties_even() trunc() fract() signum() copysign(sign));
            each!(recip() sqrt() mul_add(a, b) exp() exp2() ln() log2());
            each!(sin() cos() tan() asin() acos() atan() atan2(other) sinh() cosh() tanh());

            /// Each component to this power.
            #[inline]
            pub fn powf(self, exponent: T) -> Self {
                Self { $($field: self.$field.powf(exponent)),* }
            }

            /// The nearest value from zero to one, in each component. NaN gives zero.
            #[inline]
            pub fn saturate(self) -> Self {
                self.max(Self::ZERO).min(Self::ONE)
            }

            /// Zero in each component where `value` is below `self`, and one elsewhere.
            #[inline]
            pub fn step(self, value: Self) -> Self {
                Self::select(value.cmplt(self), Self::ZERO, Self::ONE)
            }

            /// Zero up to `start`, one from `end` on, and a smooth cubic between.
            #[inline]
            pub fn smoothstep(self, start: Self, end: Self) -> Self {
                let t = ((self - start) / (end - start)).saturate();
                t * t * (Self::splat(3u8.cast()) - (t + t))
            }

            /// `self` where `amount` is zero, `other` where it is one, and a straight line between.
            #[inline]
            pub fn lerp(self, other: Self, amount: T) -> Self {
                self + (other - self) * amount
            }

            /// The Euclidean length.
            #[inline]
            pub fn length(self) -> T {
                self.dot(self).sqrt()
            }

            /// The length of the difference.
            #[inline]
            pub fn distance(self, other: Self) -> T {
                (self - other).length()
            }

            /// The vector divided by its length.
            #[inline]
            pub fn normalize(self) -> Self {
                self / self.length()
            }

            /// The vector divided by its length, or zero if that is zero or is not finite.
            #[inline]
            pub fn normalize_or_zero(self) -> Self {
                let length = self.length();
                if length > T::ZERO && length.is_finite() { self / length } else { Self::ZERO }
            }

            /// Its direction after it bounces off a surface. `normal` must have length one.
            #[inline]
            pub fn reflect(self, normal: Self) -> Self {
                let along = self.dot(normal);
                self - normal * (along + along)
            }

            /// Its direction after it crosses a surface, or zero if it is wholly reflected. `ratio`
            /// is that of the indices of refraction, and both vectors must have length one.
            #[inline]
            pub fn refract(self, normal: Self, ratio: T) -> Self {
                let along = self.dot(normal);
                let square = T::ONE - ratio * ratio * (T::ONE - along * along);
                if square < T::ZERO {
                    return Self::ZERO;
                }
                self * ratio - normal * (ratio * along + square.sqrt())
            }
        }
    };
}

math!(Vec2: x X, y Y);
math!(Vec3: x X, y Y, z Z);
math!(Vec4: x X, y Y, z Z, w W);

impl<T: Number> Vec3<T> {
    /// The cross product.
    #[inline]
    pub fn cross(self, other: Self) -> Self {
        self.yzx() * other.zxy() - self.zxy() * other.yzx()
    }
}
