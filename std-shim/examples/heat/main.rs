//! Solves the heat equation by replaying a recorded pair of launches, and checks the result.
//!
//! ```text
//! cargo run --release --example heat [-- STEPS]
//! ```

mod plate;

use plate::{SIDE, STEPS};
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Instant;

type Failure = Box<dyn std::error::Error>;

/// In degrees. A CPU gives exactly what plain Rust does, but a GPU may add in another order.
const TOLERANCE: f32 = 0.05;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let steps = match &arguments[..] {
        [] => Some(STEPS),
        [steps] => steps.to_str().and_then(|steps| steps.parse().ok()),
        _ => None,
    };
    let steps = steps.ok_or_else(|| "usage: heat [STEPS], where STEPS is a whole number".into());
    let Err(error) = steps.and_then(|steps| run(steps, &mut io::stdout())) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("heat: {error}");
    ExitCode::FAILURE
}

fn run(steps: usize, out: &mut impl Write) -> Result<(), Failure> {
    let (device, before) = (kernlet::best()?, plate::start(SIDE));
    writeln!(out, "{SIDE} x {SIDE} cells, {steps} steps")?;

    let (mut after, start) = (before.clone(), Instant::now());
    plate::on_device(&device, &mut after, steps)?;
    writeln!(out, "{:8.3} s  {device}", start.elapsed().as_secs_f64())?;

    let start = Instant::now();
    let wanted = plate::plainly(&before, steps);
    writeln!(out, "{:8.3} s  plain Rust", start.elapsed().as_secs_f64())?;

    let difference = compare(&after, &wanted)?;
    let hottest = after.into_iter().fold(f32::MIN, f32::max);
    Ok(writeln!(out, "hottest cell: {hottest:.2} degrees; largest difference: {difference}")?)
}

/// The largest difference, if that is tolerable.
fn compare(got: &[f32], wanted: &[f32]) -> Result<f32, String> {
    let differences = got.iter().zip(wanted).map(|(got, wanted)| (got - wanted).abs());
    // In this order a NaN is the largest.
    match differences.max_by(f32::total_cmp).unwrap_or(0.0) {
        largest if largest <= TOLERANCE => Ok(largest),
        largest => Err(format!("the device differs from plain Rust by {largest} degrees")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_device_agrees_with_plain_rust() {
        for (side, steps) in [(1, 3), (8, 0), (70, 1), (70, 40), (9, 301)] {
            let before = plate::start(side);
            let wanted = plate::plainly(&before, steps);
            for device in kernlet::devices() {
                let mut after = before.clone();
                plate::on_device(&device, &mut after, steps).unwrap();
                let allowed = if device == kernlet::cpu() { 0.0 } else { 1e-3 };
                let difference = compare(&after, &wanted).unwrap();
                assert!(difference <= allowed, "{device}, side {side}, {steps} steps");
            }
        }
    }

    #[test]
    fn heat_evens_out_and_none_is_lost() {
        // Six of the 64 cells start 80 degrees hotter.
        let after = plate::plainly(&plate::start(8), 1000);
        compare(&after, &[20.0 + 80.0 * 6.0 / 64.0; 64]).unwrap();
    }

    #[test]
    fn a_wrong_result_is_refused() {
        assert!(compare(&[20.0, 20.1], &[20.0; 2]).is_err());
        assert!(compare(&[f32::NAN, 20.0], &[20.0; 2]).is_err());
    }
}
