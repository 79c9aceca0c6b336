//! The kernel library. `docs/ops.md` is its manual.
//!
//! Each operation is a function that takes where to run (a [`Target`]), its inputs, and last its
//! output. Those are slices or buffers, as they are or [with a shape](Shaped).
//!
//! ```
//! # mod kernlet { pub use {kernlet_kernel::Error, kernlet_ops as ops}; }
//! use kernlet::ops::{self, Here, Shaped};
//!
//! let on = &Here::new(); // or a `Device`, with buffers
//! let (x, mut sums) = ([1u32, 2, 3, 4, 5, 6], [0; 2]);
//! ops::sum_along(on, x.shaped([2, 3])?, 1, &mut sums)?;
//! assert_eq!(sums, [6, 15]);
//! # Ok::<(), kernlet::Error>(())
//! ```
//!
//! | For | Start at |
//! |---|---|
//! | Each element | [`add`], [`exp`], [`activate`], [`cast`], [`copy`], [`gather`] |
//! | Reductions | [`sum`], [`max`], [`argmax`], [`softmax`], [`layer_norm`] |
//! | Order | [`sort`], [`prefix_sum`], [`histogram`] |
//! | Random numbers | [`Random`], [`random_uniform`] |
//! | Matrices | [`matmul()`], [`matvec`], [`Fused`] |
//! | Signals | [`fir`], [`biquads`], [`fft()`], [`rfft`] |
//! | Images | [`conv2d`], [`max_pool2d`] |
//! | int8 | [`Quantisation`], [`matmul_i8`], [`conv2d_i8`] |

#![no_std]

#[cfg(feature = "device")]
extern crate alloc;

mod activation;
mod conv;
#[cfg(feature = "device")]
mod device;
mod element;
mod elementwise;
mod fft;
mod filter;
mod here;
mod layout;
mod matmul;
mod order;
mod quantised;
mod random;
mod reduce;
mod target;
mod tensor;
mod variants;

pub use activation::*;
pub use conv::*;
pub use element::Element;
pub use elementwise::*;
pub use fft::*;
pub use filter::*;
pub use here::Here;
pub use layout::Layout;
pub use matmul::*;
pub use order::*;
pub use quantised::*;
pub use random::*;
pub use reduce::*;
pub use target::{Class, Hardware, Target};
pub use tensor::{Shaped, ShapedMut, Tensor, TensorMut};
pub use variants::Variants;

use layout::MAX_RANK;
