//! Matrices that a group cannot work on.

#[renamed::kernels]
mod kernels {
    #[allow(unused_imports)]
    use renamed::lang::*;

    #[kernel]
    pub fn each_its_own(y: &mut [f32]) {
        GroupMatrix::<16, 16>::zero().store(&mut y[local_index() * 256..], 16);
    }

    #[kernel]
    pub fn odd_size(y: &mut [f32]) {
        GroupMatrix::<16, 20>::zero().store(y, 20);
    }

    #[kernel]
    pub fn private(y: &mut [f32]) {
        let row = [y[0]; 16];
        GroupMatrix::<16, 16>::load(&row, 0).store(y, 16);
    }
}

fn main() {}
