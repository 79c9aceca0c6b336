//! Makes the log-mel spectrogram of a WAV file, as a picture and as a NumPy array.
//!
//! ```text
//! cargo run --release --example spectrogram -- in.wav
//! ```

mod output;
mod pipeline;
#[cfg(test)]
mod tests;
mod wav;

use kernlet::Device;
use kernlet::ops::{self, RealFftPlan};
use output::Picture;
use pipeline::{BANDS, Framing, Pipeline};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use wav::Wav;

type Failure = Box<dyn std::error::Error>;

const USAGE: &str = "usage: spectrogram SOUND.wav, which writes SOUND-spectrogram.png and .npy in \
                     the current folder. KERNLET_DEVICE chooses the device";
/// About how many samples the frames of one chunk hold. It bounds the memory for any file.
const CHUNK_SAMPLES: usize = 1 << 20;

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let outcome = match &arguments[..] {
        [flag] if flag == "--help" || flag == "-h" => {
            writeln!(io::stdout(), "{USAGE}").map_err(Into::into)
        }
        [input] => kernlet::best()
            .map_err(Into::into)
            .and_then(|device| run(&device, input.as_ref(), Path::new("."), &mut io::stdout())),
        _ => Err(USAGE.into()),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("spectrogram: {}", error.to_string().trim_end().replace(char::is_control, " "));
    ExitCode::FAILURE
}

/// Writes the spectrogram of `input` in `folder`, and reports to `out`.
fn run(device: &Device, input: &Path, folder: &Path, out: &mut impl Write) -> Result<(), Failure> {
    let name = input.display();
    let mut wav = Wav::open(input).map_err(|error| format!("cannot read {name}: {error}"))?;
    let (framing, len) = (Framing::new(wav.format.rate), wav.len);
    let (Framing { rate, len: least, .. }, frames) = (framing, framing.frames(len));
    if frames == 0 {
        return Err(format!("{name} has {len} samples, and one frame takes {least}").into());
    }
    let (seconds, channels) = (len as f64 / f64::from(rate), wav.format.channels);
    writeln!(out, "{name}: {seconds:.2} s at {rate} Hz; channels: {channels}")?;

    // The files take their places only once they are whole, and replace links without following them.
    let cannot_write = |path: &Path, error| format!("cannot write {}: {error}", path.display());
    let [png, npy] = output::paths(folder, input);
    let drafts = tempfile::tempdir_in(folder).map_err(|error| cannot_write(&npy, error))?;
    let [png_draft, npy_draft] = ["png", "npy"].map(|name| drafts.path().join(name));
    let mut array = File::create(&npy_draft).map_err(|error| cannot_write(&npy, error))?;
    let mut append =
        |bytes: &[u8]| array.write_all(bytes).map_err(|error| cannot_write(&npy, error));
    let mut picture = Picture::new(frames);
    append(&output::npy_header(frames))?;
    analyse(device, &mut wav, CHUNK_SAMPLES / framing.len, |levels| {
        picture.add(levels);
        Ok(append(&levels.iter().flat_map(|level| level.to_le_bytes()).collect::<Vec<_>>())?)
    })?;
    drop(array);
    fs::write(&png_draft, picture.png()?).map_err(|error| cannot_write(&png, error))?;

    for (draft, path) in [(png_draft, &png), (npy_draft, &npy)] {
        fs::rename(draft, path).map_err(|error| cannot_write(path, error))?;
    }
    writeln!(out, "{frames} frames of {BANDS} bands, on {device}")?;
    Ok(writeln!(out, "wrote {} and {}", png.display(), npy.display())?)
}

/// Gives `take` the levels of every frame, at most `chunk` frames at a time.
fn analyse(
    device: &Device,
    wav: &mut Wav,
    chunk: usize,
    mut take: impl FnMut(&[f32]) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let framing = Framing::new(wav.format.rate);
    let upload = |table: Vec<f32>| device.upload(&table);
    let pipeline = Pipeline {
        framing,
        plan: RealFftPlan::upload(device, framing.len)?,
        window: upload(framing.window().collect())?,
        filters: upload(framing.filters().collect())?,
    };
    let (mut samples, mut levels, mut left) = (Vec::new(), Vec::new(), framing.frames(wav.len));
    while left > 0 {
        let frames = left.min(chunk as u64) as usize;
        wav.read((frames - 1) * framing.hop + framing.len - samples.len(), &mut samples)?;
        levels.resize(frames * BANDS, 0.0);
        pipeline.run(device, &samples, &mut levels)?;
        take(&levels)?;
        // What remains is the start of the next chunk's first frame.
        samples.drain(..frames * framing.hop);
        left -= frames as u64;
    }
    Ok(())
}
