//! An `unsafe` kernel is unsafe to call.

#[renamed::kernels]
mod kernels {
    #[allow(unused_imports)]
    use renamed::lang::*;

    #[kernel]
    pub unsafe fn first(y: &mut [u32]) {
        unsafe { *y.get_unchecked_mut(0) = 1 };
    }
}

fn main() {
    let _ = kernels::first(&mut [0]);
}
