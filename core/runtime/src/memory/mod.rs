//! Buffers, and the memory behind them.

mod block;
mod buffer;
mod host;
mod pool;
mod view;

pub use buffer::{Buffer, Constant, share};
pub use pool::MemoryReport;
pub use view::{View, ViewMut};

pub(crate) use block::{Block, Owner, Span};
pub(crate) use host::HostMemory;
pub(crate) use pool::{Pool, Source};
