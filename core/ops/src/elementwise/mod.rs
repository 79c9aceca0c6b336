//! Operations on each element, and moving elements.

mod convert;
mod functions;
mod gather;
mod kernels;
mod map;
mod operand;
mod plan;
mod transpose;
mod walk;

pub use convert::{cast, copy, fill};
pub use functions::*;
pub use gather::gather;
pub use operand::{InPlace, Operand};
pub use transpose::transpose;
