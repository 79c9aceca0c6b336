//! A long launch on Embassy's executor, beside a task that must answer a timer.
//!
//! The picture is drawn twice. In one run, it starves the other task. A few groups at a time, it
//! comes out the same, and the other task misses no tick.

#![no_std]
#![no_main]

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use defmt::{assert, info, unwrap};
use embassy_executor::Executor;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::signal::Signal;
use kernlet::Error;

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    /// The Mandelbrot set: how many steps each point takes to escape, up to 32.
    #[kernel(group = [16, 1])]
    pub fn mandelbrot(side: usize, picture: &mut [u8]) {
        let id = global_id();
        let scale = 3.0 / side as f32;
        let (a, b) = (id.x as f32 * scale - 2.0, id.y as f32 * scale - 1.5);
        let (mut x, mut y, mut steps) = (0.0, 0.0, 0);
        while steps < 32 && x * x + y * y < 4.0 {
            (x, y) = (x * x - y * y + a, 2.0 * x * y + b);
            steps += 1;
        }
        picture[id.y * side + id.x] = steps;
    }
}

const SIDE: usize = 96;
/// The instructions between two ticks of the timer.
const PERIOD: u32 = 50_000;

static TICK: Signal<CriticalSectionRawMutex, ()> = Signal::new();
static TICKS: AtomicU32 = AtomicU32::new(0);
static ANSWERS: AtomicU32 = AtomicU32::new(0);

board::main!(main);

fn main() -> bool {
    board::timer::after(PERIOD, tick);
    unwrap!(cortex_m::singleton!(: Executor = Executor::new())).run(|spawner| {
        spawner.spawn(answer().unwrap());
        spawner.spawn(draw().unwrap());
    })
}

/// The timer's interrupt.
fn tick() {
    board::timer::after(PERIOD, tick);
    TICKS.fetch_add(1, Relaxed);
    TICK.signal(());
}

#[embassy_executor::task]
async fn answer() {
    loop {
        TICK.wait().await;
        ANSWERS.fetch_add(1, Relaxed);
    }
}

#[embassy_executor::task]
async fn draw() {
    unwrap!(draw_twice().await);
    semihosting::process::exit(0)
}

async fn draw_twice() -> Result<(), Error> {
    let (mut whole, mut stepped) = ([0; SIDE * SIDE], [0; SIDE * SIDE]);

    kernels::mandelbrot(SIDE, &mut whole).run([SIDE, SIDE])?;
    let (ticks, answers) = take_counts();
    info!("in one run, the other task answered {} of {} ticks", answers, ticks);
    assert!(ticks > 10 && answers == 0);

    kernels::mandelbrot(SIDE, &mut stepped).steps([SIDE, SIDE])?.yielding(1).await?;
    let (ticks, answers) = take_counts();
    info!("a group at a time, it answered {} of {}", answers, ticks);
    // It first answers the tick that was left waiting, and the last may be waiting now.
    assert!(ticks > 10 && answers >= ticks);

    assert!(stepped == whole);
    assert!((whole[0], whole[SIDE * SIDE / 2 + SIDE / 2]) == (1, 32));
    Ok(())
}

/// The ticks and the answers since the last call.
fn take_counts() -> (u32, u32) {
    (TICKS.swap(0, Relaxed), ANSWERS.swap(0, Relaxed))
}
