//! The small program whose build `tests/bench/run build` measures.

#[kernlet::kernels]
mod filters {
    use kernlet::lang::*;

    #[kernel(group = 64)]
    pub fn fir(x: &[f32], taps: &[f32], y: &mut [f32]) {
        let i = global_id().x;
        if i < y.len() {
            let mut sum = 0.0; // The measurement edits this line.
            for k in 0..taps.len() {
                sum += x[i + k] * taps[k];
            }
            y[i] = sum;
        }
    }

    #[kernel(group = 256)]
    pub fn histogram(values: &[f32], bins: &mut [Atomic<u32>]) {
        let i = global_id().x;
        if i < values.len() {
            bins[values[i] as usize % bins.len()].fetch_add(1);
        }
    }
}

fn main() -> Result<(), kernlet::Error> {
    let device = kernlet::best()?;
    let (x, taps) = (device.upload(&[1.0; 1031])?, device.upload(&[0.125; 8])?);
    let (mut y, mut bins) = (device.zeros::<f32>(1024)?, device.zeros::<u32>(4)?);
    filters::fir(&x, &taps, &mut y).launch(&device, 1024)?;
    filters::histogram(&y, &mut bins).launch(&device, 1024)?;
    println!("{:?}", device.read(&bins)?);
    Ok(())
}
