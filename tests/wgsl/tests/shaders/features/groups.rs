//! What invocations do together: atomics, barriers and subgroups.

use kernlet_wgsl_tests::{Results, Target, data, dispatch, exactly, import};

import!("shaders/features/atomics.wgsl" as atomics);
import!("shaders/features/barriers.wgsl" as barriers, SIZE = 32);
import!("shaders/features/subgroups.wgsl" as subgroups);

fn words(len: usize) -> Vec<u32> {
    data::words(len as u64).take(len).collect()
}

#[test]
fn every_atomic() {
    let values = words(5 * 32);
    let start = atomics::Tally {
        least: i32::MAX,
        most: i32::MIN,
        least_unsigned: u32::MAX,
        all_bits: u32::MAX,
        product: 1,
        mask: 0x00ff_0f0f,
        ..Default::default()
    };
    let mut wanted = start;
    for &value in &values {
        let it = &mut wanted;
        (it.sum, it.debt) = (it.sum.wrapping_add(value), it.debt.wrapping_sub(value as i32));
        (it.least, it.most) = (it.least.min(value as i32), it.most.max(value as i32));
        it.least_unsigned = it.least_unsigned.min(value);
        it.most_unsigned = it.most_unsigned.max(value);
        it.all_bits &= value | it.mask;
        it.any_bits |= value & it.mask;
        it.odd_bits ^= value;
        it.product = it.product.wrapping_mul(value | 1);
        it.bins[value as usize >> 30] += 1;
    }
    wanted.handed_on = wanted.sum;
    let mut odd: Vec<u32> = values.iter().copied().filter(|value| value % 2 == 1).collect();
    odd.sort_unstable();

    let results = Results::of(|on| {
        let (given, mut tally) = (on.upload(&values), on.upload(&[start]));
        let (mut end, mut queue) = (on.zeros::<u32>(1), on.zeros::<u32>(values.len()));
        dispatch!(on, atomics::main(&given, &mut tally, &mut end, &mut queue), [5, 1, 1]);
        // The order of the units decides only who holds the baton, and the order of the queue.
        let (mut tally, mut queue) = (on.read(&tally)[0], on.read(&queue));
        tally.handed_on = tally.handed_on.wrapping_add(std::mem::take(&mut tally.baton));
        queue.truncate(on.read(&end)[0] as usize);
        queue.sort_unstable();
        vec![(tally, queue)]
    });
    results.agree(exactly).are(&[(wanted, odd)], exactly);
}

#[test]
fn barriers_in_functions_and_uniform_loads() {
    // Each group goes round its loop a different number of times.
    let values: Vec<u32> =
        (0..).zip(words(96)).map(|(nth, word)| word >> (30 - nth / 32 * 9)).collect();
    let mut wanted = values.clone();
    for group in wanted.chunks_mut(32) {
        while group.iter().sum::<u32>() >= 100 {
            group.iter_mut().for_each(|value| *value /= 2);
        }
        let added = 1000 * group[3] + 300;
        group.rotate_right(1);
        group.iter_mut().for_each(|value| *value += added);
    }
    let results = Results::of(|on| {
        let mut data = on.upload(&values);
        dispatch!(on, barriers::in_functions(&mut data), [3, 1, 1]);
        on.read(&data)
    });
    results.agree(exactly).are(&wanted, exactly);
}

/// Sorts `len` values in groups, and gives that with the right answer.
fn settling(len: usize) -> (impl Fn(&Target) -> Vec<u32>, Vec<u32>) {
    let (values, mut wanted) = (words(len), words(len));
    wanted.chunks_mut(32).for_each(<[u32]>::sort_unstable);
    let run = move |on: &Target| {
        let mut data = on.upload(&values);
        dispatch!(on, barriers::until_settled(&mut data), [4, 1, 1]);
        on.read(&data)
    };
    (run, wanted)
}

#[test]
fn a_loop_around_barriers_follows_a_flag_in_group_memory() {
    let (run, wanted) = settling(128);
    Results::of(run).agree(exactly).are(&wanted, exactly);
}

/// Part of the third group returns, and all of the fourth. A driver may hang on that.
#[test]
fn invocations_may_return_ahead_of_a_barrier() {
    let (run, wanted) = settling(77);
    Results::of_kernlet(run).are(&wanted, exactly);
}

fn in_subgroup(all: &[u32], lane: usize) -> [u32; 30] {
    let (size, x) = (all.len(), all[lane]);
    let sum = |values: &[u32]| values.iter().fold(0, |sum, &x| x.wrapping_add(sum));
    let product =
        |values: &[u32]| values.iter().fold(1, |product, x| (x | 1).wrapping_mul(product));
    let (each, is_odd) = (all.iter().copied(), |x: &&u32| *x % 2 == 1);
    let bytes = each.clone().map(|x| x % 256);
    let among_odd = all.iter().find(is_odd).filter(|_| x % 2 == 1);
    let among_odd =
        among_odd.map(|&first| [all[..lane].iter().filter(is_odd).count() as u32, first]);
    let lists: [&[u32]; 13] = [
        &[size as u32, sum(all), product(all), each.clone().min().unwrap()],
        &[each.clone().max_by_key(|&x| x as i32).unwrap()],
        &[each.clone().fold(!0, |bits, x| bits & (x | 0xffff))],
        &[each.clone().fold(0, |bits, x| bits | x & 0xf0f0), each.fold(0, |bits, x| bits ^ x)],
        &[sum(&all[..=lane]), sum(&all[..lane]), product(&all[..=lane]), product(&all[..lane])],
        &[all.iter().all(|x| x % 16 != 0), all.iter().any(|x| x % 16 == 1)].map(u32::from),
        &[all.iter().filter(is_odd).count() as u32],
        &[all[3], all[size - 1 - lane], all[lane ^ 3]],
        &[lane.wrapping_sub(1), lane + 2].map(|from| all.get(from).copied().unwrap_or(0)),
        &[all[lane & !3 | 2], all[lane ^ 1], all[lane ^ 2], all[lane ^ 3]],
        &among_odd.unwrap_or_default(),
        &[bytes.clone().sum(), bytes.max().unwrap()],
        &[0b100, 128 / size as u32],
    ];
    lists.concat().try_into().unwrap()
}

/// Targets differ in the size of a subgroup, so each is compared with plain Rust for its own.
#[test]
fn every_subgroup_operation() {
    let values = words(256);
    let results = Results::of(|on| {
        let (given, mut results) = (on.upload(&values), on.zeros::<[u32; 30]>(values.len()));
        dispatch!(on, subgroups::main(&given, &mut results), [2, 1, 1]);
        on.read(&results)
    });
    results.each(|results| {
        let size = results[0][0] as usize;
        assert!(size >= 4 && size.is_power_of_two(), "a subgroup has {size} lanes");
        for (unit, got) in results.iter().enumerate() {
            let (lane, first) = (unit % size, unit - unit % size);
            assert_eq!(*got, in_subgroup(&values[first..][..size], lane), "in unit {unit}");
        }
    });
}
