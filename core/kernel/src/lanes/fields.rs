//! Loads and stores of several neighbouring words for each lane, as for the fields of a struct.
//!
//! As in [`view`](super::view), every active lane's words must be in bounds, and at least one lane
//! must be active. With `BACKWARD`, each lane's words come before those of the lane before it.

#![allow(clippy::missing_safety_doc, reason = "the module states it once")]

use super::register::each;
use super::{Lanes, Mask, Vector, View};
use core::hint::cold_path;
use kernlet_macros::inlined;

// SAFETY, for every block below: the module's contract, or else the comparison with `len` beside it.
#[allow(clippy::undocumented_unsafe_blocks)]
#[inlined]
impl<const RACY: bool> View<u32, RACY> {
    /// Loads `K` words for each lane, with the first lane's at `base`. Inactive lanes get any value.
    pub unsafe fn fields<S: Lanes, const K: usize, const BACKWARD: bool>(
        self,
        s: S,
        base: u32,
        active: Mask<S>,
    ) -> [S::U32; K] {
        let start = lowest::<S, K, BACKWARD>(base);
        let mut fields = [S::U32::zero(); K];
        if active.bits == S::ALL || u64::from(start) + (K * S::N) as u64 <= self.len.into() {
            fields = unsafe { s.load_woven::<RACY, K>(self.data.add(start as usize)) };
            return ordered::<S, K, BACKWARD>(s, fields);
        }
        cold_path();
        for lane in each(active.bits) {
            let at = start.wrapping_add((K * if BACKWARD { S::N - 1 - lane } else { lane }) as u32);
            for (nth, field) in fields.iter_mut().enumerate() {
                field.lanes_mut()[lane % S::N] = unsafe { self.get(at + nth as u32) };
            }
        }
        fields
    }

    /// Stores `K` words for each active lane, with the first lane's at `base`.
    pub unsafe fn set_fields<S: Lanes, const K: usize, const BACKWARD: bool>(
        self,
        s: S,
        base: u32,
        fields: [S::U32; K],
        active: Mask<S>,
    ) {
        let (start, fields) =
            (lowest::<S, K, BACKWARD>(base), ordered::<S, K, BACKWARD>(s, fields));
        if S::N == 1 || active.bits == S::ALL {
            return unsafe { self.set_woven(s, start, fields) };
        }
        // The mask is woven as the words are.
        let (zero, one) = (s.splat_u32(0), s.splat_u32(1));
        let marks = ordered::<S, K, BACKWARD>(s, [s.select_u32(active.lanes, one, zero); K]);
        let (mut rows, mut wanted) = ([zero; K], [zero; K]);
        unsafe {
            s.store_woven::<u32, false, K>(rows.as_mut_ptr().cast(), fields);
            s.store_woven::<u32, false, K>(wanted.as_mut_ptr().cast(), marks);
        }
        for nth in 0..K {
            let lanes = s.eq_u32(wanted[nth], one);
            let (mask, at) = (Mask { lanes, bits: s.bits(lanes) }, (nth * S::N) as u32);
            if mask.bits != 0 {
                unsafe { self.set_row_some(s, start.wrapping_add(at), rows[nth], mask) }
            }
        }
    }

    /// Loads `K` words, from 2 to 4, for each lane, from any index. Inactive lanes get any value.
    pub unsafe fn pieces<S: Lanes, const K: usize>(
        self,
        s: S,
        index: S::U32,
        active: Mask<S>,
    ) -> [S::U32; K] {
        // Some lane's words are in bounds, so the first `K` are too.
        let index = s.select_u32(active.lanes, index, s.splat_u32(0));
        unsafe { s.load_pieces::<RACY, K>(self.data, index) }
    }

    /// Stores `K` words, from 2 to 4, for each active lane, from any index.
    pub unsafe fn set_pieces<S: Lanes, const K: usize>(
        self,
        s: S,
        index: S::U32,
        fields: [S::U32; K],
        active: Mask<S>,
    ) {
        unsafe { s.store_pieces::<RACY, K>(self.data, index, fields, active.bits) }
    }

    /// Stores 16 words for each active lane, from any index.
    pub unsafe fn set_records<S: Lanes>(
        self,
        s: S,
        index: S::U32,
        fields: [S::U32; 16],
        active: Mask<S>,
    ) {
        unsafe { s.store_records::<RACY>(self.data, index, fields, active.bits) }
    }
}

/// Where the words of a whole batch start.
#[inlined]
fn lowest<S: Lanes, const K: usize, const BACKWARD: bool>(base: u32) -> u32 {
    if BACKWARD { base.wrapping_sub((K * (S::N - 1)) as u32) } else { base }
}

/// From the order of lanes to the order in memory, or back.
#[inlined]
fn ordered<S: Lanes, const K: usize, const BACKWARD: bool>(
    s: S,
    mut fields: [S::U32; K],
) -> [S::U32; K] {
    if BACKWARD {
        for field in &mut fields {
            *field = s.reverse(*field);
        }
    }
    fields
}
