//! What launchers use to turn their arguments into a call.

use crate::argument::Binding;
use crate::call::Kernel;
use crate::descriptor::Descriptor;
use crate::{Error, Limit};
use bytemuck::Zeroable;
use core::alloc::Layout;
use core::ops::{Range, RangeInclusive};
use half::f16;

/// An instance that its kernel lists.
#[diagnostic::on_unimplemented(
    message = "the kernel has no instance `{Self}`",
    label = "this instance is not listed",
    note = "add it to the kernel's `#[kernel(instances(..))]`"
)]
pub trait Listed<const BUFFERS: usize>:
    Kernel<Bindings = [Binding; BUFFERS], Words: Zeroable + AsMut<[u32]>>
{
}

/// `[(); N]` has this if a struct has `N` bytes of padding, and `N` is zero.
#[diagnostic::on_unimplemented(message = "a struct in a buffer cannot have padding")]
pub trait NoPadding {}
impl NoPadding for [(); 0] {}

/// Fails unless rustc and the kernel agree on the size of each slice's elements. Neither allows
/// padding, so they then agree on where each field is. rustc must also align them well enough.
pub const fn check_layout<K: Kernel>(elements: &[Layout]) {
    let mut nth = 0;
    while nth < elements.len() {
        let expected = K::DESCRIPTOR.buffers[nth].element_size as usize;
        assert!(elements[nth].size() == expected, "an element has a different size in the kernel");
        let is_aligned = elements[nth].align() >= K::ALIGNMENTS[nth];
        assert!(is_aligned, "an element has a greater alignment in the kernel");
        nth += 1;
    }
}

/// Naming this function makes rustc evaluate the descriptor.
pub fn descriptor<K: Kernel>() -> &'static Descriptor {
    K::DESCRIPTOR
}

/// The words that `fill` packs, and the first argument that has a size too large for a kernel.
#[inline(always)]
pub fn pack<W: Zeroable + AsMut<[u32]>>(
    fill: impl FnOnce(&mut Packer<'_>),
) -> (W, Option<(&'static str, usize)>) {
    let mut words = W::zeroed();
    let mut packer = Packer { words: words.as_mut().iter_mut(), name: "", oversized: None };
    fill(&mut packer);
    let oversized = packer.oversized;
    (words, oversized)
}

/// An argument that is not a slice.
#[derive(Debug)]
pub struct Scalar {
    name: &'static str,
    type_name: fn() -> &'static str,
    words: usize,
    /// Whether its kernel is `unsafe`, so that the caller vouched for this very value.
    is_vouched: bool,
}

impl Scalar {
    #[doc(hidden)]
    pub const fn of<T: Argument>(name: &'static str, is_vouched: bool) -> Self {
        Self { name, type_name: core::any::type_name::<T>, words: T::WORDS, is_vouched }
    }

    /// Which of a launch's words are the argument called `name`, if it has one.
    ///
    /// # Errors
    /// It is not a `T`, or its kernel is `unsafe`.
    pub fn find<T>(all: &[Self], name: &'static str) -> Result<Option<Range<usize>>, Error> {
        let Some(nth) = all.iter().position(|it| it.name == name) else { return Ok(None) };
        let (start, expected) =
            (all[..nth].iter().map(|it| it.words).sum(), (all[nth].type_name)());
        if expected != core::any::type_name::<T>() {
            return Err(Error::Scalar { name, expected: Some(expected) });
        }
        if all[nth].is_vouched {
            return Err(Error::Recording {
                reason: "the arguments of an `unsafe` kernel cannot be changed",
            });
        }
        Ok(Some(start..start + all[nth].words))
    }

    /// Writes `value` as words.
    ///
    /// # Errors
    /// It has a `usize` that does not fit in 32 bits.
    pub fn pack(name: &'static str, value: &impl Argument, words: &mut [u32]) -> Result<(), Error> {
        let mut packer = Packer { words: words.iter_mut(), name, oversized: None };
        value.pack(&mut packer);
        check_size(packer.oversized)
    }
}

/// The error for an argument that [`pack`] found too large.
#[inline(always)]
pub(crate) fn check_size(oversized: Option<(&'static str, usize)>) -> Result<(), Error> {
    let Some((name, value)) = oversized else { return Ok(()) };
    Err(Error::limit(Limit::Argument(name), value as u64, u32::MAX.into()))
}

/// Writes arguments as words, one scalar after another.
pub struct Packer<'a> {
    words: core::slice::IterMut<'a, u32>,
    name: &'static str,
    oversized: Option<(&'static str, usize)>,
}

impl Packer<'_> {
    /// Packs the next argument.
    #[inline(always)]
    pub fn argument(&mut self, name: &'static str, value: &impl Argument) {
        self.name = name;
        value.pack(self);
    }

    #[inline(always)]
    fn push(&mut self, word: u32) {
        if let Some(next) = self.words.next() {
            *next = word;
        }
    }

    #[inline(always)]
    fn size(&mut self, word: u32, fits: bool, magnitude: usize) {
        if !fits {
            // As selects, the tests of many sizes would each wait for the one before.
            core::hint::cold_path();
            self.oversized.get_or_insert((self.name, magnitude));
        }
        self.push(word);
    }
}

/// What a kernel can take by value: numbers, `bool`s, vectors, matrices, the structs of a
/// `#[kernels]` module, and tuples, arrays and ranges of those. Only Kernlet implements it.
#[diagnostic::on_unimplemented(message = "a kernel cannot take a `{Self}`")]
pub trait Argument {
    #[doc(hidden)]
    const WORDS: usize;
    #[doc(hidden)]
    fn pack(&self, words: &mut Packer<'_>);
}

macro_rules! arguments {
    ($($(for[$($generics:tt)*])? ($($ty:ty),*) in $count:expr, |$this:pat_param, $words:ident| $body:expr;)*) => { $(arguments!(@each [$($($generics)*)?] ($($ty),*) $count, |$this, $words| $body);)*
    };
    (@each $generics:tt ($($ty:ty),*) $count:expr, |$this:pat_param, $words:ident| $body:expr) => {
        $(arguments!(@one $generics $ty, $count, |$this, $words| $body);)*
    };
    (@one [$($generics:tt)*] $ty:ty, $count:expr, |$this:pat_param, $words:ident| $body:expr) => {
        impl<$($generics)*> Argument for $ty {
            const WORDS: usize = $count;
            #[inline(always)]
            fn pack(&self, $words: &mut Packer<'_>) {
                let $this = self;
                $body
            }
        }
    };
}

arguments! {
    (u32) in 1, |&it, words| words.push(it);
    (i32) in 1, |&it, words| words.push(it.cast_unsigned());
    (bool, u8, u16) in 1, |&it, words| words.push(it.into());
    (i8, i16) in 1, |&it, words| i32::from(it).pack(words);
    (u64, i64) in 2, |&it, words| [it as u32, (it >> 32) as u32].pack(words);
    (f16, f32, f64) in size_of::<Self>().div_ceil(4), |it, words| it.to_bits().pack(words);
    (usize) in 1, |&it, words| words.size(it as u32, u32::try_from(it).is_ok(), it);
    (isize) in 1, |&it, words| words.size(it as u32, i32::try_from(it).is_ok(), it.unsigned_abs());
    (()) in 0, |_, _words| ();
    for[T: Argument] (&T) in T::WORDS, |it, words| T::pack(it, words);
    for[T: Argument, const N: usize] ([T; N]) in N * T::WORDS,
        |it, words| it.iter().for_each(|it| it.pack(words));
    for[T: Argument] (Range<T>) in 2 * T::WORDS,
        |it, words| (&it.start, &it.end).pack(words);
    for[T: Argument] (RangeInclusive<T>) in 2 * T::WORDS,
        |it, words| (it.start(), it.end()).pack(words);
}

macro_rules! tuples {
    () => {};
    ($First:ident $($Rest:ident)*) => {
        impl<$First: Argument, $($Rest: Argument),*> Argument for ($First, $($Rest,)*) {
            const WORDS: usize = $First::WORDS $(+ $Rest::WORDS)*;
            #[inline(always)]
            #[allow(non_snake_case)]
            fn pack(&self, words: &mut Packer<'_>) {
                let ($First, $($Rest,)*) = self;
                $First.pack(words);
                $($Rest.pack(words);)*
            }
        }
        tuples!($($Rest)*);
    };
}

tuples!(A B C D E F G H I J K L);
