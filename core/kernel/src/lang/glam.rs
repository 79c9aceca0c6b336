//! Conversions to and from the vectors and matrices of glam.

use super::{Mat2, Mat3, Mat3x4, Mat4, Vec2, Vec3, Vec4};

/// `From` both ways between each of glam's types and one of ours.
macro_rules! conversions {
    ($($($Glam:ident)* = $Ours:ty, |$theirs:ident| $from:expr, |$ours:ident| $into:expr;)*) => {$($(
        impl From<glam::$Glam> for $Ours {
            #[inline]
            fn from($theirs: glam::$Glam) -> Self {
                $from
            }
        }

        impl From<$Ours> for glam::$Glam {
            #[inline]
            fn from($ours: $Ours) -> Self {
                $into
            }
        }
    )*)*};
}

macro_rules! vectors {
    ($($ty:ty: $Two:ident, $($Three:ident)*, $Four:ident;)*) => {$(
        conversions! {
            $Two = Vec2<$ty>, |it| it.to_array().into(), |it| it.to_array().into();
            $($Three)* = Vec3<$ty>, |it| it.to_array().into(), |it| it.to_array().into();
            $Four = Vec4<$ty>, |it| it.to_array().into(), |it| it.to_array().into();
        }
    )*};
}

vectors! {
    f32: Vec2, Vec3 Vec3A, Vec4;
    f64: DVec2, DVec3, DVec4;
    i32: IVec2, IVec3, IVec4;
    u32: UVec2, UVec3, UVec4;
}

macro_rules! matrices {
    ($($($Glam:ident)* = $Ours:ty;)*) => {$(
        conversions! {
            $($Glam)* = $Ours,
            |it| Self::from_cols_array_2d(&it.to_cols_array_2d()),
            |it| Self::from_cols_array_2d(&it.to_cols_array_2d());
        }
    )*};
}

matrices! {
    Mat2 = Mat2<f32>;
    Mat3 Mat3A = Mat3<f32>;
    Mat4 = Mat4<f32>;
    DMat2 = Mat2<f64>;
    DMat3 = Mat3<f64>;
    DMat4 = Mat4<f64>;
}

conversions! {
    Mat3 Mat3A = Mat3x4<f32>, |it| Mat3::from(it).padded(), |it| it.truncate().into();
    DMat3 = Mat3x4<f64>, |it| Mat3::from(it).padded(), |it| it.truncate().into();
    BVec2 = Vec2<bool>, |it| Self::new(it.x, it.y), |it| it.to_array().into();
    BVec3 = Vec3<bool>, |it| Self::new(it.x, it.y, it.z), |it| it.to_array().into();
    BVec4 = Vec4<bool>, |it| Self::new(it.x, it.y, it.z, it.w), |it| it.to_array().into();
}
