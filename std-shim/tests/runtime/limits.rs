//! A launch at the limits of its grid and its arguments, and just past them.

use crate::devices::{Outcome, on_each};
use crate::kernels::{count_units, last};
use kernlet::{Error, Grid, Limit};

const MOST: u64 = u32::MAX as u64;

#[test]
fn a_grid_may_have_as_many_units_and_groups_as_32_bits_count() -> Outcome {
    let most = u32::MAX as usize;
    assert_eq!(Grid::from(most).groups([1; 3])?, [u32::MAX, 1, 1]);
    assert_eq!(Grid::from([1, most - 63]).groups([1, 64, 1])?, [1, u32::MAX / 64, 1]);
    assert_eq!(Grid::from([65_535, 1, 65_537]).groups([1; 3])?, [65_535, 1, 65_537]);
    on_each(|device| {
        let mut total = device.zeros(1)?;
        let mut refusal = |grid: [usize; 3]| count_units(&mut total).launch(device, grid).err();
        // The kernel's groups have two units along x.
        assert_eq!(refusal([most, 1, 1]), Some(Error::limit(Limit::Units, MOST, MOST - 1)));
        let too_many = Error::limit(Limit::Groups, MOST + 1, MOST);
        assert_eq!(refusal([2, 1 << 16, 1 << 16]), Some(too_many));
        assert_eq!(device.read(&total)?, [0]);
        device.sync()
    })
}

/// Only one page of the 4 GiB is ever touched.
#[cfg(target_pointer_width = "64")]
#[test]
fn a_slice_may_have_as_many_numbers_as_32_bits_count() -> Outcome {
    let Ok(mut x) = bytemuck::try_zeroed_vec::<u8>(1 << 32) else {
        crate::skip::say("the longest slice", "4 GiB cannot be reserved");
        return Ok(());
    };
    let mut y = [0];
    x[u32::MAX as usize] = 7;
    last(&x[1..], &mut y).run(1)?;
    assert_eq!(y, [7]);

    let refusal = Err(Error::limit(Limit::Length("x"), MOST + 1, MOST));
    assert_eq!(last(&x, &mut y).run(1), refusal);
    on_each(|device| {
        assert_eq!(last(&x, &mut [0]).launch(device, 1), refusal);
        assert_eq!(device.memory().peak, 0);
        Ok(())
    })
}
