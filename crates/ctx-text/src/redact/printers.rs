//! Commands whose output is a secret. Such output is often a bare value, which no rule could tell from other text.

use std::path::Path;

use super::is_secret_file;
use crate::shell::{self, is_flag};
use crate::words::is_one_of;

/// Programs that exist to keep or make secrets.
const KEEPERS: &str = "op|vault|bao|pass|gopass|passage|bw|bws|rbw|lpass|keepassxc-cli|keeper|dcli|sops|doppler|infisical|chamber\
    |credstash|berglas|akeyless|conjur|keyring|secret-tool|kwallet-query|ansible-vault|aws-vault|pwgen|mkpasswd|htpasswd|oathtool|age-keygen";
/// Programs that print the files that they are given.
const READERS: &str = "cat|bat|tac|nl|head|tail|less|more|cut|sort|uniq|tr|strings|xxd|od|hexdump|base64|diff|paste|column|type|get-content|gc|openssl";
/// The same, after a pattern or a script.
const FILTERS: &str = "grep|egrep|fgrep|rg|ag|sed|awk|jq|yq";
/// Programs whose arguments are the project's own names and prose.
const NEUTRAL: &str = "ctx|cd|ls|find|fd|mkdir|touch|rm|mv|cp|ln|chmod|wc|stat|test|which|man|cargo|go|make|just|pytest|jest|vitest|rspec|mvn|gradle|gradlew";
/// Programs that run the command at the end of their arguments.
const RUNNERS: &str = "sudo|doas|ssh|watch|npx|bunx|uvx|su";
const RUNNING_VERBS: &str = "exec|run|ssh";
const SECRET_NOUNS: &str = "secret|secrets|secretsmanager|password|passwords|passphrase|token|tokens|credential|credentials|creds|apikey\
    |keys|key|keyvault|connection|kubeconfig|genkey";
const SETTING_NOUNS: &str = "env|environment|variables|vars|appsettings";
const READING_VERBS: &str = "get|show|read|view|print|access|reveal|export|fetch|list|ls|pull|download|find|dump|fill|create|generate|new|reset|rotate|renew";
const REVEALING_FLAGS: &str = "--decrypt|--with-decryption|--reveal|--show-token|--show-secrets|--show-sensitive|--show-password|--showsecrets\
    |--export-secret-keys|--export-secret-key|--show-secret";
/// Commands that print secrets and do not say so: a program, then words that it is given in this order.
const UNTELLING: &str = "terraform output|tofu output|terragrunt output|terraform state pull|tofu state pull|terraform show -json|pulumi config get\
    |pulumi stack output|heroku config|heroku config:get|kubectl config view|helm get values|docker inspect|docker compose config|docker-compose config\
    |aws sts assume-role|aws ecr get-login|aws ssm get-parameter|aws ssm get-parameters|aws configure get|openssl rand|openssl genrsa|openssl genpkey\
    |gpg -d|age -d|wg showconf|supabase status";
/// Scripts inside scripts are followed this deep.
const DEPTH: usize = 3;

/// Whether any part of a shell line may print a secret, so that its output must not be kept.
pub fn prints_secret(command: &str) -> bool {
    line_prints(command, 0)
}

fn line_prints(line: &str, depth: usize) -> bool {
    // The shell reader takes `env` for a prefix, and drops the file in `< file`.
    let dumps_settings = line.split(['|', ';', '&', '\n', '(', ')', '>']).any(|step| step.trim() == "env");
    dumps_settings
        || shell::calls(&line.replace(" < ", " ").replace("$(<", "$(cat ")).iter().any(|call| {
            let words = Vec::from_iter(call.words.iter().map(String::as_str));
            let mut substitutions =
                call.settings.iter().chain(&call.words).filter_map(|word| word.split_once("$("));
            call_prints(&words, depth)
                || (depth < DEPTH && substitutions.any(|(_, inner)| line_prints(inner, depth + 1)))
        })
}

fn call_prints(words: &[&str], depth: usize) -> bool {
    let [program, arguments @ ..] = words else { return false };
    let program = program.rsplit('/').next().unwrap_or(program);
    let operands = Vec::from_iter(arguments.iter().copied().filter(|word| !is_flag(word) && *word != "--"));
    let has = |list: &str| arguments.iter().any(|word| is_one_of(word, list));
    if has("--help|--version") || is_one_of(program, NEUTRAL) {
        return false;
    }
    if is_one_of(program, RUNNERS) || operands.iter().take(2).any(|word| is_one_of(word, RUNNING_VERBS)) {
        return depth < DEPTH && runs_a_printer(arguments, depth + 1);
    }
    match program {
        "echo" | "printf" => operands.iter().any(|word| expands_a_secret(word)),
        "printenv" => operands.is_empty() || operands.iter().any(|name| is_secret_name(name)),
        "set" => arguments.is_empty(),
        "export" | "declare" | "typeset" => operands.is_empty(),
        "git" => has("credential") || (has("show|diff|blame|cat-file") && names_a_secret_file(&operands)),
        _ if is_one_of(program, READERS) && names_a_secret_file(&operands) => true,
        _ if is_one_of(program, FILTERS) => names_a_secret_file(operands.get(1..).unwrap_or_default()),
        _ => {
            is_one_of(program, KEEPERS)
                || has(REVEALING_FLAGS)
                || UNTELLING.split('|').any(|known| is_call_of(known, program, arguments))
                || (!is_one_of(program, READERS) && asks_for_a_secret(&operands))
        }
    }
}

/// Where a runner's own options end is not known, so each of its first words is tried as the program.
fn runs_a_printer(arguments: &[&str], depth: usize) -> bool {
    const OPTIONS: usize = 12;
    (0..arguments.len().min(OPTIONS)).any(|at| match &arguments[at..] {
        ["env"] => true,
        [script] if script.contains(' ') => line_prints(script, depth),
        [_] => arguments[at] == "printenv",
        rest => call_prints(rest, depth),
    })
}

/// `kubectl get secret`, `gh auth token`, `gcloud auth print-access-token`, `heroku auth:token`.
fn asks_for_a_secret(operands: &[&str]) -> bool {
    const SUBCOMMANDS: usize = 5;
    let parts = operands
        .iter()
        .take(SUBCOMMANDS)
        .map(|word| word.split_once('/').map_or(*word, |(kind, _)| kind))
        .filter(|word| !word.contains([' ', '.']))
        .flat_map(|word| word.split(['-', '_', ':', ',']));
    let parts = Vec::from_iter(parts);
    let has = |list: &str| parts.iter().any(|part| is_one_of(part, list));
    let ends_with = |list: &str| parts.last().is_some_and(|part| is_one_of(part, list));
    has("decrypt")
        || ((has(SECRET_NOUNS) || has(SETTING_NOUNS)) && has(READING_VERBS))
        || (ends_with(SECRET_NOUNS) && (parts.len() == 1 || has("auth|config")))
        || (parts.len() == 1 && ends_with("variables"))
}

fn is_call_of(known: &str, program: &str, arguments: &[&str]) -> bool {
    let (mut known, mut given) = (known.split(' '), arguments.iter());
    known.next() == Some(program) && known.all(|word| given.any(|argument| *argument == word))
}

fn names_a_secret_file(operands: &[&str]) -> bool {
    operands.iter().any(|word| {
        // `HEAD:.env`, `.env*`.
        let path = Path::new(word.rsplit(':').next().unwrap_or(word).trim_end_matches('*'));
        let is_named_for_one = path.extension().is_none_or(|extension| extension == "txt")
            && path.file_stem().is_some_and(|stem| {
                let stem = stem.to_string_lossy();
                let last = stem.rsplit(['_', '-', '.']).next().unwrap_or_default();
                is_one_of(last, "token|password|secret|key|apikey|environ")
            });
        is_secret_file(path) || is_named_for_one || word.contains("/run/secrets/")
    })
}

fn expands_a_secret(word: &str) -> bool {
    word.split('$').skip(1).any(|rest| {
        let rest = rest.trim_start_matches('{').trim_start_matches("env:");
        is_secret_name(rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or(rest))
    })
}

fn is_secret_name(variable: &str) -> bool {
    !is_one_of(variable, "PWD|OLDPWD") && super::name::names_a_secret(variable)
}

#[cfg(test)]
mod tests {
    use super::prints_secret;

    #[test]
    fn commands_that_print_a_secret_are_known() {
        #[rustfmt::skip]
        let commands = [
            "op read op://prod/db/password", "vault kv get -field=pw kv/db", "kubectl -n prod get secret db -o yaml", "kubectl get secret/db -o json | jq .data",
            "terraform -chdir=infra output -raw db", "cd infra && /usr/bin/pass show db | head -1", "gh auth token", "gcloud auth print-access-token",
            "gcloud secrets versions access latest --secret=db", "aws --profile prod secretsmanager get-secret-value --secret-id db", "aws ecr get-login-password",
            "aws iam create-access-key", "az keyvault secret show --name db", "az storage account keys list -n a", "security find-generic-password -s db -w",
            "heroku auth:token", "heroku config -a app", "rails credentials:show", "bundle exec rails credentials:show", "sops -d prod.yaml", "gpg --decrypt a.gpg",
            "env", "env | grep AWS", "printenv", "printenv API_TOKEN", "export -p", "echo $DB_PASSWORD", "echo \"key: ${STRIPE_KEY}\"", "echo \"$(op read op://a/b)\"",
            "echo `gh auth token`", "cat .env", "cat .env*", "sudo -u app cat /srv/.env.local", "grep DB_ .env", "tail -2 ~/.aws/credentials", "base64 < id_rsa",
            "git show HEAD:.env", "cat /run/secrets/db", "cat ~/.github_token", "ssh prod 'cat /srv/.env'", "docker exec -it web env", "kubectl exec web -- printenv",
            "bash -lc 'vault read a/b'", "openssl rand -hex 32", "git credential fill", "vercel env pull", "doppler run -- printenv", "npm config get //host/:_authToken; npm token create",
        ];
        assert_eq!(Vec::from_iter(commands.into_iter().filter(|command| !prints_secret(command))), [""; 0]);
    }

    #[test]
    fn commands_that_only_mention_one_are_not() {
        #[rustfmt::skip]
        let commands = [
            "", "cargo test secrets", "pytest tests/test_token.py -k get_token", "git commit -m 'read the secret with op read'", "grep -rn password src", "grep .env README.md",
            "cat .env.example", "cat src/token.rs", "ls -la .env", "cp .env.example .env", "env CI=1 npm test", "printenv PATH", "echo $PWD $HOME", "echo no token",
            "set -e; make", "export A=1", "kubectl get pods", "terraform plan", "vault --version", "op run -- npm test", "npm run test", "npm install jsonwebtoken",
            "git checkout -b get-token", "python -m venv env", "gh pr view 12", "docker compose run web pytest", "jq .key package.json",
        ];
        assert_eq!(Vec::from_iter(commands.into_iter().filter(|command| prints_secret(command))), [""; 0]);
    }
}
