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

const HUB: &str = "https://huggingface.co";
const MODEL: &str = "Xenova/all-MiniLM-L6-v2";
/// The commit that has the files below, whatever becomes of the branch.
const REVISION: &str = "751bff37182d3f1213fa05d7196b954e230abad9";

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
/// names, and from the mirror in `HF_ENDPOINT` if there is one. `progress` gets the bytes done and the bytes in all.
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
    let mirror = std::env::var("HF_ENDPOINT").ok().filter(|mirror| !mirror.is_empty());
    download_from(&config.build().into(), mirror.as_deref().unwrap_or(HUB), &FILES, model_dir, progress)
}

fn download_from(
    agent: &Agent,
    hub: &str,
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
            let mut fetch = |revision| {
                file.fetch(agent, &file.url(hub, revision), &mut |received| progress(done + received, total))
            };
            let bytes = fetch(REVISION).or_else(|error| match error.downcast_ref() {
                // Some mirrors keep only the branch.
                Some(ureq::Error::StatusCode(_)) => fetch("main").map_err(|_| error),
                _ => Err(error),
            });
            let bytes = bytes.with_context(|| {
                format!(
                    "cannot download {}; check the network, HTTPS_PROXY and HF_ENDPOINT, or save that file as {}",
                    file.url(hub, REVISION),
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

    fn url(&self, hub: &str, revision: &str) -> String {
        format!("{}/{MODEL}/resolve/{revision}/{}{}", hub.trim_end_matches('/'), self.folder, self.name)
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

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::net::TcpListener;
    use std::thread;

    use super::*;

    const ABC: Published = Published {
        folder: "onnx/",
        name: "abc.bin",
        size: 3,
        sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    };
    const GOOD: &str = "200 OK\r\ncontent-length: 3\r\n\r\nabc";
    const MISSING: &str = "404 Not Found\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";

    /// Answers a request for each revision in turn, then closes its port.
    fn serve(answers: Vec<(&'static str, &'static str)>) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}/", listener.local_addr().unwrap());
        thread::spawn(move || {
            for (revision, response) in answers {
                let (mut stream, _) = listener.accept().unwrap();
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                assert_eq!(request[0], format!("GET /{MODEL}/resolve/{revision}/onnx/abc.bin HTTP/1.1"));
                write!(stream, "HTTP/1.1 {response}").unwrap();
            }
        });
        address
    }

    fn serve_once(response: &'static str) -> String {
        serve(vec![(REVISION, response)])
    }

    /// Gives the last progress report.
    fn fetch(repository: &str, model_dir: &Path) -> Result<(u64, u64)> {
        let agent = Agent::config_builder().proxy(None).build().into();
        let mut last = (0, 0);
        download_from(&agent, repository, &[ABC], model_dir, &mut |done, total| last = (done, total))?;
        Ok(last)
    }

    #[test]
    fn downloads_started_together_fetch_once() {
        let (folder, repository) = (tempfile::tempdir().unwrap(), serve_once(GOOD));
        let model_dir = folder.path().join("new/model");
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert_eq!(fetch(&repository, &model_dir).unwrap(), (3, 3)));
            }
        });
        assert_eq!(fs::read(ABC.path(&model_dir)).unwrap(), b"abc");
    }

    #[test]
    fn a_damaged_file_is_fetched_again() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(ABC.path(folder.path()), "abd").unwrap();
        fetch(&serve_once(GOOD), folder.path()).unwrap();
        assert_eq!(fs::read(ABC.path(folder.path())).unwrap(), b"abc");
    }

    #[test]
    fn a_mirror_without_the_revision_is_asked_for_the_branch() {
        for (branch, is_kept) in [(GOOD, true), ("200 OK\r\ncontent-length: 3\r\n\r\nnew", false)] {
            let folder = tempfile::tempdir().unwrap();
            let fetched = fetch(&serve(vec![(REVISION, MISSING), ("main", branch)]), folder.path());
            assert_eq!((fetched.is_ok(), ABC.path(folder.path()).exists()), (is_kept, is_kept));
        }
    }

    #[test]
    fn a_bad_answer_is_explained_and_not_kept() {
        for (response, cause) in [
            (MISSING, "404"),
            ("200 OK\r\ncontent-length: 3\r\n\r\nabd", "wrong SHA-256"),
            ("200 OK\r\ncontent-length: 12\r\n\r\nabc, sign in", "wrong SHA-256"),
            ("200 OK\r\ncontent-length: 3\r\n\r\na", "disconnected"),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let error = format!("{:#}", fetch(&serve_once(response), folder.path()).unwrap_err());
            assert!(error.starts_with("cannot download http") && error.contains(cause), "{error}");
            assert!(!ABC.path(folder.path()).exists());
        }
    }

    #[test]
    fn only_files_of_full_size_count_as_downloaded() {
        let folder = tempfile::tempdir().unwrap();
        for file in FILES {
            let copy = File::create(file.path(folder.path())).unwrap();
            assert!(!is_downloaded(folder.path()));
            copy.set_len(file.size).unwrap();
        }
        assert!(is_downloaded(folder.path()));
    }
}
