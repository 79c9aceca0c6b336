//! `KERNLET_DEVICE=checker`, in a process of its own.

use crate::runtime::kernels;
use kernlet::{Device, Error};
use std::process::Command;

#[kernlet::kernels]
mod talking {
    use kernlet::lang::*;

    #[kernel(group = 1, only = cpu)]
    pub fn root(y: &mut [f32]) {
        println!("the root of {} is wanted", y[0]);
        y[0] = y[0].sqrt();
    }
}

/// What this test prints, as a program that knows nothing of the checker.
fn output(setting: &str) -> String {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "setting::an_unchanged_program_is_checked", "--nocapture"]);
    let output = command.env("KERNLET_DEVICE", setting).env("IS_PROGRAM", "1").output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

fn program() {
    let racy = |device: Device| kernels::number(&mut [0; 3]).launch(&device, 4);
    let say = |way: &str, outcome: Result<(), Error>| match outcome {
        Ok(()) => println!("{way}: fine"),
        Err(error) => println!("{way}: {error}"),
    };
    say("best", kernlet::best().and_then(racy));
    say("cpu", racy(kernlet::cpu()));
    say("run", kernels::number(&mut [0; 3]).run(4));
    say("root", talking::root(&mut [-1.0]).run(1));
    if kernlet::best().is_ok_and(|it| it.name() == "checker") {
        say("gpu", kernlet::gpu().and_then(racy));
        say("all", kernlet::devices().into_iter().try_for_each(racy));
    }
}

#[test]
fn an_unchanged_program_is_checked() {
    if std::env::var_os("IS_PROGRAM").is_some() {
        return program();
    }
    let expect = |setting: &str, parts: &[&str]| {
        let text = output(setting);
        parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in {text}"));
    };
    expect("cpu", &["best: fine", "cpu: fine", "run: fine", "the root of -1 is wanted\n"]);
    let races = ["best", "cpu", "gpu", "all", "run"]
        .map(|way| format!("{way}: kernel `number`: data race"));
    expect("checker", &races.each_ref().map(String::as_str));
    expect("Checker, nan", &["the root of -1 is wanted\n", "root: kernel `root`: the first NaN"]);
    let refusal = "KERNLET_DEVICE is \"checker,nun\", but the checker's options are `nan`";
    let refusals = ["best", "run", "error"].map(|way| format!("{way}: {refusal}"));
    expect("checker,nun", &refusals.each_ref().map(String::as_str));
}
