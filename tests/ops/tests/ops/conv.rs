//! Convolution and pooling in `f32`, and the cases that `quantised` shares.

use crate::support::{Rng, Sweep, assert_close, poison, size, uniform};
use kernlet::Error;
use kernlet::ops::{
    Activation, Fused, Here, Padding, Shaped, ShapedMut, Target, Window2d, average_pool2d, conv2d,
    depthwise_conv2d, max_pool2d,
};

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub x: [usize; 4],
    pub size: [usize; 2],
    pub outputs: usize,
    pub stride: [usize; 2],
    pub dilation: [usize; 2],
    pub padding: Padding,
    pub is_depthwise: bool,
}

impl Case {
    pub fn new(x: [usize; 4], size: [usize; 2], outputs: usize, padding: Padding) -> Self {
        Self { x, size, outputs, stride: [1; 2], dilation: [1; 2], padding, is_depthwise: false }
    }

    pub fn depthwise(self) -> Self {
        Self { is_depthwise: true, ..self }
    }

    pub fn random(rng: &mut Rng, is_depthwise: bool) -> Self {
        let x = [rng.usize(1..3), rng.usize(1..7), rng.usize(1..10), size(rng, 5)];
        let outputs = if is_depthwise { x[3] * rng.usize(1..4) } else { size(rng, 36) };
        let [top, bottom, left, right] = [(); 4].map(|()| rng.usize(..4));
        let explicit = Padding::Explicit { top, bottom, left, right };
        let padding = rng.choice([Padding::Valid, Padding::Same, explicit]).unwrap();
        let [size, stride, dilation] = [4, 4, 3].map(|end| [(); 2].map(|()| rng.usize(1..end)));
        Self { x, size, outputs, stride, dilation, padding, is_depthwise }
    }

    /// Random ones, and those at the edges of each kernel's tiles.
    pub fn all(rng: &mut Rng) -> Vec<Self> {
        let mut cases = vec![
            Self::new([1, 3, 3, 8], [3, 3], 67, Padding::Same),
            Self::new([2, 6, 6, 2], [2, 1], 32, Padding::Valid),
            Self::new([1, 1, 7, 5], [1, 1], 24, Padding::Valid),
            Self::new([1, 1, 3, 131], [1, 1], 5, Padding::Same),
            // The padding is far too wide to copy.
            Self { dilation: [1 << 29; 2], ..Self::new([1, 2, 3, 2], [3, 3], 3, Padding::Same) },
            Self::new([0, 4, 4, 2], [3, 3], 3, Padding::Same),
            Self::new([1, 0, 2, 2], [1, 2], 3, Padding::around(1, 0)),
            Self::new([1, 2, 2, 0], [1, 2], 3, Padding::Same),
            Self::new([1, 3, 9, 70], [3, 3], 70, Padding::Same).depthwise(),
            Self::new([1, 1, 133, 2], [1, 3], 2, Padding::Same).depthwise(),
            Self::new([1, 2, 5, 1], [2, 2], 37, Padding::Valid).depthwise(),
            Self::new([1, 2, 2, 0], [1, 1], 0, Padding::Valid).depthwise(),
            Self::new([1, 2, 2, 3], [1, 1], 0, Padding::Valid),
            Self::new([1, 2, 0, 3], [1, 2], 3, Padding::around(0, 3)).depthwise(),
        ];
        cases.extend(Self::far().into_iter().flat_map(|it| [it, it.depthwise()]));
        cases.extend((0..24).map(|nth| Self::random(rng, nth % 3 == 0)));
        cases
    }

    /// Strides and dilations so great that the indices of what is not read wrap round.
    fn far() -> [Self; 3] {
        let (most, small) =
            (i32::MAX as usize, Self::new([2, 2, 3, 19], [1, 1], 19, Padding::Same));
        let padding = Padding::Explicit { top: 1 << 30, bottom: 0, left: 1 << 30, right: 0 };
        [
            Self { stride: [most; 2], ..small },
            Self { size: [3, 3], dilation: [most / 2 - 2; 2], ..small },
            Self { stride: [1 << 29; 2], padding, ..small },
        ]
    }

    pub fn window(&self) -> Window2d {
        Window2d::new().stride(self.stride).dilation(self.dilation).padding(self.padding)
    }

    pub fn filters(&self) -> [usize; 4] {
        let [height, width] = self.size;
        match self.is_depthwise {
            true => [1, height, width, self.outputs],
            false => [self.outputs, height, width, self.x[3]],
        }
    }

    /// For each output along an axis, the taps that are inside the image, each with its place.
    fn taps(&self, axis: usize) -> Vec<Vec<(usize, usize)>> {
        let [input, taps, stride, dilation] =
            [self.x[axis + 1], self.size[axis], self.stride[axis], self.dilation[axis]]
                .map(|it| it as i64);
        let span = (taps - 1) * dilation + 1;
        let (before, after) = match self.padding {
            Padding::Explicit { top, bottom, left, right } => {
                ([top, left][axis] as i64, [bottom, right][axis] as i64)
            }
            Padding::Same => {
                let total = (((input + stride - 1) / stride - 1) * stride + span - input).max(0);
                (total / 2, (total + 1) / 2)
            }
            _ => (0, 0),
        };
        let inside = |start: i64| {
            let places = (0..taps).map(|tap| (tap, start + tap * dilation));
            let places = places.filter(|(_, place)| (0..input).contains(place));
            places.map(|(tap, place)| (tap as usize, place as usize)).collect()
        };
        (-before..=input + after - span).step_by(stride as usize).map(inside).collect()
    }

    pub fn y(&self) -> [usize; 4] {
        [self.x[0], self.taps(0).len(), self.taps(1).len(), self.outputs]
    }

    /// Gives `reduce` each output's channel, and the indices of its inputs and their weights.
    pub fn map<Y>(&self, mut reduce: impl FnMut(usize, &[(usize, usize)]) -> Y) -> Vec<Y> {
        let ([images, height, width, inputs], mut y) = (self.x, Vec::new());
        let (rows, columns) = (self.taps(0), self.taps(1));
        let lines = (0..images).flat_map(|image| rows.iter().map(move |it| (image, it)));
        for ((image, down), across) in lines.flat_map(|it| columns.iter().map(move |c| (it, c))) {
            for output in 0..self.outputs {
                let mut terms = Vec::new();
                for (&(i, row), &(j, column)) in
                    down.iter().flat_map(|it| across.iter().map(move |other| (it, other)))
                {
                    let at = ((image * height + row) * width + column) * inputs;
                    let tap = i * self.size[1] + j;
                    if self.is_depthwise {
                        let input = output / (self.outputs / inputs);
                        terms.push((at + input, tap * self.outputs + output));
                    } else {
                        let first = (output * len(self.size) + tap) * inputs;
                        terms.extend((0..inputs).map(|input| (at + input, first + input)));
                    }
                }
                y.push(reduce(output, &terms));
            }
        }
        y
    }

    /// Pools whose windows all hold a pixel.
    pub fn pools(rng: &mut Rng) -> Vec<Self> {
        let mut cases = vec![
            Self::new([1, 3, 4, 70], [3, 3], 0, Padding::Same),
            Self::new([2, 7, 7, 3], [7, 7], 0, Padding::Valid),
        ];
        cases.extend(Self::far());
        cases.extend((0..16).map(|_| Self::random(rng, true)));
        cases.retain(|it| (0..2).flat_map(|axis| it.taps(axis)).all(|taps| !taps.is_empty()));
        cases.into_iter().map(|it| Self { outputs: it.x[3], ..it.depthwise() }).collect()
    }
}

pub fn len<const N: usize>(shape: [usize; N]) -> usize {
    shape.iter().product()
}

/// A case with its numbers, and the result that is wanted.
struct Layer {
    case: Case,
    x: Vec<f32>,
    filters: Vec<f32>,
    bias: Option<Vec<f32>>,
    activation: Activation,
    wanted: Vec<f64>,
}

impl Layer {
    fn new(rng: &mut Rng, case: Case) -> Self {
        use Activation::*;
        let (x, filters) = (uniform::<f32>(rng, len(case.x)), uniform(rng, len(case.filters())));
        let bias = (rng.u8(..4) > 0).then(|| uniform::<f32>(rng, case.outputs));
        let activation = rng.choice([Identity, Identity, Relu, Relu6, Tanh]).unwrap();
        let wanted = case.map(|output, terms| {
            let sum: f64 = terms.iter().map(|&(i, j)| x[i] as f64 * filters[j] as f64).sum();
            let value = 2.5 * sum + bias.as_ref().map_or(0.0, |it| it[output].into());
            match activation {
                Relu => value.max(0.0),
                Relu6 => value.clamp(0.0, 6.0),
                Tanh => value.tanh(),
                _ => value,
            }
        });
        Self { case, x, filters, bias, activation, wanted }
    }

    fn check(&self, on: &impl Target, tolerance: f64) -> Result<(), Error> {
        let (case, mut y) = (self.case, poison(self.wanted.len()));
        let fused = Fused::new().scale(2.5).activation(self.activation);
        let fused = self.bias.as_ref().map_or(fused, |it| fused.bias(it));
        let (x, filters) = (self.x.shaped(case.x)?, self.filters.shaped(case.filters())?);
        let op = if case.is_depthwise { depthwise_conv2d } else { conv2d };
        op(on, x, filters, case.window(), fused, y.shaped_mut(case.y())?)?;
        assert_close(&y, &self.wanted, 0.0, tolerance);
        Ok(())
    }
}

#[test]
fn convolutions_of_any_shape_match_the_reference() {
    let (mut rng, mut sweep) = (Rng::with_seed(1), Sweep::default());
    for case in Case::all(&mut rng) {
        let sides = case.window().output_size([case.x[1], case.x[2]], case.size);
        assert_eq!(sides.unwrap(), case.y()[1..3], "{case:?}");
        let layer = Layer::new(&mut rng, case);
        sweep.check(case, |on| layer.check(on, 2e-5));
    }
    sweep.assert_covers("conv2d");
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow: runs in release builds")]
fn large_layers_match_the_reference() {
    kernlet::cache::set_enabled(false);
    let mut rng = Rng::with_seed(2);
    for case in [
        Case { stride: [2; 2], ..Case::new([1, 64, 64, 3], [7, 7], 64, Padding::around(3, 3)) },
        Case::new([2, 7, 7, 200], [3, 3], 150, Padding::Same),
        Case::new([1, 28, 28, 144], [1, 1], 24, Padding::Valid),
        Case::new([1, 28, 28, 144], [3, 3], 144, Padding::Same).depthwise(),
    ] {
        let layer = Layer::new(&mut rng, case);
        kernlet::devices().iter().for_each(|device| layer.check(device, 5e-4).unwrap());
    }
}

#[test]
fn here_convolves_with_or_without_room_for_temporaries() {
    let layer =
        Layer::new(&mut Rng::with_seed(3), Case::new([1, 4, 4, 3], [3, 3], 5, Padding::Same));
    layer.check(&Here::new(), 2e-5).unwrap();
    layer.check(&Here::with_scratch(&mut [0u8; 0]), 2e-5).unwrap();
}

#[test]
fn a_convolution_of_buffers_can_be_tuned_and_recorded() -> Result<(), Error> {
    kernlet::cache::set_enabled(false);
    for device in kernlet::devices() {
        let (x, filters) = (device.upload(&[9.0, 1.0, 2.0, 3.0])?, device.upload(&[1.0, 10.0])?);
        let mut y = device.zeros::<f32>(3)?;
        let x = x.shaped([1, 1, 4, 1])?.narrowed(2, 1..4)?;
        let (filters, same) =
            (filters.shaped([1, 1, 2, 1])?, Window2d::new().padding(Padding::Same));
        let recording = device.record(|on| conv2d(on, x, filters, same, Fused::new(), &mut y))?;
        device.replay(&recording)?;
        assert_eq!(device.read(&y)?, [21.0, 32.0, 3.0]);
    }
    Ok(())
}

#[test]
fn pools_leave_the_padding_out() {
    let mut rng = Rng::with_seed(4);
    for case in Case::pools(&mut rng) {
        // Padding that counted as zero would be the greatest.
        let x: Vec<f32> = uniform(&mut rng, len(case.x)).iter().map(|it: &f32| it - 2.0).collect();
        let values =
            |terms: &[(usize, usize)]| Vec::from_iter(terms.iter().map(|it| x[it.0] as f64));
        let greatest = case.map(|_, terms| values(terms).into_iter().fold(f64::MIN, f64::max));
        let means = case.map(|_, terms| values(terms).iter().sum::<f64>() / terms.len() as f64);
        Sweep::default().check(case, |on| {
            let mut y = poison(means.len());
            max_pool2d(on, x.shaped(case.x)?, case.size, case.window(), &mut y)?;
            assert_close(&y, &greatest, 0.0, 0.0);
            average_pool2d(on, x.shaped(case.x)?, case.size, case.window(), &mut y)?;
            assert_close(&y, &means, 1e-6, 0.0);
            Ok(())
        });
    }
}

#[test]
fn a_nan_reaches_only_the_windows_that_hold_it() {
    let (nan, low) = (f64::NAN, f64::NEG_INFINITY);
    let x = [1.0, f32::NAN, 2.0, f32::NEG_INFINITY, f32::NEG_INFINITY];
    Sweep::default().check((), |on| {
        let (x, window, mut y) = (x.shaped([1, 1, 5, 1])?, Window2d::new(), [7.0; 4]);
        max_pool2d(on, x, [1, 2], window, &mut y)?;
        assert_close(&y, &[nan, nan, 2.0, low], 0.0, 0.0);
        // A GPU may do arithmetic as if it were finite.
        if !on.is_gpu() {
            let relu = Fused::new().activation(Activation::Relu6);
            conv2d(on, x, [1.0, 1.0].shaped([1, 1, 2, 1])?, window, relu, &mut y)?;
            assert_close(&y, &[nan, nan, 0.0, 0.0], 0.0, 0.0);
        }
        Ok(())
    });
}

#[test]
fn bad_arguments_are_refused_in_words() -> Result<(), Error> {
    let (on, data, plain) = (&Here::new(), [0.0f32; 24], Window2d::new());
    let (x, filters) = (data.shaped([1, 3, 4, 2])?, data.shaped([3, 2, 2, 2])?);
    let refuses = |outcome: Result<(), Error>, end: &str| {
        let text = outcome.unwrap_err().to_string();
        assert!(text.ends_with(end), "{text}");
    };
    let conv = |x, window, fused| conv2d(on, x, filters, window, fused, &mut [0.0; 18]);
    let none = Fused::new();
    conv(x, plain, none)?;
    refuses(conv(x.reshaped([1, 4, 2, 3])?, plain, none), "are [1, 4, 2, 3] and [3, 2, 2, 2]");
    refuses(conv(x, plain.padding(Padding::Same), none), "are [18] and [1, 3, 4, 3]");
    refuses(conv(x, plain, none.bias(&data)), "are [24] and [1, 2, 3, 3]");
    refuses(conv(x, plain.stride([1, 0]), none), "stride must be from 1 to 2^31 - 1, but it is 0");
    refuses(conv(x, plain.dilation([(1 << 31) - 1, 1]), none), "each way, but it is 2147483648");
    refuses(conv(x, plain.padding(Padding::around(1 << 30, 0)), none), "it is 2147483651");
    let turned = x.reshaped([1, 4, 3, 2])?.permuted([0, 2, 1, 3])?;
    assert!(matches!(conv(turned, plain, none), Err(Error::Strides { .. })));
    let y = &mut [0.0; 40];
    let outcome = depthwise_conv2d(on, x, data.shaped([1, 2, 4, 3])?, plain, none, &mut *y);
    refuses(outcome, "multiple of the channels], but the shapes are [1, 3, 4, 2] and [1, 2, 4, 3]");
    refuses(max_pool2d(on, &data, [2, 2], plain, &mut *y), "are [24] and [2, 2]");
    refuses(max_pool2d(on, x, [0, 2], plain, &mut *y), "each way, but it is 0");
    let padded = plain.padding(Padding::around(1, 0));
    refuses(average_pool2d(on, x, [1, 1], padded, y), "a pool must be at least 1, but it is 0");
    Ok(())
}
