//! Copying, filling, and changing the type of elements.

use super::plan::{Rules, rules};
use super::transpose;
use super::walk::walks::{DENSE, ROWS, Walk};
use crate::element::{carried, is_same, same};
use crate::{Element, Target, Tensor, TensorMut};
use conversions::{FLOAT, SIGNED, UNSIGNED, convert};
use kernlet_kernel::lang::f16;
use kernlet_kernel::{Cost, Error};

#[kernlet_kernel::kernels]
mod conversions {
    use crate::elementwise::walk::walks::*;
    use kernlet_kernel::lang::*;

    // What the bits of an unsigned integer stand for.
    pub const UNSIGNED: u32 = 0;
    pub const SIGNED: u32 = 1;
    pub const FLOAT: u32 = 2;

    const fn height(form: u32) -> usize {
        if form == ROWS { HEIGHT } else { 1 }
    }

    /// `f64` is apart from `u64` because a GPU may have only the latter. An empty `x` is `number`.
    ///
    /// # Safety
    /// The walk must suit the form, and cover `y` and any `x` that is not empty.
    #[kernel(
        lazy,
        sealed,
        streaming,
        group = [WIDTH * HEIGHT / height(FORM), height(FORM)],
        instances(S = [u8, u16, u32, u64, f64], D = [u8, u16, u32, u64, f64], FORM = ROWS),
        instances(S = [u8, u16, u32], D = [u8, u16, u32], FORM = DENSE)
    )]
    pub unsafe fn convert<S: Number, D: Number, const FORM: u32>(
        (walk, from, to): (Walk, u32, u32),
        number: S,
        x: &[S],
        y: &mut [D],
    ) {
        let (is_inside, at) = place::<FORM>(walk);
        if is_inside {
            let mut bits = number;
            if !x.is_empty() {
                // SAFETY: the caller's walk covers `x`.
                bits = unsafe { load::<S, FORM>(x, at, walk.a) };
            }
            let value = if from | to == UNSIGNED { bits.cast() } else { decoded(bits, from, to) };
            // SAFETY: it covers `y` too.
            unsafe { store::<D, FORM>(y, at, walk.y, value) };
        }
    }

    fn is_f64<T: Number>() -> bool {
        T::ONE / (T::ONE + T::ONE) != T::ZERO
    }

    fn decoded<S: Number, D: Number>(bits: S, from: u32, to: u32) -> D {
        let size = size_of::<S>() as u32;
        if is_f64::<S>() {
            encoded(bits, to)
        } else if size == 8 {
            if from == SIGNED { encoded(bits.cast::<i64>(), to) } else { encoded(bits, to) }
        } else if size == 4 && from == FLOAT {
            encoded(f32::from_bits(bits.cast()), to)
        } else if size == 2 && from == FLOAT {
            encoded(f16::from_bits(bits.cast()).to_f32(), to)
        } else if from == SIGNED {
            let spare = 32 - 8 * size;
            encoded((bits.cast::<i32>() << spare) >> spare, to)
        } else {
            encoded(bits, to)
        }
    }

    fn encoded<V: Number, D: Number>(value: V, to: u32) -> D {
        let size = size_of::<D>();
        if size == 4 && to == FLOAT {
            value.cast::<f32>().to_bits().cast()
        } else if size == 2 && to == FLOAT {
            value.cast::<f16>().to_bits().cast()
        } else if is_f64::<D>() || to != SIGNED {
            value.cast()
        } else if size == 1 {
            value.cast::<i8>().cast()
        } else if size == 2 {
            value.cast::<i16>().cast()
        } else if size == 4 {
            value.cast::<i32>().cast()
        } else {
            value.cast::<i64>().cast()
        }
    }
}

/// `y = x as D`, with Rust's meaning: integers wrap to a narrower integer, floats go toward zero and
/// saturate, with 0 for NaN, and anything goes to the nearest float.
///
/// # Errors
/// [`Error::Shape`] if `x` does not broadcast to the shape of `y`.
#[inline]
pub fn cast<'a, S: Element, D: Element>(
    on: &impl Target,
    x: impl Into<Tensor<'a, S>>,
    y: impl Into<TensorMut<'a, D>>,
) -> Result<(), Error> {
    let (x, y) = (x.into(), y.into());
    if const { is_same::<S, D>() } {
        return copy_as(on, rules!(cast), x.retyped(), y);
    }
    let (walk, is_dense) = Walk::new(rules!(cast), [Some(&x), None], &y)?;
    let how = (walk, const { meaning::<S>() }, const { meaning::<D>() });
    launch(on, how, is_dense, S::ZERO, x, y)
}

/// `y = x`, bit for bit, from any strides to any others. `x` is broadcast.
///
/// # Errors
/// [`Error::Shape`] if `x` does not broadcast to the shape of `y`.
#[inline]
pub fn copy<'a, T: Element>(
    on: &impl Target,
    x: impl Into<Tensor<'a, T>>,
    y: impl Into<TensorMut<'a, T>>,
) -> Result<(), Error> {
    copy_as(on, rules!(copy), x.into(), y.into())
}

/// Sets each element of `y` to `value`.
///
/// # Errors
/// Only those of a launch.
#[inline]
pub fn fill<'a, T: Element>(
    on: &impl Target,
    value: T,
    y: impl Into<TensorMut<'a, T>>,
) -> Result<(), Error> {
    let y = y.into();
    let (walk, is_dense) = Walk::new(rules!(fill), [None, None], &y)?;
    carried!(T as U in [u8, u16, u32, u64] => {
        let (how, y) = ((walk, UNSIGNED, UNSIGNED), y.retyped::<U>());
        launch(on, how, is_dense, same::<T, U>(value), y.nothing(), y)
    })
}

pub(super) fn copy_as<T: Element>(
    on: &impl Target,
    rules: Rules,
    x: Tensor<'_, T>,
    y: TensorMut<'_, T>,
) -> Result<(), Error> {
    let (walk, is_dense) = Walk::new(rules, [Some(&x), None], &y)?;
    carried!(T as U in [u8, u16, u32, u64] => {
        transpose::tiled_or(on, walk, x.retyped::<U>(), y.retyped::<U>(), |on, x, y| {
            launch(on, (walk, UNSIGNED, UNSIGNED), is_dense, 0, x, y)
        })
    })
}

const fn meaning<T: Element>() -> u32 {
    if is_same::<T, f16>() || is_same::<T, f32>() {
        FLOAT
    } else if is_same::<T, i8>()
        || is_same::<T, i16>()
        || is_same::<T, i32>()
        || is_same::<T, i64>()
    {
        SIGNED
    } else {
        UNSIGNED
    }
}

/// The walk must have been made from these tensors.
fn launch<S: Element, D: Element>(
    on: &impl Target,
    (walk, from, to): (Walk, u32, u32),
    is_dense: bool,
    number: S,
    x: Tensor<'_, S>,
    y: TensorMut<'_, D>,
) -> Result<(), Error> {
    let (len, read) = (walk.len(), x.len().min(x.span()) as u64);
    let bytes = read * size_of::<S>() as u64 + len as u64 * size_of::<D>() as u64;
    macro_rules! launch {
        ($FORM:ident, $types:tt, $over:expr) => {{
            let (walk, grid) = $over;
            carried!(S as U in $types => carried!(D as V in $types => {
                let (how, x, mut y) = ((walk, from, to), x.retyped(), y.retyped());
                // SAFETY: the walk covers the tensors, and is dense if the form is.
                let call = unsafe { convert::<U, V, $FORM>(how, same(number), x.data(), y.data_mut()) };
                on.run(call.cost(Cost::new(0, D::COUNTED_AS, bytes)), grid)
            }))
        }};
    }
    if const { size_of::<S>() <= 4 && size_of::<D>() <= 4 } && is_dense {
        launch!(DENSE, [u8, u16, u32], (walk, len))
    } else {
        launch!(ROWS, [f64, u8, u16, u32, u64], walk.in_rows())
    }
}
