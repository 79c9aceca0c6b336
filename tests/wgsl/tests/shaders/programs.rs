//! The host's side of the shaders that are whole programs. The benchmarks use this file too, which
//! is why its paths climb out of the package and back.

use bytemuck::Pod;
use kernlet::lang::{Mat3x4, Vec2, Vec3, vec2, vec3};
use kernlet_wgsl_tests::{Buffer, Target, Work, data, dispatch, import, within};

import!("../wgsl/shaders/programs/bitonic.wgsl" as bitonic);
import!("../wgsl/shaders/programs/boids.wgsl" as boids);
import!("../wgsl/shaders/programs/life.wgsl" as life);
import!("../wgsl/shaders/programs/particles.wgsl" as particles);
import!("../wgsl/shaders/programs/quantised.wgsl" as quantised);
import!("../wgsl/shaders/programs/radix.wgsl" as radix);
import!("../wgsl/shaders/programs/raymarch.wgsl" as raymarch);
import!("../wgsl/shaders/programs/scan.wgsl" as scan);
import!("../wgsl/shaders/programs/sha256.wgsl" as sha256);

/// Work whose data is on its target already, and the buffer that it leaves its results in.
pub struct Program<T> {
    pub work: Work,
    pub results: Buffer<T>,
}

impl<T: Pod> Program<T> {
    fn new(
        on: &Target,
        mut results: Buffer<T>,
        steps: impl FnOnce(&Target, &mut Buffer<T>),
    ) -> Self {
        Self { work: on.record(|on| steps(on, &mut results)), results }
    }

    /// Runs it once, and reads its results.
    pub fn run(&self, on: &Target) -> Vec<T> {
        (self.work)();
        on.read(&self.results)
    }
}

pub fn world() -> particles::World {
    particles::World::new(vec3(0.0, -9.8, 0.0), 1.0 / 64.0, vec3(0.5, 3.0, 0.0), 6.0, 0.1, 0.7)
}

/// Particles, some of which are about to bounce or to die.
pub fn spray(count: usize) -> Vec<particles::Particle> {
    let mut random = data::floats(1);
    let particle = |seed| {
        let position = vec3(random(), random() + 1.0, random());
        let velocity = vec3(random(), random(), random()) * 4.0;
        particles::Particle::new(position, random() + 1.0, velocity, seed)
    };
    (0..count as u32).map(particle).collect()
}

pub fn move_particles(on: &Target, all: &[particles::Particle]) -> Program<particles::Particle> {
    Program::new(on, on.upload(all), |on, moving| {
        dispatch!(on, particles::main(world(), moving), [all.len().div_ceil(64), 1, 1]);
    })
}

pub fn same_particle(got: &particles::Particle, wanted: &particles::Particle) -> bool {
    let [a, b] = [*got, *wanted].map(bytemuck::cast::<_, [f32; 8]>);
    got.seed == wanted.seed && (0..7).all(|nth| within(1e-5)(&a[nth], &b[nth]))
}

pub fn rules() -> boids::Rules {
    boids::Rules::new(0.04, 0.25, 0.05, 0.02, 0.05, 0.1, 0.5)
}

/// Birds on a lattice, so that no distance is within rounding of one of the rules' limits.
pub fn flock(count: usize) -> Vec<boids::Bird> {
    let mut random = data::floats(2);
    let bird = |_| {
        let place = (vec2(random(), random()) * 127.0).round() / 127.0;
        boids::Bird::new(place, vec2(random(), random()) * 0.5)
    };
    (0..count).map(bird).collect()
}

pub fn fly(on: &Target, birds: &[boids::Bird]) -> Program<boids::Bird> {
    let before = on.upload(birds);
    Program::new(on, on.zeros(birds.len()), |on, after| {
        dispatch!(on, boids::main(rules(), &before, after), [birds.len().div_ceil(64), 1, 1]);
    })
}

/// Two generations.
pub fn live(on: &Target, cells: &[u32], width: usize) -> Program<u32> {
    let (height, mut between) = (cells.len() / width, on.zeros::<u32>(cells.len()));
    let size = vec2(width as u32, height as u32);
    let groups = [width.div_ceil(8), height.div_ceil(8), 1];
    Program::new(on, on.upload(cells), |on, board| {
        dispatch!(on, life::main(size, &*board, &mut between), groups);
        dispatch!(on, life::main(size, &between, board), groups);
    })
}

/// Room for the totals of one level of a scan, and their number.
type Level = (Buffer<u32>, usize);

fn levels(on: &Target, len: usize) -> Vec<Level> {
    let above = |&blocks: &usize| (blocks > 1).then(|| blocks.div_ceil(512));
    let sizes = std::iter::successors(Some(len.div_ceil(512)), above);
    sizes.map(|blocks| (on.zeros(blocks), blocks)).collect()
}

fn scan_in_place(on: &Target, items: &mut Buffer<u32>, levels: &mut [Level]) {
    let ((totals, blocks), above) = levels.split_first_mut().expect("the last level has one block");
    dispatch!(on, scan::scan_blocks(&mut *items, &mut *totals), [*blocks, 1, 1]);
    if *blocks > 1 {
        scan_in_place(on, totals, above);
        dispatch!(on, scan::add_totals(items, totals), [2 * *blocks, 1, 1]);
    }
}

pub fn prefix_sums(on: &Target, items: &[u32]) -> Program<u32> {
    let mut levels = levels(on, items.len());
    Program::new(on, on.upload(items), |on, items| scan_in_place(on, items, &mut levels))
}

pub fn radix_sort(on: &Target, keys: &[u32]) -> Program<u32> {
    let groups = [keys.len().div_ceil(4096), 1, 1];
    let (mut counts, mut levels) = (on.zeros(256 * groups[0]), levels(on, 256 * groups[0]));
    let (unsorted, mut spare) = (on.upload(keys), on.zeros(keys.len()));
    let mut pass = |on: &Target, shift: u32, from: &Buffer<u32>, to: &mut Buffer<u32>| {
        dispatch!(on, radix::count(shift, from, &mut counts), groups);
        scan_in_place(on, &mut counts, &mut levels);
        dispatch!(on, radix::scatter(shift, from, &mut counts, to), groups);
    };
    Program::new(on, on.zeros(keys.len()), |on, sorted| {
        pass(on, 0, &unsorted, &mut spare);
        pass(on, 8, &spare, sorted);
        pass(on, 16, sorted, &mut spare);
        pass(on, 24, &spare, sorted);
    })
}

/// The number of keys is a power of two, and at least 512.
pub fn bitonic_sort(on: &Target, keys: &[f32]) -> Program<f32> {
    let (unsorted, groups, bits) = (on.upload(keys), [keys.len() / 512, 1, 1], keys.len().ilog2());
    Program::new(on, on.zeros(keys.len()), |on, keys| {
        on.copy(&unsorted, keys);
        dispatch!(on, bitonic::near(&mut *keys, bitonic::Stages::new(2, 512)), groups);
        for stage in 10..=bits {
            let run = 1 << stage;
            for gap in (9..stage).rev().map(|step| 1 << step) {
                dispatch!(on, bitonic::far(&mut *keys, bitonic::Step::new(run, gap)), groups);
            }
            dispatch!(on, bitonic::near(&mut *keys, bitonic::Stages::new(run, run)), groups);
        }
    })
}

/// The camera looks at the middle of the ball.
pub fn render(on: &Target, width: usize, height: usize) -> Program<u32> {
    let eye = vec3(1.5, 2.5, -5.0);
    let ahead: Vec3<f32> = (vec3(0.0, 1.0, 0.0) - eye).normalize();
    let right = vec3(0.0, 1.0, 0.0).cross(ahead).normalize();
    let [x, y, z] = [right, ahead.cross(right), ahead].map(|axis| axis.extend(0.0));
    let size: Vec2<u32> = vec2(width, height).cast();
    let camera = raymarch::Camera::new(Mat3x4::from_cols(x, y, z), eye, 1.8, size);
    Program::new(on, on.zeros(width * height), |on, pixels| {
        dispatch!(on, raymarch::main(camera, pixels), [width.div_ceil(8), height.div_ceil(8), 1]);
    })
}

/// Whether no channel differs by more than two levels.
pub fn same_pixel(got: &u32, wanted: &u32) -> bool {
    got.to_le_bytes().iter().zip(wanted.to_le_bytes()).all(|(a, b)| a.abs_diff(b) <= 2)
}

/// The digests of messages of so many `words` each.
pub fn hash(on: &Target, messages: &[u32], words: usize) -> Program<[u32; 8]> {
    let (count, messages) = (messages.len() / words, on.upload(messages));
    Program::new(on, on.zeros(count), |on, digests| {
        dispatch!(on, sha256::main(words as u32, &messages, digests), [count.div_ceil(64), 1, 1]);
    })
}

/// Rows of int8, four to a word, and a scale for each.
pub struct Quantised {
    pub words: Vec<u32>,
    pub scales: Vec<f32>,
}

impl Quantised {
    pub fn random(rows: usize, depth: usize, seed: u64) -> Self {
        let mut random = data::floats(seed);
        let words = data::words(seed).take(rows * depth).collect();
        Self { words, scales: (0..rows).map(|_| random() / 128.0).collect() }
    }
}

/// `a` times the transpose of `b`.
pub fn multiply(on: &Target, a: &Quantised, b: &Quantised) -> Program<f32> {
    let (rows, columns) = (a.scales.len(), b.scales.len());
    let sizes = quantised::Sizes::new(rows as u32, columns as u32, (a.words.len() / rows) as u32);
    let [(a, a_scales), (b, b_scales)] =
        [a, b].map(|it| (on.upload(&it.words), on.upload(&it.scales)));
    Program::new(on, on.zeros(rows * columns), |on, product| {
        let groups = [columns.div_ceil(16), rows.div_ceil(16), 1];
        dispatch!(on, quantised::main(sizes, &a, &a_scales, &b, &b_scales, product), groups);
    })
}
