//! The numeric, bit and packing builtins, and matrices.

use bytemuck::{cast, cast_slice};
use kernlet::lang::{Mat3x4, Vec2, Vec3, Vec4, f16, vec2, vec3, vec4};
use kernlet_wgsl_tests::{Results, data, dispatch, exactly, import, within};
use std::array::from_fn;

import!("shaders/features/floats.wgsl" as floats);
import!("shaders/features/integers.wgsl" as integers);
import!("shaders/features/matrices.wgsl" as matrices);

fn on_floats(v: Vec4<f32>) -> Vec<f32> {
    let Vec4 { x, y, z: unit, w: positive } = v;
    let truth = |yes: bool| f32::from(u8::from(yes));
    let mix = |a: f32, b: f32, t: f32| a * (1.0 - t) + b * t;
    let ramp = ((x + 1.0) / (positive + 1.0)).clamp(0.0, 1.0);
    let exponent = if x == 0.0 { 0.0 } else { x.abs().log2().floor() + 1.0 };
    let (xy, n, ray) = (vec2(x, y), vec2(unit, positive).normalize(), vec2(0.6, -0.8));
    let bend = 1.0 - positive * positive * (1.0 - n.dot(ray).powi(2));
    let refracted = ray * positive - n * (positive * n.dot(ray) + bend.sqrt());
    let pairs = [
        xy - n * 2.0 * n.dot(xy),
        if bend < 0.0 { Vec2::ZERO } else { refracted },
        if vec2(y, unit).dot(n) < 0.0 { xy } else { -xy },
        vec2(mix(x, unit, unit), mix(y, positive, unit)),
        vec2(mix(x, unit, unit), mix(y, positive, unit)),
        vec2(x.trunc(), y.trunc()),
        xy,
        vec2(x.max(unit), y.max(positive)),
        vec2(2.0 / y - 1.0, 2.0 / positive - 1.0),
        vec2(-x % 2.0, -y % 2.0),
        vec2(y.trunc(), positive.trunc()),
    ];
    let lists: [&[f32]; 15] = [
        &[x.abs(), truth(x > 0.0) - truth(x < 0.0), x.ceil(), x.floor(), x.round_ties_even()],
        &[x.trunc(), x - x.floor(), x % y, x.min(y), x.max(y), x.clamp(-1.0, positive)],
        &[x.clamp(0.0, 1.0), truth(y <= x), ramp * ramp * (3.0 - 2.0 * ramp), mix(x, y, unit)],
        &[x * y + unit, x.to_degrees(), x.to_radians(), f16::from_f32(unit).to_f32()],
        &[x.fract(), x.trunc(), x / exponent.exp2(), exponent, x * y.trunc().exp2()],
        &[positive.sqrt(), positive.sqrt().recip(), y.exp(), y.exp2()],
        &[positive.ln(), positive.log2(), positive.powf(y)],
        &[y.sin(), y.cos(), unit.tan(), unit.asin(), unit.acos(), x.atan()],
        &[x.atan2(y), y.sinh(), y.cosh(), y.tanh(), y.asinh()],
        &[(1.0 + positive).acosh(), (0.5 * unit).atanh()],
        &[n.x, n.y, x.abs(), v.length(), v.truncate().distance(vec3(y, unit, positive))],
        &[v.dot(vec4(positive, unit, y, x))],
        &v.truncate().cross(vec3(positive, unit, y)).to_array(),
        cast_slice(&pairs),
        &[truth(x > y), truth(x != 0.0), positive.trunc()],
    ];
    lists.concat()
}

#[test]
fn builtins_on_floats() {
    let cases = [
        vec4(0.0, 1.0, 0.0, 1.0),
        vec4(0.5, -2.0, 1.0, 0.25),
        vec4(-0.5, 0.75, -1.0, 2.0),
        vec4(1.5, 1.5, 0.3, 0.001),
        vec4(2.5, -0.375, -0.7, 9.5),
        vec4(-3.5, 3.0, 0.999, 100.0),
        vec4(-7.25, -6.5, 0.001, 0.9),
        vec4(1000.125, 12.0, 0.6, 1.7),
    ];
    let wanted: Vec<f32> = cases.into_iter().flat_map(on_floats).collect();
    let results = Results::of(|on| {
        let (given, mut results) = (on.upload(&cases), on.zeros(wanted.len()));
        dispatch!(on, floats::main(&given, &mut results), [cases.len(), 1, 1]);
        on.read(&results)
    });
    // WGSL allows a GPU's inverse sine, for one, an error of nearly this much.
    results.agree(within(1e-3)).are(&wanted, within(1e-5));
}

fn on_integers(Vec2 { x: a, y: b }: Vec2<u32>) -> integers::Results {
    let (i, j) = (a as i32, b as i32);
    let (offset, bytes) = ((b % 37).min(32), a.to_le_bytes().map(i32::from));
    let (count, signed) = (((b >> 8) % 35).min(32 - offset), bytes.map(|byte| byte as i8 as i32));
    let field = (((1u64 << count) - 1) << offset) as u32;
    let at_top = a.unbounded_shl(32 - offset - count);
    let highest = |bits: u32| bits.checked_ilog2().unwrap_or(u32::MAX);
    let f = signed.map(|byte| byte as f32 / 63.0);
    let four = |byte: &dyn Fn(usize) -> i32| u32::from_le_bytes(from_fn(|nth| byte(nth) as u8));
    let two = |half: &dyn Fn(usize) -> i32| half(0) as u16 as u32 | (half(1) as u32) << 16;
    let scaled =
        |nth: usize, least: f32, scale: f32| (f[nth].clamp(least, 1.0) * scale).round() as i32;
    let dot = |x: [i32; 4], widen: fn(u8) -> i32| {
        x.iter().zip(b.to_le_bytes()).map(|(x, y)| x * widen(y)).sum::<i32>() as u32
    };
    let words: [&[u32]; 21] = [
        &[a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b)],
        &[a.checked_div(b).unwrap_or(a), a.checked_rem(b).unwrap_or(0)],
        &[i.checked_div(j).unwrap_or(i), i.checked_rem(j).unwrap_or(0), i.wrapping_neg()]
            .map(|it| it as _),
        &[a.wrapping_shl(b), a.wrapping_shr(b), i.wrapping_shr(b) as u32, a.wrapping_shl(b)],
        &[a & b, a | b, a ^ b, !a, i.unsigned_abs(), i.signum() as u32, a.min(b), a.max(b)],
        &[i.min(j) as u32, i.max(j) as u32, a.clamp(5, 1000), i.clamp(-5, 1000) as u32],
        &[a.count_ones(), a.leading_zeros(), a.trailing_zeros(), a.reverse_bits()],
        &[highest(a), highest(if i < 0 { !a } else { a })],
        &[highest(a & a.wrapping_neg()); 2],
        &[(a & field).unbounded_shr(offset)],
        &[if count == 0 { 0 } else { (at_top as i32 >> (32 - count)) as u32 }],
        &[a & !field | b.unbounded_shl(offset) & field, a.wrapping_mul(b).wrapping_mul(2)],
        &[dot(bytes, i32::from), dot(signed, |byte| (byte as i8).into())],
        &[four(&|nth| bytes[3 - nth] * 3); 2],
        &[four(&|nth| (bytes[nth] * 3).min(255)), four(&|nth| (signed[nth] * 3).clamp(-128, 127))],
        &[four(&|nth| scaled(nth, 0.0, 255.0)), four(&|nth| scaled(nth, -1.0, 127.0))],
        &[two(&|nth| scaled(nth, 0.0, 65535.0)), two(&|nth| scaled(nth + 2, -1.0, 32767.0))],
        &[two(&|nth| f16::from_f32(signed[nth] as f32 * 0.25).to_bits().into())],
        &[a > 9 && b > 9, i < 0 || j < 0].map(u32::from),
        &[u32::from(a < b) + 2 * u32::from(i <= j), u32::from(a != 0 && j == 0)],
        &[b << 30, b / 7, (i % -7) as u32, (i as f32).to_bits(), (a as f32).to_bits()],
    ];
    let halves = |word: u32| [word as u16, (word >> 16) as u16];
    let [low, high] = halves(a & 0xbfff_bfff | 0x0400_0400).map(|it| f16::from_bits(it).to_f32());
    let wide = [
        halves(a).map(|half| f32::from(half) / 65535.0),
        halves(a).map(|half| (f32::from(half as i16) / 32767.0).max(-1.0)),
    ];
    let floats = [
        bytes.map(|byte| byte as f32 / 255.0),
        signed.map(|byte| (byte as f32 / 127.0).max(-1.0)),
        cast(wide),
        [low, high, f[0], f[1]],
    ];
    integers::Results::new(words.concat().try_into().unwrap(), cast(floats))
}

/// These include every division by zero and overflow, and shifts by 32 and more.
#[test]
fn builtins_on_integers_and_bits() {
    let edges =
        [0, 1, 2, 31, 32, 33, 0x2000, 0x80, 0x7fff_ffff, 0x8000_0000, 0x8000_8080, u32::MAX];
    let values: Vec<u32> = edges.into_iter().chain(data::words(6).take(4)).collect();
    let pairs: Vec<_> = (0..256).map(|nth| vec2(values[nth / 16], values[nth % 16])).collect();
    let results = Results::of(|on| {
        let (given, mut results) = (on.upload(&pairs), on.zeros(pairs.len()));
        dispatch!(on, integers::main(&given, &mut results), [16, 1, 1]);
        on.read(&results)
    });
    let same = |got: &integers::Results, wanted: &integers::Results| {
        let [a, b] = [got.floats, wanted.floats].map(cast::<_, [f32; 16]>);
        exactly(&got.words, &wanted.words) && a.iter().zip(&b).all(|(a, b)| within(1e-6)(a, b))
    };
    results.agree(same).are(&pairs.into_iter().map(on_integers).collect::<Vec<_>>(), same);
}

/// Columns of three as they lie in memory. Stores leave the padding as it was, which is zero.
fn padded<const C: usize>(columns: [Vec3<f32>; C]) -> [Vec4<f32>; C] {
    columns.map(|column| column.extend(0.0))
}

fn on_matrices(turn: Mat3x4<f32>, nth: usize, s: &matrices::Shapes) -> matrices::Shapes {
    let (Vec4 { x, y, z, w }, turn) = (s.v, turn.truncate());
    let (m23, m33) = (s.m23.truncate(), s.m33.truncate());
    let mut columns: [Vec3<f32>; 3] = cast(m33);
    columns[nth % 3] = vec3(m33.col(2).z, m33.col(2).x, m33.col(2).y);
    columns[1][(nth + 1) % 3] += s.v[nth % 4];
    let mut m44 = [Vec4::<f32>::ZERO; 4];
    m44[nth % 4].z = 7.0;
    matrices::Shapes {
        m22: s.m32 * m23 - s.m22,
        m23: (turn * s.m32.transpose()).padded(),
        m24: s.m24 * 2.0 + s.m42.transpose(),
        m32: cast([s.m42 * s.v, s.m24.transpose() * s.v, vec2(w, z)]),
        m33: cast(padded(columns)),
        m34: s.m44 * s.m34 * 0.5,
        m42: cast([x, y, 1.0, 2.0, 3.0, 4.0, z, w]),
        m43: cast(padded([
            vec3(w, z, y),
            vec3(x, x, z),
            vec3(y, z, x),
            s.m43.col(nth % 4).truncate(),
        ])),
        m44: cast(m44),
        v: vec4(s.m22.determinant(), m33.determinant(), s.m44.determinant(), turn.col(nth % 3).y),
        ..Default::default()
    }
}

#[test]
fn matrices_of_every_shape() {
    const FLOATS: usize = (16 + 32 + 32 + 32 + 48 + 48 + 32 + 64 + 64 + 16) / 4;
    let mut random = data::floats(7);
    let turn: Mat3x4<f32> = cast::<[f32; 12], _>(from_fn(|_| random()));
    let given: [matrices::Shapes; 6] = from_fn(|_| cast::<[f32; FLOATS], _>(from_fn(|_| random())));
    let wanted: [_; 6] = from_fn(|nth| on_matrices(turn, nth, &given[nth]));
    let results = Results::of(|on| {
        let (shapes, mut made) = (on.upload(&given), on.zeros::<matrices::Shapes>(given.len()));
        dispatch!(on, matrices::main(turn, &shapes, &mut made), [given.len(), 1, 1]);
        cast_slice(&on.read(&made)).to_vec()
    });
    results.agree(within(1e-5)).are(cast_slice(&wanted), within(1e-5));
}
