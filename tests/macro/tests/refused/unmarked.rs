//! A module that is not marked.

mod plain {
    pub fn twice(x: u32) -> u32 {
        x * 2
    }
}

#[renamed::kernels]
mod kernels {
    #[allow(unused_imports)]
    use renamed::lang::*;

    use super::plain::twice;

    #[kernel]
    pub fn double(y: &mut [u32]) {
        y[0] = twice(y[0]);
    }
}

fn main() {
    kernels::double(&mut [0]).run(1).unwrap();
}
