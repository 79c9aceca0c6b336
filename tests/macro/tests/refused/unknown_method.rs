//! A method that rustc knows and the compiler does not.

#[renamed::kernels]
mod kernels {
    #[allow(unused_imports)]
    use renamed::lang::*;

    #[kernel]
    pub fn next(y: &mut [f32]) {
        y[0] = y[0].next_up();
    }
}

fn main() {}
