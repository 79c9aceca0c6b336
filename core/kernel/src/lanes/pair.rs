//! Doubling a level, which is how a batch comes to be several registers wide.

use super::{Bits, Lanes, Register};
use kernlet_macros::inlined;

/// Twice the lanes of `S`, in twice the registers.
#[derive(Clone, Copy, Debug)]
pub struct Pair<S>(pub S);

#[inlined]
impl<S: Lanes> Register for Pair<S> {
    const N: usize = 2 * S::N;
    const SCALARS: bool = S::SCALARS;
    const FILLS_LINES: bool = S::FILLS_LINES;

    type Bool = [S::Bool; 2];
    type U32 = [S::U32; 2];
    type F32 = [S::F32; 2];
    type U64 = [S::U64; 2];
    type F64 = [S::F64; 2];

    fn bits(self, [low, high]: Self::Bool) -> Bits {
        self.0.bits(low) | self.0.bits(high) << S::N
    }

    fn any(self, [low, high]: Self::Bool) -> bool {
        self.0.any(self.0.or_bool(low, high))
    }

    fn mask(self, bits: Bits) -> Self::Bool {
        [self.0.mask(bits), self.0.mask(bits >> S::N)]
    }

    fn splat_bool(self, x: bool) -> Self::Bool {
        [self.0.splat_bool(x); 2]
    }

    fn splat_u32(self, x: u32) -> Self::U32 {
        [self.0.splat_u32(x); 2]
    }

    fn splat_f32(self, x: f32) -> Self::F32 {
        [self.0.splat_f32(x); 2]
    }

    fn splat_u64(self, x: u64) -> Self::U64 {
        [self.0.splat_u64(x); 2]
    }

    fn splat_f64(self, x: f64) -> Self::F64 {
        [self.0.splat_f64(x); 2]
    }

    unsafe fn load<T, const RACY: bool>(self, from: *const T) -> Self::U32 {
        // SAFETY: each half is within the caller's elements.
        unsafe { [self.0.load::<T, RACY>(from), self.0.load::<T, RACY>(from.add(S::N))] }
    }

    unsafe fn store<T, const RACY: bool>(self, to: *mut T, [low, high]: Self::U32) {
        // SAFETY: each half is within the caller's elements.
        unsafe {
            self.0.store::<T, RACY>(to, low);
            self.0.store::<T, RACY>(to.add(S::N), high);
        }
    }

    unsafe fn store_some<T, const RACY: bool>(self, to: *mut T, values: Self::U32, bits: Bits) {
        // SAFETY: each half is within the caller's elements.
        unsafe {
            self.0.store_some::<T, RACY>(to, values[0], bits);
            self.0.store_some::<T, RACY>(to.add(S::N), values[1], bits >> S::N);
        }
    }

    unsafe fn load_every<T, const RACY: bool, const K: usize>(self, from: *const T) -> Self::U32 {
        // SAFETY: each half is within the caller's elements.
        unsafe {
            [
                self.0.load_every::<T, RACY, K>(from),
                self.0.load_every::<T, RACY, K>(from.add(K * S::N)),
            ]
        }
    }

    unsafe fn store_woven<T, const RACY: bool, const K: usize>(
        self,
        to: *mut T,
        fields: [Self::U32; K],
    ) {
        // SAFETY: each half is within the caller's elements.
        unsafe {
            self.0.store_woven::<T, RACY, K>(to, fields.map(|[low, _]| low));
            self.0.store_woven::<T, RACY, K>(to.add(K * S::N), fields.map(|[_, high]| high));
        }
    }

    unsafe fn load_woven<const RACY: bool, const K: usize>(
        self,
        from: *const u32,
    ) -> [Self::U32; K] {
        // SAFETY: each half is within the caller's words.
        let (low, high) = unsafe {
            (self.0.load_woven::<RACY, K>(from), self.0.load_woven::<RACY, K>(from.add(K * S::N)))
        };
        core::array::from_fn(|nth| [low[nth], high[nth]])
    }

    unsafe fn store_records<const RACY: bool>(
        self,
        to: *mut u32,
        index: Self::U32,
        fields: [Self::U32; 16],
        bits: Bits,
    ) {
        let (mut low, mut high) = ([fields[0][0]; 16], [fields[0][1]; 16]);
        for nth in 0..16 {
            [low[nth], high[nth]] = fields[nth];
        }
        // SAFETY: passed on.
        unsafe {
            self.0.store_records::<RACY>(to, index[0], low, bits);
            self.0.store_records::<RACY>(to, index[1], high, bits >> S::N);
        }
    }

    unsafe fn load_pieces<const RACY: bool, const K: usize>(
        self,
        from: *const u32,
        index: Self::U32,
    ) -> [Self::U32; K] {
        // SAFETY: passed on.
        let (low, high) = unsafe {
            (
                self.0.load_pieces::<RACY, K>(from, index[0]),
                self.0.load_pieces::<RACY, K>(from, index[1]),
            )
        };
        core::array::from_fn(|nth| [low[nth], high[nth]])
    }

    unsafe fn store_pieces<const RACY: bool, const K: usize>(
        self,
        to: *mut u32,
        index: Self::U32,
        fields: [Self::U32; K],
        bits: Bits,
    ) {
        // SAFETY: passed on.
        unsafe {
            self.0.store_pieces::<RACY, K>(to, index[0], fields.map(|[low, _]| low), bits);
            self.0.store_pieces::<RACY, K>(
                to,
                index[1],
                fields.map(|[_, high]| high),
                bits >> S::N,
            );
        }
    }

    unsafe fn load_some<T, const RACY: bool>(self, from: *const T, bits: Bits) -> Self::U32 {
        let (low, high) = (from, from.wrapping_add(S::N));
        // SAFETY: passed on.
        unsafe {
            [
                self.0.load_some::<T, RACY>(low, bits),
                self.0.load_some::<T, RACY>(high, bits >> S::N),
            ]
        }
    }

    fn slide(self, [low, high]: Self::U32, [next, _]: Self::U32) -> Self::U32 {
        [self.0.slide(low, high), self.0.slide(high, next)]
    }

    fn reverse(self, [low, high]: Self::U32) -> Self::U32 {
        [self.0.reverse(high), self.0.reverse(low)]
    }

    unsafe fn gather<T, const RACY: bool>(self, from: *const T, index: Self::U32) -> Self::U32 {
        // SAFETY: passed on.
        unsafe {
            [self.0.gather::<T, RACY>(from, index[0]), self.0.gather::<T, RACY>(from, index[1])]
        }
    }
}
