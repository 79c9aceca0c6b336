//! The whole programs, at small and ragged sizes, beside plain Rust.

use crate::programs::*;
use bytemuck::cast_slice;
use kernlet::lang::{Vec2, vec2, vec3};
use kernlet_wgsl_tests::{Results, data, dispatch, exactly, import, within};

import!("shaders/programs/subgroup_scan.wgsl" as subgroup_scan);

fn words(len: usize) -> Vec<u32> {
    data::words(len as u64).take(len).collect()
}

fn sums_before(items: &[u32]) -> Vec<u32> {
    let add = |sum: &mut u32, &item: &u32| Some(std::mem::replace(sum, sum.wrapping_add(item)));
    items.iter().scan(0, add).collect()
}

#[test]
fn particles_fall_bounce_and_are_born_again() {
    let (before, world) = (spray(1000), world());
    let (mut wanted, mut bounces, mut births) = (before.clone(), 0, 0);
    for p in &mut wanted {
        let toward = world.attractor - p.position;
        let pull = toward.normalize() * world.pull / (toward.length_squared() + 1.0);
        p.velocity += (world.gravity + pull - p.velocity * world.drag) * world.dt;
        p.position += p.velocity * world.dt;
        if p.position.y < 0.0 {
            bounces += 1;
            p.position.y = -p.position.y;
            p.velocity *= vec3(1.0, -1.0, 1.0) * world.bounce;
        }
        p.life -= world.dt;
        if p.life <= 0.0 {
            births += 1;
            let [turn, speed, life] = [(); 3].map(|()| {
                p.seed = p.seed.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
                let mixed = (p.seed >> ((p.seed >> 28) + 4) ^ p.seed).wrapping_mul(277_803_737);
                ((mixed >> 22 ^ mixed) >> 8) as f32 / (1 << 24) as f32
            });
            let (sin, cos) = (turn * std::f32::consts::TAU).sin_cos();
            (p.position, p.life) = (vec3(0.0, 0.0, 0.0), 1.0 + 2.0 * life);
            p.velocity = vec3(cos, 4.0 + 2.0 * speed, sin);
        }
    }
    assert!(bounces > 0 && births > 0);
    Results::of(|on| move_particles(on, &before).run(on))
        .agree(same_particle)
        .are(&wanted, same_particle);
}

#[test]
fn birds_flock() {
    let (birds, rules) = (flock(150), rules());
    let flown = birds.iter().enumerate().flat_map(|(me, bird)| {
        let near = |reach: f32| {
            let others = birds.iter().enumerate().filter(move |&(nth, _)| nth != me);
            others.map(|(_, other)| other).filter(move |it| it.place.distance(bird.place) < reach)
        };
        let (mut heading, seen) = (bird.heading, near(rules.sight).count() as f32);
        for other in near(rules.sight) {
            let pull = (other.place - bird.place) * rules.cohesion;
            heading += (pull + other.heading * rules.alignment) / seen;
        }
        near(rules.elbow_room).for_each(|it| heading += (bird.place - it.place) * rules.separation);
        heading *= (rules.top_speed / heading.length()).min(1.0);
        [(bird.place + heading * rules.dt).clamp(vec2(-1.0, -1.0), Vec2::ONE), heading]
    });
    let wanted: Vec<Vec2<f32>> = flown.collect();
    Results::of(|on| cast_slice(&fly(on, &birds).run(on)).to_vec())
        .agree(within(1e-5))
        .are(cast_slice(&wanted), within(1e-5));
}

#[test]
fn life_wraps_around() {
    for (width, height) in [(150, 11), (3, 2)] {
        let cells: Vec<u32> = words(width * height).iter().map(|word| word >> 31).collect();
        let generation = |old: &[u32]| -> Vec<u32> {
            let next = |at: usize| {
                let (x, y) = (at % width + width - 1, at / width + height - 1);
                let around =
                    (0..9).map(|n| old[(y + n / 3) % height * width + (x + n % 3) % width]);
                u32::from(matches!((around.sum(), old[at]), (3, _) | (4, 1)))
            };
            (0..old.len()).map(next).collect()
        };
        let wanted = generation(&generation(&cells));
        Results::of(|on| live(on, &cells, width).run(on)).agree(exactly).are(&wanted, exactly);
    }
}

#[test]
fn a_scan_adds_up_its_blocks() {
    for items in [1, 512, 1301].map(words) {
        let results = Results::of(|on| prefix_sums(on, &items).run(on));
        results.agree(exactly).are(&sums_before(&items), exactly);
    }
}

#[test]
fn a_scan_with_subgroups_suits_any_width() {
    let items = words(3 * 128);
    let inclusive = |block: &[u32]| sums_before(&[block, &[0]].concat()).split_off(1);
    let wanted: Vec<u32> = items.chunks(128).flat_map(inclusive).collect();
    let results = Results::of(|on| {
        let mut items = on.upload::<i32>(cast_slice(&items));
        dispatch!(on, subgroup_scan::main(&mut items), [3, 1, 1]);
        on.read(&items)
    });
    results.agree(exactly).are(cast_slice(&wanted), exactly);
}

#[test]
fn a_radix_sort_sorts() {
    // Many share their top bytes, and the last group is nearly empty.
    let keys: Vec<u32> = words(4096 + 77).iter().map(|word| word >> (word % 16)).collect();
    let mut wanted = keys.clone();
    wanted.sort_unstable();
    Results::of(|on| radix_sort(on, &keys).run(on)).agree(exactly).are(&wanted, exactly);
}

#[test]
fn a_bitonic_sort_sorts() {
    let keys: Vec<f32> = std::iter::repeat_with(data::floats(3)).take(2048).collect();
    let mut wanted = keys.clone();
    wanted.sort_by(f32::total_cmp);
    Results::of(|on| bitonic_sort(on, &keys).run(on)).agree(exactly).are(&wanted, exactly);
}

#[test]
fn rays_find_the_sky_the_ball_and_the_floor() {
    let (width, height) = (61, 35);
    let results = Results::of(|on| render(on, width, height).run(on));
    // At an edge, rounding can decide what a ray hits.
    results.agree_but_for(width * height / 200, same_pixel).each(|pixels| {
        let at = |x: usize, y: usize| pixels[y * width + x].to_le_bytes();
        let sky = [0.25f32, 0.5, 1.0, 1.0].map(|it| (it.powf(1.0 / 2.2) * 255.0).round() as u8);
        assert_eq!([at(0, 0), at(width - 1, 0)], [sky; 2]);
        let [red, green, blue, _] = at(width / 2, height / 2);
        assert!(red > 150 && green < 120 && blue < 120, "the ball is {red}, {green}, {blue}");
        // The nearest squares are grey, light and dark, through a little haze.
        let floor = (0..width).map(|x| at(x, height - 1));
        assert!(floor.clone().all(|[red, _, blue, _]| red <= blue && blue - red < 50));
        let reds = floor.map(|[red, ..]| red);
        assert!(reds.clone().max().unwrap() - reds.min().unwrap() > 40);
    });
}

#[test]
fn sha256_gives_the_standards_digest() {
    // The two-block example of FIPS 180, at each end and in the middle of other messages.
    let known: Vec<u32> =
        (0..14).map(|nth| u32::from_be_bytes(*b"abcd") + nth * 0x0101_0101).collect();
    let digest = [
        0x248d6a61, 0xd20638b8, 0xe5c02693, 0x0c3e6039, 0xa33ce459, 0x64ff2167, 0xf6ecedd4,
        0x19db06c1,
    ];
    let messages = [&known[..], &words(14 * 40), &known, &words(14 * 30), &known].concat();
    Results::of(|on| hash(on, &messages, 14).run(on)).agree(exactly).each(|digests| {
        let found: Vec<_> = (0..digests.len()).filter(|&nth| digests[nth] == digest).collect();
        assert_eq!(found, [0, 41, 72]);
    });
}

#[test]
fn a_quantised_product_is_exact_until_it_is_scaled() {
    let (rows, columns, depth) = (19, 35, 21);
    let (a, b) = (Quantised::random(rows, depth, 4), Quantised::random(columns, depth, 5));
    let element = |at: usize| {
        let (row, column) = (at / columns, at % columns);
        let x: &[i8] = cast_slice(&a.words[row * depth..][..depth]);
        let y: &[i8] = cast_slice(&b.words[column * depth..][..depth]);
        let sum: i32 = x.iter().zip(y).map(|(&x, &y)| i32::from(x) * i32::from(y)).sum();
        sum as f32 * (a.scales[row] * b.scales[column])
    };
    let wanted: Vec<f32> = (0..rows * columns).map(element).collect();
    Results::of(|on| multiply(on, &a, &b).run(on)).agree(within(1e-6)).are(&wanted, within(1e-6));
}
