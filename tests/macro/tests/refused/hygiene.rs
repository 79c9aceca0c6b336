//! Two variables that only a macro's hygiene tells apart.

macro_rules! map {
    ($x:ident => $result:expr) => {
        #[renamed::kernels]
        mod kernels {
            use renamed::lang::*;

            #[kernel]
            pub fn map(y: &mut [u32]) {
                let i = global_id().x;
                let $x = y[i] as usize;
                y[i] = $result as u32;
            }
        }
    };
}

map!(i => i + 1);

fn main() {}
