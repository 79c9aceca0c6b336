//! What the encoder needs besides the library's operations.

pub use own::*;

#[kernlet::kernels]
mod own {
    use kernlet::lang::*;

    /// What is added to each score of a text's attention: nothing for its own tokens, and for
    /// padding, enough to leave it no weight.
    #[kernel]
    pub fn mask(lengths: &[u32], longest: usize, masks: &mut [f32]) {
        let Vec3 { x: token, y: text, .. } = global_id();
        if token < longest {
            masks[text * longest + token] =
                if token < lengths[text] as usize { 0.0 } else { -1e30 };
        }
    }

    pub const POOLERS: usize = 64;

    /// The mean of a text's tokens, scaled to a length of 1. One group takes each text.
    #[kernel(group = POOLERS)]
    pub fn pool(x: &[f32], lengths: &[u32], longest: usize, width: usize, embeddings: &mut [f32]) {
        let (text, mut squares) = (group_id().y, 0.0);
        for column in (local_id().x..width).step_by(POOLERS) {
            let mut sum = 0.0;
            for token in 0..lengths[text] as usize {
                sum += x[(text * longest + token) * width + column];
            }
            embeddings[text * width + column] = sum;
            squares += sum * sum;
        }
        let scale = 1.0 / group_sum(squares).sqrt().max(1e-12);
        for column in (local_id().x..width).step_by(POOLERS) {
            embeddings[text * width + column] *= scale;
        }
    }
}
