//! Reductions, and the normalisations that are built on them.
//!
//! The order of the arithmetic follows from the shape and the hardware alone. So on a CPU
//! nothing is tuned, and no result depends on the number of threads.

mod extreme;
mod gpu;
mod layer_norm;
mod rows;
mod softmax;
mod stage;
mod sum;
mod team;
mod total;

pub use extreme::{argmax, argmax_along, argmin, argmin_along, max, max_along, min, min_along};
pub use layer_norm::{layer_norm, layer_norm_in_place};
pub use softmax::{softmax, softmax_in_place};
pub use sum::{Summand, dot, dot_along, mean, mean_along, sum, sum_along};

use crate::Target;
use crate::target::is;
use kernlet_kernel::Error;

/// Temporaries that only make the work faster, or `None` if a CPU has no room for them.
fn if_room<O: Target, T>(on: &O, made: Result<T, Error>) -> Result<Option<T>, Error> {
    match made {
        Err(Error::OutOfMemory { .. }) if !is!(on: O, Gpu) => Ok(None),
        made => made.map(Some),
    }
}
