//! Making, copying and binding buffers and views.

use crate::devices::{self, Outcome, alone, on_each, on_these, overran, overrun};
use crate::kernels::{add, double};
use crate::mock::Mock;
use crate::support::{Body, Probe, count, leak};
use kernlet::{Buffer, Device, DeviceKind, Error, Limit, Reading, Recording, Simd, Stream, driver};

#[test]
fn devices_and_buffers_cross_threads() {
    fn check<T: Send + Sync>() {}
    check::<(Device, Buffer<f32>, Stream, Recording, Reading<f32>)>();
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
    Probe::<false>::on_slice(&body, &[0], &mut [0]).launch(&device, 1).unwrap();

    let device = kernlet::cpu_with(Simd::Avx512, 5);
    assert_eq!(device.properties().simd, Some(Simd::best()));
    assert_eq!(device.properties().threads, Some(if crate::HOSTED { 5 } else { 1 }));
}

#[test]
fn bytes_go_there_and_back() -> Outcome {
    on_each(|device| {
        let (mut odd, neighbour) = (device.zeros::<u8>(5)?, device.upload(&[0xaa_u8; 8])?);
        assert_eq!(device.read(&odd)?, [0; 5]);
        device.write(&mut odd, &[1, 2, 3, 4, 5])?;
        let mut back = [0; 5];
        device.read_into(&odd, &mut back)?;
        assert_eq!((odd.len(), back), (5, [1, 2, 3, 4, 5]));
        assert_eq!(device.read(&neighbour)?, [0xaa; 8]);
        Ok(())
    })
}

#[test]
fn every_view_of_some_bytes_changes_only_its_own() -> Outcome {
    on_each(|device| {
        let source: Vec<u8> = (100..120).collect();
        let (from, mut want) = (device.upload(&source)?, [0u8; 10]);
        let mut to = device.upload(&want)?;
        for (start, end) in (0..=10).flat_map(|end| (0..=end).map(move |start| (start, end))) {
            let taken = end..2 * end - start;
            device.fill(&mut to.slice_mut(start..end)?, start as u8)?;
            want[start..end].fill(start as u8);
            assert_eq!(device.read(&to)?, want);
            device.copy(&from.slice(taken.clone())?, &mut to.slice_mut(start..end)?)?;
            want[start..end].copy_from_slice(&source[taken]);
            assert_eq!(device.read(&to)?, want);
            device.write(&mut to.slice_mut(start..end)?, &source[..end - start])?;
            want[start..end].copy_from_slice(&source[..end - start]);
            assert_eq!(device.read(&to)?, want);
            assert_eq!(device.read(&to.slice(start..end)?)?, want[start..end]);
        }
        Ok(())
    })
}

#[test]
fn a_fill_repeats_an_element_of_any_size() -> Outcome {
    fn check<const N: usize>(device: &Device, len: usize) -> Outcome
    where
        [u8; N]: kernlet::Pod,
    {
        let (value, mut buffer) =
            (std::array::from_fn(|i| (i % 251) as u8 + 1), device.zeros(len)?);
        device.fill(&mut buffer, value)?;
        assert!(device.read::<[u8; N]>(&buffer)? == vec![value; len], "{len} of {N} bytes");
        Ok(())
    }
    on_each(|device| {
        check::<0>(device, 3)?;
        check::<3>(device, 0)?;
        check::<3>(device, 700_001)?;
        check::<12>(device, 1001)?;
        check::<512>(device, 4000)
    })
}

#[test]
fn a_launch_takes_views_and_two_parts_of_one_buffer() -> Outcome {
    on_each(|device| {
        let mut all = device.upload(&[1, 2, 3, 0, 0, 0, 9])?;
        let (low, mut high) = all.split_at_mut(3)?;
        double(&low, &mut high.slice_mut(..3)?).launch(device, 3)?;
        device.copy(&low.slice(1..=1)?, &mut high.slice_mut(3..)?)?;
        drop((low, high));
        assert_eq!(device.read(&all)?, [1, 2, 3, 2, 4, 6, 2]);

        // The end of a view is as firm as the end of a buffer.
        double(&[1, 1, 1], &mut all.slice_mut(1..3)?).launch(device, 3)?;
        assert!(overran(device.read(&all.slice(5..)?)));
        Ok(())
    })
}

#[test]
fn a_view_outside_its_buffer_is_an_error() -> Outcome {
    on_each(|device| {
        let mut buffer = device.zeros::<u32>(4)?;
        let outside = |start, end, len| Some(Error::Range { start, end, len });
        assert_eq!(buffer.slice(2..5).err(), outside(2, 5, 4));
        assert_eq!(buffer.slice(5..).err(), outside(5, 4, 4));
        assert_eq!(buffer.slice_mut(..=usize::MAX).err(), outside(0, usize::MAX, 4));
        assert_eq!(buffer.slice(1..3)?.slice(..3).err(), outside(0, 3, 2));
        assert_eq!(buffer.split_at_mut(5).err(), outside(0, 5, 4));
        assert!(buffer.slice(4..)?.is_empty());
        Ok(())
    })
}

#[test]
fn a_copy_of_the_wrong_length_changes_nothing() -> Outcome {
    on_each(|device| {
        let mut buffer = device.upload(&[1, 2])?;
        let mismatch = |from, to| Err(Error::LengthMismatch { from, to });
        assert_eq!(device.write(&mut buffer, &[7]), mismatch(1, 2));
        assert_eq!(device.read_into(&buffer, &mut [0; 3]), mismatch(2, 3));
        assert_eq!(device.copy(&device.zeros(3)?, &mut buffer), mismatch(3, 2));
        assert_eq!(device.read(&buffer)?, [1, 2]);
        Ok(())
    })
}

#[test]
fn nothing_is_not_an_error() -> Outcome {
    on_each(|device| {
        let (x, mut y) = (device.upload::<u32>(&[])?, device.zeros(0)?);
        double(&x, &mut y).launch(device, 0)?;
        double(&[], &mut []).launch(device, [4, 0])?;
        device.copy(&x, &mut y)?;
        assert!(y.is_empty() && device.read(&y)?.is_empty());
        assert!(device.read(&device.take_over(Vec::<u64>::new())?)?.is_empty());
        device.sync()
    })
}

#[test]
fn a_huge_buffer_is_an_error_that_gives_the_request_and_the_limit() -> Outcome {
    on_each(|device| {
        let limit = device.properties().max_buffer_bytes;
        let over = |bytes| Some(Error::limit(Limit::BufferBytes, bytes, limit));
        assert_eq!(device.zeros::<u64>(usize::MAX).err(), over(u64::MAX));
        assert_eq!(device.zeros::<u8>(limit as usize + 1).err(), over(limit + 1));
        match limit < 1 << 40 {
            true => assert_eq!(device.zeros::<f32>(1 << 38).err(), over(1 << 40)),
            // With no operating system to ask, this is the allocator's own refusal.
            false => assert_eq!(
                device.zeros::<u8>(1 << 60).err(),
                Some(Error::OutOfMemory { requested: 1 << 60, used: 0, limit })
            ),
        }
        assert_eq!((device.memory().reserved, device.memory().peak), (0, 0));
        assert_eq!(device.read(&device.zeros::<u8>(1)?)?, [0]);
        Ok(())
    })
}

#[test]
fn a_buffer_stays_on_its_device() -> Outcome {
    let home = kernlet::cpu_with(Simd::best(), 1);
    on_each(|other| {
        let (x, mut y) = (home.upload(&[1])?, home.zeros(1)?);
        let wrong = |argument| Err(Error::WrongDevice { argument });
        assert_eq!(double(&x, &mut [0]).launch(other, 1), wrong("x"));
        assert_eq!(double(&[1], &mut y.slice_mut(..)?).launch(other, 0), wrong("y"));
        assert_eq!(double(&[1], &mut [0]).launch_indirect(other, &x), wrong("grid"));
        assert_eq!(other.read(&x).map(drop), wrong("from"));
        assert_eq!(other.write(&mut y, &[1]), wrong("to"));
        assert_eq!(other.fill(&mut y, 1), wrong("to"));
        assert_eq!(double(&x, &mut [0]).run(1), wrong("x"));
        assert_eq!(home.read(&y)?, [0]);
        Ok(())
    })
}

#[test]
fn buffers_copy_between_devices() -> Outcome {
    let others: Vec<_> = devices::all().collect();
    on_each(|device| {
        for other in &others {
            let (mut from, mut to) = (device.zeros(3)?, other.upload(&[9; 3])?);
            add(&device.upload(&[1, 2, 3])?, 1, &mut from).launch(device, 3)?;
            other.copy(&from.slice(1..)?, &mut to.slice_mut(..2)?)?;
            overrun(device, &mut from)?;
            assert!(overran(other.copy(&from, &mut to)));
            assert_eq!(other.read(&to)?, [3, 4, 9]);
        }
        Ok(())
    })
}

#[test]
fn slices_and_buffers_mix() -> Outcome {
    on_each(|device| {
        let (mut middle, mut last) = (device.zeros(3)?, [9; 4]);
        double(&[1, 2, 3], &mut middle).launch(device, 3)?;
        double(&middle, &mut last).launch(device, 3)?;
        assert_eq!(last, [4, 8, 12, 9]);
        device.fill(&mut last[2..], 5)?;
        assert_eq!(device.read(&last)?, [4, 8, 5, 5]);
        assert_eq!(device.memory().used, 12, "the copies of slices are gone");
        Ok(())
    })
}

#[test]
fn a_slice_that_is_accumulated_keeps_what_it_had() -> Outcome {
    devices::on_each_native(|device| {
        let mut bins = [10; 3];
        Probe::<true>::on_slice(&(&count as Body), &[2, 0, 2], &mut bins).launch(device, 3)?;
        assert_eq!(bins, [11, 10, 12]);
        Ok(())
    })
}

#[test]
fn a_buffer_may_be_dropped_and_its_memory_reused_before_its_launch_runs() -> Outcome {
    on_each(|device| {
        device.set_idle_buffers(4)?;
        let mut results = Vec::new();
        for n in 0..40 {
            let mut y = device.zeros(2)?;
            double(&device.upload(&[n, 2])?, &mut y).launch(device, 2)?;
            results.push(y);
        }
        for (n, y) in (0..).zip(&results) {
            assert_eq!(device.read(y)?, [2 * n, 4]);
        }
        Ok(())
    })
}

#[test]
fn constants_and_vectors_become_buffers() -> Outcome {
    static TABLE: [u32; 3] = [1, 2, 3];
    on_each(|device| {
        let (table, mut y) = (device.constant(&TABLE)?, device.take_over(vec![7; 3])?);
        double(&table.slice(1..)?, &mut y).launch(device, 2)?;
        assert_eq!((device.read(&table)?, device.read(&y)?), (vec![1, 2, 3], vec![4, 6, 7]));
        assert_eq!(device.memory().used, if device.properties().shares_memory() { 0 } else { 24 });
        Ok(())
    })
}

#[test]
fn the_cpu_uses_constants_and_vectors_where_they_are() -> Outcome {
    static TABLE: [u32; 32 << 10] = [7; _];
    on_these([1, 3].map(|threads| kernlet::cpu_with(Simd::best(), threads)), |device| {
        device.set_budget(Some(0))?;
        let mut vector = Vec::with_capacity(100);
        vector.push(0);
        let places = [TABLE.as_ptr().addr(), vector.as_ptr().addr()];
        let body = leak(move |job, _, _| {
            ([0, 1].map(|nth| job.buffers[nth].data.addr()) != places).then_some(0)
        });
        let (table, mut y) = (device.constant(&TABLE)?, device.take_over(vector)?);
        Probe::<false>::call(body, &table, &mut y).launch(device, 1)?;
        assert_eq!((device.read(&y)?, device.memory().peak), (vec![0], 0));
        Ok(())
    })
}

#[test]
fn a_buffer_keeps_its_device_open() -> Outcome {
    let device = driver::open(Mock::default());
    let allocated = std::sync::Arc::downgrade(&device.driver::<Mock>().unwrap().allocated);
    let (buffer, idle) = (device.upload(&[5])?, device.upload(&[6])?);
    drop((device, idle));
    assert_eq!(buffer.device().read(&buffer)?, [5]);
    buffer.device().fill(&mut buffer.device().zeros(1)?, 1)?;
    drop(buffer);
    assert_eq!(allocated.strong_count(), 0, "the driver and all its memory are gone");
    Ok(())
}

#[test]
fn cpu_memory_starts_on_a_cache_line() -> Outcome {
    let (_alone, device) = (alone(), kernlet::cpu());
    let body = leak(|job, _, _| {
        let starts = [job.buffers[0].data, job.buffers[1].data, job.scratch];
        starts.iter().any(|start| start.addr() % 64 != 0).then_some(0)
    });
    for len in [0, 1, 3, 100, 1 << 20] {
        let (x, mut y) = (device.zeros(len)?, device.zeros(len)?);
        Probe::<true>::call(body, &x, &mut y).launch(&device, 1000)?;
    }
    device.sync()
}
