//! Running on slices: with the caller's scratch memory, and a few groups at a time.

mod scratch;
mod steps;

#[kernlet_kernel::kernels]
mod kernels {
    use kernlet_kernel::lang::*;

    /// Adds to each unit's output a quotient from the far end of its group.
    #[kernel(group = [4, 2, 1])]
    pub fn mirror(x: &[u32], y: &mut [u32]) {
        let mut cells = shared::<[u32; 8]>();
        let (l, g) = (local_id(), group_id());
        let (first, unit) = (((g.z * 2 + g.y) * 3 + g.x) * 8, l.y * 4 + l.x);
        cells[unit] += 1000 / x[first + unit];
        barrier();
        y[first + unit] += cells[7 - unit];
    }

    /// Counts the hexadecimal digits of a value that equal its last.
    #[kernel(group = 16)]
    pub fn digits(values: &mut [u32]) {
        let i = global_id().x;
        if i < values.len() {
            let mut counts = [0u32; 16];
            for place in 0..8 {
                counts[(values[i] >> (4 * place)) as usize % 16] += 1;
            }
            values[i] = counts[values[i] as usize % 16];
        }
    }
}

/// Twelve groups of `mirror`: 3 by 2 by 2.
const GRID: [usize; 3] = [12, 4, 2];

fn divisors() -> [u32; 96] {
    std::array::from_fn(|i| i as u32 + 1)
}

fn mirrored() -> [u32; 96] {
    std::array::from_fn(|i| 1000 / divisors()[i ^ 7])
}
