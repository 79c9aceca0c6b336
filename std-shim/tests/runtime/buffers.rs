//! Making, copying and binding buffers.

use crate::devices;
use crate::support::{Body, Probe, count, double};
use kernlet::{Buffer, Device, DeviceKind, Error, Simd};

#[test]
fn devices_and_buffers_cross_threads() {
    fn check<T: Send + Sync>() {}
    check::<(Device, Buffer<f32>)>();
}

#[test]
fn the_cpu_is_one_device() {
    assert_eq!(kernlet::cpu(), kernlet::cpu());
    assert_eq!(kernlet::cpu().properties().kind, DeviceKind::Cpu);
    assert_eq!(kernlet::cpu().properties().simd, Some(Simd::best()));
    assert_ne!(kernlet::cpu(), kernlet::cpu_with(Simd::best(), 1));
}

#[test]
fn a_capped_cpu_keeps_to_its_caps() {
    let device = kernlet::cpu_with(Simd::Scalar, 0);
    assert_eq!(device.name(), "CPU (scalar, 1 thread)");
    let body: Body = &|job, _, _| (job.simd != Simd::Scalar).then_some(0);
    Probe::<false>::call(&body, &[0], &mut [0]).launch(&device, 1).unwrap();

    let device = kernlet::cpu_with(Simd::Avx512, 5);
    assert_eq!(device.properties().simd, Some(Simd::best()));
    assert_eq!(device.properties().threads, Some(if cfg!(feature = "std") { 5 } else { 1 }));
}

#[test]
fn bytes_go_there_and_back() {
    for device in devices() {
        let mut odd = device.zeros::<u8>(5).unwrap();
        let neighbour = device.upload(&[0xaa_u8; 8]).unwrap();
        assert_eq!(device.read(&odd).unwrap(), [0; 5]);
        device.write(&mut odd, &[1, 2, 3, 4, 5]).unwrap();
        assert_eq!((odd.len(), device.read(&odd).unwrap()), (5, vec![1, 2, 3, 4, 5]));
        assert_eq!(device.read(&neighbour).unwrap(), [0xaa; 8]);
    }
}

#[test]
fn a_copy_of_the_wrong_length_changes_nothing() {
    for device in devices() {
        let mut buffer = device.upload(&[1, 2]).unwrap();
        let mismatch = |slice| Err(Error::LengthMismatch { buffer: 2, slice });
        assert_eq!(device.write(&mut buffer, &[7]), mismatch(1));
        assert_eq!(device.read_into(&buffer, &mut [0; 3]), mismatch(3));
        assert_eq!(device.read(&buffer).unwrap(), [1, 2]);
    }
}

#[test]
fn nothing_is_not_an_error() {
    for device in devices() {
        let (x, mut y) = (device.upload::<u32>(&[]).unwrap(), device.zeros(0).unwrap());
        double(&x, &mut y).launch(&device, 0).unwrap();
        double(&[], &mut []).launch(&device, [4, 0]).unwrap();
        assert!(y.is_empty() && device.read(&y).unwrap().is_empty());
    }
}

#[test]
fn a_huge_buffer_is_an_error() {
    for device in devices() {
        let limit = device.properties().max_buffer_bytes;
        let error = device.zeros::<u64>(usize::MAX).unwrap_err();
        assert_eq!(error, Error::OutOfMemory { requested: u64::MAX, limit });
        // With no operating system to ask, this is the allocator's own refusal.
        let error = device.zeros::<u8>(1 << 60).unwrap_err();
        assert_eq!(error, Error::OutOfMemory { requested: 1 << 60, limit });
        if limit < 1 << 40 {
            let error = device.zeros::<f32>(1 << 38).unwrap_err();
            assert_eq!(error, Error::OutOfMemory { requested: 1 << 40, limit });
        }
        assert_eq!(device.zeros::<u8>(1).unwrap().len(), 1);
    }
}

#[test]
fn a_buffer_stays_on_its_device() {
    let [cpu, other_cpu, queued] = devices();
    let (x, mut y) = (cpu.upload(&[1]).unwrap(), cpu.zeros(1).unwrap());
    let wrong = |argument| Err(Error::WrongDevice { argument });
    for other in [other_cpu, queued] {
        assert_eq!(double(&x, &mut [0]).launch(&other, 1), wrong("x"));
        assert_eq!(double(&[1], &mut y).launch(&other, 0), wrong("y"));
        assert_eq!(other.read(&x).map(drop), wrong("buffer"));
        assert_eq!(other.write(&mut y, &[1]), wrong("buffer"));
    }
    assert_eq!(double(&x, &mut [0]).run(1), wrong("x"));
    assert_eq!(cpu.read(&y).unwrap(), [0]);
}

#[test]
fn slices_and_buffers_mix() {
    for device in devices() {
        let (mut middle, mut last, mut bins) = (device.zeros(3).unwrap(), [9; 4], [10; 13]);
        double(&[1, 2, 3], &mut middle).launch(&device, 3).unwrap();
        double(&middle, &mut last).launch(&device, 3).unwrap();
        assert_eq!(last, [4, 8, 12, 9]);
        Probe::<true>::call(&(&count as Body), &last, &mut bins).launch(&device, 4).unwrap();
        assert_eq!(bins, [10, 10, 10, 10, 11, 10, 10, 10, 11, 11, 10, 10, 11]);
    }
}

#[test]
fn a_buffer_may_be_dropped_before_its_launch_runs() {
    for device in devices() {
        let mut y = device.zeros(2).unwrap();
        double(&device.upload(&[1, 2]).unwrap(), &mut y).launch(&device, 2).unwrap();
        assert_eq!(device.read(&y).unwrap(), [2, 4]);
    }
}

#[test]
fn cpu_memory_starts_on_a_cache_line() {
    let device = kernlet::cpu();
    let body: Body = &|job, _, _| {
        for start in [job.buffers[0].data, job.buffers[1].data, job.scratch] {
            assert_eq!(start.addr() % 64, 0);
        }
        None
    };
    for len in [0, 1, 3, 100, 1 << 20] {
        let (x, mut y) = (device.zeros(len).unwrap(), device.zeros(len).unwrap());
        Probe::<true>::call(&body, &x, &mut y).launch(&device, 1000).unwrap();
    }
}
