//! Removes secrets and `<private>` spans.
//!
//! One pass finds the cues, such as a telling word or a flag. The text around each is then read for a value, and the
//! value's shape decides: the weaker the cue, the more it has to look like a secret.

mod addresses;
mod assigned;
mod code;
mod commands;
mod cues;
mod keys;
mod logins;
mod name;
mod pieces;
mod plain;
mod printers;
mod private;
mod prose;
mod scan;
mod shape;
mod tables;
#[cfg(test)]
mod tests;
mod tokens;

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use crate::words::is_one_of;
use cues::Cue;
use name::Name;
pub use printers::prints_secret;

pub const SECRET: &str = "[redacted]";
pub const PRIVATE: &str = "[private]";

type Spans = Vec<Range<usize>>;

/// The text with a marker for each secret and private span. It has as many lines as before.
pub fn redact(text: &str) -> Cow<'_, str> {
    // Removing one span can bring a name and its value together, so go on until nothing is left.
    const PASSES: usize = 8;
    let mut text = Cow::Borrowed(text);
    for _ in 0..PASSES {
        let found =
            replace(&text, private::find(&text), PRIVATE).or_else(|| replace(&text, secrets(&text), SECRET));
        let Some(replaced) = found else { break };
        text = replaced.into();
    }
    text
}

/// What [`redact`] takes out of the text and would not know by itself elsewhere, each with its marker. A plain word that
/// is a password here may be anything there.
pub fn hidden_values(text: &str) -> Vec<(&str, &'static str)> {
    let secrets = secrets(text).into_iter().map(|span| &text[span]);
    let secrets = secrets
        .filter(|value| shape::is_password(value) || shape::is_phrase(value) || shape::is_token(value));
    let private = private::find(text).into_iter().map(|span| (private::inside(&text[span]), PRIVATE));
    secrets.map(|value| (value, SECRET)).chain(private).collect()
}

/// Whether a file holds secrets by its very name.
pub fn is_secret_file(path: &Path) -> bool {
    const NAMES: &str = ".envrc|.netrc|_netrc|.npmrc|.pypirc|.pgpass|.my.cnf|.htpasswd|.git-credentials|.dockercfg|.s3cfg|.boto\
        |.vault-token|.dev.vars|credentials|kubeconfig|secring.gpg";
    const EXTENSIONS: &str = "env|pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|ovpn|tfvars|tfstate";
    const DATA: &str = "json|yaml|yml|toml|ini|xml|csv|txt|properties";
    const STEMS: &str = "secret|secrets|credentials|.credentials|service-account|service_account|serviceaccount|serviceaccountkey";
    const HARMLESS: &str = "example|examples|sample|template|tmpl|tpl|dist|defaults|schema|pub|md";
    const CODE: &str = "ts|js|mjs|cjs|py|rs|go|rb";

    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    let is = is_one_of;
    let is_secret = is(&name, NAMES)
        || is(extension, EXTENSIONS)
        || ([".env.", ".env-", ".env_"].iter().any(|start| name.starts_with(start)) && !is(extension, CODE))
        || (["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"].iter().any(|start| name.starts_with(start))
            && !is(extension, CODE))
        || (is(extension, DATA)
            && (is(stem.rsplit('.').next().unwrap_or(stem), STEMS) || stem.starts_with("client_secret")))
        || name.ends_with(".tfstate.backup")
        || [".docker/config.json", ".kube/config", ".codex/auth.json", "gh/hosts.yml"]
            .iter()
            .any(|end| path.ends_with(end));
    is_secret && !name.split(['.', '-', '_']).any(|part| is(part, HARMLESS))
}

fn secrets(text: &str) -> Spans {
    let mut spans = Vec::new();
    tokens::find(text, &mut spans);
    // Cues inside a secret are passed over, which also keeps the time linear.
    let (mut covered, mut key_end, mut manifest_end) = (0, 0, 0);
    scan::each_cue(text, |cue, at| {
        if at <= covered {
            return;
        }
        let found = match cue {
            Cue::Word(_) | Cue::Foreign(_) => Name::around(text, cue, at).and_then(|name| {
                assigned::find(text, &name)
                    .or_else(|| code::find(text, &name))
                    .or_else(|| commands::after_name(text, &name))
                    .or_else(|| {
                        tables::column(text, &name, &mut spans);
                        spans.extend(prose::before(text, &name));
                        spans.extend(
                            prose::after(text, &name).or_else(|| logins::in_later_string(text, &name)),
                        );
                        None
                    })
            }),
            Cue::Login => {
                logins::find(text, at, &mut spans);
                None
            }
            Cue::Sql => commands::in_sql(text, at),
            Cue::Flag => commands::after_short_flag(text, at),
            Cue::Url => addresses::in_url(text, at),
            Cue::Pgpass => addresses::in_pgpass(text, at),
            Cue::Manifest => {
                if at > manifest_end {
                    manifest_end = tables::manifest(text, manifest_end, at, &mut spans);
                }
                None
            }
            Cue::Hash => keys::hash(text, at),
            Cue::PrivateKey => {
                let key = keys::armoured(text, key_end, at);
                key_end = key.as_ref().map_or(at, |key| key.end);
                key
            }
            Cue::PuttyKey => keys::body(text, at),
        };
        covered = found.as_ref().map_or(covered, |span| span.end);
        spans.extend(found);
    });
    spans.extend(
        memchr::memchr_iter(b'@', text.as_bytes()).filter_map(|at| addresses::before_host(text, at + 1)),
    );
    spans
}

/// `None` if there is nothing to replace.
fn replace(text: &str, mut spans: Spans, marker: &str) -> Option<String> {
    if spans.is_empty() {
        return None;
    }
    spans.sort_by_key(|span| span.start);
    let (mut kept, mut at) = (String::with_capacity(text.len()), 0);
    for span in spans {
        if span.start >= at {
            kept += &text[at..span.start];
            kept += marker;
            at = span.start;
        }
        let end = span.end.max(at);
        for line in text[at..end].split_inclusive('\n').filter(|line| line.ends_with('\n')) {
            kept += if line.ends_with("\r\n") { "\r\n" } else { "\n" };
        }
        at = end;
    }
    kept += &text[at..];
    Some(kept)
}
