//! Doubling the numbers on a device.

use kernlet::{Buffer, Device, Error};

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(instances(N = [1, 4]))]
    pub fn double<const N: usize>(y: &mut [f32]) {
        let first = global_id().x * N;
        if first < y.len() {
            for k in 0..N {
                y[first + k] *= 2.0;
            }
        }
    }
}

pub fn double(data: &mut [f32]) -> Result<(), Error> {
    let device = kernlet::cpu();
    let mut y = device.upload(data)?;
    launch(&device, &mut y)?;
    device.read_into(&y, data)
}

#[cfg(not(feature = "tuning"))]
fn launch(device: &Device, y: &mut Buffer<f32>) -> Result<(), Error> {
    let len = y.len();
    kernels::double::<1>(y).launch(device, len)
}

/// The cost makes the tuner probe for its roofline.
#[cfg(feature = "tuning")]
fn launch(device: &Device, y: &mut Buffer<f32>) -> Result<(), Error> {
    use kernlet::stats::{Collector, Mode, observe};
    use kernlet::{Cost, Element, tune::Tuner};

    const TUNER: Tuner = Tuner::new("double", &["ones", "fours"]);
    kernlet::set_board(Some(clock::start()));
    let (collector, len) = (Collector::new(), y.len());
    let _guard = observe(Mode::Execute, &collector)?;
    let cost = Cost::new(len as u64, Element::F32, 8 * len as u64);
    TUNER.run(device, &[len], |variant, device| match variant {
        0 => kernels::double::<1>(y).cost(cost).launch(device, len),
        _ => kernels::double::<4>(y).cost(cost).launch(device, len / 4),
    })?;
    let counts = collector.statistics();
    assert!(counts.probes == 4 && counts.trials > 0 && counts.launches == 1);
    Ok(())
}

#[cfg(feature = "tuning")]
mod clock {
    /// The control, value and reload registers of the board's first timer, which counts down.
    const TIMER: *mut u32 = core::ptr::with_exposed_provenance_mut(0x4000_0000);

    pub struct Clock;

    pub fn start() -> &'static Clock {
        for (register, value) in [(2, !0), (1, !0), (0, 1)] {
            // SAFETY: the board has these registers.
            unsafe { TIMER.add(register).write_volatile(value) };
        }
        &Clock
    }

    impl kernlet::Board for Clock {
        fn now(&self) -> Option<u64> {
            // SAFETY: the board has this register.
            Some(40 * u64::from(!unsafe { TIMER.add(1).read_volatile() }))
        }
    }
}
