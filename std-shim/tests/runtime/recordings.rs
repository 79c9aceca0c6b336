//! Recording work, and replaying it.

use crate::devices::{Outcome, on_each, overran, patiently};
use crate::kernels::{Options, add, double, expect_zero, poke, shapes};
use crate::reads::block_on;
use kernlet::lang::vec2;
use kernlet::{Buffer, Device, Error, Limit, Recording};
use std::thread;

/// Two launches, which leave `x` two higher.
fn ping_pong(device: &Device, x: &mut Buffer<u32>) -> Result<Recording, Error> {
    let (len, mut y) = (x.len(), device.zeros(x.len())?);
    device.record(|tape| {
        add(x, 1, &mut y).launch(tape, len)?;
        add(&y, 1, x).launch(tape, len)
    })
}

#[test]
fn a_ping_pong_pair_replays_with_new_contents_and_scalars() -> Outcome {
    on_each(|device| {
        let mut x = device.upload(&[0, 1])?;
        let mut pair = ping_pong(device, &mut x)?;
        assert_eq!((pair.launches(), device.read(&x)?), (2, vec![0, 1]));
        (0..100).try_for_each(|_| device.replay(&pair))?;
        assert_eq!(device.read(&x)?, [200, 201]);

        // A change does not reach the replays that are queued already.
        device.write(&mut x, &[5, 0])?;
        device.replay(&pair)?;
        pair.set("amount", 10u32)?;
        device.stream().replay(&pair)?;
        pair.set_in(1.., "amount", 300u32)?;
        device.replay(&pair)?;
        drop(pair);
        assert_eq!(device.read(&x)?, [337, 332]);
        Ok(())
    })
}

#[test]
fn scalars_of_every_shape_can_be_set() -> Outcome {
    on_each(|device| {
        let (mut y, options) = (device.zeros(4)?, |on| Options { on, step: (-3, vec2(7, 8)) });
        let mut recording = device
            .record(|tape| shapes(1.0, [2, 3], &mut y, &options(false), 4).launch(tape, 1))?;
        let replayed = |it: &Recording| device.replay(it).and_then(|()| device.read(&y));
        assert_eq!(replayed(&recording)?, [1, 5, 8, 4]);
        recording.set("options", options(true))?;
        recording.set("gain", -6.5f32)?;
        assert_eq!(replayed(&recording)?, [-6, 5, -3, 4]);
        recording.set("row", [-30_000i16, 1])?;
        recording.set("count", 9usize)?;

        let wrong = |name, expected| Err(Error::Scalar { name, expected });
        assert_eq!(recording.set("gain", 1u32), wrong("gain", Some("f32")));
        assert_eq!(recording.set("row", [1i16; 3]), wrong("row", Some("[i16; 2]")));
        assert_eq!(recording.set("y", 1), wrong("y", None));
        assert_eq!(recording.set_in(1.., "gain", 1f32), wrong("gain", None));
        if let Ok(count) = usize::try_from(1u64 << 32) {
            let over = Error::limit(Limit::Argument("count"), 1 << 32, u32::MAX.into());
            assert_eq!(recording.set("count", count), Err(over));
        }
        assert_eq!(replayed(&recording)?, [-6, -29_999, -3, 9]);
        Ok(())
    })
}

#[test]
fn a_recording_holds_its_buffers_until_it_is_dropped() -> Outcome {
    on_each(|device| {
        device.set_idle_buffers(4)?;
        let (x, mut y) = (device.upload(&[1, 2])?, device.zeros(1)?);
        let recording = device.record(|tape| double(&x.slice(1..)?, &mut y).launch(tape, 1))?;
        drop(x);
        let successor = device.upload(&[7, 7])?;
        device.replay(&recording)?;
        assert_eq!(device.memory().used, 20);
        drop((recording, successor));
        assert_eq!((device.memory().used, device.read(&y)?), (4, vec![4]));
        Ok(())
    })
}

#[test]
fn transfers_new_buffers_and_replays_are_recorded_too() -> Outcome {
    static TABLE: [u32; 1] = [50];
    on_each(|device| {
        let mut y = device.zeros(5)?;
        let recording = device.record(|tape| {
            let (mut zeroed, mut owned) = (tape.zeros(1)?, tape.take_over(vec![10])?);
            tape.replay(&ping_pong(device, &mut zeroed)?)?;
            tape.stream().replay(&ping_pong(tape, &mut owned)?)?;
            tape.copy(&zeroed, &mut y.slice_mut(0..1)?)?;
            tape.copy(&owned, &mut y.slice_mut(1..2)?)?;
            tape.write(&mut y.slice_mut(2..3)?, &[30])?;
            tape.fill(&mut y.slice_mut(3..4)?, 40)?;
            tape.copy(&tape.constant(&TABLE)?, &mut y.slice_mut(4..)?)
        })?;
        assert_eq!(device.read(&y)?, [0; 5]);
        for _ in 0..3 {
            device.fill(&mut y, 1)?;
            device.replay(&recording)?;
            assert_eq!(device.read(&y)?, [2, 12, 30, 40, 50]);
        }
        Ok(())
    })
}

#[test]
fn what_cannot_be_recorded_is_an_error() -> Outcome {
    let is_refused = |outcome: &Outcome| matches!(outcome, Err(Error::Recording { .. }));
    on_each(|device| {
        let (mut y, foreign, mut escaped) = (device.zeros(1)?, kernlet::cpu().zeros(1)?, None);
        let empty = device.record(|tape| {
            let outcomes = [
                double(&[1], &mut y).launch(tape, 1),
                double(&y, &mut [0]).launch(tape, 1),
                tape.read(&y).map(drop),
                block_on(tape.read_async(&y)).map(drop),
                tape.copy(&foreign, &mut y),
                tape.fill(&mut [0], 1),
                tape.flush(),
                tape.sync(),
                tape.poll().map(drop),
            ];
            assert!(outcomes.iter().all(is_refused), "{outcomes:?}");
            escaped = Some(tape.clone());
            Ok(())
        })?;
        assert!(is_refused(&escaped.unwrap().fill(&mut y, 1)));
        assert_eq!(
            kernlet::cpu().replay(&empty),
            Err(Error::WrongDevice { argument: "recording" })
        );
        device.replay(&empty)?;

        let failed = device.record(|tape| tape.zeros::<u32>(9).and(Err(Error::DeviceLost)));
        assert_eq!(failed.err(), Some(Error::DeviceLost));
        assert_eq!((device.read(&y)?, device.memory().used), (vec![0], 4));
        Ok(())
    })
}

#[test]
fn a_replay_reports_its_faults() -> Outcome {
    on_each(|device| {
        let (x, mut y) = (device.upload(&[1, 2])?, device.zeros(1)?);
        let overrunning = device.record(|tape| double(&x, &mut y).launch(tape, 2))?;
        let checking = device.record(|tape| expect_zero(&x).launch(tape, 1))?;
        device.replay(&overrunning)?;
        assert!(overran(device.read(&y)));
        device.replay(&checking)?;
        assert!(matches!(device.sync(), Err(Error::Fault(fault)) if fault.subject == "not zero"));
        Ok(())
    })
}

/// A replay writes a buffer that others may have borrowed.
#[test]
fn a_read_that_races_with_replays_sees_whole_launches() -> Outcome {
    on_each(|device| {
        let (mut x, mut y) = (device.zeros::<u32>(4000)?, device.zeros(4000)?);
        // With no `std` a replay may be refused part-way, so each is one launch.
        let there = device.record(|tape| add(&x, 1, &mut y).launch(tape, 4000))?;
        let back = device.record(|tape| add(&y, 1, &mut x).launch(tape, 4000))?;
        thread::scope(|scope| {
            let steps = [&there, &back].into_iter().cycle().take(100);
            let replays =
                scope.spawn(|| { steps }.try_for_each(|it| patiently(|| device.replay(it))));
            let mut last = 0;
            while !replays.is_finished() {
                let seen = patiently(|| device.read(&x))?;
                assert!(seen[0] >= last && seen.iter().all(|&value| value == seen[0]));
                last = seen[0];
                thread::yield_now();
            }
            replays.join().unwrap()
        })?;
        assert!(device.read(&x)? == [100; 4000]);
        Ok(())
    })
}

#[test]
fn an_unsafe_kernel_keeps_the_arguments_that_its_caller_vouched_for() -> Outcome {
    on_each(|device| {
        let mut y = device.zeros(2)?;
        // SAFETY: the index is inside `y`.
        let mut recording = device.record(|tape| unsafe { poke(1, &mut y) }.launch(tape, 1))?;
        assert!(matches!(recording.set("index", 9usize), Err(Error::Recording { .. })));
        device.replay(&recording)?;
        assert_eq!(device.read(&y)?, [0, 1]);
        Ok(())
    })
}
