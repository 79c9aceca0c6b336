//! Escape times for 512 x 512 points, to 256 steps: a loop that units leave at different times.

use super::{Devices, ispc};
use crate::contest::{Contest, Time};
use std::hint::black_box;

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = [64, 1])]
    pub fn mandelbrot(side: usize, limit: u32, counts: &mut [u32]) {
        let id = global_id();
        if id.x >= side || id.y >= side {
            return;
        }
        let cx = id.x as f32 / side as f32 * 3.0 - 2.0;
        let cy = id.y as f32 / side as f32 * 3.0 - 1.5;
        let (mut x, mut y) = (0.0f32, 0.0f32);
        let mut count = 0;
        while count < limit && x * x + y * y < 4.0 {
            let next = x * x - y * y + cx;
            y = 2.0 * x * y + cy;
            x = next;
            count += 1;
        }
        counts[id.y * side + id.x] = count;
    }
}

pub fn measure(devices: &Devices) -> Result<Vec<Time>, String> {
    let (side, limit) = black_box((512, 256));
    let escape_time = |i: usize| {
        let [cx, cy] = [i % side, i / side].map(|at| at as f32 / side as f32 * 3.0);
        let step =
            |&(x, y): &(f32, f32)| Some((x * x - y * y + (cx - 2.0), 2.0 * x * y + (cy - 1.5)));
        let orbit = std::iter::successors(Some((0.0, 0.0)), step).take(limit as usize);
        orbit.take_while(|(x, y)| x * x + y * y < 4.0).count() as u32
    };
    let after = (0..side * side).map(escape_time).collect();

    let mut contest = Contest::new(vec![0; side * side], after, nearly_all_equal);
    devices.enter(&mut contest, |device, counts| {
        kernels::mandelbrot(side, limit, counts).launch(device, [side, side])
    });
    hand!(contest, "16 lanes", |counts| hand::mandelbrot::<2>(side, limit, counts));
    hand!(contest, "32 lanes", |counts| hand::mandelbrot::<4>(side, limit, counts));
    for target in ispc::targets() {
        // SAFETY: `counts` holds `side * side` elements.
        contest.peer("ispc", target.name, move |counts| unsafe {
            (target.mandelbrot)(side as i32, limit as i32, counts.as_mut_ptr());
        });
    }
    contest.run()
}

/// Fusing a multiply and an add changes the counts of a few points, at the edge of the set. Every
/// point takes at least one step, so a zero was never written.
fn nearly_all_equal(got: &[u32], wanted: &[u32]) -> bool {
    let different = got.iter().zip(wanted).filter(|(got, wanted)| got != wanted).count();
    different < got.len() / 400 && !got.contains(&0)
}

#[cfg(target_arch = "x86_64")]
mod hand {
    use crate::lanes::avx2::*;
    use std::array::from_fn;

    #[target_feature(enable = "avx2,fma")]
    pub fn mandelbrot<const N: usize>(side: usize, limit: u32, counts: &mut [u32]) {
        let splat = |value| _mm256_set1_ps(value);
        let lane = _mm256_setr_ps(0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0);
        for (row, counts) in counts.chunks_exact_mut(side).enumerate() {
            let cy = splat(row as f32 / side as f32 * 3.0 - 1.5);
            for (batch, counts) in counts.chunks_exact_mut(8 * N).enumerate() {
                let cx: [_; N] = from_fn(|v| {
                    let column = _mm256_add_ps(splat((8 * (batch * N + v)) as f32), lane);
                    _mm256_fmsub_ps(
                        _mm256_div_ps(column, splat(side as f32)),
                        splat(3.0),
                        splat(2.0),
                    )
                });
                let counted = escape_times(cx, cy, limit).map(|count| _mm256_castsi256_ps(count));
                store(bytemuck::cast_slice_mut(counts), 0, counted);
            }
        }
    }

    #[inline]
    #[target_feature(enable = "avx2,fma")]
    fn escape_times<const N: usize>(cx: [__m256; N], cy: __m256, limit: u32) -> [__m256i; N] {
        let (zero, four) = (_mm256_setzero_ps(), _mm256_set1_ps(4.0));
        let (mut x, mut y, mut counts) = ([zero; N], [zero; N], [_mm256_setzero_si256(); N]);
        let mut active = [_mm256_cmp_ps::<_CMP_EQ_OQ>(zero, zero); N];
        for _ in 0..limit {
            let mut any = zero;
            for v in 0..N {
                let yy = _mm256_mul_ps(y[v], y[v]);
                let inside = _mm256_cmp_ps::<_CMP_LT_OQ>(_mm256_fmadd_ps(x[v], x[v], yy), four);
                active[v] = _mm256_and_ps(active[v], inside);
                y[v] = _mm256_fmadd_ps(_mm256_add_ps(x[v], x[v]), y[v], cy);
                x[v] = _mm256_add_ps(_mm256_fmsub_ps(x[v], x[v], yy), cx[v]);
                counts[v] = _mm256_sub_epi32(counts[v], _mm256_castps_si256(active[v]));
                any = _mm256_or_ps(any, active[v]);
            }
            if _mm256_movemask_ps(any) == 0 {
                break;
            }
        }
        counts
    }
}
