//! Loads and stores, for each shape of index.
//!
//! Bounds checks are the caller's: every active lane's index must be in bounds, and at least one
//! lane must be active. That is the safety contract of every method here.

#![allow(clippy::missing_safety_doc, reason = "the module states it once")]

use super::register::{each, pick};
use super::{Bits, Lanes, Linear, Mask, One, Register, Vector};
use core::hint::cold_path;
use core::mem::MaybeUninit;
use kernlet_macros::inlined;

/// A `u8`, `u16`, `u32` or `u64` in memory. Floats and signed integers move as these.
pub trait Element: Copy {
    /// What a lane holds.
    type Lane: bytemuck::Pod;
    type Vector<S: Lanes>: Vector<Self::Lane>;

    unsafe fn load<S: Lanes, const RACY: bool>(s: S, from: *const Self) -> Self::Vector<S>;
    unsafe fn store<S: Lanes, const RACY: bool>(s: S, to: *mut Self, values: Self::Vector<S>);
    fn select<S: Lanes>(
        s: S,
        m: S::Bool,
        a: Self::Vector<S>,
        b: Self::Vector<S>,
    ) -> Self::Vector<S>;
    /// The same lanes as 32-bit words, if they are.
    fn words<S: Lanes>(values: &mut Self::Vector<S>) -> Option<&mut S::U32>;
}

macro_rules! narrow_elements {
    ($($ty:ty),*) => {$(
        #[inlined]
        impl Element for $ty {
            type Lane = u32;
            type Vector<S: Lanes> = S::U32;

            unsafe fn load<S: Lanes, const RACY: bool>(s: S, from: *const Self) -> S::U32 {
                // SAFETY: passed on.
                unsafe { s.load::<Self, RACY>(from) }
            }

            unsafe fn store<S: Lanes, const RACY: bool>(s: S, to: *mut Self, values: S::U32) {
                // SAFETY: passed on.
                unsafe { s.store::<Self, RACY>(to, values) }
            }

            fn select<S: Lanes>(s: S, m: S::Bool, a: S::U32, b: S::U32) -> S::U32 {
                s.select_u32(m, a, b)
            }

            fn words<S: Lanes>(values: &mut S::U32) -> Option<&mut S::U32> {
                Some(values)
            }
        }
    )*};
}

narrow_elements!(u8, u16, u32);

/// Moves as pairs of words. Only a data race can see one half without the other.
#[inlined]
impl Element for u64 {
    type Lane = u64;
    type Vector<S: Lanes> = S::U64;

    unsafe fn load<S: Lanes, const RACY: bool>(s: S, from: *const Self) -> S::U64 {
        // SAFETY: `N` elements are `2 * N` words, in memory and in a vector.
        unsafe { core::mem::transmute_copy(&super::Pair(s).load::<u32, RACY>(from.cast())) }
    }

    unsafe fn store<S: Lanes, const RACY: bool>(s: S, to: *mut Self, values: S::U64) {
        // SAFETY: `N` elements are `2 * N` words, in memory and in a vector.
        unsafe { super::Pair(s).store::<u32, RACY>(to.cast(), core::mem::transmute_copy(&values)) }
    }

    fn select<S: Lanes>(s: S, m: S::Bool, a: S::U64, b: S::U64) -> S::U64 {
        s.select_u64(m, a, b)
    }

    fn words<S: Lanes>(_: &mut S::U64) -> Option<&mut S::U32> {
        None
    }
}

/// An array that a kernel indexes. With `RACY`, other threads may be writing it.
#[derive(Clone, Copy, Debug)]
pub struct View<T, const RACY: bool> {
    pub(super) data: *mut T,
    pub(super) len: u32,
    /// No other thread can reach it after all.
    pub(super) alone: bool,
}

// SAFETY, for every block below: the module's contract, or else the comparison with `len` beside it.
#[allow(clippy::undocumented_unsafe_blocks)]
#[inlined]
impl<T: Element, const RACY: bool> View<T, RACY> {
    /// `data` must be `len` initialised elements for as long as the view is used.
    pub unsafe fn new(data: *mut u8, len: u32, alone: bool) -> Self {
        Self { data: data.cast(), len, alone }
    }

    /// Zeroes memory that no other thread can reach.
    pub unsafe fn clear(self) {
        unsafe { self.data.write_bytes(0, self.len as usize) }
    }

    pub unsafe fn get(self, index: u32) -> T::Lane {
        unsafe { T::load::<One, RACY>(One, self.data.add(index as usize)).lanes()[0] }
    }

    pub unsafe fn set(self, index: u32, value: T::Lane) {
        let mut one = T::Vector::<One>::zero();
        one.lanes_mut()[0] = value;
        unsafe { T::store::<One, RACY>(One, self.data.add(index as usize), one) }
    }

    /// Whether it is so short that two indices in bounds differ by an `i32`.
    pub fn can_step(self) -> bool {
        self.len <= i32::MAX as u32
    }

    /// The elements from `start + count * step` on. It must be able to [step](Self::can_step), and
    /// that index must be in bounds for every count up to this one.
    pub unsafe fn stepped(self, start: u32, count: u32, step: u32) -> Self {
        let moved = (count as isize).wrapping_mul(step as i32 as isize);
        let len = self.len.wrapping_sub(start).wrapping_sub(moved as u32);
        Self { data: unsafe { self.data.add(start as usize).offset(moved) }, len, ..self }
    }

    /// Whether a whole batch of elements from `base` is in bounds, active or not.
    pub(super) fn holds_row<S: Lanes>(self, base: u32) -> bool {
        u64::from(base) + S::N as u64 <= self.len.into()
    }

    /// Loads neighbouring elements, with every lane active.
    pub unsafe fn row<S: Lanes>(self, s: S, base: u32) -> T::Vector<S> {
        unsafe { T::load::<S, RACY>(s, self.data.add(base as usize)) }
    }

    /// [`row`](Self::row) in a loop that raises `base` by one in each `round`, and does not write
    /// the array. `kept` is for this method to remember the last round's row in.
    pub unsafe fn window<S: Lanes>(
        self,
        s: S,
        base: u32,
        round: u32,
        kept: &mut T::Vector<S>,
    ) -> T::Vector<S> {
        if const { !S::FILLS_LINES || size_of::<T>() != 4 } {
            return unsafe { self.row(s, base) };
        }
        match T::words::<S>(kept) {
            Some(words) if round > 0 => {
                let last = unsafe { self.data.add(base as usize + S::N - 1) };
                *words = s.slide(*words, s.splat_u32(unsafe { One.load::<T, RACY>(last) }));
            }
            _ => *kept = unsafe { self.row(s, base) },
        }
        *kept
    }

    /// Stores neighbouring elements, with every lane active.
    pub unsafe fn set_row<S: Lanes>(self, s: S, base: u32, values: T::Vector<S>) {
        unsafe { T::store::<S, RACY>(s, self.data.add(base as usize), values) }
    }

    /// Loads neighbouring elements. Inactive lanes get any value.
    pub unsafe fn row_some<S: Lanes>(self, s: S, base: u32, active: Mask<S>) -> T::Vector<S> {
        if S::N == 1 || self.holds_row::<S>(base) {
            return unsafe { self.row(s, base) };
        }
        cold_path();
        let mut out = T::Vector::<S>::zero();
        // The row hangs over one end of the array. With a length this far from wrapping, a base
        // beyond it stands for a negative one.
        if let Some(words) = T::words::<S>(&mut out)
            && size_of::<T>() == 4
            && self.len <= i32::MAX as u32
        {
            let from = self.data.wrapping_offset(base as i32 as isize);
            *words = unsafe { s.load_some::<T, RACY>(from, active.bits) };
            return out;
        }
        unsafe { self.few(s, base, 1, active) }
    }

    /// Stores neighbouring elements, from the active lanes.
    pub unsafe fn set_row_some<S: Lanes>(
        self,
        s: S,
        base: u32,
        mut values: T::Vector<S>,
        active: Mask<S>,
    ) {
        unsafe {
            if S::N == 1 || active.bits == S::ALL {
                return self.set_row(s, base, values);
            }
            if self.holds_row::<S>(base) {
                // Masked stores are slow on some processors, and writing back what was there does
                // no harm when no other thread can write.
                if !RACY || self.alone {
                    // The load that the optimiser cannot see into keeps it from making one again.
                    let from = self.data.add(base as usize);
                    let old =
                        if S::SCALARS { self.row(s, base) } else { T::load::<S, true>(s, from) };
                    return self.set_row(s, base, T::select(s, active.lanes, values, old));
                }
                if let Some(words) = T::words::<S>(&mut values) {
                    return s.store_some::<T, RACY>(
                        self.data.add(base as usize),
                        *words,
                        active.bits,
                    );
                }
            }
            cold_path();
            for lane in each(active.bits) {
                self.set(base.wrapping_add(lane as u32), values.lanes()[lane % S::N]);
            }
        }
    }

    /// Loads every `K`th element, as for one field of a struct. Inactive lanes get any value.
    pub unsafe fn every<S: Lanes, const K: usize>(
        self,
        s: S,
        base: u32,
        active: Mask<S>,
    ) -> T::Vector<S> {
        let mut out = T::Vector::<S>::zero();
        if let Some(words) = T::words::<S>(&mut out)
            && u64::from(base) + (K * S::N) as u64 <= self.len.into()
        {
            let from = unsafe { self.data.add(base as usize) };
            *words = if Self::fills_word::<S, K>() {
                let element = s.splat_u32(u32::MAX >> (32 - 32 / K));
                s.and_u32(unsafe { s.load::<u32, RACY>(from.cast()) }, element)
            } else {
                unsafe { s.load_every::<T, RACY, K>(from) }
            };
            return out;
        }
        unsafe { self.few(s, base, K as u32, active) }
    }

    /// Loads neighbouring elements, with falling indices. Inactive lanes get any value.
    pub unsafe fn backward<S: Lanes>(self, s: S, base: u32, active: Mask<S>) -> T::Vector<S> {
        let last = base.wrapping_sub(S::N as u32 - 1);
        if self.holds_row::<S>(last) {
            let mut out = unsafe { self.row(s, last) };
            if let Some(words) = T::words::<S>(&mut out) {
                *words = s.reverse(*words);
                return out;
            }
        }
        unsafe { self.few(s, base, u32::MAX, active) }
    }

    /// Loads elements a fixed distance apart, as for a column, with every lane active.
    pub unsafe fn column<S: Lanes>(self, s: S, base: u32, stride: i32) -> T::Vector<S> {
        // Only in a longer array could indices that wrap all be in bounds.
        if self.len > i32::MAX as u32 {
            return unsafe { self.few(s, base, stride as u32, Mask::all(s)) };
        }
        let mut out = T::Vector::<S>::zero();
        for lane in 0..S::N {
            let from =
                unsafe { self.data.add(base as usize).offset(lane as isize * stride as isize) };
            out.lanes_mut()[lane] = unsafe { T::load::<One, RACY>(One, from).lanes()[0] };
        }
        out
    }

    /// Loads lane by lane, in little code, for a batch at the end of the array.
    unsafe fn few<S: Lanes>(self, _: S, base: u32, stride: u32, active: Mask<S>) -> T::Vector<S> {
        cold_path();
        let mut out = T::Vector::<S>::zero();
        for lane in each(active.bits) {
            let index = base.wrapping_add(stride.wrapping_mul(lane as u32));
            out.lanes_mut()[lane % S::N] = unsafe { self.get(index) };
        }
        out
    }

    /// Stores `K` neighbouring elements of up to 32 bits for each lane, with every lane active.
    pub unsafe fn set_woven<S: Lanes, const K: usize>(self, s: S, base: u32, fields: [S::U32; K]) {
        let to = unsafe { self.data.add(base as usize) };
        if !Self::fills_word::<S, K>() {
            return unsafe { s.store_woven::<T, RACY, K>(to, fields) };
        }
        let (element, mut words) = (s.splat_u32(u32::MAX >> (32 - 32 / K)), s.splat_u32(0));
        for (nth, field) in fields.into_iter().enumerate() {
            let place = s.splat_u32((32 / K * nth) as u32);
            words = s.or_u32(words, s.shl_u32(s.and_u32(field, element), place));
        }
        unsafe { s.store::<u32, RACY>(to.cast(), words) }
    }

    /// Whether `K` elements can move as one lane, as a pixel's bytes can. Vector moves need no
    /// alignment, but scalar ones may.
    fn fills_word<S: Lanes, const K: usize>() -> bool {
        K * size_of::<T>() == 4 && !S::SCALARS && cfg!(target_endian = "little")
    }

    /// Loads from any indices. Inactive lanes get any value.
    pub unsafe fn gather<S: Lanes>(self, s: S, index: S::U32, active: Mask<S>) -> T::Vector<S> {
        // Some lane is in bounds, so element 0 is too.
        let index = s.select_u32(active.lanes, index, s.splat_u32(0));
        let mut out = T::Vector::<S>::zero();
        if let Some(words) = T::words::<S>(&mut out) {
            *words = unsafe { s.gather::<T, RACY>(self.data, index) };
        } else {
            for lane in 0..S::N {
                out.lanes_mut()[lane] = unsafe { self.get(index.lanes()[lane]) };
            }
        }
        out
    }

    /// Stores the active lanes to any indices, in order.
    pub unsafe fn scatter<S: Lanes>(
        self,
        s: S,
        mut index: S::U32,
        mut values: T::Vector<S>,
        active: Mask<S>,
    ) {
        let mut is_whole = active.bits == S::ALL;
        // A processor often guesses the end of a loop over the active lanes wrong. Unless they are
        // few, it is quicker for the others to repeat the last one's store.
        if const { !S::SCALARS }
            && !is_whole
            && active.bits.count_ones() as usize > S::N / 4
            && let Some(words) = T::words::<S>(&mut values)
        {
            let last = active.bits.ilog2() as usize % S::N;
            index = s.select_u32(active.lanes, index, s.splat_u32(index.lanes()[last]));
            *words = s.select_u32(active.lanes, *words, s.splat_u32(words.lanes()[last]));
            is_whole = true;
        }
        let (index, values) = (index.lanes(), values.lanes());
        if is_whole {
            for lane in 0..S::N {
                unsafe { self.set(pick::<S, _>(index, lane), pick::<S, _>(values, lane)) }
            }
        } else {
            for lane in each(active.bits) {
                unsafe { self.set(index[lane % S::N], values[lane % S::N]) }
            }
        }
    }

    /// [`gather`](Self::gather) for indices that are likely to be one or two runs of neighbours,
    /// as they are at a wrapped or clamped edge. Each run is one vector move.
    pub unsafe fn runs<S: Lanes>(self, s: S, index: S::U32, active: Mask<S>) -> T::Vector<S> {
        if S::N > 1 {
            let (first, last) = (active.bits.trailing_zeros(), active.bits.ilog2());
            let (a, _, in_a) = run_of(s, index, first);
            if active.bits & !in_a == 0 {
                return unsafe { self.row_some(s, a, active) };
            }
            let (b, b_lanes, in_b) = run_of(s, index, last);
            if active.bits & !(in_a | in_b) == 0 && self.holds_row::<S>(a) && self.holds_row::<S>(b)
            {
                return unsafe { T::select(s, b_lanes, self.row(s, b), self.row(s, a)) };
            }
        }
        unsafe { self.gather(s, index, active) }
    }

    /// [`scatter`](Self::scatter) for indices that are likely to be neighbours.
    pub unsafe fn set_runs<S: Lanes>(
        self,
        s: S,
        index: S::U32,
        values: T::Vector<S>,
        active: Mask<S>,
    ) {
        let (base, _, in_run) = run_of(s, index, active.bits.trailing_zeros());
        if active.bits & !in_run == 0 {
            unsafe { self.set_row_some(s, base, values, active) }
        } else {
            unsafe { self.scatter(s, index, values, active) }
        }
    }
}

/// Room for group memory on the stack, where the optimiser can see that nothing else reaches it
/// and that it dies with the group. A `LEN` of zero means that it is too large for that.
#[derive(Debug)]
#[repr(C, align(64))]
pub struct Local<T, const LEN: usize>(MaybeUninit<[T; LEN]>);

#[inlined]
impl<T: Element, const LEN: usize> Local<T, LEN> {
    pub const UNSET: Self = Self(MaybeUninit::uninit());

    /// A view of this room, or else of `scratch`. A processor without SIMD may have little stack,
    /// and always uses the scratch memory that the kernel declares. Elements start uninitialised.
    pub unsafe fn or<S: Lanes>(&mut self, _: S, scratch: *mut u8, len: u32) -> View<T, false> {
        let data =
            if const { S::N > 1 && LEN > 0 } { self.0.as_mut_ptr().cast() } else { scratch.cast() };
        View { data, len, alone: true }
    }
}

/// The row in which `lane` finds its element, and all the lanes that find theirs in it.
#[inlined]
fn run_of<S: Lanes>(s: S, index: S::U32, lane: u32) -> (u32, S::Bool, Bits) {
    let base = index.lanes()[lane as usize % S::N].wrapping_sub(lane);
    let lanes = s.eq_u32(index, Linear::<S, 1, false>(s, base).lanes());
    (base, lanes, s.bits(lanes))
}
