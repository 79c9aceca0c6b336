//! The kernels beside plain Rust, and the program on files of every sort.

use crate::agreement::compare;
use crate::picture::{Picture, output_path};
use crate::pipeline::{BAND_PIXELS, Found, Pipeline};
use image::codecs::jpeg::JpegEncoder;
use image::{
    ColorType, DynamicImage, GrayImage, ImageBuffer, ImageEncoder, ImageFormat, Luma, Rgba,
};
use kernlet::Device;
use std::fs;
use std::path::Path;
use tempfile::tempdir;

fn find(device: &Device, picture: &Picture, band_pixels: usize) -> Found {
    let mut pipeline = Pipeline::upload(device, picture, band_pixels).unwrap();
    // The second run must not see the first one's counts.
    pipeline.run().and_then(|()| pipeline.run()).unwrap();
    pipeline.read().unwrap()
}

fn noise(width: usize, height: usize) -> Picture {
    let pixel = |i: u32| (i + 1).wrapping_mul(0x9e37_79b1).rotate_left(9).wrapping_pow(3);
    Picture { width, height, pixels: (0..(width * height) as u32).map(pixel).collect() }
}

/// The edge strengths, in plain Rust and double precision.
fn plain_levels(&Picture { width, height, ref pixels }: &Picture) -> Vec<u8> {
    let filter = |plane: &[f64], across: &[f64], down: &[f64]| -> Vec<f64> {
        let near = |at: usize, tap: usize, size: usize| {
            (at + tap).saturating_sub(down.len() / 2).min(size - 1)
        };
        let taps = || (0..down.len()).flat_map(|y| (0..across.len()).map(move |x| (x, y)));
        let term = |i: usize, (x, y): (usize, usize)| {
            let source = near(i / width, y, height) * width + near(i % width, x, width);
            across[x] * down[y] * plane[source]
        };
        (0..plane.len()).map(|i| taps().map(|tap| term(i, tap)).sum()).collect()
    };
    let grey = |pixel: &u32| {
        let [r, g, b, alpha] = pixel.to_le_bytes().map(|value| f64::from(value) / 255.0);
        (0.299 * r + 0.587 * g + 0.114 * b) * alpha + 0.5 * (1.0 - alpha)
    };
    let gaussian = [1.0, 4.0, 6.0, 4.0, 1.0].map(|weight| weight / 16.0);
    let blurred = filter(&pixels.iter().map(grey).collect::<Vec<_>>(), &gaussian, &gaussian);
    let (step, smooth) = ([-1.0, 0.0, 1.0], [0.25, 0.5, 0.25]);
    let (across, down) = (filter(&blurred, &step, &smooth), filter(&blurred, &smooth, &step));
    across.iter().zip(down).map(|(x, y)| (255.0 * x.hypot(y).sqrt()) as u8).collect()
}

#[test]
fn every_device_matches_plain_rust() {
    for (width, height) in [(1, 1), (1, 9), (9, 1), (2, 2), (32, 8), (33, 9), (131, 37)] {
        let picture = noise(width, height);
        for device in kernlet::devices() {
            let found = find(&device, &picture, BAND_PIXELS);
            let plain = Found { levels: plain_levels(&picture), ..found.clone() };
            assert_eq!(compare(&found, &plain), Ok(0), "{width} x {height} on {device}");
        }
    }
}

#[test]
fn bands_leave_no_seams() {
    let (device, picture) = (kernlet::cpu(), noise(21, 30));
    let whole = find(&device, &picture, BAND_PIXELS);
    for band_pixels in [1, 21 * 4, 21 * 29] {
        assert_eq!(find(&device, &picture, band_pixels), whole);
    }
}

#[test]
fn a_flat_picture_has_no_edges() {
    let picture = Picture { width: 40, height: 9, pixels: vec![0xff12_9a77; 360] };
    for device in kernlet::devices() {
        assert_eq!(find(&device, &picture, BAND_PIXELS).edges, [0; 360], "{device}");
    }
}

#[test]
fn a_device_that_is_wrong_is_caught() {
    let right = find(&kernlet::cpu(), &noise(9, 9), BAND_PIXELS);
    let mistakes: [fn(&mut Found); 4] = [
        |found| found.levels.reverse(),
        |found| found.histogram[0] += 1,
        |found| found.cut += 2,
        |found| found.edges[80] ^= 255,
    ];
    for mistake in mistakes {
        let mut wrong = right.clone();
        mistake(&mut wrong);
        assert!(compare(&wrong, &right).is_err());
    }
}

/// Runs the program in `folder`, and gives the picture that it wrote.
fn edges_of(input: &Path, folder: &Path) -> GrayImage {
    let mut report = Vec::new();
    crate::run(Some(input), folder, &mut report).unwrap();
    let report = String::from_utf8(report).unwrap();
    assert!(kernlet::devices().iter().all(|device| report.contains(device.name())), "{report}");
    assert_eq!(report.contains("CPU only"), kernlet::gpu().is_err(), "{report}");
    image::open(report.lines().last().unwrap().strip_prefix("wrote ").unwrap())
        .unwrap()
        .into_luma8()
}

/// 33 x 7, and dark to the left of column 16.
fn step() -> GrayImage {
    GrayImage::from_fn(33, 7, |x, _| Luma([if x < 16 { 0 } else { 255 }]))
}

/// Checks that `file`, which shows [`step`], has an edge there and nowhere else.
fn check_step(file: &[u8], what: &str) {
    let folder = tempdir().unwrap();
    let input = folder.path().join("misnamed.gif");
    fs::write(&input, file).unwrap();
    let edges = edges_of(&input, folder.path());
    assert_eq!(edges.dimensions(), (33, 7), "{what}");
    for (x, _, &Luma([edge])) in edges.enumerate_pixels().filter(|&(x, ..)| x != 14 && x != 17) {
        assert_eq!(edge == 255, x == 15 || x == 16, "column {x} of {what}");
    }
}

fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    image.into().write_to(&mut file, format).unwrap();
    file.into_inner()
}

#[test]
fn every_colour_type_is_read() {
    let (grey, png) = (DynamicImage::from(step()), ImageFormat::Png);
    check_step(&encoded(step(), png), "grey");
    check_step(&encoded(grey.to_rgb8(), png), "colour");
    check_step(&encoded(grey.to_luma_alpha8(), png), "grey with alpha");
    check_step(&encoded(grey.to_rgba16(), png), "16-bit colour");
    check_step(&encoded(step(), ImageFormat::Jpeg), "grey JPEG");
    check_step(&encoded(grey.to_rgb8(), ImageFormat::Jpeg), "colour JPEG");
    let faint = ImageBuffer::from_fn(33, 7, |x, _| Luma([1000 + u16::from(x < 16)]));
    check_step(&encoded(faint, png), "one step of 16-bit grey");
    let stencil = ImageBuffer::from_fn(33, 7, |x, y| Rgba([255, 255, 255, step()[(x, y)][0]]));
    check_step(&encoded(stencil, png), "a shape in alpha alone");
}

#[test]
fn a_palette_is_read() {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 33, 7);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_depth(png::BitDepth::One);
    encoder.set_palette(&[0, 0, 90, 255, 200, 0]);
    encoder.write_header().unwrap().write_image_data(&[0, 0, 255, 255, 128].repeat(7)).unwrap();
    check_step(&file, "palette");
}

#[test]
fn a_photo_is_turned_upright() {
    // A big-endian TIFF header and one entry: orientation 6, which is a quarter turn clockwise.
    let exif = b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let mut file = Vec::new();
    let mut encoder = JpegEncoder::new_with_quality(&mut file, 95);
    encoder.set_exif_metadata(exif.to_vec()).unwrap();
    encoder.write_image(&image::imageops::rotate270(&step()), 7, 33, ColorType::L8.into()).unwrap();
    check_step(&file, "turned JPEG");
}

#[test]
fn an_unreadable_file_is_an_error_and_writes_nothing() {
    let (inputs, outputs) = (tempdir().unwrap(), tempdir().unwrap());
    let [png, jpeg] = [ImageFormat::Png, ImageFormat::Jpeg].map(|format| encoded(step(), format));
    let mut huge = Vec::new();
    let mut writer = png::Encoder::new(&mut huge, 100_000, 100_000).write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &[0; 8]).unwrap();
    drop(writer);
    let files: [(&str, &[u8]); 6] = [
        ("empty.png", b""),
        ("text.jpg", b"not a picture"),
        ("cut.png", &png[..png.len() / 2]),
        ("header.jpg", &jpeg[..40]),
        ("cut.jpg", &jpeg[..jpeg.len() - 10]),
        ("huge.png", &huge),
    ];
    files.iter().for_each(|(name, file)| fs::write(inputs.path().join(name), file).unwrap());
    for name in files.map(|(name, _)| name).into_iter().chain(["missing.png", "."]) {
        let input = inputs.path().join(name);
        let error = crate::run(Some(&input), outputs.path(), &mut Vec::new()).unwrap_err();
        assert!(error.to_string().starts_with(&format!("cannot read {}: ", input.display())));
    }
    assert_eq!(fs::read_dir(outputs.path()).unwrap().count(), 0);
}

#[test]
fn the_output_is_named_after_the_input() {
    for (input, output) in [("a/b.jpg", "b-edges.png"), ("b.1.png", "b.1-edges.png")] {
        assert_eq!(output_path(Path::new(""), Path::new(input)), Path::new(output));
    }
}

#[cfg(unix)]
#[test]
fn the_input_is_never_overwritten() {
    let links: [fn(&Path, &Path) -> std::io::Result<()>; 2] = [
        |file, link| fs::hard_link(file, link),
        |file, link| std::os::unix::fs::symlink(file, link),
    ];
    for link in links {
        let (folder, png) = (tempdir().unwrap(), encoded(step(), ImageFormat::Png));
        let (file, input) = (folder.path().join("a-edges.png"), folder.path().join("a.png"));
        fs::write(&file, &png).and_then(|()| link(&file, &input)).unwrap();
        assert_ne!(edges_of(&input, folder.path()), step());
        assert_eq!(fs::read(&input).unwrap(), png);
    }
}

#[test]
fn the_mandelbrot_set_has_an_outline() {
    let picture = Picture::mandelbrot(&kernlet::best().unwrap(), 160, 120).unwrap();
    let (middle, corner) = (60 * 160 + 95, 0);
    assert_eq!(picture.pixels[middle], 0xff00_0000);
    assert_ne!(picture.pixels[corner], 0xff00_0000);
    let edges = find(&kernlet::cpu(), &picture, BAND_PIXELS).edges;
    assert_eq!(edges[middle], 0);
    assert!(edges[middle..middle + 30].contains(&255));
}
