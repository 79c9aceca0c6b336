//! Data races, missing barriers, and what only looks like them.

use crate::{bug, marked, who};
use kernlet::check::{Bug, Checks};
use kernlet::lang::f16;
use kernlet::{Error, checker, checker_with};

fn line(mark: &str) -> u32 {
    marked(include_str!("races.rs"), mark)
}

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[derive(Clone, Copy, Default)]
    #[repr(C)]
    pub struct Pair {
        pub wide: f32,
        pub narrow: [u8; 4],
    }

    fn put(y: &mut [u32], at: usize, value: u32) {
        y[at] = value; // <put>
    }

    #[kernel(group = 4, only = gpu)]
    pub fn scatter(places: &[u32], values: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        put(y, places[i] as usize, values[i]);
    }

    #[kernel(group = 4, only = gpu)]
    pub fn count(y: &mut [u32]) {
        y[0] += 1; // <count>
    }

    #[kernel(group = 4, only = gpu)]
    pub fn rotate(y: &mut [u32]) {
        let i = global_id().x;
        let next = y[(i + 1) % y.len()]; // <next>
        barrier();
        y[i] = next; // <rotated>
    }

    #[kernel(group = [4, 4], only = gpu)]
    pub fn transpose(waits: (bool, bool), y: &mut [u32]) {
        let mut tile = shared::<[[u32; 5]; 4]>();
        let (l, i) = (local_id(), group_id().x * 16 + local_index());
        for _ in 0..3 {
            tile[l.y][l.x] = y[i]; // <fill>
            if waits.0 {
                barrier();
            }
            y[i] = tile[l.x][l.y]; // <drain>
            if waits.1 {
                barrier();
            }
        }
    }

    /// Five units share an element, each with a field of its own if `bytes` is 4.
    #[kernel(group = 5, only = gpu)]
    pub fn fields(bytes: usize, y: &mut [Pair]) {
        let (unit, pair) = (local_index(), &mut y[group_id().x + 1]);
        if unit == 4 {
            pair.wide = 1.0;
        } else {
            pair.narrow[unit % bytes] = unit as u8;
        }
    }

    #[kernel(group = 48, only = gpu)]
    pub fn together(x: &[f16], total: &mut [Atomic<u32>], y: &mut [f32]) {
        let near = shared::<Atomic<u32>>();
        let rank = group_exclusive_sum(1u32) + group_broadcast(7, 47);
        near.fetch_max(rank);
        total[0].fetch_add(group_sum(1) + total[1].load());
        total[1].store(0);
        total[2].fetch_max(near.load());
        let mut sums = GroupMatrix::<16, 16>::zero();
        sums.multiply_add::<16>(x, (16, 1), x, (1, 16));
        sums.store(&mut y[group_id().x * 256..], 16);
    }

    #[kernel(group = 1, only = gpu)]
    pub fn wait_for_next(flags: &mut [Atomic<u32>]) {
        let group = group_id().x;
        while group + 1 < flags.len() && flags[group + 1].load() == 0 {} // <wait>
        flags[group].store(1);
    }

    /// Looks at each flag in turn, and counts its tries to no purpose.
    #[kernel(group = 1, only = gpu)]
    pub fn wait_for_any(flags: &mut [Atomic<u32>]) {
        let (mut nth, mut _tries) = (0, 0u32);
        while flags[nth].load() == 0 {
            (nth, _tries) = ((nth + 1) % flags.len(), _tries + 1);
        }
    }

    #[kernel(group = 1, only = gpu)]
    pub fn count_down(y: &mut [u32]) {
        while y[0] > 0 {
            y[0] -= 1;
        }
    }
}

const VALUES: [u32; 8] = [10, 11, 12, 13, 14, 15, 16, 17];

#[test]
fn two_writes_in_a_group_race() {
    let mut y = [0; 8];
    let outcome =
        kernels::scatter(&[0, 1, 2, 3, 4, 6, 7, 6], &VALUES, &mut y).launch(&checker(), 8);
    let place = format!("{}:{}", file!(), line("put"));
    assert_eq!(
        outcome.clone().unwrap_err().to_string(),
        format!(
            "kernel `scatter`: data race within a group: `y[6]` is written by unit 5 (group 1, \
             local 1) at {place}, and written by unit 7 (group 1, local 3) at {place}. Give each \
             unit an element of its own, make it atomic, or put a barrier between the writes."
        )
    );
    assert!(matches!(bug(outcome), Bug::Race { .. }));
    kernels::scatter(&[0, 1, 2, 3, 4, 6, 7, 5], &VALUES, &mut y).launch(&checker(), 8).unwrap();
    assert_eq!(y, [10, 11, 12, 13, 14, 17, 15, 16]);
}

#[test]
fn two_writes_in_different_groups_race() {
    let places = [0, 1, 2, 3, 4, 5, 1, 7];
    let bug = bug(kernels::scatter(&places, &VALUES, &mut [0; 8]).launch(&checker(), 8));
    assert!(bug.to_string().starts_with("data race between groups: `y[1]`"), "{bug}");
    let Bug::Race { first, second, .. } = bug else { panic!("{bug}") };
    assert_eq!([who(first.at), who(second.at)], [(1, line("put")), (6, line("put"))]);
}

#[test]
fn a_barrier_does_not_order_groups() {
    let mut y = [1, 2, 3, 4];
    kernels::rotate(&mut y).launch(&checker(), 4).unwrap();
    assert_eq!(y, [2, 3, 4, 1]);
    let bug = bug(kernels::rotate(&mut { VALUES }).launch(&checker(), 8));
    let Bug::Race { element, first, second, .. } = bug else { panic!("{bug}") };
    assert_eq!((element.array, &element.index[..]), ("y", &[0][..]));
    assert_eq!((who(first.at), first.is_write), ((0, line("rotated")), true));
    assert_eq!((who(second.at), second.is_write), ((7, line("next")), false));
}

#[test]
fn an_update_that_is_not_atomic_races_though_all_store_the_same() {
    let bug = bug(kernels::count(&mut [0]).launch(&checker(), 4));
    let Bug::Race { first, second, .. } = bug else { panic!("{bug}") };
    assert_eq!([who(first.at), who(second.at)], [(1, line("count")), (0, line("count"))]);
}

#[test]
fn equal_stores_race_only_on_request() {
    let launch = |device| kernels::scatter(&[3; 8], &[9; 8], &mut [0; 8]).launch(&device, 8);
    launch(checker()).unwrap();
    assert!(matches!(bug(launch(checker_with(Checks::new().equal_stores()))), Bug::Race { .. }));
}

#[test]
fn each_of_two_barriers_is_missed() {
    let mut y: Vec<u32> = (0..32).collect();
    kernels::transpose((true, true), &mut y).launch(&checker(), [8, 4]).unwrap();
    assert_eq!(y[16..21], [16, 20, 24, 28, 17]);
    for (waits, lines, writes_first) in
        [((false, true), ["fill", "drain"], true), ((true, false), ["drain", "fill"], false)]
    {
        let bug = bug(kernels::transpose(waits, &mut y).launch(&checker(), [8, 4]));
        assert!(bug.to_string().starts_with("missing barrier: `tile["), "{bug}");
        let Bug::MissingBarrier { element, first, second, .. } = bug else { panic!("{bug}") };
        assert_eq!([first.at.line, second.at.line], lines.map(line));
        assert_eq!([first.is_write, second.is_write], [writes_first, !writes_first]);
        assert_eq!([first.at.unit.local, second.at.unit.local], [[0, 1, 0], [1, 0, 0]]);
        assert_eq!(element.index, if writes_first { [1, 0] } else { [0, 1] });
    }
}

#[test]
fn fields_and_bytes_are_told_apart() {
    let mut y = [kernels::Pair::default(); 3];
    kernels::fields(4, &mut y).launch(&checker(), 10).unwrap();
    assert_eq!((y[2].wide, y[2].narrow), (1.0, [0, 1, 2, 3]));
    let bug = bug(kernels::fields(3, &mut y).launch(&checker(), 10));
    let start = "data race within a group: the number at byte 4 of `y[1]` is written by unit 0 ";
    assert!(bug.to_string().starts_with(start), "{bug}");
}

#[test]
fn atomics_group_operations_and_matrices_do_not_race() -> Result<(), Error> {
    let (mut total, mut y) = ([0; 3], [0.0; 512]);
    let strictest = checker_with(Checks::new().equal_stores().nan());
    kernels::together(&[f16::ONE; 256], &mut total, &mut y).launch(&strictest, 96)?;
    assert_eq!((total, y), ([96 * 48, 0, 54], [16.0; 512]));
    Ok(())
}

#[test]
fn waiting_for_another_group_is_reported_and_a_long_loop_is_not() {
    let bug = bug(kernels::wait_for_next(&mut [0; 2]).launch(&checker(), 2));
    assert!(matches!(bug, Bug::EndlessLoop { at, .. } if who(at) == (0, line("wait"))), "{bug}");
    let mut y = [5000];
    kernels::count_down(&mut y).launch(&checker(), 1).unwrap();
    assert_eq!(y, [0]);
}

#[test]
fn a_loop_that_takes_many_rounds_to_repeat_itself_is_reported() {
    let mut flags = [0; 5000];
    let bug = bug(kernels::wait_for_any(&mut flags[..100]).launch(&checker(), 1));
    assert!(matches!(bug, Bug::EndlessLoop { .. }), "{bug}");
    flags[4999] = 1;
    kernels::wait_for_any(&mut flags).launch(&checker(), 1).unwrap();
}
