//! Items that are in no kernel module.

const SIDE: u32 = 4;

#[renamed::kernel]
fn alone() {}

#[renamed::kernels]
mod kernels {
    #[allow(unused_imports)]
    use renamed::lang::*;

    use super::SIDE;

    #[kernel]
    pub fn constant(y: &mut [u32]) {
        y[0] = SIDE;
    }
}

fn main() {
    alone();
}
