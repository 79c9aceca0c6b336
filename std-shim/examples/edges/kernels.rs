//! The kernels. A pixel is a `u32` of red, green, blue and alpha, with red in the low byte.

#[kernlet::kernels]
pub mod filters {
    use kernlet::lang::*;

    /// Brightness from 0 to 1. What is transparent is mid grey, so light and dark shapes both show.
    #[kernel(group = 256)]
    pub fn grey_scale(pixels: &[u32], grey: &mut [f32]) {
        let i = global_id().x;
        if i >= pixels.len() {
            return;
        }
        let pixel = pixels[i];
        let luma =
            0.299 * channel(pixel, 0) + 0.587 * channel(pixel, 1) + 0.114 * channel(pixel, 2);
        grey[i] = 0.5 + (luma - 0.5) * channel(pixel, 3);
    }

    fn channel(pixel: u32, number: u32) -> f32 {
        ((pixel >> (8 * number)) & 255) as f32 * (1.0 / 255.0)
    }

    const GAUSSIAN: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];

    /// A 5 x 5 Gaussian blur. Each group first copies its tile, with a border, to group memory.
    #[kernel(group = [32, 8])]
    pub fn blur(grey: &[f32], width: usize, height: usize, blurred: &mut [f32]) {
        let mut tile = shared::<[[f32; 36]; 12]>();
        let (local, group) = (local_id(), group_id());
        for row in (local.y..12).step_by(8) {
            let y = inside(group.y * 8 + row, 2, height);
            for column in (local.x..36).step_by(32) {
                tile[row][column] = grey[y * width + inside(group.x * 32 + column, 2, width)];
            }
        }
        barrier();

        let mut sum = 0.0;
        for down in 0..5 {
            for across in 0..5 {
                sum += GAUSSIAN[down] * GAUSSIAN[across] * tile[local.y + down][local.x + across];
            }
        }
        let id = global_id();
        if id.x < width && id.y < height {
            blurred[id.y * width + id.x] = sum;
        }
    }

    /// The position `back` before `at`, or the nearest one that is inside the picture.
    fn inside(at: usize, back: usize, size: usize) -> usize {
        at.saturating_sub(back).min(size - 1)
    }

    /// The strength of the edge at each pixel, from `first_row` on, until `levels` is full. A level
    /// is 255 times the square root of the slope, which keeps faint edges apart.
    #[kernel(group = [64, 4])]
    pub fn sobel(p: &[f32], width: usize, height: usize, first_row: usize, levels: &mut [u8]) {
        let id = global_id();
        let i = id.y * width + id.x;
        if id.x >= width || i >= levels.len() {
            return;
        }
        let (x, y) = (id.x, id.y + first_row);
        let (left, right) = (inside(x, 1, width), inside(x + 1, 0, width));
        let (up, down) = (inside(y, 1, height) * width, inside(y + 1, 0, height) * width);
        let falling = p[down + right] - p[up + left];
        let rising = p[up + right] - p[down + left];
        let across = falling + rising + 2.0 * (p[y * width + right] - p[y * width + left]);
        let along = falling - rising + 2.0 * (p[down + x] - p[up + x]);
        let slope = 0.25 * (across * across + along * along).sqrt();
        levels[i] = (255.0 * slope.sqrt()) as u8;
    }

    /// Counts the pixels at each level.
    #[kernel(group = 256)]
    pub fn histogram(levels: &[u8], bins: &mut [Atomic<u32>]) {
        let i = global_id().x;
        if i < levels.len() {
            bins[levels[i] as usize].fetch_add(1);
        }
    }

    /// White where the level is above `cut`, and black elsewhere.
    #[kernel(group = 256)]
    pub fn threshold(levels: &[u8], cut: u8, edges: &mut [u8]) {
        let i = global_id().x;
        if i < levels.len() {
            edges[i] = if levels[i] > cut { 255 } else { 0 };
        }
    }

    /// The Mandelbrot set in black, with a band of colour for each escape time.
    #[kernel(group = [64, 4])]
    pub fn mandelbrot(width: usize, height: usize, pixels: &mut [u32]) {
        let id = global_id();
        if id.x >= width || id.y >= height {
            return;
        }
        let step = 2.5 / height as f32;
        let cx = (id.x as f32 - 0.5 * width as f32) * step - 0.6;
        let cy = (id.y as f32 - 0.5 * height as f32) * step;
        let (mut x, mut y, mut count) = (0.0f32, 0.0f32, 0u32);
        while count < 256 && x * x + y * y < 4.0 {
            let next = x * x - y * y + cx;
            y = 2.0 * x * y + cy;
            x = next;
            count += 1;
        }
        let shade = 60 + count % 2 * 150;
        let colour = shade | (shade << 8) | ((255 - count % 256) << 16);
        pixels[id.y * width + id.x] = 0xff00_0000 | if count < 256 { colour } else { 0 };
    }
}
