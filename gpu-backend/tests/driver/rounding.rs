//! Roundings that a driver's optimiser would like to skip.

use crate::open;
use kernlet::Error;

#[kernlet::kernels]
mod rounded {
    use kernlet::lang::*;

    #[kernel(group = 1)]
    pub fn through_a_float(y: &mut [i32]) {
        y[0] = y[0] as f32 as i32;
        y[1] = y[1] as u32 as f32 as u32 as i32;
    }

    #[kernel(group = 1, strict)]
    pub fn as_written(y: &mut [f32]) {
        y[0] = (y[0] + 8_388_608.0) - 8_388_608.0;
        y[1] = y[1] * y[1] - 1.0;
    }
}

#[test]
fn casts_and_strict_arithmetic_each_round() -> Result<(), Error> {
    let Some(device) = open() else { return Ok(()) };
    let mut integers = [(1 << 24) + 1; 2];
    rounded::through_a_float(&mut integers).launch(&device, 1)?;
    assert_eq!(integers, [1 << 24; 2]);

    let mut floats = [2.25, 1.0 + 1.0 / 8192.0];
    rounded::as_written(&mut floats).launch(&device, 1)?;
    assert_eq!(floats, [2.0, 1.0 / 4096.0]);
    Ok(())
}
