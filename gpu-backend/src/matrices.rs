//! Which cooperative matrices a device has.

use kernlet_kernel::shader::Shader;
use wgpu::{CooperativeScalarType, Features};

/// What a kernel's [`Shader::with_matrices`] needs.
pub const MATRICES: Features =
    Features::EXPERIMENTAL_COOPERATIVE_MATRIX.union(Features::SHADER_F16).union(Features::SUBGROUP);

/// Square tiles of `f16` with `f32` sums.
#[derive(Clone, Copy)]
pub struct Matrices {
    side: u32,
    /// The units in the largest subgroup.
    lanes: u32,
}

impl Matrices {
    /// The largest that a device with these features has. Only naga's SPIR-V can load a tile from an
    /// array of vectors, so no other graphics API has any.
    pub fn of(adapter: &wgpu::Adapter, features: Features) -> Option<Self> {
        let (info, offered) = (adapter.get_info(), adapter.cooperative_matrix_properties());
        let is_offered = |&side: &u32| {
            offered.iter().any(|it| {
                [it.m_size, it.n_size, it.k_size] == [side; 3]
                    && it.ab_type == CooperativeScalarType::F16
                    && it.cr_type == CooperativeScalarType::F32
                    && !it.saturating_accumulation
            })
        };
        let side = [16, 8].into_iter().find(is_offered)?;
        let is_usable = info.backend == wgpu::Backend::Vulkan && features.contains(MATRICES);
        is_usable.then_some(Self { side, lanes: info.subgroup_max_size })
    }

    /// The shader that uses them in place of this one, if every subgroup of it would be full.
    pub fn shader(self, plain: &Shader) -> Option<&'static Shader> {
        plain.with_matrices.filter(|it| it.invocations.is_multiple_of(self.lanes))
    }

    /// What takes the place of [`Shader::MATRICES`].
    pub fn line(self) -> String {
        let Self { side, lanes } = self;
        Shader::MATRICES
            .replace("16x16", &format!("{side}x{side}"))
            .replace("SIDE = 16", &format!("SIDE = {side}"))
            .replace("LANES = 32", &format!("LANES = {lanes}"))
    }
}
