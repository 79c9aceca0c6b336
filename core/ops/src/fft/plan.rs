//! The table that transforms of one length read.
//!
//! For `n` complex points it is three runs of `n` words: the real parts of the twiddles, their
//! imaginary parts, and the place that each point of the input goes to. The pass that joins
//! transforms of `span` points finds the twiddle for point `k` of the `j`th at `j * span + k`. An
//! even real length adds two runs, for the twiddle of each bin.

use super::butterflies::shared::radix;
use crate::Tensor;
use crate::layout::argument;
use bytemuck::{Pod, Zeroable};
use core::slice;
use kernlet_kernel::{Error, Input};

/// It keeps every index into a table within 32 bits.
const LONGEST: usize = 1 << 28;

/// The room that a plan needs for each point of its length. What it holds is private, and its size
/// may change.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct Twiddle([u32; 3]);

impl Twiddle {
    /// Room that holds no plan yet, for [`FftPlan::within`].
    pub const EMPTY: Self = Self([0; 3]);
}

// SAFETY: it is an array of words and nothing else.
unsafe impl Zeroable for Twiddle {}
// SAFETY: as for `Zeroable`.
unsafe impl Pod for Twiddle {}

/// What [`fft`](crate::fft()) and [`ifft`](crate::ifft) need for one length, computed once. `S` holds
/// it: an array, a slice or a buffer of [`Twiddle`]s.
#[derive(Clone, Copy, Debug)]
pub struct FftPlan<S, const REAL: bool = false> {
    table: S,
}

/// The same for [`rfft`](crate::rfft) and [`irfft`](crate::irfft). Its length counts real samples.
pub type RealFftPlan<S> = FftPlan<S, true>;

impl<const N: usize, const REAL: bool> FftPlan<[Twiddle; N], REAL> {
    /// A plan for the length `N`, which must be a product of 2, 3 and 5 or the program does not
    /// build. As a `static`, it is computed by the compiler and stays in flash.
    pub const fn new() -> Self {
        const { assert!(is_supported(N), "the length of an FFT must be a product of 2, 3 and 5") };
        let mut table = [Twiddle::EMPTY; N];
        fill(&mut table, REAL);
        Self { table }
    }
}

impl<const N: usize, const REAL: bool> Default for FftPlan<[Twiddle; N], REAL> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a, const REAL: bool> FftPlan<&'a [Twiddle], REAL> {
    /// A plan in the caller's memory, for the length of `room`.
    ///
    /// # Errors
    /// [`Error::Argument`] unless that is a product of 2, 3 and 5, from 1 to 2^28.
    pub fn within(room: &'a mut [Twiddle]) -> Result<Self, Error> {
        check(room.len())?;
        fill(room, REAL);
        Ok(Self { table: room })
    }
}

#[cfg(feature = "device")]
impl<const REAL: bool> FftPlan<kernlet_runtime::Buffer<Twiddle>, REAL> {
    /// A plan in a device's memory.
    ///
    /// # Errors
    /// [`Error::Argument`] unless `len` is a product of 2, 3 and 5, from 1 to 2^28, and
    /// [`Error::OutOfMemory`] if there is no room.
    pub fn upload(device: &kernlet_runtime::Device, len: usize) -> Result<Self, Error> {
        check(len)?;
        let (mut room, requested) = (alloc::vec::Vec::new(), (len * size_of::<Twiddle>()) as u64);
        room.try_reserve_exact(len).or(Err(Error::OutOfMemory { requested, used: 0, limit: 0 }))?;
        room.resize(len, Twiddle::EMPTY);
        fill(&mut room, REAL);
        Ok(Self { table: device.upload(&room)? })
    }
}

impl<S: Input<Twiddle>, const REAL: bool> FftPlan<S, REAL> {
    /// The length of its transforms.
    #[inline]
    #[expect(clippy::len_without_is_empty, reason = "it is at least 1")]
    pub fn len(&self) -> usize {
        self.table.bind().len
    }

    /// The same plan by reference, for a struct that holds plans of any sort.
    #[inline]
    pub fn borrowed(&self) -> FftPlan<&S, REAL> {
        FftPlan { table: &self.table }
    }

    #[inline]
    pub(super) fn words(&self) -> Tensor<'_, u32> {
        Tensor::from(&self.table).regrouped()
    }
}

/// The least length that a plan can have and that is at least `len`, if there is one.
pub const fn next_fft_len(len: usize) -> Option<usize> {
    let mut len = len;
    while len <= LONGEST && !is_supported(len) {
        len += 1;
    }
    if len <= LONGEST { Some(len) } else { None }
}

const fn is_supported(len: usize) -> bool {
    let mut rest = len;
    while rest > 1 && rest.is_multiple_of(radix(rest)) {
        rest /= radix(rest);
    }
    rest == 1 && len <= LONGEST
}

fn check(len: usize) -> Result<(), Error> {
    let rule = "fft: the length must be a product of 2, 3 and 5, from 1 to 2^28";
    if is_supported(len) { Ok(()) } else { Err(argument(rule, len)) }
}

const fn fill(table: &mut [Twiddle], is_real: bool) {
    let len = table.len();
    let n = if is_real && len.is_multiple_of(2) { len / 2 } else { len };
    // SAFETY: a twiddle is three words, and `table` is not used again.
    let words = unsafe { slice::from_raw_parts_mut(table.as_mut_ptr().cast::<u32>(), 3 * len) };
    words[2 * n] = 0;
    let mut span = 1;
    while span < n {
        let joined = radix(n / span);
        // From the top down, so that each place is read before it is written.
        let mut at = joined * span;
        while at > 0 {
            at -= 1;
            words[2 * n + at] = words[2 * n + at / joined] + (at % joined * span) as u32;
            if at >= span {
                [words[at], words[n + at]] = root(at / span * (at % span), joined * span);
            }
        }
        span *= joined;
    }
    let mut k = 0;
    while n < len && k < n {
        [words[3 * n + k], words[4 * n + k]] = root(k, len);
        k += 1;
    }
}

/// The bits of `exp(-2πi * k / n)`, for `k < n`, rounded from `f64`.
const fn root(k: usize, n: usize) -> [u32; 2] {
    // Taking out whole quarter turns is exact, and leaves at most an eighth for the series.
    let quarters = (4 * k + n / 2) / n;
    let rest = (4 * k) as i32 - (quarters * n) as i32;
    let angle = rest as f64 / n as f64 * core::f64::consts::FRAC_PI_2;
    let (mut cos, mut sin, mut power) = (1.0, 1.0, 14.0);
    while power > 0.0 {
        cos = 1.0 - cos * (angle * angle / (power * (power - 1.0)));
        sin = 1.0 - sin * (angle * angle / (power * (power + 1.0)));
        power -= 2.0;
    }
    let (cos, sin) = (cos as f32, (sin * angle) as f32);
    let [re, im] = [[cos, -sin], [-sin, -cos], [-cos, sin], [sin, cos]][quarters % 4];
    [re.to_bits(), im.to_bits()]
}
