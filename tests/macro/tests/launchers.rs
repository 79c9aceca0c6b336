//! The functions that `#[kernels]` writes for the host.

use renamed::lang::{f16, vec2};
use renamed::{Error, Kernel, Limit};

#[renamed::kernels]
mod kernels {
    use renamed::lang::*;

    const WIDE: usize = 8;

    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    pub struct Pair<T>(pub T, pub T);

    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C, align(8))]
    pub struct Mixed {
        pub bytes: [u8; 2],
        pub half: f16,
        pub pairs: [Pair<i16>; 3],
        pub wide: f64,
    }

    pub struct Options {
        pub on: bool,
        pub count: usize,
        pub step: (i8, Vec2<i64>),
    }

    /// A struct that no kernel can take is no obstacle.
    #[repr(C)]
    pub struct Host(pub String);

    #[kernel(group = N, instances(T = [f32, i64], N = [4, WIDE]), instances(T = u8, N = 2))]
    pub fn offset<T, const N: usize>(pairs: &mut [Pair<T>], by: [T; N])
    where
        T: Number,
    {
        pairs[global_id().x].1 += by[local_id().x];
    }

    #[kernel(group = 1, instances(NEGATE = [true, false]))]
    pub fn sign<const NEGATE: bool>(y: &mut [i32]) {
        y[0] = if NEGATE { -y[0] } else { y[0] };
    }

    #[kernel(group = 1)]
    pub fn update(y: &mut [Mixed], options: &Options, (nth, half): (usize, f16)) {
        let Options { on, count, step: (small, wide) } = *options;
        let mixed = &mut y[1];
        mixed.bytes[1] = u8::from(on);
        mixed.half += half;
        mixed.pairs[nth].1 = i16::from(small) * count as i16;
        mixed.wide = (wide.x + wide.y) as f64;
    }

    #[cfg(any())]
    #[kernel]
    pub fn absent(y: &mut [u32]) {
        y[0] = nothing();
    }
}

use kernels::{Mixed, Options, Pair};

#[test]
fn instances_are_inferred_or_named() {
    let mut floats = [Pair(0.0f32, 1.0); 4];
    kernels::offset(&mut floats, [1.0, 2.0, 3.0, 4.0]).run(4).unwrap();
    assert_eq!(floats.map(|pair| pair.1), [2.0, 3.0, 4.0, 5.0]);

    let mut wide = [Pair(0, 1); 8];
    kernels::offset::<i64, 8>(&mut wide, [-1 << 40; 8]).run(8).unwrap();
    assert_eq!(wide, [Pair(0, 1 - (1 << 40)); 8]);

    let mut y = [5];
    kernels::sign::<true>(&mut y).run(1).unwrap();
    assert_eq!(y, [-5]);

    let small = <kernels::offset<u8, 2>>::DESCRIPTOR;
    assert_eq!((small.name, small.group), ("offset<u8, 2>", [2, 1, 1]));
    assert_eq!(<kernels::sign<false>>::DESCRIPTOR.name, "sign<false>");
    assert_eq!(kernels::Host("kept".into()).0, "kept");
}

const MIXED: Mixed = Mixed { bytes: [7; 2], half: f16::ONE, pairs: [Pair(3, 4); 3], wide: 0.5 };

#[test]
fn arguments_and_elements_keep_every_field() {
    let options = Options { on: true, count: 3, step: (-2, vec2(-1 << 35, 1)) };
    let mut y = [MIXED; 3];
    kernels::update(&mut y, &options, (2, f16::from_f32(0.5))).run(1).unwrap();
    let pairs = [Pair(3, 4), Pair(3, 4), Pair(3, -6)];
    let changed = Mixed { bytes: [7, 1], half: f16::from_f32(1.5), pairs, wide: -34359738367.0 };
    assert_eq!(y, [MIXED, changed, MIXED]);
}

#[test]
#[cfg(target_pointer_width = "64")]
fn an_oversized_field_names_its_argument() {
    let options = Options { on: true, count: 1 << 32, step: (0, vec2(0, 0)) };
    let result = kernels::update(&mut [MIXED; 2], &options, (0, f16::ONE)).run(1);
    assert_eq!(result, Err(Error::limit(Limit::Argument("options"), 1 << 32, u32::MAX.into())));
}
