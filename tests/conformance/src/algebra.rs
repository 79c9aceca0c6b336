//! Small matrices and swizzles. The numbers are small and whole, so sums and products are exact.

use crate::harness::room::size;
use crate::harness::values::{table, whole};
use crate::harness::{Outcome, Target, ensure};
use alloc::vec::Vec;
use kernels::Joint;
use kernlet::lang::{Mat2, Mat4x3, f16, mat2, vec2};
use kernlet::{FaultKind, Pod};

cases![products_and_columns, fields_in_group_memory, column_out_of_bounds];

#[kernlet_twin::twin]
#[kernlet::kernels]
mod twinned {
    use kernlet::lang::*;

    const SHEAR: Mat3<f32> = mat3(Vec3::X, vec3(2.0, 1.0, 0.0), vec3(0.0, -1.0, 1.0));

    #[kernel(group = 64)]
    pub fn transform(view: Mat4x3<f32>, frames: &mut [Mat3x4<f32>], points: &mut [Vec4<f32>]) {
        let i = global_id().x;
        if i < points.len() {
            let (mut frame, point) = (frames[i].truncate(), points[i]);
            let moved = view * point.wzyx() - point.xyz() * frame;
            points[i] = moved.extend(frame.determinant()).with_zx(moved.yx());
            frame *= SHEAR;
            frame[i % 3] += view[i % 4];
            frames[i] = (2.0 * frame.transpose() - Mat3::IDENTITY).padded();
            frames[i][i % 3][i % 4] = 7.0;
        }
    }
}

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    pub struct Joint {
        pub turn: Mat2<f16>,
        pub column: u32,
    }

    /// Multiplies each matrix by the next unit's, and negates one column.
    #[kernel(group = 8)]
    pub fn chain(joints: &mut [Joint]) {
        let mut turns = shared::<[Mat2<f16>; 8]>();
        let (joint, l) = (&mut joints[global_id().x], local_id().x);
        turns[l] = joint.turn;
        barrier();
        joint.turn *= turns[(l + 1) % 8];
        joint.turn[joint.column as usize] *= -f16::ONE;
    }
}

/// Values that are made of [`whole`] numbers.
fn made<T: Pod>(len: usize, seed: u32) -> Vec<T> {
    bytemuck::cast_slice(&whole(len * size_of::<T>() / 4, seed)).to_vec()
}

fn products_and_columns(t: &Target) -> Outcome {
    let view = made::<Mat4x3<f32>>(1, 1)[0];
    let check = |len| twin::transform(t, len, view, &made(len, 2), &made(len, 3));
    [1, size(133, 13)].into_iter().try_for_each(check)
}

fn joints(len: usize) -> Vec<Joint> {
    let turns = made::<Mat2<f32>>(len, 1);
    table(len, |i| Joint { turn: turns[i].cast(), column: u32::from(i % 3 == 0) })
}

fn fields_in_group_memory(t: &Target) -> Outcome {
    let joints = joints(24);
    let mut data = t.upload(&joints);
    t.run(kernels::chain(&mut data), 24)?;
    data.holds_each(24, |i| {
        let (a, b) = (joints[i].turn, joints[i / 8 * 8 + (i + 1) % 8].turn);
        let at = |column: usize, row: usize| -> f16 {
            let sum = a[0][row] * b[column][0] + a[1][row] * b[column][1];
            if column as u32 == joints[i].column { -sum } else { sum }
        };
        Joint { turn: mat2(vec2(at(0, 0), at(0, 1)), vec2(at(1, 0), at(1, 1))), ..joints[i] }
    })
}

fn column_out_of_bounds(t: &Target) -> Outcome {
    let mut joints = joints(8);
    joints[5].column = 2;
    let mut data = t.upload(&joints);
    let launch = t.run(kernels::chain(&mut data), 8);
    let fault = data.fault(launch)?;
    ensure(fault.kind == FaultKind::OutOfBounds, format_args!("{fault}"))
}
