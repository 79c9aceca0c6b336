//! Runs shaders that the desktop's tests compare with wgpu. There is no allocator to link.

#![no_std]
#![no_main]

use defmt::assert_eq;
use kernlet::Error;
use kernlet::lang::{vec2, vec3};

kernlet::include_wgsl!("../../wgsl/shaders/fall.wgsl");
kernlet::include_wgsl!("../../wgsl/shaders/features/barriers.wgsl", only(until_settled));
kernlet::include_wgsl!("../../wgsl/shaders/programs/life.wgsl");

board::main!(main);

fn main() -> bool {
    check().inspect_err(|error| defmt::error!("{}", error)).is_ok()
}

fn check() -> Result<(), Error> {
    // Most of the group's units are out of bounds, which is no fault in a shader.
    let mut particles = [fall::Particle::default(); 3];
    fall::main(fall::Params::new(vec3(0.0, -8.0, 0.0), 0.5), &mut particles).run(3)?;
    assert_eq!(particles.map(|it| (it.velocity.y, it.position.y)), [(-4.0, -2.0); 3]);

    // Each eight are sorted. Five units of the second group return ahead of its barriers.
    let mut keys = [8, 3, 7, 1, 6, 2, 5, 4, 30, 10, 20];
    barriers::until_settled(&mut keys).run(11)?;
    assert_eq!(keys, [1, 2, 3, 4, 5, 6, 7, 8, 10, 20, 30]);

    // A row of three cells across the edge of the torus becomes a column.
    let board = |cells: [usize; 3]| core::array::from_fn(|at| u32::from(cells.contains(&at)));
    let (before, mut after): ([u32; 25], _) = (board([4, 0, 1]), [9; 25]);
    life::main(vec2(5, 5), &before, &mut after).run([5, 5])?;
    assert_eq!(after, board([20, 0, 5]));
    defmt::info!("three shaders gave the right results");
    Ok(())
}
