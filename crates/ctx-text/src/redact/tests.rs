//! Secrets are put together at run time, so that no scanner finds one in the repository.

use super::tokens::{ISSUERS, LEAD_INS, WEBHOOKS};
use super::*;

fn random(seed: u64, length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| random.alphanumeric()).collect()
}

/// Checks that exactly the `§` in each template goes.
#[track_caller]
fn check(secret: &str, templates: &[&str]) {
    let wrong = templates.iter().filter_map(|template| {
        let redacted = redact(&template.replace('§', secret)).into_owned();
        (redacted != template.replace('§', SECRET)).then_some(redacted)
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn tokens_are_known_by_how_they_start() {
    for issuer in ISSUERS {
        for start in issuer.starts.split('|') {
            let token = format!("{start}{}", random(1, issuer.length));
            check(&token, &["§", "use §.", "[\"§\"]", "a\\n§", "\x1b[32m§\x1b[0m", "密钥§。", "x%3D§"]);
        }
    }
    for (lead_in, _) in LEAD_INS {
        check(&random(2, 30), &[&format!("use {lead_in}§ now")]);
    }
    for webhook in WEBHOOKS {
        check(&random(3, 24), &[&format!("https://host{webhook}T01/B02/§")]);
    }
    check(&format!("eyJ{}.eyJ{}.{}", random(4, 17), random(5, 40), random(6, 43)), &["got §."]);
    check(&format!("AA{}", random(7, 33)), &["/bot123456789:§/getMe"]);
}

#[test]
fn passwords_are_known_by_what_comes_before() {
    #[rustfmt::skip]
    let templates = [
        "DB_PASSWORD=§", "export SMTP_PASS=\"§\"", "PGPASSWORD=§ psql", "password: §", "  - password: '§' # prod", "{\"clientSecret\": \"§\"}",
        r#"{\"password\":\"§\"}"#, "conf['password'] = '§'", ":password => '§'", "password := \"§\"", "const PASSWORD: &'static str = \"§\";",
        "spring.datasource.password=§", "Server=db;Pwd=§;Pooling=true", "postgres://app:§@db:5432/app", "redis://:§@cache",
        "login --password § --verbose", "login --password=§", "mysql -u root -p§ app", "sshpass -p § ssh host", "curl -u admin:§ https://host",
        "define( 'DB_PASSWORD', '§' );", "<password>§</password>", "CREATE USER app WITH PASSWORD '§';", "machine host login me password §", "- name: DB_PASSWORD\n  value: §",
    ];
    check("hunter2!x", &templates);
    check("opensesame", &templates);
    check("hunter22", &["db.internal:5432:app:admin:§", "echo '*:5432:*:app:§' > ~/.pgpass"]);
    check("p@ss/w0rd", &["mongodb+srv://app:§@cluster/app"]);
    check(&format!("$2y$12${}", random(1, 53)), &["(1, 'ann', '§', 0)"]);
    check("hunter22", &["the password is §.", "**Password:** §", "密码是§", "password = §"]);
    check("correct horse battery staple", &["passphrase = \"§\""]);
}

#[test]
fn generated_values_are_known_by_their_name() {
    #[rustfmt::skip]
    let templates = [
        "aws_secret_access_key = §", "X-Api-Key: §", "-H 'Authorization: Basic §'", "{\"Authorization\": \"token §\"}", "apiKey: \"§\",",
        "https://host/a?access_token=§&page=2", "https://§@host/repo.git", "MAPS_KEY=§", "//host/:_authToken=§", "deploy --token § now",
        "my API key is §", "AccountKey=§;Suffix=net", "\"auth\": \"§\"",
    ];
    check(&random(8, 32), &templates);
    let scramble: String =
        (0..64u32).map(|n| char::from_u32(40 + n * 37 % 87).unwrap()).filter(|c| *c != '\\').collect();
    check(&scramble, &["define('NONCE_SALT', '§');", "AUTH_KEY='§'"]);
    check(&random(8, 9000), &["client-key-data: §\nnext", "{\"token\": \"§\"}"]);
    check("9f86d081884c7d659a2feaa0c55ad015", &templates);
    check(&format!("theme=dark; sid={}", random(9, 24)), &["-H 'Cookie: §' https://host"]);
}

#[test]
fn passwords_go_however_they_are_told() {
    for password in ["Tr0ub4dor&3", "Summer2031!", "xK9#mQ2$vL7p", "Blue7Heron42"] {
        check(
            password,
            &ways(include_str!("ways/passwords.txt")).iter().map(String::as_str).collect::<Vec<_>>(),
        );
    }
    #[rustfmt::skip]
    let plain = [
        "DB_PASSWORD=§", "DB_PASSWORD_PROD=§", "password: §", "the password for the staging db is §", "Passwort: §", "setPassword(\"§\")", "root:§@tcp(host)/db",
        "ENV DB_PASSWORD §", "kind: Secret\nstringData:\n  db: §",
    ];
    for password in ["Maple.Falcon.Tiger", "correct-horse-battery", "hunter22"] {
        check(password, &plain);
    }
    for password in
        ["winter2019", "velvet_otter_42", "Zq8;vT2,mm", "r3d.Fox.jumps", "$unFl0wer99", "ILoveTacos!"]
    {
        check(
            password,
            &[
                "the db password is §, can you connect",
                "password = §",
                "  DB_PASSWORD: §",
                "\"dbPass\": \"§\",",
                "log in with admin / §",
            ],
        );
    }
    check(
        "Otter_Lane.73",
        &[
            "passwrod: §",
            "db1 become_pass=§ user=ops",
            "sqlplus app/§@db:1521/a",
            "imap.login('ann', '§')",
            "password = SecretStr(\"§\")",
        ],
    );
    check("green_walrus_hums", &["signingKey := []byte(\"§\")"]);
    check("Renard_r0ux", &["le mot de passe du serveur : §"]);
    check("OrangeTigerLamp", &["the password is §"]);
    check(
        "opensesame",
        &[
            "the password is \"§\"",
            "DB_PASSWORD_REPLICA=§",
            "requirepass §",
            "echo § | sudo -S ls",
            "user.setPassword('§');",
            "ENV DB_PASSWORD §",
        ],
    );
    check("4821", &["the PIN is §", "SIM_PIN=§"]);
    check("qzvt hkwp mrxd lbna", &["app password: §"]);
    check(
        "maple orbit canyon velvet tiger lunar fabric ozone ribbon walnut spice anchor",
        &["my seed phrase is §.", "MNEMONIC=\"§\""],
    );
}

#[test]
fn a_password_that_is_a_plain_word_goes_and_what_is_said_of_one_stays() {
    #[rustfmt::skip]
    let told = [
        "the password is §", "The wifi password is §.", "the password for the staging db is §, can you connect", "my pw was § but it fails",
        "I changed the admin password to §", "log in as ann with password: §", "connect with user ann and password §", "use § as the password",
    ];
    for password in ["sunshine", "Dragon", "qzvthkwpmr"] {
        check(password, &told);
    }
    #[rustfmt::skip]
    check("", &[
        "the password is wrong.", "if the password is empty, fail", "the password was rotated", "the password is optional", "the password is visible",
        "the password is really long", "it needs the password to connect", "the password field is narrow", "the secret is patience", "what the password is for",
        "use this as the password", "fn login(user: Name, password: Secret)", "add the user and password fields", "send the password to stdout",
        "Find a password for the service. This is ideal for scripts.",
    ]);
}

#[test]
fn generated_values_go_however_they_are_told() {
    for token in [
        random(11, 32),
        "9f86d081884c7d659a2feaa0c55ad015".into(),
        format!("{}/{}+a", random(12, 17), random(13, 20)),
    ] {
        check(&token, &ways(include_str!("ways/tokens.txt")).iter().map(String::as_str).collect::<Vec<_>>());
    }
    check(&format!("acme_live_{}", random(14, 28)), &["try § instead"]);
    check(
        &format!("sid={}", random(15, 24)),
        &["curl -b '§' https://host", "curl -b § https://host", "curl --cookie \"§\" https://host"],
    );
}

/// One template a line, with `¶` for a line break.
fn ways(lines: &str) -> Vec<String> {
    lines.lines().map(|line| line.replace('¶', "\n")).collect()
}

#[test]
fn private_keys_go_and_their_lines_stay() {
    let armour = |word: &str| format!("-----{word} RSA PRIVATE KEY-----");
    let (begin, end) = (armour("BEGIN"), armour("END"));
    let body = [random(1, 64), random(2, 64), random(3, 64), random(4, 10)];
    for line_end in ["\n", "\r\n"] {
        let key = format!("{begin}{line_end}{}{line_end}{end}\nafter", body.join(line_end));
        assert_eq!(redact(&key), format!("{begin}{line_end}{SECRET}{}{end}\nafter", line_end.repeat(4)));
    }
    check(&body.join("\\n"), &[&format!("\"{begin}\\n§\\n{end}\\n\"")]);
    check(&body[0], &["Private-Lines: 1\n§\n", &format!("{begin}\n§\n[cut short]")]);
    assert_eq!(redact(&format!("…\n{}\n{end}", body.join("\n"))), format!("…\n{SECRET}\n\n\n\n{end}"));
    check("", &[&format!("if line == \"{begin}\" {{ read() }} else if line == \"{end}\" {{}}")]);
}

#[test]
fn private_spans_go_but_mentions_of_the_tag_stay() {
    let cases = [
        ("a <private>b\nc</private> d", "a [private]\n d"),
        ("a <PRIVATE>b <private>c</private> d</Private> e", "a [private] e"),
        ("a <private>b\nc", "a [private]\n"),
        ("check(\"<private>b\");\nnext();", "check(\"[private]\");\nnext();"),
        ("my pay is <private> 90k\nor so", "my pay is [private]\n"),
        ("<private> in March I quit", "[private]"),
        ("# <private>\nhush()\n# </private>\nnext()", "# [private]\n\n\nnext()"),
        ("the <private> code is 4821\nok", "the [private]\n"),
        ("my pay <private> is 90k", "my pay [private]"),
        ("keep this <private>, I am leaving", "keep this [private]"),
        ("<private> section two says I quit", "[private]"),
        ("see <private> my offer <pasted>ninety</pasted>", "see [private]"),
        ("fix the HTML form <private> with card 4111", "fix the HTML form [private]"),
        ("Fix the XML. Then <private> I quit", "Fix the XML. Then [private]"),
        ("ticket # 12 <private> I quit\nin May", "ticket # 12 [private]\n"),
        ("x = 1  # <private> ask Ann\ny = 2", "x = 1  # [private]\ny = 2"),
        ("// rate <private> Ann is\n// leaving\nnext();", "// rate [private]\n\nnext();"),
        ("/**\n * A <private> deal\n * with Ann\n */\nrun();", "/**\n * A [private]\n\n */\nrun();"),
        ("# <private>\nhush()", "# [private]\n"),
        ("# Pay <private>\n\n90k", "# Pay [private]\n\n"),
        ("<!-- <private> -->\n90k", "<!-- [private]\n"),
    ];
    for (text, expected) in cases {
        assert_eq!(redact(text), expected);
    }
    check(
        "",
        &[
            "wrap it in `<private>` and `</private>`",
            "find(\"<private>\")",
            "key: PKey<Private>,",
            "strip <private> tags\nfirst",
            "// drops the <private> tag and more\nnext();",
            "# the log shows <private>\ny = 2",
            "struct A {\n  /* <private> */\n  int b;\n};",
            "/**\n * Skips <private> elements.\n */\nrun();",
            "In our XML, <private> holds the flag. Parse it.\nThen test.",
            "rename <private> to <internal> everywhere",
            "why is the <private> tag ignored?",
            "usage: sign <public> <private>\nnext",
        ],
    );
}

#[test]
fn ordinary_text_and_code_stay() {
    #[rustfmt::skip]
    check("", &[
        "password = get_password()", "password: string", "password: Option<String>,", "connect(password=password, token=self.token)",
        "token = os.environ[\"TOKEN\"]", "apiKey: process.env.API_KEY,", "API_KEY=your-key-here", "PASSWORD=$DB_PASSWORD", "token: ${{ secrets.TOKEN }}",
        "password: <password>", "Authorization: Bearer $TOKEN", "Authorization: Bearer token", "postgres://user:password@localhost/db", "PWD=/home/dev",
        "commit 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b", "id: 123e4567-e89b-12d3-a456-426614174000", "\"key\": \"9f86d081884c7d659a2feaa0c55ad015\"",
        "--- PASS: TestLogin2 (0.01s)", "max_tokens: 4096", "sk-learn-compatible-estimator-wrapper", "task-20260303-refactor-the-login",
        "https://host:8080/@scope/name", "git@host:owner/repo.git", "mkdir -p build2/out", "docker run -u 1000:1000 -p 80:80 mysql",
        "the password is required", "pass the --password flag to it", "if password == other {", "Token::Identifier2(name)", "\"password\": \"Enter your password\"",
        "Kind::MasterSecret => \"master\",", "let secret = [0x42u8; 32];", "the pipe identified by `addr`", "func open(password *uint16)",
        "secret_key_from_environment_variable", "let token = lexer.next_token2;", "credentials: 'same-origin'",
        "RESET_PASSWORD = \"reset-password\"", "ChangePassword = 'auth/change_password',", "def f(token=tok2):", "def f(user, password=default1):", "login(secret=secret2, retries=3)",
        "PASSWORD_MIN_LENGTH=12", "DB_PASSWORD_FILE=/run/secrets/db", "PASSWORD_HASHER=argon2id", "TOKEN_URL=https://host/oauth2/token", "password = Settings.Database.Password",
        "the password is hashed with SHA-256", "the password must be base64-encoded", "fix the password reset in auth2.py", "the token bug came in commit 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b",
        "reset the password for ann2@example.com", "pass Utf8Error to the caller", "cache_key: 9f86d081884c7d659a2feaa0c55ad015", "Das Passwort ist falsch", "пароль не подходит",
        "image: node:20-alpine3@sha256:abc", "npm:left-pad2@latest", "git checkout -b fix-login2", "kind: ConfigMap\ndata:\n  mode: fast", "getPassword(\"admin\")", "pin it to 2024",
        "change the password label to \"Sign in\"", "the password error is \"too short\"", "the password branch is fix-login-flow", "mkdir -p Photos2024", "PASSWORD_RESET_TEMPLATE=standard",
        "fn expand(secret: &OkmBlock, size: usize) {", "mix(input, secret, 16*idx);", "--- PASS: TestCompactTranscriptFromFile (0.00s)", "const hasSecret = !!process.env.CLIENT_SECRET;",
    ]);
}

#[test]
fn redacting_keeps_the_lines_and_needs_doing_once() {
    let (token, key) = (format!("ghp_{}", random(1, 36)), random(2, 64));
    #[rustfmt::skip]
    let pieces = [
        "password", "token", "Cookie", "value", "str", "=", ": ", " ", " is ", "\n", "\r\n", "\"", "'", "\\", "%", "[", "é", "密码", "://", "@", " -p", " -u ", " --",
        "mysql", "hunter22", "Tr0ub4dor&3", "login", "echo ", "|", "kind: Secret", "data:", "  ", "пароль", "→", "${", ":", "key", "</key>", "auth(", "mnemonic", "Bearer ", "<private>", "</private>", "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----", "eyJ", "(", "<", ">", ",", "$6$", ".", "_", &token, &key,
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let text: String = (0..random.usize(1..14)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let once = redact(&text);
        assert_eq!(once.matches('\n').count(), text.matches('\n').count(), "{text:?}");
        assert_eq!(redact(&once), once, "{text:?}");
    }
}

#[test]
fn secret_files_are_known_by_name() {
    for name in [
        ".env",
        "api/.ENV.local",
        "prod.env",
        "id_ed25519",
        "tls/server.key",
        ".aws/credentials",
        "secrets.yaml",
        ".kube/config",
    ] {
        assert!(is_secret_file(Path::new(name)), "{name}");
    }
    for name in [
        ".env.example",
        "id_ed25519.pub",
        "src/env.rs",
        "src/credentials.rs",
        "secrets.md",
        "config.json",
        "key",
    ] {
        assert!(!is_secret_file(Path::new(name)), "{name}");
    }
}
