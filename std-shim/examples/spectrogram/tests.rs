//! The pipeline beside plain Rust and librosa, and the program on files of every sort.

use crate::output::{Picture, TALL, WIDEST};
use crate::pipeline::{BANDS, Framing};
use crate::wav::Wav;
use crate::{analyse, run};
use kernlet::Device;
use kernlet::tune::{Policy, set_policy};
use std::f64::consts::TAU;
use std::fs;
use tempfile::tempdir;

/// `fixture/make.py` made these.
const CHIRP: &[u8] = include_bytes!("fixture/chirp.wav");
const CHIRP_LEVELS: &[u8] = include_bytes!("fixture/chirp.npy");

fn devices() -> Vec<Device> {
    kernlet::cache::set_enabled(false);
    set_policy(Policy::Off);
    kernlet::devices()
}

/// The levels by their definition, in double precision.
fn reference(samples: &[f64], Framing { rate, len, hop }: Framing) -> Vec<f64> {
    let to_mel = |hz: f64| if hz < 1e3 { 0.015 * hz } else { 15.0 + 27.0 * (hz / 1e3).log(6.4) };
    let to_hz =
        |mel: f64| if mel < 15.0 { mel / 0.015 } else { 1e3 * 6.4f64.powf((mel - 15.0) / 27.0) };
    let edge = |nth: usize| to_hz(to_mel(f64::from(rate) / 2.0) * nth as f64 / 65.0);
    let turns: Vec<_> = (0..len).map(|i| (TAU * i as f64 / len as f64).sin_cos()).collect();
    let mut levels = Vec::new();
    for frame in samples.windows(len).step_by(hop) {
        let power = |k: usize| {
            let (re, im) = (0..len).fold((0.0, 0.0), |(re, im), i| {
                let (value, (sin, cos)) = (frame[i] * (0.5 - 0.5 * turns[i].1), turns[i * k % len]);
                (re + value * cos, im - value * sin)
            });
            (
                k as f64 * f64::from(rate) / len as f64,
                (re * re + im * im) * 4.0 / (len * len) as f64,
            )
        };
        let spectrum: Vec<_> = (0..=len / 2).map(power).collect();
        levels.extend((0..BANDS).map(|band| {
            let (low, peak, high) = (edge(band), edge(band + 1), edge(band + 2));
            let inside = spectrum.iter().filter(|(hz, _)| (low..high).contains(hz));
            let foot = |hz| if hz < peak { low } else { high };
            let sum: f64 = inside.map(|&(hz, it)| it * (hz - foot(hz)) / (peak - foot(hz))).sum();
            (sum + 1e-10).log10()
        }));
    }
    levels
}

fn chunk(name: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [name, &(body.len() as u32).to_le_bytes(), body, &[0][..body.len() % 2]].concat()
}

/// A file with a chunk of odd length on each side of its samples.
fn wav_file(
    encoding: u16,
    bits: u16,
    channels: u16,
    rate: u32,
    is_extensible: bool,
    data: &[u8],
) -> Vec<u8> {
    let (block, tag) = (channels * bits.div_ceil(8), if is_extensible { 0xfffe } else { encoding });
    let speed = rate * u32::from(block);
    let mut format = vec![tag, channels, rate as u16, (rate >> 16) as u16];
    format.extend([speed as u16, (speed >> 16) as u16, block, bits]);
    if is_extensible {
        format.extend([22, bits.min(24), 0, 0, encoding, 0, 0, 0x10, 0x80, 0xaa00, 0x3800, 0x719b]);
    }
    let format: Vec<u8> = format.into_iter().flat_map(u16::to_le_bytes).collect();
    let note = chunk(b"LIST", b"odd");
    chunk(
        b"RIFF",
        &[&b"WAVE"[..], &chunk(b"fmt ", &format), &note, &chunk(b"data", data), &note].concat(),
    )
}

fn float_file(rate: u32, samples: &[f64]) -> Vec<u8> {
    wav_file(
        3,
        64,
        1,
        rate,
        false,
        &samples.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>(),
    )
}

fn with_wav<R>(file: &[u8], read: impl FnOnce(&mut Wav) -> R) -> R {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("a.wav"), file).unwrap();
    read(&mut Wav::open(&folder.path().join("a.wav")).unwrap())
}

fn samples_of(file: &[u8]) -> Vec<f64> {
    let mut samples = Vec::new();
    with_wav(file, |wav| wav.read(wav.len as usize, &mut samples)).unwrap();
    samples.into_iter().map(f64::from).collect()
}

fn levels_of(npy: &[u8]) -> Vec<f32> {
    npy[128..].as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

#[track_caller]
fn assert_close(got: &[f32], wanted: &[f64], most: f64, case: &str) {
    assert_eq!(got.len(), wanted.len(), "{case}");
    for (at, (&got, wanted)) in got.iter().zip(wanted).enumerate() {
        assert!((f64::from(got) - wanted).abs() <= most, "{case}: [{at}] is {got}, not {wanted}");
    }
}

#[test]
fn the_reference_matches_librosa() {
    let wanted = reference(&samples_of(CHIRP), Framing { rate: 16_000, len: 400, hop: 160 });
    assert_close(&levels_of(CHIRP_LEVELS), &wanted, 1e-6, "librosa");
}

#[test]
fn every_device_matches_the_reference_in_chunks_of_any_size() {
    for (rate, frames) in [(4000, 9), (8000, 7), (11_025, 5), (22_050, 3), (44_100, 3), (96_000, 1)]
    {
        let framing = Framing::new(rate);
        // A pure tone at full scale is the hardest: the other bands hold nothing but rounding.
        let tone = |i: usize| (TAU * 1e3 * i as f64 / f64::from(rate)).sin();
        let noise =
            |i: usize| f64::from((i as u32).wrapping_pow(3).wrapping_mul(0x9e37_79b1) as i32) / 3e9;
        let sample = |i| if i < framing.len { tone(i) } else { noise(i) };
        let samples: Vec<f64> = (0..framing.len + frames * framing.hop - 1).map(sample).collect();
        let (file, wanted) = (float_file(rate, &samples), reference(&samples, framing));
        assert_eq!(wanted.len(), frames * BANDS);
        for (device, chunk) in devices().iter().flat_map(|device| [(device, 2), (device, 100)]) {
            let mut levels = Vec::new();
            let take = |more: &[f32]| {
                levels.extend_from_slice(more);
                Ok(())
            };
            with_wav(&file, |wav| analyse(device, wav, chunk, take)).unwrap();
            assert_close(&levels, &wanted, 1e-3, &format!("{rate} Hz on {device}"));
        }
    }
}

#[test]
fn every_encoding_gives_the_mean_of_its_channels() {
    let values = [-1.0, 0.5, 0.125, -0.25, 0.0, 0.75];
    for (encoding, bits) in [(1, 8), (1, 12), (1, 16), (1, 24), (1, 32), (3, 32), (3, 64)] {
        let encode = |&value: &f64| match (encoding, bits) {
            (1, 8) => vec![(value * 128.0 + 128.0) as u8],
            (1, _) => {
                ((value * 2f64.powi(31)) as i32).to_le_bytes()[(32 - bits) as usize / 8..].into()
            }
            (_, 32) => (value as f32).to_le_bytes().into(),
            _ => value.to_le_bytes().into(),
        };
        let data: Vec<u8> = values.iter().flat_map(encode).collect();
        for (channels, is_extensible) in [(1, false), (2, false), (2, true), (6, true)] {
            let mean = |all: &[f64]| f64::from((all.iter().sum::<f64>() / all.len() as f64) as f32);
            let wanted: Vec<f64> = values.chunks(channels.into()).map(mean).collect();
            let file = wav_file(encoding, bits, channels, 48_000, is_extensible, &data);
            assert_eq!(samples_of(&file), wanted, "{bits} bits in {channels} channels");
        }
    }
    let piped = [&CHIRP[..40], &[0xff; 4], &CHIRP[44..]].concat();
    assert_eq!(samples_of(&piped), samples_of(CHIRP));
}

fn pixels(png: &[u8]) -> image::GrayImage {
    image::load_from_memory(png).unwrap().into_luma8()
}

#[test]
fn the_program_writes_what_librosa_does_and_a_picture() {
    let folder = tempdir().unwrap();
    let at = |name| folder.path().join(name);
    fs::write(at("chirp.wav"), CHIRP).unwrap();
    let wanted: Vec<f64> = levels_of(CHIRP_LEVELS).into_iter().map(f64::from).collect();
    for device in devices() {
        run(&device, &at("chirp.wav"), folder.path(), &mut Vec::new()).unwrap();
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
        let npy = fs::read(at("chirp-spectrogram.npy")).unwrap();
        assert_eq!(npy[..128], CHIRP_LEVELS[..128]);
        assert_close(&levels_of(&npy), &wanted, 1e-3, device.name());

        let picture = pixels(&fs::read(at("chirp-spectrogram.png")).unwrap());
        assert_eq!(picture.dimensions(), (23, 256));
        let brightest = |x| (0..256).max_by_key(|&y| picture[(x, y)].0).unwrap();
        assert!((0..8).all(|x| brightest(x + 1) < brightest(x)), "the chirp must rise");
    }
}

#[test]
fn a_long_sound_keeps_its_clicks_in_a_picture_of_bounded_width() {
    let (frames, click) = (2 * WIDEST + 1, 7001);
    let mut picture = Picture::new(frames);
    (0..frames).for_each(|frame| picture.add(&[if frame == click { 0.0 } else { -9.0 }; BANDS]));
    let picture = pixels(&picture.png().unwrap());
    assert_eq!(picture.dimensions(), (frames.div_ceil(3) as u32, (BANDS * TALL) as u32));
    let bright: Vec<u32> = (0..picture.width()).filter(|&x| picture[(x, 0)].0[0] > 9).collect();
    assert_eq!(bright, [click as u32 / 3]);
}

#[test]
fn a_bad_file_is_explained_and_leaves_nothing_behind() {
    let plain =
        |encoding, bits, channels, rate| wav_file(encoding, bits, channels, rate, false, &[0; 798]);
    let cases = [
        (Vec::new(), "it is empty"),
        (b"not a sound at all".into(), "it is not a WAV file"),
        ([b"RF64", &CHIRP[4..]].concat(), "RF64 and RIFX are not supported"),
        (CHIRP[..30].into(), "it ends before its samples start"),
        (CHIRP[..1044].into(), "it is cut short, at 1000 of 8000 bytes of samples"),
        ([&CHIRP[..12], &CHIRP[36..]].concat(), "its samples come before their format"),
        ([&CHIRP[..12], &chunk(b"fmt ", &[1, 0])].concat(), "its format is incomplete"),
        (plain(1, 16, 0, 16_000), "it claims 0 channels of 16 bits in 0 bytes"),
        (plain(1, 16, 1, 0), "its rate is 0 Hz, and not 4000 to 768000"),
        (plain(3, 16, 1, 16_000), "its samples have 16 bits, which is not supported"),
        (plain(7, 8, 1, 8000), "its encoding is 0x7, and not plain integers or floats"),
        (plain(1, 16, 1, 16_000), "has 399 samples, and one frame takes 400"),
        (float_file(8000, &[]), "has 0 samples, and one frame takes 200"),
        (float_file(8000, &[f64::NAN; 200]), "a sample is NaN, where full scale is 1"),
    ];
    let (folder, device) = (tempdir().unwrap(), &devices()[0]);
    let input = folder.path().join("bad.wav");
    for (file, reason) in cases {
        fs::write(&input, file).unwrap();
        let error = run(device, &input, folder.path(), &mut Vec::new()).unwrap_err().to_string();
        assert!(error.ends_with(reason), "{error}");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "{reason}");
    }
}

#[test]
#[cfg(unix)]
fn links_never_lead_to_the_input_being_overwritten() {
    let folder = tempdir().unwrap();
    let at = |name| folder.path().join(name);
    fs::write(at("a-spectrogram.npy"), CHIRP).unwrap();
    std::os::unix::fs::symlink(at("a-spectrogram.npy"), at("a.wav")).unwrap();
    fs::hard_link(at("a-spectrogram.npy"), at("a-spectrogram-spectrogram.png")).unwrap();
    run(&devices()[0], &at("a.wav"), folder.path(), &mut Vec::new()).unwrap();
    assert_eq!(fs::read(at("a.wav")).unwrap(), CHIRP);
    assert_eq!(pixels(&fs::read(at("a-spectrogram-spectrogram.png")).unwrap()).width(), 23);
}
