//! Tokens that tell their issuer by how they start.

use super::Spans;
use super::shape::{VALUE_LIMIT, is_token, looks_random};
use crate::words::is_one_of;

/// Every token has a run of at least this many letters, digits, `_` and `-`.
const SHORTEST: usize = 16;

pub(super) struct Issuer {
    /// Separated by `|`.
    pub starts: &'static str,
    /// The fewest characters after the start.
    pub length: usize,
    /// What it may hold besides letters, digits, `_` and `-`.
    pub signs: &'static str,
}

const fn issuer(starts: &'static str, length: usize, signs: &'static str) -> Issuer {
    Issuer { starts, length, signs }
}

/// The tests make a sample of each.
#[rustfmt::skip]
pub(super) const ISSUERS: &[Issuer] = &[
    issuer("AKIA|ASIA|ABIA|ACCA|LTAI", 16, ""),                                        // AWS, Alibaba
    issuer("ABSK|IQoJb3Jp|FwoGZXIv", 60, "+/="),                                       // AWS Bedrock and sessions
    issuer("AIza|GOCSPX-", 24, ""),                                                    // Google
    issuer("ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", 16, ""),                            // GitHub
    issuer("glpat-|gldt-|glrt-|glptt-|glcbt-|gloas-", 16, "."),                        // GitLab
    issuer("sk-|gsk_|xai-|hf_|r8_|pplx-|nvapi-|pcsk_|lsv2_|tvly-|csk-", 20, ""),       // model providers
    issuer("sk_live_|sk_test_|rk_live_|rk_test_|whsec_", 12, ""),                      // Stripe
    issuer("xoxb-|xoxp-|xoxa-|xoxr-|xoxs-|xoxc-|xoxe-|xapp-", 12, ""),                 // Slack
    issuer("npm_|pypi-|rubygems_|dckr_pat_|CLOJARS_", 24, ""),                         // package registries
    issuer("dop_v1_|doo_v1_|dor_v1_|nfp_|rnd_|HRKU-|vercel_blob_rw_", 24, ""),         // hosting
    issuer("sbp_|sb_secret_|pscale_tkn_|pscale_pw_|napi_|npg_|dapi", 24, ""),          // databases
    issuer("shpat_|shpss_|shpca_|shppa_|sq0atp-|sq0csp-", 20, ""),                     // Shopify, Square
    issuer("lin_api_|ntn_|secret_|figd_|PMAK-|NRAK-|xkeysib-|phx_|sgp_", 24, ""),      // other services
    issuer("ATATT3|sntrys_|sntryu_|glsa_|glc_|fm2_|ops_eyJ", 32, "+/="),               // Atlassian, Sentry, Grafana, Fly, 1Password
    issuer("tskey-|AGE-SECRET-KEY-|pul-|bkua_", 20, ""),                               // Tailscale, age, Pulumi, Buildkite
];

/// Text that the issuer's own comes right after.
#[rustfmt::skip]
pub(super) const LEAD_INS: &[(&str, &str)] = &[
    ("SG.", "."), ("ya29.", "."), ("hvs.", ""), ("hvb.", ""), ("dp.pt.", ""), ("dp.st.", "."), (".atlasv1.", ""), ("1//", ""),
    ("Bearer ", ".+/=~"), ("bearer ", ".+/=~"),
];

/// Addresses that are secret from here on.
pub(super) const WEBHOOKS: &[&str] =
    &["//hooks.", "hooks.slack.com/", "/webhooks/", "/webhook/", "/IncomingWebhook/", "/hooks/"];

const IN_TOKEN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 128_u8 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
        byte += 1;
    }
    table
};

/// The first two bytes of every start in [`ISSUERS`], which rule out most words at once.
static OPENINGS: [u128; 128] = {
    let (mut table, mut row) = ([0; 128], 0);
    while row < ISSUERS.len() {
        let (starts, mut at) = (ISSUERS[row].starts.as_bytes(), 0);
        while at < starts.len() {
            if at == 0 || starts[at - 1] == b'|' {
                table[starts[at] as usize] |= 1 << starts[at + 1];
            }
            at += 1;
        }
        row += 1;
    }
    table
};

pub fn find(text: &str, spans: &mut Spans) {
    let bytes = text.as_bytes();
    let mut start = 0;
    // Looking back from the far end of a window skips most of the text unread.
    while let Some(window) = bytes.get(start..start + SHORTEST) {
        if let Some(gap) = window.iter().rposition(|byte| !IN_TOKEN[*byte as usize]) {
            start += gap + 1;
            continue;
        }
        let end = run_end(text, start, "");
        let found = led_in(text, start, end)
            .or_else(|| starts(text, start, end).find_map(|start| issued(text, start, end)))
            .or_else(|| is_self_named(&text[start..end]).then_some(start..end));
        start = found.as_ref().map_or(end, |span| span.end.max(end));
        spans.extend(found);
    }
}

/// Where a token may start in a run: also after `_`, `-`, and what is left of `\n`, `%3D` or a colour code.
fn starts(text: &str, start: usize, end: usize) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    let escape = match bytes[..start].last() {
        Some(b'\\') => Some(start + 1),
        Some(b'%') => Some(start + 2),
        Some(b'[' | b';') => {
            bytes[start..start + 4].iter().position(|byte| *byte == b'm').map(|at| start + at + 1)
        }
        _ => None,
    };
    let inner = (start + 1..(start + 40).min(end - SHORTEST + 1))
        .filter(move |at| matches!(bytes[at - 1], b'_' | b'-'));
    [start].into_iter().chain(escape).chain(inner)
}

fn issued(text: &str, start: usize, end: usize) -> Option<std::ops::Range<usize>> {
    let run = &text[start..end];
    if run.starts_with("eyJ") {
        // A JWT has three parts, and an encrypted one five.
        let end = run_end(text, start, ".");
        return (text[start..end].matches('.').count() >= 2).then_some(start..end);
    }
    if OPENINGS[run.as_bytes()[0] as usize] >> run.as_bytes()[1] & 1 == 0 {
        return None;
    }
    ISSUERS.iter().find_map(|issuer| {
        let opening = issuer.starts.split('|').find(|opening| run.starts_with(opening))?;
        let end = if issuer.signs.is_empty() { end } else { run_end(text, end, issuer.signs) };
        let rest = &text[start + opening.len()..end];
        let fits = match opening.ends_with(['_', '-']) {
            _ if !issuer.signs.is_empty() && rest.len() > VALUE_LIMIT => true,
            true => is_generated(rest),
            // Encoded data holds any four letters sooner or later.
            false if text[..start].ends_with(['+', '/']) && text[end..].starts_with(['+', '/']) => false,
            false if issuer.length == 16 => {
                rest.len() <= 20 && rest.bytes().all(|byte| byte.is_ascii_alphanumeric()) && is_varied(rest)
            }
            false => is_generated(rest) && (!issuer.signs.is_empty() || rest.len() <= 40),
        };
        (rest.len() >= issuer.length && fits).then_some(start..end)
    })
}

/// An unlisted issuer's token that says what it is, as in `acme_live_…` or `key-…`.
fn is_self_named(run: &str) -> bool {
    const KINDS: &str = "live|sk|pat|key|api|apikey|token|tok|secret";
    const SHORTEST_BODY: usize = 24;
    run.rsplit_once(['_', '-']).is_some_and(|(start, body)| {
        body.len() >= SHORTEST_BODY
            && start.len() <= SHORTEST
            && start.split(['_', '-']).any(|part| is_one_of(part, KINDS))
            && !start.contains("pk_")
            && !start.contains("pub")
            && is_token(body)
    })
}

fn led_in(text: &str, start: usize, end: usize) -> Option<std::ops::Range<usize>> {
    let (before, run) = (&text[..start], &text[start..end]);
    match before.as_bytes().last()? {
        b'.' | b' ' | b'/' => {}
        // A Telegram bot's number comes before its token.
        b':' => {
            let is_bot = before[..start - 1].ends_with(|c: char| c.is_ascii_digit())
                && run.starts_with("AA")
                && (34..=36).contains(&run.len());
            return is_bot.then_some(start..end);
        }
        _ => return None,
    }
    if let Some((lead_in, signs)) = LEAD_INS.iter().find(|(lead_in, _)| before.ends_with(lead_in)) {
        let is_inside_data = before[..start - lead_in.len()]
            .ends_with(|c: char| c.is_ascii_alphanumeric() || c == '+' || c == '/');
        return (is_generated(run)
            && (!is_inside_data || lead_in.starts_with('.') || lead_in.ends_with(' ')))
        .then(|| start..run_end(text, end, signs));
    }
    if before.ends_with('/') && run.len() >= 20 && looks_random(run) {
        let address = super::shape::line_before(text, start).rsplit(' ').next()?;
        let is_webhook = WEBHOOKS.iter().any(|webhook| address.contains(webhook));
        return (is_webhook && (address.contains("://") || address.contains(".com/"))).then_some(start..end);
    }
    None
}

/// Not words, as in `sk-learn-compatible-estimator`, nor a row of `x`.
fn is_generated(rest: &str) -> bool {
    let is_unwordly = |part: &str| {
        let has_digit = part.contains(|c: char| c.is_ascii_digit());
        part.len() >= 20 || (part.len() >= 10 && has_digit)
    };
    let has_both_cases =
        rest.contains(|c: char| c.is_ascii_lowercase()) && rest.contains(|c: char| c.is_ascii_uppercase());
    is_varied(rest) && (rest.split(['_', '-']).any(is_unwordly) || (has_both_cases && looks_random(rest)))
}

fn is_varied(rest: &str) -> bool {
    !rest.contains("xxxxxx") && !rest.contains("XXXXXX")
}

fn run_end(text: &str, from: usize, signs: &str) -> usize {
    let is_inside = |byte: &u8| IN_TOKEN[*byte as usize] || signs.as_bytes().contains(byte);
    let length = text.as_bytes()[from..].iter().take_while(|byte| is_inside(byte)).count();
    from + text[from..from + length].trim_end_matches('.').len()
}
