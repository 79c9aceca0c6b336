//! Devices with few features and small limits.

use crate::basic::{add, count_groups, pick};
use crate::{open, open_with};
use kernlet::{Error, Limit};
use wgpu::{Features, Limits};

#[kernlet::kernels]
mod demanding {
    use kernlet::lang::*;

    #[kernel(group = 1)]
    pub fn four_buffers(a: &[u32], b: &[u32], c: &[u32], y: &mut [u32]) {
        y[0] = a[0] + b[0] + c[0];
    }

    #[kernel(group = 1)]
    pub fn only_a_length(a: &[u32], b: &[u32], c: &[u32], y: &mut [u32]) {
        y[0] = a[0] + b[0] + c.len() as u32;
    }

    #[kernel(group = 1)]
    pub fn many_words(words: [u32; 100], at: usize, y: &mut [u32]) {
        y[at] = words[at];
    }

    #[kernel(group = 1)]
    pub fn double(y: &mut [f64]) {
        y[0] += 1.0;
    }

    #[kernel(group = 1)]
    pub fn long(y: &mut [u64]) {
        y[0] += 1;
    }

    #[kernel(group = 32)]
    pub fn lanes(y: &mut [u32]) {
        y[local_id().x] = subgroup_sum(1u32);
    }

    #[kernel(group = 64)]
    pub fn total(y: &mut [Atomic<f32>]) {
        y[global_id().x % 2].fetch_add(0.5);
        if global_id().x == 0 {
            y[3].store(y[2].swap(1.5) + y[4].load());
        }
    }

    #[kernel(group = 512)]
    pub fn crowd(y: &mut [u32]) {
        let mine = y[local_id().x];
        barrier();
        y[511 - local_id().x] = mine;
    }

    #[kernel(group = 64)]
    pub fn hoard(at: usize, y: &mut [u32]) {
        let mut cells = shared::<[u32; 8192]>();
        cells[local_id().x] = 1;
        barrier();
        y[local_id().x] = cells[at];
    }

    #[kernel(group = [6, 2, 70])]
    pub fn ids(y: &mut [u32]) {
        let (at, local, group) = (global_id(), local_id(), group_id());
        let place = local.x + 6 * local.y + 12 * local.z;
        y[(at.z * 6 + at.y) * 18 + at.x] +=
            (place * 100 + group.x + 3 * group.y + 9 * group.z) as u32;
    }
}

fn smallest(features: &mut Features, limits: &mut Limits) {
    (*features, *limits) = (Features::empty(), Limits::downlevel_defaults());
}

#[test]
fn a_missing_feature_is_unsupported() -> Result<(), Error> {
    let Some(device) = open_with(smallest) else { return Ok(()) };
    let properties = device.properties();
    assert!(!properties.has_f64 && !properties.has_i64 && !properties.has_subgroups);
    let lacks = |kernel, feature| Err(Error::Unsupported { kernel, feature });
    assert_eq!(demanding::double(&mut [0.0]).launch(&device, 1), lacks("double", "`f64`"));
    assert_eq!(demanding::long(&mut [0]).launch(&device, 1), lacks("long", "64-bit integers"));
    let launch = demanding::lanes(&mut [0; 32]).launch(&device, 32);
    assert_eq!(launch, lacks("lanes", "subgroup operations"));
    Ok(())
}

#[test]
fn a_launch_over_a_limit_is_refused_and_loses_nothing() -> Result<(), Error> {
    let Some(device) = open_with(|features, limits| {
        smallest(features, limits);
        limits.max_storage_buffer_binding_size = 4096;
        limits.max_uniform_buffer_binding_size = 256;
    }) else {
        return Ok(());
    };
    let (x, large, mut y) = (device.upload(&[3])?, device.zeros(1025)?, device.zeros(512)?);
    demanding::only_a_length(&x, &x, &large, &mut y).launch(&device, 1)?;

    let over = |limit, requested, maximum| Err(Error::limit(limit, requested, maximum));
    let launch = demanding::four_buffers(&x, &x, &x, &mut y).launch(&device, 1);
    assert_eq!(launch, over(Limit::Bindings, 5, 4));
    assert_eq!(demanding::crowd(&mut y).launch(&device, 512), over(Limit::GroupUnits, 512, 256));
    let launch = demanding::hoard(0, &mut y).launch(&device, 64);
    assert_eq!(launch, over(Limit::GroupMemory, 32768, 16352));
    let launch = pick(&large, 0, &mut y).launch(&device, 1);
    assert_eq!(launch, over(Limit::BindingBytes("x"), 4100, 4096));
    let launch = demanding::many_words([0; 100], 0, &mut y).launch(&device, 1);
    assert_eq!(launch, over(Limit::ArgumentBytes, 448, 256));

    assert_eq!(device.read(&y)?[..2], [1031, 0]);
    Ok(())
}

#[test]
fn arguments_fall_back_to_a_uniform_buffer() -> Result<(), Error> {
    for device in [open(), open_with(smallest)].into_iter().flatten() {
        let mut y = device.zeros(100)?;
        for launch in 0..400 {
            let words = std::array::from_fn(|at| (launch * at) as u32);
            add(1, &mut y).launch(&device, 100)?;
            demanding::many_words(words, launch % 100, &mut y).launch(&device, 1)?;
        }
        let want: Vec<u32> = (0..100).map(|at| (300 + at) * at + 99 - at).collect();
        assert_eq!(device.read(&y)?, want);
    }
    Ok(())
}

#[test]
fn floats_add_atomically_with_or_without_the_feature() -> Result<(), Error> {
    for device in [open(), open_with(smallest)].into_iter().flatten() {
        let mut y = [0.0, 1.0, 2.0, 3.0, 4.0];
        demanding::total(&mut y).launch(&device, 1024)?;
        assert_eq!(y, [256.0, 257.0, 1.5, 6.0, 4.0]);
    }
    Ok(())
}

#[test]
fn seventy_thousand_groups_each_run_once() -> Result<(), Error> {
    let Some(device) = open_with(smallest) else { return Ok(()) };
    let mut y = device.zeros::<u32>(70_000)?;
    count_groups(&mut y).launch(&device, 70_000)?;
    assert!(device.read(&y)? == [1; 70_000]);
    count_groups(&mut y).launch_indirect(&device, &device.upload(&[70_000])?)?;
    assert!(device.read(&y)? == [2; 70_000]);
    Ok(())
}

#[test]
fn large_grids_and_groups_are_split() -> Result<(), Error> {
    let Some(device) = open_with(|features, limits| {
        smallest(features, limits);
        limits.max_compute_workgroups_per_dimension = 2;
    }) else {
        return Ok(());
    };
    let mut got = device.zeros::<u32>(18 * 6 * 140)?;
    demanding::ids(&mut got).launch(&device, [18, 6, 140])?;
    let want = (0..18 * 6 * 140).map(|at| {
        let (x, y, z) = (at % 18, at / 18 % 6, at / 108);
        (x % 6 + 6 * (y % 2) + 12 * (z % 70)) * 100 + x / 6 + 3 * (y / 2) + 9 * (z / 70)
    });
    assert!(want.eq(device.read(&got)?));

    // A fault in the first of several dispatches counts too.
    let mut y = device.zeros(1)?;
    pick(&got, usize::from(u16::MAX), &mut y).launch(&device, 5)?;
    assert!(matches!(device.read(&y), Err(Error::Fault(_))));

    let mut y = device.zeros(10_000)?;
    add(1, &mut y).launch(&device, 9000)?;
    let want = (0..10_000).map(|at| u32::from(at < 9000usize.next_multiple_of(64)));
    assert!(want.eq(device.read(&y)?));
    Ok(())
}
