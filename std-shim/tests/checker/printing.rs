//! Kernels that print.

use kernlet::lang::{f16, vec2};
use kernlet::{Call, Error, Kernel, Simd, checker};
use std::sync::Mutex;

static LINES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// A kernel calls whichever macro of this name is in scope, as firmware's would be.
macro_rules! println {
    ($($arguments:tt)*) => {
        crate::printing::LINES.lock().unwrap().push(format!($($arguments)*))
    };
}

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[derive(Clone, Copy, Debug)]
    pub struct Body {
        pub place: Vec2<f32>,
        pub r#type: Tag,
    }

    impl Body {
        fn introduce(&self, r#in: u8) {
            println!("{self:?} in {in}");
        }
    }

    #[derive(Clone, Copy, Debug)]
    pub struct Tag(pub i8, pub bool);

    #[kernel(group = 1)]
    pub fn values(x: &[f16], wide: (i64, f64), body: Body) {
        let (width, sum) = (7usize, x[0].to_f32() + 0.25);
        println!("{{{sum:0width$.2}}} {} {name} {:#x}", x[1], 255u8 + x.len() as u8, name = "text");
        println!("{wide:?} {:?} {body:?} {:?}", &x[0..2], [-1isize; 2]);
        println!("plain");
        body.introduce(2);
    }

    /// Odd units print on each side of a barrier.
    #[kernel(group = 32, only = cpu)]
    pub fn odd(y: &mut [u32]) {
        let i = global_id().x;
        if i % 2 == 1 {
            println!("a {i:02}");
        }
        y[i] = group_sum(1) + subgroup_sum(0);
        for round in 0..i % 2 {
            println!("b {:02}", i + round);
        }
    }

    #[kernel(group = 32)]
    pub fn guarded(y: &mut [u32]) {
        let i = global_id().x;
        println!("{i:02}");
        if i < y.len() {
            y[i] = i as u32;
        }
    }
}

/// The lines that a call prints, which are the same on each native device.
fn printed<K: Kernel>(
    grid: usize,
    with: impl Fn(&dyn Fn(Call<'_, K>) -> Result<(), Error>) -> Result<(), Error>,
) -> Vec<String> {
    let take = |outcome: Result<(), Error>| {
        let mut lines = std::mem::take(&mut *LINES.lock().unwrap());
        lines.sort();
        outcome.map(|()| lines).unwrap()
    };
    let lines = take(with(&|call| call.launch(&checker(), grid)));
    for simd in Simd::available() {
        assert_eq!(take(with(&|call| call.run_with(simd, grid))), lines, "{simd}");
        assert_eq!(take(with(&|call| call.launch(&kernlet::cpu_with(simd, 3), grid))), lines);
    }
    lines
}

/// One test, since they share the lines.
#[test]
fn each_unit_that_reaches_a_print_prints_once() {
    let body = kernels::Body { place: vec2(1.5, -2.0), r#type: kernels::Tag(-3, true) };
    let (x, wide) = ([1.0, -0.5].map(f16::from_f32), (-1 << 40, 0.1));
    let wanted = [
        format!("{wide:?} {x:?} {body:?} [-1, -1]"),
        format!("{body:?} in 2"),
        "plain".into(),
        "{0001.25} -0.5 text 0x1".into(),
    ];
    assert_eq!(printed(1, |run| run(kernels::values(&x, wide, body))), wanted);

    let odd = |side| (1..64).step_by(2).map(move |i| format!("{side} {i:02}"));
    let wanted: Vec<_> = odd('a').chain(odd('b')).collect();
    assert_eq!(printed(64, |run| run(kernels::odd(&mut [0; 64]))), wanted);

    let wanted: Vec<_> = (0..96).map(|i| format!("{i:02}")).collect();
    assert_eq!(printed(70, |run| run(kernels::guarded(&mut [0; 70]))), wanted);

    for gpu in kernlet::devices().into_iter().filter(|it| *it != kernlet::cpu()) {
        let mut y = [9; 3];
        kernels::guarded(&mut y).launch(&gpu, 3).unwrap();
        assert_eq!((y, LINES.lock().unwrap().len()), ([0, 1, 2], 0));
    }
}
