//! The first NaN.

use crate::{bug, marked, who};
use kernlet::check::{Bug, Checks};
use kernlet::{checker, checker_with};

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    #[kernel(group = 4, only = gpu)]
    pub fn steps(x: &[f32], y: &mut [f32]) {
        let i = global_id().x;
        let value = x[i]; // <read>
        let log = value.ln(); // <log>
        let part = (value - 1.0) / log; // <quotient>
        y[i] = part.max(0.0) + value.round().exp();
    }
}

#[test]
fn the_first_is_found_on_request_even_if_no_result_has_it() {
    let watchful = checker_with(Checks::new().nan());
    for (value, mark) in [(f32::NAN, "read"), (-2.0, "log"), (1.0, "quotient")] {
        let x = [2.0, 3.0, 4.0, 5.0, 6.0, value, value, 7.0];
        kernels::steps(&x, &mut [0.0; 8]).launch(&checker(), 8).unwrap();
        let bug = bug(kernels::steps(&x, &mut [0.0; 8]).launch(&watchful, 8));
        let Bug::Nan { at, element, .. } = bug else { panic!("{bug}") };
        assert_eq!(who(at), (5, marked(include_str!("nan.rs"), mark)));
        assert_eq!(element.map(|it| it.to_string()), (mark == "read").then(|| "x[5]".into()));
    }
}

#[test]
fn infinities_are_not_reported() {
    let (watchful, mut y) = (checker_with(Checks::new().nan()), [0.0; 4]);
    kernels::steps(&[0.0, 1e30, f32::MAX, 1e-40], &mut y).launch(&watchful, 4).unwrap();
    assert_eq!(y[..3], [1.0, f32::INFINITY, f32::INFINITY]);
}
