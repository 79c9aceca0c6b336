//! Launches that share submissions, and what becomes of them when something fails.

use crate::basic::{add, pick};
use crate::common::or_skip;
use crate::{driver, faulted_in, open, open_with};
use kernlet::interop::{BufferExt, DeviceExt};
use kernlet::{Error, Limit};

#[kernlet::kernels]
mod waiting {
    use kernlet::lang::*;

    #[kernel(group = 1)]
    pub fn fault_holding_a_lock(x: &[u32], lock: &mut [Atomic<u32>]) {
        while lock[0].swap(1) == 1 {}
        lock[0].store(x[0]);
    }

    #[kernel(group = 16)]
    pub fn endless(x: &[u32], y: &mut [u32]) {
        let mut sum = 0;
        for round in 0..usize::MAX {
            if local_id().x == 3 {
                sum += x[round];
            }
            barrier();
        }
        y[local_id().x] = sum;
    }
}

#[test]
fn launches_and_a_read_share_a_submission() -> Result<(), Error> {
    let Some(device) = open() else { return Ok(()) };
    let mut y = device.upload(&[1, 2, 3])?;
    for _ in 0..100 {
        add(1, &mut y).launch(&device, 3)?;
        drop(device.upload(&[0u32])?);
    }
    assert_eq!(device.read(&y)?, [101, 102, 103]);
    assert_eq!(driver(&device).submissions(), 1);

    for _ in 0..2000 {
        add(1, &mut y).launch(&device, 3)?;
    }
    assert_eq!(device.read(&y)?, [2101, 2102, 2103]);
    assert_eq!(driver(&device).submissions(), 1 + 2000u64.div_ceil(256));
    Ok(())
}

#[test]
fn writes_fills_and_copies_keep_their_order_in_one_submission() -> Result<(), Error> {
    let Some(device) = open() else { return Ok(()) };
    let (mut x, mut log) = (device.zeros::<u32>(20_000)?, device.zeros::<u32>(60)?);
    for round in 0..20 {
        device.write(&mut x, &[round; 20_000])?;
        let at = 3 * round as usize;
        pick(&x, 19_999, &mut log.slice_mut(at..)?).launch(&device, 1)?;
        device.fill(&mut x, round * 10)?;
        add(1, &mut x).launch(&device, 64)?;
        device.copy(&x.slice(63..65)?, &mut log.slice_mut(at + 1..at + 3)?)?;
    }
    assert_eq!(device.read(&log)?, Vec::from_iter((0..20).flat_map(|n| [n, n * 10 + 1, n * 10])));
    assert_eq!(driver(&device).submissions(), 1);
    Ok(())
}

#[test]
fn a_launch_on_a_spoiled_buffer_is_skipped() -> Result<(), Error> {
    let Some(device) = open() else { return Ok(()) };
    let (x, mut y) = (device.upload(&[5])?, device.upload(&[7])?);
    pick(&x, 1, &mut y).launch(&device, 1)?;
    assert_eq!(faulted_in(device.sync()), ("pick", "x"));
    add(1, &mut y).launch(&device, 1)?;
    assert_eq!(faulted_in(device.read(&y)), ("pick", "x"));
    // The same memory, without the mark.
    assert_eq!(device.read(&device.import::<u32>(y.wgpu()?.clone())?)?[0], 7);
    Ok(())
}

#[test]
fn memory_is_not_kept_by_launches_that_are_over() -> Result<(), Error> {
    let Some(device) = open() else { return Ok(()) };
    let allocated = || -> Result<_, Error> {
        device.sync().and_then(|()| device.trim())?;
        Ok(device.wgpu()?.generate_allocator_report().map(|it| it.total_allocated_bytes))
    };
    let Some(before) = or_skip(allocated()?, "an allocator that reports") else { return Ok(()) };
    let x = device.upload(&[1, 2])?;
    for len in 1..300 {
        let mut y = device.zeros::<u32>(len * 100)?;
        pick(&x, 1, &mut y.slice_mut(1..)?).launch(&device, 1)?;
        if len % 100 == 0 {
            assert_eq!(device.read(&y)?[..3], [0, 2, 0]);
        }
    }
    drop(x);
    assert!(allocated()?.is_some_and(|after| after <= before));
    Ok(())
}

#[test]
fn a_write_comes_after_earlier_launches() -> Result<(), Error> {
    let Some(device) = open() else { return Ok(()) };
    let (mut x, mut y) = (device.upload(&[7])?, device.zeros(1)?);
    pick(&x, 0, &mut y).launch(&device, 1)?;
    device.write(&mut x, &[8])?;
    assert_eq!((device.read(&x)?, device.read(&y)?), (vec![8], vec![7]));
    Ok(())
}

#[test]
fn a_fault_reaches_only_what_depends_on_it() -> Result<(), Error> {
    let Some(device) = open() else { return Ok(()) };
    // The second time, the fault is in a submission that is settled long before the read.
    for others in [10, 1500] {
        let x = device.upload(&[5])?;
        let [mut early, mut bad, mut derived, mut other] = [0; 4].map(|_| device.zeros(1).unwrap());
        pick(&bad, 0, &mut early).launch(&device, 1)?;
        pick(&x, 1, &mut bad).launch(&device, 1)?;
        for _ in 0..others {
            pick(&x, 0, &mut other).launch(&device, 1)?;
        }
        pick(&bad, 0, &mut derived).launch(&device, 1)?;
        assert_eq!((device.read(&early)?, device.read(&other)?), (vec![0], vec![5]));
        for spoiled in [&bad, &derived, &bad] {
            assert_eq!(faulted_in(device.read(spoiled)), ("pick", "x"));
        }
        device.write(&mut bad, &[1])?;
        add(1, &mut bad).launch(&device, 1)?;
        assert_eq!(device.read(&bad)?, [2]);
    }
    Ok(())
}

#[test]
fn a_fault_ends_the_loops_of_other_units() -> Result<(), Error> {
    let Some(device) = open() else { return Ok(()) };
    let (empty, mut lock) = (device.zeros::<u32>(0)?, device.zeros::<u32>(1)?);
    waiting::fault_holding_a_lock(&empty, &mut lock).launch(&device, 4)?;
    assert_eq!(faulted_in(device.read(&lock)), ("fault_holding_a_lock", "x"));

    let (x, mut y) = (device.zeros(5)?, device.zeros(16)?);
    waiting::endless(&x, &mut y).launch(&device, 16)?;
    assert_eq!(faulted_in(device.read(&y)), ("endless", "x"));
    Ok(())
}

#[test]
fn a_lost_device_is_an_error() -> Result<(), Error> {
    let Some(device) = open() else { return Ok(()) };
    let mut y = device.upload(&[1, 2, 3])?;
    add(1, &mut y).launch(&device, 3)?;
    driver(&device).destroy();
    assert_eq!(device.read(&y), Err(Error::DeviceLost));
    assert_eq!(pollster::block_on(device.read_async(&y)), Err(Error::DeviceLost));
    assert_eq!(device.sync(), Err(Error::DeviceLost));
    assert_eq!(add(1, &mut y).launch(&device, 3), Err(Error::DeviceLost));
    assert_eq!(device.write(&mut y, &[0; 3]), Err(Error::DeviceLost));
    assert_eq!(device.zeros::<u32>(1).err(), Some(Error::DeviceLost));
    assert_eq!(device.poll(), Err(Error::DeviceLost));

    let mut here = [1];
    add(1, &mut here).launch(&kernlet::cpu(), 1)?;
    assert_eq!(here, [2]);
    Ok(())
}

#[test]
fn threads_share_a_device() {
    let Some(device) = open() else { return };
    let count = |step: u32| -> Result<(), Error> {
        let mut y = device.zeros(100)?;
        for round in 1..=20 {
            (0..15).try_for_each(|_| add(step, &mut y).launch(&device, 100))?;
            assert_eq!(device.read(&y)?, [step * 15 * round; 100]);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        for step in 1..=4 {
            scope.spawn(move || count(step).unwrap());
        }
    });
}

#[test]
fn large_copies_go_in_chunks() -> Result<(), Error> {
    let Some(device) = open_with(|_, limits| limits.max_buffer_size = 1 << 26) else {
        return Ok(());
    };
    let bytes = Vec::from_iter(0..=250u8).repeat(140_001);
    assert!(device.read(&device.upload(&bytes)?)? == bytes);
    assert!(driver(&device).submissions() >= 5);
    let error = Error::limit(Limit::BufferBytes, (1 << 26) + 1, 1 << 26);
    assert_eq!(device.zeros::<u8>((1 << 26) + 1).err(), Some(error));
    Ok(())
}
