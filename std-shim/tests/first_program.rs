//! A whole first program, which must always compile and run exactly as it is written here.

#[kernlet::kernels]
mod filters {
    use kernlet::lang::*;

    #[kernel(group = 64)]
    pub fn fir(x: &[f32], taps: &[f32], gain: f32, y: &mut [f32]) {
        let i = global_id().x; // ids and lengths are all usize
        if i >= y.len() {
            return;
        }
        let mut sum = 0.0;
        for k in 0..taps.len() {
            sum += x[i + k] * taps[k];
        }
        y[i] = scale(sum, gain);
    }

    fn scale(value: f32, gain: f32) -> f32 {
        value * gain
    }

    #[kernel(group = [16, 16])]
    pub fn transpose(x: &[f32], side: usize, y: &mut [f32]) {
        let mut tile = shared::<[[f32; 17]; 16]>(); // one per group, zeroed
        let (l, g) = (local_id(), group_id());
        tile[l.y][l.x] = x[(g.y * 16 + l.y) * side + g.x * 16 + l.x];
        barrier();
        y[(g.x * 16 + l.y) * side + g.y * 16 + l.x] = tile[l.x][l.y];
    }

    #[kernel(group = 256)]
    pub fn histogram(values: &[u32], bins: &mut [Atomic<u32>]) {
        // bound to a Buffer<u32>
        let i = global_id().x;
        if i < values.len() {
            bins[values[i] as usize % bins.len()].fetch_add(1);
        }
    }
}

fn main() -> Result<(), kernlet::Error> {
    let (samples, weights) = (vec![1.0f32; 1031], vec![0.125f32; 8]);

    let device = kernlet::best()?; // or cpu(), gpu(), devices(); each gives a kernlet::Device
    let (x, taps) = (device.upload(&samples)?, device.upload(&weights)?);
    let mut y = device.zeros::<f32>(1024)?;
    filters::fir(&x, &taps, 2.0, &mut y).launch(&device, 1024)?; // or [w, h], [w, h, d]
    let on_device: Vec<f32> = device.read(&y)?;

    let mut here = [0.0f32; 1024]; // on plain slices, on this thread: no device, no heap
    filters::fir(&samples[..], &weights[..], 2.0, &mut here[..]).run(1024)?;
    assert_eq!(on_device, here);
    Ok(())
}

#[test]
fn it_runs() -> Result<(), kernlet::Error> {
    main()
}

#[test]
fn its_other_kernels_run_on_every_device() -> Result<(), kernlet::Error> {
    let x: Vec<f32> = (0..32 * 32).map(|i| i as f32).collect();
    let transposed: Vec<f32> = (0..32 * 32).map(|i| x[i % 32 * 32 + i / 32]).collect();
    let values: Vec<u32> = (0..1000).collect();
    for device in kernlet::devices() {
        let (mut y, mut bins) = (device.zeros(x.len())?, device.zeros(3)?);
        filters::transpose(&x, 32, &mut y).launch(&device, [32, 32])?;
        filters::histogram(&values, &mut bins).launch(&device, values.len())?;
        assert_eq!(device.read(&y)?, transposed, "{device}");
        assert_eq!(device.read(&bins)?, [334, 333, 333], "{device}");
    }
    Ok(())
}
