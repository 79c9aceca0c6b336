//! Results that depend on the size of a subgroup, and those that only round differently.

use crate::{bug, marked};
use kernlet::check::{Bug, Checks};
use kernlet::lang::f16;
use kernlet::{Error, checker, checker_with};

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    /// With a `stride` of 32 it takes a subgroup to be a warp.
    #[kernel(group = 64, only = gpu, instances(T = [u32, f16, f32]))]
    pub fn total<T: Number>(x: &[T], stride: usize, y: &mut [T]) {
        let mut parts = shared::<[T; 64]>();
        let stride = if stride == 0 { subgroup_size() } else { stride };
        let part = subgroup_sum(x[global_id().x]);
        if local_index() % stride == 0 {
            parts[local_index() / stride] = part;
        }
        barrier();
        if local_index() == 0 {
            let mut sum = T::ZERO;
            for part in &parts {
                sum += *part;
            }
            y[group_id().x] = sum; // <total>
        }
    }

    #[kernel(group = 32, only = gpu)]
    pub fn leaders_store(y: &mut [u32]) {
        if subgroup_lane() == 0 {
            y[0] = local_index() as u32;
        }
    }

    #[kernel(group = 32, only = gpu)]
    pub fn borrows_from_idle_lanes(y: &mut [u32]) {
        if local_index() == 0 {
            y[0] = subgroup_shuffle_down(5, 1);
        }
    }
}

#[test]
fn taking_a_subgroup_for_a_warp_is_found() {
    let (x, mut y) = ([1u32; 128], [0; 2]);
    let bug = bug(kernels::total(&x, 32, &mut y).launch(&checker(), 128));
    let start = "a result depends on the subgroup size: `y[0]` is 64 with 32 lanes, and 2 with 1.";
    assert!(bug.to_string().starts_with(start), "{bug}");
    let line = marked(include_str!("subgroups.rs"), "total");
    assert!(matches!(bug, Bug::SubgroupSize { at, .. } if at.line == line));

    kernels::total(&x, 0, &mut y).launch(&checker(), 128).unwrap();
    assert_eq!(y, [64; 2]);
    let warps = checker_with(Checks::new().subgroup_size(32));
    kernels::total(&x, 32, &mut y).launch(&warps, 128).unwrap();
}

#[test]
fn rounding_is_excused_where_terms_cancel_and_a_small_mistake_is_not() {
    for seed in 1..50 {
        let mut x: Vec<f32> = (0..64).map(|i| ((i * seed) as f32).sin() * 1000.0).collect();
        x[63] -= x.iter().sum::<f32>();
        kernels::total(&x, 0, &mut [0.0]).launch(&checker(), 64).unwrap();
    }
    let mut x = [0.0; 64];
    (x[0], x[1]) = (1.0, 1e-3);
    let bug = bug(kernels::total(&x, 32, &mut [0.0]).launch(&checker(), 64));
    assert!(matches!(bug, Bug::SubgroupSize { .. }), "{bug}");
}

#[test]
fn the_rounding_of_half_floats_is_excused_too() {
    let halves = |seed| (0..64).map(move |i| f16::from_f32(((i * seed) as f32).sin()));
    for x in (1..50).map(|seed| Vec::from_iter(halves(seed))) {
        kernels::total(&x, 0, &mut [f16::ZERO]).launch(&checker(), 64).unwrap();
    }
    let x = Vec::from_iter(halves(1).map(|it| it * it));
    let bug = bug(kernels::total(&x, 32, &mut [f16::ZERO]).launch(&checker(), 64));
    assert!(matches!(bug, Bug::SubgroupSize { .. }), "{bug}");
}

#[test]
fn a_race_that_only_small_subgroups_have_says_so() {
    let outcome = kernels::leaders_store(&mut [0]).launch(&checker(), 32);
    let Err(Error::Check(report)) = outcome else { panic!("{outcome:?}") };
    assert!(matches!(report.bug, Bug::Race { .. }), "{report}");
    assert_eq!(report.subgroup_size, Some(1));
}

#[test]
fn a_value_from_a_lane_that_takes_no_part_is_found() {
    let bug = bug(kernels::borrows_from_idle_lanes(&mut [0]).launch(&checker(), 32));
    assert!(matches!(bug, Bug::SubgroupSize { .. }), "{bug}");
}
