//! Budgets, reuse and the memory report.

use crate::devices::{Outcome, on_each};
use crate::kernels::double;
use crate::mock::{CAPACITY, LARGEST_BUFFER, Mock};
use kernlet::driver::{self, Faulty, Operation};
use kernlet::{Device, Error};
use std::sync::atomic::Ordering::Relaxed;

fn used_and_reserved(device: &Device) -> (u64, u64) {
    (device.memory().used, device.memory().reserved)
}

#[test]
fn memory_returns() -> Outcome {
    on_each(|device| {
        let kept = device.upload(&[1, 2, 3])?;
        let before = used_and_reserved(device);
        let mut large = device.zeros(1_000_000)?;
        let (used, reserved) = used_and_reserved(device);
        assert!(used == 4_000_012 && (used..used * 9 / 8 + 64).contains(&reserved));
        double(&kept, &mut large).launch(device, 3)?;
        drop(large);
        assert_eq!(device.memory().used, 12);
        device.sync().and(device.trim())?;
        assert_eq!((used_and_reserved(device), device.memory().peak), (before, used));
        Ok(())
    })
}

/// It has 5,204 bytes in use at most, between reports that show less.
fn workload(device: &Device) -> Result<Vec<u32>, Error> {
    let mut x = device.upload(&[1; 300])?;
    for len in [1001, 7, 300, 1001, 2] {
        let mut y = device.zeros(len)?;
        double(&x, &mut y).launch(device, 2)?;
        x = y;
    }
    device.read(&x)
}

#[test]
fn the_peak_is_exactly_enough_as_a_budget() -> Outcome {
    on_each(|device| {
        assert_eq!(workload(device)?, [32; 2]);
        let peak = device.memory().peak;
        assert_eq!(peak, 5204);
        device.set_budget(Some(peak))?;
        assert_eq!(workload(device)?, [32; 2]);
        assert!(device.memory().reserved <= peak);

        device.set_budget(Some(peak - 1))?;
        let refusal = Error::OutOfMemory { requested: 4004, used: 1200, limit: peak - 1 };
        assert_eq!(workload(device), Err(refusal));
        device.set_budget(None)?;
        assert_eq!((workload(device)?, device.memory().peak), (vec![32; 2], peak));
        Ok(())
    })
}

#[test]
fn a_lower_budget_spares_the_buffers_that_exist() -> Outcome {
    on_each(|device| {
        let buffer = device.upload(&[7u8; 1000])?;
        device.set_budget(Some(100))?;
        assert!(matches!(device.zeros::<u8>(1), Err(Error::OutOfMemory { limit: 100, .. })));
        assert_eq!((device.read(&buffer)?, device.memory().budget), (vec![7; 1000], Some(100)));
        drop(buffer);
        assert_eq!(used_and_reserved(device), (0, 0));
        assert_eq!(device.zeros::<u8>(100)?.len(), 100);
        Ok(())
    })
}

#[test]
fn reused_memory_is_zeroed_and_has_its_new_length() -> Outcome {
    on_each(|device| {
        device.set_idle_buffers(1)?;
        drop(device.upload(&[u32::MAX; 15])?);
        let idle = device.memory().reserved;
        let again = device.zeros::<u8>(53)?;
        assert_eq!((device.read(&again)?, used_and_reserved(device)), (vec![0; 53], (53, idle)));
        Ok(())
    })
}

#[test]
fn the_pool_keeps_as_many_buffers_as_it_is_told() -> Outcome {
    let device = driver::open(Faulty::new(Mock::default()));
    let count = || device.driver::<Faulty<Mock>>().unwrap().count(Operation::Allocation);
    let allocations_for_three = || {
        let before = count();
        drop([(); 3].map(|()| device.zeros::<u8>(64).unwrap()));
        count() - before
    };
    let by_default = [allocations_for_three(), allocations_for_three()];
    assert_eq!(by_default, [3, if crate::HOSTED { 0 } else { 3 }]);
    for (idle, allocations) in [(2, 1), (0, 3), (usize::MAX, 0)] {
        device.set_idle_buffers(idle)?;
        assert_eq!([allocations_for_three(), allocations_for_three()], [3, allocations]);
        assert_eq!(used_and_reserved(&device), (0, 64 * (3 - allocations)));
    }
    Ok(())
}

#[test]
fn idle_memory_does_not_pile_up() -> Outcome {
    on_each(|device| {
        device.set_idle_buffers(256)?;
        (1..200).try_for_each(|len| device.zeros::<u8>(len * 1000).map(drop))?;
        assert!(device.memory().reserved < 4 * device.memory().peak);
        Ok(())
    })
}

#[test]
fn the_driver_never_holds_more_than_the_budget() -> Outcome {
    for idle in [0, 8] {
        let device = driver::open(Mock::default());
        device.set_idle_buffers(idle).and(device.set_budget(Some(1000)))?;
        for len in [900, 800, 1000, 600] {
            // The write is still queued when the buffer is dropped.
            let _buffer = device.upload(&vec![1u8; len])?;
            assert_eq!(device.driver::<Mock>().unwrap().allocated.load(Relaxed), len as u64);
        }
        device.trim()?;
        assert_eq!(device.driver::<Mock>().unwrap().allocated.load(Relaxed), 0);
    }
    Ok(())
}

#[test]
fn a_full_device_frees_what_it_can_before_it_refuses() -> Outcome {
    const MIB: usize = 1 << 20;
    for idle in [0, 8] {
        let device = driver::open(Mock::default());
        device.set_idle_buffers(idle)?;
        let largest = device.zeros::<u8>(LARGEST_BUFFER as usize)?;
        device.fill(&mut device.zeros::<u8>(14 * MIB)?.slice_mut(..1)?, 1)?;
        let second = device.zeros::<u8>(15 * MIB)?;
        let (requested, used) = (10 * MIB as u64, (largest.len() + second.len()) as u64);
        let refusal = Error::OutOfMemory { requested, used, limit: CAPACITY };
        assert_eq!(device.zeros::<u8>(10 * MIB).err(), Some(refusal));
        assert_eq!(used_and_reserved(&device), (used, used));
    }
    Ok(())
}
