//! Barriers that only some units reach.

#[renamed::kernels]
mod kernels {
    #[allow(unused_imports)]
    use renamed::lang::*;

    #[kernel(group = 256)]
    pub fn branch(y: &mut [u32]) {
        if local_id().x < 64 {
            barrier();
        }
        y[0] = 1;
    }

    #[kernel]
    pub fn after_return(y: &mut [u32]) {
        if global_id().x >= y.len() {
            return;
        }
        y[0] = group_sum(1);
    }
}

fn main() {
    kernels::branch(&mut [0]).run(256).unwrap();
}
