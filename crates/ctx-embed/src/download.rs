//! The two published files of the model: where they come from and how to know them.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ring::digest::{SHA256, digest};
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use crate::staged::Staged;

const REPOSITORY: &str = "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main";

pub const WEIGHTS: Published = Published {
    folder: "onnx/",
    name: "model_quantized.onnx",
    size: 22_972_370,
    sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
};
pub const TOKENIZER: Published = Published {
    folder: "",
    name: "tokenizer.json",
    size: 711_661,
    sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
};
pub const FILES: [Published; 2] = [TOKENIZER, WEIGHTS];

/// How long a server may stay silent. A slow download that keeps moving is left to finish.
const PATIENCE: Duration = Duration::from_secs(30);

/// Whether both files are in `model_dir` at their full size. It does not read them.
pub fn is_downloaded(model_dir: &Path) -> bool {
    FILES.iter().all(|file| fs::metadata(file.path(model_dir)).is_ok_and(|found| found.len() == file.size))
}

/// Fetches whichever files are missing from `model_dir` or damaged, through any proxy that the environment
/// names. `progress` gets the bytes done and the bytes in all.
pub fn download(model_dir: &Path, progress: &mut dyn FnMut(u64, u64)) -> Result<()> {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, which a public, hashed file can spare"
    )]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .timeout_resolve(Some(PATIENCE))
        .timeout_connect(Some(PATIENCE))
        .timeout_per_write(Some(PATIENCE))
        .timeout_per_read(Some(PATIENCE));
    download_from(&config.build().into(), REPOSITORY, &FILES, model_dir, progress)
}

fn download_from(
    agent: &Agent,
    repository: &str,
    files: &[Published],
    model_dir: &Path,
    progress: &mut dyn FnMut(u64, u64),
) -> Result<()> {
    let total = files.iter().map(|file| file.size).sum();
    let mut done = 0;
    for file in files {
        let path = file.path(model_dir);
        // Looking before locking spares a read-only folder; looking after spares a second download.
        if file.read(model_dir).is_err()
            && let staged = Staged::lock(&path)?
            && file.read(model_dir).is_err()
        {
            let url = format!("{repository}/{}{}", file.folder, file.name);
            let bytes = file
                .fetch(agent, &url, &mut |received| progress(done + received, total))
                .with_context(|| {
                    format!(
                        "cannot download {url}; check the network and HTTPS_PROXY, or save that file as {}",
                        path.display()
                    )
                })?;
            staged.replace(|mut output: &File| {
                output.write_all(&bytes).with_context(|| format!("cannot write {}", path.display()))
            })?;
        }
        done += file.size;
        progress(done, total);
    }
    Ok(())
}

pub struct Published {
    folder: &'static str,
    name: &'static str,
    size: u64,
    sha256: &'static str,
}

impl Published {
    pub fn path(&self, model_dir: &Path) -> PathBuf {
        model_dir.join(self.name)
    }

    /// Reads the local copy, which must be the published file: stored vectors are comparable with no other.
    pub fn read(&self, model_dir: &Path) -> Result<Vec<u8>> {
        let path = self.path(model_dir);
        let mut bytes = Vec::with_capacity(self.size as usize);
        File::open(&path)
            .and_then(|file| file.take(self.size + 1).read_to_end(&mut bytes))
            .with_context(|| self.unreadable(model_dir))?;
        ensure!(
            self.matches(&bytes),
            "{} is damaged or belongs to another model (wrong SHA-256); delete it and download the model again",
            path.display()
        );
        Ok(bytes)
    }

    pub fn unreadable(&self, model_dir: &Path) -> String {
        format!("cannot read {}; download the model first", self.path(model_dir).display())
    }

    fn fetch(&self, agent: &Agent, url: &str, progress: &mut dyn FnMut(u64)) -> Result<Vec<u8>> {
        let mut body = agent.get(url).call()?.into_body().into_reader().take(self.size + 1);
        let mut bytes = Vec::with_capacity(self.size as usize);
        while body.by_ref().take(1 << 16).read_to_end(&mut bytes)? > 0 {
            progress(self.size.min(bytes.len() as u64));
        }
        ensure!(self.matches(&bytes), "the server sent something else (wrong SHA-256)");
        Ok(bytes)
    }

    fn matches(&self, bytes: &[u8]) -> bool {
        let hex: String = digest(&SHA256, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        hex == self.sha256
    }
}
