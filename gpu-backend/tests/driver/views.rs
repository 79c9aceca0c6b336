//! Parts of buffers that start and end anywhere, against the same work on vectors.

use crate::basic::{add, pick};
use crate::common::or_skip;
use crate::vectors::wide::mix;
use crate::{driver, faulted_in, large_and_small, open};
use bytemuck::pod_read_unaligned;
use kernlet::interop::{BufferExt, DeviceExt};
use kernlet::{Error, Limit, Pod};
use std::ops::Range;

#[kernlet::kernels]
mod parts {
    use kernlet::lang::*;

    #[kernel(group = 8)]
    pub fn spread(x: &[u8], reversed: &mut [u8], doubled: &mut [u8]) {
        let i = global_id().x;
        if i < x.len() {
            reversed[x.len() - 1 - i] = x[i];
            doubled[i] = x[i].wrapping_mul(2);
        }
    }
}

fn noise(len: usize, seed: usize) -> Vec<u8> {
    (0..len).map(|at| ((at + seed) * 151 % 251) as u8).collect()
}

/// Every way to lie across words, and some that are longer than the small device's bindings.
fn ranges() -> impl Iterator<Item = Range<usize>> {
    let starts = [0, 1, 2, 3, 255, 256];
    starts
        .into_iter()
        .flat_map(|start| [0, 1, 2, 3, 4, 5, 7, 8, 9001].map(|len| start..start + len))
}

#[test]
fn writes_and_reads_reach_exactly_their_bytes() -> Result<(), Error> {
    for device in large_and_small() {
        let mut want = vec![0xaa; 9999];
        let mut y = device.upload(&want)?;
        for (nth, range) in ranges().enumerate() {
            let bytes = noise(range.len(), nth);
            want[range.clone()].copy_from_slice(&bytes);
            device.write(&mut y.slice_mut(range.clone())?, &bytes)?;
            assert!(device.read(&y.slice(range.clone())?)? == bytes, "{range:?}");
            assert!(device.read(&y)? == want, "{range:?}");
        }
        // More than goes to the small device at a time.
        let (bytes, mut y) = (noise(200_001, 0), device.zeros::<u8>(200_005)?);
        device.write(&mut y.slice_mut(3..200_004)?, &bytes)?;
        assert!(device.read(&y.slice(1..)?)? == [&[0, 0], &bytes[..], &[0]].concat());
    }
    Ok(())
}

#[test]
fn copies_reach_exactly_their_bytes() -> Result<(), Error> {
    for device in large_and_small() {
        let (source, mut want) = (noise(9999, 7), noise(20_000, 0));
        let (x, mut y) = (device.upload(&source)?, device.upload(&want)?);
        for to in ranges() {
            for start in 4..8 {
                let from = start..start + to.len();
                device.copy(&x.slice(from.clone())?, &mut y.slice_mut(to.clone())?)?;
                want[to.clone()].copy_from_slice(&source[from]);
                // Within one buffer, to the bytes that follow closely.
                let (low, mut high) = y.split_at_mut(to.end)?;
                let next = start - 4..start - 4 + to.len();
                device.copy(&low.slice(to.clone())?, &mut high.slice_mut(next.clone())?)?;
                want.copy_within(to.clone(), to.end + next.start);
                assert!(device.read(&y)? == want, "{to:?} from {start}");
            }
        }
    }
    Ok(())
}

#[test]
fn fills_repeat_a_pattern_of_any_size() -> Result<(), Error> {
    fn check<T: Pod + PartialEq>(device: &kernlet::Device, len: usize) -> Result<(), Error> {
        let bytes = noise(len * size_of::<T>(), 0);
        let start = Vec::from_iter(bytes.chunks(size_of::<T>()).map(pod_read_unaligned::<T>));
        for (nth, range) in [0..len, 1..len - 1, 2..3, 1..1, 1..len].into_iter().enumerate() {
            for value in [pod_read_unaligned(&noise(size_of::<T>(), nth + 1)), T::zeroed()] {
                let (mut y, mut want) = (device.upload(&start)?, start.clone());
                want[range.clone()].fill(value);
                device.fill(&mut y.slice_mut(range.clone())?, value)?;
                assert!(device.read(&y)? == want, "{range:?} of {} bytes", size_of::<T>());
            }
        }
        Ok(())
    }
    for device in large_and_small() {
        check::<u8>(&device, 70_001)?;
        check::<[u8; 3]>(&device, 20_001)?;
        check::<u64>(&device, 5000)?;
        check::<[[u8; 4096]; 17]>(&device, 3)?;
    }
    Ok(())
}

#[test]
fn a_launch_on_views_leaves_their_neighbours() -> Result<(), Error> {
    for device in large_and_small() {
        let x = Vec::from_iter(noise(1200, 0).into_iter().map(u8::cast_signed));
        let mut want = (vec![-7i16; 1200], vec![0xaau8; 1200], vec![0.5f32; 1200]);
        let (on_device, mut halves) = (device.upload(&x)?, device.upload(&want.0)?);
        let (mut bytes, mut words) = (device.upload(&want.1)?, device.upload(&want.2)?);
        for range in ranges().map(|range| range.start..range.end.min(1001)) {
            let (at, units) = (|| range.clone(), range.len() + 8);
            mix(&x[at()], &mut want.0[at()], &mut want.1[at()], &mut want.2[at()]).run(units)?;
            let (mut a, mut b) = (halves.slice_mut(at())?, bytes.slice_mut(at())?);
            mix(&on_device.slice(at())?, &mut a, &mut b, &mut words.slice_mut(at())?)
                .launch(&device, units)?;
            let got = (device.read(&halves)?, device.read(&bytes)?, device.read(&words)?);
            assert!(got == want, "{range:?}");
        }
    }
    Ok(())
}

#[test]
fn one_launch_takes_several_views_of_a_buffer() -> Result<(), Error> {
    for device in large_and_small() {
        // All in place; all copied; and one of each side by side in a word.
        for (stride, len) in [(256, 256), (256, 253), (5, 5), (1, 1), (128, 127), (255, 255)] {
            let mut want = noise(1000, len);
            let mut all = device.upload(&want)?;
            let (x, rest) = want.split_at_mut(stride);
            let (first, second) = rest.split_at_mut(stride);
            parts::spread(&x[..len], first, second).run(len)?;

            let (x, mut rest) = all.split_at_mut(stride)?;
            let (mut first, mut second) = rest.split_at_mut(stride)?;
            parts::spread(&x.slice(..len)?, &mut first, &mut second).launch(&device, len)?;
            assert!(device.read(&all)? == want, "{len} of every {stride}");
        }
    }
    Ok(())
}

#[test]
fn an_aligned_view_is_not_copied() -> Result<(), Error> {
    let Some(device) = open() else { return Ok(()) };
    // A copy would take scratch memory of the view's size, which stays until a trim.
    let mut y = device.zeros::<u32>(1 << 20)?;
    let mut grows = |start: usize| -> Result<Option<bool>, Error> {
        let report = || device.wgpu().map(|it| it.generate_allocator_report());
        let before = report()?;
        add(1, &mut y.slice_mut(start..(1 << 20) - 3)?).launch(&device, 64)?;
        let reports = before.zip(report()?);
        Ok(reports
            .map(|(old, new)| new.total_allocated_bytes > old.total_allocated_bytes + (1 << 20)))
    };
    if let Some(grew) = or_skip(grows(64)?.zip(grows(1)?), "an allocator that reports") {
        assert_eq!(grew, (false, true));
    }
    Ok(())
}

#[test]
fn a_buffer_over_the_binding_limit_is_used_in_views() -> Result<(), Error> {
    let Some(device) = large_and_small().last() else { return Ok(()) };
    assert_eq!(device.properties().max_binding_bytes, 4096);
    let mut y = device.zeros::<u32>(10_000)?;
    let error = Error::limit(Limit::BindingBytes("y"), 40_000, 4096);
    assert_eq!(add(1, &mut y).launch(&device, 1), Err(error));
    for start in [0, 1024, 8001] {
        add(1, &mut y.slice_mut(start..start + 1024)?).launch(&device, 2000)?;
    }
    let want = (0..10_000).map(|at| u32::from(at < 2048 || (8001..9025).contains(&at)));
    assert!(want.eq(device.read(&y)?));
    Ok(())
}

#[test]
fn empty_data_is_no_error_until_it_is_indexed() -> Result<(), Error> {
    for device in large_and_small() {
        let (x, mut y) = (device.upload::<u32>(&[])?, device.zeros::<u32>(0)?);
        add(1, &mut y).launch(&device, 0)?;
        add(1, &mut y).launch(&device, 100)?;
        device.fill(&mut y, 1).and_then(|()| device.copy(&x, &mut y))?;
        assert_eq!(device.read(&y)?, []);
        assert_eq!(pollster::block_on(device.read_async(&y))?, []);
        pick(&x, 0, &mut y).launch(&device, 1)?;
        assert_eq!(faulted_in(device.read(&y)), ("pick", "x"));
    }
    Ok(())
}

#[test]
fn recycled_memory_starts_as_zeros() -> Result<(), Error> {
    let Some(device) = open() else { return Ok(()) };
    drop(device.upload(&[0xaau8; 7])?);
    let reserved = device.memory().reserved;
    let y = device.zeros::<u8>(7)?;
    assert_eq!((device.read(&y)?, device.memory().reserved), (vec![0; 7], reserved));
    assert_eq!(driver(&device).submissions(), 1);

    // Memory that the program holds is not recycled.
    let kept = y.wgpu()?.clone();
    drop(y);
    assert!(*device.zeros::<u8>(7)?.wgpu()? != kept);
    Ok(())
}
