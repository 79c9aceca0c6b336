//! A program that has its own wgpu device, buffers and encoders.

use crate::basic::{add, count_groups, pick};
use crate::common::gpu_or_skip;
use crate::faulted_in;
use kernlet::interop::wgpu::util::{BufferInitDescriptor, DeviceExt as _};
use kernlet::interop::wgpu::{self, BufferUsages};
use kernlet::interop::{BufferExt, DeviceExt, adopt};
use kernlet::{Device, Error};
use pollster::block_on;
use std::sync::{Arc, Mutex};

/// A device with wgpu's defaults, whose handlers note what they hear.
struct Host {
    gpu: wgpu::Device,
    device: Device,
    heard: Arc<Mutex<Vec<&'static str>>>,
}

impl Host {
    fn open() -> Option<Self> {
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        let request = wgpu::Instance::new(descriptor).request_adapter(&Default::default());
        let adapter = gpu_or_skip(block_on(request).ok())?;
        let (gpu, queue) = block_on(adapter.request_device(&Default::default())).unwrap();
        let heard = Arc::new(Mutex::new(Vec::new()));
        let (errors, losses) = (heard.clone(), heard.clone());
        gpu.on_uncaptured_error(Arc::new(move |_| errors.lock().unwrap().push("error")));
        gpu.set_device_lost_callback(move |_, _| losses.lock().unwrap().push("lost"));
        Some(Self { device: adopt(gpu.clone(), queue).unwrap(), gpu, heard })
    }

    fn buffer(&self, words: &[u32], usage: BufferUsages) -> wgpu::Buffer {
        let contents = bytemuck::cast_slice(words);
        self.gpu.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    }

    fn encoder(&self) -> wgpu::CommandEncoder {
        self.gpu.create_command_encoder(&Default::default())
    }

    /// Reads words with no help from Kernlet.
    fn read(&self, buffer: &wgpu::Buffer, len: usize) -> Vec<u32> {
        let staging = self.buffer(&vec![0; len], BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let mut encoder = self.encoder();
        encoder.copy_buffer_to_buffer(buffer, 0, &staging, 0, staging.size());
        encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, .., Result::unwrap);
        self.gpu.queue().submit([encoder.finish()]);
        self.gpu.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        bytemuck::cast_slice(&staging.get_mapped_range(..).unwrap()).to_vec()
    }

    fn heard(&self) -> Vec<&'static str> {
        self.heard.lock().unwrap().clone()
    }
}

fn refusal<T>(result: Result<T, Error>) -> String {
    match result.err() {
        Some(Error::Interop(reason)) => reason.to_string(),
        other => panic!("{other:?} is not a refusal to share"),
    }
}

#[test]
fn the_owners_handlers_hear_only_what_is_theirs() -> Result<(), Error> {
    let Some(host) = Host::open() else { return Ok(()) };
    let device = &host.device;
    assert!(!device.properties().has_i64 && *device.wgpu()? == host.gpu);
    let mut y = device.upload(&[1])?;
    add(1, &mut y).launch(device, 1)?;
    assert!(matches!(device.zeros_with::<u32>(1, BufferUsages::MAP_READ), Err(Error::Driver(_))));
    assert!(host.heard().is_empty());

    host.gpu.queue().write_buffer(y.wgpu()?, 1 << 20, &[0; 4]);
    assert_eq!((device.read(&y)?, host.heard()), (vec![2], vec!["error"]));

    add(1, &mut y).launch(device, 1)?;
    host.gpu.destroy();
    assert_eq!(device.sync(), Err(Error::DeviceLost));
    assert_eq!(device.read(&y), Err(Error::DeviceLost));
    assert_eq!(device.poll(), Err(Error::DeviceLost));
    assert_eq!(host.heard(), ["error", "lost"]);
    Ok(())
}

#[test]
fn a_callback_that_a_submission_runs_gets_an_error_and_does_not_hang() -> Result<(), Error> {
    let Some(host) = Host::open() else { return Ok(()) };
    let (y, device) = (host.device.upload(&[1])?, host.device.clone());
    host.device.sync()?;
    let (sender, answer) = std::sync::mpsc::channel();
    host.gpu.queue().on_submitted_work_done(move || sender.send(device.poll()).unwrap());
    assert_eq!(host.device.read(&y)?, [1]);
    assert_eq!(answer.recv().unwrap(), Err(Error::Reentrant));
    Ok(())
}

#[test]
fn buffers_go_in_and_out_with_no_copy() -> Result<(), Error> {
    let Some(host) = Host::open() else { return Ok(()) };
    let device = &host.device;
    for len in [1, 3, 4, 5, 1001] {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let theirs = host.buffer(&vec![0; len], usage);
        let mut y = device.import::<u32>(theirs.clone())?;
        assert!(y.len() == len && *y.wgpu()? == theirs);
        host.gpu.queue().write_buffer(&theirs, 0, bytemuck::cast_slice(&vec![5u32; len]));
        add(1, &mut y).launch(device, len)?;
        count_groups(&mut y).launch(device, len)?;
        device.submit()?;
        assert_eq!(host.read(&theirs, len), vec![7; len]);
    }

    let usages = BufferUsages::VERTEX | BufferUsages::INDIRECT;
    let mut y = device.zeros_with::<u32>(3, usages)?;
    add(4, &mut y).launch(device, 3)?;
    let ours = y.wgpu()?.clone();
    drop(y);
    device.submit()?;
    assert!(ours.usage().contains(usages));
    assert_eq!((host.read(&ours, 3), host.heard()), (vec![4; 3], vec![]));
    Ok(())
}

#[test]
fn a_buffer_needs_no_usage_but_storage() -> Result<(), Error> {
    let Some(host) = Host::open() else { return Ok(()) };
    let device = &host.device;
    let mut y = device.import::<u32>(host.buffer(&[9; 7], BufferUsages::STORAGE))?;
    device.write(&mut y.slice_mut(..2)?, &[1, 2])?;
    device.fill(&mut y.slice_mut(2..4)?, 0)?;
    device.copy(&device.upload(&[5])?, &mut y.slice_mut(6..)?)?;
    add(10, &mut y).launch(device, 7)?;
    assert_eq!(device.read(&y)?, [11, 12, 10, 10, 19, 19, 15]);
    assert!(
        device.read(&device.import::<u32>(host.buffer(&[], BufferUsages::STORAGE))?)?.is_empty()
    );
    assert!(host.heard().is_empty());
    Ok(())
}

#[test]
fn what_cannot_be_shared_says_why() -> Result<(), Error> {
    let Some((host, other)) = Host::open().zip(Host::open()) else { return Ok(()) };
    let (device, usage) = (&host.device, BufferUsages::STORAGE);
    let import = |buffer| refusal(device.import::<u64>(buffer));
    assert!(import(host.buffer(&[0; 2], BufferUsages::VERTEX)).contains("`STORAGE`"));
    assert!(import(host.buffer(&[0; 3], usage)).contains("8-byte elements"));
    assert!(import(other.buffer(&[0; 2], usage)).contains("Device"));
    let destroyed = host.buffer(&[0; 2], usage);
    destroyed.destroy();
    assert!(import(destroyed).contains("destroyed"));
    let odd = wgpu::BufferDescriptor { label: None, size: 5, usage, mapped_at_creation: false };
    assert!(refusal(device.import::<u8>(host.gpu.create_buffer(&odd))).contains("multiple of 4"));
    assert!(refusal(adopt(host.gpu.clone(), other.gpu.queue())).contains("queue"));
    assert!(refusal(kernlet::cpu().wgpu()).ends_with("is not a wgpu device"));
    assert!(refusal(kernlet::cpu().zeros::<u8>(1)?.wgpu()).ends_with("is not a wgpu device"));
    assert!(host.heard().is_empty() && other.heard().is_empty());
    Ok(())
}

#[test]
fn a_launch_takes_its_place_in_the_callers_encoder() -> Result<(), Error> {
    let Some(host) = Host::open() else { return Ok(()) };
    let device = &host.device;
    let (mut y, seen) = (device.upload(&[1, 2, 3])?, device.zeros::<u32>(3)?);
    let (grid, mut unrelated) = (device.upload(&[2])?, device.upload(&[0])?);
    add(10, &mut y).launch(device, 3)?;

    let mut encoder = host.encoder();
    add(100, &mut y.slice_mut(1..)?).launch(&device.encoding(&mut encoder)?, 2)?;
    encoder.copy_buffer_to_buffer(y.wgpu()?, 0, seen.wgpu()?, 0, 12);
    let encoding = device.encoding(&mut encoder)?;
    count_groups(&mut y).launch_indirect(&encoding, &grid)?;
    assert_eq!(add(1, &mut [0]).launch(&encoding, 1), Err(Error::WrongDevice { argument: "y" }));

    // Other work neither waits for the encoder nor disturbs its arguments.
    add(5, &mut unrelated).launch(device, 1)?;
    device.exclusive(Device::sync)??;
    assert_eq!(device.read(&unrelated)?, [5]);
    host.gpu.queue().submit([encoder.finish()]);
    assert_eq!((device.read(&seen)?, device.read(&y)?), (vec![11, 112, 113], vec![12, 113, 113]));
    assert!(host.heard().is_empty());
    Ok(())
}

#[test]
fn a_launch_in_an_encoder_reports_its_failure() -> Result<(), Error> {
    let Some(host) = Host::open() else { return Ok(()) };
    let device = &host.device;
    let [x, mut bad, mut derived, mut good] = [5; 4].map(|n| device.upload(&[n]).unwrap());
    let mut encoder = host.encoder();
    let encoding = device.encoding(&mut encoder)?;
    pick(&x, 1, &mut bad).launch(&encoding, 1)?;
    pick(&bad, 0, &mut derived).launch(&encoding, 1)?;
    add(1, &mut good).launch(&encoding, 1)?;
    host.gpu.queue().submit([encoder.finish()]);
    assert_eq!(device.read(&good)?, [6]);
    assert_eq!(faulted_in(device.poll()), ("pick", "x"));
    assert_eq!(faulted_in(device.read(&derived)), ("pick", "x"));

    for is_submitted in [false, true] {
        let (mut y, mut encoder) = (device.zeros::<u32>(1)?, host.encoder());
        add(1, &mut y).launch(&device.encoding(&mut encoder)?, 1)?;
        // The caller's own mistake loses the whole encoder.
        encoder.clear_buffer(x.wgpu()?, 1, None);
        let commands = is_submitted.then_some(encoder).map(wgpu::CommandEncoder::finish);
        host.gpu.queue().submit(commands);
        let error = Error::driver("the launch's command encoder was dropped or refused");
        assert_eq!(device.read(&y), Err(error));
    }
    Ok(())
}
