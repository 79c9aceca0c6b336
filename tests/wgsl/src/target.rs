//! One interface to Kernlet's devices and to wgpu. It is for tests, so any failure is a panic.

use crate::Shader;
#[cfg(feature = "wgpu")]
use crate::raw;
use bytemuck::Pod;
use kernlet::Device;
use std::fmt;

/// Somewhere that a shader runs.
pub enum Target {
    /// It runs as an imported kernel.
    Kernlet(Device),
    /// It runs untouched.
    #[cfg(feature = "wgpu")]
    Wgpu(raw::Queue),
}

/// Elements on a [`Target`].
pub struct Buffer<T> {
    ours: Option<kernlet::Buffer<T>>,
    #[cfg(feature = "wgpu")]
    theirs: Option<wgpu::Buffer>,
    len: usize,
}

/// Recorded dispatches and copies. Calling it runs them all, and waits.
pub type Work = Box<dyn Fn()>;

impl Target {
    /// The device, unless this is wgpu.
    pub fn device(&self) -> Option<&Device> {
        match self {
            Self::Kernlet(device) => Some(device),
            #[cfg(feature = "wgpu")]
            Self::Wgpu(_) => None,
        }
    }

    /// A buffer that holds a copy of `data`.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Buffer<T> {
        Buffer {
            ours: self.device().map(|device| device.upload(data).unwrap()),
            #[cfg(feature = "wgpu")]
            theirs: match self {
                Self::Kernlet(_) => None,
                Self::Wgpu(queue) => Some(queue.upload(bytemuck::cast_slice(data))),
            },
            len: data.len(),
        }
    }

    /// A buffer of zeros.
    pub fn zeros<T: Pod>(&self, len: usize) -> Buffer<T> {
        self.upload(&vec![T::zeroed(); len])
    }

    /// Copies between buffers of one length.
    pub fn copy<T: Pod>(&self, from: &Buffer<T>, to: &mut Buffer<T>) {
        match self {
            Self::Kernlet(device) => device.copy(from.for_kernlet(), to.for_kernlet()).unwrap(),
            #[cfg(feature = "wgpu")]
            Self::Wgpu(queue) => queue.copy(from.theirs(), to.theirs()),
        }
    }

    /// Waits for the work so far, and gives a buffer's elements.
    pub fn read<T: Pod>(&self, buffer: &Buffer<T>) -> Vec<T> {
        let mut elements = vec![T::zeroed(); buffer.len];
        match self {
            Self::Kernlet(device) => device.read_into(buffer.for_kernlet(), &mut elements).unwrap(),
            #[cfg(feature = "wgpu")]
            Self::Wgpu(queue) => {
                queue.read(buffer.theirs(), bytemuck::cast_slice_mut(&mut elements));
            }
        }
        elements
    }

    /// Makes ready what `steps` does, with its pipelines and bind groups, and runs none of it.
    pub fn record(&self, steps: impl FnOnce(&Self)) -> Work {
        match self {
            Self::Kernlet(device) => {
                let recording = device.record(|on| {
                    steps(&Self::Kernlet(on.clone()));
                    Ok(())
                });
                let (device, recording) = (device.clone(), recording.unwrap());
                Box::new(move || device.replay(&recording).and_then(|()| device.sync()).unwrap())
            }
            #[cfg(feature = "wgpu")]
            Self::Wgpu(queue) => queue.record(|| steps(self)),
        }
    }

    /// What [`dispatch!`](crate::dispatch) does where there is no [`device`](Self::device).
    #[cfg_attr(not(feature = "wgpu"), expect(unused_variables))]
    pub fn dispatch_untouched(
        &self,
        shader: &Shader,
        entry: &'static str,
        arguments: &[Passed],
        groups: [usize; 3],
    ) {
        match self {
            Self::Kernlet(device) => panic!("{device} runs only imported kernels"),
            #[cfg(feature = "wgpu")]
            Self::Wgpu(queue) => queue.dispatch(shader, entry, arguments, groups),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.device() {
            Some(device) => device.fmt(f),
            None => f.pad("wgpu"),
        }
    }
}

#[cfg(feature = "wgpu")]
impl<T> Buffer<T> {
    fn theirs(&self) -> &wgpu::Buffer {
        self.theirs.as_ref().expect("the buffer is wgpu's")
    }
}

/// What wgpu is given for a binding, or for the immediates.
pub enum Passed {
    /// The bytes of a value.
    Value(Vec<u8>),
    /// A buffer.
    #[cfg(feature = "wgpu")]
    Buffer(wgpu::Buffer),
}

/// A value, or a reference to a [`Buffer`].
pub trait Argument {
    /// What an imported kernel takes for it.
    type Imported;

    /// The argument of an imported kernel.
    fn for_kernlet(self) -> Self::Imported;

    /// The same for wgpu.
    fn for_wgpu(self) -> Passed;
}

impl<T: Pod> Argument for T {
    type Imported = T;

    fn for_kernlet(self) -> T {
        self
    }

    fn for_wgpu(self) -> Passed {
        Passed::Value(bytemuck::bytes_of(&self).to_vec())
    }
}

impl<'a, T> Argument for &'a Buffer<T> {
    type Imported = &'a kernlet::Buffer<T>;

    fn for_kernlet(self) -> Self::Imported {
        self.ours.as_ref().expect("the buffer is Kernlet's")
    }

    fn for_wgpu(self) -> Passed {
        cfg_select! {
            feature = "wgpu" => Passed::Buffer(self.theirs().clone()),
            _ => unreachable!("every target is Kernlet's"),
        }
    }
}

impl<'a, T> Argument for &'a mut Buffer<T> {
    type Imported = &'a mut kernlet::Buffer<T>;

    fn for_kernlet(self) -> Self::Imported {
        self.ours.as_mut().expect("the buffer is Kernlet's")
    }

    fn for_wgpu(self) -> Passed {
        (&*self).for_wgpu()
    }
}
