//! The functions that follow a layer of a network.

/// A function of one number, for an operation of its own or fused into another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(u32)]
pub enum Activation {
    /// `x`.
    #[default]
    Identity = activations::IDENTITY,
    /// `max(x, 0)`.
    Relu = activations::RELU,
    /// `min(max(x, 0), 6)`.
    Relu6 = activations::RELU6,
    /// `1 / (1 + exp(-x))`.
    Sigmoid = activations::SIGMOID,
    /// `tanh(x)`.
    Tanh = activations::TANH,
    /// `x * sigmoid(x)`.
    Silu = activations::SILU,
    /// `x * (1 + erf(x / sqrt(2))) / 2`.
    Gelu = activations::GELU,
    /// GELU's usual approximation by `tanh`.
    GeluTanh = activations::GELU_TANH,
}

/// Activations for kernels. Each gives NaN for NaN.
#[kernlet_kernel::kernels]
pub mod activations {
    use kernlet_kernel::lang::*;

    pub(super) const IDENTITY: u32 = 0;
    pub(super) const RELU: u32 = 1;
    pub(super) const RELU6: u32 = 2;
    pub(super) const SIGMOID: u32 = 3;
    pub(super) const TANH: u32 = 4;
    pub(super) const SILU: u32 = 5;
    pub(super) const GELU: u32 = 6;
    pub(super) const GELU_TANH: u32 = 7;

    /// Applies the `Activation` that gives `code` when cast with `as u32`.
    pub fn activate<T: Float>(x: T, code: u32) -> T {
        match code {
            RELU => relu(x),
            RELU6 => relu6(x),
            TANH => x.tanh(),
            GELU => gelu(x),
            SIGMOID | SILU | GELU_TANH => logistic(x, code),
            _ => x,
        }
    }

    /// `max(x, 0)`.
    pub fn relu<T: Float>(x: T) -> T {
        if x < T::ZERO { T::ZERO } else { x }
    }

    /// `min(max(x, 0), 6)`.
    pub fn relu6<T: Float>(x: T) -> T {
        if x > number(6.0) { number(6.0) } else { relu(x) }
    }

    /// `1 / (1 + exp(-x))`.
    pub fn sigmoid<T: Float>(x: T) -> T {
        logistic(x, SIGMOID)
    }

    /// `x * sigmoid(x)`.
    pub fn silu<T: Float>(x: T) -> T {
        logistic(x, SILU)
    }

    /// GELU's usual approximation by `tanh`.
    pub fn gelu_tanh<T: Float>(x: T) -> T {
        logistic(x, GELU_TANH)
    }

    /// `x * (1 + erf(x / sqrt(2))) / 2`.
    pub fn gelu<T: Float>(x: T) -> T {
        if size_of::<T>() == 8 {
            fitted_gelu(x.cast::<f64>(), 39.0, 5.0, DOUBLE_TAIL).cast()
        } else {
            fitted_gelu(x.cast::<f32>(), 15.0, 4.0, SINGLE_TAIL).cast()
        }
    }

    /// The three that are a sigmoid times something, which share one inlined exponential.
    fn logistic<T: Float>(x: T, code: u32) -> T {
        if size_of::<T>() == 2 { gated(x.cast::<f32>(), code).cast() } else { gated(x, code) }
    }

    fn gated<T: Float>(x: T, code: u32) -> T {
        let cubic =
            number::<T>(1.595_769_121_605_730_8) + number::<T>(0.071_354_816_272_600_25) * x * x;
        let gate = if code == GELU_TANH { x * cubic } else { x };
        let small = (-gate.abs()).exp();
        let sigmoid = (if gate < T::ZERO { small } else { T::ONE }) / (T::ONE + small);
        // Minus infinity times zero would be NaN.
        if code == SIGMOID { sigmoid } else { sigmoid * if x < T::MIN { T::MIN } else { x } }
    }

    /// The normal distribution's tail beyond `z` is `exp(-z² / 2) P(u) / (z + knee)`, where
    /// `u = (z - knee) / (z + knee)`. Nothing cancels, so small results keep their digits. From
    /// `far` on, the tail rounds to zero.
    #[allow(clippy::needless_range_loop)]
    fn fitted_gelu<T: Float, const N: usize>(x: T, far: T, knee: T, fit: [T; N]) -> T {
        let z = if x.abs() < far { x.abs() } else { far };
        let over = T::ONE / (z + knee);
        let (u, mut sum) = ((z - knee) * over, fit[0]);
        for k in 1..N {
            sum = sum * u + fit[k];
        }
        relu(x) - z * over * sum * (number::<T>(-0.5) * z * z).exp()
    }

    // `P`, highest power first, from Chebyshev interpolation: within 1.5e-7 and 3.2e-16 of its size.
    const SINGLE_TAIL: [f32; 9] = [
        4.3493003e-4,
        1.6043128e-3,
        -3.682647e-3,
        -7.584333e-3,
        6.0440518e-2,
        -1.8651062e-1,
        3.8713413e-1,
        -6.078972e-1,
        7.5528514e-1,
    ];
    const DOUBLE_TAIL: [f64; 21] = [
        2.352082405665796e-9,
        -7.389204600141193e-9,
        -5.12176335203692e-8,
        4.5359556863040614e-8,
        4.151939755132271e-7,
        -3.440325800941884e-7,
        -2.757029083229564e-6,
        3.9871651229775396e-6,
        1.6676129498416067e-5,
        -4.976565041874776e-5,
        -5.937440617755696e-5,
        5.448998108227089e-4,
        -7.978696113208544e-4,
        -2.993376883613333e-3,
        2.0795066820094334e-2,
        -6.911863869712301e-2,
        1.6502036616937343e-1,
        -3.13533156671641e-1,
        4.95305615969997e-1,
        -6.653825028900531e-1,
        7.691930497500629e-1,
    ];

    fn number<T: Float>(constant: f64) -> T {
        constant.cast()
    }
}
