//! The forms that reach a GPU's bandwidth on `f32`: each unit loads several vectors before it uses
//! any, subgroups combine the results, and a row stays in registers until it is written.

use super::rows::Table;
use super::stage::{Fold, Stage};
use crate::element::is_same;
use crate::target::is;
use crate::{Summand, Target, Tensor, TensorMut, Variants};
use kernels::{SUM_QUADS, SUM_UNITS};
use kernlet_kernel::lang::Vec4;
use kernlet_kernel::{Cost, Error};

type Quad = Vec4<f32>;

/// The elements in one round of `sum_quads`.
pub(super) const SUM_PIECE: usize = 4 * SUM_QUADS * SUM_UNITS;

/// Units to a row, and vectors to a unit.
const SHAPES: [(usize, usize); 5] = [(32, 1), (32, 4), (128, 4), (256, 4), (256, 8)];
const NAMES: &[&str] = &["gpu_32x1", "gpu_32x4", "gpu_128x4", "gpu_256x4", "gpu_256x8"];
const SOFTMAX: Variants = Variants::new("softmax", NAMES).within::<f32>(1e-5);
const LAYER_NORM: Variants = Variants::new("layer_norm", NAMES).within::<f32>(1e-5);

#[inline(always)]
fn suits<O: Target, T: Summand>(on: &O) -> bool {
    is!(on: O, Gpu) && is_same::<T, f32>() && on.hardware().has_subgroups
}

/// Whether [`sum`] takes this stage: its rows are long, and each starts on a vector.
#[inline(always)]
pub(super) fn sums<O: Target, T: Summand>(on: &O, Fold { outer, len, inner }: Fold) -> bool {
    suits::<O, T>(on) && inner == 1 && len >= 2048 && (outer == 1 || len.is_multiple_of(4))
}

/// Whether a group can hold one of these rows.
#[inline(always)]
pub(super) fn holds<O: Target, T: Summand>(on: &O, table: &Table<'_, T>) -> bool {
    let (units, quads) = SHAPES[SHAPES.len() - 1];
    suits::<O, T>(on)
        && table.len.is_multiple_of(4)
        && (32..=4 * units * quads).contains(&table.len)
}

pub(super) fn sum(
    on: &impl Target,
    stage: Stage,
    [a, b]: [Tensor<'_, f32>; 2],
    is_dot: bool,
    divisor: usize,
    cost: Cost,
    mut out: TensorMut<'_, f32>,
) -> Result<(), Error> {
    let (Fold { outer, len, .. }, pieces) = (stage.from, stage.walk.pieces);
    assert!(a.len().min(b.len()) >= outer * len);
    let [p, q] = [a, b].map(Tensor::regrouped::<Quad>);
    let (p, q, out) = (p.data(), q.data(), out.data_mut());
    // SAFETY: both hold every row, and `sums` and the stage leave no piece empty.
    let call = unsafe { kernels::sum_quads(p, q, a.data(), b.data(), is_dot, len, divisor, out) };
    on.run(call.cost(cost), [pieces * SUM_UNITS, outer])
}

/// Launches the instance of a kernel that the tuner picks. It takes the input, any `$extra`
/// arguments, the vectors in a row and the output.
macro_rules! held {
    ($on:ident, $variants:ident, $table:ident, $kernel:ident($($extra:expr),*)) => {{
        let (len, count, cost) = ($table.len / 4, $table.y.len() / $table.len, $table.cost());
        let mut y = $table.y.retyped::<f32>().regrouped::<Quad>();
        $on.choose(&$variants, &[len, count], |variant, on| {
            let (units, quads) = SHAPES[variant];
            if !(units * quads / 8..=units * quads).contains(&len) {
                return Err(Error::Unfit);
            }
            let none = on.temporary::<Quad>(0)?;
            let x = $table.x.map_or((&none).into(), |x| x.retyped::<f32>().regrouped::<Quad>());
            macro_rules! with {
                ($units:literal, $quads:literal) => {
                    match $table.x {
                        Some(_) => with!($units, $quads, false),
                        None => with!($units, $quads, true),
                    }
                };
                ($units:literal, $quads:literal, $in_place:literal) => {{
                    let (kernel, y) = (kernels::$kernel::<$units, $quads, $in_place>, y.data_mut());
                    // SAFETY: `Table` and `layer_norm` have checked the lengths.
                    let call = unsafe { kernel(x.data(), $($extra,)* len, y) };
                    on.run(call.cost(cost), count * $units)
                }};
            }
            match variant {
                0 => with!(32, 1),
                1 => with!(32, 4),
                2 => with!(128, 4),
                3 => with!(256, 4),
                _ => with!(256, 8),
            }
        })
    }};
}

pub(super) fn softmax<T: Summand>(on: &impl Target, table: Table<'_, T>) -> Result<(), Error> {
    held!(on, SOFTMAX, table, softmax_held())
}

pub(super) fn layer_norm<T: Summand>(
    on: &impl Target,
    table: Table<'_, T>,
    weights: [Tensor<'_, T>; 2],
    epsilon: f32,
) -> Result<(), Error> {
    let [gain, bias] = weights.map(|it| it.retyped::<f32>().regrouped::<Quad>());
    held!(on, LAYER_NORM, table, layer_norm_held(gain.data(), bias.data(), epsilon))
}

#[kernlet_kernel::kernels]
mod kernels {
    use crate::reduce::layer_norm::kernels::Moments;
    use crate::reduce::softmax::kernels::inverse;
    use crate::reduce::total::totals::*;
    use kernlet_kernel::lang::*;

    pub const SUM_UNITS: usize = 256;
    pub const SUM_QUADS: usize = 8;

    /// The sum, or else the greatest, of a value from each unit.
    fn across<const UNITS: usize>(own: f32, is_sum: bool) -> f32 {
        let mut cells = shared::<[f32; UNITS]>();
        let near = if is_sum { subgroup_sum(own) } else { subgroup_max(own) };
        if subgroup_lane() == 0 {
            cells[subgroup_id() % UNITS] = near;
        }
        barrier();
        let (mut far, mut cell) = (if is_sum { 0.0 } else { f32::MIN }, subgroup_lane());
        while cell < subgroup_count().min(UNITS) {
            far = if is_sum { far + cells[cell] } else { far.max(cells[cell]) };
            cell += subgroup_size();
        }
        if is_sum { subgroup_sum(far) } else { subgroup_max(far) }
    }

    /// Which of a row's vectors is the unit's `k`th.
    fn place(k: usize) -> usize {
        k * group_size().x + local_id().x
    }

    /// The unit's share of `len` vectors. Past the end it has the last again: a branch around each
    /// load would keep them from being in flight together.
    ///
    /// # Safety
    /// `len` must be at least 1, and `x` must have that many from `start` on.
    unsafe fn load<const QUADS: usize>(
        x: &[Vec4<f32>],
        start: usize,
        len: usize,
    ) -> [Vec4<f32>; QUADS] {
        let mut held = [Vec4::splat(0.0); QUADS];
        for (k, quad) in held.iter_mut().enumerate() {
            // SAFETY: the caller's promise.
            *quad = unsafe { *x.get_unchecked(start + place(k).min(len - 1)) };
        }
        held
    }

    fn as_rounded(quad: Vec4<f32>) -> Vec4<f32> {
        vec4(quad.x.as_rounded(), quad.y.as_rounded(), quad.z.as_rounded(), quad.w.as_rounded())
    }

    fn total(quad: Vec4<f32>) -> f32 {
        (quad.x + quad.y) + (quad.z + quad.w)
    }

    /// Along x are the pieces of a row, and along y the rows. `p` and `q` are `a` and `b` as vectors.
    ///
    /// # Safety
    /// `p` and `q` must hold every row, and no piece may start past the last vector of its own.
    #[kernel(lazy, sealed, only = gpu, group = SUM_UNITS)]
    pub unsafe fn sum_quads(
        p: &[Vec4<f32>],
        q: &[Vec4<f32>],
        a: &[f32],
        b: &[f32],
        is_dot: bool,
        len: usize,
        divisor: usize,
        out: &mut [f32],
    ) {
        const ROUND: usize = SUM_QUADS * SUM_UNITS;
        let (piece, row) = (group_id().x, group_id().y);
        let is_last = piece + 1 == group_count().x;
        let mut start = row * (len / 4) + piece * ROUND;
        let end = if is_last { (row + 1) * (len / 4) } else { start + ROUND };
        let mut sums = Vec4::splat(0.0);
        while start < end {
            // SAFETY: the piece is inside its row.
            let mut terms = unsafe { load::<SUM_QUADS>(p, start, end - start) };
            if is_dot {
                // SAFETY: as for `p`.
                let factors = unsafe { load::<SUM_QUADS>(q, start, end - start) };
                for k in 0..SUM_QUADS {
                    terms[k] *= factors[k];
                }
            }
            for k in 0..SUM_QUADS {
                terms[k] = if place(k) < end - start { terms[k] } else { Vec4::splat(0.0) };
            }
            let [r, s, t, u, v, w, x, y] = terms;
            sums += ((r + s) + (t + u)) + ((v + w) + (x + y));
            start += ROUND;
        }
        let (mut sum, rest) = (total(sums), len / 4 * 4 + local_id().x);
        if is_last && local_id().x < len % 4 && rest < a.len() && rest < b.len() {
            sum += if is_dot { a[rest] * b[rest] } else { a[rest] };
        }
        let (sum, result) = (across::<SUM_UNITS>(sum, true), row * group_count().x + piece);
        if local_id().x == 0 && result < out.len() {
            out[result] = sum.over(divisor);
        }
    }

    /// `IN_PLACE` reads `y` and not `x`. As an argument, it would make every barrier wait for `y`.
    ///
    /// # Safety
    /// The input and `y` must have `len` vectors for each group, and `len` must be at least 1.
    #[kernel(
        lazy,
        sealed,
        only = gpu,
        group = UNITS,
        instances(UNITS = 32, QUADS = 1, IN_PLACE = [false, true]),
        instances(UNITS = [32, 128, 256], QUADS = 4, IN_PLACE = [false, true]),
        instances(UNITS = 256, QUADS = 8, IN_PLACE = [false, true])
    )]
    pub unsafe fn softmax_held<const UNITS: usize, const QUADS: usize, const IN_PLACE: bool>(
        x: &[Vec4<f32>],
        len: usize,
        y: &mut [Vec4<f32>],
    ) {
        // SAFETY: the caller's promise.
        let mut held =
            unsafe { load::<QUADS>(if IN_PLACE { &*y } else { x }, group_id().x * len, len) };
        let (mut peak, mut sum) = (f32::MIN, 0.0);
        for k in 0..QUADS {
            peak = peak.max(held[k].max_element());
        }
        let peak = across::<UNITS>(peak, false);
        for k in 0..QUADS {
            let gap = held[k] - peak;
            held[k] = vec4(gap.x.exp(), gap.y.exp(), gap.z.exp(), gap.w.exp());
            sum += if place(k) < len { total(held[k]) } else { 0.0 };
        }
        let scale = inverse(across::<UNITS>(sum, true));
        for k in 0..QUADS {
            if place(k) < len {
                // SAFETY: the vector is in the group's row.
                unsafe { *y.get_unchecked_mut(group_id().x * len + place(k)) = held[k] * scale };
            }
        }
    }

    /// # Safety
    /// As for [`softmax_held`], and `gain` and `bias` must have `len` vectors.
    #[kernel(
        lazy,
        sealed,
        only = gpu,
        group = UNITS,
        instances(UNITS = 32, QUADS = 1, IN_PLACE = [false, true]),
        instances(UNITS = [32, 128, 256], QUADS = 4, IN_PLACE = [false, true]),
        instances(UNITS = 256, QUADS = 8, IN_PLACE = [false, true])
    )]
    pub unsafe fn layer_norm_held<const UNITS: usize, const QUADS: usize, const IN_PLACE: bool>(
        x: &[Vec4<f32>],
        gain: &[Vec4<f32>],
        bias: &[Vec4<f32>],
        epsilon: f32,
        len: usize,
        y: &mut [Vec4<f32>],
    ) {
        // SAFETY: the caller's promise.
        let mut held =
            unsafe { load::<QUADS>(if IN_PLACE { &*y } else { x }, group_id().x * len, len) };
        let (mut peak, mut sum, mut gaps, mut squares) = (0.0f32, 0.0, 0.0, 0.0);
        for k in 0..QUADS {
            peak = peak.max(held[k].abs().max_element());
        }
        let scale = across::<UNITS>(peak, false).headroom();
        for k in 0..QUADS {
            held[k] = as_rounded(held[k] * scale);
            sum += if place(k) < len { total(held[k]) } else { 0.0 };
        }
        let rough = across::<UNITS>(sum, true).over(4 * len).as_rounded();
        for k in 0..QUADS {
            held[k] = as_rounded(if place(k) < len { held[k] - rough } else { Vec4::splat(0.0) });
            gaps += total(held[k]);
            squares += total(held[k] * held[k]);
        }
        let fine = across::<UNITS>(gaps, true).over(4 * len);
        let square = across::<UNITS>(squares, true).over(4 * len);
        let factor = Moments::<f32>::new(scale, rough, fine, square).factor(epsilon);
        for k in 0..QUADS {
            if place(k) < len {
                // SAFETY: the vector is in a row.
                unsafe {
                    let scaled = (held[k] - fine) * factor * *gain.get_unchecked(place(k));
                    *y.get_unchecked_mut(group_id().x * len + place(k)) =
                        scaled + *bias.get_unchecked(place(k));
                }
            }
        }
    }
}
