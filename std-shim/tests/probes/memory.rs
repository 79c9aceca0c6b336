//! The memory that probes take, and give back.

use crate::model::*;
use kernlet::probe::{self, Probe};
use kernlet::{Cost, Device, Element, Error};
use std::sync::atomic::Ordering::Relaxed;

fn allocations(device: &Device) -> Vec<usize> {
    std::mem::take(&mut model(device).allocations.lock().unwrap())
}

/// Leaves the application with one buffer of `bytes`, and one more that is idle.
fn occupy(device: &Device, bytes: usize) -> kernlet::Buffer<u8> {
    device.set_idle_buffers(4).unwrap();
    let (kept, _idle) = (device.upload(&vec![7; bytes]), device.zeros::<u8>(bytes));
    allocations(device);
    kept.unwrap()
}

#[test]
fn a_sweep_has_one_buffer_and_leaves_the_pool_as_it_was() {
    let (_turn, device) = (turn(), open("pooled"));
    let (kept, before) = (occupy(&device, 1024), device.memory());
    let mut sweep = probe::sweep(&device).up_to(8 << 10);
    sweep.by_ref().for_each(drop);
    assert_eq!(device.memory().reserved, before.reserved + (8 << 10));
    drop(sweep);
    assert_eq!((allocations(&device), device.memory()), (vec![8 << 10], before));
    assert_eq!(device.read(&kept).unwrap(), [7; 1024]);
}

#[test]
fn the_last_sweep_out_frees_the_buffer_whichever_stream_took_it() {
    let (_turn, device, other) = (turn(), open("shared"), open("unrelated"));
    let _unrelated = probe::sweep(&other);
    let (mut first, mut second) =
        (probe::sweep(&device.stream()).up_to(8 << 10), probe::sweep(&device).up_to(4 << 10));
    std::thread::spawn(move || first.next().unwrap().1.unwrap()).join().unwrap();
    device.trim().unwrap();
    assert_eq!(device.memory().reserved, 8 << 10);
    assert_measured(second.next().unwrap().1, bandwidth(Probe::Write(4 << 10)));
    drop(second);
    assert_eq!((allocations(&device), device.memory().reserved), (vec![8 << 10], 0));
}

#[test]
fn a_budget_limits_a_sweep_and_nothing_is_kept_under_a_larger_name() {
    let (_turn, device) = (turn(), open("small"));
    device.set_budget(Some(16 << 10)).unwrap();
    let _kept = occupy(&device, 1024);
    let (probe, figure) = probe::sweep(&device).next().unwrap();
    assert_eq!(probe, Probe::Write(8 << 10));
    assert_measured(figure, bandwidth(probe));
    assert_eq!(device.memory().reserved, 2048, "there was room beside the idle buffer");

    let large = Probe::Read(32 << 10);
    let refusal = Error::OutOfMemory { requested: 32 << 10, used: 1024, limit: 16 << 10 };
    assert_eq!(probe::measure(&device, large), Err(refusal));
    let least = probe::least_time(&device, Cost::new(0, Element::F32, 32 << 10)).unwrap();
    assert_near(least.as_secs_f32(), 32768.0 / bandwidth(Probe::Read(8 << 10)));
    device.set_budget(None).unwrap();
    assert_measured(probe::measure(&device, large), bandwidth(large));
}

#[test]
fn idle_buffers_give_way_when_the_budget_needs_them_to() {
    let (_turn, device) = (turn(), open("tight"));
    device.set_budget(Some(5 << 10)).unwrap();
    let _kept = occupy(&device, 1024);
    assert_measured(probe::measure(&device, Probe::Read(4 << 10)), 4e6);
    assert_eq!((device.memory().reserved, device.memory().peak), (1024, 2048));
}

#[test]
fn with_no_budget_a_sweep_finds_what_the_heap_can_hold() {
    let (_turn, device) = (turn(), open("heap"));
    model(&device).room.store(5000, Relaxed);
    assert_eq!(probe::sweep(&device).next().unwrap().0, Probe::Write(4 << 10));
    model(&device).room.store(100, Relaxed);
    let (probe, figure) = probe::sweep(&device).afresh().next().unwrap();
    assert!(matches!(figure, Err(Error::OutOfMemory { .. })), "{figure:?}");
    assert_eq!((probe, device.memory().reserved), (Probe::Write(probe::SMALLEST), 0));
}

#[test]
fn probing_and_trimming_leave_an_open_recording_alone() {
    let (_turn, device) = (turn(), open("recorded"));
    let mut total = device.zeros::<u32>(4).unwrap();
    let recording = device.record(|recorder| {
        let mut passing = recorder.upload(&[1u32, 2, 3, 4])?;
        workload::increment(&mut passing).launch(recorder, 4)?;
        recorder.copy(&passing, &mut total)?;
        drop(passing);
        assert_measured(probe::measure(recorder, Probe::Copy(CACHE)), 2e6);
        recorder.trim()?;
        workload::increment(&mut total).launch(recorder, 4)
    });
    let recording = recording.unwrap();
    assert_eq!((recording.launches(), device.memory().used), (2, 32));
    device.replay(&recording).unwrap();
    assert_eq!(device.read(&total).unwrap(), [3, 4, 5, 6]);
}
