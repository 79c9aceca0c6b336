//! Reads that are awaited.

use crate::devices::{self, Outcome, on_each, overran, overrun};
use crate::kernels::double;
use crate::meeting::elsewhere;
use kernlet::Error;
use std::pin::Pin;
use std::sync::{Arc, Condvar, Mutex};
use std::task::{Context, Poll, Wake, Waker};

/// A waker that a thread can wait for.
#[derive(Default)]
pub struct Alarm(Mutex<bool>, Condvar);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        *self.0.lock().unwrap() = true;
        self.1.notify_all();
    }
}

impl Alarm {
    pub fn poll<F: Future + Unpin>(self: &Arc<Self>, future: &mut F) -> Poll<F::Output> {
        Pin::new(future).poll(&mut Context::from_waker(&Waker::from(Arc::clone(self))))
    }

    pub fn wait(&self) {
        *self.1.wait_while(self.0.lock().unwrap(), |rung| !*rung).unwrap() = false;
    }
}

/// An executor that polls only when it is woken, and never calls the device.
pub fn block_on<F: Future + Unpin>(mut future: F) -> F::Output {
    let alarm = Arc::new(Alarm::default());
    loop {
        match alarm.poll(&mut future) {
            Poll::Ready(output) => return output,
            Poll::Pending => alarm.wait(),
        }
    }
}

#[test]
fn a_read_gives_the_contents_as_of_its_call() -> Outcome {
    on_each(|device| {
        let (mut x, mut y, mut readings) = (device.upload(&[0, 1])?, device.zeros(2)?, Vec::new());
        for _ in 0..20 {
            double(&x, &mut y).launch(device, 2)?;
            readings.push(device.read_async(&y.slice(1..)?));
            (x, y) = (y, x);
        }
        drop((x, y));
        for (nth, reading) in readings.into_iter().enumerate().rev() {
            assert_eq!(elsewhere(|| block_on(reading))?, [2 << nth]);
        }
        Ok(())
    })
}

#[test]
fn a_read_of_any_size_arrives() -> Outcome {
    on_each(|device| {
        for len in [0, 5, 3_000_001] {
            let bytes = &[1u8, 2, 3].repeat(len / 3 + 1)[..len];
            assert!(block_on(device.read_async(&device.upload(bytes)?))? == bytes);
        }
        assert_eq!(block_on(device.read_async(&[1, 2]))?, [1, 2]);
        Ok(())
    })
}

#[test]
fn a_read_gives_a_fault_unless_it_is_dropped() -> Outcome {
    on_each(|device| {
        let mut y = device.zeros(1)?;
        overrun(device, &mut y)?;
        drop(device.read_async(&y));
        assert!(overran(device.sync()));

        device.fill(&mut y, 0)?;
        let before = device.read_async(&y);
        overrun(device, &mut y)?;
        let after = device.read_async(&y);
        device.fill(&mut y, 0)?;
        assert!(overran(block_on(after)));
        assert_eq!(block_on(before)?, [0]);

        let foreign = kernlet::cpu().zeros::<u8>(1)?;
        let wrong = Error::WrongDevice { argument: "from" };
        assert_eq!(block_on(device.read_async(&foreign)), Err(wrong));
        device.sync()
    })
}

#[test]
fn a_read_outlives_its_buffer_and_its_device() -> Outcome {
    let _alone = devices::alone();
    for device in devices::all() {
        let mut y = device.zeros(1)?;
        double(&device.upload(&[4])?, &mut y).launch(&device, 1)?;
        let (reading, unwanted) = (device.read_async(&y), device.read_async(&y));
        drop((y, device, unwanted));
        assert_eq!(block_on(reading)?, [8]);
    }
    Ok(())
}
