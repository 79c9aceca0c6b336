//! Products with so few rows that the filters are best read as they lie.

use super::layer::{Feature, Layer, launch};
use crate::Target;
use kernels::{GROUP, dots};
use kernlet_kernel::Error;

const MOST_PIXELS: usize = 4;

pub(super) fn run<T: Feature>(on: &impl Target, layer: &mut Layer<'_, T>) -> Result<(), Error> {
    let shape = layer.geometry;
    if !shape.is_pointwise() || shape.pixels() > MOST_PIXELS || shape.inputs < GROUP {
        return Err(Error::Unfit);
    }
    launch!(on, layer: T, dots, [shape.pixels() * GROUP, shape.outputs])
}

#[kernlet_kernel::kernels]
mod kernels {
    use crate::conv::ending::endings::*;
    use crate::conv::window::geometry::Geometry;
    use crate::quantised::multiplier::multipliers::Multiplier;
    use kernlet_kernel::lang::*;

    pub const GROUP: usize = 64;

    /// A group computes one output.
    #[kernel(lazy, sealed, group = GROUP, instances(T = f32, S = f32), instances(T = i8, S = i32))]
    pub fn dots<T: Number, S: Number>(
        x: &[T],
        filters: &[T],
        bias: &[S],
        multipliers: &[Multiplier],
        shape: Geometry,
        ending: Ending,
        y: &mut [T],
    ) {
        let (pixel, output, depth) = (group_id().x, group_id().y, shape.inputs);
        let mut part = S::ZERO;
        for step in 0..depth.div_ceil(GROUP) {
            // The last step ends where the row does, and leaves out what it shares with another.
            let k = (step * GROUP).min(depth - GROUP) + local_id().x;
            let product = centred::<T, S>(x[pixel * depth + k], ending.input_zero)
                * centred::<T, S>(filters[output * depth + k], ending.weight_zero);
            part += if k < step * GROUP { S::ZERO } else { product };
        }
        let sum = group_sum(part);
        if local_id().x == 0 {
            let channel = channel::<T, S>(bias, multipliers, ending, output);
            y[pixel * shape.outputs + output] = finish::<T, S>(sum, channel, ending);
        }
    }
}
