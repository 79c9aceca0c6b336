//! Checking and timing several ways of doing the same work.

use crate::data::Aligned;
use bytemuck::Pod;
use std::hint::black_box;
use std::time::{Duration, Instant};

/// How long one contest goes on, once it has had [`MIN_ROUNDS`].
const BUDGET: Duration = Duration::from_millis(1200);
const MIN_ROUNDS: usize = 6;
/// Samples in each turn. The first also warms the caches, and wakes any threads.
const SAMPLES: usize = 5;
/// Work that takes more seconds than this has one sample in each turn.
const LONG_SECONDS: f64 = 0.1;
/// Quick work is repeated until a sample takes about this many seconds.
const SAMPLE_SECONDS: f64 = 100e-6;

type Work<'a, T> = Box<dyn Fn(&mut [T]) -> Result<(), kernlet::Error> + 'a>;

/// Contenders that all write the same output, from the same inputs.
pub struct Contest<'a, T> {
    /// What the output holds beforehand, and what it must hold afterwards.
    before: Vec<T>,
    after: Vec<T>,
    agrees: fn(&[T], &[T]) -> bool,
    contenders: Vec<(Time, Work<'a, T>)>,
}

/// The best time of one variant of a contender.
#[derive(Clone)]
pub struct Time {
    pub contender: &'static str,
    pub variant: String,
    pub seconds: f64,
}

impl<'a, T: Pod> Contest<'a, T> {
    pub fn new(before: Vec<T>, after: Vec<T>, agrees: fn(&[T], &[T]) -> bool) -> Self {
        assert_eq!(before.len(), after.len());
        Self { before, after, agrees, contenders: Vec::new() }
    }

    /// Adds a variant of a contender.
    pub fn enter(
        &mut self,
        contender: &'static str,
        variant: impl ToString,
        work: impl Fn(&mut [T]) -> Result<(), kernlet::Error> + 'a,
    ) {
        let time = Time { contender, variant: variant.to_string(), seconds: f64::INFINITY };
        self.contenders.push((time, Box::new(work)));
    }

    /// Adds a variant of a contender that cannot fail.
    pub fn peer(
        &mut self,
        peer: &'static str,
        variant: impl ToString,
        work: impl Fn(&mut [T]) + 'a,
    ) {
        self.enter(peer, variant, move |output| {
            work(output);
            Ok(())
        });
    }

    /// Checks every variant's result, and then times them in turns, so that noise falls on all.
    pub fn run(self) -> Result<Vec<Time>, String> {
        let (mut times, works): (Vec<_>, Vec<_>) = self.contenders.into_iter().unzip();
        let mut output = Aligned::from_fn(self.before.len(), |i| self.before[i]);
        for (time, work) in times.iter_mut().zip(&works) {
            output.copy_from_slice(&self.before);
            time.sample(work, &mut output)?;
            if !(self.agrees)(&output, &self.after) {
                return Err(format!("{} ({}) gave a wrong result", time.contender, time.variant));
            }
        }
        let start = Instant::now();
        for round in (0..).take_while(|&round| round < MIN_ROUNDS || start.elapsed() < BUDGET) {
            for (number, work) in works.iter().enumerate() {
                // A variant that is far behind another of the same contender loses its turns.
                let leader = best(&times, times[number].contender).map_or(0.0, |time| time.seconds);
                if round < 2 || times[number].seconds < 1.5 * leader {
                    let samples = if times[number].seconds > LONG_SECONDS { 1 } else { SAMPLES };
                    (0..samples).try_for_each(|_| times[number].sample(work, &mut output))?;
                }
            }
        }
        Ok(times)
    }
}

impl Time {
    /// The first sample runs the work exactly once.
    fn sample<T>(&mut self, work: &Work<'_, T>, output: &mut [T]) -> Result<(), String> {
        let repeats = (SAMPLE_SECONDS / self.seconds).ceil().clamp(1.0, 1e4);
        let start = Instant::now();
        for _ in 0..repeats as usize {
            work(black_box(output)).map_err(|error| error.to_string())?;
        }
        self.seconds = self.seconds.min(start.elapsed().as_secs_f64() / repeats);
        Ok(())
    }
}

/// The fastest variant of a contender, if it took part.
pub fn best<'a>(times: &'a [Time], contender: &str) -> Option<&'a Time> {
    let variants = times.iter().filter(|time| time.contender == contender);
    variants.min_by(|a, b| a.seconds.total_cmp(&b.seconds))
}

/// Whether floats agree but for rounding. A NaN agrees with nothing.
pub fn close(got: &[f32], wanted: &[f32]) -> bool {
    got.iter().zip(wanted).all(|(got, wanted)| (got - wanted).abs() <= 1e-4)
}
