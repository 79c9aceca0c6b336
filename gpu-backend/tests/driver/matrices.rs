//! Cooperative matrices, on devices with and without them.

use crate::{common, large_and_small, open};
use kernlet::lang::f16;
use kernlet::probe::{self, Probe};
use kernlet::{Error, Kernel};
use wgpu::naga;

#[kernlet::kernels]
mod products {
    use kernlet::lang::*;

    /// A group of 4 has too few units for a subgroup, and one of 192 has more than the sums need.
    #[kernel(group = UNITS, instances(UNITS = [4, 64, 192]))]
    pub fn add<const UNITS: usize>(a: &[f16], b: &[f16], b_strides: (usize, usize), c: &mut [f32]) {
        let mut sums = GroupMatrix::<16, 48>::load(c, 0);
        sums.multiply_add::<16>(a, (16, 1), b, b_strides);
        sums.store(c, 48);
    }

    #[kernel(strict)]
    pub fn exact(a: &[f16], c: &mut [f32]) {
        let mut sums = GroupMatrix::<16, 16>::zero();
        sums.multiply_add::<16>(a, (16, 1), a, (16, 1));
        sums.store(c, 16);
    }
}

#[test]
fn every_device_and_group_gives_what_the_cpu_does() -> Result<(), Error> {
    let x: Vec<_> = (0..768).map(|i| f16::from_f32((i * i % 13) as f32 - 6.0)).collect();
    let before: Vec<_> = (0..768).map(|i| i as f32).collect();
    for device in large_and_small() {
        for strides in [(48, 1), (1, 16)] {
            let [mut want, mut few, mut some, mut many] = [(); 4].map(|()| before.clone());
            products::add::<64>(&x, &x, strides, &mut want).run(64)?;
            products::add::<4>(&x, &x, strides, &mut few).launch(&device, 4)?;
            products::add::<64>(&x, &x, strides, &mut some).launch(&device, 64)?;
            products::add::<192>(&x, &x, strides, &mut many).launch(&device, 192)?;
            assert!(want != before && few == want && some == want && many == want, "{strides:?}");
        }
    }
    Ok(())
}

/// The text as it stands is for tiles of 16, which a software adapter lacks.
#[test]
fn the_text_for_large_tiles_becomes_spirv() {
    let shader = products::add::<64>::DESCRIPTOR.shader.unwrap().with_matrices.unwrap();
    assert!(shader.source.contains(kernlet::shader::Shader::MATRICES));
    let module = naga::front::wgsl::parse_str(shader.source).unwrap();
    let (flags, all) = (naga::valid::ValidationFlags::all(), naga::valid::Capabilities::all());
    let info = naga::valid::Validator::new(flags, all).validate(&module).unwrap();
    let options = naga::back::spv::Options { lang_version: (1, 6), ..Default::default() };
    let words = naga::back::spv::write_vec(&module, &info, &options, None).unwrap();
    const MULTIPLY_ADD: u32 = 6 << 16 | 4459;
    assert!(words.contains(&MULTIPLY_ADD));
}

#[test]
fn a_strict_kernel_leaves_no_rounding_to_the_device() {
    assert!(products::exact::DESCRIPTOR.shader.unwrap().with_matrices.is_none());
}

#[test]
fn the_probe_measures_only_a_device_that_has_them() {
    kernlet::cache::set_enabled(false);
    for device in large_and_small() {
        match probe::measure(&device, Probe::Matrix) {
            Err(Error::Unsupported { .. }) => assert!(!device.properties().has_matrices),
            figure => assert!(device.properties().has_matrices && figure.unwrap().per_second > 0.0),
        }
    }
    common::or_skip(open().filter(|it| it.properties().has_matrices), "cooperative matrices");
}
