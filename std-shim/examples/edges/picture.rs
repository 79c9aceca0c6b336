//! Reading, rendering and writing pictures.

use crate::Failure;
use crate::kernels::filters;
use image::metadata::Orientation;
use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits};
use kernlet::Device;
use std::fs::{self, File};
use std::io::{BufReader, Cursor};
use std::path::{Path, PathBuf};

/// More than any camera takes. A damaged header can claim far more than there is memory for.
const MAX_PIXELS: u64 = 1 << 29;

/// Rows of pixels, the right way up, as the kernels take them.
pub struct Picture {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<u32>,
}

impl Picture {
    /// Reads a PNG or a JPEG, whatever the file's name says.
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let mut reader =
            ImageReader::new(BufReader::new(File::open(path)?)).with_guessed_format()?;
        match reader.format() {
            Some(ImageFormat::Jpeg) if !jpeg_ends(&fs::read(path)?) => {
                return Err("the JPEG is cut short".into());
            }
            Some(ImageFormat::Png | ImageFormat::Jpeg) => {}
            _ => return Err("it is neither a PNG nor a JPEG".into()),
        }
        let mut limits = Limits::default();
        limits.max_alloc = Some(8 * MAX_PIXELS);
        reader.limits(limits);
        let mut decoder = reader.into_decoder()?;
        let (width, height) = decoder.dimensions();
        if !(1..=MAX_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
            return Err(
                format!("it is {width} x {height}, and the limit is {MAX_PIXELS} pixels").into()
            );
        }
        let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);

        let (width, height) = (image.width() as usize, image.height() as usize);
        let color = image.color();
        let pixels = if color.bytes_per_pixel() > color.channel_count() {
            narrowed(image.into_rgba16().as_chunks().0)
        } else {
            image
                .into_rgba8()
                .as_chunks()
                .0
                .iter()
                .map(|&pixel| u32::from_le_bytes(pixel))
                .collect()
        };
        Ok(Self { width, height, pixels })
    }

    pub fn mandelbrot(
        device: &Device,
        width: usize,
        height: usize,
    ) -> Result<Self, kernlet::Error> {
        let mut pixels = vec![0; width * height];
        filters::mandelbrot(width, height, &mut pixels).launch(device, [width, height])?;
        Ok(Self { width, height, pixels })
    }

    /// Writes a grey PNG of this picture's size. It takes the place of `path` only once it is
    /// whole, and a link there is replaced rather than followed.
    pub fn write_like(&self, greys: &[u8], path: &Path) -> Result<(), Failure> {
        let (mut png, width, height) =
            (Cursor::new(Vec::new()), self.width as u32, self.height as u32);
        image::write_buffer_with_format(
            &mut png,
            greys,
            width,
            height,
            ColorType::L8,
            ImageFormat::Png,
        )?;
        let partial = path.with_file_name(format!(".edges-{}.partial", std::process::id()));
        let written = fs::write(&partial, png.get_ref()).and_then(|()| fs::rename(&partial, path));
        Ok(written.inspect_err(|_| _ = fs::remove_file(&partial))?)
    }
}

/// Whether a JPEG's end marker is there. The decoder would fill in whatever is missing with grey.
fn jpeg_ends(file: &[u8]) -> bool {
    // Skip the segments ahead of the first scan, which may hold a thumbnail with its own marker.
    let mut rest = file.get(2..).unwrap_or_default();
    while let &[0xff, 0xc0..=0xcf | 0xdb..=0xfe, high, low, ..] = rest {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    rest.windows(2).any(|marker| marker == [0xff, 0xd9])
}

/// 16-bit pixels in 8 bits. Such files often use a small part of their range, which is stretched.
fn narrowed(pixels: &[[u16; 4]]) -> Vec<u32> {
    let colours = || pixels.iter().flat_map(|pixel| &pixel[..3]).map(|&value| u32::from(value));
    let (low, high) = (colours().min().unwrap_or(0), colours().max().unwrap_or(0));
    let (low, range) = if low < high { (low, high - low) } else { (0, u16::MAX.into()) };
    let stretch = |value: u16| (((u32::from(value) - low) * 255 + range / 2) / range) as u8;
    let narrow =
        |&[r, g, b, alpha]: &[u16; 4]| [stretch(r), stretch(g), stretch(b), (alpha >> 8) as u8];
    pixels.iter().map(narrow).map(u32::from_le_bytes).collect()
}

/// Where in `folder` the edges of `input` go: `photo-edges.png`, for `photo.jpg`.
pub fn output_path(folder: &Path, input: &Path) -> PathBuf {
    let mut name = input.file_stem().unwrap_or_default().to_owned();
    loop {
        name.push("-edges");
        let path = folder.join(&name).with_added_extension("png");
        // The input can be a link to the file that would be replaced.
        match (path.canonicalize(), input.canonicalize()) {
            (Ok(output), Ok(input)) if output == input => {}
            _ => return path,
        }
    }
}
