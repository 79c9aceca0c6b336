//! Choosing and launching the kernel for a function.

use super::kernels::maps::*;
use super::operand::Operand;
use super::plan::Rules;
use super::walk::walks::{DENSE, NUMBER, OUTPUT, TENSOR, UPDATE, Walk};
use crate::element::{among, concrete, is_float, is_same, same};
use crate::target::is;
use crate::{Element, Target, Tensor, TensorMut};
use kernlet_kernel::lang::f16;
use kernlet_kernel::{Cost, Error};

/// The arguments of a function, checked.
pub(super) struct Map<'a, T> {
    walk: Walk,
    is_dense: bool,
    kinds: [u32; 2],
    /// Those that stand for `a` and `b`, and the upper limit of a clamp.
    pub(super) numbers: [T; 3],
    a: Tensor<'a, T>,
    b: Tensor<'a, T>,
    y: TensorMut<'a, T>,
}

/// Launches one of the kernels that take a `How`, whose first generic argument is another name for `T`.
macro_rules! launch {
    ($on:ident, $map:ident, $function:ident, $kernel:ident::<$($generic:ident),*>, $over:expr) => {{
        let ((walk, grid), cost) = ($over, $map.cost());
        let (how, numbers) = (($function, walk, $map.kinds), $map.numbers.map(same));
        let (a, b, mut y) = ($map.a.retyped(), $map.b.retyped(), $map.y.retyped());
        // SAFETY: `Map::new` made the walk from these tensors, and `map_dense` gets only dense ones.
        let call = unsafe { $kernel::<$($generic),*>(how, numbers, a.data(), b.data(), y.data_mut()) };
        $on.run(call.cost(cost), grid)
    }};
}

/// Launches a family of floats that has dense forms.
macro_rules! launch_in_best_form {
    ($on:ident, $map:ident, $function:ident, $FAMILY:ident) => {
        if const { size_of::<T>() <= 4 } && is!($on: O, Gpu) && $map.is_dense {
            let flat = ($map.walk, $map.walk.len());
            among!(T as U in [f16, f32] => match $map.kinds.contains(&OUTPUT) {
                false => launch!($on, $map, $function, map_dense::<U, $FAMILY, DENSE>, flat),
                true => launch!($on, $map, $function, map_dense::<U, $FAMILY, UPDATE>, flat),
            })
        } else {
            among!(T as U in [f16, f32, f64] => {
                launch!($on, $map, $function, map_floats::<U, $FAMILY>, $map.walk.in_rows())
            })
        }
    };
}

impl<'a, T: Element> Map<'a, T> {
    #[inline(always)]
    pub(super) fn new(
        rules: Rules,
        a: Operand<'a, T>,
        b: Operand<'a, T>,
        y: TensorMut<'a, T>,
    ) -> Result<Self, Error> {
        let (walk, is_dense) = Walk::new(rules, [a.layout(), b.layout()], &y)?;
        let (kinds, (a, p), (b, q)) = ([a.kind(), b.kind()], a.arguments(&y), b.arguments(&y));
        Ok(Self { walk, is_dense, kinds, numbers: [p, q, T::ZERO], a, b, y })
    }

    #[inline(always)]
    fn cost(&self) -> Cost {
        let passes = 1 + u64::from(self.kinds.contains(&OUTPUT));
        let read = self.a.len().min(self.a.span()) as u64 + self.b.len().min(self.b.span()) as u64;
        let len = self.walk.len() as u64;
        Cost::new(len, T::COUNTED_AS, (read + passes * len) * size_of::<T>() as u64)
    }

    #[inline(always)]
    pub(super) fn basic<O: Target, const FUNCTION: u32>(self, on: &O) -> Result<(), Error> {
        let is_plain = self.is_dense && matches!(self.kinds, [TENSOR | OUTPUT, TENSOR | NUMBER]);
        macro_rules! plainly {
            ($($U:ident $F:ident),*) => {$(
                if const { is_same::<T, $U>() && FUNCTION == $F } && is!(on: O, Scalar) && is_plain {
                    let how = (self.kinds[0] == OUTPUT, self.kinds[1] == NUMBER);
                    let (number, cost) = (same(self.numbers[1]), self.cost());
                    let (a, b, mut y) = (self.a.retyped(), self.b.retyped(), self.y.retyped());
                    let call = map_plainly::<$U, $F>(how, number, a.data(), b.data(), y.data_mut());
                    return on.run(call.cost(cost), self.walk.len());
                }
            )*};
        }
        plainly!(f32 ADD, f32 SUB, f32 MUL, f32 MAXIMUM);
        plainly!(i8 SATURATING_ADD, i8 SATURATING_SUB, i16 SATURATING_ADD, i16 SATURATING_SUB);
        self.any_basic(on, FUNCTION)
    }

    #[inline(never)]
    fn any_basic<O: Target>(self, on: &O, function: u32) -> Result<(), Error> {
        if const { is_float::<T>() } {
            launch_in_best_form!(on, self, function, BASIC)
        } else {
            among!(T as U in [u8, i8, u16, i16, u32, i32, u64, i64] => {
                launch!(on, self, function, map_integers::<U>, self.walk.in_rows())
            })
        }
    }

    pub(super) fn exponential<O: Target>(self, on: &O, function: u32) -> Result<(), Error> {
        launch_in_best_form!(on, self, function, EXPONENTIAL)
    }

    pub(super) fn logarithmic(self, on: &impl Target, function: u32) -> Result<(), Error> {
        concrete!(T as U in [f16, f32, f64] => {
            launch!(on, self, function, map_floats::<U, LOGARITHMIC>, self.walk.in_rows())
        })
    }

    pub(super) fn circular(self, on: &impl Target, function: u32) -> Result<(), Error> {
        concrete!(T as U in [f16, f32, f64] => {
            launch!(on, self, function, map_floats::<U, CIRCULAR>, self.walk.in_rows())
        })
    }
}
