//! What makes two calls the same tune.

use crate::rig::{ABC, LAUNCHED, Rig, increment, open, timed};
use kernlet::tune::Tuner;
use kernlet::{Buffer, Device, Error, cache};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// Its fastest variant needs a multiple of four.
fn by_fours(device: &Device, y: &mut Buffer<u32>) -> Result<&'static str, Error> {
    let len = y.len();
    ABC.run(device, &[len], |variant, device| match variant {
        2 if !len.is_multiple_of(4) => Err(Error::Unfit),
        _ => timed::add([3000, 2000, 1000][variant], 1, y).launch(device, len),
    })
}

fn at_width(rig: &Rig, len: usize) -> &'static str {
    let mut y = rig.device.zeros(len).unwrap();
    let winner = by_fours(&rig.device, &mut y).unwrap();
    assert_eq!(rig.device.read(&y).unwrap(), vec![1; len]);
    winner
}

#[test]
fn a_winner_that_does_not_fit_gives_way() {
    let mut rig = Rig::new();
    assert_eq!([8, 7, 8, 5].map(|len| at_width(&rig, len)), ["c", "b", "c", "b"]);
    assert_eq!(rig.tunes(), [2, 2, 0, 0]);
    rig.restart();
    assert_eq!([7, 8, 6, 8].map(|len| at_width(&rig, len)), ["b", "c", "b", "c"]);
    assert_eq!((rig.tunes(), rig.statistics().trials), ([2, 0, 2, 0], 0));
}

#[test]
fn the_default_is_the_first_that_fits() {
    let rig = Rig::new();
    let mut y = rig.device.zeros::<u32>(8).unwrap();
    let mut from = |first| {
        ABC.run(&rig.device, &[8], |variant, device| match variant < first {
            true => Err(Error::Unfit),
            false => timed::add(1000 / variant as u32, variant as u32, &mut y).launch(device, 8),
        })
    };
    assert_eq!([from(2), from(1), from(3)], [Ok("c"), Ok("b"), Err(Error::Unfit)]);
    assert_eq!(rig.device.read(&y), Ok(vec![3; 8]));
}

#[test]
fn shapes_are_bucketed_unless_exact() {
    let rig = Rig::new();
    let mut y = rig.device.zeros::<u32>(1).unwrap();
    let mut is_new = |shape: &[usize]| {
        let before = rig.statistics().trials;
        let launch = |_, device: &Device| timed::add(1000, 1, &mut y).launch(device, 1);
        ABC.exact(1).run(&rig.device, shape, launch).unwrap();
        rig.statistics().trials > before
    };
    let shapes = [[5, 9], [5, 16], [5, 17], [6, 16], [5, 0], [5, 1], [5, usize::MAX]];
    assert_eq!(shapes.map(|shape| is_new(&shape)), [true, false, true, true, true, true, true]);
}

#[test]
fn empty_data_takes_the_default() {
    assert_eq!(at_width(&Rig::new(), 0), "a");
}

#[test]
fn generic_instances_are_tuned_apart() {
    fn race(
        device: &Device,
        mut add: impl FnMut(u32, &Device) -> Result<(), Error>,
    ) -> &'static str {
        ABC.run(device, &[1], |variant, device| add(variant as u32, device)).unwrap()
    }
    let rig = Rig::new();
    let (mut whole, mut real) = ([0u32], [0f32]);
    let first = race(&rig.device, |variant, device| {
        timed::add(3000 - 1000 * variant, 1, &mut whole).launch(device, 1)
    });
    let second = race(&rig.device, |variant, device| {
        timed::add(1000 + 1000 * variant, 1.0, &mut real).launch(device, 1)
    });
    assert_eq!((first, second, whole, real), ("c", "a", [1], [1.0]));
}

macro_rules! with_helper {
    ($module:ident, $amount:literal) => {
        #[kernlet::kernels]
        mod $module {
            use kernlet::lang::*;

            #[kernel(group = 1)]
            pub fn add(_time: u32, y: &mut [u32]) {
                y[global_id().x] = helper(y[global_id().x]);
            }

            fn helper(value: u32) -> u32 {
                value + $amount
            }
        }
    };
}

with_helper!(before, 1);
with_helper!(after, 2);

#[test]
fn a_changed_helper_is_a_new_tune() {
    let mut rig = Rig::new();
    let mut y = [0];
    let old = ABC.run(&rig.device, &[1], |variant, device| {
        before::add([3000, 2000, 1000][variant], &mut y).launch(device, 1)
    });
    rig.restart();
    let new = ABC.run(&rig.device, &[1], |variant, device| {
        after::add([3000, 1000, 2000][variant], &mut y).launch(device, 1)
    });
    assert_eq!((old, new, y, rig.tunes()), (Ok("c"), Ok("b"), [3], [1, 1, 0, 0]));
}

#[test]
fn devices_that_swap_places_keep_their_winners() {
    let rig = Rig::new();
    let race = |name, times| {
        let device = open(name, true);
        increment(&device, times, &mut device.zeros(8).unwrap()).unwrap()
    };
    assert_eq!([race("left", [30, 20, 10]), race("right", [30, 10, 20])], ["c", "b"]);
    assert_eq!([race("right", [1, 2, 3]), race("left", [1, 2, 3])], ["b", "c"]);
    assert_eq!(rig.tunes(), [4, 2, 2, 0]);
}

#[test]
fn a_variant_may_call_another_tuner() {
    const OUTER: Tuner = Tuner::new("outer", &["plain", "nested"]);
    let mut rig = Rig::new();
    for tunes in [[2, 2, 0, 0], [2, 0, 2, 0]] {
        let mut y = rig.device.zeros::<u32>(8).unwrap();
        let winner = OUTER.run(&rig.device, &[8], |variant, device| match variant {
            0 => timed::add(1500, 1, &mut y).launch(device, 8),
            _ => by_fours(device, &mut y).map(drop),
        });
        assert_eq!((winner, rig.device.read(&y)), (Ok("nested"), Ok(vec![1; 8])));
        assert_eq!(rig.tunes(), tunes);
        rig.restart();
    }
}

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's obligations are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's obligations are the same.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_warm_call_allocates_nothing() {
    let rig = Rig::new();
    let mut buffers = [7, 8].map(|len| rig.device.zeros(len).unwrap());
    let mut both = || buffers.each_mut().map(|y| by_fours(&rig.device, y).unwrap());
    both();
    LAUNCHED.lock().unwrap().reserve(20);
    let before = ALLOCATIONS.get();
    (0..10).for_each(|_| assert_eq!(both(), ["b", "c"]));
    assert_eq!(ALLOCATIONS.get(), before);
}

#[test]
fn winners_follow_the_cache_and_its_bundles() {
    let mut rig = Rig::new();
    assert_eq!(rig.race([3000, 2000, 1000]), "c");
    let bundle = cache::export().unwrap();
    cache::clear().unwrap();
    assert_eq!(rig.race([3000, 1000, 2000]), "b");

    cache::clear().unwrap();
    cache::use_bundle(bundle.leak()).unwrap();
    rig.restart();
    assert_eq!((rig.race([1, 2, 3]), rig.statistics().trials), ("c", 0));
}

#[test]
fn with_the_cache_off_a_device_still_tunes_once() {
    let rig = Rig::new();
    cache::set_enabled(false);
    let winners = [rig.race([3000, 2000, 1000]), rig.race([1, 2, 3])];
    cache::set_enabled(true);
    assert_eq!(winners, ["c"; 2]);
}
