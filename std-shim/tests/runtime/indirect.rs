//! Launches whose grid is in a buffer.

use crate::devices::{Outcome, on_each, overran, overrun};
use crate::kernels::{count_units, double};
use kernlet::{Device, Error, Input, Limit};

/// How many units run. A group has two along x.
fn units(device: &Device, grid: &(impl Input<u32> + ?Sized)) -> Result<u32, Error> {
    let mut total = device.zeros(1)?;
    count_units(&mut total).launch_indirect(device, grid)?;
    Ok(device.read(&total)?[0])
}

#[test]
fn the_grid_counts_units_along_up_to_three_axes() -> Outcome {
    let cases: [(&[u32], u32); 7] = [
        (&[1], 2),
        (&[5, 3], 18),
        (&[4, 3, 5], 60),
        (&[0], 0),
        (&[u32::MAX, 0, 9], 0),
        (&[140_001], 140_002),
        (&[2, 70_000], 140_000),
    ];
    on_each(|device| {
        for (grid, total) in cases {
            assert_eq!(
                (units(device, &device.upload(grid)?)?, units(device, grid)?),
                (total, total)
            );
        }
        assert_eq!(units(device, &device.upload(&[9, 4, 3, 9])?.slice(1..3)?)?, 12);
        Ok(())
    })
}

#[test]
fn the_grid_is_what_earlier_work_leaves() -> Outcome {
    on_each(|device| {
        let (mut half, mut grid, mut total) =
            (device.zeros(1)?, device.zeros(1)?, device.zeros(1)?);
        let recording = device.record(|tape| {
            double(&half, &mut grid).launch(tape, 1)?;
            count_units(&mut total).launch_indirect(tape, &grid)?;
            tape.fill(&mut grid, 1000)
        })?;
        for size in [3, 0, 50] {
            device.fill(&mut half, size)?;
            device.replay(&recording)?;
        }
        assert_eq!(device.read(&total)?, [106]);

        let (size, mut here) = (device.upload(&[2])?, [0; 3]);
        double(&[1, 2, 3], &mut here).launch_indirect(device, &size)?;
        assert_eq!(here, [2, 4, 0]);
        Ok(())
    })
}

#[test]
fn the_grid_may_share_a_buffer_with_the_output() -> Outcome {
    on_each(|device| {
        let mut both = device.upload(&[4, 0])?;
        let (grid, mut total) = both.split_at_mut(1)?;
        count_units(&mut total).launch_indirect(device, &grid)?;
        drop((grid, total));
        assert_eq!(device.read(&both)?, [4, 4]);
        Ok(())
    })
}

#[test]
fn a_bad_grid_is_an_error() -> Outcome {
    on_each(|device| {
        let over = |grid: &[u32]| units(device, &device.upload(grid)?);
        assert_eq!(over(&[]), Err(Error::Range { start: 0, end: 1, len: 0 }));
        assert_eq!(over(&[1; 4]), Err(Error::limit(Limit::Axes, 4, 3)));
        assert!(matches!(over(&[u32::MAX]), Err(Error::Limit { .. })));
        assert!(matches!(over(&[1 << 20, 1 << 20]), Err(Error::Limit { .. })));
        let mut spoiled = device.zeros(1)?;
        overrun(device, &mut spoiled)?;
        assert!(overran(units(device, &spoiled)));
        Ok(())
    })
}
