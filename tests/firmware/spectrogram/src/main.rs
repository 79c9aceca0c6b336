//! Runs the pipeline of the `spectrogram` example on each frame as its samples arrive, and compares
//! the levels with librosa's. There is no allocator to link.

#![no_std]
#![no_main]

#[path = "../../../../std-shim/examples/spectrogram/pipeline.rs"]
mod pipeline;

use kernlet_ops as ops;
use ops::{Here, RealFftPlan, Twiddle};
use pipeline::{BANDS, Framing, Pipeline};

board::main!(main);

/// 16-bit samples after a header of 44 bytes, and their levels after one of 128.
const WAV: &[u8] = include_bytes!("../../../../std-shim/examples/spectrogram/fixture/chirp.wav");
const NPY: &[u8] = include_bytes!("../../../../std-shim/examples/spectrogram/fixture/chirp.npy");

const FRAMING: Framing = Framing::new(16_000);
const LEN: usize = FRAMING.len;
const BINS: usize = FRAMING.bins();

static PLAN: RealFftPlan<[Twiddle; LEN]> = RealFftPlan::new();

fn main() -> bool {
    let (mut window, mut filters) = ([0.0; LEN], [0.0; BINS * BANDS]);
    window.iter_mut().zip(FRAMING.window()).for_each(|(slot, value)| *slot = value);
    filters.iter_mut().zip(FRAMING.filters()).for_each(|(slot, value)| *slot = value);
    let (window, filters) = (&window[..], &filters[..]);
    let pipeline = Pipeline { framing: FRAMING, plan: PLAN.borrowed(), window, filters };
    // The pipeline's four temporaries, each of which may skip a float to be aligned.
    let mut scratch = [0.0f32; LEN + 3 * BINS + BANDS + 4];
    let here = Here::with_scratch(&mut scratch);

    let mut wanted = NPY[128..].as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
    let (mut frame, mut filled, mut levels) = ([0.0; LEN], 0, [0.0; BANDS]);
    let (mut is_right, mut worst, mut instructions) = (true, 0.0f32, 0);
    for &sample in WAV[44..].as_chunks().0 {
        frame[filled] = f32::from(i16::from_le_bytes(sample)) / 32768.0;
        filled += 1;
        if filled == LEN {
            instructions =
                board::count(|| is_right &= pipeline.run(&here, &frame, &mut levels).is_ok());
            for level in levels {
                let error = (level - wanted.next().unwrap_or(f32::NAN)).abs();
                (is_right, worst) = (is_right && error <= 1e-3, worst.max(error));
            }
            frame.copy_within(FRAMING.hop.., 0);
            filled -= FRAMING.hop;
        }
    }
    defmt::info!("the worst error is {}, and a frame takes {} instructions", worst, instructions);
    is_right && wanted.next().is_none()
}
