//! Heat spreading through a square plate whose edges are insulated.

use kernlet::{Device, Error};

/// Cells along each edge.
pub const SIDE: usize = 256;
/// Each step needs all of the one before.
pub const STEPS: usize = 100_000;
/// The share of a difference in temperature that flows in one step. It is a power of two, so fusing
/// a multiply with an add changes nothing.
pub const RATE: f32 = 0.125;

#[kernlet::kernels]
pub mod kernels {
    use kernlet::lang::*;

    #[kernel(group = [64, 4])]
    pub fn diffuse(old: &[f32], side: usize, rate: f32, next: &mut [f32]) {
        let (x, y) = (global_id().x, global_id().y);
        if x >= side || y >= side {
            return;
        }
        let (left, right) = (x.max(1) - 1, (x + 1).min(side - 1));
        let (up, down) = (y.max(1) - 1, (y + 1).min(side - 1));
        let across = old[y * side + left] + old[y * side + right];
        let around = across + old[up * side + x] + old[down * side + x];
        let centre = old[y * side + x];
        next[y * side + x] = centre + rate * (around - 4.0 * centre);
    }
}

/// A plate at 20 degrees, with a patch at 100 off its centre.
pub fn start(side: usize) -> Vec<f32> {
    let is_hot = |x, y| (side / 8..side / 2).contains(&x) && (side / 4..side / 2).contains(&y);
    (0..side * side).map(|i| if is_hot(i % side, i / side) { 100.0 } else { 20.0 }).collect()
}

/// Moves the plate on by `steps`.
pub fn on_device(device: &Device, plate: &mut [f32], steps: usize) -> Result<(), Error> {
    let side = plate.len().isqrt();
    let (mut ping, mut pong) = (device.upload(plate)?, device.zeros::<f32>(plate.len())?);
    let pair = device.record(|device| {
        kernels::diffuse(&ping, side, RATE, &mut pong).launch(device, [side, side])?;
        kernels::diffuse(&pong, side, RATE, &mut ping).launch(device, [side, side])
    })?;
    for _ in 0..steps / 2 {
        device.replay(&pair)?;
    }
    if steps % 2 == 1 {
        kernels::diffuse(&ping, side, RATE, &mut pong).launch(device, [side, side])?;
        ping = pong;
    }
    // This waits for every step, and gives the first failure of any.
    device.read_into(&ping, plate)
}

/// The same in plain Rust.
pub fn plainly(plate: &[f32], steps: usize) -> Vec<f32> {
    let side = plate.len().isqrt();
    let (mut old, mut next) = (plate.to_vec(), plate.to_vec());
    // A row, with each of its ends repeated.
    let mut wide = vec![0.0; side + 2];
    for _ in 0..steps {
        for (y, next) in next.chunks_exact_mut(side).enumerate() {
            let row = |y: usize| &old[y.min(side - 1) * side..][..side];
            let (up, down) = (row(y.saturating_sub(1)), row(y + 1));
            wide[1..=side].copy_from_slice(row(y));
            (wide[0], wide[side + 1]) = (wide[1], wide[side]);
            let cells = wide.array_windows().zip(up).zip(down);
            for (next, (([left, centre, right], up), down)) in next.iter_mut().zip(cells) {
                *next = centre + RATE * (left + right + up + down - 4.0 * centre);
            }
        }
        std::mem::swap(&mut old, &mut next);
    }
    old
}
