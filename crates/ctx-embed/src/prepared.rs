//! The converted model on disk: a header, then positions, steps, word rows and the vocabulary.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use bytemuck::{cast_slice, cast_slice_mut};
use rten_tensor::Matrix;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::download::FILES;
use crate::model::{Model, table_value};
use crate::rows::Affine;
use crate::staged::Staged;
use crate::tile::{self, Tile};
use crate::tokenizer::Tokenizer;
use crate::{DIMENSIONS, MAX_TOKENS, Vector};

pub const FILE_NAME: &str = "all-MiniLM-L6-v2.prepared";

/// Raise this with any change to what the file holds.
const FORMAT: u64 = 1;

const POSITIONS_AT: u64 = size_of::<HeaderWords>() as u64;
const STEPS_AT: u64 = POSITIONS_AT + (MAX_TOKENS * size_of::<Vector>()) as u64;

/// A file known to be sound gets this modification time, which any later write replaces. So only a file
/// that was changed or copied has to be hashed in full.
fn sealed_time() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_600_000_000)
}

pub struct Prepared {
    pub tokenizer: Tokenizer,
    file: File,
    header: Header,
}

impl Prepared {
    /// Gives `None` unless the file is whole and was made from this model, for this CPU.
    pub fn open(model_dir: &Path, cache_dir: &Path) -> Option<Self> {
        let file = File::open(cache_dir.join(FILE_NAME)).ok()?;
        let metadata = file.metadata().ok()?;
        let header = Header::read(&file)?;
        if header.length != metadata.len() || header.origin != origin(model_dir).ok()? {
            return None;
        }
        if metadata.modified().ok()? != sealed_time() {
            if hash_body(&file, header.length).ok()? != header.body_hash {
                return None;
            }
            // If this fails, the next process hashes the file again.
            let _ = file.set_modified(sealed_time());
        }
        // Noise in the weights gives a wrong vector, but in an fst it may panic: always check that part.
        let mut vocabulary = vec![0; header.length.checked_sub(header.vocabulary_at)? as usize];
        file.read_exact_at(&mut vocabulary, header.vocabulary_at).ok()?;
        if xxh3_64(&vocabulary) != header.vocabulary_hash {
            return None;
        }
        Some(Self { tokenizer: Tokenizer::new(vocabulary).ok()?, file, header })
    }

    pub fn open_or_convert(
        model_dir: &Path,
        cache_dir: &Path,
        read: impl FnOnce() -> Result<Model>,
    ) -> Result<Self> {
        if let Some(prepared) = Self::open(model_dir, cache_dir) {
            return Ok(prepared);
        }
        let origin = origin(model_dir)?;
        let path = cache_dir.join(FILE_NAME);
        let staged = Staged::lock(&path)?;
        // Another process may have done the work while this one waited.
        if let Some(prepared) = Self::open(model_dir, cache_dir) {
            return Ok(prepared);
        }
        let model = read()?;
        staged.replace(|file| {
            write(file, &model, origin).with_context(|| format!("cannot write {}", path.display()))
        })?;
        Self::open(model_dir, cache_dir)
            .with_context(|| format!("{} changed while it was being prepared; try again", path.display()))
    }

    /// Sets each row to the embedding of its token plus that of its position.
    pub fn look_up(&self, tokens: &[u32], rows: &mut [Vector]) -> io::Result<()> {
        self.file.read_exact_at(cast_slice_mut(rows.as_flattened_mut()), POSITIONS_AT)?;
        let mut levels = [0; DIMENSIONS];
        for (&token, row) in tokens.iter().zip(rows) {
            self.file
                .read_exact_at(&mut levels, self.header.words_at + u64::from(token) * DIMENSIONS as u64)?;
            for (value, level) in row.iter_mut().zip(levels) {
                *value += table_value(level, self.header.word_scale);
            }
        }
        Ok(())
    }

    pub fn steps(&self) -> Steps<'_> {
        Steps { file: &self.file, offset: STEPS_AT }
    }
}

/// Reads the model's steps in order.
pub struct Steps<'a> {
    file: &'a File,
    offset: u64,
}

impl Steps<'_> {
    pub fn read_tile(&mut self, tile: &mut Tile) -> io::Result<()> {
        self.read(tile.bytes())
    }

    pub fn read_affine(&mut self, affine: &mut Affine) -> io::Result<()> {
        self.read(cast_slice_mut(affine.as_flattened_mut()))
    }

    fn read(&mut self, buffer: &mut [u8]) -> io::Result<()> {
        self.file.read_exact_at(buffer, self.offset)?;
        self.offset += buffer.len() as u64;
        Ok(())
    }
}

struct Header {
    origin: u64,
    length: u64,
    body_hash: u64,
    words_at: u64,
    word_scale: f32,
    vocabulary_at: u64,
    vocabulary_hash: u64,
}

/// The fields of [`Header`], then their hash.
type HeaderWords = [u64; 8];

impl Header {
    fn read(file: &File) -> Option<Self> {
        let mut words = HeaderWords::default();
        file.read_exact_at(cast_slice_mut(&mut words), 0).ok()?;
        let [origin, length, body_hash, words_at, word_scale, vocabulary_at, vocabulary_hash, _] = words;
        let word_scale = f32::from_bits(word_scale as u32);
        let header = Self { origin, length, body_hash, words_at, word_scale, vocabulary_at, vocabulary_hash };
        (header.words() == words).then_some(header)
    }

    fn words(&self) -> HeaderWords {
        let Self { origin, length, body_hash, words_at, word_scale, vocabulary_at, vocabulary_hash } = *self;
        let word_scale = word_scale.to_bits().into();
        let mut words = [origin, length, body_hash, words_at, word_scale, vocabulary_at, vocabulary_hash, 0];
        words[7] = xxh3_64(cast_slice(&words));
        words
    }
}

/// A hash of everything that the file's content depends on.
fn origin(model_dir: &Path) -> Result<u64> {
    let mut facts = vec![FORMAT, tile::layout_fingerprint()];
    for file in FILES {
        let metadata = fs::metadata(file.path(model_dir)).with_context(|| file.unreadable(model_dir))?;
        facts.extend([metadata.len(), metadata.mtime() as u64, metadata.mtime_nsec() as u64]);
    }
    Ok(xxh3_64(cast_slice(&facts)))
}

fn write(file: &File, model: &Model, origin: u64) -> Result<()> {
    // Large writes let the kernel cache the file in large pages, which are quicker to read.
    let mut output = BufWriter::with_capacity(4 << 20, file);
    output.write_all(&[0; POSITIONS_AT as usize])?;
    output.write_all(cast_slice(model.positions.as_flattened()))?;
    for step in &model.steps {
        if let Some(weights) = &step.weights {
            output.write_all(Tile::pack(Matrix::from_data([DIMENSIONS; 2], &weights[..])).bytes())?;
        }
        output.write_all(cast_slice(step.affine.as_flattened()))?;
    }
    let vocabulary = Tokenizer::compile(&model.vocabulary)?;
    output.write_all(&model.words)?;
    output.write_all(&vocabulary)?;
    output.flush()?;

    let length = file.metadata()?.len();
    let vocabulary_at = length - vocabulary.len() as u64;
    let header = Header {
        origin,
        length,
        body_hash: hash_body(file, length)?,
        words_at: vocabulary_at - model.words.len() as u64,
        word_scale: model.word_scale,
        vocabulary_at,
        vocabulary_hash: xxh3_64(&vocabulary),
    };
    Ok(file.write_all_at(cast_slice(&header.words()), 0)?)
}

fn hash_body(file: &File, length: u64) -> io::Result<u64> {
    const CHUNK: usize = 1 << 17;
    let (mut hasher, mut buffer) = (Xxh3::new(), vec![0; CHUNK]);
    for offset in (POSITIONS_AT..length).step_by(CHUNK) {
        let chunk = &mut buffer[..CHUNK.min((length - offset) as usize)];
        file.read_exact_at(chunk, offset)?;
        hasher.update(chunk);
    }
    Ok(hasher.digest())
}
