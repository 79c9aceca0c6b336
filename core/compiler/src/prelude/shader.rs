//! WGSL's built-in functions, where they are not simply a method of the language.
//!
//! Each has the name that naga gives it, in lower case. One that takes scalars is applied to each
//! component of a vector. Nothing here can fault.

fn clamp<T>(x: T, low: T, high: T) -> T {
    x.max(low).min(high)
}
fn saturate<T>(x: T) -> T {
    clamp(x, T::ZERO, T::ONE)
}
fn sign<T>(x: T) -> T {
    if x > T::ZERO { T::ONE } else if x < T::ZERO { -T::ONE } else { T::ZERO }
}
fn fract<T>(x: T) -> T {
    x - x.floor()
}
fn inversesqrt<T>(x: T) -> T {
    T::ONE / x.sqrt()
}
fn mix<T>(a: T, b: T, amount: T) -> T {
    a * (T::ONE - amount) + b * amount
}
fn step<T>(edge: T, x: T) -> T {
    if edge <= x { T::ONE } else { T::ZERO }
}
fn smoothstep<T>(low: T, high: T, x: T) -> T {
    let t = saturate((x - low) / (high - low));
    t * t * (3 as T - 2 as T * t)
}
fn quantizetof16(x: f32) -> f32 {
    f16::from_f32(x).to_f32()
}

fn modf<T>(x: T) -> (T, T) {
    (x - x.trunc(), x.trunc())
}

/// What is added to an exponent to store it.
fn bias<T>() -> i32 {
    (T::ONE.to_bits() >> (T::MANTISSA_DIGITS - 1)) as i32
}

/// Two to a power that a normal number can have.
fn power_of_two<T>(exponent: i32) -> T {
    T::from_bits(((exponent + bias::<T>()) as T::Bits) << (T::MANTISSA_DIGITS - 1))
}

fn ldexp<T>(x: T, exponent: i32) -> T {
    let most = bias::<T>() - 1;
    let first = clamp(exponent, -most, most);
    let second = clamp(exponent - first, -most, most);
    let third = clamp(exponent - first - second, -most, most);
    fence(fence(x * power_of_two::<T>(third)) * power_of_two::<T>(second)) * power_of_two::<T>(first)
}

fn frexp<T>(x: T) -> (T, i32) {
    let places = T::MANTISSA_DIGITS - 1;
    let lifted = if x.is_subnormal() { places as i32 } else { 0 };
    let bits = (x * power_of_two::<T>(lifted)).to_bits();
    let field = T::INFINITY.to_bits();
    let stored = ((bits & field) >> places) as i32;
    let fraction = T::from_bits(bits & !field | power_of_two::<T>(-1).to_bits());
    let is_special = (stored == 0) | (bits & field == field);
    if is_special { (x, 0) } else { (fraction, stored - bias::<T>() + 1 - lifted) }
}

fn dot<T, const N: usize>(a: Vector<T, N>, b: Vector<T, N>) -> T {
    a.dot(b)
}
fn cross<T>(a: Vec3<T>, b: Vec3<T>) -> Vec3<T> {
    a.cross(b)
}
fn length<T, const N: usize>(v: Vector<T, N>) -> T {
    if N == 1 { v[0].abs() } else { v.length() }
}
fn distance<T, const N: usize>(a: Vector<T, N>, b: Vector<T, N>) -> T {
    length(a - b)
}
fn normalize<T, const N: usize>(v: Vector<T, N>) -> Vector<T, N> {
    v * inversesqrt(v.dot(v))
}

fn faceforward<T, const N: usize>(v: Vector<T, N>, a: Vector<T, N>, b: Vector<T, N>) -> Vector<T, N> {
    if a.dot(b) < T::ZERO { v } else { -v }
}

fn reflect<T, const N: usize>(ray: Vector<T, N>, normal: Vector<T, N>) -> Vector<T, N> {
    ray - normal * (2 as T * normal.dot(ray))
}

fn refract<T, const N: usize>(ray: Vector<T, N>, normal: Vector<T, N>, ratio: T) -> Vector<T, N> {
    let cosine = normal.dot(ray);
    let square = T::ONE - ratio * ratio * (T::ONE - cosine * cosine);
    if square < T::ZERO {
        Vector::<T, N>::splat(T::ZERO)
    } else {
        ray * ratio - normal * (ratio * cosine + square.sqrt())
    }
}

fn countonebits<T>(x: T) -> T {
    x.count_ones() as T
}
fn countleadingzeros<T>(x: T) -> T {
    x.leading_zeros() as T
}
fn counttrailingzeros<T>(x: T) -> T {
    x.trailing_zeros() as T
}
fn firsttrailingbit<T>(x: T) -> T {
    if x == 0 { !T::ZERO } else { counttrailingzeros(x) }
}
fn firstleadingbit<T>(x: T) -> T {
    (T::BITS - 1) as T - countleadingzeros(if x.is_negative() { !x } else { x })
}

fn extractbits<T>(x: T, offset: u32, count: u32) -> T {
    let offset = offset.min(T::BITS);
    let count = count.min(T::BITS - offset);
    if count == 0 { 0 } else { x << (T::BITS - offset - count) >> (T::BITS - count) }
}

fn insertbits<T>(x: T, new: T, offset: u32, count: u32) -> T {
    let offset = offset.min(T::BITS);
    let count = count.min(T::BITS - offset);
    let mask = (((!T::ZERO).cast_unsigned() >> (T::BITS - count)) << offset) as T;
    if count == 0 { x } else { x & !mask | (new << offset) & mask }
}

/// The low bits of each component, side by side in a word.
fn join<T, const N: usize>(parts: Vector<T, N>) -> u32 {
    let (bits, mut word) = (32 / N, 0u32);
    for i in 0..N {
        word |= (parts[i] as u32 & ((1u32 << bits) - 1)) << (bits * i);
    }
    word
}

/// A word as `N` integers, which are signed if it is.
fn split<T, const N: usize>(word: T) -> Vector<T, N> {
    let (bits, mut parts) = (32 / N, Vector::<T, N>::splat(word));
    for i in 0..N {
        parts[i] = word << (32 - bits * (i + 1)) >> (32 - bits);
    }
    parts
}

fn within<T, const N: usize>(v: Vector<T, N>, low: T, high: T) -> Vector<T, N> {
    v.max(Vector::<T, N>::splat(low)).min(Vector::<T, N>::splat(high))
}

/// Packs numbers from `low` to one, as whole multiples of one over `scale`.
fn normalised<const N: usize>(v: Vector<f32, N>, low: f32, scale: f32) -> u32 {
    join((within(v, low, 1.0) * scale + 0.5f32).floor().cast::<i32>())
}

fn pack4x8snorm(v: Vec4<f32>) -> u32 {
    normalised(v, -1.0, 127.0)
}
fn pack4x8unorm(v: Vec4<f32>) -> u32 {
    normalised(v, 0.0, 255.0)
}
fn pack2x16snorm(v: Vec2<f32>) -> u32 {
    normalised(v, -1.0, 32767.0)
}
fn pack2x16unorm(v: Vec2<f32>) -> u32 {
    normalised(v, 0.0, 65535.0)
}
fn pack2x16float(v: Vec2<f32>) -> u32 {
    join(vec2(f16::from_f32(v.x).to_bits(), f16::from_f32(v.y).to_bits()))
}
fn pack4xi8(v: Vec4<i32>) -> u32 {
    join(v)
}
fn pack4xu8(v: Vec4<u32>) -> u32 {
    join(v)
}
fn pack4xi8clamp(v: Vec4<i32>) -> u32 {
    join(within(v, -128, 127))
}
fn pack4xu8clamp(v: Vec4<u32>) -> u32 {
    join(within(v, 0, 255))
}

fn unpack4xi8(word: u32) -> Vec4<i32> {
    split::<i32, 4>(word as i32)
}
fn unpack4xu8(word: u32) -> Vec4<u32> {
    split::<u32, 4>(word)
}
fn unpack4x8snorm(word: u32) -> Vec4<f32> {
    (unpack4xi8(word).cast::<f32>() / 127.0f32).max(Vec4::<f32>::splat(-1.0))
}
fn unpack4x8unorm(word: u32) -> Vec4<f32> {
    unpack4xu8(word).cast::<f32>() / 255.0f32
}
fn unpack2x16snorm(word: u32) -> Vec2<f32> {
    (split::<i32, 2>(word as i32).cast::<f32>() / 32767.0f32).max(Vec2::<f32>::splat(-1.0))
}
fn unpack2x16unorm(word: u32) -> Vec2<f32> {
    split::<u32, 2>(word).cast::<f32>() / 65535.0f32
}
fn unpack2x16float(word: u32) -> Vec2<f32> {
    vec2(f16::from_bits(word as u16).to_f32(), f16::from_bits((word >> 16) as u16).to_f32())
}

fn dot4i8packed(a: u32, b: u32) -> i32 {
    unpack4xi8(a).dot(unpack4xi8(b))
}
fn dot4u8packed(a: u32, b: u32) -> u32 {
    unpack4xu8(a).dot(unpack4xu8(b))
}

/// Whether `lane` is below `end`, and among those that `present` has a bit for.
fn counts(lane: usize, end: usize, present: Vec4<u32>) -> bool {
    let low = if lane < 32 { present.x } else { present.y };
    let high = if lane < 96 { present.z } else { present.w };
    (lane < end) & ((if lane < 64 { low } else { high }) >> lane & 1 == 1)
}

/// The product over the lanes below `end`.
fn product<T>(value: T, end: usize) -> T {
    let (present, mut result) = (subgroup_ballot(true), T::ONE);
    for lane in 0..subgroup_size() {
        let other = subgroup_shuffle(value, lane);
        result = if counts(lane, end, present) { result * other } else { result };
    }
    result
}

/// The bits that are set in any lane, and those that are set in an odd number of lanes.
fn set_bits<T>(value: T) -> (T, T) {
    let (present, mut any, mut odd) = (subgroup_ballot(true), T::ZERO, T::ZERO);
    for lane in 0..subgroup_size() {
        let other = subgroup_shuffle(value, lane);
        let other = if counts(lane, usize::MAX, present) { other } else { 0 };
        any |= other;
        odd ^= other;
    }
    (any, odd)
}

fn reduceall(test: bool) -> bool {
    subgroup_all(test)
}
fn reduceany(test: bool) -> bool {
    subgroup_any(test)
}
fn reduceadd<T>(value: T) -> T {
    subgroup_sum(value)
}
fn reducemin<T>(value: T) -> T {
    subgroup_min(value)
}
fn reducemax<T>(value: T) -> T {
    subgroup_max(value)
}
fn reducemul<T>(value: T) -> T {
    product(value, usize::MAX)
}
fn reduceand<T>(value: T) -> T {
    !set_bits(!value).0
}
fn reduceor<T>(value: T) -> T {
    set_bits(value).0
}
fn reducexor<T>(value: T) -> T {
    set_bits(value).1
}
fn inclusivescanadd<T>(value: T) -> T {
    subgroup_inclusive_sum(value)
}
fn exclusivescanadd<T>(value: T) -> T {
    subgroup_exclusive_sum(value)
}
fn inclusivescanmul<T>(value: T) -> T {
    product(value, subgroup_lane() + 1)
}
fn exclusivescanmul<T>(value: T) -> T {
    product(value, subgroup_lane())
}

fn ballot(test: bool) -> Vec4<u32> {
    subgroup_ballot(test)
}
fn broadcastfirst<T>(value: T) -> T {
    subgroup_first(value)
}
fn shuffle<T, U>(value: T, lane: U) -> T {
    subgroup_shuffle(value, lane as usize)
}
fn shuffledown<T, U>(value: T, distance: U) -> T {
    subgroup_shuffle_down(value, distance as usize)
}
fn shuffleup<T, U>(value: T, distance: U) -> T {
    subgroup_shuffle_up(value, distance as usize)
}
fn shufflexor<T, U>(value: T, mask: U) -> T {
    subgroup_shuffle_xor(value, mask as usize)
}
fn quadbroadcast<T, U>(value: T, lane: U) -> T {
    subgroup_shuffle(value, subgroup_lane() & !3 | lane as usize & 3)
}
