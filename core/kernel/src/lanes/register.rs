//! How a level holds lanes and moves them to and from memory.

use super::scalar::{read, write};
use kernlet_macros::inlined;

/// One bit for each lane of a batch, with lane 0 lowest.
pub type Bits = usize;

/// The number of fields that are woven by zipping. The optimiser finds the shuffles for fewer.
const ZIPPED: usize = 8;

/// Lanes of `T`, side by side.
///
/// # Safety
/// The type must have the layout of an array of `T`, and at least its alignment.
#[inlined]
pub unsafe trait Vector<T: bytemuck::Pod>: Copy {
    fn zero() -> Self {
        // SAFETY: any bits are valid for an array of a `Pod` type.
        unsafe { core::mem::zeroed() }
    }

    fn lanes(&self) -> &[T] {
        let len = size_of::<Self>() / size_of::<T>();
        // SAFETY: the trait's contract.
        unsafe { core::slice::from_raw_parts((&raw const *self).cast(), len) }
    }

    fn lanes_mut(&mut self) -> &mut [T] {
        let len = size_of::<Self>() / size_of::<T>();
        // SAFETY: the trait's contract.
        unsafe { core::slice::from_raw_parts_mut((&raw mut *self).cast(), len) }
    }
}

// SAFETY: an array of arrays has no padding.
unsafe impl<T: bytemuck::Pod, V: Vector<T>> Vector<T> for [V; 2] {}

/// Declares that each type on the left is an array of the type on the right.
macro_rules! vectors {
    ($($vector:ty: $lane:ty),*) => {$(
        // SAFETY: callers name only scalars and `core::arch` vectors, which are plain arrays.
        unsafe impl $crate::lanes::Vector<$lane> for $vector {}
    )*};
}
pub(super) use vectors;

/// A level's vector types, each of `N` lanes.
///
/// The memory methods move `u8`, `u16` or `u32` elements, as `T` says, to or from 32-bit lanes.
/// With `RACY`, another thread may touch the same elements, so they must use `asm!` or atomics.
#[inlined]
pub trait Register: Copy {
    /// Lanes in each vector.
    const N: usize;
    /// Whether the lanes are in ordinary registers.
    const SCALARS: bool = Self::N == 1;
    /// Whether each register is a whole cache line, so that every unaligned load straddles two.
    const FILLS_LINES: bool = false;
    /// A bit for every lane.
    const ALL: Bits = Bits::MAX >> (Bits::BITS as usize).saturating_sub(Self::N);

    type Bool: Copy;
    type U32: Vector<u32>;
    type F32: Vector<f32>;
    type U64: Vector<u64>;
    type F64: Vector<f64>;

    fn bits(self, mask: Self::Bool) -> Bits;
    /// The inverse of [`bits`](Self::bits). Bits beyond the last lane are ignored.
    fn mask(self, bits: Bits) -> Self::Bool;

    /// Whether any lane is set, without the work of finding which.
    fn any(self, mask: Self::Bool) -> bool {
        self.bits(mask) != 0
    }

    fn count(self) -> u32 {
        Self::N as u32
    }

    fn splat_bool(self, x: bool) -> Self::Bool {
        self.mask(if x { Self::ALL } else { 0 })
    }

    fn splat_u32(self, x: u32) -> Self::U32 {
        splat(x)
    }

    fn splat_f32(self, x: f32) -> Self::F32 {
        splat(x)
    }

    fn splat_u64(self, x: u64) -> Self::U64 {
        splat(x)
    }

    fn splat_f64(self, x: f64) -> Self::F64 {
        splat(x)
    }

    /// Each lane's number, times `stride`.
    fn ramp(self, stride: u32) -> Self::U32 {
        let mut out = Self::U32::zero();
        for lane in 0..Self::N {
            out.lanes_mut()[lane] = stride.wrapping_mul(lane as u32);
        }
        out
    }

    /// Gives each lane the value in the lane that `from` names, modulo `N`.
    fn shuffle(self, values: Self::U32, from: Self::U32) -> Self::U32 {
        let mut out = values;
        for lane in 0..Self::N {
            out.lanes_mut()[lane] = values.lanes()[from.lanes()[lane] as usize % Self::N];
        }
        out
    }

    /// # Safety
    /// `N` elements must be readable.
    unsafe fn load<T, const RACY: bool>(self, from: *const T) -> Self::U32 {
        // SAFETY: passed on.
        unsafe { self.gather::<T, RACY>(from, self.ramp(1)) }
    }

    /// # Safety
    /// `N` elements must be writable.
    unsafe fn store<T, const RACY: bool>(self, to: *mut T, values: Self::U32) {
        for lane in 0..Self::N {
            // SAFETY: passed on.
            unsafe { write::<T, RACY>(to.add(lane), values.lanes()[lane]) }
        }
    }

    /// Stores the lanes in `bits` and leaves the other elements untouched.
    ///
    /// # Safety
    /// `N` elements must be writable.
    unsafe fn store_some<T, const RACY: bool>(self, to: *mut T, values: Self::U32, bits: Bits) {
        // SAFETY: passed on.
        unsafe { store_each::<Self, T, RACY>(self, to, values, bits) }
    }

    /// Loads the lanes in `bits`. The others get any value.
    ///
    /// # Safety
    /// Those lanes' elements must be readable. `from` itself may be out of bounds.
    unsafe fn load_some<T, const RACY: bool>(self, from: *const T, bits: Bits) -> Self::U32 {
        // SAFETY: passed on.
        unsafe { load_each::<Self, T, RACY>(from, bits) }
    }

    /// Loads every `K`th element, with `K` vector moves.
    ///
    /// # Safety
    /// `K * N` elements must be readable.
    unsafe fn load_every<T, const RACY: bool, const K: usize>(self, from: *const T) -> Self::U32 {
        let mut out = Self::U32::zero();
        for nth in 0..K.min(Self::N * K - K + 1) {
            // SAFETY: within the caller's elements.
            let row = unsafe { self.load::<T, RACY>(from.add(nth * Self::N)) };
            for lane in (nth * Self::N).div_ceil(K)..((nth + 1) * Self::N).div_ceil(K) {
                out.lanes_mut()[lane] = row.lanes()[lane * K % Self::N];
            }
        }
        out
    }

    /// Stores the first lane of each of `fields`, then the second of each, and so on.
    ///
    /// # Safety
    /// `K * N` elements must be writable.
    #[expect(clippy::needless_range_loop, reason = "the index is also a place in memory")]
    unsafe fn store_woven<T, const RACY: bool, const K: usize>(
        self,
        to: *mut T,
        fields: [Self::U32; K],
    ) {
        let mut rows = fields;
        if const { K == ZIPPED } {
            rows = riffle(self, rows, K.ilog2());
        } else {
            for nth in 0..K {
                for lane in 0..Self::N {
                    let at = nth * Self::N + lane;
                    rows[nth].lanes_mut()[lane] = fields[at % K].lanes()[at / K];
                }
            }
        }
        for nth in 0..K {
            // SAFETY: within the caller's elements.
            unsafe { self.store::<T, RACY>(to.add(nth * Self::N), rows[nth]) }
        }
    }

    /// Loads `K` neighbouring words for each lane: the inverse of [`store_woven`](Self::store_woven).
    ///
    /// # Safety
    /// `K * N` words must be readable.
    unsafe fn load_woven<const RACY: bool, const K: usize>(
        self,
        from: *const u32,
    ) -> [Self::U32; K] {
        let mut fields = [Self::U32::zero(); K];
        for nth in 0..K {
            // SAFETY: within the caller's words.
            let row = unsafe { self.load::<u32, RACY>(from.add(nth * Self::N)) };
            if const { K == ZIPPED } {
                fields[nth] = row;
                continue;
            }
            for lane in 0..Self::N {
                let at = nth * Self::N + lane;
                fields[at % K].lanes_mut()[at / K] = row.lanes()[lane];
            }
        }
        if const { K == ZIPPED } { riffle(self, fields, Self::N.ilog2()) } else { fields }
    }

    /// The first lane of `a`, the first of `b`, the second of `a`, and so on.
    fn zip(self, a: Self::U32, b: Self::U32) -> [Self::U32; 2] {
        let mut out = [a, b];
        for (at, lane) in out.lanes_mut().iter_mut().enumerate() {
            *lane = [a, b][at % 2].lanes()[at / 2];
        }
        out
    }

    /// For each lane in `bits`, stores its value of each of `fields`, side by side from its index.
    ///
    /// # Safety
    /// Those words must be writable.
    #[expect(clippy::needless_range_loop, reason = "the index is also a place in memory")]
    unsafe fn store_records<const RACY: bool>(
        self,
        to: *mut u32,
        index: Self::U32,
        fields: [Self::U32; 16],
        bits: Bits,
    ) {
        // Zipping the halves of a square together, once for each bit of its side, transposes it.
        let mut rows = fields;
        for _ in 0..Self::N.ilog2() {
            let old = rows;
            for pair in 0..8 {
                let first = 2 * pair - pair % Self::N.div_ceil(2);
                [rows[2 * pair], rows[2 * pair + 1]] =
                    self.zip(old[first], old[first + Self::N / 2]);
            }
        }
        for nth in 0..16 {
            let lane = nth % Self::N;
            if bits >> lane & 1 != 0 {
                let at = pick::<Self, _>(index.lanes(), lane) as usize + nth - lane;
                // SAFETY: within the caller's words.
                unsafe { self.store::<u32, RACY>(to.add(at), rows[nth]) }
            }
        }
    }

    /// Loads `K` neighbouring words, from 2 to 4, at each lane's index.
    ///
    /// # Safety
    /// Those words must be readable.
    unsafe fn load_pieces<const RACY: bool, const K: usize>(
        self,
        from: *const u32,
        index: Self::U32,
    ) -> [Self::U32; K] {
        let mut fields = [index; K];
        for (nth, field) in fields.iter_mut().enumerate() {
            // SAFETY: within the caller's words.
            *field = unsafe { self.gather::<u32, RACY>(from.add(nth), index) };
        }
        fields
    }

    /// Stores `K` neighbouring words, from 2 to 4, at the index of each lane in `bits`.
    ///
    /// # Safety
    /// Those words must be writable.
    unsafe fn store_pieces<const RACY: bool, const K: usize>(
        self,
        to: *mut u32,
        index: Self::U32,
        fields: [Self::U32; K],
        bits: Bits,
    ) {
        for lane in (0..Self::N).filter(|lane| bits >> lane & 1 != 0) {
            for (nth, field) in fields.iter().enumerate() {
                let at = index.lanes()[lane] as usize + nth;
                // SAFETY: within the caller's words.
                unsafe { write::<u32, RACY>(to.add(at), field.lanes()[lane]) }
            }
        }
    }

    /// Drops the first lane of `values`, and appends the first lane of `next`.
    fn slide(self, values: Self::U32, next: Self::U32) -> Self::U32 {
        let mut out = values;
        out.lanes_mut()[..Self::N - 1].copy_from_slice(&values.lanes()[1..]);
        out.lanes_mut()[Self::N - 1] = next.lanes()[0];
        out
    }

    /// The lanes in the opposite order.
    fn reverse(self, values: Self::U32) -> Self::U32 {
        let mut out = values;
        for lane in 0..Self::N {
            out.lanes_mut()[lane] = values.lanes()[Self::N - 1 - lane];
        }
        out
    }

    /// # Safety
    /// The element at every index must be readable.
    unsafe fn gather<T, const RACY: bool>(self, from: *const T, index: Self::U32) -> Self::U32 {
        // SAFETY: passed on.
        unsafe { gather_each::<Self, T, RACY>(from, index) }
    }
}

#[inlined]
fn splat<T: bytemuck::Pod, V: Vector<T>>(x: T) -> V {
    let mut out = V::zero();
    for lane in out.lanes_mut() {
        *lane = x;
    }
    out
}

/// One lane of a vector whose lanes are all wanted as scalars. Going through memory takes one
/// cheap load for each, where the optimiser would choose two dearer instructions.
#[inlined]
pub(super) fn pick<S: Register, T: Copy>(lanes: &[T], lane: usize) -> T {
    if S::SCALARS || !cfg!(target_arch = "x86_64") {
        return lanes[lane];
    }
    // SAFETY: a reference can be read.
    unsafe { core::ptr::read_volatile(&lanes[lane]) }
}

/// The numbers of the lanes in `bits`, lowest first.
#[inlined]
pub(super) fn each(mut bits: Bits) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let lane = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

/// [`Register::load_some`] for a level with no masked move of this size.
#[inlined]
pub(super) unsafe fn load_each<S: Register, T, const RACY: bool>(
    from: *const T,
    bits: Bits,
) -> S::U32 {
    let mut out = S::U32::zero();
    for lane in each(bits & S::ALL) {
        // SAFETY: the caller's promise.
        out.lanes_mut()[lane % S::N] = unsafe { read::<T, RACY>(from.wrapping_add(lane)) };
    }
    out
}

/// [`Register::store_some`] for a level with no masked move of this size.
#[inlined]
pub(super) unsafe fn store_each<S: Register, T, const RACY: bool>(
    s: S,
    to: *mut T,
    values: S::U32,
    bits: Bits,
) {
    if bits & S::ALL == S::ALL {
        // SAFETY: the caller's promise.
        return unsafe { s.store::<T, RACY>(to, values) };
    }
    for lane in each(bits & S::ALL) {
        // SAFETY: the caller's promise.
        unsafe { write::<T, RACY>(to.add(lane), values.lanes()[lane % S::N]) }
    }
}

/// [`Register::gather`] for a level with no instruction for it.
#[inlined]
pub(super) unsafe fn gather_each<S: Register, T, const RACY: bool>(
    from: *const T,
    index: S::U32,
) -> S::U32 {
    let mut out = index;
    for lane in 0..S::N {
        let at = pick::<S, _>(index.lanes(), lane) as usize;
        // SAFETY: the caller's promise.
        out.lanes_mut()[lane] = unsafe { read::<T, RACY>(from.add(at)) };
    }
    out
}

/// Zips the first half of `rows` with the second, so many times. Each time turns the bits of a
/// word's place left by one, so rows and lanes can change places.
#[inlined]
fn riffle<S: Register, const K: usize>(s: S, mut rows: [S::U32; K], times: u32) -> [S::U32; K] {
    for _ in 0..times {
        let old = rows;
        for nth in 0..K / 2 {
            [rows[2 * nth], rows[2 * nth + 1]] = s.zip(old[nth], old[nth + K / 2]);
        }
    }
    rows
}
