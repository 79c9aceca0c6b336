//! The registry, and the order and failures of launches.

use crate::Outcome;
use crate::kernels::{add, advance, tree_sum};
use alloc::vec::Vec;
use defmt::{assert, assert_eq};
use kernlet::registry::{self, DeviceId, Service};
use kernlet::{Device, Error, Progress};

pub fn no_compare_and_swap(_: &Device) -> Outcome {
    let device = kernlet::best()?;
    assert!(device == kernlet::cpu() && kernlet::devices().len() == 1);
    let (a, b, mut y) = (device.upload(&[1, 2])?, device.upload(&[3, 4])?, device.zeros(2)?);
    add(&a, &b, &mut y).launch(&device, 2)?;
    assert_eq!(device.read(&y)?[..], [4, 6]);
    Ok(())
}

pub fn group_larger_than_the_core_count(device: &Device) -> Outcome {
    let (x, mut sum) = (device.take_over((0..256).collect::<Vec<u32>>())?, device.zeros(1)?);
    tree_sum(&x, &mut sum).launch(device, 256)?;
    assert_eq!(device.read(&sum)?[..], [32640]);
    Ok(())
}

pub fn registry(_: &Device) -> Outcome {
    struct Counter(u32);
    impl Service for Counter {
        type Utilities = u8;
    }
    let id = DeviceId { driver: "test", index: 0 };
    let failed = registry::get_or_create::<Counter>(id, || Err(Error::NoClock));
    assert!(matches!(failed, Err(Error::NoClock)) && registry::get::<Counter>(id).is_none());

    let first = registry::get_or_create(id, || Ok((Counter(1), 7)))?;
    let second = registry::get_or_create(id, || Ok((Counter(100), 0)))?;
    first.submit(|counter| counter.0 += 1)?;
    assert_eq!((second.submit_and_wait(|counter| counter.0)?, *second.utilities()), (2, 7));
    assert!(matches!(registry::insert(id, Counter(0), 0), Err(Error::Duplicate { .. })));
    assert_eq!(first.submit_and_wait(|_| second.submit_and_wait(|_| ()))?, Err(Error::Busy));
    Ok(())
}

/// There are more launches than a desktop's queue holds, on two streams, and none allocates.
pub fn queue_keeps_order(device: &Device) -> Outcome {
    let (stream, mut y, mut want) = (device.stream(), device.zeros(1)?, 0u32);
    let mut heap = 0;
    for by in 0..200 {
        match by % 3 {
            0 => advance(0, by, &mut y).launch(&stream, 1)?,
            _ => advance(0, by, &mut y).launch(device, 1)?,
        }
        want = want.wrapping_mul(2).wrapping_add(by);
        if by == 2 {
            heap = board::heap_used();
        }
    }
    assert_eq!(board::heap_used(), heap);
    assert!(stream.poll()? == Progress::Idle);
    assert_eq!(device.read(&y)?[..], [want]);
    Ok(())
}

pub fn faults_spoil_their_outputs(device: &Device) -> Outcome {
    let (x, mut bad, mut after) = (device.upload(&[5])?, device.zeros(1)?, device.zeros(1)?);
    let stream = device.stream();
    advance(0, 1, &mut bad).launch(&stream, 2)?;
    device.sync()?;
    assert!(matches!(stream.sync(), Err(Error::Fault(fault)) if fault.subject == "y"));
    add(&x, &bad, &mut after).launch(&stream, 1)?;
    assert!(matches!(device.read(&after), Err(Error::Fault(fault)) if fault.kernel == "advance"));
    device.copy(&x, &mut bad)?;
    assert_eq!(device.read(&bad)?[..], [5]);
    Ok(())
}

pub fn exclusive_use(device: &Device) -> Outcome {
    let mut y = device.upload(&[1])?;
    device.exclusive(|holder| {
        assert_eq!(advance(0, 100, &mut y).launch(device, 1), Err(Error::Busy));
        advance(0, 1, &mut y).launch(holder, 1)
    })??;
    advance(0, 1, &mut y).launch(device, 1)?;
    assert_eq!(device.read(&y)?[..], [7]);
    Ok(())
}

pub fn recordings(device: &Device) -> Outcome {
    let mut y = device.upload(&[1])?;
    let mut step = device.record(|device| advance(0, 1, &mut y).launch(device, 1))?;
    device.replay(&step)?;
    step.set("by", 10u32)?;
    device.replay(&step)?;
    assert_eq!(device.read(&y)?[..], [16]);
    Ok(())
}
