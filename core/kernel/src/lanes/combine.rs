//! Combining values: across a subgroup, which is one register, and into memory, atomically.

use super::register::{each, pick};
use super::{Lanes, Mask, One, Vector, View};
use kernlet_macros::inlined;

/// A way to combine the bits of two 32-bit values.
pub trait Combine {
    /// What leaves the other operand as it is.
    const IDENTITY: u32;

    fn combine<S: Lanes>(s: S, a: S::U32, b: S::U32) -> S::U32;

    /// Combines `b` into `cell`, and gives the old value.
    #[cfg(target_has_atomic = "64")]
    #[inline]
    fn fetch(cell: &Cell, b: u32) -> u32 {
        cell.update(Relaxed, Relaxed, |a| Self::combine(One, a, b))
    }
}

#[cfg(target_has_atomic = "64")]
use core::sync::atomic::{AtomicU32 as Cell, Ordering::Relaxed};

macro_rules! ways {
    ($($name:ident: $identity:expr, |$s:ident, $a:ident, $b:ident| $body:expr $(, $fetch:ident)?;)*) => {$(
        #[derive(Debug)]
        pub struct $name;

        #[inlined]
        impl Combine for $name {
            const IDENTITY: u32 = $identity;

            fn combine<S: Lanes>($s: S, $a: S::U32, $b: S::U32) -> S::U32 {
                $body
            }

            $(
                #[cfg(target_has_atomic = "64")]
                fn fetch(cell: &Cell, b: u32) -> u32 {
                    cell.$fetch(b, Relaxed)
                }
            )?
        }
    )*};
}

const NAN: u32 = f32::NAN.to_bits();

ways! {
    AddU32: 0, |s, a, b| s.add_u32(a, b), fetch_add;
    AndU32: !0, |s, a, b| s.and_u32(a, b), fetch_and;
    OrU32: 0, |s, a, b| s.or_u32(a, b), fetch_or;
    XorU32: 0, |s, a, b| s.xor_u32(a, b), fetch_xor;
    MinU32: !0, |s, a, b| s.min_u32(a, b), fetch_min;
    MaxU32: 0, |s, a, b| s.max_u32(a, b), fetch_max;
    MinI32: i32::MAX as u32, |s, a, b| s.min_i32(a, b);
    MaxI32: i32::MIN as u32, |s, a, b| s.max_i32(a, b);
    AddF32: 1 << 31, |s, a, b| s.to_bits_f32(s.add_f32(s.from_bits_f32(a), s.from_bits_f32(b)));
    MinF32: NAN, |s, a, b| s.to_bits_f32(s.min_f32(s.from_bits_f32(a), s.from_bits_f32(b)));
    MaxF32: NAN, |s, a, b| s.to_bits_f32(s.max_f32(s.from_bits_f32(a), s.from_bits_f32(b)));
    SwapU32: 0, |_s, _a, b| b, swap;
}

/// Combines the active lanes.
#[inlined]
pub fn reduce<C: Combine, S: Lanes>(s: S, values: S::U32, active: Mask<S>) -> u32 {
    let mut all = s.select_u32(active.lanes, values, s.splat_u32(C::IDENTITY));
    for round in 0..S::N.ilog2() {
        all = C::combine(s, all, s.shuffle(all, s.xor_u32(s.ramp(1), s.splat_u32(1 << round))));
    }
    all.lanes()[0]
}

/// Gives each lane the sum of the active lanes before it, and with `INCLUSIVE` of itself too.
#[inlined]
pub fn scan<C: Combine, S: Lanes, const INCLUSIVE: bool>(
    s: S,
    values: S::U32,
    active: Mask<S>,
) -> S::U32 {
    let mut sums = s.select_u32(active.lanes, values, s.splat_u32(0));
    for round in 0..S::N.ilog2() {
        sums = C::combine(s, sums, shift_up(s, sums, 1 << round));
    }
    if INCLUSIVE { sums } else { shift_up(s, sums, 1) }
}

/// Moves each value `by` lanes higher, with zeros below.
#[inlined]
fn shift_up<S: Lanes>(s: S, values: S::U32, by: u32) -> S::U32 {
    let from = s.sub_u32(s.ramp(1), s.splat_u32(by));
    s.select_u32(s.lt_i32(from, s.splat_u32(0)), s.splat_u32(0), s.shuffle(values, from))
}

/// The value in the first active lane.
#[inlined]
pub fn first_active<S: Lanes>(values: S::U32, active: Mask<S>) -> u32 {
    values.lanes()[active.bits.trailing_zeros() as usize % S::N]
}

#[inlined]
impl<const RACY: bool> View<u32, RACY> {
    /// Combines `value` into an element, and gives its old value.
    ///
    /// # Safety
    /// The index must be in bounds.
    pub unsafe fn update_one<C: Combine>(self, index: u32, value: u32) -> u32 {
        // SAFETY: the caller's promise. Other threads reach the element atomically, if at all.
        unsafe {
            let element = self.data.add(index as usize);
            #[cfg(target_has_atomic = "64")]
            if RACY && !self.alone {
                return C::fetch(Cell::from_ptr(element), value);
            }
            element.replace(C::combine(One, element.read(), value))
        }
    }

    /// [`update_one`](Self::update_one) for each active lane, in order.
    ///
    /// # Safety
    /// The active indices must be in bounds.
    pub unsafe fn update<C: Combine, S: Lanes>(
        self,
        index: S::U32,
        values: S::U32,
        active: Mask<S>,
    ) -> S::U32 {
        let (index, values, mut old) = (index.lanes(), values.lanes(), S::U32::zero());
        // SAFETY: the caller's promise.
        unsafe {
            if active.bits == S::ALL && (!RACY || self.alone) {
                let plain = View::<u32, false>::new(self.data.cast(), self.len, true);
                for (lane, &value) in values.iter().enumerate() {
                    old.lanes_mut()[lane] = plain.update_one::<C>(pick::<S, _>(index, lane), value);
                }
            } else {
                for lane in each(active.bits).map(|lane| lane % S::N) {
                    old.lanes_mut()[lane] = self.update_one::<C>(index[lane], values[lane]);
                }
            }
        }
        old
    }

    /// [`update`](Self::update) when every lane names one element, and none wants the old value.
    ///
    /// # Safety
    /// The index must be in bounds.
    pub unsafe fn update_together<C: Combine, S: Lanes>(
        self,
        s: S,
        index: u32,
        values: S::U32,
        active: Mask<S>,
    ) {
        // SAFETY: passed on.
        unsafe { self.update_one::<C>(index, reduce::<C, S>(s, values, active)) };
    }

    /// [`update`](Self::update) when every lane adds to one integer.
    ///
    /// # Safety
    /// The index must be in bounds.
    pub unsafe fn add_together<S: Lanes>(
        self,
        s: S,
        index: u32,
        values: S::U32,
        active: Mask<S>,
    ) -> S::U32 {
        // SAFETY: passed on.
        let old =
            unsafe { self.update_one::<AddU32>(index, reduce::<AddU32, S>(s, values, active)) };
        s.add_u32(s.splat_u32(old), scan::<AddU32, S, false>(s, values, active))
    }

    /// Replaces each active lane's element if it is as `expected`, and gives the old values.
    ///
    /// # Safety
    /// The active indices must be in bounds.
    pub unsafe fn compare_exchange<S: Lanes>(
        self,
        index: S::U32,
        expected: S::U32,
        values: S::U32,
        active: Mask<S>,
    ) -> S::U32 {
        let mut old = S::U32::zero();
        for lane in each(active.bits).map(|lane| lane % S::N) {
            let (expected, new) = (expected.lanes()[lane], values.lanes()[lane]);
            // SAFETY: the caller's promise. Other threads reach the element atomically, if at all.
            unsafe {
                let element = self.data.add(index.lanes()[lane] as usize);
                #[cfg(target_has_atomic = "64")]
                if RACY {
                    let cell = Cell::from_ptr(element);
                    let (Ok(found) | Err(found)) =
                        cell.compare_exchange(expected, new, Relaxed, Relaxed);
                    old.lanes_mut()[lane] = found;
                    continue;
                }
                old.lanes_mut()[lane] = element.read();
                if element.read() == expected {
                    element.write(new);
                }
            }
        }
        old
    }
}
