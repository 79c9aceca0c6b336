//! Control flow, pointers, private variables and overrides.

use kernlet_wgsl_tests::{Results, dispatch, exactly, import};

import!("shaders/features/flow.wgsl" as flow, WIDTH = 8, 7 = 1.5, NEGATE = true);

fn switches(n: i32) -> i32 {
    let mut sum = 0;
    for i in 0..n {
        sum += match i % 7 {
            0 | 3 => 0,
            4 => 100 + n % 2 * 10,
            6 if i > 14 => return -sum,
            6 => 100,
            _ => 101,
        };
    }
    sum
}

fn collatz(mut n: i32) -> i32 {
    let mut steps = 0;
    loop {
        (n, steps) = if n % 2 == 1 { (3 * n + 1, steps + 1000) } else { (n / 2, steps + 1) };
        if n == 1 || steps > 24_000 {
            return steps;
        }
    }
}

fn unit(n: i32) -> [i32; 8] {
    let rows = (0..n as usize % 6).map(|i| [2, 3, 5, 7, 11][i..].iter().sum::<i32>());
    let (mut pair, mut history) = ([n, 5], [0; 3]);
    pair[n as usize % 2] = n - n.max(5);
    history[n as usize % 3] += n;
    history[n as usize / 3 % 3] += 1;
    let digits = |[a, b, c]: [i32; 3]| a * 10_000 + b * 100 + c;
    [
        switches(n),
        collatz(n + 1),
        rows.fold(0, |total, row| total * 2 + row),
        digits([n.min(5), pair[0], pair[1]]),
        100 - 101 * 2 + 102 * 3,
        102 + if n % 2 == 0 { 2 } else { i32::from(n % 3 == 0) },
        digits(history),
        -3 * n / 2,
    ]
}

#[test]
fn every_statement_and_pointer() {
    assert_eq!((flow::WIDTH, flow::LIMIT, flow::GAIN, flow::NEGATE), (8, 24, 1.5, true));
    let results = Results::of(|on| {
        let mut results = on.zeros(96);
        dispatch!(on, flow::main(&mut results), [3, 2, 1]);
        on.read(&results)
    });
    results.agree(exactly).are(&(0..96).map(unit).collect::<Vec<_>>(), exactly);
}
