//! Reads the published model into the steps that the encoder takes.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result};
use rten_onnx::onnx::{ModelProto, TensorProto};

use crate::attention::HEAD_SIZE;
use crate::download::{TOKENIZER, WEIGHTS};
use crate::rows::Affine;
use crate::{DIMENSIONS, MAX_TOKENS, Vector};

pub const LAYERS: usize = 6;

/// How many times wider than `DIMENSIONS` the feed-forward layer is.
pub const HIDDEN_SLICES: usize = 4;

/// The level that stands for zero in the embedding tables.
const TABLE_ZERO: f32 = 128.0;

#[cfg_attr(test, derive(Clone))]
pub struct Model {
    pub vocabulary: BTreeMap<String, u64>,
    /// A row of levels for each token id, to be read with [`table_value`].
    pub words: Vec<u8>,
    pub word_scale: f32,
    /// What is added to the token at each of the [`MAX_TOKENS`] positions.
    pub positions: Vec<Vector>,
    pub steps: Vec<Step>,
}

/// A product with a square, row-major matrix, or a layer norm if there is no matrix.
#[cfg_attr(test, derive(Clone))]
pub struct Step {
    pub weights: Option<Vec<i8>>,
    pub affine: Affine,
}

pub fn table_value(level: u8, scale: f32) -> f32 {
    (f32::from(level) - TABLE_ZERO) * scale
}

impl Model {
    /// Both files are checked against their hashes first, so the names and shapes below are certain.
    pub fn read(model_dir: &Path) -> Result<Self> {
        let mut tokenizer: serde_json::Value = serde_json::from_slice(&TOKENIZER.read(model_dir)?)?;
        let vocabulary = serde_json::from_value(tokenizer["model"]["vocab"].take())?;
        let tensors = Tensors::parse(&WEIGHTS.read(model_dir)?)?;

        let (words, word_scale) = tensors.table("word")?;
        let (places, place_scale) = tensors.table("position")?;
        let (kinds, kind_scale) = tensors.table("token_type")?;
        let position = |place: &[u8]| {
            std::array::from_fn(|at| table_value(place[at], place_scale) + table_value(kinds[at], kind_scale))
        };
        let positions = places.chunks_exact(DIMENSIONS).take(MAX_TOKENS).map(position).collect();

        let mut steps = vec![tensors.norm("embeddings")?];
        for layer in 0..LAYERS {
            let part = |name: &str| format!("encoder.layer.{layer}.{name}");
            let mut query = tensors.tile(&part("attention.self.query"), 0, 0)?;
            query.affine.as_flattened_mut().iter_mut().for_each(|value| *value /= (HEAD_SIZE as f32).sqrt());
            steps.push(query);
            for name in ["attention.self.key", "attention.self.value", "attention.output.dense"] {
                steps.push(tensors.tile(&part(name), 0, 0)?);
            }
            steps.push(tensors.norm(&part("attention.output"))?);
            for slice in 0..HIDDEN_SLICES {
                steps.push(tensors.tile(&part("intermediate.dense"), 0, slice)?);
                steps.push(tensors.tile(&part("output.dense"), slice, 0)?);
            }
            steps.push(tensors.norm(&part("output"))?);
        }
        Ok(Self { vocabulary, words, word_scale, positions, steps })
    }
}

struct Tensors {
    by_name: HashMap<String, TensorProto>,
    /// Matrices have only numbers for names, so they are found by the node that multiplies with them.
    matrix_of_node: HashMap<String, String>,
}

impl Tensors {
    fn parse(onnx: &[u8]) -> Result<Self> {
        let graph = ModelProto::parse_buf(onnx)?.graph.context("the model has no graph")?;
        let matrices = graph
            .node
            .into_iter()
            .filter_map(|node| Some((node.name?, node.input.get(1)?.strip_suffix("_quantized")?.to_owned())));
        let tensors = graph.initializer.into_iter().filter_map(|tensor| Some((tensor.name.clone()?, tensor)));
        Ok(Self { by_name: tensors.collect(), matrix_of_node: matrices.collect() })
    }

    fn table(&self, kind: &str) -> Result<(Vec<u8>, f32)> {
        let name = format!("embeddings.{kind}_embeddings.weight");
        Ok((self.bytes(&format!("{name}_quantized"))?, self.floats(&format!("{name}_scale"))?[0]))
    }

    fn norm(&self, part: &str) -> Result<Step> {
        let vector = |name: &str| self.slice(&format!("{part}.LayerNorm.{name}"), 0);
        Ok(Step { weights: None, affine: [vector("weight")?, vector("bias")?] })
    }

    /// The square of a layer's matrix that takes one slice of its inputs to one slice of its outputs.
    fn tile(&self, part: &str, input_slice: usize, output_slice: usize) -> Result<Step> {
        let node = format!("/{}/MatMul_quant", part.replace('.', "/").replace("layer/", "layer."));
        let matrix =
            self.matrix_of_node.get(&node).with_context(|| format!("the model has no node {node}"))?;
        let width = self.floats(&format!("{matrix}_scale"))?.len();
        let mut weights = Vec::with_capacity(DIMENSIONS * DIMENSIONS);
        let levels = self.bytes(&format!("{matrix}_quantized"))?;
        for row in levels.chunks_exact(width).skip(input_slice * DIMENSIONS).take(DIMENSIONS) {
            weights.extend_from_slice(bytemuck::cast_slice(&row[output_slice * DIMENSIONS..][..DIMENSIONS]));
        }
        let scales = self.slice(&format!("{matrix}_scale"), output_slice)?;
        // The products of all input slices are added up, and only one may bring the bias.
        let biases = match input_slice {
            0 => self.slice(&format!("{part}.bias"), output_slice)?,
            _ => [0.0; DIMENSIONS],
        };
        Ok(Step { weights: Some(weights), affine: [scales, biases] })
    }

    fn slice(&self, name: &str, index: usize) -> Result<Vector> {
        Ok(self.floats(name)?.as_chunks().0[index])
    }

    fn floats(&self, name: &str) -> Result<Vec<f32>> {
        let tensor = self.tensor(name)?;
        Ok(match &tensor.raw_data {
            Some(raw) => raw.borrow().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect(),
            None => tensor.float_data.clone(),
        })
    }

    fn bytes(&self, name: &str) -> Result<Vec<u8>> {
        let raw = self.tensor(name)?.raw_data.as_ref().with_context(|| format!("{name} has no data"))?;
        Ok(raw.borrow().clone())
    }

    fn tensor(&self, name: &str) -> Result<&TensorProto> {
        self.by_name.get(name).with_context(|| format!("the model has no tensor {name}"))
    }
}
