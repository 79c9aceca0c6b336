//! Loads and stores at indices that are made from the bits of an id, as in a sorting network.
//!
//! Those of one register are then often neighbours, or nearly so. `r` is one register of the batch.
//! The safety contract is that of [`view`](super::view).

#![allow(clippy::missing_safety_doc, reason = "the module states it once")]

use super::view::Element;
use super::{Lanes, Linear, Mask, Vector, View};
use kernlet_macros::inlined;

// SAFETY, for every block below: the module's contract, or else the test of the row beside it.
#[allow(clippy::undocumented_unsafe_blocks)]
#[inlined]
impl<T: Element, const RACY: bool> View<T, RACY> {
    /// [`gather`](Self::gather), a register at a time.
    pub unsafe fn clusters<S: Lanes, R: Lanes>(
        self,
        s: S,
        r: R,
        index: S::U32,
        active: Mask<S>,
    ) -> T::Vector<S> {
        if const { S::SCALARS || S::N < R::N } {
            return unsafe { self.gather(s, index, active) };
        }
        let mut out = T::Vector::<S>::zero();
        for nth in 0..S::N / R::N {
            let bits = active.bits >> (nth * R::N) & R::ALL;
            if bits != 0 {
                let active = Mask::from_bits(r, bits);
                let loaded = unsafe { self.cluster(r, register(index.lanes(), nth), active) };
                out.lanes_mut()[nth * R::N..][..R::N].copy_from_slice(loaded.lanes());
            }
        }
        out
    }

    /// [`scatter`](Self::scatter), a register at a time.
    pub unsafe fn set_clusters<S: Lanes, R: Lanes>(
        self,
        s: S,
        r: R,
        index: S::U32,
        values: T::Vector<S>,
        active: Mask<S>,
    ) {
        if const { S::SCALARS || S::N < R::N } {
            return unsafe { self.scatter(s, index, values, active) };
        }
        for nth in 0..S::N / R::N {
            let bits = active.bits >> (nth * R::N) & R::ALL;
            let (index, values) = (register(index.lanes(), nth), register(values.lanes(), nth));
            match self.row_at(r, index) {
                _ if bits == 0 => {}
                Some(base) => unsafe {
                    self.set_row_some(r, base, values, Mask::from_bits(r, bits))
                },
                None => unsafe { self.scatter(r, index, values, Mask::from_bits(r, bits)) },
            }
        }
    }

    /// The first index, if all are neighbours and in bounds, active or not.
    fn row_at<R: Lanes>(self, r: R, index: R::U32) -> Option<u32> {
        let base = index.lanes()[0];
        let in_row = r.eq_u32(index, Linear::<R, 1, false>(r, base).lanes());
        (r.bits(in_row) == R::ALL && self.holds_row::<R>(base)).then_some(base)
    }

    /// Indices that fall in two neighbouring rows take two moves and two shuffles.
    unsafe fn cluster<R: Lanes>(self, r: R, index: R::U32, active: Mask<R>) -> T::Vector<R> {
        if let Some(base) = self.row_at(r, index) {
            return unsafe { self.row(r, base) };
        }
        let (base, count) = (index.lanes()[0] & !(r.count() - 1), r.count());
        let within = r.sub_u32(index, r.splat_u32(base));
        let is_near = active.bits & !r.bits(r.lt_u32(within, r.splat_u32(2 * count))) == 0;
        if size_of::<T>() > 4 || !is_near || !self.holds_row::<R>(base.saturating_add(count)) {
            return unsafe { self.gather(r, index, active) };
        }
        let mut rows = unsafe { [self.row(r, base), self.row(r, base + count)] };
        for row in &mut rows {
            if let Some(words) = T::words::<R>(row) {
                *words = r.shuffle(*words, within);
            }
        }
        T::select(r, r.lt_u32(within, r.splat_u32(count)), rows[0], rows[1])
    }
}

/// The `nth` register of a batch's lanes.
#[inlined]
fn register<T: bytemuck::Pod, V: Vector<T>>(lanes: &[T], nth: usize) -> V {
    let mut out = V::zero();
    let count = out.lanes().len();
    out.lanes_mut().copy_from_slice(&lanes[nth * count..][..count]);
    out
}
