//! The conversions to and from glam, and our arithmetic beside glam's.

use core::fmt::Debug;
use glam::{Vec2Swizzles, Vec3Swizzles, Vec4Swizzles};
use kernlet_kernel::lang::*;

/// Numbers in `-2.0..2.0` with no pattern.
fn numbers<const N: usize>(seed: u32) -> [f64; N] {
    core::array::from_fn(|nth| (f64::from(seed * 100 + nth as u32).powi(2)).sin() * 2.0)
}

#[track_caller]
fn assert_close<const N: usize>(got: [f64; N], want: [f64; N]) {
    let is_close = |(a, b): (&f64, f64)| {
        (a - b).abs() <= 1e-9 * b.abs().max(1.0) || (a.is_nan() && b.is_nan())
    };
    assert!(got.iter().zip(want).all(is_close), "{got:?} is not {want:?}");
}

#[track_caller]
fn assert_converts<A, B>(ours: A, theirs: B)
where
    A: From<B> + Copy + PartialEq + Debug,
    B: From<A> + Copy + PartialEq + Debug,
{
    assert_eq!((ours, theirs), (theirs.into(), ours.into()));
}

#[test]
fn vectors_convert() {
    assert_converts(vec2(1.0, 2.0), glam::vec2(1.0, 2.0));
    assert_converts(vec3(1.0, 2.0, 3.0), glam::vec3(1.0, 2.0, 3.0));
    assert_converts(vec3(1.0, 2.0, 3.0), glam::vec3a(1.0, 2.0, 3.0));
    assert_converts(vec4(1.0, 2.0, 3.0, 4.0), glam::vec4(1.0, 2.0, 3.0, 4.0));
    assert_converts(vec3(1.0, 2.0, 0.1), glam::dvec3(1.0, 2.0, 0.1));
    assert_converts(vec4(1, -2, 3, -4), glam::ivec4(1, -2, 3, -4));
    assert_converts(vec2(1, u32::MAX), glam::uvec2(1, u32::MAX));
    assert_converts(vec3(true, false, false), glam::bvec3(true, false, false));
}

#[test]
fn matrices_convert() {
    let turn = glam::Mat3::from_rotation_z(0.5) * glam::Mat3::from_rotation_x(2.0);
    let [x, y, z] = [turn.x_axis, turn.y_axis, turn.z_axis].map(Vec3::from);
    assert_converts(mat3(x, y, z), turn);
    assert_converts(mat3(x, y, z), glam::Mat3A::from(turn));
    assert_converts(mat3(x, y, z).cast::<f64>(), turn.as_dmat3());
    assert_converts(Mat3x4::from_cols(x.extend(0.0), y.extend(0.0), z.extend(0.0)), turn);
    assert_converts(mat2(x.xy(), y.xy()), glam::Mat2::from_mat3(turn));
    assert_converts(mat4(x.padded(), y.padded(), z.padded(), Vec4::W), glam::Mat4::from_mat3(turn));
}

macro_rules! squares {
    ($($test:ident: $Mat:ident $Vec:ident, $Glam:ident $GlamVec:ident;)*) => {$(
        #[test]
        fn $test() {
            for seed in 0..20 {
                let [a, b] = [seed, seed + 50].map(|seed| $Mat::from_cols_array(&numbers(seed)));
                let [p, q] = [seed, seed + 50].map(|it| glam::$Glam::from_cols_array(&numbers(it)));
                let v = $Vec::from_array(numbers(seed + 99));
                let w = glam::$GlamVec::from(v);
                assert_close((a * b - a / 4.0).to_cols_array(), (p * q - p / 4.0).to_cols_array());
                assert_close((2.0 * -a + b).to_cols_array(), (2.0 * -p + q).to_cols_array());
                assert_close((a * v).into(), (p * w).into());
                assert_close((v * a).into(), (p.transpose() * w).into());
                assert_close(a.transpose().to_cols_array(), p.transpose().to_cols_array());
                assert_close(a.inverse().to_cols_array(), p.inverse().to_cols_array());
                assert_close([a.determinant()], [p.determinant()]);
                assert_close((a.row(1) - a.col(0)).into(), (p.row(1) - p.col(0)).into());
            }
            assert_converts($Mat::IDENTITY, glam::$Glam::IDENTITY);
        }
    )*};
}

squares! {
    two_by_two: Mat2 Vec2, DMat2 DVec2;
    three_by_three: Mat3 Vec3, DMat3 DVec3;
    four_by_four: Mat4 Vec4, DMat4 DVec4;
}

/// glam has no other shapes, but one is the corner of a larger square that is otherwise zero.
fn square<const C: usize, const R: usize>(columns: [[f64; R]; C]) -> glam::DMat4 {
    let at = |nth: usize| *columns.get(nth / 4).and_then(|it| it.get(nth % 4)).unwrap_or(&0.0);
    glam::DMat4::from_cols_array(&core::array::from_fn(at))
}

#[test]
fn products_of_every_shape() {
    macro_rules! products {
        ($([$($Left:ident)*] * $rights:tt)*) => { $($(products!($Left $rights);)*)* };
        ($Left:ident [$($Right:ident)*]) => {$(
            let (a, b) = ($Left::from_cols_array(&numbers(1)), $Right::from_cols_array(&numbers(2)));
            let want = square(a.to_cols_array_2d()) * square(b.to_cols_array_2d());
            assert_close(square((a * b).to_cols_array_2d()).to_cols_array(), want.to_cols_array());
            assert_eq!((b.transpose() * a.transpose()).transpose(), a * b);
        )*};
    }
    products! {
        [Mat2x2 Mat2x3 Mat2x4] * [Mat2x2 Mat3x2 Mat4x2]
        [Mat3x2 Mat3x3 Mat3x4] * [Mat2x3 Mat3x3 Mat4x3]
        [Mat4x2 Mat4x3 Mat4x4] * [Mat2x4 Mat3x4 Mat4x4]
    }
}

/// One of glam's vectors or masks, as an array like ours.
fn like<A>(_: &A, theirs: impl Into<A>) -> A {
    theirs.into()
}

/// Evaluates each expression twice: with the names for our vectors, and for glam's.
macro_rules! agree {
    ($a:ident $b:ident $c:ident: $($expr:expr,)*) => {
        for seed in 0..20 {$(
            #[allow(unused_variables)]
            let ours = {
                let [$a, $b, $c] = [1, 2, 3].map(|it| Vec4::from_array(numbers(seed * 3 + it)));
                $expr.to_array()
            };
            #[allow(unused_variables)]
            let [$a, $b, $c] = [1, 2, 3].map(|it| glam::DVec4::from_array(numbers(seed * 3 + it)));
            assert_close(ours.map(f64::from), like(&ours, $expr).map(f64::from));
        )*}
    };
}

#[test]
fn swizzles() {
    agree! { a b c:
        a.wx(), a.zzy(), a.wzyx(), a.xxyy(), a.xyz().zx(), a.wzy().yzxz(), a.zw().yxy(),
        a.with_z(9.0), a.with_wy(b.xy()), a.with_zxw(b.xyz()), a.xyz().with_zx(c.zw()),
    }
}

#[test]
fn vector_math() {
    agree! { a b c:
        a.xyz().cross(b.xyz()), a.reflect(b.normalize()), a.normalize_or_zero(),
        (a * 0.0).normalize_or_zero(), a.normalize().refract(b.normalize(), 1.2),
        a.step(b), a.smoothstep(b, b + c.abs()), a.saturate(), a.lerp(b, 0.3), a.powf(1.5),
        a.trunc() + b.signum() + c.recip(), a.copysign(b), a.sin() + b.cos(), a.exp() + b.exp2(),
        a.ln() + b.log2(), a * b.distance_squared(c) + a.element_product(),
        a.cmplt(b), a.cmple(a.min(b)), a.cmpgt(b), a.cmpge(a.max(b)), a.cmpeq(a.abs()),
        a.cmpne(a.abs()), a * f64::from(a.cmplt(b).all()) + f64::from(b.cmplt(c).any()),
    }
}
