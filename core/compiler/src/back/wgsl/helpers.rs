//! WGSL functions for the operations that WGSL lacks or defines otherwise.

use super::layout::Array;
use crate::ir::{AtomicOp, Type};

/// The functions that a module calls, each once.
#[derive(Default)]
pub struct Helpers(pub Vec<String>);

impl Helpers {
    /// Adds a function, and gives its name.
    pub fn add(&mut self, function: impl Into<String>) -> String {
        let function = function.into();
        let name = function["fn ".len()..].split('(').next().unwrap_or_default().to_owned();
        if !self.0.contains(&function) {
            self.0.push(function);
        }
        name
    }
}

/// Records a site, unless another unit has: that one's fault may be the cause of this one.
pub const FAULT: &str = "fn fault(site: u32) {
    if atomicLoad(&faults[args.slot]) == 0u {
        atomicMax(&faults[args.slot], site + 1u);
    }
}";

pub const FROM_HALF: &str = "fn from_half(half: u32) -> f32 {
    let size = half & 0x7fffu;
    var bits = (size << 13u) + 0x38000000u;
    bits = select(bits, bitcast<u32>(f32(size) * 0x1p-24f), size <= 0x3ffu);
    bits = select(bits, bits + 0x38000000u, size >= 0x7c00u);
    bits = select(bits, bits | 0x400000u, size > 0x7c00u);
    return bitcast<f32>(bits | ((half & 0x8000u) << 16u));
}";

pub const TO_HALF: &str = "fn to_half(x: f32) -> u32 {
    let size = bitcast<u32>(x) & 0x7fffffffu;
    let normal = size >= 0x38800000u;
    let digits = select((size & 0x7fffffu) | 0x800000u, size - 0x38000000u, normal);
    let shift = select(min(126u - (size >> 23u), 25u), 13u, normal);
    let rounded = (digits + (1u << (shift - 1u)) - 1u + ((digits >> shift) & 1u)) >> shift;
    let nan = 0x7e00u | ((size >> 13u) & 0x3ffu);
    let sign = (bitcast<u32>(x) >> 16u) & 0x8000u;
    return sign | select(min(rounded, 0x7c00u), nan, size > 0x7f800000u);
}";

pub const MUL_HIGH_U32: &str = "fn mul_high_u32(a: u32, b: u32) -> u32 {
    let low = vec2(a, b) & vec2(0xffffu);
    let high = vec2(a, b) >> vec2(16u);
    let first = high.x * low.y + ((low.x * low.y) >> 16u);
    let second = low.x * high.y + (first & 0xffffu);
    return high.x * high.y + (first >> 16u) + (second >> 16u);
}";

/// Calls [`MUL_HIGH_U32`].
pub const MUL_HIGH_I32: &str = "fn mul_high_i32(a: i32, b: i32) -> i32 {
    return i32(mul_high_u32(u32(a), u32(b))) - ((a >> 31u) & b) - ((b >> 31u) & a);
}";

pub const COUNT_ONES_64: &str = "fn count_ones64(x: u64) -> u32 {
    return countOneBits(u32(x)) + countOneBits(u32(x >> 32u));
}";

pub const LEADING_ZEROS_64: &str = "fn leading_zeros64(x: u64) -> u32 {
    let high = u32(x >> 32u);
    return select(countLeadingZeros(high), 32u + countLeadingZeros(u32(x)), high == 0u);
}";

/// lavapipe's `trunc`, `floor` and `ceil` of an `f64` do nothing above 2^24.
pub const TRUNC_F64: &str = "fn trunc_f64(x: f64) -> f64 {
    let bits = bitcast<u64>(x);
    let exponent = u32(bits >> 52u) & 0x7ffu;
    let fraction = 0xffffffffffffflu >> min(exponent - 1023u, 52u);
    return bitcast<f64>(bits & ~select(fraction, 0x7ffffffffffffffflu, exponent < 1023u));
}";

/// Calls [`TRUNC_F64`].
pub const FLOOR_F64: &str = "fn floor_f64(x: f64) -> f64 {
    let whole = trunc_f64(x);
    return select(whole, whole - 1.0lf, (x < whole));
}";

/// Calls [`TRUNC_F64`].
pub const CEIL_F64: &str = "fn ceil_f64(x: f64) -> f64 {
    let whole = trunc_f64(x);
    return select(whole, whole + 1.0lf, (whole < x));
}";

/// Mesa's `round` of an `f64` gives 1 for 1.5. Calls [`TRUNC_F64`].
pub const ROUND_F64: &str = "fn round_f64(x: f64) -> f64 {
    let whole = trunc_f64(x);
    let rest = abs(x - whole);
    let odd = trunc_f64(whole * 0.5lf) != whole * 0.5lf;
    let away = whole + select(1.0lf, -1.0lf, (x < 0.0lf));
    return select(whole, away, (rest > 0.5lf) | ((rest == 0.5lf) & odd));
}";

/// Goes by the bits, since a driver may assume that `x == x`.
pub fn is_nan(ty: Type) -> &'static str {
    match ty {
        Type::F32 => {
            "fn is_nan_f32(x: f32) -> bool {
    return (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u;
}"
        }
        _ => {
            "fn is_nan_f64(x: f64) -> bool {
    return (bitcast<u64>(x) & 0x7ffffffffffffffflu) > 0x7ff0000000000000lu;
}"
        }
    }
}

/// The identity, though no driver can know it. With an exclusive or, two in a row would cancel.
pub fn fence(ty: Type) -> &'static str {
    match ty {
        Type::F32 => {
            "fn fence_f32(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) | args.zero);
}"
        }
        _ => {
            "fn fence_f64(x: f64) -> f64 {
    return bitcast<f64>(bitcast<u64>(x) | u64(args.zero));
}"
        }
    }
}

/// Rust's `min` or `max` of floats. Calls [`is_nan`].
pub fn extreme(which: &str, ty: Type) -> String {
    let (ty, test) = (ty.name(), if which == "min" { "b < a" } else { "a < b" });
    format!(
        "fn {which}_{ty}(a: {ty}, b: {ty}) -> {ty} {{
    return select(a, b, ({test}) | is_nan_{ty}(a));
}}"
    )
}

/// Rust's cast from a float to an integer. WGSL stops at the last integer that the float can hold,
/// and leaves NaN open. Calls [`is_nan`].
pub fn saturate(from: Type, to: Type, beyond: &str, greatest: &str) -> String {
    let (from, to) = (from.name(), to.name());
    format!(
        "fn {from}_to_{to}(x: {from}) -> {to} {{
    return select(select({to}(x), {greatest}, x >= {beyond}), {to}(), is_nan_{from}(x));
}}"
    )
}

/// `subgroupMin` or `subgroupMax`, ignoring NaN. Calls [`is_nan`].
pub fn subgroup_extreme(which: &str) -> String {
    let infinity = if which == "Min" { "0x7f800000u" } else { "0xff800000u" };
    format!(
        "fn subgroup{which}OfNumbers(x: f32) -> f32 {{
    let nan = is_nan_f32(x);
    let found = subgroup{which}(select(x, bitcast<f32>({infinity} ^ args.zero), nan));
    return select(found, x, subgroupAll(nan));
}}"
    )
}

/// A compare-exchange that never fails spuriously.
pub fn compare_exchange(array: &Array) -> String {
    let (name, ty) = (&array.name, array.cell.name());
    format!(
        "fn {name}_compare_exchange(index: u32, expected: {ty}, value: {ty}) -> {ty} {{
    var old: {ty};
    loop {{
        let result = atomicCompareExchangeWeak(&{name}[index], expected, value);
        old = result.old_value;
        if result.exchanged | (old != expected) {{ break; }}
    }}
    return old;
}}"
    )
}

/// An atomic `Add`, `Min` or `Max` of a `ty` that is kept in a `u32`.
pub fn update(array: &Array, op: AtomicOp, ty: Type) -> String {
    let (name, ty) = (&array.name, ty.name());
    let (verb, new) = match op {
        AtomicOp::Add => ("add", format!("bitcast<{ty}>(old) + value")),
        AtomicOp::Min => ("min", format!("min(bitcast<{ty}>(old), value)")),
        _ => ("max", format!("max(bitcast<{ty}>(old), value)")),
    };
    format!(
        "fn {name}_{verb}_{ty}(index: u32, value: {ty}) -> {ty} {{
    var old = atomicLoad(&{name}[index]);
    loop {{
        let result = atomicCompareExchangeWeak(&{name}[index], old, bitcast<u32>({new}));
        if result.exchanged {{ break; }}
        old = result.old_value;
    }}
    return bitcast<{ty}>(old);
}}"
    )
}
