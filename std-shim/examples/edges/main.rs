//! Finds the edges in a picture on every device, and checks that the devices agree.
//!
//! ```text
//! cargo run --release --example edges [-- photo.png]
//! ```

mod agreement;
mod kernels;
mod picture;
mod pipeline;
#[cfg(test)]
mod tests;

use agreement::TOLERANCE;
use kernlet::Device;
use picture::Picture;
use pipeline::{BAND_PIXELS, Found, Pipeline};
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

type Failure = Box<dyn std::error::Error>;

const USAGE: &str = "usage: edges [PICTURE], which writes the edges of a PNG or JPEG, or of the \
                     Mandelbrot set, to NAME-edges.png in the current folder";

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let outcome = match &arguments[..] {
        [] => run(None, Path::new(""), &mut io::stdout()),
        [flag] if flag == "--help" || flag == "-h" => {
            writeln!(io::stdout(), "{USAGE}").map_err(Into::into)
        }
        [input] => run(Some(input.as_ref()), Path::new(""), &mut io::stdout()),
        _ => Err(USAGE.into()),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("edges: {}", error.to_string().trim_end().replace(char::is_control, " "));
    ExitCode::FAILURE
}

/// Writes the edges of `input` in `folder`, and reports to `out`.
fn run(input: Option<&Path>, folder: &Path, out: &mut impl Write) -> Result<(), Failure> {
    let picture = match input {
        Some(path) => Picture::read(path)
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?,
        // Rendered once, since devices would round the set's boundary differently.
        None => Picture::mandelbrot(&kernlet::best()?, 1920, 1440)?,
    };
    let name = input.unwrap_or(Path::new("mandelbrot"));
    writeln!(out, "{}: {} x {} pixels", name.display(), picture.width, picture.height)?;
    if let Err(error) = kernlet::gpu() {
        writeln!(out, "running on the CPU only: {error}")?;
    }

    let (mut reference, mut failed) = (None, Vec::new());
    let devices = kernlet::devices();
    let column = devices.iter().map(|device| device.name().chars().count()).max().unwrap_or(0);
    writeln!(out, "\n{:column$}  {:>12}  {:>12}", "device", "kernels", "first run")?;
    for device in &devices {
        let row = measure(device, &picture).and_then(|(found, kernels, first)| {
            let verdict = match &reference {
                None => agreement::compare(&found, &found).map(|_| "the reference".into()),
                Some(reference) => agreement::compare(&found, reference)
                    .map(|doubtful| format!("agrees; edge pixels that differ: {doubtful}")),
            }?;
            reference.get_or_insert(found);
            let [kernels, first] = [kernels, first].map(|time| time.as_secs_f64() * 1e3);
            Ok(format!("{kernels:9.2} ms  {first:9.2} ms  {verdict}"))
        });
        let row = row.inspect_err(|error| failed.push(format!("{device} failed: {error}")));
        writeln!(out, "{device:column$}  {}", row.as_deref().unwrap_or("failed"))?;
    }
    writeln!(out, "\nThe first run includes copying, and compiling for a GPU.")?;
    writeln!(out, "Tolerance: edge strengths and the threshold within {TOLERANCE} level of 255.")?;

    if let Some(found) = reference {
        let path = picture::output_path(folder, name);
        let cannot_write = |error| format!("cannot write {}: {error}", path.display());
        picture.write_like(&found.edges, &path).map_err(cannot_write)?;
        writeln!(out, "wrote {}", path.display())?;
    }
    if failed.is_empty() { Ok(()) } else { Err(failed.join("; ").into()) }
}

/// What the device finds, its best time for the kernels alone, and its time for everything once.
fn measure(device: &Device, picture: &Picture) -> Result<(Found, Duration, Duration), Failure> {
    let start = Instant::now();
    let mut pipeline = Pipeline::upload(device, picture, BAND_PIXELS)?;
    pipeline.run()?;
    let (found, first) = (pipeline.read()?, start.elapsed());

    let mut best = Duration::MAX;
    for _ in 0..10 {
        let again = Instant::now();
        pipeline.run()?;
        best = best.min(again.elapsed());
        if start.elapsed() > first + Duration::from_millis(500) {
            break;
        }
    }
    Ok((found, best, first))
}
