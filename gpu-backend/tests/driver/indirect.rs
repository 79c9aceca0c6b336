//! Launches whose grid is in a buffer.

use crate::basic::{add, count_groups, pick};
use crate::{driver, faulted_in, large_and_small};
use kernlet::{Error, Grid, Limit};

#[kernlet::kernels]
mod shaped {
    use kernlet::lang::*;

    #[kernel(group = [4, 2, 1])]
    pub fn places(y: &mut [u32]) {
        let (at, groups) = (global_id(), group_count());
        let mut cells = shared::<[u32; 8]>();
        cells[local_index()] = (groups.x * 10_000 + groups.y * 100 + groups.z) as u32;
        barrier();
        y[(at.z * 8 + at.y) * 40 + at.x] += cells[7 - local_index()];
    }
}

#[test]
fn the_grid_is_what_the_buffer_holds_when_the_launch_starts() -> Result<(), Error> {
    for device in large_and_small() {
        let (mut grid, mut y) = (device.zeros::<u32>(1)?, device.zeros::<u32>(1000)?);
        // So many that their arguments take several pages.
        for _ in 0..300 {
            add(1, &mut y).launch_indirect(&device, &grid)?;
            add(3, &mut grid).launch(&device, 1)?;
        }
        let runs = |at| (0..300usize).filter(|n| at < (3 * n).next_multiple_of(64)).count() as u32;
        assert!((0..1000).map(runs).eq(device.read(&y)?));
        assert!(driver(&device).submissions() < 10);
    }
    Ok(())
}

#[test]
fn it_runs_the_same_groups_as_a_direct_launch() -> Result<(), Error> {
    for device in large_and_small() {
        // The small device has only eight workgroups along an axis.
        for units in [&[37][..], &[1], &[5, 7], &[39, 3, 3], &[9, 0, 2], &[0], &[32, 8, 2]] {
            let grid = device.upload(&[&[99], units].concat())?;
            let (mut want, mut y) = ([0; 960], device.zeros(960)?);
            shaped::places(&mut want).run(Grid::of_axes(units)?)?;
            shaped::places(&mut y).launch_indirect(&device, &grid.slice(1..)?)?;
            assert!(device.read(&y)? == want, "{units:?}");
        }
    }
    Ok(())
}

#[test]
fn the_grid_may_be_part_of_what_is_written() -> Result<(), Error> {
    for device in large_and_small() {
        let mut all = device.upload(&[0, 0, 0, 2])?;
        let (mut y, grid) = all.split_at_mut(3)?;
        count_groups(&mut y).launch_indirect(&device, &grid)?;
        assert_eq!(device.read(&all)?, [1, 1, 0, 2]);
    }
    Ok(())
}

#[test]
fn a_failure_comes_from_reading_what_it_writes() -> Result<(), Error> {
    for device in large_and_small() {
        let launch = |units: &[u32]| {
            let mut y = device.zeros::<u32>(960)?;
            shaped::places(&mut y).launch_indirect(&device, &device.upload(units)?).unwrap();
            device.read(&y)
        };
        let most = u64::from(u32::MAX);
        assert_eq!(launch(&[u32::MAX]), Err(Error::limit(Limit::Units, most, most - 3)));
        assert_eq!(launch(&[1 << 18, 1 << 17]), Err(Error::limit(Limit::Groups, most + 1, most)));
        let row = if device.properties().max_binding_bytes == 4096 { 8 } else { 65_535 };
        let error = Error::limit(Limit::Groups, (row + 1) * row, row * row);
        assert_eq!(launch(&[4, 2 * (row as u32 + 1), row as u32]), Err(error));
        assert_eq!(faulted_in(launch(&[4, 2, 4])), ("places", "y"));

        let (mut grid, mut y) = (device.upload(&[1])?, device.zeros::<u32>(1)?);
        pick(&y, 1, &mut grid).launch(&device, 1)?;
        count_groups(&mut y).launch_indirect(&device, &grid)?;
        assert_eq!(faulted_in(device.read(&y)), ("pick", "x"));
    }
    Ok(())
}
