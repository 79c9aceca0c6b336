//! Where a fault shows, and where it does not.

use crate::devices::{Outcome, on_each, on_each_native, overran, overrun, poll_to_the_end};
use crate::kernels::{add, double, expect_zero};
use crate::support::{Probe, leak};
use kernlet::{Buffer, Device, Error, Progress};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

fn ones<const N: usize>(device: &Device) -> [Buffer<u32>; N] {
    [(); N].map(|()| device.upload(&[1]).unwrap())
}

/// The kernel and the argument that a fault names.
fn blamed<T>(outcome: Result<T, Error>) -> Option<(&'static str, &'static str)> {
    let Err(Error::Fault(fault)) = outcome else { return None };
    Some((fault.kernel, fault.subject))
}

#[test]
fn a_fault_spoils_a_buffer_until_all_of_it_is_replaced() -> Outcome {
    type Replace<'a> = &'a dyn Fn(&mut Buffer<u32>) -> Outcome;
    on_each(|device| {
        for len in [0, 1, 1000] {
            let (fives, mut y) = (vec![5; len], device.zeros(len)?);
            let replacements: [Replace<'_>; 4] = [
                &|y| device.write(y, &fives),
                &|y| device.fill(y, 5),
                &|y| device.copy(&device.upload(&fives)?, y),
                &|y| device.fill(&mut y.slice_mut(..)?, 5),
            ];
            for replace in replacements {
                overrun(device, &mut y)?;
                assert!(overran(device.read(&y)) && overran(device.read(&y)));
                assert_eq!(device.sync(), Ok(()), "the read has given it");
                replace(&mut y)?;
                assert_eq!(device.read(&y)?, fives);
            }
        }
        Ok(())
    })
}

#[test]
fn replacing_part_of_a_spoiled_buffer_or_launching_over_it_does_not_mend_it() -> Outcome {
    on_each(|device| {
        let mut y = device.zeros(2)?;
        overrun(device, &mut y)?;
        device.write(&mut y.slice_mut(..1)?, &[5])?;
        device.fill(&mut y.slice_mut(1..)?, 5)?;
        double(&[1, 2], &mut y).launch(device, 2)?;
        assert!(overran(device.read(&y)));
        Ok(())
    })
}

#[test]
fn a_fault_reaches_later_work_and_no_other() -> Outcome {
    on_each(|device| {
        let [mut source, mut before, mut after, mut later, mut apart] = ones(device);
        double(&source, &mut before).launch(device, 1)?;
        overrun(device, &mut source)?;
        double(&source, &mut after).launch(device, 1)?;
        device.copy(&after, &mut later)?;
        drop(after);
        double(&before, &mut apart).launch(device, 1)?;
        device.write(&mut source, &[3])?;

        assert!(overran(device.read(&later)));
        let good = [&source, &before, &apart].map(|buffer| device.read(buffer).unwrap()[0]);
        assert_eq!(good, [3, 2, 4]);
        Ok(())
    })
}

#[test]
fn a_buffer_that_is_mended_in_the_queue_can_be_used_at_once() -> Outcome {
    on_each(|device| {
        let [mut x, mut y] = ones(device);
        overrun(device, &mut x)?;
        device.flush()?;
        device.fill(&mut x, 4)?;
        double(&x, &mut y).launch(device, 1)?;
        assert_eq!(device.read(&y)?, [8]);
        Ok(())
    })
}

#[test]
fn a_known_fault_spares_the_launches_queued_before_it() -> Outcome {
    on_each(|device| {
        let [mut bad, mut x, mut y] = ones(device);
        overrun(device, &mut bad)?;
        device.flush()?;
        double(&x, &mut y).launch(device, 1)?;
        double(&bad, &mut x).launch(device, 1)?;
        assert!(overran(device.read(&x)));
        assert_eq!(device.read(&y)?, [2]);
        Ok(())
    })
}

#[test]
fn the_first_cause_is_the_one_given() -> Outcome {
    on_each(|device| {
        let [mut x, mut y] = ones(device);
        overrun(device, &mut x)?;
        add(&x, 1, &mut y).launch(device, 2)?;
        assert!(overran(device.read(&y)));
        Ok(())
    })
}

#[test]
fn work_on_a_buffer_that_is_known_to_be_spoiled_is_skipped() -> Outcome {
    static RUNS: AtomicU32 = AtomicU32::new(0);
    let body = leak(|_, _, _| {
        RUNS.fetch_add(1, Relaxed);
        None
    });
    on_each_native(|device| {
        let [mut x, mut y, mut z] = ones(device);
        Probe::<false>::call(body, &x, &mut z).launch(device, 1)?;
        overrun(device, &mut x)?;
        // The CPU looks when a launch's turn comes, and the mock when it is submitted.
        if !device.properties().shares_memory() {
            device.flush()?;
        }
        Probe::<false>::call(body, &x, &mut y).launch(device, 1)?;
        assert!(overran(device.read(&y)));
        assert_eq!(RUNS.swap(0, Relaxed), 1);
        Ok(())
    })
}

#[test]
fn a_launch_that_no_read_would_answer_for_gives_its_fault_at_once() -> Outcome {
    on_each(|device| {
        let [one, mut bad] = ones(device);
        assert!(overran(double(&[1, 2], &mut [0]).launch(device, 2)));
        assert_eq!(blamed(expect_zero(&one).launch(device, 1)), Some(("expect_zero", "not zero")));
        overrun(device, &mut bad)?;
        assert!(overran(double(&bad, &mut [0]).launch(device, 1)));
        assert_eq!(device.read(&one)?, [1]);
        device.sync()
    })
}

#[test]
fn a_program_that_never_reads_hears_of_a_fault_once() -> Outcome {
    on_each(|device| {
        for listen in [poll_to_the_end, Device::sync] {
            overrun(device, &mut device.zeros(1)?)?;
            assert!(overran(listen(device)));
            listen(device)?;
            assert_eq!(device.poll(), Ok(Progress::Idle));
        }
        overrun(device, &mut device.zeros(1)?)?;
        device.flush()?;
        assert!(overran(device.poll()), "a flush leaves it");
        Ok(())
    })
}

#[test]
fn reading_one_fault_does_not_hide_another() -> Outcome {
    on_each(|device| {
        let [mut first, mut second] = ones(device);
        overrun(device, &mut first)?;
        add(&[1, 2], 1, &mut second).launch(device, 2)?;
        device.flush()?;
        assert!(overran(device.read(&first)));
        assert_eq!(blamed(device.sync()), Some(("add", "y")));
        device.sync()
    })
}

#[test]
fn a_new_buffer_does_not_inherit_a_fault() -> Outcome {
    on_each(|device| {
        device.set_idle_buffers(4)?;
        for _ in 0..3 {
            let mut y = device.zeros(3)?;
            assert_eq!(device.read(&y)?, [0; 3]);
            double(&[1; 4], &mut y).launch(device, 4)?;
        }
        assert!(overran(device.sync()));
        Ok(())
    })
}

#[cfg(feature = "std")]
#[test]
fn a_kernel_that_panics_spoils_what_it_writes_and_no_more() -> Outcome {
    use crate::devices::{on_these, queueing_cpu};
    let body = leak(|_, _, _| panic!("on purpose"));
    let cpu = |threads| kernlet::cpu_with(kernlet::Simd::best(), threads);
    on_these([cpu(1), cpu(3), kernlet::driver::open(queueing_cpu())], |device| {
        let panicked = Error::Panicked(kernlet::Message::new("on purpose"));
        let [x, mut y] = ones(device);
        Probe::<false>::call(body, &x, &mut y).launch(device, 100)?;
        assert_eq!(poll_to_the_end(device), Err(panicked.clone()));
        assert_eq!(device.read(&y), Err(panicked));
        device.fill(&mut y, 0)?;
        double(&x, &mut y).launch(device, 1)?;
        poll_to_the_end(device)?;
        assert_eq!(device.read(&y)?, [2]);
        Ok(())
    })
}
