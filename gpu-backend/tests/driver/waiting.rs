//! Waiting, and not waiting.

use crate::basic::{add, pick};
use crate::common::gpu_or_skip;
use crate::{driver, faulted_in, large_and_small, open};
use kernlet::interop::DeviceExt;
use kernlet::{Buffer, Device, DeviceKind, Error, Progress};
use pollster::block_on;
use std::pin::Pin;
use std::sync::{Arc, Mutex, mpsc};
use std::task::{Context, Wake, Waker};

#[test]
fn a_read_finishes_with_no_further_call() -> Result<(), Error> {
    for device in large_and_small() {
        // On the small device, each read takes several submissions.
        let (mut y, mut readings) = (device.zeros::<u32>(50_000)?, Vec::new());
        for value in 0..20 {
            device.fill(&mut y, value)?;
            readings.push(device.read_async(&y));
            drop(device.read_async(&y));
        }
        pick(&device.zeros(1)?, 1, &mut y.slice_mut(..1)?).launch(&device, 1)?;
        let spoiled = device.read_async(&y);
        device.fill(&mut y, 0)?;
        drop((y, device));
        assert_eq!(faulted_in(block_on(spoiled)), ("pick", "x"));
        for (value, reading) in (0..20).zip(readings).rev() {
            assert!(block_on(reading)? == [value; 50_000]);
        }
    }
    Ok(())
}

#[test]
fn a_waker_may_use_the_device() -> Result<(), Error> {
    struct Reader(Device, Buffer<u32>, mpsc::Sender<Result<Vec<u32>, Error>>);
    impl Wake for Reader {
        fn wake(self: Arc<Self>) {
            _ = self.2.send(self.0.read(&self.1));
        }
    }
    let Some(device) = open() else { return Ok(()) };
    let ((sender, answers), mut y) = (mpsc::channel(), device.zeros::<u32>(1 << 16)?);
    let waker = Waker::from(Arc::new(Reader(device.clone(), device.upload(&[7])?, sender)));
    // A read that finishes before it is first polled wakes nobody.
    loop {
        add(1, &mut y).launch(&device, 1 << 16)?;
        let mut reading = device.read_async(&y);
        if Pin::new(&mut reading).poll(&mut Context::from_waker(&waker)).is_pending() {
            assert_eq!(answers.recv().unwrap()?, [7]);
            return Ok(());
        }
    }
}

#[test]
fn a_waker_that_panics_strands_no_other_read() -> Result<(), Error> {
    struct Panicker(mpsc::Sender<()>, Mutex<mpsc::Receiver<()>>);
    impl Wake for Panicker {
        fn wake(self: Arc<Self>) {
            _ = self.0.send(()).map(|()| self.1.lock().unwrap().recv());
            panic!("on purpose");
        }
    }
    let Some(device) = open() else { return Ok(()) };
    let ((inside, is_inside), (release, is_released)) = (mpsc::channel(), mpsc::channel());
    let waker = Waker::from(Arc::new(Panicker(inside, Mutex::new(is_released))));
    let (x, mut y) = (device.upload(&[7])?, device.zeros::<u32>(1 << 16)?);
    loop {
        add(1, &mut y).launch(&device, 1 << 16)?;
        let mut reading = device.read_async(&y);
        if Pin::new(&mut reading).poll(&mut Context::from_waker(&waker)).is_pending() {
            is_inside.recv().unwrap();
            let stranded = device.read_async(&x);
            release.send(()).unwrap();
            assert_eq!(block_on(stranded)?, [7]);
            return Ok(());
        }
    }
}

#[test]
fn polling_starts_work_and_finds_its_fault() -> Result<(), Error> {
    let Some(device) = open() else { return Ok(()) };
    let (x, mut y) = (device.upload(&[1])?, device.zeros(1)?);
    pick(&x, 1, &mut y).launch(&device, 1)?;
    let mut polls = std::iter::repeat_with(|| device.poll());
    assert_eq!(faulted_in(polls.find(|it| *it != Ok(Progress::Working)).unwrap()), ("pick", "x"));
    assert_eq!((device.poll()?, driver(&device).submissions()), (Progress::Idle, 1));
    Ok(())
}

#[test]
fn a_thread_that_waits_keeps_nobody_else_waiting() -> Result<(), Error> {
    let Some(device) = open() else { return Ok(()) };
    let (mut x, mut y) = (device.upload(&[1])?, device.upload(&[10])?);
    let (stream, gpu) = (device.stream(), device.wgpu()?);
    let ((inside, is_inside), (release, is_released)) = (mpsc::channel(), mpsc::channel());
    let mut launches = 0;
    while stream.poll()? == Progress::Idle {
        add(1, &mut x).launch(&stream, 1 << 16)?;
        launches += 1;
    }
    // The stream's work is unsettled, so wgpu calls this from inside the thread's wait.
    let hold = move || _ = inside.send(()).map(|()| is_released.recv());
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| {
            gpu.queue().on_submitted_work_done(hold);
            stream.flush()
        });
        is_inside.recv().unwrap();
        add(1, &mut y).launch(&device, 1)?;
        device.poll()?;
        release.send(()).unwrap();
        waiter.join().unwrap()
    })?;
    assert_eq!((device.read(&x)?, device.read(&y)?), (vec![1 + launches], vec![11]));
    Ok(())
}

#[test]
fn threads_share_a_stream_through_large_writes() -> Result<(), Error> {
    let Some(device) = large_and_small().last() else { return Ok(()) };
    let stream = device.stream();
    let work = |thread: u32| -> Result<(), Error> {
        let mut y = stream.zeros(60_000)?;
        for value in (0..20).map(|round| round * 4 + thread) {
            stream.write(&mut y, &[value; 60_000]).and_then(|()| stream.sync())?;
            assert!(stream.read(&y)? == [value; 60_000]);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads = [0, 1, 2].map(|thread| scope.spawn(move || work(thread)));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
fn the_machines_gpu_opens_in_the_background() -> Result<(), Error> {
    fn sendable<T: Send>(future: T) -> T {
        future
    }
    let opened = block_on(sendable(kernlet::gpu_async()));
    assert_eq!(opened, kernlet::gpu());
    let Some(device) = gpu_or_skip(opened.ok()) else { return Ok(()) };
    let (devices, adapters) = (kernlet::devices(), kernlet::interop::adapters());
    assert_eq!((devices.len(), &devices[1]), (1 + adapters.len(), &device));
    assert!(adapters.iter().any(|adapter| adapter.properties() == *device.properties()));
    if std::env::var_os("KERNLET_DEVICE").is_none() {
        assert_ne!(kernlet::best()?.properties().kind, DeviceKind::SoftwareGpu);
    }
    Ok(())
}
