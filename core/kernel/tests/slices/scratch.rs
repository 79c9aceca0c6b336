use crate::kernels::{digits, mirror};
use crate::{GRID, divisors, mirrored};
use kernlet_kernel::descriptor::SCRATCH_ALIGN;
use kernlet_kernel::{Error, Kernel, Limit, Scratch};

const VALUES: [u32; 3] = [0x1111_1111, 0x1020_3040, 0x0000_0007];
const COUNTS: [u32; 3] = [8, 4, 1];

#[test]
fn kernels_share_one_static_even_after_a_fault() {
    static SCRATCH: Scratch![mirror, digits] = Scratch::new();
    let _: &Scratch<{ digits::SCRATCH }> = &SCRATCH;
    for _ in 0..2 {
        let (mut y, mut values) = ([0; 96], VALUES);
        mirror(&divisors(), &mut y).run_in(&SCRATCH, GRID).unwrap();
        digits(&mut values).run_in(&SCRATCH, 3).unwrap();
        assert_eq!((y, values), (mirrored(), COUNTS));
        assert!(matches!(mirror(&[0; 96], &mut y).run_in(&SCRATCH, GRID), Err(Error::Fault(_))));
    }
}

#[test]
fn threads_take_turns_or_are_refused_with_nothing_changed() {
    let scratch = <Scratch![digits]>::new();
    let work = |value: u32, count: u32| {
        for _ in 0..50 {
            let mut values = [value; 500];
            while let Err(error) = digits(&mut values).run_in(&scratch, 500) {
                assert_eq!((error, values), (Error::Busy, [value; 500]));
                std::thread::yield_now();
            }
            assert_eq!(values, [count; 500]);
        }
    };
    std::thread::scope(|threads| {
        for (value, count) in VALUES.into_iter().zip(COUNTS) {
            threads.spawn(move || work(value, count));
        }
    });
}

#[test]
fn a_slice_may_start_anywhere_and_only_the_stated_bytes_are_touched() {
    let needed = digits::SCRATCH + SCRATCH_ALIGN - 1;
    for start in 0..SCRATCH_ALIGN {
        let (mut memory, mut values) = (vec![0xA5; needed + 2 * SCRATCH_ALIGN], VALUES.repeat(50));
        digits(&mut values[..]).run_in(&mut memory[start..start + needed], 150).unwrap();
        assert_eq!(values, COUNTS.repeat(50));
        let first = start + memory[start..].as_ptr().align_offset(SCRATCH_ALIGN);
        let used: Vec<u8> = memory.drain(first..first + digits::SCRATCH).collect();
        assert!(used.iter().any(|&byte| byte != 0xA5));
        assert!(memory.iter().all(|&byte| byte == 0xA5));
    }
}

#[test]
fn a_short_slice_is_refused_with_the_size_to_use() {
    let needed = digits::SCRATCH + SCRATCH_ALIGN - 1;
    let (mut memory, mut values) = (vec![0; needed - 1], VALUES);
    let refusal = Err(Error::limit(Limit::Scratch("digits"), needed as u64, needed as u64 - 1));
    assert_eq!(digits(&mut values).run_in(&mut memory[..], 3), refusal);
    let mut steps = digits(&mut values).steps_in(&mut memory[..], 3).unwrap();
    assert_eq!((steps.run(1), steps.remaining()), (refusal, 1));
    assert_eq!(values, VALUES);
}
