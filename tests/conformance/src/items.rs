//! Helpers, constants, generic kernels, and imports from other modules and crates.

use crate::harness::room::size;
use crate::harness::values::{below, blank, noise, table, whole};
use crate::harness::{Outcome, Target, same};

cases![
    helpers_take_slices_and_references,
    constants_and_tables,
    tuples,
    generic_over_types,
    generic_over_constants,
    imports,
    fault_in_an_import,
];

#[kernlet_twin::twin]
#[kernlet::kernels]
mod twinned {
    use kernlet::lang::*;

    fn sum(values: &[u32]) -> u32 {
        let mut sum = 0;
        for value in values {
            sum += *value;
        }
        sum
    }

    fn fill(values: &mut [u32], mut value: u32) {
        for slot in values {
            *slot += value;
            value *= 3;
        }
    }

    fn order(low: &mut u32, high: &mut u32) {
        if *low > *high {
            (*low, *high) = (*high, *low);
        }
    }

    #[kernel(group = 32)]
    pub fn helpers(x: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        if 3 * i < y.len() {
            let (mut own, mut low) = ([x[i], 1, 2, 3], x[i + 1]);
            fill(&mut own[1..], low);
            order(&mut low, &mut own[i % 4]);
            order(&mut y[3 * i], &mut low);
            fill(&mut y[3 * i..3 * i + 3], sum(&own) + sum(&x[i..i + i % 3]) + low);
        }
    }

    const SIDE: usize = 2 * HALF + 1;
    const HALF: usize = 1;
    const WEIGHTS: [[i8; SIDE]; SIDE] = [[1, 0, -1], [2, 0, -128], [127, 9, -1]];
    const PRIMES: [u16; 6] = [2, 3, 5, 7, 11, 65_521];
    const SCALES: [f32; 3] = [0.5, -1.0 / 4.0, f32::INFINITY];
    const MASK: u32 = !0 >> (32 - 4 * SIDE as u32);

    #[kernel(group = 64)]
    pub fn tables(x: &[u32], y: &mut [i32], z: &mut [f32]) {
        let i = global_id().x;
        if i < x.len() {
            let v = (x[i] & MASK) as usize;
            y[i] = WEIGHTS[v % SIDE][i % SIDE] as i32 * PRIMES[v % PRIMES.len()] as i32;
            for (k, prime) in PRIMES.iter().enumerate() {
                y[i] += (v % *prime as usize) as i32 * WEIGHTS[k % SIDE][HALF + 1] as i32;
            }
            z[i] = SCALES[v % 3];
        }
    }

    fn divide(value: u32, by: u32) -> (u32, (bool, u8)) {
        (value / by, (value.is_multiple_of(by), (value % by) as u8))
    }

    #[kernel(group = 64)]
    pub fn tuples(x: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        if i < x.len() {
            let (quotient, (exact, _)) = divide(x[i], 3);
            let mut pairs = [(1u8, 2u32); 3];
            pairs[i % 3] = if exact { (9, quotient) } else { (divide(x[i], 1000).1.1, 5) };
            pairs[quotient as usize % 3].1 += 1;
            let [(a, b), _, last] = pairs;
            y[i] = a as u32 + 3 * b + 5 * last.0 as u32 + 7 * last.1;
        }
    }
}

#[kernlet::kernels]
mod generic {
    use kernlet::lang::*;

    fn square<T: Number>(value: T) -> T {
        value * value
    }

    #[kernel(group = 64, instances(T = [u8, i32, f32]))]
    pub fn square_add<T: Number>(x: &[T], offset: T, y: &mut [T]) {
        let i = global_id().x;
        if i < y.len() {
            y[i] = square(x[i]) + offset;
        }
    }

    #[kernel(group = UNITS, instances(UNITS = [2, 48], EACH = [1, 3]))]
    pub fn flip<const UNITS: usize, const EACH: usize>(y: &mut [u32]) {
        let mut cells = shared::<[[u32; EACH]; UNITS]>();
        let (start, l) = (global_id().x * EACH, local_id().x);
        for k in 0..EACH {
            cells[l][k] = y[start + k];
        }
        barrier();
        for k in 0..EACH {
            y[start + k] = cells[UNITS - 1 - l][EACH - 1 - k];
        }
    }
}

#[kernlet::kernels]
mod library {
    use kernlet_imported::hashing::mix;

    pub const ROUNDS: u32 = 3;

    pub fn stir(mut value: u32) -> u32 {
        for _ in 0..ROUNDS {
            value = finish(mix(value));
        }
        value
    }

    fn finish(value: u32) -> u32 {
        value.wrapping_add(1)
    }
}

#[kernlet::kernels]
mod importing {
    use super::library::{ROUNDS, stir as stirred};
    use kernlet::lang::*;
    use kernlet_imported::hashing::{Hasher, PRIME, element, opposite};

    fn finish(value: u32) -> u32 {
        !value
    }

    #[kernel(group = 16)]
    pub fn digest(x: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        let mut hasher = Hasher { state: PRIME + ROUNDS };
        hasher.add(stirred(element(x, i)));
        y[i] = finish(opposite(hasher.state));
    }
}

fn helpers_take_slices_and_references(t: &Target) -> Outcome {
    twin::helpers(t, 77, &noise(80, 1), &noise(3 * 77, 2))
}

fn constants_and_tables(t: &Target) -> Outcome {
    let n = size(200, 100);
    twin::tables(t, n, &noise(n, 1), &blank(n), &blank(n))
}

fn tuples(t: &Target) -> Outcome {
    twin::tuples(t, 200, &noise(200, 1), &blank(200))
}

fn generic_over_types(t: &Target) -> Outcome {
    let (x, mut y) = (noise::<u8>(99, 1), t.blank(99));
    t.run(generic::square_add(&t.upload(&x), 200u8, &mut y), 99)?;
    y.holds(&table(99, |i| x[i] * x[i] + 200))?;

    let (x, mut y) = (noise::<i32>(99, 1), t.blank(99));
    t.run(generic::square_add(&t.upload(&x), -7, &mut y), 99)?;
    y.holds(&table(99, |i| x[i] * x[i] - 7))?;

    let (x, mut y) = (whole(99, 1), t.blank(99));
    t.run(generic::square_add(&t.upload(&x), 0.5f32, &mut y), 99)?;
    y.holds(&table(99, |i| x[i] * x[i] + 0.5))
}

fn generic_over_constants(t: &Target) -> Outcome {
    let mut x = below(1000, 288, 1);
    let mut y = t.upload(&x);
    t.run(generic::flip::<2, 1>(&mut y), 288)?;
    t.run(generic::flip::<2, 3>(&mut y), 96)?;
    t.run(generic::flip::<48, 1>(&mut y), 288)?;
    t.run(generic::flip::<48, 3>(&mut y), 96)?;
    for share in [2, 6, 48, 144] {
        x.chunks_mut(share).for_each(<[u32]>::reverse);
    }
    y.holds(&x)
}

fn imports(t: &Target) -> Outcome {
    let (x, mut y) = (noise::<u32>(48, 1), t.blank(48));
    t.run(importing::digest(&t.upload(&x), &mut y), 48)?;
    let mix = |value: u32| (value * 0x0100_0193).rotate_left(5);
    y.holds(&table(48, |i| !mix(0x0100_0196 ^ (0..3).fold(x[i ^ 15], |value, _| mix(value) + 1))))
}

/// The error names the kernel's argument, and the line in the other crate.
fn fault_in_an_import(t: &Target) -> Outcome {
    let mut y = t.blank(16);
    let launch = t.run(importing::digest(&t.upload(&[1; 15]), &mut y), 16);
    let fault = y.fault(launch)?;
    let source = include_str!("../imported/src/lib.rs");
    let line = source.lines().nth((fault.line as usize).wrapping_sub(1)).unwrap_or("").trim();
    let file = fault.file.rsplit(['/', '\\']).next().unwrap_or("");
    same(&[fault.kernel, fault.subject, file, line], &["digest", "x", "lib.rs", "values[at]"])
}
