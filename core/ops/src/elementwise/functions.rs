//! The functions of one or two numbers.

use super::Operand;
use super::kernels::maps::*;
use super::map::Map;
use super::plan::rules;
use crate::element::is_float;
use crate::layout::argument;
use crate::{Activation, Element, Target, TensorMut};
use kernlet_kernel::Error;
use kernlet_kernel::lang::{Float, Integer, Number};

/// Each line gives a function's name, its bound and its inputs, the two operands of the kernel,
/// and the method of [`Map`] that launches it.
macro_rules! functions {
    ($on:ident; $(
        $(#[$doc:meta])*
        $name:ident<$Bound:ident>($($input:ident),+) = ($a:expr, $b:expr).$method:ident
            $(::<$FUNCTION:ident>)?($($function:expr)?);
    )*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// [`Error::Shape`] if an input does not broadcast to the shape of `y`.
        #[inline]
        pub fn $name<'a, T: Element + $Bound>(
            $on: &impl Target,
            $($input: impl Into<Operand<'a, T>>,)+
            y: impl Into<TensorMut<'a, T>>,
        ) -> Result<(), Error> {
            $(let $input: Operand<'a, T> = $input.into();)+
            let map = Map::new(rules!($name), $a, $b, y.into())?;
            map.$method $(::<_, $FUNCTION>)? ($on $(, $function)?)
        }
    )*};
}

#[inline(always)]
fn number<'a, T: Element>(value: i32) -> Operand<'a, T> {
    Operand::Number(value.cast())
}

functions! {
    on;
    /// `y = a + b`. Integers wrap.
    add<Number>(a, b) = (a, b).basic::<ADD>();
    /// `y = a - b`. Integers wrap.
    sub<Number>(a, b) = (a, b).basic::<SUB>();
    /// `y = a * b`. Integers wrap.
    mul<Number>(a, b) = (a, b).basic::<MUL>();
    /// `y = a / b`. Integers round toward zero, and fault where Rust's `/` panics.
    div<Number>(a, b) = (a, b).basic::<DIV>();
    /// `y = a + b`, or the nearest value that the type has.
    saturating_add<Integer>(a, b) = (a, b).basic::<SATURATING_ADD>();
    /// `y = a - b`, or the nearest value that the type has.
    saturating_sub<Integer>(a, b) = (a, b).basic::<SATURATING_SUB>();
    /// The lesser of `a` and `b`, or NaN if either is.
    minimum<Number>(a, b) = (a, b).basic::<MINIMUM>();
    /// The greater of `a` and `b`, or NaN if either is.
    maximum<Number>(a, b) = (a, b).basic::<MAXIMUM>();
    /// `a` to the power `b`, as `f32::powf`.
    pow<Float>(a, b) = (a, b).logarithmic(POW);

    /// `y = -x`. Integers wrap.
    neg<Number>(x) = (x, number(-1)).basic::<MUL>();
    /// The magnitude of `x`. That of the least signed integer is itself.
    abs<Number>(x) = (x, number(0)).basic::<ABS>();
    /// `y = x * x`. Integers wrap.
    square<Number>(x) = (x, x).basic::<MUL>();
    /// `y = 1 / x`.
    recip<Float>(x) = (number(1), x).basic::<DIV>();
    /// The square root of `x`.
    sqrt<Float>(x) = (x, number(0)).basic::<SQRT>();
    /// The greatest whole number that is at most `x`.
    floor<Float>(x) = (x, number(0)).basic::<FLOOR>();
    /// The least whole number that is at least `x`.
    ceil<Float>(x) = (x, number(0)).basic::<CEIL>();
    /// The nearest whole number to `x`. A half goes away from zero.
    round<Float>(x) = (x, number(0)).basic::<ROUND>();
    /// `e` to the power `x`.
    exp<Float>(x) = (x, number(0)).exponential(EXP);
    /// The natural logarithm of `x`.
    ln<Float>(x) = (x, number(0)).logarithmic(LN);
    /// The logarithm of `x` to base 2.
    log2<Float>(x) = (x, number(0)).logarithmic(LOG2);
    /// The logarithm of `x` to base 10.
    log10<Float>(x) = (x, number(0)).logarithmic(LOG10);
    /// The sine of `x`, in radians.
    sin<Float>(x) = (x, number(0)).circular(SIN);
    /// The cosine of `x`, in radians.
    cos<Float>(x) = (x, number(0)).circular(COS);

    /// `y = max(x, 0)`, or NaN if `x` is.
    relu<Number>(x) = (x, number(0)).basic::<MAXIMUM>();
    /// The hyperbolic tangent of `x`.
    tanh<Float>(x) = (x, number(0)).exponential(Activation::Tanh as u32);
    /// `y = 1 / (1 + exp(-x))`.
    sigmoid<Float>(x) = (x, number(0)).exponential(Activation::Sigmoid as u32);
    /// `y = x * sigmoid(x)`.
    silu<Float>(x) = (x, number(0)).exponential(Activation::Silu as u32);
    /// `y = x * (1 + erf(x / sqrt(2))) / 2`.
    gelu<Float>(x) = (x, number(0)).exponential(Activation::Gelu as u32);
}

/// `y = activation(x)`.
///
/// # Errors
/// [`Error::Shape`] if `x` does not broadcast to the shape of `y`.
#[inline]
pub fn activate<'a, T: Element + Float>(
    on: &impl Target,
    x: impl Into<Operand<'a, T>>,
    activation: Activation,
    y: impl Into<TensorMut<'a, T>>,
) -> Result<(), Error> {
    Map::new(rules!(activate), x.into(), number(0), y.into())?.exponential(on, activation as u32)
}

/// The nearest value to `x` in `low..=high`, or NaN if `x` is.
///
/// # Errors
/// [`Error::Argument`], or for floats [`Error::FloatArgument`], if `low` is over `high` or either
/// is NaN. [`Error::Shape`] if `x` does not broadcast to the shape of `y`.
#[inline]
pub fn clamp<'a, T: Element>(
    on: &impl Target,
    x: impl Into<Operand<'a, T>>,
    low: T,
    high: T,
    y: impl Into<TensorMut<'a, T>>,
) -> Result<(), Error> {
    if low.partial_cmp(&high).is_none_or(|order| order.is_gt()) {
        return Err(match const { is_float::<T>() } {
            true => Error::FloatArgument {
                rule: "clamp: `low` must be at most `high`, and neither NaN",
            },
            false => argument("clamp: `low` must be at most `high`", low.cast::<i64>()),
        });
    }
    let mut map = Map::new(rules!(clamp), x.into(), Operand::Number(low), y.into())?;
    map.numbers[2] = high;
    map.basic::<_, CLAMP>(on)
}
