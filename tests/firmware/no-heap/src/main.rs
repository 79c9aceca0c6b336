//! Runs kernels with no heap. There is no global allocator, so this would not link if anything
//! in it needed `alloc`.

#![no_std]
#![no_main]

#[cfg(not(target_arch = "aarch64"))] // that board has no timer
mod interrupt;
mod kernels;
mod stack;

use core::array::from_fn;
use defmt::{assert, info};
use kernlet::{Error, FaultKind};
use kernlet_imported::filters;

board::main!(main);

fn main() -> bool {
    let outcome = fir().and_then(|()| transpose()).and_then(|()| histogram());
    fault();
    stack::check();
    #[cfg(not(target_arch = "aarch64"))]
    interrupt::check();
    outcome.inspect_err(|error| defmt::error!("{}", error)).is_ok()
}

#[inline(never)]
fn fir() -> Result<(), Error> {
    let x: [f32; 107] = from_fn(|i| (i * i % 23) as f32);
    let taps: [f32; 8] = from_fn(|k| k as f32 - 2.5);
    let mut y = [0.0; 100];
    filters::fir(&x, &taps, 2.0, &mut y).run(100)?;
    assert!(y == from_fn(|i| 2.0 * (0..8).map(|k| x[i + k] * taps[k]).sum::<f32>()));
    info!("fir starts {}", y[..4]);
    Ok(())
}

#[inline(never)] // its arrays are half of the smallest board's memory
fn transpose() -> Result<(), Error> {
    let x: [f32; 32 * 32] = from_fn(|i| i as f32);
    let mut y = [0.0; 32 * 32];
    filters::transpose(&x, 32, &mut y).run([32, 32])?;
    assert!((0..32 * 32).all(|i| y[i] == x[i % 32 * 32 + i / 32]));
    info!("transpose starts {}", y[..4]);
    Ok(())
}

#[inline(never)]
fn histogram() -> Result<(), Error> {
    let values: [u32; 300] = from_fn(|i| (i * i) as u32);
    let mut bins = [0; 7];
    filters::histogram(&values, &mut bins).run(300)?;
    assert!(bins == from_fn(|bin| values.iter().filter(|&v| v % 7 == bin as u32).count() as u32));
    info!("histogram is {}", bins);
    Ok(())
}

fn fault() {
    let outcome = filters::fir(&[1.0; 4], &[1.0; 2], 1.0, &mut [0.0; 4]).run(4);
    let Err(Error::Fault(fault)) = outcome else { defmt::panic!("a short input gave {}", outcome) };
    assert!((fault.kernel, fault.kind, fault.subject) == ("fir", FaultKind::OutOfBounds, "x"));
    info!("a short input gives {}", fault);
}
