//! An instance that the kernel does not list.

#[renamed::kernels]
mod kernels {
    #[allow(unused_imports)]
    use renamed::lang::*;

    #[kernel(instances(T = [f32, i32]))]
    pub fn fill<T: Number>(y: &mut [T]) {
        y[0] = T::ONE;
    }
}

fn main() {
    let _ = kernels::fill(&mut [0u8]);
}
