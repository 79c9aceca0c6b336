//! The picture and the array, which are both made a few frames at a time.

use crate::Failure;
use crate::pipeline::BANDS;
use std::path::{Path, PathBuf};

/// The most columns in a picture. In a longer sound each shows the highest of several frames.
pub const WIDEST: u64 = 4096;
/// The rows of pixels for each band.
pub const TALL: usize = 4;
/// How far below the highest level the colours reach: 80 dB.
const DEPTH: f32 = 8.0;
/// Evenly spaced, from quiet to loud.
const COLOURS: [[f32; 3]; 5] =
    [[0., 0., 8.], [70., 20., 115.], [185., 55., 95.], [250., 145., 35.], [255., 250., 200.]];

/// Time runs to the right, and pitch upward.
pub struct Picture {
    frames_in_column: u64,
    frames: u64,
    columns: Vec<[f32; BANDS]>,
}

impl Picture {
    pub fn new(frames: u64) -> Self {
        let frames_in_column = frames.div_ceil(WIDEST);
        let columns = vec![[f32::MIN; BANDS]; frames.div_ceil(frames_in_column) as usize];
        Self { frames_in_column, frames: 0, columns }
    }

    pub fn add(&mut self, levels: &[f32]) {
        for frame in levels.chunks(BANDS) {
            let column = &mut self.columns[(self.frames / self.frames_in_column) as usize];
            column.iter_mut().zip(frame).for_each(|(most, level)| *most = most.max(*level));
            self.frames += 1;
        }
    }

    pub fn png(&self) -> Result<Vec<u8>, Failure> {
        // Starting from here keeps silence dark.
        let top = self.columns.iter().flatten().fold(DEPTH - 10.0, |most, level| level.max(most));
        let colour = |level: f32| {
            let place = (1.0 - (top - level) / DEPTH).max(0.0) * (COLOURS.len() - 1) as f32;
            let below = (place as usize).min(COLOURS.len() - 2);
            let (from, to, part) = (COLOURS[below], COLOURS[below + 1], place - below as f32);
            [0, 1, 2].map(|nth| (from[nth] + (to[nth] - from[nth]) * part).round() as u8)
        };
        let row = |y: usize| self.columns.iter().flat_map(move |column| colour(column[y / TALL]));
        let pixels: Vec<u8> = (0..BANDS * TALL).rev().flat_map(row).collect();

        let (mut file, width, height) = (Vec::new(), self.columns.len(), BANDS * TALL);
        let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&pixels)?;
        writer.finish()?;
        Ok(file)
    }
}

/// What comes before the levels in a `.npy` file: 128 bytes, which suit any number of frames.
pub fn npy_header(frames: u64) -> Vec<u8> {
    let fields =
        format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({frames}, {BANDS}), }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{fields:117}\n").as_bytes()].concat()
}

/// Where in `folder` the results go: `talk-spectrogram.png` and `.npy`, for `talk.wav`.
pub fn paths(folder: &Path, input: &Path) -> [PathBuf; 2] {
    let mut name = input.file_stem().unwrap_or_default().to_owned();
    // The input can be a link to a file that would be replaced.
    let is_input = |path: &PathBuf| match (path.canonicalize(), input.canonicalize()) {
        (Ok(output), Ok(input)) => output == input,
        _ => false,
    };
    loop {
        name.push("-spectrogram");
        let paths = ["png", "npy"].map(|ending| folder.join(&name).with_added_extension(ending));
        if !paths.iter().any(is_input) {
            return paths;
        }
    }
}
