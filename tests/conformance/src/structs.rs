//! Structs and vectors: as locals, as arguments, and as buffer elements.

use crate::harness::room::size;
use crate::harness::values::{noise, table, whole};
use crate::harness::{Outcome, Target};
use kernels::{Mixed, Particle, Pixel, Settings, Wide};
use kernlet::lang::{Vec3, vec2, vec3, vec4};

cases![
    mixed_field_sizes,
    three_byte_elements,
    wide_fields,
    methods_and_arguments,
    structs_in_group_memory,
    vector_arithmetic,
    integer_vectors,
];

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    pub struct Pixel {
        pub red: u8,
        pub green: u8,
        pub blue: u8,
    }

    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    pub struct Mixed {
        pub tag: i8,
        pub colour: Pixel,
        pub count: u32,
        pub levels: [i16; 3],
        pub half: f16,
    }

    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    pub struct Wide {
        pub small: u16,
        pub bytes: [u8; 2],
        pub middle: i32,
        pub large: i64,
    }

    /// WGSL would pad each vector to 16 bytes. Rust does not.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    pub struct Particle {
        pub position: Vec3<f32>,
        pub velocity: Vec3<f32>,
        pub bounces: u32,
    }

    #[derive(Clone, Copy)]
    pub struct Settings {
        pub bounce: bool,
        pub steps: usize,
        pub gravity: Vec3<f32>,
        pub weight: u8,
    }

    impl Particle {
        const FLOOR: f32 = -4.0;

        fn is_below_floor(&self) -> bool {
            self.position.y < Self::FLOOR
        }

        fn advance(&mut self, settings: &Settings) {
            self.velocity += settings.gravity;
            self.position += self.velocity * 0.5;
            if settings.bounce && self.is_below_floor() {
                *self = self.bounced(settings.weight);
            }
        }

        fn bounced(mut self, weight: u8) -> Self {
            self.velocity.y = -self.velocity.y;
            Self { bounces: self.bounces + weight as u32, ..self }
        }
    }

    #[kernel(group = 64)]
    pub fn fields(x: &[Mixed], y: &mut [Mixed]) {
        let i = global_id().x;
        if i >= y.len() {
            return;
        }
        if x[i].tag < -64 {
            y[i] = x[x.len() - 1 - i];
        }
        y[i].count += x[i].tag as u32 + x[i].colour.blue as u32;
        y[i].colour.green = x[i].levels[2] as u8;
        y[i].levels[i % 3] -= x[i].levels[0];
    }

    #[kernel(group = 64)]
    pub fn swap_channels(tint: Pixel, y: &mut [Pixel]) {
        let i = global_id().x;
        if i < y.len() && y[i].green > 50 {
            let Pixel { red, green, blue } = y[i];
            y[i] = Pixel { red: blue ^ tint.red, green: green ^ tint.green, blue: red ^ tint.blue };
        }
    }

    #[kernel(group = 64)]
    pub fn widen(by: Wide, y: &mut [Wide]) {
        let i = global_id().x;
        if i < y.len() {
            let element = &mut y[i];
            element.large += by.large + element.middle as i64 * element.small as i64;
            element.bytes[1] = by.bytes[0];
        }
    }

    #[kernel(group = 32)]
    pub fn simulate(settings: Settings, particles: &mut [Particle]) {
        let i = global_id().x;
        if i < particles.len() {
            let mut particle = particles[i];
            for _ in 1..settings.steps {
                particle.advance(&settings);
            }
            particles[i] = particle;
            particles[i].advance(&settings);
        }
    }

    #[kernel(group = 20)]
    pub fn mirror(y: &mut [Mixed]) {
        let mut cells = shared::<[Mixed; 20]>();
        let (i, l) = (global_id().x, local_id().x);
        cells[l] = y[i];
        let own = cells[l].colour;
        barrier();
        y[i] = Mixed { colour: own, ..cells[19 - l] };
    }

    #[kernel(group = 64)]
    pub fn geometry(points: &[Vec3<f32>], axis: Vec3<f32>, y: &mut [Vec4<f32>]) {
        let i = global_id().x;
        if i < y.len() {
            let p = points[i];
            let mut q = p.cross(axis) - p * 2.0;
            if p.x > 0.0 {
                q = -q * axis;
            }
            q.z += 1.0;
            y[i] = vec4(q.x, q.y, q.z, p.dot(axis)) / 2.0;
        }
    }

    #[kernel(group = 64)]
    pub fn lattice(cells: &mut [Vec2<i16>], colours: &mut [Vec4<u8>]) {
        let i = global_id().x;
        if i < cells.len() {
            cells[i] = (cells[i] + vec2(1, -1) * 3).min(vec2(1000, 0));
            colours[i] = colours[i].max(Vec4::splat(9)) + vec4(1, 2, 3, 200);
        }
    }
}

/// Scrambled elements, except that none holds a NaN.
fn mixed(len: usize, seed: u32) -> alloc::vec::Vec<Mixed> {
    let finite = |element: Mixed| Mixed { half: element.tag.into(), ..element };
    noise(len, seed).into_iter().map(finite).collect()
}

fn mixed_field_sizes(t: &Target) -> Outcome {
    let n = size(131, 67);
    let (x, old) = (mixed(n, 1), mixed(n, 2));
    let mut y = t.upload(&old);
    t.run(kernels::fields(&t.upload(&x), &mut y), n)?;
    y.holds_each(n, |i| {
        let mut element = if x[i].tag < -64 { x[n - 1 - i] } else { old[i] };
        element.count += x[i].tag as u32 + u32::from(x[i].colour.blue);
        element.colour.green = x[i].levels[2] as u8;
        element.levels[i % 3] -= x[i].levels[0];
        element
    })
}

fn three_byte_elements(t: &Target) -> Outcome {
    for len in [1, 2, 3, 5, 64, size(20_001, 333)] {
        let x = noise::<Pixel>(len, 1);
        let mut y = t.upload(&x);
        t.run(kernels::swap_channels(Pixel { red: 1, green: 2, blue: 255 }, &mut y), len)?;
        y.holds(&table(len, |i| match x[i] {
            Pixel { green: ..=50, .. } => x[i],
            Pixel { red, green, blue } => Pixel { red: blue ^ 1, green: green ^ 2, blue: !red },
        }))?;
    }
    Ok(())
}

fn wide_fields(t: &Target) -> Outcome {
    let (x, by) = (noise::<Wide>(77, 1), noise::<Wide>(1, 2)[0]);
    let mut y = t.upload(&x);
    t.run(kernels::widen(by, &mut y), 77)?;
    y.holds(&table(77, |i| Wide {
        large: x[i].large + by.large + i64::from(x[i].middle) * i64::from(x[i].small),
        bytes: [x[i].bytes[0], by.bytes[0]],
        ..x[i]
    }))
}

fn points(len: usize, seed: u32) -> alloc::vec::Vec<Vec3<f32>> {
    whole(3 * len, seed).chunks(3).map(|p| vec3(p[0], p[1], p[2])).collect()
}

fn methods_and_arguments(t: &Target) -> Outcome {
    let n = size(70, 40);
    let (positions, velocities) = (points(n, 1), points(n, 2));
    let start =
        table(n, |i| Particle { position: positions[i], velocity: velocities[i], bounces: 1 });
    for bounce in [false, true] {
        let settings = Settings { bounce, steps: 6, gravity: vec3(0.25, -2.0, 0.0), weight: 200 };
        let mut particles = t.upload(&start);
        t.run(kernels::simulate(settings, &mut particles), n)?;
        particles.holds_each(n, |i| {
            let Particle { position: mut p, velocity: mut v, mut bounces } = start[i];
            for _ in 0..6 {
                v = vec3(v.x + 0.25, v.y - 2.0, v.z);
                p = vec3(p.x + v.x / 2.0, p.y + v.y / 2.0, p.z + v.z / 2.0);
                if bounce && p.y < -4.0 {
                    (v.y, bounces) = (-v.y, bounces + 200);
                }
            }
            Particle { position: p, velocity: v, bounces }
        })?;
    }
    Ok(())
}

fn structs_in_group_memory(t: &Target) -> Outcome {
    let x = mixed(60, 1);
    let mut y = t.upload(&x);
    t.run(kernels::mirror(&mut y), 60)?;
    y.holds(&table(60, |i| Mixed { colour: x[i].colour, ..x[i / 20 * 20 + 19 - i % 20] }))
}

fn vector_arithmetic(t: &Target) -> Outcome {
    let (x, a, mut y) = (points(100, 1), vec3(1.0, -2.0, 3.0), t.blank(100));
    t.run(kernels::geometry(&t.upload(&x), a, &mut y), 100)?;
    y.holds_each(100, |i| {
        let p = x[i];
        let cross = [p.y * a.z - p.z * a.y, p.z * a.x - p.x * a.z, p.x * a.y - p.y * a.x];
        let q = [cross[0] - 2.0 * p.x, cross[1] - 2.0 * p.y, cross[2] - 2.0 * p.z];
        let q = if p.x > 0.0 { [-q[0] * a.x, -q[1] * a.y, -q[2] * a.z] } else { q };
        let dot = p.x * a.x + p.y * a.y + p.z * a.z;
        vec4(q[0] / 2.0, q[1] / 2.0, (q[2] + 1.0) / 2.0, dot / 2.0)
    })
}

fn integer_vectors(t: &Target) -> Outcome {
    let (pairs, quads) = (noise::<[i16; 2]>(99, 1), noise::<[u8; 4]>(99, 2));
    let mut cells = t.upload(bytemuck::cast_slice(&pairs));
    let mut colours = t.upload(bytemuck::cast_slice(&quads));
    t.run(kernels::lattice(&mut cells, &mut colours), 99)?;
    cells.holds(&table(99, |i| vec2((pairs[i][0] + 3).min(1000), (pairs[i][1] - 3).min(0))))?;
    colours.holds(&table(99, |i| {
        let [x, y, z, w] = quads[i].map(|channel| channel.max(9));
        vec4(x + 1, y + 2, z + 3, w + 200)
    }))
}
