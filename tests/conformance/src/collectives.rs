//! Operations across a subgroup and across a whole group.

use crate::harness::room::size;
use crate::harness::values::{below, noise, table, untouched, whole};
use crate::harness::{Outcome, Target, ensure, same};
use alloc::vec::Vec;

cases![
    sum_at_any_subgroup_size,
    subgroups_cover_the_group,
    subgroup_operations,
    subgroups_under_divergence,
    shuffles_and_ballots,
    group_operations: large,
    group_operations_on_floats: large,
    group_operations_in_a_loop,
];

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 128)]
    pub fn total(x: &[u32], sum: &mut [Atomic<u32>]) {
        let i = global_id().x;
        let part = subgroup_sum(if i < x.len() { x[i] } else { 0 });
        if subgroup_lane() == 0 {
            sum[0].fetch_add(part);
        }
    }

    /// The subgroup that the unit is in, its lane, the subgroups' size, and their number.
    fn place() -> [u32; 4] {
        let (id, lane) = (subgroup_id() as u32, subgroup_lane() as u32);
        [id, lane, subgroup_size() as u32, subgroup_count() as u32]
    }

    #[kernel(group = 100)]
    pub fn together(x: &[i32], shift: usize, places: &mut [[u32; 4]], y: &mut [[i32; 9]]) {
        let i = global_id().x;
        // An index that wraps must not split the subgroup.
        let v = x[(i + shift) % x.len()];
        places[i] = place();
        y[i] = [
            subgroup_sum(v),
            subgroup_min(v),
            subgroup_max(v as u32) as i32,
            subgroup_inclusive_sum(v),
            subgroup_exclusive_sum(v),
            subgroup_first(v),
            subgroup_shuffle(v, subgroup_lane() / 2),
            subgroup_any(v & 7 == 0) as i32 + 2 * subgroup_all(v & 7 != 1) as i32,
            (subgroup_sum((v >> 24) as f32) + subgroup_max((v >> 24) as f32)) as i32,
        ];
    }

    #[kernel(group = [16, 4])]
    pub fn apart(x: &[u32], places: &mut [[u32; 4]], y: &mut [u32]) {
        let i = group_id().x * 64 + local_index();
        places[i] = place();
        if i >= x.len() {
            return;
        }
        if x[i] & 1 == 1 {
            y[i] = subgroup_sum(x[i]) + 1000 * subgroup_first(x[i]);
        } else {
            y[i] = subgroup_exclusive_sum(1) + 1000 * subgroup_min(x[i]);
        }
    }

    #[kernel(group = 128)]
    pub fn exchange(
        x: &[i16],
        places: &mut [[u32; 4]],
        y: &mut [[i16; 4]],
        votes: &mut [[u32; 4]],
    ) {
        let (i, v) = (global_id().x, x[global_id().x]);
        places[i] = place();
        let across = subgroup_shuffle_xor(v, subgroup_size() - 1);
        y[i] = [across, subgroup_shuffle_up(v, 1), subgroup_shuffle_down(v, 3), subgroup_sum(v)];
        votes[i] = subgroup_ballot(v < 0).to_array();
    }

    #[kernel(group = [10, 10])]
    pub fn whole_group(x: &[i32], y: &mut [[i32; 7]]) {
        let i = group_id().x * 100 + local_index();
        let v = x[i];
        let (least, most) = (group_min(v), group_max(v as u32) as i32);
        let votes = group_any(v & 127 == 0) as i32 + 2 * group_all(v & 127 != 1) as i32;
        let (up_to, before) = (group_inclusive_sum(v), group_exclusive_sum(v));
        y[i] = [group_sum(v), least, most, up_to, before, votes, group_broadcast(v, 97)];
    }

    #[kernel(group = 256)]
    pub fn centre(x: &[f32], y: &mut [f32]) {
        let i = global_id().x;
        let v = if i < x.len() { x[i] } else { -20.0 };
        let lowered = v - group_max(v);
        let result = group_sum(lowered) + group_inclusive_sum(v) * group_min(v);
        if i < y.len() {
            y[i] = result;
        }
    }

    #[kernel(group = 3)]
    pub fn drain(y: &mut [u32]) {
        let (mut left, mut trace) = (y[global_id().x], 0);
        while group_max(left) > 0 {
            trace = trace * 3 + group_sum(left);
            left = left.saturating_sub(2);
        }
        y[global_id().x] = trace;
    }
}

fn sum_at_any_subgroup_size(t: &Target) -> Outcome {
    let mut sum = t.upload(&[0]);
    t.run(kernels::total(&t.upload(&table(100, |i| i as u32)), &mut sum), 100)?;
    sum.holds(&[4950])
}

/// The units in the same subgroup as unit `i`, in the order of their lanes. How a group is
/// divided is the device's choice, so this goes by what the units reported.
fn subgroup_of(i: usize, places: &[[u32; 4]], group: usize) -> Vec<usize> {
    let start = i / group * group;
    let mut units: Vec<_> =
        (start..start + group).filter(|&j| places[j][0] == places[i][0]).collect();
    units.sort_by_key(|&j| places[j][1]);
    units
}

fn subgroups_cover_the_group(t: &Target) -> Outcome {
    let n = size(200, 100);
    let (mut y, mut places) = (t.blank(n), t.blank(n));
    t.run(kernels::together(&t.upload(&[1]), 0, &mut places, &mut y), n)?;
    let places = { places }.read()?;
    for (i, &[id, lane, width, count]) in places.iter().enumerate() {
        let fits = width.is_power_of_two() && lane < width && id < count;
        ensure(fits, format_args!("unit {i} is at {:?}", places[i]))?;
        same(&[width, count], &[places[0][2], 100u32.div_ceil(width)])?;
        let lanes: Vec<_> = subgroup_of(i, &places, 100).iter().map(|&j| places[j][1]).collect();
        same(&lanes, &table(lanes.len(), |lane| lane as u32))?;
    }
    Ok(())
}

fn subgroup_operations(t: &Target) -> Outcome {
    let n = size(200, 100);
    for shift in [0, 77] {
        let (mut y, mut places, mut x) = (t.blank(n), t.blank(n), noise::<i32>(n, 1));
        t.run(kernels::together(&t.upload(&x), shift, &mut places, &mut y), n)?;
        x.rotate_left(shift);
        let places = { places }.read()?;
        y.holds_each(n, |i| {
            let values: Vec<_> = subgroup_of(i, &places, 100).iter().map(|&j| x[j]).collect();
            let (all, lane) = (|| values.iter().copied(), places[i][1] as usize);
            let before: i32 = all().take(lane).sum();
            let tops = || all().map(|v| v >> 24);
            [
                all().sum(),
                all().fold(i32::MAX, i32::min),
                all().map(|v| v as u32).fold(0, u32::max) as i32,
                before + x[i],
                before,
                values[0],
                values[lane / 2],
                all().any(|v| v & 7 == 0) as i32 + 2 * all().all(|v| v & 7 != 1) as i32,
                tops().sum::<i32>() + tops().fold(i32::MIN, i32::max),
            ]
        })?;
    }
    Ok(())
}

fn subgroups_under_divergence(t: &Target) -> Outcome {
    let (x, mut places, mut y) = (below(10, 109, 1), t.blank(128), t.blank(128));
    t.run(kernels::apart(&t.upload(&x), &mut places, &mut y), [32, 4])?;
    let places = { places }.read()?;
    y.holds(&table(128, |i| {
        let Some(own) = x.get(i) else { return untouched() };
        let mut units = subgroup_of(i, &places, 64);
        units.retain(|&j| x.get(j).is_some_and(|other| other & 1 == own & 1));
        let values = || units.iter().map(|&j| x[j]);
        let rank = units.iter().take_while(|&&j| j != i).count() as u32;
        match own & 1 {
            1 => values().sum::<u32>() + 1000 * x[units[0]],
            _ => rank + 1000 * values().fold(u32::MAX, u32::min),
        }
    }))
}

fn shuffles_and_ballots(t: &Target) -> Outcome {
    let n = size(256, 128);
    let x = noise::<i16>(n, 1);
    let (mut places, mut y, mut votes) = (t.blank(n), t.blank(n), t.blank(n));
    t.run(kernels::exchange(&t.upload(&x), &mut places, &mut y, &mut votes), n)?;
    let places = { places }.read()?;
    let values = |i| subgroup_of(i, &places, 128).into_iter().map(|j| x[j]).collect::<Vec<_>>();
    y.holds_each(n, |i| {
        let (values, lane) = (values(i), places[i][1] as usize);
        let at = |lane: usize| values.get(lane).copied().unwrap_or(x[i]);
        [at(values.len() - 1 - lane), at(lane.wrapping_sub(1)), at(lane + 3), values.iter().sum()]
    })?;
    votes.holds_each(n, |i| {
        let bits = values(i).iter().rev().fold(0, |bits, &v| 2 * bits + u128::from(v < 0));
        [0, 32, 64, 96].map(|shift| (bits >> shift) as u32)
    })
}

fn group_operations(t: &Target) -> Outcome {
    let (x, mut y) = (noise::<i32>(300, 1), t.blank(300));
    t.run(kernels::whole_group(&t.upload(&x), &mut y), [30, 10])?;
    y.holds(&table(300, |i| {
        let all = || x[i / 100 * 100..][..100].iter().copied();
        let before: i32 = all().take(i % 100).sum();
        let most = all().map(|v| v as u32).fold(0, u32::max) as i32;
        let votes = all().any(|v| v & 127 == 0) as i32 + 2 * all().all(|v| v & 127 != 1) as i32;
        let (least, chosen) = (all().fold(i32::MAX, i32::min), x[i / 100 * 100 + 97]);
        [all().sum(), least, most, before + x[i], before, votes, chosen]
    }))
}

/// Every value is negative, which shows up a maximum that starts from zero.
fn group_operations_on_floats(t: &Target) -> Outcome {
    let (mut x, mut y) = (whole(600, 1), t.blank(600));
    x.iter_mut().for_each(|value| *value -= 17.0);
    t.run(kernels::centre(&t.upload(&x), &mut y), 600)?;
    x.resize(768, -20.0);
    y.holds(&table(600, |i| {
        let all = || x[i / 256 * 256..][..256].iter().copied();
        let (least, most) = (all().fold(0.0, f32::min), all().fold(f32::MIN, f32::max));
        all().map(|v| v - most).sum::<f32>() + all().take(i % 256 + 1).sum::<f32>() * least
    }))
}

fn group_operations_in_a_loop(t: &Target) -> Outcome {
    let x = below(12, 60, 1);
    let mut y = t.upload(&x);
    t.run(kernels::drain(&mut y), 60)?;
    y.holds(&table(60, |i| {
        let left =
            |round: u32| x[i / 3 * 3..][..3].iter().map(|v| v.saturating_sub(2 * round)).sum();
        (0..).map(left).take_while(|&sum: &u32| sum > 0).fold(0, |trace, sum| trace * 3 + sum)
    }))
}
