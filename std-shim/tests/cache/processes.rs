//! Processes that share the usual store. Each test runs itself again as its own children.

use crate::support::*;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{env, thread};

const ROLE: &str = "KERNLET_TEST_ROLE";

/// A child that has no home, and that `sh` starts once it has run `setup`.
fn child(launcher: &[&str], setup: &str, role: &str) -> Command {
    let mut command = Command::new("env");
    command.args(launcher).args(["sh", "-ec", &format!("{setup}\nexec \"$@\""), "sh"]);
    command.arg(env::current_exe().unwrap()).arg(thread::current().name().unwrap());
    command.args(["--exact", "--nocapture", "--include-ignored"]).env(ROLE, role);
    command.env_remove("HOME").env_remove("XDG_CACHE_HOME").env_remove("KERNLET_CACHE_DIR");
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    command
}

fn start(folder: &Path, role: &str) -> Child {
    child(&[], "", role).env("KERNLET_CACHE_DIR", folder).spawn().unwrap()
}

/// What the child reported.
fn finish(child: Child) -> String {
    let output = child.wait_with_output().unwrap();
    let report = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{report}");
    report
}

#[test]
fn the_folder_is_the_users_unless_it_is_moved() {
    if env::var(ROLE).is_ok() {
        put(&part("a"), "copy", "1");
        return eprint!("{} {:?}", get(&part("a"), "copy").unwrap(), warnings());
    }
    let home = tempfile::tempdir().unwrap();
    let run = |variables: &[(&str, &Path)]| {
        let mut command = child(&[], "", "writer");
        finish(command.envs(variables.iter().copied()).current_dir(&home).spawn().unwrap())
    };
    let report = run(&[]);
    assert!(report.starts_with("1 [") && report.matches("no home").count() == 1, "{report}");
    assert_eq!(home.path().read_dir().unwrap().count(), 0);

    let usual = if cfg!(target_vendor = "apple") { "Library/Caches" } else { ".cache" };
    let xdg = home.path().join("xdg");
    let cases = [
        ("KERNLET_CACHE_DIR", Path::new(""), home.path().join(usual).join("kernlet")),
        ("KERNLET_CACHE_DIR", Path::new("moved"), home.path().join("moved")),
        ("XDG_CACHE_HOME", &xdg, xdg.join("kernlet")),
    ];
    for (variable, value, folder) in &cases[..if usual == ".cache" { 3 } else { 2 }] {
        assert_eq!(run(&[("HOME", home.path()), (variable, value)]), "1 []");
        assert!(folder.join("v1/lock").exists());
    }
}

#[test]
fn eight_processes_agree_and_lose_nothing() {
    let shared = |value: &str| -> String {
        (0..50).map(|i| put(&part("a"), &format!("shared {i}"), value)).collect()
    };
    if let Ok(role) = env::var(ROLE) {
        eprint!("!");
        std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
        eprint!("{}", shared(&role));
        (0..20).for_each(|i| _ = put(&part("a"), &format!("{role} {i}"), "own"));
        return assert_eq!(warnings(), [""; 0]);
    }
    let (_alone, folder) = fresh_folder();
    put(&part("b"), "safe", "1");
    let mut children: Vec<_> = (0..8).map(|i| start(folder.path(), &i.to_string())).collect();
    children.iter_mut().for_each(|it| it.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap());
    children.iter_mut().for_each(|it| drop(it.stdin.take()));
    let seen: Vec<_> = children.into_iter().map(finish).collect();
    assert_eq!(seen, vec![shared("late"); 8]);
    assert_eq!(names().len(), 1 + 50 + 8 * 20);
}

#[test]
fn a_writer_that_is_killed_loses_nothing_that_was_safe() {
    if let Ok(round) = env::var(ROLE) {
        let device = part("a");
        for i in 0..100_000 {
            replace(&device, "hot", &(i % 10).to_string().repeat(24));
            eprintln!("{}", put(&device, &format!("{round} {i}"), &i.to_string()));
        }
        return assert_eq!(warnings(), [""; 0]);
    }
    let (_alone, folder) = fresh_folder();
    let device = part("a");
    for round in 0..20 {
        let mut writer = start(folder.path(), &round.to_string());
        let mut lines = BufReader::new(writer.stderr.take().unwrap()).lines();
        lines.next().unwrap().unwrap();
        // The child does nothing but write, so this only moves where in a write it dies.
        thread::sleep(std::time::Duration::from_micros(170 * round));
        writer.kill().unwrap();
        writer.wait().unwrap();

        restart();
        for i in 0..=lines.count() {
            assert_eq!(get(&device, &format!("{round} {i}")), Some(i.to_string()));
        }
        let hot = get(&device, "hot").unwrap();
        assert_eq!(hot, hot[..1].repeat(24));
        replace(&device, "hot", &"x".repeat(24));
        assert_eq!(warnings(), [""; 0]);
    }
}

/// As a child, uses a disk that holds `safe` and takes no more, and reports the warnings.
fn write_in_vain() {
    let device = part("a");
    assert_eq!(put(&device, "safe", "2"), "1");
    assert_eq!(put(&device, "copy", "3"), "3");
    assert_eq!(replace(&device, "safe", "4"), "4");
    assert_eq!(get(&device, "copy").unwrap(), "3");
    restart();
    assert_eq!(get(&device, "safe").unwrap(), "1");
    assert_eq!(get(&device, "copy"), None);
    let [warning] = warnings().try_into().unwrap();
    eprint!("{warning}");
}

fn warning_after(launcher: &[&str], setup: &str) -> String {
    let (_alone, folder) = fresh_folder();
    put(&part("a"), "safe", "1");
    let mut command = child(launcher, setup, "writer");
    finish(command.env("KERNLET_CACHE_DIR", folder.path()).spawn().unwrap())
}

#[test]
fn a_write_that_fails_costs_a_warning() {
    if env::var(ROLE).is_ok() {
        return write_in_vain();
    }
    assert!(warning_after(&[], "trap '' XFSZ; ulimit -f 0").contains("too large"));
}

#[test]
#[ignore = "mounts a small disk of its own, which needs Linux's `unshare -rm`"]
fn a_full_or_read_only_disk_costs_a_warning() {
    if env::var(ROLE).is_ok() {
        return write_in_vain();
    }
    let disk = r#"cd "$KERNLET_CACHE_DIR"; mkdir disk; mount -t tmpfs -o size=64k none disk
        cp -r v1 disk; export KERNLET_CACHE_DIR="$PWD/disk""#;
    let after = |last| warning_after(&["unshare", "-rm"], &format!("{disk}\n{last}"));
    assert!(after("cat /dev/zero >disk/filler 2>/dev/null || true").contains("No space left"));
    assert!(after("mount -o remount,bind,ro disk").contains("Read-only"));
}
