//! `include_wgsl!`, and what the code that it generates uses.

use crate::Grid;
use crate::argument::{Binding, Input, Output};
use bytemuck::{Pod, cast_slice, cast_slice_mut, from_bytes, from_bytes_mut};

/// Makes kernels of the compute entry points of a WGSL file. It needs the feature `wgsl`.
///
/// ```ignore
/// kernlet::include_wgsl!("shaders/boids.wgsl");
/// kernlet::include_wgsl!("shaders/sort.wgsl" as sort_pairs, only(count, scatter), BITS = 8);
///
/// boids::main(params, &before, &mut after).launch(&device, count)?;
/// ```
///
/// The path is relative to the crate's manifest. The macro makes a module, named after the file
/// unless `as` gives a name. `only(..)` picks entry points, and `NAME = value` or `id = value` sets
/// an override. Each entry point becomes a function whose arguments are the bindings that it uses,
/// in the order of their groups and numbers. `docs/porting.md` is the reference.
#[macro_export]
macro_rules! include_wgsl {
    ($($request:tt)*) => { $crate::import_or_refuse! { $crate; $($request)* } };
}

#[cfg(feature = "wgsl")]
#[doc(hidden)]
#[macro_export]
macro_rules! import_or_refuse {
    ($($request:tt)*) => { $crate::__private::import_wgsl! { $($request)* } };
}

#[cfg(not(feature = "wgsl"))]
#[doc(hidden)]
#[macro_export]
macro_rules! import_or_refuse {
    ($($request:tt)*) => {
        ::core::compile_error!(
            "`include_wgsl!` needs Kernlet's feature `wgsl`: add it in Cargo.toml"
        );
    };
}

/// Keeps items or drops them, as the `alloc` feature says.
#[cfg(feature = "alloc")]
#[doc(hidden)]
#[macro_export]
macro_rules! if_alloc {
    ($($items:tt)*) => { $($items)* };
}

/// Keeps items or drops them, as the `alloc` feature says.
#[cfg(not(feature = "alloc"))]
#[doc(hidden)]
#[macro_export]
macro_rules! if_alloc {
    ($($items:tt)*) => {};
}

pub use crate::if_alloc;
#[cfg(feature = "alloc")]
pub use alloc::vec::Vec;

/// The grid that has so many groups of this size. One that is too large is refused at launch.
#[inline]
pub fn grid_of(groups: [u32; 3], group: [u32; 3]) -> Grid {
    [0, 1, 2].map(|axis| (groups[axis] as usize).saturating_mul(group[axis] as usize)).into()
}

/// Binds a struct as a slice of `T`, which is the struct itself or the element of its one array.
#[inline]
pub fn bind_whole<S: Pod, T: Pod>(whole: &S) -> Binding {
    cast_slice::<S, T>(core::slice::from_ref(whole)).bind()
}

/// Like [`bind_whole`], for writing.
#[inline]
pub fn bind_whole_mut<S: Pod, T: Pod>(whole: &mut S) -> Binding {
    cast_slice_mut::<S, T>(core::slice::from_mut(whole)).bind_mut()
}

/// A struct that ends in a run-time-sized array: a header `H`, then elements `E`, in words `W`.
#[derive(Debug)]
pub struct Tailed<H, E, W>(core::marker::PhantomData<(H, E, W)>);

impl<H: Pod, E: Pod, W: Pod> Tailed<H, E, W> {
    /// How many words hold the header and so many elements.
    pub const fn words(elements: usize) -> usize {
        let bytes = elements.saturating_mul(size_of::<E>()).saturating_add(size_of::<H>());
        bytes.div_ceil(size_of::<W>())
    }

    /// The bytes in the header and in all the whole elements after it.
    #[track_caller]
    fn used(words: &[W]) -> usize {
        let tail = size_of_val(words).checked_sub(size_of::<H>());
        size_of_val(words) - tail.expect("the words are too few for the header") % size_of::<E>()
    }

    /// The header and the elements.
    #[track_caller]
    pub fn split(words: &[W]) -> (&H, &[E]) {
        let (header, tail) = cast_slice(words)[..Self::used(words)].split_at(size_of::<H>());
        (from_bytes(header), cast_slice(tail))
    }

    /// The header and the elements, to change them.
    #[track_caller]
    pub fn split_mut(words: &mut [W]) -> (&mut H, &mut [E]) {
        let used = Self::used(words);
        let (header, tail) = cast_slice_mut(words)[..used].split_at_mut(size_of::<H>());
        (from_bytes_mut(header), cast_slice_mut(tail))
    }

    /// The words of a header and its elements.
    #[cfg(feature = "alloc")]
    pub fn join(header: H, tail: &[E]) -> Vec<W> {
        let mut words = alloc::vec![W::zeroed(); Self::words(tail.len())];
        let (start, rest) = Self::split_mut(&mut words);
        *start = header;
        rest[..tail.len()].copy_from_slice(tail);
        words
    }
}
