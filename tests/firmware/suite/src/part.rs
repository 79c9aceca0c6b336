//! Which cases this image holds. The linker drops the kernels of the others.

use kernlet_conformance::harness::room::IS_SMALL;
use kernlet_conformance::{Case, MODULES};

/// The micro:bit's flash holds only every so many cases, starting from one of them.
const PARTS: usize = setting(option_env!("SUITE_PARTS"), 1);
const PART: usize = setting(option_env!("SUITE_PART"), 1) - 1;

const fn setting(text: Option<&str>, default: usize) -> usize {
    let Some(text) = text else { return default };
    let Ok(number) = usize::from_str_radix(text, 10) else { panic!("a part must be a number") };
    number
}

/// This image's case at `index`, or else how many it has. On a Cortex-M0, the large cases are in
/// the image with enlarged memory, and the rest are shared out.
#[allow(clippy::modulo_one, reason = "only tests/firmware/run asks for several parts")]
const fn find(index: usize) -> Result<Case, usize> {
    let (mut module, mut suitable, mut found) = (0, 0, 0);
    while module < MODULES.len() {
        let mut rest = MODULES[module];
        while let [case, later @ ..] = rest {
            if !IS_SMALL || case.is_large() != board::IS_SMALL {
                if !board::IS_SMALL || suitable % PARTS == PART {
                    if found == index {
                        return Ok(*case);
                    }
                    found += 1;
                }
                suitable += 1;
            }
            rest = later;
        }
        module += 1;
    }
    Err(found)
}

const COUNT: usize = if let Err(count) = find(usize::MAX) { count } else { unreachable!() };

pub static CASES: [Case; COUNT] = {
    let Ok(first) = find(0) else { panic!("this part has no cases") };
    let (mut cases, mut index) = ([first; COUNT], 1);
    while let Ok(case) = find(index) {
        cases[index] = case;
        index += 1;
    }
    cases
};
