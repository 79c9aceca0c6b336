//! Stores that bypass the cache, for a `streaming` kernel.
//!
//! An ordinary store first reads its cache line from memory. For an output too large to stay in
//! cache, that is a third more traffic in a sum of two arrays, and twice as much in a fill.

use super::Lanes;
use super::view::{Element, View};
use core::ops::Deref;
use kernlet_macros::inlined;

/// The fewest bytes in a slice that is streamed to. A smaller one may be read back from cache.
const LEAST_BYTES: u64 = 32 << 20;

/// A [`View`] whose whole rows bypass the cache, if it is large. Only x86-64 does that: Arm's
/// processors notice a run of whole lines by themselves.
#[derive(Clone, Copy, Debug)]
pub struct Streaming<T, const RACY: bool>(pub View<T, RACY>);

#[inlined]
impl<T, const RACY: bool> Deref for Streaming<T, RACY> {
    type Target = View<T, RACY>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

#[inlined]
impl<T: Element, const RACY: bool> Streaming<T, RACY> {
    fn is_large(self) -> bool {
        u64::from(self.0.len) >= LEAST_BYTES / size_of::<T>() as u64
    }

    /// # Safety
    /// As for [`View::set_row`], and the job must [`finish`](Self::finish) before it returns.
    pub unsafe fn set_row<S: Lanes>(self, s: S, base: u32, values: T::Vector<S>) {
        #[cfg(target_arch = "x86_64")]
        if const { !S::SCALARS && S::N * size_of::<T>() >= LINE } && self.is_large() {
            let to = self.0.data.wrapping_add(base as usize).cast::<Piece>();
            if to.is_aligned() {
                let (mut packed, count) = (values, S::N * size_of::<T>() / size_of::<Piece>());
                // SAFETY: a vector has room for its lanes as elements, and is aligned for a piece.
                // Lanes that are not scalars prove AVX, and the elements are the caller's.
                return unsafe {
                    T::store::<S, false>(s, (&raw mut packed).cast(), values);
                    stream((&raw const packed).cast(), to, count)
                };
            }
        }
        // SAFETY: passed on.
        unsafe { self.0.set_row(s, base, values) }
    }

    /// Orders the stores before whatever tells another thread that the job is done.
    pub fn finish(self) {
        if self.is_large() {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: every x86-64 processor has SSE.
            unsafe {
                core::arch::x86_64::_mm_sfence();
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
const LINE: usize = 64;

/// What an allocator aligns to. The processor joins pieces into lines.
#[cfg(target_arch = "x86_64")]
type Piece = core::arch::x86_64::__m128i;

/// Streams the pieces that fill lines, and stores those at either end as usual: a line that is
/// only partly streamed costs several times what an ordinary one does.
///
/// # Safety
/// Both must be aligned and valid for `count` pieces, which is at least a line, and the processor
/// must have AVX.
#[cfg(target_arch = "x86_64")]
#[inlined]
unsafe fn stream(from: *const Piece, to: *mut Piece, count: usize) {
    const IN_LINE: usize = LINE / size_of::<Piece>();
    let lead = to.addr().wrapping_neg() / size_of::<Piece>() % IN_LINE;
    let end = count - (count - lead) % IN_LINE;
    for nth in 0..count {
        macro_rules! store {
            ($text:literal) => {
                core::arch::asm!(
                    $text, in(reg) to.add(nth), in(xmm_reg) from.add(nth).read(),
                    options(nostack, preserves_flags)
                )
            };
        }
        // SAFETY: each writes the caller's elements as relaxed atomic stores would. This thread
        // sees them at once, and others do after `finish`.
        unsafe {
            if lead <= nth && nth < end {
                store!("vmovntdq [{}], {}");
            } else {
                store!("vmovdqa [{}], {}");
            }
        }
    }
}
