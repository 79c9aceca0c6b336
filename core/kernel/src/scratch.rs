//! Where a kernel that runs on slices keeps its group memory and local arrays.

use crate::descriptor::{SCRATCH_ALIGN, THREADED};
use crate::{Error, Kernel, Limit};
use core::cell::UnsafeCell;
use core::fmt;
use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicBool, Ordering};

/// The most scratch memory that [`Call::run`](crate::Call::run) puts on the stack: 4 KiB on a
/// microcontroller, which is taken to be a target without 64-bit atomics, and 1 MiB elsewhere.
pub const MAX_STACK_SCRATCH: usize = if THREADED { 1 << 20 } else { 4 << 10 };

/// Bytes that are aligned for the target's widest vector.
#[repr(C)]
#[cfg_attr(any(target_arch = "x86_64", target_arch = "aarch64"), repr(align(64)))]
#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), repr(align(8)))]
pub struct Block<const BYTES: usize>([u8; BYTES]);

/// Scratch memory that kernels take turns with, for a `static`. [`Scratch!`](crate::Scratch!)
/// names the size that a list of kernels needs.
///
/// A kernel has it only while it runs. One that finds it taken, as an interrupt handler might, gets
/// [`Error::Busy`] and never waits. On a target with no compare-and-swap, taking it needs an
/// implementation of `critical-section`.
pub struct Scratch<const BYTES: usize> {
    block: UnsafeCell<Block<BYTES>>,
    is_taken: AtomicBool,
}

/// The type of a [`Scratch`](struct@Scratch) that is large enough for each of these kernels, as in
/// `static SCRATCH: Scratch![filters::fir, filters::peak] = Scratch::new();`.
#[macro_export]
macro_rules! Scratch {
    ($($kernel:ty),+ $(,)?) => {
        $crate::Scratch<{ $crate::__private::largest(&[$(<$kernel as $crate::Kernel>::SCRATCH),+]) }>
    };
}

/// The largest of some sizes.
pub const fn largest(mut sizes: &[usize]) -> usize {
    let mut most = 0;
    while let [size, rest @ ..] = sizes {
        (most, sizes) = (if *size > most { *size } else { most }, rest);
    }
    most
}

// SAFETY: only the caller that set `is_taken` reaches the block, until it clears that.
unsafe impl<const BYTES: usize> Sync for Scratch<BYTES> {}

impl<const BYTES: usize> Scratch<BYTES> {
    /// It is all zeros, so a `static` takes no flash.
    pub const fn new() -> Self {
        Self { block: UnsafeCell::new(Block([0; BYTES])), is_taken: AtomicBool::new(false) }
    }

    /// Sets `is_taken`, and says whether it was clear.
    #[inline]
    fn take(&self) -> bool {
        cfg_select! {
            target_has_atomic = "8" => !self.is_taken.swap(true, Ordering::Acquire),
            _ => critical_section::with(|_| {
                // Not a store either way: another core may be giving it back.
                let is_free = !self.is_taken.load(Ordering::Acquire);
                if is_free {
                    self.is_taken.store(true, Ordering::Relaxed);
                }
                is_free
            }),
        }
    }
}

impl<const BYTES: usize> Default for Scratch<BYTES> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const BYTES: usize> fmt::Debug for Scratch<BYTES> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scratch").field("bytes", &BYTES).finish_non_exhaustive()
    }
}

/// What can be a kernel's scratch memory: a [`&Scratch`](struct@Scratch), a `&mut [u8]`, or
/// [`OnStack`]. The trait is sealed.
///
/// A slice may start anywhere, so it must be [`SCRATCH_ALIGN`]` - 1` bytes longer than
/// [`Kernel::SCRATCH`]. What it held is lost.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be scratch memory",
    label = "pass a `&Scratch` or a `&mut [u8]`"
)]
pub trait ScratchMemory: Lend {}

impl<const BYTES: usize> ScratchMemory for &Scratch<BYTES> {}
impl ScratchMemory for &mut [u8] {}
impl ScratchMemory for OnStack {}

/// What [`ScratchMemory`] does. No other crate can name it.
///
/// # Safety
/// `lend` must give memory that suits [`Job::scratch`](crate::descriptor::Job::scratch), if the
/// kernel needs no more than `MOST`.
pub unsafe trait Lend {
    /// The most bytes that a value of this type can lend.
    const MOST: usize;

    /// Calls `work` with the memory.
    fn lend<K: Kernel, R>(&mut self, work: impl FnOnce(*mut u8) -> R) -> Result<R, Error>;
}

// SAFETY: the block is aligned, has `MOST` initialised bytes, and is lent to one caller at a time.
unsafe impl<const BYTES: usize> Lend for &Scratch<BYTES> {
    const MOST: usize = BYTES;

    #[inline(always)]
    fn lend<K: Kernel, R>(&mut self, work: impl FnOnce(*mut u8) -> R) -> Result<R, Error> {
        if K::SCRATCH > 0 && !self.take() {
            return Err(Error::Busy);
        }
        let result = work(self.block.get().cast());
        if K::SCRATCH > 0 {
            self.is_taken.store(false, Ordering::Release);
        }
        Ok(result)
    }
}

// SAFETY: the bytes are borrowed exclusively, and enough of them follow the first aligned one.
unsafe impl Lend for &mut [u8] {
    const MOST: usize = usize::MAX;

    #[inline(always)]
    fn lend<K: Kernel, R>(&mut self, work: impl FnOnce(*mut u8) -> R) -> Result<R, Error> {
        // Whether a slice is long enough does not depend on where the linker put it.
        let needed = if K::SCRATCH == 0 { 0 } else { K::SCRATCH + SCRATCH_ALIGN - 1 };
        if self.len() < needed {
            let limit = Limit::Scratch(K::DESCRIPTOR.name);
            return Err(Error::limit(limit, needed as u64, self.len() as u64));
        }
        let start = self.as_mut_ptr();
        Ok(work(start.wrapping_add(start.addr().wrapping_neg() % SCRATCH_ALIGN)))
    }
}

/// Scratch memory that is on the stack while the kernel runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct OnStack;

// SAFETY: `Kernel` promises that its scratch type is large enough, and aligned.
unsafe impl Lend for OnStack {
    const MOST: usize = MAX_STACK_SCRATCH;

    #[inline(always)]
    fn lend<K: Kernel, R>(&mut self, work: impl FnOnce(*mut u8) -> R) -> Result<R, Error> {
        Ok(work(MaybeUninit::<K::Scratch>::zeroed().as_mut_ptr().cast()))
    }
}

/// Stops the build if the stack is no place for the kernel's scratch memory.
pub(crate) const fn check_stack<K: Kernel>() {
    assert!(
        K::SCRATCH <= MAX_STACK_SCRATCH,
        "this kernel's scratch memory is too large for the stack: use `run_in` or `steps_in`"
    );
}

/// Stops the build if the type of the memory shows that it is too small.
pub(crate) const fn check_room<K: Kernel, M: ScratchMemory>() {
    assert!(
        K::SCRATCH <= M::MOST,
        "this kernel needs more scratch memory than it was given: list it in `Scratch![..]`"
    );
}
