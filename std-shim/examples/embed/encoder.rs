//! A BERT encoder on a device.

use super::files::{self, Config};
use super::{Failure, kernels};
use kernlet::ops::{self, Activation, Fused, InPlace, Shaped, ShapedMut};
use kernlet::stats::{Collector, Mode, observe};
use kernlet::{Buffer, Device, Error};
use safetensors::SafeTensors;
use std::path::Path;

/// Texts are encoded together, up to this many tokens with their padding.
const BATCH_TOKENS: usize = 1024;

pub struct Encoder {
    device: Device,
    pub config: Config,
    words: Buffer<f32>,
    /// Each position's embedding, plus that of the first type of token.
    positions: Buffer<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

struct Layer {
    /// Gives the queries, the keys and the values side by side.
    project: Linear,
    merge: Linear,
    first_norm: Norm,
    widen: Linear,
    narrow: Linear,
    second_norm: Norm,
}

/// `weight` has a row for each input.
struct Linear {
    weight: Buffer<f32>,
    bias: Buffer<f32>,
}

struct Norm {
    gain: Buffer<f32>,
    bias: Buffer<f32>,
    epsilon: f32,
}

impl Encoder {
    pub fn load(device: &Device, folder: &Path) -> Result<Self, Failure> {
        let config = Config::read(folder)?;
        files::read(&folder.join("model.safetensors"), |bytes| {
            Self::upload(device, config, &SafeTensors::deserialize(bytes)?)
        })
    }

    fn upload(device: &Device, config: Config, file: &SafeTensors) -> Result<Self, Failure> {
        let Config { width, inner, epsilon, .. } = config;
        let floats = |name: String, shape: &[usize]| files::floats(file, &name, shape);
        let norm = |name: String| -> Result<_, Failure> {
            let gain = device.upload(&floats(format!("{name}.LayerNorm.weight"), &[width])?)?;
            let bias = device.upload(&floats(format!("{name}.LayerNorm.bias"), &[width])?)?;
            Ok(Norm { gain, bias, epsilon })
        };
        let linear = |names: &[String], inputs: usize, outputs: usize| -> Result<_, Failure> {
            let (mut rows, mut bias) = (Vec::new(), Vec::new());
            for name in names {
                rows.extend(floats(format!("{name}.weight"), &[outputs, inputs])?);
                bias.extend(floats(format!("{name}.bias"), &[outputs])?);
            }
            let mut weight = device.temporary(rows.len())?;
            ops::transpose(device, rows.shaped([bias.len(), inputs])?, &mut weight)?;
            Ok(Linear { weight, bias: device.upload(&bias)? })
        };
        let layer = |number: usize| -> Result<_, Failure> {
            let name = |part: &str| format!("encoder.layer.{number}.{part}");
            let three = ["query", "key", "value"].map(|it| name(&format!("attention.self.{it}")));
            Ok(Layer {
                project: linear(&three, width, width)?,
                merge: linear(&[name("attention.output.dense")], width, width)?,
                first_norm: norm(name("attention.output"))?,
                widen: linear(&[name("intermediate.dense")], width, inner)?,
                narrow: linear(&[name("output.dense")], inner, width)?,
                second_norm: norm(name("output"))?,
            })
        };
        let table =
            |name, rows| floats(format!("embeddings.{name}_embeddings.weight"), &[rows, width]);
        let mut positions = device.upload(&table("position", config.positions)?)?;
        let first_type = &table("token_type", config.types)?[..width];
        ops::add(device, InPlace, first_type, positions.shaped_mut([config.positions, width])?)?;
        Ok(Self {
            device: device.clone(),
            config,
            words: device.upload(&table("word", config.words)?)?,
            positions,
            norm: norm("embeddings".into())?,
            layers: (0..config.layers).map(layer).collect::<Result<_, _>>()?,
        })
    }

    /// Builds and tunes every kernel that these texts will need, without running the model.
    pub fn warm_up(&self, texts: &[Vec<u32>], collector: &Collector) -> Result<(), Error> {
        let _dry_run = observe(Mode::CompileAndAutotune, collector)?;
        batches(texts).iter().try_for_each(|batch| self.encode(texts, batch).map(drop))
    }

    /// An embedding of length 1 for each text, one after another.
    pub fn embed(&self, texts: &[Vec<u32>]) -> Result<Vec<f32>, Error> {
        let width = self.config.width;
        let mut embeddings = vec![0.0; texts.len() * width];
        for batch in batches(texts) {
            let found = self.device.read(&self.encode(texts, &batch)?)?;
            for (&text, found) in batch.iter().zip(found.chunks(width)) {
                embeddings[text * width..][..width].copy_from_slice(found);
            }
        }
        Ok(embeddings)
    }

    /// Starts the work for the texts with these indices.
    fn encode(&self, texts: &[Vec<u32>], batch: &[usize]) -> Result<Buffer<f32>, Error> {
        let (on, Config { words, width, .. }) = (&self.device, self.config);
        let (ids, lengths) = padded(texts, batch);
        let (count, longest) = (batch.len(), ids.len() / batch.len());
        let (ids, lengths) = (on.upload(&ids)?, on.upload(&lengths)?);
        let (mut x, mut masks) = (on.temporary(ids.len() * width)?, on.temporary(ids.len())?);

        kernels::mask(&lengths, longest, &mut masks).launch(on, [longest, count])?;
        ops::gather(on, self.words.shaped([words, width])?, 0, &ids, &mut x)?;
        let positions = self.positions.slice(..longest * width)?;
        ops::add(on, InPlace, &positions, x.shaped_mut([count, longest * width])?)?;
        self.norm.apply(on, &mut x)?;
        for layer in &self.layers {
            let projected = layer.project.apply(on, &x, Activation::Identity)?;
            let attended = self.attend(&projected, &masks, count)?;
            ops::add(
                on,
                InPlace,
                &layer.merge.apply(on, &attended, Activation::Identity)?,
                &mut x,
            )?;
            layer.first_norm.apply(on, &mut x)?;
            let wide = layer.widen.apply(on, &x, Activation::Gelu)?;
            ops::add(on, InPlace, &layer.narrow.apply(on, &wide, Activation::Identity)?, &mut x)?;
            layer.second_norm.apply(on, &mut x)?;
        }
        let mut embeddings = on.temporary(count * width)?;
        kernels::pool(&x, &lengths, longest, width, &mut embeddings)
            .launch(on, [kernels::POOLERS, count])?;
        Ok(embeddings)
    }

    /// Each head of each text is one matrix of a batch, which strides reach where it lies.
    fn attend(
        &self,
        projected: &Buffer<f32>,
        masks: &Buffer<f32>,
        count: usize,
    ) -> Result<Buffer<f32>, Error> {
        let (on, Config { width, heads, .. }) = (&self.device, self.config);
        let (longest, depth) = (masks.len() / count, width / heads);
        let all = projected.shaped([count, longest, 3 * heads, depth])?.permuted([0, 2, 1, 3])?;
        let third = |nth: usize| all.narrowed(1, nth * heads..(nth + 1) * heads);
        let (queries, keys, values) = (third(0)?, third(1)?, third(2)?);

        let mut scores = on.temporary(count * heads * longest * longest)?;
        let mut scores = scores.shaped_mut([count, heads, longest, longest])?;
        let fused = Fused::new().scale(1.0 / (depth as f32).sqrt());
        let fused = fused.bias(masks.shaped([count, 1, 1, longest])?);
        ops::matmul_with(on, queries, keys.transposed(), fused, scores.reborrow())?;
        ops::softmax_in_place(on, scores.reborrow())?;

        let mut attended = on.temporary(count * longest * width)?;
        let by_head =
            attended.shaped_mut([count, longest, heads, depth])?.permuted([0, 2, 1, 3])?;
        ops::matmul(on, scores.as_tensor(), values, by_head)?;
        Ok(attended)
    }
}

impl Linear {
    fn apply(&self, on: &Device, x: &Buffer<f32>, then: Activation) -> Result<Buffer<f32>, Error> {
        let (inputs, outputs) = (self.weight.len() / self.bias.len(), self.bias.len());
        let (rows, fused) = (x.len() / inputs, Fused::new().bias(&self.bias).activation(then));
        let (x, weight) = (x.shaped([rows, inputs])?, self.weight.shaped([inputs, outputs])?);
        let mut y = on.temporary(rows * outputs)?;
        ops::matmul_with(on, x, weight, fused, &mut y).map(|()| y)
    }
}

impl Norm {
    fn apply(&self, on: &Device, x: &mut Buffer<f32>) -> Result<(), Error> {
        let shape = [x.len() / self.gain.len(), self.gain.len()];
        ops::layer_norm_in_place(on, &self.gain, &self.bias, self.epsilon, x.shaped_mut(shape)?)
    }
}

/// The indices of the texts, in batches of like length, so that there is little padding.
pub fn batches(texts: &[Vec<u32>]) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..texts.len()).collect();
    order.sort_by_key(|&text| std::cmp::Reverse(texts[text].len()));
    let (mut batches, mut rest) = (Vec::new(), &order[..]);
    while let Some(&first) = rest.first() {
        let longest = texts[first].len();
        let alike = rest.partition_point(|&text| 2 * texts[text].len() >= longest);
        let batch;
        (batch, rest) = rest.split_at(alike.min(BATCH_TOKENS / longest).max(1));
        batches.push(batch.to_vec());
    }
    batches
}

/// The ids of a batch, with zeros to make each text as long as the first, and their own lengths.
pub fn padded(texts: &[Vec<u32>], batch: &[usize]) -> (Vec<u32>, Vec<u32>) {
    let pad = |&text: &usize| {
        texts[text].iter().copied().chain(std::iter::repeat(0)).take(texts[batch[0]].len())
    };
    let lengths = batch.iter().map(|&text| texts[text].len() as u32);
    (batch.iter().flat_map(pad).collect(), lengths.collect())
}
