//! The peer: CMSIS-DSP. Each function sets up, and then counts the instructions of one call.

use board::count;
use core::ptr::from_ref;

/// Room for any of its `arm_*_instance_*` structs, which its own functions fill in.
type Instance = [usize; 8];

#[repr(C)]
struct Matrix<T> {
    rows: u16,
    columns: u16,
    data: *const T,
}

unsafe extern "C" {
    fn arm_add_f32(a: *const f32, b: *const f32, y: *mut f32, len: usize);
    fn arm_dot_prod_f32(a: *const f32, b: *const f32, len: usize, y: *mut f32);
    fn arm_mat_mult_f32(a: &Matrix<f32>, b: &Matrix<f32>, y: &Matrix<f32>) -> i8;
    fn arm_mat_mult_q7(a: &Matrix<i8>, b: &Matrix<i8>, y: &Matrix<i8>, scratch: *mut i8) -> i8;
    fn arm_cfft_init_256_f32(it: &mut Instance) -> i8;
    fn arm_cfft_f32(it: &Instance, data: *mut f32, inverse: u8, in_order: u8);
    fn arm_rfft_fast_init_512_f32(it: &mut Instance) -> i8;
    fn arm_rfft_fast_f32(it: &Instance, x: *mut f32, y: *mut f32, inverse: u8);
}

pub fn add<const N: usize>(a: &[f32; N], b: &[f32; N], y: &mut [f32; N]) -> u64 {
    // SAFETY: each has `N` elements.
    count(|| unsafe { arm_add_f32(a.as_ptr(), b.as_ptr(), y.as_mut_ptr(), N) })
}

pub fn dot<const N: usize>(a: &[f32; N], b: &[f32; N], y: &mut [f32; 1]) -> u64 {
    // SAFETY: each input has `N` elements.
    count(|| unsafe { arm_dot_prod_f32(a.as_ptr(), b.as_ptr(), N, y.as_mut_ptr()) })
}

fn squares<T>(a: &[T; 1024], b: &[T; 1024], y: &mut [T; 1024]) -> [Matrix<T>; 3] {
    [a.as_ptr(), b.as_ptr(), y.as_mut_ptr()].map(|data| Matrix { rows: 32, columns: 32, data })
}

pub fn matmul(a: &[f32; 1024], b: &[f32; 1024], y: &mut [f32; 1024]) -> u64 {
    let [a, b, y] = squares(a, b, y);
    // SAFETY: the sizes are true, and only `y` is written.
    count(|| _ = unsafe { arm_mat_mult_f32(&a, &b, &y) })
}

/// Each sum is shifted right by 7, and saturated.
pub fn matmul_q7(a: &[i8; 1024], b: &[i8; 1024], y: &mut [i8; 1024]) -> u64 {
    let ([a, b, y], mut scratch) = (squares(a, b, y), [0; 1024]);
    // SAFETY: the sizes are true, and only `y` and the scratch are written.
    count(|| _ = unsafe { arm_mat_mult_q7(&a, &b, &y, scratch.as_mut_ptr()) })
}

/// In place, on 256 pairs.
pub fn cfft(data: &mut [f32; 512]) -> u64 {
    let mut it = Instance::default();
    // SAFETY: there is room for the instance.
    assert_eq!(unsafe { arm_cfft_init_256_f32(&mut it) }, 0);
    // SAFETY: the data has the instance's size.
    count(|| unsafe { arm_cfft_f32(&it, data.as_mut_ptr(), 0, 1) })
}

/// It spoils `x`, and puts the last bin's real part in place of the first's imaginary part.
pub fn rfft(mut x: [f32; 512], y: &mut [f32; 512]) -> u64 {
    let mut it = Instance::default();
    // SAFETY: there is room for the instance.
    assert_eq!(unsafe { arm_rfft_fast_init_512_f32(&mut it) }, 0);
    // SAFETY: both have the instance's size.
    count(|| unsafe { arm_rfft_fast_f32(&it, x.as_mut_ptr(), y.as_mut_ptr(), 0) })
}

macro_rules! fir {
    ($name:ident, $T:ty, $init:ident, $run:ident) => {
        /// Filters the blocks in turn, and counts the last.
        pub fn $name(taps: &[$T; 32], x: &[$T; 512], y: &mut [$T; 512]) -> u64 {
            unsafe extern "C" {
                fn $init(it: &mut Instance, taps: u16, at: *const $T, state: *mut $T, len: usize);
                fn $run(it: &Instance, x: *const $T, y: *mut $T, len: usize);
            }
            let (mut it, mut state, mut taps) = (Instance::default(), [0 as $T; 32 + 256], *taps);
            taps.reverse();
            // SAFETY: the state has the length that it asks for, and outlives the instance.
            unsafe { $init(&mut it, 32, taps.as_ptr(), state.as_mut_ptr(), 256) };
            // SAFETY: each half has a block's length.
            [0, 256].map(|at| {
                count(|| unsafe { $run(&it, x[at..].as_ptr(), y[at..].as_mut_ptr(), 256) })
            })[1]
        }
    };
}

fir!(fir_f32, f32, arm_fir_init_f32, arm_fir_f32);
fir!(fir_q15, i16, arm_fir_init_q15, arm_fir_q15);
fir!(fir_q31, i32, arm_fir_init_q31, arm_fir_q31);

macro_rules! biquads {
    ($name:ident, $T:ty, $each:literal, $init:ident($($shift:ident)?), $run:ident) => {
        /// Filters the blocks in turn, and counts the last. The sections are in its own form.
        pub fn $name(sections: &[[$T; $each]; 4], $($shift: i8,)? x: &[$T; 512], y: &mut [$T; 512]) -> u64 {
            unsafe extern "C" {
                fn $init(it: &mut Instance, count: u8, at: *const $T, state: *mut $T, $($shift: i8)?);
                fn $run(it: &Instance, x: *const $T, y: *mut $T, len: usize);
            }
            let (mut it, mut state) = (Instance::default(), [0 as $T; 16]);
            // SAFETY: the state has four numbers for each section, and outlives the instance.
            unsafe { $init(&mut it, 4, from_ref(sections).cast(), state.as_mut_ptr(), $($shift)?) };
            // SAFETY: each half has a block's length.
            [0, 256].map(|at| count(|| unsafe { $run(&it, x[at..].as_ptr(), y[at..].as_mut_ptr(), 256) }))[1]
        }
    };
}

biquads!(biquads_f32, f32, 5, arm_biquad_cascade_df2T_init_f32(), arm_biquad_cascade_df2T_f32);
biquads!(biquads_q15, i16, 6, arm_biquad_cascade_df1_init_q15(shift), arm_biquad_cascade_df1_q15);
biquads!(biquads_q31, i32, 5, arm_biquad_cascade_df1_init_q31(shift), arm_biquad_cascade_df1_q31);
