//! From a picture to its edges, on one device.

use crate::kernels::filters;
use crate::picture::Picture;
use kernlet::{Buffer, Device, Error};

/// A large picture is cut into bands of about this many pixels, which keeps each buffer within
/// what every GPU can bind.
pub const BAND_PIXELS: usize = 16 << 20;
/// How many rows away a pixel can affect another: two through the blur, and one through Sobel.
const REACH: usize = 3;

/// A picture on a device, with the buffers that finding its edges needs.
pub struct Pipeline {
    device: Device,
    width: usize,
    bands: Vec<Band>,
    grey: Buffer<f32>,
    blurred: Buffer<f32>,
    bins: Buffer<u32>,
    cut: u8,
}

struct Band {
    /// The band's own rows, and those within reach above and below.
    pixels: Buffer<u32>,
    rows_above: usize,
    levels: Buffer<u8>,
    edges: Buffer<u8>,
}

/// What a device found.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    /// The strength of the edge at each pixel.
    pub levels: Vec<u8>,
    /// How many pixels have each level.
    pub histogram: Vec<u32>,
    /// The level above which a pixel is on an edge.
    pub cut: u8,
    /// 255 on an edge, and 0 elsewhere.
    pub edges: Vec<u8>,
}

impl Pipeline {
    pub fn upload(device: &Device, picture: &Picture, band_pixels: usize) -> Result<Self, Error> {
        let &Picture { width, height, ref pixels } = picture;
        let band_rows = band_pixels.div_ceil(width);
        let mut bands = Vec::new();
        for top in (0..height).step_by(band_rows) {
            let bottom = (top + band_rows).min(height);
            let (first, end) = (top.saturating_sub(REACH), (bottom + REACH).min(height));
            bands.push(Band {
                pixels: device.upload(&pixels[first * width..end * width])?,
                rows_above: top - first,
                levels: device.zeros((bottom - top) * width)?,
                edges: device.zeros((bottom - top) * width)?,
            });
        }
        let largest = bands.iter().map(|band| band.pixels.len()).max().unwrap_or(0);
        let (grey, blurred, bins) =
            (device.zeros(largest)?, device.zeros(largest)?, device.zeros(256)?);
        Ok(Self { device: device.clone(), width, bands, grey, blurred, bins, cut: 0 })
    }

    /// Runs every kernel, and waits for them.
    pub fn run(&mut self) -> Result<(), Error> {
        let Self { device, width, bands, grey, blurred, bins, cut } = self;
        let (device, width) = (&*device, *width);
        device.write(bins, &[0; 256])?;
        for Band { pixels, rows_above, levels, .. } in bands.iter_mut() {
            let (height, own_rows) = (pixels.len() / width, levels.len() / width);
            filters::grey_scale(pixels, grey).launch(device, pixels.len())?;
            filters::blur(grey, width, height, blurred).launch(device, [width, height])?;
            filters::sobel(blurred, width, height, *rows_above, levels)
                .launch(device, [width, own_rows])?;
            filters::histogram(levels, bins).launch(device, levels.len())?;
        }
        *cut = choose_cut(&device.read(bins)?);
        for Band { levels, edges, .. } in bands {
            filters::threshold(levels, *cut, edges).launch(device, levels.len())?;
        }
        device.sync()
    }

    pub fn read(&self) -> Result<Found, Error> {
        let (mut levels, mut edges) = (Vec::new(), Vec::new());
        for band in &self.bands {
            levels.append(&mut self.device.read(&band.levels)?);
            edges.append(&mut self.device.read(&band.edges)?);
        }
        Ok(Found { levels, histogram: self.device.read(&self.bins)?, cut: self.cut, edges })
    }
}

/// An edge is half as steep again as the picture's root-mean-square slope. In a picture that is
/// mostly edges, it need only be nearer to the steepest slope than to that.
fn choose_cut(histogram: &[u32]) -> u8 {
    let (mut pixels, mut squares, mut steepest) = (0.0, 0.0, 0.0);
    for (level, &count) in histogram.iter().enumerate().filter(|&(_, &count)| count > 0) {
        steepest = (level * level) as f64;
        pixels += f64::from(count);
        squares += f64::from(count) * steepest * steepest;
    }
    let typical = (squares / pixels).sqrt();
    (1.5 * typical).min(typical.midpoint(steepest)).sqrt() as u8
}
