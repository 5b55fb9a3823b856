//! The whole crate, on a model of random weights.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{array, thread};

use rten_simd::SimdUnaryOp;

use super::*;
use crate::attention::HEAD_SIZE;
use crate::model::{HIDDEN_SLICES, LAYERS, Model, Step, table_value};

const TEXT: &str = "the quick brown fox";

static MODEL: LazyLock<Model> = LazyLock::new(|| {
    let mut random = fastrand::Rng::with_seed(1);
    let mut bytes = |count: usize| {
        let mut bytes = vec![0; count];
        random.fill(&mut bytes);
        bytes
    };
    let words = bytes(128 * DIMENSIONS);
    let noise = |bytes: &[u8], size: f32| array::from_fn(|at| table_value(bytes[at], size / 128.0));
    let positions = (0..MAX_TOKENS).map(|_| noise(&bytes(DIMENSIONS), 0.3)).collect();
    let layer = [&[true; 4][..], &[false], &[true; 2 * HIDDEN_SLICES], &[false]].concat();
    let step = |is_product: bool| Step {
        weights: is_product
            .then(|| bytes(DIMENSIONS * DIMENSIONS).iter().map(|&byte| byte as i8 / 2).collect()),
        affine: [
            noise(&bytes(DIMENSIONS), 0.3).map(|noise| (1.0 + noise) * if is_product { 0.001 } else { 1.0 }),
            noise(&bytes(DIMENSIONS), 0.1),
        ],
    };
    let steps = [false].into_iter().chain(layer.repeat(LAYERS)).map(step).collect();
    let pieces = ('a'..='z').flat_map(|letter| [letter.to_string(), format!("##{letter}")]);
    Model { vocabulary: pieces.zip(0..).collect(), words, word_scale: 0.01, positions, steps }
});

struct Fixture {
    folder: tempfile::TempDir,
    conversions: AtomicUsize,
}

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for file in download::FILES {
            fs::write(file.path(folder.path()), "stand-in").unwrap();
        }
        Self { folder, conversions: AtomicUsize::new(0) }
    }

    fn cache_dir(&self) -> PathBuf {
        self.folder.path().join("cache")
    }

    fn open(&self) -> Embedder {
        let prepared = Prepared::open_or_convert(self.folder.path(), &self.cache_dir(), || {
            self.conversions.fetch_add(1, Ordering::Relaxed);
            Ok(MODEL.clone())
        });
        Embedder { prepared: Arc::new(prepared.unwrap()) }
    }

    fn is_prepared(&self) -> bool {
        Embedder::open_prepared(self.folder.path(), &self.cache_dir()).is_some()
    }

    fn prepared_file(&self) -> File {
        File::options().write(true).open(self.cache_dir().join(prepared::FILE_NAME)).unwrap()
    }
}

/// The encoder in plain floating point, with nothing quantised, packed or blocked.
fn plain_embedding(tokens: &[u32]) -> Vector {
    let steps = &mut MODEL.steps.iter();
    let mut next = |rows: &[Vector]| -> Vec<Vector> {
        let Step { weights, affine: [scales, biases] } = steps.next().unwrap();
        let apply = |row: &Vector| {
            let mut output = [0.0; DIMENSIONS];
            if let Some(weights) = weights {
                for (value, weights) in row.iter().zip(weights.chunks(DIMENSIONS)) {
                    output
                        .iter_mut()
                        .zip(weights)
                        .for_each(|(sum, &weight)| *sum += value * f32::from(weight));
                }
            } else {
                let mean = row.iter().sum::<f32>() / DIMENSIONS as f32;
                let variance =
                    row.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / DIMENSIONS as f32;
                output = row.map(|value| (value - mean) / variance.sqrt());
            }
            array::from_fn(|at| output[at] * scales[at] + biases[at])
        };
        rows.iter().map(apply).collect()
    };
    let add = |a: &[Vector], b: &[Vector]| -> Vec<Vector> {
        a.iter().zip(b).map(|(a, b)| array::from_fn(|at| a[at] + b[at])).collect()
    };
    let word = |&token: &u32| {
        array::from_fn(|at| table_value(MODEL.words[token as usize * DIMENSIONS + at], MODEL.word_scale))
    };
    let mut states = next(&add(&tokens.iter().map(word).collect::<Vec<_>>(), &MODEL.positions));
    for _ in 0..LAYERS {
        let mixed = plain_attention(&next(&states), &next(&states), &next(&states));
        states = add(&states, &next(&mixed));
        states = next(&states);
        let input = states.clone();
        for _ in 0..HIDDEN_SLICES {
            let mut hidden = next(&input);
            rten_vecmath::Gelu {}.map_mut(hidden.as_flattened_mut());
            states = add(&states, &next(&hidden));
        }
        states = next(&states);
    }
    rows::pool(&states)
}

fn plain_attention(queries: &[Vector], keys: &[Vector], values: &[Vector]) -> Vec<Vector> {
    let mix = |query: &Vector, at: usize| {
        let start = at - at % HEAD_SIZE;
        let weight =
            |key: &Vector| (start..start + HEAD_SIZE).map(|at| query[at] * key[at]).sum::<f32>().exp();
        let (sum, total) = keys
            .iter()
            .map(weight)
            .zip(values)
            .fold((0.0, 0.0), |(sum, total), (weight, value)| (sum + weight * value[at], total + weight));
        sum / total
    };
    queries.iter().map(|query| array::from_fn(|at| mix(query, at))).collect()
}

#[test]
fn vectors_match_plain_arithmetic() {
    let embedder = Fixture::new().open();
    for text in ["", TEXT, &TEXT.repeat(4)] {
        let closeness = cosine(&embedder.embed(text), &plain_embedding(&embedder.tokens(text, MAX_TOKENS)));
        assert!((0.99..1.0001).contains(&closeness), "{closeness} for {text:?}");
    }
    assert!(cosine(&embedder.embed(""), &embedder.embed(TEXT)) < 0.9, "the model must tell texts apart");
}

#[test]
fn a_vector_does_not_depend_on_its_batch_or_thread() {
    let embedder = Fixture::new().open();
    let texts = [3, 0, 40, 1, 14, 40, 2].map(|count| TEXT.repeat(count));
    let texts = texts.each_ref().map(String::as_str);
    let alone = texts.map(|text| embedder.embed(text));
    assert!(embedder.embed_all(&texts, MAX_TOKENS) == alone);
    assert!(rayon::scope(|_| embedder.embed_all(&texts[..2], MAX_TOKENS)) == alone[..2]);
    assert!(embedder.embed_all(&[""; 0], MAX_TOKENS).is_empty());
}

#[test]
fn a_limit_cuts_the_text() {
    let embedder = Fixture::new().open();
    assert_eq!(embedder.embed_limited(TEXT, 5), embedder.embed("the"));
    assert_eq!(embedder.embed_limited(TEXT, 0), embedder.embed(""));
    assert_eq!(embedder.tokens(&TEXT.repeat(99), usize::MAX).len(), MAX_TOKENS);
}

#[test]
fn opens_started_together_convert_once() {
    let fixture = Fixture::new();
    assert!(!fixture.is_prepared() && !fixture.cache_dir().exists());
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| fixture.open()))));
    assert!(fixture.is_prepared());
    assert_eq!(fixture.conversions.into_inner(), 1);
}

#[test]
fn a_damaged_or_stale_file_is_rebuilt() {
    let fixture = Fixture::new();
    let expected = fixture.open().embed(TEXT);
    let length = fixture.prepared_file().metadata().unwrap().len();
    let overwrite = |offset| fixture.prepared_file().write_all_at(b"noise", offset).unwrap();
    let rot = |offset| {
        let modified = fixture.prepared_file().metadata().unwrap().modified().unwrap();
        overwrite(offset);
        fixture.prepared_file().set_modified(modified).unwrap();
    };
    let faults: [(&str, &dyn Fn()); 6] = [
        ("emptied", &|| fixture.prepared_file().set_len(0).unwrap()),
        ("truncated", &|| fixture.prepared_file().set_len(length - 1).unwrap()),
        ("weights overwritten", &|| overwrite(length / 2)),
        ("header rotted", &|| rot(24)),
        ("vocabulary rotted", &|| rot(length - 30)),
        ("model replaced", &|| fs::write(download::WEIGHTS.path(fixture.folder.path()), "other").unwrap()),
    ];
    for (name, cause_fault) in faults {
        cause_fault();
        assert!(!fixture.is_prepared(), "{name}");
        assert!(fixture.open().embed(TEXT) == expected, "{name}");
    }
}

#[test]
fn a_sound_file_with_a_new_time_is_kept() {
    let fixture = Fixture::new();
    fixture.open();
    fixture.prepared_file().set_modified(std::time::SystemTime::now()).unwrap();
    assert!(fixture.is_prepared());
}

#[test]
fn damage_to_an_open_file_does_not_crash() {
    let fixture = Fixture::new();
    let embedder = fixture.open();
    let mut noise = vec![0; fixture.prepared_file().metadata().unwrap().len() as usize];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    fixture.prepared_file().write_all_at(&noise, 0).unwrap();
    assert!(embedder.embed(TEXT).iter().all(|value| value.is_finite()));
    fixture.prepared_file().set_len(1 << 20).unwrap();
    assert_eq!(embedder.embed(TEXT), [0.0; DIMENSIONS]);
}

#[test]
fn a_missing_or_foreign_model_is_named() {
    let fixture = Fixture::new();
    let error = |model_dir: &Path| Embedder::open(model_dir, &fixture.cache_dir()).err().unwrap().to_string();
    assert!(
        error(&fixture.folder.path().join("nowhere")).ends_with("tokenizer.json; download the model first")
    );
    assert!(error(fixture.folder.path()).contains("tokenizer.json is damaged or belongs to another model"));
}
