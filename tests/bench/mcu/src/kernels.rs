//! The kernels, written as a user would, with their bounds checks.

pub use module::*;

#[kernlet::kernels]
mod module {
    use kernlet::lang::*;

    #[kernel]
    pub fn add(a: &[f32], b: &[f32], y: &mut [f32]) {
        let i = global_id().x;
        if i < y.len() {
            y[i] = a[i] + b[i];
        }
    }

    #[kernel]
    pub fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
        let i = global_id().x;
        if i < y.len() {
            y[i] += a * x[i];
        }
    }

    #[kernel]
    pub fn fir(x: &[f32], taps: &[f32], y: &mut [f32]) {
        let i = global_id().x;
        if i >= y.len() {
            return;
        }
        let mut sum = 0.0;
        for k in 0..taps.len() {
            sum += x[i + k] * taps[k];
        }
        y[i] = sum;
    }

    #[kernel(group = 1)]
    pub fn dot(a: &[f32], b: &[f32], y: &mut [f32]) {
        let mut sum = 0.0;
        for k in 0..a.len() {
            sum += a[k] * b[k];
        }
        y[0] = sum;
    }

    /// The same, as it is written for a GPU.
    #[kernel(group = 64)]
    pub fn group_dot(a: &[f32], b: &[f32], y: &mut [f32]) {
        let mut sum = 0.0;
        for k in (local_id().x..a.len()).step_by(64) {
            sum += a[k] * b[k];
        }
        let total = group_sum(sum);
        if local_id().x == 0 {
            y[0] = total;
        }
    }

    #[kernel(group = [16, 16])]
    pub fn matmul(a: &[f32], b: &[f32], n: usize, y: &mut [f32]) {
        let (row, column) = (global_id().y, global_id().x);
        if row >= n || column >= n {
            return;
        }
        let mut sum = 0.0;
        for k in 0..n {
            sum += a[row * n + k] * b[k * n + column];
        }
        y[row * n + column] = sum;
    }

    #[kernel(group = [16, 16])]
    pub fn stencil(x: &[f32], n: usize, y: &mut [f32]) {
        let (row, column) = (global_id().y, global_id().x);
        if row == 0 || row >= n - 1 || column == 0 || column >= n - 1 {
            return;
        }
        let i = row * n + column;
        y[i] = x[i] + 0.25 * (x[i - n] + x[i - 1] + x[i + 1] + x[i + n]);
    }

    #[kernel]
    pub fn q15_fir(x: &[i16], taps: &[i16], y: &mut [i16]) {
        let i = global_id().x;
        if i >= y.len() {
            return;
        }
        let mut sum = 0;
        for k in 0..taps.len() {
            sum += x[i + k] as i32 * taps[k] as i32;
        }
        y[i] = (sum >> 15).clamp(-32768, 32767) as i16;
    }

    /// A dense layer: each row of `weights` times `x`.
    #[kernel]
    pub fn int8_dense(weights: &[i8], x: &[i8], y: &mut [i32]) {
        let i = global_id().x;
        if i >= y.len() {
            return;
        }
        let mut sum = 0;
        for k in 0..x.len() {
            sum += weights[i * x.len() + k] as i32 * x[k] as i32;
        }
        y[i] = sum;
    }

    #[kernel]
    pub fn q31_product(a: &[i32], b: &[i32], y: &mut [i32]) {
        let i = global_id().x;
        if i < y.len() {
            y[i] = ((a[i] as i64 * b[i] as i64 + (1 << 30)) >> 31) as i32;
        }
    }

    #[kernel]
    pub fn q31_fir(x: &[i32], taps: &[i32], y: &mut [i32]) {
        let i = global_id().x;
        if i >= y.len() {
            return;
        }
        let mut sum = 0;
        for k in 0..taps.len() {
            sum += x[i + k] as i64 * taps[k] as i64;
        }
        y[i] = (sum >> 31) as i32;
    }
}
