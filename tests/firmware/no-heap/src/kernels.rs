//! A kernel with all three things that take scratch memory, and its answer.

pub use module::churn;

#[kernlet::kernels]
mod module {
    use kernlet::lang::*;

    /// Has a local array, group memory, and a value that lives across a barrier.
    #[kernel(group = UNITS, instances(UNITS = [16, 1024], LOCAL = 16), instances(UNITS = 16, LOCAL = 256))]
    pub fn churn<const UNITS: usize, const LOCAL: usize>(seed: usize, total: &mut [Atomic<u32>]) {
        let mut cells = shared::<[u8; UNITS]>();
        let (unit, mut own) = (local_id().x, [0u8; LOCAL]);
        own[(unit + seed) % LOCAL] = (unit + seed) as u8;
        own[unit * seed % LOCAL] |= 1;
        let mine = own[(unit + seed) % LOCAL];
        cells[unit] = mine;
        barrier();
        total[0].fetch_add(u32::from(mine) * u32::from(cells[UNITS - 1 - unit]));
    }
}

/// What each group of [`churn`] adds to the total.
pub fn churned<const UNITS: usize, const LOCAL: usize>(seed: usize) -> u32 {
    let mine = |unit: usize| {
        let is_marked = (unit + seed) % LOCAL == unit * seed % LOCAL;
        u32::from((unit + seed) as u8 | u8::from(is_marked))
    };
    (0..UNITS).map(|unit| mine(unit) * mine(UNITS - 1 - unit)).sum()
}
