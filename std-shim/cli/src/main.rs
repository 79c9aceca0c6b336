//! The `kernlet` tool. See `docs/tool.md`.

mod cache;
mod chart;
mod devices;
mod label;
mod probe;
mod survey;
mod svg;
mod text;

use clap::{Parser, Subcommand};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// Lists the devices that Kernlet can use, measures them, and manages what it has cached.
#[derive(Parser)]
#[command(
    name = "kernlet",
    version,
    after_help = "\
Environment:
  KERNLET_DEVICE     The device that programs and `probe` use: cpu, gpu, or part of a GPU's name
  KERNLET_CACHE_DIR  The folder that holds the cache

The exit status is 0 on success, 1 on failure, and 2 if the arguments are wrong."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object, in place of text
    #[arg(long, global = true, display_order = 100)]
    json: bool,
    /// Probe, export or import in this named set of cache entries
    #[arg(
        long,
        global = true,
        display_order = 100,
        value_name = "NAME",
        default_value = "default"
    )]
    environment: String,
}

#[derive(Subcommand)]
enum Command {
    /// List the devices, and say which one programs use
    Devices,
    /// Measure a device's bandwidth, arithmetic and launch overhead, or show the cached figures
    Probe(probe::Options),
    /// List, clear, export or import the results of probes and tunes
    #[command(subcommand)]
    Cache(cache::Command),
}

/// What a command has to say, in both forms.
struct Answer {
    text: String,
    json: serde_json::Value,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    if log::set_logger(&Warnings).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
    let Err(error) = run(arguments) else { return ExitCode::SUCCESS };
    remark("error", error);
    ExitCode::FAILURE
}

fn run(arguments: Arguments) -> Outcome<()> {
    kernlet::cache::set_environment(&arguments.environment)?;
    let Answer { text, json } = match arguments.command {
        Command::Devices => devices::run(),
        Command::Probe(options) => probe::run(&options),
        Command::Cache(command) => cache::run(command),
    }?;
    let output = if arguments.json { format!("{json:#}") } else { text };
    match writeln!(io::stdout(), "{}", output.trim_end()) {
        // A reader such as `head` has had all that it wants.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

fn save(path: &Path, contents: &[u8]) -> Outcome<()> {
    let written = std::fs::write(path, contents);
    Ok(written.map_err(|error| format!("cannot write {}: {error}", path.display()))?)
}

/// Writes a line to the standard error, if that can be written.
fn remark(label: &str, message: impl ToString) {
    _ = writeln!(io::stderr(), "{label}: {}", text::printable(&message.to_string()));
}

/// Shows Kernlet's own warnings, such as that the cache cannot be written.
struct Warnings;

impl log::Log for Warnings {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target() == "kernlet"
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata()) {
            remark("warning", record.args());
        }
    }

    fn flush(&self) {}
}
