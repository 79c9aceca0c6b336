//! The encoder of the `embed` example, beside candle's BERT with the same weights and batches.

#[path = "../../../../std-shim/examples/embed/encoder.rs"]
mod encoder;
#[path = "../../../../std-shim/examples/embed/files.rs"]
#[allow(dead_code, reason = "the example also reads text")]
mod files;
#[path = "../../../../std-shim/examples/embed/kernels.rs"]
mod kernels;

use crate::{Bench, Case};
use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::BertModel;
use kernlet::stats::{Collector, Mode, observe};
use kernlet_bench::Outcome;
use kernlet_bench::contest::{Contest, best, close};
use kernlet_bench::data::words;
use std::path::PathBuf;
use std::{env, fs};

type Failure = Box<dyn std::error::Error>;

pub const CASES: &[Case] = &[("embed", embed)];

fn embed(case: &str, bench: &mut Bench) -> Outcome {
    let Some(folder) = env::var_os("KERNLET_MINILM").map(PathBuf::from) else {
        return Ok(bench.report.note("embed: not measured, for KERNLET_MINILM names no model")?);
    };
    // 64 texts of 16 to 47 tokens.
    let text = |nth: usize| words(16 + nth / 2, nth as u64).iter().map(|it| it % 30_000).collect();
    let texts: Vec<Vec<u32>> = (0..64).map(text).collect();

    let ours = encoder::Encoder::load(&bench.device, &folder)?;
    ours.warm_up(&texts, &Collector::new())?;
    let weights = fs::read(folder.join("model.safetensors"))?;
    let weights = VarBuilder::from_buffered_safetensors(weights, DType::F32, &Device::Cpu)?;
    let config = files::read(&folder.join("config.json"), |it| Ok(serde_json::from_slice(it)?))?;
    let theirs = BertModel::load(weights, &config)?;

    let wanted = by_candle(&theirs, &texts)?;
    let mut contest = Contest::new(vec![0.0; wanted.len()], wanted, close);
    contest.enter("kernlet", "", |out| ours.embed(&texts).map(|it| out.copy_from_slice(&it)));
    contest.peer("candle", "", |out| {
        out.copy_from_slice(&by_candle(&theirs, &texts).expect("it has worked once"));
    });
    let times = contest.run()?;
    if bench.variants {
        let collector = Collector::timing(0);
        let guard = observe(Mode::Execute, &collector)?;
        ours.embed(&texts)?;
        drop(guard);
        bench.report.note(&collector.profile().to_string())?;
    }
    let (ours, theirs) = best(&times, "kernlet").zip(best(&times, "candle")).ok_or("no times")?;
    Ok(bench.report.compare(case, "candle", ours, theirs)?)
}

fn by_candle(model: &BertModel, texts: &[Vec<u32>]) -> candle_core::Result<Vec<f32>> {
    let mut embeddings = vec![Vec::new(); texts.len()];
    for batch in encoder::batches(texts) {
        let (ids, lengths) = encoder::padded(texts, &batch);
        let shape = (batch.len(), ids.len() / batch.len());
        let is_own = |at: usize| f32::from(at % shape.1 < lengths[at / shape.1] as usize);
        let mask = Tensor::from_vec((0..ids.len()).map(is_own).collect(), shape, &Device::Cpu)?;
        let ids = Tensor::from_vec(ids, shape, &Device::Cpu)?;
        let tokens = model.forward(&ids, &ids.zeros_like()?, Some(&mask))?;
        let sums = mask.unsqueeze(1)?.matmul(&tokens)?.squeeze(1)?;
        let found = sums.broadcast_div(&sums.sqr()?.sum_keepdim(1)?.sqrt()?)?.to_vec2()?;
        batch.into_iter().zip(found).for_each(|(text, found)| embeddings[text] = found);
    }
    Ok(embeddings.concat())
}
