//! The tool as a user runs it, with a cache folder of its own.

use kernlet::cache::{self, FileStore};
use kernlet::driver::{self, BareMetal, Cpu, Driver, Memory};
use kernlet::probe::{self, Probe};
use kernlet::{Error, Properties, Simd};
use serde_json::Value;
use std::process::{Command, Output, Stdio};
use std::{alloc::Layout, fs};
use tempfile::TempDir;

/// Two working sets, with three figures each; seven element types; and launches.
const PROBE: &str = "probe --up-to 4K";
const FIGURES: usize = 14;

struct Tool(TempDir);

impl Tool {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kernlet"));
        command.args(line.split_whitespace()).current_dir(&self.0);
        command.env("KERNLET_CACHE_DIR", self.0.path().join("cache")).env("KERNLET_DEVICE", "cpu");
        command
    }

    fn text(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        assert!(status.success(), "`{line}`: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{line} --json"))).unwrap()
    }

    /// The rates that a probe gives, which must all be cached or all be new.
    #[track_caller]
    fn rates(&self, options: &str, is_cached: bool) -> Vec<f64> {
        let answer = self.json(&format!("{PROBE} {options}"));
        let figures = answer["devices"][0]["figures"].as_array().unwrap();
        assert_eq!(figures.len(), FIGURES);
        assert!(figures.iter().all(|figure| figure["cached"] == is_cached), "{answer:#}");
        assert_eq!(answer["devices"][0]["unsupported"][0]["probe"], "matrix");
        figures.iter().map(|figure| figure["per_second"].as_f64().unwrap()).collect()
    }
}

#[track_caller]
fn assert_fails(command: &mut Command, code: i32, reason: &str) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let stderr = String::from_utf8(stderr).unwrap();
    assert_eq!((status.code(), &stdout[..]), (Some(code), &[][..]), "{stderr}");
    assert!(stderr.contains(reason), "{stderr}");
}

#[test]
fn devices_lists_the_cpu_and_marks_the_one_in_use() {
    let (tool, name) = (Tool::new(), kernlet::cpu().name().to_owned());
    let cpu = &tool.json("devices")["devices"][0];
    assert_eq!([&cpu["name"], &cpu["kind"]], [&name, "cpu"]);
    assert_eq!(cpu["best"], true);
    assert!(tool.text("devices").contains(&format!("\n*  {name}")));
}

#[test]
fn figures_are_cached_replaced_exported_cleared_and_imported() {
    let tool = Tool::new();
    let first = tool.rates("", false);
    assert!(first.iter().all(|&rate| rate > 0.0));
    assert_eq!(tool.rates("--device CPU", true), first);
    let second = tool.rates("--fresh", false);
    assert_ne!(second, first);

    let listed = tool.json("cache list");
    let entries = listed["entries"].as_array().unwrap();
    assert_eq!(entries.len(), FIGURES);
    assert!(
        entries.iter().all(|it| second.contains(&it["figure"]["per_second"].as_f64().unwrap()))
    );
    assert!(tool.text("cache list").contains("copy 4 KiB"));

    let bytes = &tool.json("cache export saved")["bytes"];
    assert_eq!(*bytes, fs::read(tool.0.path().join("saved")).unwrap().len());
    assert_eq!(tool.json("cache clear")["removed"], FIGURES);
    assert!(tool.text("cache list").starts_with("0 entries in "));
    assert_eq!(tool.json("cache import saved --environment mains")["added"], FIGURES);
    assert!(tool.text("--environment mains cache import saved").starts_with("Added 0 entries"));
    assert_eq!(tool.rates("--environment mains", true), second);

    let table = tool.text(&format!("{PROBE} --environment mains --svg picture.svg"));
    for part in ["working set", "4 KiB", "arithmetic f32", "0 measured now, 14 from the cache"] {
        assert!(table.contains(part), "{table}");
    }
    let picture = fs::read_to_string(tool.0.path().join("picture.svg")).unwrap();
    let picture = roxmltree::Document::parse(&picture).unwrap();
    assert_eq!(picture.descendants().filter(|node| node.has_tag_name("circle")).count(), 6);
    assert!(picture.descendants().any(|node| node.text() == Some("Roofline")));
    let line = format!("{PROBE} --environment mains --svg missing/picture.svg");
    assert_fails(&mut tool.command(&line), 1, "error: cannot write missing/picture.svg");
}

#[test]
fn a_cache_that_cannot_be_written_costs_one_warning() {
    let tool = Tool::new();
    fs::write(tool.0.path().join("cache"), "a file, where the folder should be").unwrap();
    let output = tool.command("probe --up-to 0").output().unwrap();
    assert!(output.status.success());
    assert_eq!(String::from_utf8(output.stderr).unwrap().matches("warning: ").count(), 1);
}

#[test]
fn failures_exit_with_1_and_wrong_arguments_with_2() {
    let tool = Tool::new();
    fs::write(tool.0.path().join("junk"), "this is no bundle").unwrap();
    for (line, code, reason) in [
        ("", 2, "Usage: kernlet"),
        ("launch", 2, "unrecognized subcommand"),
        ("cache export", 2, "<FILE>"),
        ("probe --up-to lots", 2, "as in 64M"),
        ("probe --all --device cpu", 2, "cannot be used with"),
        ("probe --device \u{1b}tpu --json", 1, "no device matches `\\u{1b}tpu`"),
        ("cache import absent", 1, "absent"),
        ("cache import junk --json", 1, "bundle"),
        ("cache export missing/saved", 1, "cannot write missing/saved"),
        ("cache list --environment a-name-that-is-longer-than-32-bytes", 1, "environment"),
    ] {
        assert_fails(&mut tool.command(line), code, reason);
    }
    for line in ["devices", "probe"] {
        assert_fails(tool.command(line).env("KERNLET_DEVICE", "tpu"), 1, "KERNLET_DEVICE");
    }
    assert_fails(tool.command("cache clear").env_clear(), 1, "no cache folder");
}

#[test]
fn help_names_the_options() {
    let tool = Tool::new();
    for (line, part) in [("", "KERNLET_CACHE_DIR"), ("probe", "--svg <FILE>"), ("cache", "import")]
    {
        let help = tool.text(&format!("{line} --help"));
        assert!(help.contains(part) && help.contains("--json"), "{help}");
    }
}

#[test]
fn a_reader_that_has_gone_is_no_error() {
    let (tool, (reader, writer)) = (Tool::new(), std::io::pipe().unwrap());
    drop(reader);
    let output = tool.command("cache list").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn a_cached_device_name_is_escaped() {
    const NAME: &str = "\"odd\"\u{1b}[2J\nname";
    struct Renamed(Cpu);
    impl Driver for Renamed {
        fn properties(&self) -> Properties {
            let mut properties = self.0.properties();
            properties.name = NAME.into();
            properties
        }
        fn allocate(&self, layout: Layout) -> Result<Memory, Error> {
            self.0.allocate(layout)
        }
        fn submit(&self, command: driver::Command<'_>) -> Result<(), Error> {
            self.0.submit(command)
        }
    }
    let tool = Tool::new();
    cache::set_store(Some(Box::leak(Box::new(FileStore::new(tool.0.path().join("cache"))))));
    let device = driver::open(Renamed(Cpu::new(BareMetal, Simd::Scalar)));
    probe::measure(&device, Probe::Launch).unwrap();
    assert_eq!(tool.json("cache list")["entries"][0]["device"], NAME);
    assert!(tool.text("cache list").contains(r#""odd"\u{1b}[2J\nname"#));
}
