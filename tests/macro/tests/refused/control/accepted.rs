//! The cases beside this differ from it only in what they get wrong.

#[renamed::kernels]
mod kernels {
    #[allow(unused_imports)]
    use renamed::lang::*;

    #[kernel]
    pub fn fill(y: &mut [u32]) {
        y[local_id().x] = 1;
        barrier();
    }
}

fn main() {
    kernels::fill(&mut [0; 64]).run(64).unwrap();
}
