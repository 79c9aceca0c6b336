//! Binds a 128 KiB table where it lies. It takes half of the micro:bit's flash, which leaves no
//! room for the runtime's other checks.

#![no_std]
#![no_main]

use defmt::assert_eq;
use kernlet::{Device, Error};

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 1)]
    pub fn look_up(table: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        y[i] = table[y[i] as usize];
    }
}

const ENTRIES: usize = (128 << 10) / size_of::<u32>();

const fn entry(index: usize) -> u32 {
    (index as u32).wrapping_mul(0x9e37_79b1)
}

static TABLE: [u32; ENTRIES] = {
    let (mut table, mut index) = ([0; ENTRIES], 0);
    while index < ENTRIES {
        table[index] = entry(index);
        index += 1;
    }
    table
};

board::main!(main);

fn main() -> bool {
    board::with_heap::<{ 4 << 10 }>(|| {
        check(&kernlet::cpu()).inspect_err(|error| defmt::error!("{}", error)).is_ok()
    })
}

fn check(device: &Device) -> Result<(), Error> {
    let table = device.constant(&TABLE)?;
    assert_eq!((device.memory().peak, device.memory().reserved), (0, 0));
    let indices = [1, 20_000, ENTRIES - 1];
    let mut y = device.upload(&indices.map(|index| index as u32))?;
    kernels::look_up(&table, &mut y).launch(device, 3)?;
    assert_eq!(device.read(&y)?[..], indices.map(entry));
    assert_eq!(device.memory().peak, 12);
    defmt::info!("the table took no pool bytes");
    Ok(())
}
