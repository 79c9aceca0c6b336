//! Reading a model's folder.

use super::Failure;
use safetensors::{Dtype, SafeTensors};
use serde_json::Value;
use std::fs;
use std::path::Path;

/// The sizes of a BERT encoder.
#[derive(Clone, Copy)]
pub struct Config {
    pub words: usize,
    pub positions: usize,
    pub types: usize,
    pub width: usize,
    pub inner: usize,
    pub heads: usize,
    pub layers: usize,
    pub epsilon: f32,
    /// The most tokens of a text that count.
    pub most_tokens: usize,
}

/// Settings that the encoder does not vary: a file, a key, and the value that it must have if any.
const FIXED: [(&str, &str, &str); 8] = [
    ("config.json", "model_type", "\"bert\""),
    ("config.json", "hidden_act", "\"gelu\""),
    ("config.json", "position_embedding_type", "\"absolute\""),
    ("tokenizer_config.json", "do_lower_case", "true"),
    ("tokenizer_config.json", "tokenize_chinese_chars", "true"),
    ("1_Pooling/config.json", "pooling_mode_mean_tokens", "true"),
    ("1_Pooling/config.json", "pooling_mode_cls_token", "false"),
    ("1_Pooling/config.json", "pooling_mode_max_tokens", "false"),
];

/// Reads a file and makes sense of it. Any error names it.
pub fn read<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T, Failure>) -> Result<T, Failure> {
    let parsed = fs::read(path).map_err(Into::into).and_then(|bytes| parse(&bytes));
    parsed.map_err(|error| format!("cannot read {}: {error}", path.display()).into())
}

impl Config {
    pub fn read(folder: &Path) -> Result<Self, Failure> {
        let optional = |file: &str| match folder.join(file) {
            path if path.exists() => read(&path, |it| Ok(serde_json::from_slice::<Value>(it)?)),
            _ => Ok(Value::Null),
        };
        for (file, key, wanted) in FIXED {
            let found = optional(file)?.get(key).map(Value::to_string);
            if let Some(found) = found.filter(|found| found != wanted) {
                return Err(format!("`{key}` in {file} is {found}, and only {wanted} works").into());
            }
        }
        if optional("tokenizer_config.json")?["strip_accents"] == false {
            return Err("`strip_accents` in tokenizer_config.json must not be false".into());
        }
        for module in optional("modules.json")?.as_array().into_iter().flatten() {
            let kind = module["type"].as_str().unwrap_or_default();
            if !matches!(kind.rsplit('.').next(), Some("Transformer" | "Pooling" | "Normalize")) {
                return Err(format!("modules.json has a `{kind}`, which the encoder lacks").into());
            }
        }
        let most_tokens = optional("sentence_bert_config.json")?["max_seq_length"].as_u64();
        read(&folder.join("config.json"), |bytes| {
            let json: Value = serde_json::from_slice(bytes)?;
            let size = |key: &str| {
                let size = json[key].as_u64().filter(|size| (1..1 << 24).contains(size));
                size.map(|it| it as usize).ok_or(format!("`{key}` is missing, or is not a size"))
            };
            let positions = size("max_position_embeddings")?;
            let config = Self {
                words: size("vocab_size")?,
                positions,
                types: size("type_vocab_size")?,
                width: size("hidden_size")?,
                inner: size("intermediate_size")?,
                heads: size("num_attention_heads")?,
                layers: size("num_hidden_layers")?,
                epsilon: json["layer_norm_eps"].as_f64().unwrap_or(1e-12) as f32,
                most_tokens: most_tokens.map_or(positions, |it| positions.min(it as usize)).max(2),
            };
            match config.width.is_multiple_of(config.heads) {
                true => Ok(config),
                false => Err("the heads do not divide `hidden_size`".into()),
            }
        })
    }
}

/// The numbers of a tensor, which must have this shape.
pub fn floats(file: &SafeTensors, name: &str, shape: &[usize]) -> Result<Vec<f32>, Failure> {
    let tensor = file.tensor(name)?;
    if (tensor.dtype(), tensor.shape()) != (Dtype::F32, shape) {
        let found = format!("{:?} {:?}", tensor.dtype(), tensor.shape());
        return Err(format!("`{name}` is {found}, and not F32 {shape:?}").into());
    }
    Ok(tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect())
}
