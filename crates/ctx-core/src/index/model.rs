//! The one place that opens the embedding model.

use anyhow::Result;
use ctx_embed::Embedder;
use ctx_text::redact::redact;

use crate::Workspace;

/// Whether search goes by meaning as well as by words.
#[derive(Clone, Debug, PartialEq)]
pub enum Availability {
    Ready,
    /// The user turned it off.
    Off,
    /// What is missing, and what to do about it.
    Missing(String),
}

/// The model, unless it is turned off or absent. Never downloads it, but may take a moment to prepare it: a hook uses
/// [`prepared`].
pub fn open(workspace: &Workspace) -> Result<Embedder, Availability> {
    let env = &workspace.env;
    let model = env.model_dir();
    if !workspace.config.meaning {
        return Err(Availability::Off);
    }
    if !ctx_embed::is_downloaded(&model) {
        return Err(Availability::Missing(match env.given_model_dir {
            Some(_) => {
                format!("CTX_MODEL_DIR ({}) lacks model_quantized.onnx or tokenizer.json", model.display())
            }
            None if env.offline => {
                "the model is not downloaded; run `ctx index` without CTX_OFFLINE".to_owned()
            }
            None => "the model is not downloaded; run `ctx index`".to_owned(),
        }));
    }
    Embedder::open(&model, &env.model_cache()).map_err(|error| Availability::Missing(format!("{error:#}")))
}

/// For hooks, which cannot wait for the model to be converted.
pub fn prepared(Workspace { config, env, .. }: &Workspace) -> Option<Embedder> {
    config.meaning.then(|| Embedder::open_prepared(&env.model_dir(), &env.model_cache()))?
}

/// Like [`open`], and downloads the model first if it is wanted, missing and allowed.
pub fn fetch(workspace: &Workspace, progress: &mut dyn FnMut(u64, u64)) -> Result<Embedder, Availability> {
    let env = &workspace.env;
    match open(workspace) {
        Err(Availability::Missing(_)) if !env.offline && env.given_model_dir.is_none() => {
            // A mirror's address may hold a password.
            ctx_embed::download(&env.model_dir(), progress)
                .map_err(|error| Availability::Missing(redact(&format!("{error:#}")).into_owned()))?;
            open(workspace)
        }
        opened => opened,
    }
}
