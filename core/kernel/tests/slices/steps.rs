use crate::kernels::{digits, mirror};
use crate::{GRID, divisors, mirrored};
use kernlet_kernel::{Error, FaultKind, Limit, Scratch};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};

#[test]
fn steps_of_any_size_leave_what_one_run_does() {
    let x = divisors();
    let values: Vec<u32> = (0..203u32).map(|i| i.wrapping_mul(0x9E37_79B9)).collect();
    let mut counts = values.clone();
    digits(&mut counts[..]).run(203).unwrap();
    for size in (1..=14).chain([usize::MAX]) {
        let (mut y, mut values) = ([0; 96], values.clone());
        let mut first = mirror(&x, &mut y).steps(GRID).unwrap();
        let mut second = digits(&mut values[..]).steps(203).unwrap();
        let mut left: usize = 13;
        while second.remaining() > 0 {
            assert_eq!((first.remaining(), second.remaining()), (left - 1, left));
            first.run(size).and(second.run(size)).unwrap();
            left = left.saturating_sub(size);
        }
        assert_eq!((y, &values), (mirrored(), &counts), "{size} at a time");
    }
}

#[test]
fn a_step_runs_only_its_own_groups() {
    for groups in 0..=12 {
        let mut y = [0; 96];
        mirror(&divisors(), &mut y).steps(GRID).unwrap().run(groups).unwrap();
        assert_eq!(y[..groups * 8], mirrored()[..groups * 8]);
        assert!(y[groups * 8..].iter().all(|&value| value == 0));
    }
}

#[test]
fn the_last_step_gives_the_fault_that_one_run_does() {
    let mut x = divisors();
    x[20] = 0;
    let (x, mut whole) = (&x[..90], [0; 96]); // so a later group has another kind of fault
    let fault = mirror(x, &mut whole).run(GRID);
    assert!(matches!(fault, Err(Error::Fault(it)) if it.kind == FaultKind::DivisionByZero));
    for size in 1..=12 {
        let mut y = [0; 96];
        let mut steps = mirror(x, &mut y).steps(GRID).unwrap();
        while steps.remaining() > size {
            assert_eq!(steps.run(size), Ok(()));
        }
        assert_eq!(steps.run(size), fault);
        assert_eq!(steps.run(size), fault, "asking again");
        assert_eq!(y, whole);
    }
}

#[test]
fn an_empty_grid_is_done_and_a_huge_one_is_refused() {
    let mut values = [5];
    let mut steps = digits(&mut values).steps(0).unwrap();
    assert_eq!((steps.remaining(), steps.run(1)), (0, Ok(())));
    assert_eq!(finish(steps.yielding(1)), (Ok(()), 1));
    let refusal = digits(&mut values).steps(usize::MAX).err();
    assert!(matches!(refusal, Some(Error::Limit { limit: Limit::Units, .. })));
    assert_eq!(values, [5]);
}

/// The future's output, and how often it was polled. It must ask for each poll after the first.
fn finish<T>(future: impl Future<Output = T>) -> (T, usize) {
    struct Wakes(AtomicUsize);
    impl Wake for Wakes {
        fn wake(self: Arc<Self>) {
            self.0.fetch_add(1, Relaxed);
        }
    }
    let wakes = Arc::new(Wakes(AtomicUsize::new(0)));
    let (waker, mut future, mut polls) = (Waker::from(wakes.clone()), pin!(future), 0);
    loop {
        assert_eq!(wakes.0.load(Relaxed), polls);
        polls += 1;
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return (output, polls);
        }
    }
}

#[test]
fn a_task_yields_between_steps_and_can_move_to_another_thread() {
    for (size, polls) in [(0, 12), (1, 12), (5, 3), (12, 1)] {
        let task = async move {
            let (x, mut y) = (divisors(), [0; 96]);
            mirror(&x, &mut y).steps(GRID)?.yielding(size).await?;
            Ok::<_, Error>(y)
        };
        let outcome = std::thread::spawn(|| finish(task)).join().unwrap();
        assert_eq!(outcome, (Ok(mirrored()), polls));
    }
}

#[test]
fn a_cancelled_task_leaves_the_scratch_free_and_its_run_can_go_on() {
    static SCRATCH: Scratch![mirror, digits] = Scratch::new();
    let (mut x, mut y, mut whole) = (divisors(), [0; 96], [0; 96]);
    x[0] = 0;
    let mut steps = mirror(&x, &mut y).steps_in(&SCRATCH, GRID).unwrap();
    assert!(pin!(steps.yielding(5)).poll(&mut Context::from_waker(Waker::noop())).is_pending());
    digits(&mut [7; 40]).run_in(&SCRATCH, 40).unwrap();
    let fault = mirror(&x, &mut whole).run(GRID).unwrap_err();
    assert_eq!(finish(steps.yielding(1)), (Err(fault), 7));
    assert_eq!(y, whole);
}
