//! What the generator says about a kernel, and how its module calls it.

use kernlet::{Call, Device, Error, Kernel, Simd};
use std::fmt;

pub struct Case {
    /// The file with the kernel and its twin.
    pub file: &'static str,
    pub group: [usize; 2],
    /// The size of each input's elements, and whether they are floats.
    pub inputs: [(usize, bool); 3],
    /// The size of each output's elements, and how many each unit has.
    pub outputs: [(usize, usize); 2],
    /// Whether floats may round, overflow or be NaN. A GPU is free to differ then.
    pub any_floats: bool,
    pub kernel: fn(&Target, Arguments<'_, '_>, [usize; 2]) -> Result<(), Error>,
    /// Runs the group with this id.
    pub twin: fn(Arguments<'_, '_>, [u32; 2]),
}

/// `n`, `width` and `k`, and then the bytes of the inputs, the outputs and the bins.
pub type Arguments<'a, 'b> = ([u32; 3], &'a mut [&'b mut [u8]; 6]);

pub enum Target {
    Slices(Simd),
    Device(Device),
}

impl Target {
    pub fn run<K: Kernel>(&self, call: Call<'_, K>, grid: [usize; 2]) -> Result<(), Error> {
        match self {
            Self::Slices(simd) => call.run_with(*simd, grid),
            Self::Device(device) => {
                let stream = device.stream();
                call.launch(&stream, grid).and(stream.sync())
            }
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Slices(simd) => write!(f, "slices, with {simd:?}"),
            Self::Device(device) => device.fmt(f),
        }
    }
}

/// Ends a seed's module. With the elements named, a kernel that is refused gives its own error.
macro_rules! case {
    ($a:ty, $b:ty, $c:ty, $y:ty, $z:ty; $($fields:tt)*) => {
        use bytemuck::{cast_slice as read, cast_slice_mut as write};

        pub static CASE: crate::case::Case = crate::case::Case {
            file: file!(),
            kernel: |on, ([n, width, k], [a, b, c, y, z, bins]), grid| {
                let (a, b, c): (&[$a], &[$b], &[$c]) = (read(a), read(b), read(c));
                let (y, z, bins): (&mut [$y], &mut [$z], &mut [u32]) = (write(y), write(z), write(bins));
                on.run(kernels::random(n as usize, width as usize, k, a, b, c, y, z, bins), grid)
            },
            twin: |([n, width, k], [a, b, c, y, z, bins]), group| {
                twin::random(n, width, k, read(a), read(b), read(c), write(y), write(z), write(bins), group)
            },
            $($fields)*
        };

        #[test]
        fn matches_its_twin() {
            crate::compare::everywhere(&CASE);
        }
    };
}
