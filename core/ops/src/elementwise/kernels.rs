//! The kernels that apply a function to each element.
//!
//! A kernel holds a family of functions and is told which to apply. The families keep firmware
//! from linking mathematics that it does not call.

#[kernlet_kernel::kernels]
pub(super) mod maps {
    use crate::activation::activations::activate;
    use crate::elementwise::walk::walks::*;
    use kernlet_kernel::lang::*;

    pub const BASIC: u32 = 0;
    pub const ADD: u32 = 0;
    pub const SUB: u32 = 1;
    pub const MUL: u32 = 2;
    pub const DIV: u32 = 3;
    pub const MINIMUM: u32 = 4;
    pub const MAXIMUM: u32 = 5;
    pub const ABS: u32 = 6;
    pub const CLAMP: u32 = 7;
    pub const SATURATING_ADD: u32 = 8;
    pub const SATURATING_SUB: u32 = 9;
    pub const SQRT: u32 = 10;
    pub const FLOOR: u32 = 11;
    pub const CEIL: u32 = 12;
    pub const ROUND: u32 = 13;

    /// Its other functions are the codes of activations.
    pub const EXPONENTIAL: u32 = 1;
    pub const EXP: u32 = u32::MAX;

    pub const LOGARITHMIC: u32 = 2;
    pub const LN: u32 = 0;
    pub const LOG2: u32 = 1;
    pub const LOG10: u32 = 2;
    pub const POW: u32 = 3;

    pub const CIRCULAR: u32 = 3;
    pub const SIN: u32 = 0;
    pub const COS: u32 = 1;

    /// The function, the walk, and the kinds of `a` and `b`.
    pub type How = (u32, Walk, [u32; 2]);

    /// # Safety
    /// The walk must cover `y`, and each input that is a tensor.
    #[kernel(
        lazy,
        sealed,
        streaming,
        group = [WIDTH, HEIGHT],
        instances(T = [f16, f32, f64], FAMILY = [BASIC, EXPONENTIAL, LOGARITHMIC, CIRCULAR])
    )]
    pub unsafe fn map_floats<T: Float, const FAMILY: u32>(
        how: How,
        numbers: [T; 3],
        a: &[T],
        b: &[T],
        y: &mut [T],
    ) {
        // SAFETY: passed on.
        unsafe { floats::<T, FAMILY, ROWS>(how, numbers, a, b, y) }
    }

    /// # Safety
    /// As for [`map_floats`], and the walk must be dense.
    #[kernel(
        lazy,
        sealed,
        only = gpu,
        group = 256,
        instances(T = [f16, f32], FAMILY = [BASIC, EXPONENTIAL], FORM = [DENSE, UPDATE])
    )]
    pub unsafe fn map_dense<T: Float, const FAMILY: u32, const FORM: u32>(
        how: How,
        numbers: [T; 3],
        a: &[T],
        b: &[T],
        y: &mut [T],
    ) {
        // SAFETY: passed on.
        unsafe { floats::<T, FAMILY, FORM>(how, numbers, a, b, y) }
    }

    unsafe fn floats<T: Float, const FAMILY: u32, const FORM: u32>(
        (function, walk, kinds): How,
        numbers: [T; 3],
        a: &[T],
        b: &[T],
        y: &mut [T],
    ) {
        let (is_inside, at) = place::<FORM>(walk);
        if is_inside {
            let has_two = FAMILY == BASIC || FAMILY == LOGARITHMIC;
            let kinds = [kinds[0], if has_two { kinds[1] } else { NUMBER }];
            // SAFETY: the caller's walk covers them.
            let (p, q) = unsafe { inputs::<T, FORM>((walk, at, kinds), numbers, (a, b, y)) };
            let value = if FAMILY == BASIC {
                basic(function, p, q, numbers[2])
            } else if FAMILY == EXPONENTIAL {
                if function == EXP { p.exp() } else { activate(p, function) }
            } else if FAMILY == LOGARITHMIC {
                logarithmic(function, p, q)
            } else {
                let (sin, cos) = p.sin_cos();
                either(function == SIN, sin, cos)
            };
            // SAFETY: it covers `y` too.
            unsafe { store::<T, FORM>(y, at, walk.y, value) };
        }
    }

    /// The compiler works out both sides of the last few branches, so those are the cheap ones.
    fn basic<T: Float>(function: u32, p: T, q: T, high: T) -> T {
        match function {
            ADD => p + q,
            MUL => p * q,
            SUB => p - q,
            DIV => p / q,
            SQRT => p.sqrt(),
            CLAMP => between(p, q, high),
            MINIMUM => either((p < q) | p.is_nan(), p, q),
            MAXIMUM => either((q < p) | p.is_nan(), p, q),
            ROUND => p.round(),
            FLOOR => p.floor(),
            CEIL => p.ceil(),
            _ => p.abs(),
        }
    }

    fn logarithmic<T: Float>(function: u32, p: T, q: T) -> T {
        match function {
            LN => p.ln(),
            LOG2 => p.log2(),
            LOG10 => p.log10(),
            _ => p.powf(q),
        }
    }

    fn between<T: Number>(p: T, low: T, high: T) -> T {
        either(p < low, low, either(p > high, high, p))
    }

    fn either<T: Number>(is_first: bool, first: T, second: T) -> T {
        if is_first { first } else { second }
    }

    /// # Safety
    /// As for [`map_floats`].
    #[kernel(
        lazy,
        sealed,
        streaming,
        group = [WIDTH, HEIGHT],
        instances(T = [u8, i8, u16, i16, u32, i32, u64, i64])
    )]
    pub unsafe fn map_integers<T: Integer>(
        how: How,
        numbers: [T; 3],
        a: &[T],
        b: &[T],
        y: &mut [T],
    ) {
        let (function, walk, kinds) = how;
        let (is_inside, at) = place::<ROWS>(walk);
        if is_inside {
            // SAFETY: the caller's walk covers them.
            let (p, q) = unsafe { inputs::<T, ROWS>((walk, at, kinds), numbers, (a, b, y)) };
            let value = match function {
                ADD => p.wrapping_add(q),
                SUB => p.wrapping_sub(q),
                MUL => p.wrapping_mul(q),
                SATURATING_ADD => p.saturating_add(q),
                SATURATING_SUB => p.saturating_sub(q),
                DIV => p / q,
                MINIMUM => p.min(q),
                MAXIMUM => p.max(q),
                CLAMP => p.max(q).min(numbers[2]),
                _ => p.abs(),
            };
            // SAFETY: it covers `y` too.
            unsafe { store::<T, ROWS>(y, at, walk.y, value) };
        }
    }

    /// For a microcontroller, which cannot afford a branch for each element. These become loops.
    #[kernel(
        lazy,
        sealed,
        only = cpu,
        instances(T = f32, FUNCTION = [ADD, SUB, MUL, MAXIMUM]),
        instances(T = [i8, i16], FUNCTION = [SATURATING_ADD, SATURATING_SUB])
    )]
    pub fn map_plainly<T: Number, const FUNCTION: u32>(
        (is_in_place, has_number): (bool, bool),
        number: T,
        a: &[T],
        b: &[T],
        y: &mut [T],
    ) {
        let i = global_id().x;
        if i < y.len() {
            match (is_in_place, has_number) {
                (false, false) => y[i] = plain::<T, FUNCTION>(a[i], b[i]),
                (false, true) => y[i] = plain::<T, FUNCTION>(a[i], number),
                (true, false) => y[i] = plain::<T, FUNCTION>(y[i], b[i]),
                (true, true) => y[i] = plain::<T, FUNCTION>(y[i], number),
            }
        }
    }

    fn plain<T: Number, const FUNCTION: u32>(p: T, q: T) -> T {
        if FUNCTION == ADD {
            p + q
        } else if FUNCTION == SUB {
            p - q
        } else if FUNCTION == MUL {
            p * q
        } else if FUNCTION == MAXIMUM {
            either((q < p) | p.cast::<f32>().is_nan(), p, q)
        } else {
            let (p, q) = (p.cast::<i32>(), q.cast::<i32>());
            let exact = if FUNCTION == SATURATING_ADD { p + q } else { p - q };
            between(exact, T::MIN.cast::<i32>(), T::MAX.cast::<i32>()).cast()
        }
    }
}
