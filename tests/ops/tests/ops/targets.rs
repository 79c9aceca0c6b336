//! Temporaries and choices, and the rig that the other tests rely on.

use crate::support::{Sweep, assert_close};
use kernlet::ops::{Class, Here, Outliers, Target, Variants, histogram};
use kernlet::{Error, Input};

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(lazy)]
    pub fn count(step: f32, y: &mut [f32]) {
        let i = global_id().x;
        if i < y.len() {
            y[i] = i as f32 * step;
        }
    }

    #[kernel(lazy, only = cpu)]
    pub fn on_cpu(x: &[f32], y: &mut [f32]) {
        let i = global_id().x;
        if i < y.len() {
            y[i] = x[i];
        }
    }

    #[kernel(lazy, only = cpu, group = 1)]
    pub fn greedy(at: usize, y: &mut [f32]) {
        let mut memory = shared::<[f32; 1 << 20]>();
        memory[at] = 1.0;
        y[0] = memory[y.len()];
    }

    #[kernel(only = gpu)]
    pub fn on_gpu(x: &[f32], y: &mut [f32]) {
        let i = global_id().x;
        if i < y.len() {
            y[i] = x[i];
        }
    }
}

const COUNT: Variants = Variants::new("count", &["gpu", "staged", "direct"]).within::<f32>(1e-6);

/// `step` is what the last variant counts by.
fn count<O: Target>(on: &O, step: f32, y: &mut [f32]) -> Result<(), Error> {
    let len = y.len();
    on.choose(&COUNT, &[len], |variant, on| match (variant, on.hardware().class == Class::Gpu) {
        (0, true) | (1, false) => {
            let mut staged = on.temporary::<f32>(len)?;
            on.run(kernels::count(1.0, &mut staged), len)?;
            match variant {
                0 => on.run(kernels::on_gpu(&staged, y), len),
                _ => on.run(kernels::on_cpu(&staged, y), len),
            }
        }
        (2, _) => on.run(kernels::count(step, y), len),
        _ => Err(Error::Unfit),
    })
}

fn sweep_count(step: f32) {
    let mut sweep = Sweep::default();
    sweep.check(step, |on| {
        let mut y = [9.0; 3];
        count(on, step, &mut y).map(|()| assert_close(&y, &[0.0, 1.0, 2.0], 0.0, 0.0))
    });
    sweep.assert_covers("count");
}

#[test]
fn a_sweep_uses_every_variant() {
    sweep_count(1.0);
}

#[test]
#[should_panic = "direct"]
fn a_sweep_finds_a_wrong_variant_that_is_not_the_default() {
    sweep_count(2.0);
}

#[test]
fn here_passes_over_a_variant_that_has_no_room() {
    let mut y = [9.0; 3];
    count(&Here::new(), 2.0, &mut y).unwrap();
    assert_eq!(y, [0.0, 1.0, 2.0]);
    count(&Here::with_scratch(&mut [0u8; 8]), 2.0, &mut y).unwrap();
    assert_eq!(y, [0.0, 2.0, 4.0]);
}

#[test]
fn here_moves_to_another_thread_with_its_scratch_memory() {
    let (mut scratch, mut y) = ([0u8; 128], [9.0; 3]);
    let (here, out) = (Here::with_scratch(&mut scratch), &mut y);
    std::thread::scope(|scope| scope.spawn(move || count(&here, 2.0, out)).join().unwrap())
        .unwrap();
    assert_eq!(y, [0.0, 1.0, 2.0]);
}

#[test]
fn here_refuses_a_kernel_that_could_overflow_the_stack() {
    let error = Here::new().run(kernels::greedy(1, &mut [0.0]), 1).unwrap_err();
    assert!(error.to_string().contains("scratch memory for `greedy`"), "{error}");
}

#[test]
fn scratch_memory_is_given_back_in_any_order() {
    let mut scratch = [0u8; 64 * 4];
    let here = Here::with_scratch(&mut scratch);
    for _ in 0..3 {
        let [a, b, c] = [(); 3].map(|()| here.temporary::<f32>(16).unwrap());
        let places = [&a, &b, &c].map(|it| format!("{:?}", it.bind().place));
        assert!(places[0] != places[1] && places[1] != places[2] && places[0] != places[2]);
        let error = here.temporary::<f32>(17).unwrap_err();
        assert!(matches!(error, Error::OutOfMemory { requested: 68, limit: 256, .. }), "{error}");
        drop((a, c));
        assert!(here.temporary::<f32>(16).is_ok());
    }
    assert!(here.temporary::<f64>(usize::MAX).is_err());
}

#[test]
fn a_kernel_for_one_side_is_refused_by_the_other() {
    let (x, mut y) = ([1.0], [0.0]);
    let refusal = Err(Error::Unsupported { kernel: "on_gpu", feature: "a GPU" });
    assert_eq!(kernels::on_gpu(&x, &mut y).run(1), refusal);
    assert_eq!(kernels::on_gpu(&x, &mut y).launch(&kernlet::cpu(), 1), refusal);
    Sweep::default().check((), |on| {
        let outcome = on.run(kernels::on_cpu(&x, &mut y), 1);
        // The checker runs any kernel, whatever it is passed off as.
        let is_refused = on.is_gpu() && on.device.properties().kind != kernlet::DeviceKind::Checker;
        assert_eq!(matches!(outcome, Err(Error::Unsupported { .. })), is_refused);
        Ok(())
    });
}

#[test]
fn a_temporary_is_not_spoiled_by_the_failure_of_an_earlier_buffer() {
    Sweep::default().check((), |on| {
        let device = &on.device.stream();
        let (short, mut y) = (device.zeros::<f32>(1)?, device.zeros::<f32>(777)?);
        match on.is_gpu() {
            true => kernels::on_gpu(&short, &mut y).launch(device, 777)?,
            false => kernels::on_cpu(&short, &mut y).launch(device, 777)?,
        }
        assert!(matches!(device.read(&y), Err(Error::Fault(_))));
        drop(y);
        let mut again = device.temporary::<f32>(777)?;
        kernels::count(1.0, &mut again).launch(device, 777)?;
        assert_eq!(device.read(&again)?[776], 776.0);
        Ok(())
    });
}

#[test]
fn a_recorded_temporary_is_not_spoiled_by_an_earlier_replay() -> Result<(), Error> {
    for device in kernlet::devices().iter().map(|device| device.stream()) {
        let (mut values, mut out) = (device.upload(&[0u32, 7])?, device.zeros::<u32>(2)?);
        let recording = device.record(|device| {
            let mut bins = device.temporary::<u32>(2)?;
            histogram(device, &values, Outliers::Fail, &mut bins)?;
            device.copy(&bins, &mut out)
        })?;
        device.replay(&recording)?;
        assert!(matches!(device.read(&out), Err(Error::Fault(_))));
        device.write(&mut values, &[1, 1])?;
        device.replay(&recording)?;
        assert_eq!(device.read(&out)?, [0, 2]);
    }
    Ok(())
}

#[test]
fn a_recording_changes_no_argument_of_the_librarys_kernels() -> Result<(), Error> {
    let device = kernlet::cpu();
    let (x, mut y) = (device.upload(&[1u32; 4])?, device.zeros(4)?);
    let mut recording = device.record(|on| kernlet::ops::prefix_sum(on, &x, &mut y))?;
    assert_eq!(recording.set("len", 2usize), Err(Error::Scalar { name: "len", expected: None }));
    device.replay(&recording)?;
    assert_eq!(device.read(&y)?, [1, 2, 3, 4]);
    Ok(())
}
