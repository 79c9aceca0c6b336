//! Timing work until it stops getting faster.

use crate::board;
use kernlet_kernel::Error;

/// The nanoseconds in the shortest sample, beside which waking threads or a GPU is small.
const PERIOD: u64 = 2_000_000;
/// The steps of a coarse clock in the shortest sample.
const TICKS: u64 = 32;
/// How often a clock may give the same time before it counts as stopped.
const MOST_READINGS: u32 = 1 << 20;

fn now() -> Result<u64, Error> {
    board::now().ok_or(Error::NoClock)
}

/// The nanoseconds that a sample must take, to be timed well by this clock.
pub(super) fn period() -> Result<u64, Error> {
    // The lesser of two steps, as this thread may lose its core during one.
    let (mut last, mut first_step) = (now()?, None);
    for _ in 0..MOST_READINGS {
        let time = now()?;
        if time > last {
            if let Some(first) = first_step.replace(time - last) {
                return Ok(PERIOD.max(first.min(time - last).saturating_mul(TICKS)));
            }
            last = time;
        }
    }
    Err(Error::NoClock)
}

/// The most work that `run` does in a second. It is given a number of repeats, up to `most`, and
/// gives the work that it did.
pub(super) fn best_rate(
    period: u64,
    most: u32,
    run: &mut dyn FnMut(u32) -> Result<u64, Error>,
) -> Result<f32, Error> {
    let (mut repeats, mut plateau) = (1, Plateau::default());
    loop {
        let start = now()?;
        let work = run(repeats)?;
        let time = now()?.saturating_sub(start);
        if time < period && repeats < most {
            repeats = most.min(repeats * if time < period / 8 { 8 } else { 2 });
            // Any longer sample before this one was cold, or disturbed.
            plateau = Plateau::default();
        } else if time == 0 {
            return Err(Error::NoClock);
        } else if plateau.is_reached_by(work as f32 * 1e9 / time as f32, time, period) {
            return Ok(plateau.best);
        }
    }
}

/// The samples of one length so far.
#[derive(Default)]
struct Plateau {
    best: f32,
    taken: u32,
    /// How many in a row have not beaten the best by a hundredth.
    level: u32,
    nanoseconds: u64,
}

impl Plateau {
    /// Takes a sample in. The longer that they have taken, the less evidence is enough.
    fn is_reached_by(&mut self, rate: f32, time: u64, period: u64) -> bool {
        self.level = if rate > self.best * 1.01 { 0 } else { self.level + 1 };
        self.best = if rate > self.best { rate } else { self.best };
        self.taken += 1;
        self.nanoseconds = self.nanoseconds.saturating_add(time);
        self.level >= 10
            || (self.level >= 2 && self.nanoseconds / 16 >= period)
            || (self.taken >= 3 && self.nanoseconds / 64 >= period)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The samples taken and the best rate, if each takes so many periods.
    fn settle(periods: u64, rate: impl Fn(u32) -> f32) -> (u32, f32) {
        let mut plateau = Plateau::default();
        while !plateau.is_reached_by(rate(plateau.taken), periods * PERIOD, PERIOD) {}
        (plateau.taken, plateau.best)
    }

    #[test]
    fn it_waits_for_a_device_that_is_warming_up() {
        assert_eq!(settle(1, |_| 5.0), (11, 5.0));
        assert_eq!(settle(1, |n| n.min(30) as f32 + 1.0), (33, 31.0));
    }

    #[test]
    fn a_disturbed_sample_does_not_count() {
        assert_eq!(settle(1, |n| if n % 2 == 0 { 1.0 } else { 9.0 }).1, 9.0);
    }

    #[test]
    fn it_ends_even_if_the_rate_keeps_rising() {
        assert_eq!(settle(1, |n| (n + 1) as f32).0, 64);
        assert_eq!(settle(1000, |n| (n + 1) as f32).0, 3);
    }
}
