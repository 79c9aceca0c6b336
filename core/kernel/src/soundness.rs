//! Safe programs in which rustc and the kernel compiler could see different things. Each must be
//! refused, or run as rustc reads it.
//!
//! An element that is less aligned than the kernel takes it to be:
//!
//! ```compile_fail,E0080
//! macro_rules! bytes {
//!     () => { pub type Word = [u8; 4]; };
//! }
//! #[kernlet_kernel::kernels]
//! mod kernels {
//! #   use kernlet_kernel::lang::*;
//!     mod library {
//!         pub type Word = u32;
//!     }
//!     use library::*;
//!     bytes!();
//!
//!     #[kernel]
//!     pub fn copy(y: &mut [Word]) {
//!         y[0] = y[1];
//!     }
//! }
//! # fn main() {
//! kernels::copy(&mut [[0u8; 4]; 2]).run(1).unwrap();
//! # }
//! ```
//!
//! Padding that comes from a `cfg_attr`:
//!
//! ```compile_fail,E0277
//! #[kernlet_kernel::kernels]
//! mod kernels {
//! #   use kernlet_kernel::lang::*;
//!     #[derive(Clone, Copy)]
//!     #[repr(C)]
//!     #[cfg_attr(true, repr(align(16)))]
//!     pub struct Padded<T>(pub T);
//! }
//! fn plain(_: impl kernlet_kernel::Pod) {}
//! # fn main() {
//! plain(kernels::Padded(0u8));
//! # }
//! ```
//!
//! A safe function that hides an `unsafe` one:
//!
//! ```compile_fail,E0080
//! macro_rules! safe_set {
//!     () => { fn set(_: &mut [u32]) {} };
//! }
//! #[kernlet_kernel::kernels]
//! mod kernels {
//! #   use kernlet_kernel::lang::*;
//!     mod library {
//!         pub unsafe fn set(y: &mut [u32]) {
//!             unsafe { *y.get_unchecked_mut(1000) = 1 };
//!         }
//!     }
//!     use library::*;
//!     safe_set!();
//!
//!     #[kernel]
//!     pub fn call(y: &mut [u32]) {
//!         set(y);
//!     }
//! }
//! # fn main() {}
//! ```
//!
//! A macro with the name of the prelude's own:
//!
//! ```compile_fail
//! macro_rules! builtin {
//!     ($family:ident) => { 0 };
//! }
//! #[kernlet_kernel::kernels]
//! mod kernels {
//! #   use kernlet_kernel::lang::*;
//!     trait Borrowing {
//!         fn matrix_start(_: &[u32]) -> usize {
//!             builtin!(matrix)
//!         }
//!     }
//!     impl Borrowing for u32 {}
//!
//!     #[kernel]
//!     pub fn call(y: &mut [u32]) {
//!         y[0] = u32::matrix_start(&y[1..]) as u32;
//!     }
//! }
//! # fn main() {}
//! ```
//!
//! Scratch memory whose size does not fit in 32 bits:
//!
//! ```compile_fail
//! #[kernlet_kernel::kernels]
//! mod kernels {
//! #   use kernlet_kernel::lang::*;
//!     #[kernel(group = 256)]
//!     pub fn keep(y: &mut [u32]) {
//!         let mut own = [0; 1 << 22];
//!         own[y[0] as usize] = 1;
//!         barrier();
//!         y[1] = own[y[2] as usize];
//!     }
//! }
//! # fn main() {}
//! ```
//!
//! Traits with the names of a slice's methods:
//!
//! ```
//! #[kernlet_kernel::kernels]
//! mod kernels {
//! #   use kernlet_kernel::lang::*;
//!     trait Wrapping {
//!         fn get_unchecked(&self, i: usize) -> &u32;
//!     }
//!     impl Wrapping for [u32; 2] {
//!         fn get_unchecked(&self, i: usize) -> &u32 {
//!             &self[i % 2]
//!         }
//!     }
//!
//!     trait Short {
//!         fn len(self) -> usize;
//!     }
//!     impl Short for &[u32] {
//!         fn len(self) -> usize {
//!             1
//!         }
//!     }
//!
//!     #[kernel(group = 1)]
//!     pub fn copy(x: &[u32], i: usize, y: &mut [u32]) {
//!         y.copy_from_slice(x);
//!         y[0] = *[7u32, 8].get_unchecked(i);
//!     }
//! }
//! # fn main() {
//! let mut y = [0; 3];
//! kernels::copy(&[1, 2, 3], 1001, &mut y).run(1).unwrap();
//! assert_eq!(y, [8, 2, 3]);
//! # }
//! ```
