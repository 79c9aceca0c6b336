//! The types that operations work on, and getting from a generic one to a kernel's instance.

use kernlet_kernel::lang::{Number, f16};

/// A number that a buffer can hold: any but `usize` and `isize`.
///
/// The trait is sealed, and so is each that extends it. More types may come to implement them.
pub trait Element: Number + Sealed {}

/// What the library knows of an [`Element`]. It is no part of the API.
pub trait Sealed: Comparable {
    /// Different for each type.
    #[doc(hidden)]
    const CODE: u8;
    /// The type, for a launch's [`Cost`](kernlet_kernel::Cost).
    #[doc(hidden)]
    const COUNTED_AS: kernlet_kernel::Element;
}

#[cfg(not(feature = "device"))]
use kernlet_kernel::Pod as Comparable;
#[cfg(feature = "device")]
use kernlet_runtime::tune::Compared as Comparable;

macro_rules! elements {
    ($($code:literal $ty:ident $counted:ident),*) => {$(
        impl Element for $ty {}

        impl Sealed for $ty {
            const CODE: u8 = $code;
            const COUNTED_AS: kernlet_kernel::Element = kernlet_kernel::Element::$counted;
        }
    )*};
}

elements!(
    0 u8 I8, 1 i8 I8, 2 u16 I16, 3 i16 I16, 4 u32 I32, 5 i32 I32, 6 u64 I64, 7 i64 I64,
    8 f16 F16, 9 f32 F32, 10 f64 F64
);

/// `concrete!(T as U in [f32, f64] => body)` evaluates `body` with `U` as an alias of whichever
/// listed type `T` is, which lets it call a generic kernel. No other is compiled. `T`'s bound must
/// allow only listed types, or the build fails. Arguments cross over by `retyped` and `same`.
macro_rules! concrete {
    ($T:ident as $U:ident in [$($ty:ty),+] => $body:expr) => {{
        const { assert!($($crate::element::is_same::<$T, $ty>())||+) };
        $crate::element::among!($T as $U in [$($ty),+] => $body)
    }};
}
pub(crate) use concrete;

/// Like [`concrete!`], where a constant condition around it rules out every other type.
macro_rules! among {
    ($T:ident as $U:ident in [$($ty:ty),+] => $body:expr) => {
        $(if const { $crate::element::is_same::<$T, $ty>() } {
            type $U = $ty;
            $body
        } else)+ {
            unreachable!()
        }
    };
}
pub(crate) use among;

/// `carried!(T as U in [f64, u32, u64] => body)` is like [`among!`], but an unsigned integer stands
/// for every type of its size that is not listed before it.
macro_rules! carried {
    ($T:ident as $U:ident in [$($ty:ty),+] => $body:expr) => {
        $(if const { $crate::element::carries::<$ty, $T>() } {
            type $U = $ty;
            $body
        } else)+ {
            unreachable!()
        }
    };
}
pub(crate) use carried;

#[inline(always)]
pub(crate) const fn is_same<T: Element, U: Element>() -> bool {
    T::CODE == U::CODE
}

pub(crate) const fn is_float<T: Element>() -> bool {
    is_same::<T, f16>() || is_same::<T, f32>() || is_same::<T, f64>()
}

pub(crate) const fn carries<U: Element, T: Element>() -> bool {
    is_same::<T, U>() || !is_same::<U, f64>() && size_of::<T>() == size_of::<U>()
}

/// A value under the other name that [`concrete!`] gives its type.
#[inline(always)]
pub(crate) fn same<T: Element, U: Element>(value: T) -> U {
    bytemuck::cast(value)
}
