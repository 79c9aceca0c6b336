//! Kernels whose accesses move as vectors, against the same kernels run natively.

use crate::open;
use kernlet::{Error, Kernel};

#[kernlet::kernels]
pub mod wide {
    use kernlet::lang::*;

    #[kernel(group = 4)]
    pub fn mix(x: &[i8], halves: &mut [i16], bytes: &mut [u8], words: &mut [f32]) {
        let i = global_id().x;
        if i >= x.len() {
            return;
        }
        if x[i] % 5 != 0 {
            halves[i] -= x[i] as i16 * 100;
            bytes[i] = (local_id().x + 4 * group_id().x) as u8;
            words[i] = halves[i] as f32;
        }
    }

    #[kernel(group = 8)]
    pub fn swap(y: &mut [[f32; 4]]) {
        let mut whole = shared::<[[f32; 4]; 8]>();
        let mut parts = shared::<[[f32; 4]; 2]>();
        let i = local_index();
        (whole[i], parts[i / 4][i % 4]) = (y[i], y[i][0]);
        barrier();
        y[i] = if i < 2 { parts[i] } else { whole[7 - i] };
    }

    #[kernel(group = 8)]
    pub fn rotate(x: &[[f32; 4]], y: &mut [[f32; 4]], pixels: &mut [[i8; 4]]) {
        let i = global_id().x;
        if i < x.len() {
            let (v, p) = (x[i], pixels[i]);
            y[i] = [v[1], v[2], v[3], v[0]];
            pixels[i] = [p[3], p[2], -1, p[0]];
        }
    }
}

fn source<K: Kernel>() -> &'static str {
    K::DESCRIPTOR.shader.unwrap().source
}

#[test]
fn the_text_moves_vectors() {
    assert!(source::<wide::mix>().contains("words_3[quad] = words_3_out;"));
    let rotate = source::<wide::rotate>();
    assert!(rotate.contains("x_0: array<vec4<f32>>") && rotate.contains("y_1: array<vec4<f32>>"));
    assert!(!rotate.contains("atomicAnd"));
    let swap = source::<wide::swap>();
    assert!(swap.contains("array<vec4<f32>, 8>") && swap.contains("array<f32, 8>"), "{swap}");
}

#[test]
fn four_units_store_only_what_each_stores() -> Result<(), Error> {
    let Some(device) = open() else { return Ok(()) };
    for (len, units) in
        (0..10).chain([1023, 1025, 3001]).flat_map(|n| [(n, n), (n, n / 2), (n, n + 9)])
    {
        let x: Vec<i8> = (0..len).map(|i| (i * 37 + 1) as i8).collect();
        let mut want = (vec![-7i16; len], vec![0xaau8; len], vec![0.5f32; len]);
        let mut got = want.clone();
        wide::mix(&x, &mut want.0, &mut want.1, &mut want.2).run(units)?;
        wide::mix(&x, &mut got.0, &mut got.1, &mut got.2).launch(&device, units)?;
        assert_eq!(got, want, "{len} elements, {units} units");
    }
    Ok(())
}

#[test]
fn elements_of_four_scalars_keep_their_order() -> Result<(), Error> {
    let Some(device) = open() else { return Ok(()) };
    let x = [[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]];
    let (mut y, mut pixels) = ([[0.0; 4]; 3], [[1, -2, 3, -4]; 3]);
    wide::rotate(&x, &mut y, &mut pixels).launch(&device, 2)?;
    assert_eq!(y, [[2.0, 3.0, 4.0, 1.0], [6.0, 7.0, 8.0, 5.0], [0.0; 4]]);
    assert_eq!(pixels, [[-4, 3, -1, 1], [-4, 3, -1, 1], [1, -2, 3, -4]]);
    Ok(())
}
