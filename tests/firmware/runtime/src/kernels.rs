//! The kernels that the checks launch.

pub use inner::*;

#[kernlet::kernels]
mod inner {
    use kernlet::lang::*;

    #[kernel(group = 1)]
    pub fn add(a: &[u32], b: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        y[i] = a[i] + b[i];
    }

    /// Takes longer with more `rounds`, which change nothing else: the noise is never zero.
    #[kernel(group = 1)]
    pub fn advance(rounds: u32, by: u32, y: &mut [u32]) {
        let i = global_id().x;
        let mut noise = y[i] | 1;
        for _ in 0..rounds {
            noise ^= noise << 13;
            noise ^= noise >> 17;
        }
        y[i] = 2 * y[i] + if noise == 0 { 0 } else { by };
    }

    #[kernel(group = 256)]
    pub fn tree_sum(x: &[u32], sum: &mut [u32]) {
        let mut cells = shared::<[u32; 256]>();
        let l = local_id().x;
        cells[l] = x[l];
        let mut half = 128;
        while half > 0 {
            barrier();
            if l < half {
                cells[l] += cells[l + half];
            }
            half /= 2;
        }
        if l == 0 {
            sum[0] = cells[0];
        }
    }
}
