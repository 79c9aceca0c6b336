//! The pool and its budget.

use crate::kernels::add;
use crate::{HEAP, Outcome, new_device};
use defmt::{assert, assert_eq};
use kernlet::{Device, Error};

pub fn peak_is_a_sufficient_budget(device: &Device) -> Outcome {
    let program = |device: &Device| {
        let mut x = device.upload(&[1; 100])?;
        for len in [100, 77, 33] {
            let mut y = device.zeros(len)?;
            add(&x, &x, &mut y).launch(device, len)?;
            x = y;
        }
        assert_eq!(device.read(&x)?[..], [8; 33]);
        Ok(())
    };
    program(device)?;
    let within = |budget| {
        let device = new_device();
        device.set_budget(Some(budget))?;
        program(&device)
    };
    let peak = device.memory().peak;
    assert_eq!(peak, 800);
    assert!(matches!(within(peak - 1), Err(Error::OutOfMemory { requested: 400, limit: 799, .. })));
    within(peak)
}

pub fn pool_reuses_and_returns(device: &Device) -> Outcome {
    drop(device.zeros::<u32>(256)?);
    assert_eq!(device.memory().reserved, 0, "firmware keeps nothing unless it is asked to");

    let before = board::heap_used();
    device.set_idle_buffers(1)?;
    drop(device.upload(&[7u32; 256])?);
    let kept = device.memory();
    assert!(kept.used == 0 && kept.reserved >= 1024);
    let again = device.zeros::<u32>(256)?;
    assert_eq!(device.memory().reserved, kept.reserved);
    assert!(device.read(&again)?.iter().all(|&value| value == 0));
    drop(again);
    device.trim()?;
    assert_eq!(device.memory().reserved, 0);
    assert!(board::heap_used() < before + 256);
    Ok(())
}

pub fn full_heap_is_an_error(device: &Device) -> Outcome {
    let most = device.zeros::<u8>(HEAP / 2)?;
    assert!(matches!(device.zeros::<u8>(HEAP / 2), Err(Error::OutOfMemory { .. })));
    drop(most);
    device.zeros::<u8>(HEAP / 2).map(drop)
}
