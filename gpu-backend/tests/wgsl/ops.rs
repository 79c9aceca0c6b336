//! Each primitive operation against `fold`, its definition, on awkward operands.

use crate::common::or_skip;
use crate::run::{GROUP, argument, builder, device, run};
use kernlet_compiler::back::wgsl;
use kernlet_compiler::ir::{Binary, Builtin, Const, Expr, Stmt, Type, Unary, Value, fold};

/// An operation on two operands, and the type of its result.
type Op = (Type, Box<dyn Fn(Value, Value) -> Expr>);

fn edges(ty: Type) -> Vec<Const> {
    if ty.is_float() {
        let powers = [31, 32, 63, 64].map(|n| 2f64.powi(n));
        let below = powers.map(|power| power * (1.0 - f64::from(f32::EPSILON) / 2.0));
        let sizes = [0.0, 0.5, 1.0, 1.5, 2.5, 7.25, 1e20, f64::INFINITY, f64::NAN];
        let sizes = sizes.into_iter().chain(powers).chain(below);
        sizes.flat_map(|size| [size, -size]).map(|x| Const::float(ty, x)).collect()
    } else {
        let (least, greatest) = ty.range();
        let some = [0, 1, 2, 7, -1, -7, 0xffff, 0x100_0001, 0x1_0000_0000, 0x1234_5678_9abc_def1];
        some.into_iter().chain([least, least + 1, greatest]).map(|n| Const::int(ty, n)).collect()
    }
}

fn operations(ty: Type, all: &[Type]) -> Vec<Op> {
    use {Binary::*, Unary::*};
    let (unary, binary): (&[_], &[_]) = match ty.is_float() {
        true => (&[Neg, Abs, Floor, Ceil, Trunc, RoundEven], &[Min, Max, Eq, Lt, Le]),
        false => (&[Not], &[Add, Sub, Mul, Div, Rem, And, Or, Xor, Min, Max, Eq, Lt, Le]),
    };
    let mut ops: Vec<Op> = Vec::new();
    for &op in unary {
        ops.push((ty, Box::new(move |a, _| Expr::Unary(op, a))));
    }
    for op in [CountOnes, LeadingZeros].into_iter().filter(|_| ty.is_int()) {
        ops.push((Type::U32, Box::new(move |a, _| Expr::Unary(op, a))));
    }
    for op in binary.iter().copied().chain((ty.is_int() && ty.size() == 4).then_some(MulHigh)) {
        let result = if op.compares() { Type::Bool } else { ty };
        ops.push((result, Box::new(move |a, b| Expr::Binary(op, a, b))));
        // The constants take other paths through the back end.
        for edge in edges(ty).into_iter().rev().step_by(3).map(Value::Const) {
            ops.push((result, Box::new(move |a, _| Expr::Binary(op, a, edge))));
        }
    }
    for &to in all.iter().filter(|&&to| to != ty) {
        ops.push((to, Box::new(|a, _| Expr::Cast(a))));
    }
    ops
}

/// Whether `fold` gives one of several results that the IR allows.
fn is_open(expr: Expr) -> bool {
    let Expr::Binary(Binary::Div | Binary::Rem, a, b) = expr else { return false };
    b.as_int() == Some(0) || b.as_int() == Some(-1) && a.as_int() == Some(a.ty().range().0)
}

fn compare(device: &wgpu::Device, ty: Type, pairs: &[[Const; 2]], ops: &[Op]) {
    let mut b = builder();
    let inputs = [0, 1].map(|_| argument(&mut b, ty, false));
    // Each result has eight bytes, seen through a memory of its own type.
    let output = argument(&mut b, Type::U32, true);
    b.kernel.buffers[2].element_size = 8 * ops.len() as u32;
    let id = b.emit(Type::U32, Expr::Builtin(Builtin::GlobalId(0)));
    let [x, y] = inputs.map(|memory| b.emit(ty, Expr::Load(memory, id)));
    for (nth, (result, op)) in (0..).zip(ops) {
        let mut value = b.emit(*result, op(x, y));
        if *result == Type::Bool {
            value = b.cast(value, Type::U32);
        }
        let mut view = b.kernel.memory(output).clone();
        view.ty = value.ty();
        let (view, per_result) = (b.memory(view), 8 / value.ty().size());
        let row = b.binary(Binary::Mul, id, Value::u32(ops.len() as u32 * per_result));
        let index = b.binary(Binary::Add, row, Value::u32(nth * per_result));
        b.push(Stmt::Store(view, index, value));
    }

    let units = pairs.len().next_multiple_of(GROUP as usize);
    let column = |side: usize| -> Vec<u8> {
        let constants = pairs.iter().cycle().take(units).map(|pair| pair[side]);
        constants.flat_map(|c| c.bits.to_le_bytes().into_iter().take(ty.size() as usize)).collect()
    };
    let data = [&column(0)[..], &column(1), &vec![0; units * ops.len() * 8]];
    let results = run(device, &wgsl::write(&b.kernel), units as u32, &data).unwrap();
    let mut wrong = Vec::new();
    for (pair, row) in pairs.iter().zip(results.chunks(8 * ops.len())) {
        for ((result, op), &bytes) in ops.iter().zip(row.as_chunks().0) {
            let expr = op(Value::Const(pair[0]), Value::Const(pair[1]));
            let want = fold(*result, expr).and_then(Value::constant).unwrap();
            let got = Const { ty: *result, bits: u64::from_le_bytes(bytes) };
            // A GPU need not keep the sign of a zero, nor the payload of a NaN.
            let (x, y) = (got.as_float(), want.as_float());
            let alike = result.is_float() && (x == y || x.is_nan() && y.is_nan());
            if got != want && !alike && !is_open(expr) {
                wrong.push(format!("{expr} is {}, not {}", Value::Const(got), Value::Const(want)));
            }
        }
    }
    assert!(
        wrong.is_empty(),
        "{} wrong, such as {:#?}",
        wrong.len(),
        &wrong[..wrong.len().min(20)]
    );
}

fn compare_all(device: &wgpu::Device, types: &[Type]) {
    for &ty in types {
        let edges = edges(ty);
        let pairs: Vec<_> =
            edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b])).collect();
        compare(device, ty, &pairs, &operations(ty, types));
    }
}

#[test]
fn operations_on_32_bits() {
    let Some(device) = device() else { return };
    compare_all(device, &[Type::U32, Type::I32, Type::F32]);
}

#[test]
fn operations_on_64_bits() {
    let wide = wgpu::Features::SHADER_F64 | wgpu::Features::SHADER_INT64;
    let Some(device) = device() else { return };
    if or_skip(device.features().contains(wide).then_some(()), "64-bit types").is_some() {
        compare_all(device, &[Type::U64, Type::I64, Type::F64, Type::U32, Type::I32, Type::F32]);
    }
}

#[test]
fn every_half_converts_exactly() {
    let Some(device) = device() else { return };
    let halves: Vec<_> = (0..1 << 16).map(|bits| [Const::int(Type::U32, bits); 2]).collect();
    let widen: Op = (Type::F32, Box::new(|a, _| Expr::Unary(Unary::FromHalf, a)));
    compare(device, Type::U32, &halves, &[widen]);

    // Ties and their neighbours, at every place where a half can end, for every exponent.
    let ties = (12..23).flat_map(|place| [1, 3].map(|odd| odd << place));
    let fractions = ties.chain([0, 0x7f_f000]).flat_map(|tie: i128| [tie - 1, tie, tie + 1]);
    let bits = fractions.flat_map(|low| (0..512).map(move |high| high << 23 | low & 0x7f_ffff));
    let singles: Vec<_> =
        bits.map(|bits| [Const { ty: Type::F32, bits: bits as u64 }; 2]).collect();
    let numbers: Vec<_> = singles.into_iter().filter(|pair| !pair[0].as_float().is_nan()).collect();
    let narrow: Op = (Type::U32, Box::new(|a, _| Expr::Unary(Unary::ToHalf, a)));
    compare(device, Type::F32, &numbers, &[narrow]);
}
