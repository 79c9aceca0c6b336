//! Valid Rust that kernels lack. Callers of these kernels see no error.

#[renamed::kernels]
mod kernels {
    #[allow(unused_imports)]
    use renamed::lang::*;

    #[kernel]
    pub fn closure(y: &mut [u32]) {
        y[0] = y.iter().map(|x| x + 1).sum();
    }

    fn fib(n: u32) -> u32 {
        if n < 2 { n } else { fib(n - 1) + fib(n - 2) }
    }

    #[kernel]
    pub fn recursion(y: &mut [u32]) {
        y[0] = fib(y[1]);
    }

    enum Mode {
        Fast,
    }

    #[kernel]
    pub fn enumeration(y: &mut [u32]) {
        y[0] = Mode::Fast as u32;
    }

    #[kernel]
    pub fn option(y: &mut [u32]) {
        let found = Some(y[0]);
        y[1] = found.unwrap();
    }

    #[kernel]
    pub fn checked(y: &mut [u32]) {
        y[0] = y[1].checked_add(1).unwrap_or(0);
    }

    #[kernel]
    pub fn wide(y: &mut [u32]) {
        y[0] = (y[1] as u128 * 3 >> 64) as u32;
    }

    #[kernel]
    pub fn printing(y: &mut [u32]) {
        println!("{:?}", y);
    }

    #[kernel]
    pub fn reborrow(y: &mut [u32]) {
        let mut rest = &y[..];
        while !rest.is_empty() {
            rest = &rest[1..];
        }
    }

    #[kernel]
    pub fn conditional(y: &mut [u32]) {
        #[cfg(debug_assertions)]
        let y = &mut y[1..];
        y[0] = 1;
    }

    #[kernel]
    pub fn unnamed(y: &mut [u32]) {
        y[0] = shared::<[u32; 4]>()[0];
    }

    #[kernel]
    pub fn large_size(y: &mut [u32]) {
        y[0] = (y.len() % 5_000_000_000) as u32;
    }

    #[kernel]
    pub fn wide_lanes(y: &mut [u32]) {
        y[0] = subgroup_sum(1u64) as u32;
    }
}

fn main() {
    kernels::closure(&mut [0]).run(1).unwrap();
    kernels::recursion(&mut vec![0]).run(1).unwrap();
}
