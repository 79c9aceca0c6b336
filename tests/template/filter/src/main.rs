//! Takes the hum out of a stream of samples, a block at a time, with no heap.

#![no_std]
#![no_main]

mod double_buffer;
mod sensor;

use double_buffer::{BLOCK, Block, DoubleBuffer};
use kernlet::{Error, Scratch};
use semihosting::println;

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    /// A filter with Q15 taps. `x` is longer than `y` by one less than the taps.
    #[kernel(group = 32)]
    pub fn fir(x: &[i16], taps: &[i16], y: &mut [i16]) {
        let i = global_id().x;
        if i < y.len() {
            let mut sum = 0;
            for k in 0..taps.len() {
                sum += i32::from(x[i + k]) * i32::from(taps[k]);
            }
            y[i] = (sum >> 15).clamp(-32768, 32767) as i16;
        }
    }

    /// Raises `level[0]` to the largest magnitude in `x`. The group works together, at a barrier.
    #[kernel(group = 32)]
    pub fn peak(x: &[i16], level: &mut [Atomic<i32>]) {
        let i = global_id().x;
        let largest = group_max(if i < x.len() { i32::from(x[i]).abs() } else { 0 });
        if local_id().x == 0 {
            level[0].fetch_max(largest);
        }
    }
}

/// A low-pass filter with a gain of one, and of zero at the hum: a quarter of the sample rate.
const TAPS: [i16; 7] = [2048, 4096, 6144, 8192, 6144, 4096, 2048];
/// How many samples of the last block the filter still needs.
const HISTORY: usize = TAPS.len() - 1;

static SAMPLES: DoubleBuffer = DoubleBuffer::new();
/// Group memory and local arrays go here, and not on the stack. List each kernel that uses it.
static SCRATCH: Scratch![kernels::fir, kernels::peak] = Scratch::new();

/// The sensor's interrupt calls this.
fn on_sample(sample: i16) {
    SAMPLES.push(sample);
}

#[cortex_m_rt::entry]
fn main() -> ! {
    SAMPLES.start(cortex_m::singleton!(: [Block; 2] = [[0; BLOCK]; 2]).unwrap());
    sensor::start(cortex_m::Peripherals::take().unwrap().SYST);
    if let Err(error) = filter(6) {
        panic!("{error}");
    }
    println!("{} samples were lost", SAMPLES.lost());
    semihosting::process::exit(0)
}

fn filter(blocks: usize) -> Result<(), Error> {
    let (mut window, mut filtered) = ([0; HISTORY + BLOCK], [0; BLOCK]);
    for number in 0..blocks {
        window.copy_within(BLOCK.., 0);
        SAMPLES.next(|block| window[HISTORY..].copy_from_slice(block));

        kernels::fir(&window, &TAPS, &mut filtered).run_in(&SCRATCH, BLOCK)?;

        let (before, after) = (peak(&window[HISTORY..])?, peak(&filtered)?);
        let sum: i32 = filtered.iter().copied().map(i32::from).sum();
        println!("block {number}: peak {before} before, {after} after; sum {sum}");
    }
    Ok(())
}

fn peak(samples: &[i16]) -> Result<i32, Error> {
    let mut level = [0];
    kernels::peak(samples, &mut level).run_in(&SCRATCH, samples.len())?;
    Ok(level[0])
}
